"""Files that commands write."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from sidelight.errors import OptionError, StorageError
from sidelight.io.files import atomic_write, open_regular, refuse_overwrite
from sidelight.io.folders import find_photos
from sidelight.io.names import printable

if TYPE_CHECKING:
    from PIL import Image

PICTURE_FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}
MARK = "Drawn by sidelight"
"""A comment in each picture, by which a later run tells it from a photo."""
HEADER_BYTES = 2048
"""The comment comes before the pixels, and after a palette at most."""


class _RehearsalOver(Exception):
    """Leaves `atomic_write` before it replaces anything."""


def check_output(output: Path | None, inputs: Iterable[Path | None], suffixes: Iterable[str] = ()) -> None:
    """Raise now, before the long work, if `output` cannot be written or would replace a photo or an input.

    `inputs` are files, folders, and the command's other outputs. None stands for an option that was not given.
    """
    if output is None:
        return
    given = [path for path in inputs if path is not None]
    refuse_overwrite(output, _files_in(given))
    if os.path.realpath(output) in map(os.path.realpath, given):
        raise OptionError(f"{printable(output)}: is named twice; give each file its own name")
    if suffixes and output.suffix.lower() not in suffixes:
        raise OptionError(f"{printable(output)}: the name must end in {' or '.join(suffixes)}")
    if _is_photo(output):  # As after "--sheet *.png", where the shell supplies the name that was forgotten.
        raise StorageError(f"{printable(output)}: is an image that sidelight did not draw; choose another name")
    with suppress(_RehearsalOver), atomic_write(output):
        raise _RehearsalOver


def _files_in(inputs: list[Path]) -> Iterator[Path]:
    """Every photo of a folder counts, used or not, and so does any file that might list lights."""
    for path in inputs:
        yield path
        if path.is_dir():
            listing = find_photos(path, all_files=True)
            yield from (path / name for name in [*listing.photos, *listing.texts])


def _is_photo(path: Path) -> bool:
    from sidelight.io.formats import is_image

    try:
        with open_regular(path) as file:
            header = file.read(HEADER_BYTES)
    except OSError:
        return False
    return is_image(header) and MARK.encode() not in header


def save_picture(picture: "Image.Image", path: Path) -> None:
    from PIL.PngImagePlugin import PngInfo

    text = PngInfo()
    text.add_text("Comment", MARK)
    with atomic_write(path) as file:
        picture.save(file, PICTURE_FORMATS[path.suffix.lower()], quality=90, comment=MARK, pnginfo=text)
