"""An image as it travels through the library."""

import os
from dataclasses import dataclass

import numpy as np

from sidelight.arrays import Bools, Pixels, read_only
from sidelight.errors import OptionError

Region = tuple[int, int, int, int]
"""X, Y, width and height in pixels, from the top left of the upright image."""

LUMA = (0.299, 0.587, 0.114)
"""The shares of red, green and blue in grey (ITU-R BT.601), as Pillow and JPEG have them."""

GAMMA = 2.2
"""Stored levels are linear light to the power 1 / GAMMA, close to sRGB."""


@dataclass(frozen=True)
class Photo:
    """Upright, finite, C-contiguous pixels in their own dtype. A photo without colour is always (H, W)."""

    pixels: Pixels
    mask: Bools | None = None
    """(H, W), true on the surface. None where every pixel counts."""
    keeps_background: bool = False
    """Whether a plain surround counts as part of the surface."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.pixels.shape[0], self.pixels.shape[1]

    @property
    def area(self) -> int:
        """The pixels of surface."""
        return self.shape[0] * self.shape[1] if self.mask is None else int(np.count_nonzero(self.mask))

    @property
    def has_colour(self) -> bool:
        return self.pixels.ndim == 3

    @property
    def white(self) -> int:
        return 1 if self.pixels.dtype.kind == "f" else 256**self.pixels.itemsize - 1

    @property
    def channels(self) -> Pixels:
        """A read-only (H, W, 1 or 3) view, so that a kernel compiles once for all photos of a dtype."""
        return read_only(self.pixels.reshape(*self.shape, -1))


@dataclass(frozen=True)
class WholeFile(os.PathLike[str]):
    """The path of a photo that is to be used whole."""

    path: str
    keeps_background = True

    def __fspath__(self) -> str:
        return self.path


def parse_region(text: str | None) -> Region | None:
    """The region that "X,Y,W,H" names. Whether it fits a photo is for `load_photo` to say."""
    if text is None:
        return None
    try:
        x, y, width, height = map(int, text.split(","))
    except ValueError:
        raise OptionError(f"a region is X,Y,W,H in whole pixels, as in 0,0,256,256, not {text!r}") from None
    return x, y, width, height
