"""From an array of any layout and range to a `Photo`: its region, its masks and its transparency."""

from collections.abc import Callable
from itertools import product
from operator import index
from typing import Any

import numpy as np

from sidelight.arrays import Bools, Pixels
from sidelight.errors import ImageError, NoTextureError, OptionError
from sidelight.light import BOTTOM_UP, RIGHT_TO_LEFT, SWAPPED
from sidelight.photo import Photo, Region
from sidelight.runtime.budget import reserve

SAFE_PEAKS = (2.0**-16, 2.0**20)
"""Fourth powers of floats in this range, summed over an image, neither overflow nor vanish in float32."""
TILE = 256
"""Work on this many pixels squared at a time stays in the cache, whatever the size of the photo."""
FLAT = 1 / 16
"""Opacities within this share of the highest count as one level, since lossy formats blur an alpha channel too."""
NO_DATA_GAP = 10
"""A value this many times their range away from all other samples was not measured."""
NO_DATA_COPIES = 6
"""The memory that hiding it takes, in copies of the samples."""
NOT_FINITE = "some pixels are NaN or infinite"


def checked(samples: Pixels, channels: tuple[int, ...] = (1, 2, 3, 4)) -> Pixels:
    """The samples, if they have the shape and type of an image: grey or RGB, then alpha if the channels are even."""
    if samples.ndim != 2 and (samples.ndim != 3 or samples.shape[2] not in channels):
        raise ImageError(f"an image has shape (H, W), (H, W, 3) or (H, W, 4), not {samples.shape}")
    if samples.dtype.kind != "f" and samples.dtype.char not in "BH":
        raise ImageError(f"pixels are uint8, uint16 or float, not {samples.dtype}")
    if not samples.size:
        raise ImageError("the image has no pixels")
    return samples


def to_photo(samples: Pixels, region: Region | None = None, *masks: Bools | None) -> Photo:
    """The part of the samples inside the region, all the masks and their own alpha."""
    height, width = samples.shape[:2]
    window = np.s_[:, :] if region is None else _window(region, width, height)
    colour, alpha = split_alpha(samples)
    colour = colour[window]
    parts = []
    for mask in masks:
        if mask is not None:
            if mask.shape != (height, width):
                raise ImageError(f"the image is {width} × {height}, but the mask is {mask.shape[1]} × {mask.shape[0]}")
            parts.append(mask[window])
    if alpha is not None and (kept := _cut_out(alpha)) is not None and not (visible := kept[window]).all():
        if not visible.any():
            raise NoTextureError("no texture: every pixel is transparent")
        colour = _fill_hidden(colour, visible)
        parts.append(visible)
    if not parts:
        return Photo(standardise(colour))
    surface = np.logical_and.reduce(parts)
    if not surface.any():
        raise NoTextureError("no texture: the mask leaves no pixels")
    return Photo(standardise(colour), None if surface.all() else surface)


def _window(region: Region, width: int, height: int) -> tuple[slice, slice]:
    try:
        x, y, across, down = map(index, region)
    except (TypeError, ValueError):
        raise OptionError(f"a region is four whole numbers, X, Y, width and height, not {region!r}") from None
    if min(x, y) < 0 or min(across, down) < 1:
        raise OptionError(
            f"region {x},{y},{across},{down}: X and Y must be at least 0, and width and height at least 1"
        )
    if x + across > width or y + down > height:
        raise ImageError(f"region {x},{y},{across},{down} reaches outside the image, which is {width} × {height}")
    return slice(y, y + down), slice(x, x + across)


def to_mask(samples: Pixels) -> Bools:
    """Where a picture of a mask is white, or painted."""
    colour, alpha = split_alpha(samples)
    chosen = _bright_half(colour if colour.ndim == 2 else np.maximum.reduce(list(np.moveaxis(colour, -1, 0))))
    if alpha is None or (painted := _bright_half(alpha)).all():
        return chosen
    # Strokes on a transparent layer mark the surface, even in black.
    return painted & chosen if chosen[painted].any() else painted


def _cut_out(alpha: Pixels) -> Bools | None:
    """The pixels that an alpha channel keeps. None if it keeps all, or is no cut-out.

    A cut-out has two levels, with a thin edge between them. Game engines keep smoothness or height in the same
    channel, which varies everywhere, and some programs leave it at zero.
    """
    kept = _bright_half(alpha)
    if kept.all() or not kept.any():
        return None
    low, high, inside = float(alpha.min()), float(alpha.max()), np.count_nonzero(kept)
    opaque, clear = np.count_nonzero(alpha >= high * (1 - FLAT)), np.count_nonzero(alpha <= low + high * FLAT)
    return kept if 2 * opaque >= inside and 2 * clear >= kept.size - inside else None


def split_alpha(samples: Pixels) -> tuple[Pixels, Pixels | None]:
    """Views of the grey or RGB samples, and of the alpha channel if there is one."""
    if samples.ndim == 2:
        return samples, None
    channels = samples.shape[2]
    colour = samples[..., 0] if channels < 3 else samples[..., :3]
    return colour, None if channels % 2 else samples[..., -1]


