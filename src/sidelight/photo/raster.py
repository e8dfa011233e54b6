"""A picture as its file stores it, and as a viewer shows it."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from PIL import Image
from PIL.ExifTags import Base as Tag

from sidelight.arrays import Pixels
from sidelight.errors import ImageError
from sidelight.photo.colour import to_srgb
from sidelight.photo.pixels import checked, hide_no_data, upright
from sidelight.runtime.budget import reserve

MAX_PIXELS = 250_000_000
"""Above the largest camera sensors."""
COPIES, WORKING_BYTES = 2, 5
"""Decoding and describing a photo take this many copies of it, and this many bytes more for each pixel."""
PILLOW_BYTES, DEEP_BYTES = 4, 6
"""A pixel as Pillow holds it, and in the decoders of AVIF and HEIC, which work at up to 16 bits a channel."""
EXIF_KEYS = ("exif", "xmp", "Raw profile type exif")


class Raster(NamedTuple):
    """The first picture in a file, not yet decoded."""

    size: tuple[int, int]
    pixel_bytes: int
    """At most this many for each decoded pixel."""
    info: dict[Any, Any]
    """EXIF, XMP and the colour profile, under Pillow's keys."""
    decode: Callable[[], Pixels]
    """Gives (H, W) or (H, W, C) samples: the colour, then any alpha."""
    has_more_pages: bool = False
    space: str | None = None
    """The colour's space, "cmyk" or "lab", if it is not grey or RGB."""

    @property
    def orientation(self) -> object:
        if self.info.get(Tag.Orientation) or self.info.keys().isdisjoint(EXIF_KEYS):
            return self.info.get(Tag.Orientation)
        with suppress(Exception):  # A viewer shows the picture as it is stored when its EXIF block is broken.
            return read_exif(self.info).get(Tag.Orientation)
        return None

    def shown(self, apply_profile: bool) -> Pixels:
        """Upright grey or sRGB samples, then any alpha, in a view with any strides."""
        make_room(*self.size, self.pixel_bytes)
        profile = self.info.get("icc_profile") if apply_profile else None
        return upright(checked(to_srgb(self.decode(), self.space, profile)), self.orientation)


def read_exif(info: dict[Any, Any]) -> Image.Exif:
    """The tags in a `Raster.info`. Pillow fills in a missing orientation from XMP."""
    carrier = Image.new("1", (1, 1))
    carrier.info.update(info)
    return carrier.getexif()


def make_room(width: int, height: int, pixel_bytes: int) -> None:
    """Reserve the memory for an image, or refuse it by its header, before any is taken."""
    if width * height > MAX_PIXELS:
        raise ImageError(f"{width} × {height} pixels is over the limit of {MAX_PIXELS // 10**6} megapixels")
    reserve(width * height * (COPIES * pixel_bytes + WORKING_BYTES))


def from_pillow(image: Image.Image) -> Raster:
    """The current frame of a Pillow image."""
    make_room(*image.size, PILLOW_BYTES)
    image.load()  # This finds what follows a PNG's pixels. It also turns a TIFF upright, and drops the tag.
    info: dict[Any, Any] = dict(image.info)
    with suppress(Exception):  # The caller may have changed the tag, which `info` does not show.
        info[Tag.Orientation] = image.getexif().get(Tag.Orientation, 1)
    space = "cmyk" if image.mode == "CMYK" else None
    return Raster(image.size, PILLOW_BYTES, info, partial(pillow_samples, image), space=space)


def pillow_samples(image: Image.Image) -> Pixels:
    """Grey, RGB or CMYK, then any alpha. Deep grey is kept from `convert`, which would clip it."""
    if not image.mode.startswith(("I", "F", "CMYK")):
        mode = ("L" if image.mode in ("1", "L", "LA", "La") else "RGB") + "A" * image.has_transparency_data
        return np.asarray(image if image.mode == mode else image.convert(mode))
    samples = np.asarray(image)
    if samples.dtype.kind == "u" and getattr(image, "tag_v2", {}).get(Tag.PhotometricInterpretation) == 0:
        return np.asarray(~samples)  # White is zero, which Pillow heeds for 8 bits only.
    if samples.dtype.kind == "i":
        fits = samples.min(initial=0) >= 0 and samples.max(initial=0) <= np.iinfo(np.uint16).max
        return samples.astype(np.uint16 if fits else np.float32)
    return hide_no_data(np.atleast_3d(samples)) if image.mode == "F" and samples.size else samples
