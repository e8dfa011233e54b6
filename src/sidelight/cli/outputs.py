"""Files that commands write."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from sidelight.errors import OptionError, StorageError
from sidelight.io.collections.folders import find_photos
from sidelight.io.drawings import MARK, is_drawing
from sidelight.io.files import atomic_write, open_regular, refuse_overwrite
from sidelight.wording import printable

if TYPE_CHECKING:
    from PIL import Image

PICTURE_FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}


class _RehearsalOver(Exception):
    """Leaves `atomic_write` before it replaces anything."""


def check_output(output: Path | None, inputs: Iterable[Path | None], suffixes: Iterable[str] = ()) -> None:
    """Raise now, before the long work, if `output` cannot be written or would replace a photo or an input.

    `inputs` are files, folders, and the command's other outputs. None stands for an option that was not given.
    """
    if output is None:
        return
    given = [path for path in inputs if path is not None]
    is_ours, is_photo = _what_is_at(output)
    refuse_overwrite(output, given if is_ours else _files_in(given))
    if os.path.realpath(output) in map(os.path.realpath, given):
        raise OptionError(f"{printable(output)}: is named twice; give each file its own name")
    if suffixes and output.suffix.lower() not in suffixes:
        raise OptionError(f"{printable(output)}: the name must end in {' or '.join(suffixes)}")
    if is_photo:  # As after "--sheet *.png", where the shell supplies the name that was forgotten.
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


def _what_is_at(path: Path) -> tuple[bool, bool]:
    """Whether it is a picture that a command drew, and whether it is any other image."""
    from sidelight.io.images.formats import format_of

    try:
        with open_regular(path) as file:
            is_ours = is_drawing(file)
            return is_ours, not is_ours and format_of(file) is not None
    except OSError:
        return False, False


def save_picture(picture: "Image.Image", path: Path) -> None:
    """Write it with the mark of a drawing, in the format that its name ends in."""
    import numpy as np
    from PIL.PngImagePlugin import PngInfo

    from sidelight.io.images.png import write_png

    form, text = PICTURE_FORMATS[path.suffix.lower()], PngInfo()
    text.add_text("Comment", MARK)
    with atomic_write(path) as file:
        if form == "PNG" and picture.mode == "RGB":  # It shows photos. The plain areas of a map need Pillow's search.
            write_png(file, np.asarray(picture), MARK)
        else:
            picture.save(file, form, quality=90, comment=MARK, pnginfo=text)