def _bright_half(levels: Pixels) -> Bools:
    """Where an alpha channel or a mask is on, whether its white is 1, 255 or 65535, and despite JPEG noise."""
    peak = levels.max()
    if not np.isfinite(peak):
        raise ImageError(NOT_FINITE)
    return np.ascontiguousarray(levels > (peak / 2 if levels.dtype.kind == "f" else peak // 2))


@np.errstate(all="ignore")  # `standardise` names what is not finite.
def _fill_hidden(colour: Pixels, visible: Bools) -> Pixels:
    """A copy with the mean visible colour under transparent pixels, so that what a file hides there has no effect."""
    where = visible if colour.ndim == 2 else visible[..., None]
    filled = np.array(colour, order="C")
    np.copyto(filled, np.mean(colour, axis=(0, 1), where=where, dtype=float), where=~where, casting="unsafe")
    return filled


def standardise(colour: Pixels) -> Pixels:
    """Grey or RGB samples as a `Photo` holds them. They are copied only if they must be."""
    if colour.dtype.kind == "f":
        colour = _in_safe_range(colour)
    if colour.ndim == 3 and is_grey(colour):
        colour = colour[..., 1]
    dtype = np.dtype(np.float32) if colour.dtype.kind == "f" else colour.dtype.newbyteorder("=")
    if colour.flags.c_contiguous and colour.flags.aligned:
        return np.asarray(colour, dtype)
    return _packed(colour, dtype)


def _packed(colour: Pixels, dtype: np.dtype[Any]) -> Pixels:
    """A C-contiguous copy. NumPy's own is slow for turned or RGBA views: it loops over three samples at a time."""
    if colour.ndim == 2 or colour[0].flags.c_contiguous:
        return np.array(colour, dtype, order="C")
    packed = np.empty(colour.shape, dtype)
    height, width = colour.shape[:2]
    for top, left, channel in product(range(0, height, TILE), range(0, width, TILE), range(3)):
        tile = np.s_[top : top + TILE, left : left + TILE, channel]
        packed[tile] = colour[tile]
    return packed


def _in_safe_range(colour: Pixels) -> Pixels:
    """Floats as they are, unless they must be raised to zero or scaled to fit float32."""
    low, high = float(colour.min()), float(colour.max())
    if not np.isfinite([low, high]).all():
        raise ImageError(NOT_FINITE)
    peak = max(high, -low)
    if peak and not SAFE_PEAKS[0] <= peak <= SAFE_PEAKS[1]:
        colour = colour / np.float64(peak)
        low /= peak
    return colour - np.float64(low) if low < 0 else colour


def is_grey(rgb: Pixels) -> bool:
    """Whether the three channels are equal."""
    # Lossy formats round the three channels of a grey pixel apart by up to a level.
    tolerance = 1 if rgb.dtype == np.uint8 else 0
    height, width = rgb.shape[:2]
    glance = rgb[height // 2, :: width // 8 + 1].tolist()
    if any(max(pixel) - min(pixel) > tolerance for pixel in glance):
        return False
    rows = TILE**2 // width + 1
    for top in range(0, height, rows):
        red, green, blue = np.moveaxis(rgb[top : top + rows], -1, 0).copy()
        spread = np.maximum(np.maximum(red, green), blue) - np.minimum(np.minimum(red, green), blue)
        if spread.max() > tolerance:
            return False
    return True


def by_bands(convert: Callable[[Pixels], Pixels], samples: Pixels) -> Pixels:
    """`convert` of a few rows at a time, so that the floats that it works in never fill the memory."""
    return np.concatenate([convert(band) for band in np.array_split(samples, len(samples) // TILE + 1)])


def to_float(pixels: Pixels) -> Pixels:
    """A photo's pixels as float32 in [0, 1]. Floats that exceed 1 are divided by their peak."""
    white = max(float(pixels.max()), 1.0) if pixels.dtype.kind == "f" else np.iinfo(pixels.dtype).max
    return np.asarray(np.divide(pixels, white, dtype=np.float32))


def upright(samples: Pixels, orientation: object) -> Pixels:
    """A view of samples turned by an EXIF orientation. Like a viewer, it ignores one that is not 1 to 8."""
    samples = samples.swapaxes(0, 1) if orientation in SWAPPED else samples
    return samples[:: -1 if orientation in BOTTOM_UP else 1, :: -1 if orientation in RIGHT_TO_LEFT else 1]


def stretch(samples: Pixels, white: int) -> Pixels:
    """Unsigned samples from 0 to `white`, such as 15 or 4095, over the whole range of uint8 or uint16."""
    full = 255 if white <= 255 else 65535
    if white == full:
        return samples
    levels = np.minimum(np.rint(np.arange(full + 1) * (full / white)), full).astype(np.min_scalar_type(full))
    return np.asarray(levels[samples])


def hide_no_data(samples: Pixels) -> Pixels:
    """(H, W, C) floats, with an alpha channel added if some hold a value such as −9999 that stands for "no data".

    Such a value is negative or huge, and lies far outside the range of all the others.
    """
    low, high = float(samples.min()), float(samples.max())
    if not np.isfinite([low, high]).all() or (low >= 0 and high <= SAFE_PEAKS[1]):
        return samples
    marker = max(low, high, key=abs)
    known = (samples != marker).all(axis=-1, keepdims=True)
    low, high = float(samples.min(where=known, initial=np.inf)), float(samples.max(where=known, initial=-np.inf))
    if not 0 < NO_DATA_GAP * (high - low) < max(low - marker, marker - high):
        return samples
    reserve(NO_DATA_COPIES * samples.nbytes)
    return np.dstack([np.where(known, samples, low), known])
