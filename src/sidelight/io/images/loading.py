"""The one way in for an image: a file, a Pillow image or an array becomes a `Photo`."""

import logging
import os
from dataclasses import replace
from io import BytesIO
from typing import BinaryIO

import numpy as np
from PIL import Image

from sidelight.arrays import Bools, Pixels
from sidelight.errors import ImageError, OptionError, SidelightError
from sidelight.io.files import PathLike, open_regular
from sidelight.io.images.formats import opened
from sidelight.photo import Photo, Region, WholeFile
from sidelight.photo.pixels import checked, split_alpha, standardise, to_float, to_mask, to_photo
from sidelight.photo.raster import from_pillow
from sidelight.wording import describe_error, naming, printable

ImageLike = PathLike | Image.Image | Pixels | Photo


def keep_background(image: ImageLike) -> ImageLike:
    """An image that is used whole, wherever an image is taken: no plain surround is looked for in it.

    >>> load_photo(keep_background("sidelight-demo/test/rock.png")).keeps_background
    True
    """
    if isinstance(image, str | os.PathLike):
        return WholeFile(os.fspath(image))
    return replace(load_photo(image), keeps_background=True)


def read_image(path: PathLike, *, apply_profile: bool = True) -> Pixels:
    """Read an image file as a viewer shows it: upright, and in sRGB. Alpha is dropped.

    Args:
        path: The file, whose content decides its format. `ImageError` names it if it cannot be read.
        apply_profile: False keeps the stored numbers, as for a normal or height map, whatever its colour profile.

    Returns:
        float32 from 0 (black) to 1 (white): (H, W) if the image has no colour, else (H, W, 3).

    >>> read_image("sidelight-demo/test/rock.png").shape
    (256, 256, 3)
    """
    return to_float(read_pixels(path, apply_profile=apply_profile))


def read_pixels(path: PathLike, *, apply_profile: bool) -> Pixels:
    """As `read_image`, but in the file's own dtype."""
    with naming(path):
        colour, _ = split_alpha(_samples(path, apply_profile=apply_profile))
        return standardise(colour)


def load_photo(
    image: ImageLike, *, region: Region | None = None, mask: ImageLike | None = None, preview: int | None = None
) -> Photo:
    """Any image argument as a `Photo`, which may share memory with an array that was passed in.

    `mask` is the size of the whole image, and true or white on the surface; transparent pixels are masked as well.
    `region` then cuts out a part. With `preview`, a JPEG may come reduced, to no less than that many pixels a side.
    """
    if isinstance(image, Photo) and region is None and mask is None:
        return image
    try:
        drawn = None if mask is None else read_mask(mask)
    except ImageError as error:  # It would fail every image of a batch alike, so none of them is to blame.
        raise OptionError(f"the mask cannot be read: {error}") from error
    own = image.mask if isinstance(image, Photo) else None
    with naming(image):
        photo = to_photo(_samples(image, preview), region, drawn, own)
    return replace(photo, keeps_background=True) if getattr(image, "keeps_background", False) else photo


def read_mask(mask: ImageLike) -> Bools:
    """Where an array is true, or a picture is white or painted."""
    if isinstance(mask, np.ndarray) and mask.dtype.kind in "bi":
        mask = (mask > 0).view(np.uint8)
    with naming(mask):
        return to_mask(_samples(mask, apply_profile=False))


def decode_photo(data: bytes | BinaryIO, name: str) -> Photo:
    """An image file, or its contents, as a `Photo`. Errors and notices start with `name`."""
    with naming(name):
        return to_photo(_first_page(BytesIO(data) if isinstance(data, bytes) else data, name))


def _samples(image: ImageLike, preview: int | None = None, apply_profile: bool = True) -> Pixels:
    if isinstance(image, Photo):
        return image.pixels
    if isinstance(image, np.ndarray):
        if hasattr(image, "mask"):
            raise ImageError("a masked array's mask would be lost; pass its data, and mask= true on the surface")
        return checked(np.asarray(image), channels=(1, 3, 4))  # The second channel of two could be anything.
    try:
        if isinstance(image, Image.Image):
            return from_pillow(image).shown(apply_profile)
        if isinstance(image, str | os.PathLike):
            with open_regular(image) as file:
                return _first_page(file, image, preview, apply_profile)
    except SidelightError:
        raise
    except (OSError, ValueError, SyntaxError) as error:  # Pillow raises SyntaxError for a broken file.
        raise ImageError(describe_error(error)) from error
    raise ImageError(f"an image is a path, a Pillow image or a NumPy array, not {type(image).__name__}")


def _first_page(file: BinaryIO, name: PathLike, preview: int | None = None, apply_profile: bool = True) -> Pixels:
    with opened(file, preview) as raster:
        if raster.has_more_pages and not preview:
            logging.getLogger(__name__).warning("%s: has several pages or frames; using the first", printable(name))
        return raster.shown(apply_profile)
