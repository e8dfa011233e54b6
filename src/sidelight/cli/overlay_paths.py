"""Where `inspect --overlays` draws each photo: under its own name and subfolder, so that no two share a file."""

import os
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from sidelight.cli.outputs import check_output
from sidelight.errors import OptionError
from sidelight.wording import printable


def for_photos(paths: list[Path], folder: Path, inputs: list[Path | None]) -> Callable[[Path], Path]:
    """Every overlay's path is checked now. It keeps its photo's suffix only where two photos differ in no more."""
    whole = {path: path.parent.resolve() / path.name for path in paths}
    root = os.path.commonpath([path.parent for path in whole.values()])
    stems = Counter(path.with_suffix("") for path in set(whole.values()))
    pictures = {}
    for path, absolute in whole.items():
        name = absolute.stem if stems[absolute.with_suffix("")] == 1 else absolute.name
        pictures[path] = folder / absolute.parent.relative_to(root) / f"{name}.png"
        check_output(pictures[path], [*inputs, path])
    return pictures.__getitem__


def for_arrivals(watched: list[Path], folder: Path, inputs: list[Path | None]) -> Callable[[Path], Path]:
    """For photos yet to come. Any name may recur with another suffix, so it keeps its own."""
    root = os.path.commonpath([os.path.abspath(path) for path in watched])  # noqa: PTH100 (links stay as they are)
    if any(folder.resolve().is_relative_to(path.resolve()) for path in watched):
        raise OptionError(f"{printable(folder)}: is watched, so its overlays would be inspected; choose another folder")

    def place(path: Path) -> Path:
        within = Path(os.path.relpath(path, root))
        picture = folder / (within if within.suffix == ".png" else f"{within}.png")
        check_output(picture, [*inputs, path])
        return picture

    return place
