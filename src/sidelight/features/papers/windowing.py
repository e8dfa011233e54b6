"""Prepares a photo for an FFT, which would otherwise see its borders and its uneven lighting as texture."""

from functools import lru_cache

import numpy as np
from scipy import fft

from sidelight.arrays import Bools, Floats, Pixels
from sidelight.errors import NoTextureError
from sidelight.features.papers.planes import grey_plane
from sidelight.photo import Photo
from sidelight.runtime.jit import kernel

FADE_SHARE = 1 / 8
"""How much of each side fades out at either end: three periods of an F25 filter, too slow a change for it to see."""

# Keeps the ramp finite under a mask that is only a line, which leaves one slope open.
_RIDGE = 1e-4

Ramp = tuple[float, float, float]
"""A brightness at pixel (0, 0), and its rise per row and per column."""


def prepare_plane(photo: Photo, *, normalise: bool) -> tuple[Floats, float]:
    """The image that the filters are convolved with, as a float32 array and a factor to multiply it by.

    It is the brightness less its mean and any ramp, faded out towards the borders and the mask's edge so that neither
    looks like a step. Zeros then pad it to a size that the FFT is fast at. The factor makes up for the fade and the
    padding, and sets the unit: the mean brightness if `normalise`, else full scale.
    """
    brightness = grey_plane(photo) if photo.has_colour else photo.channels.reshape(photo.shape)
    feather = None if photo.mask is None else _feather(photo.mask)
    plane = np.empty([fft.next_fast_len(side, real=True) for side in photo.shape], np.float32)
    down, along = map(_fade, photo.shape)
    mean, ramp, area = _fit_ramp(brightness, down, along, feather)
    _subtract_and_fade(brightness, ramp, down, along, feather, plane)
    if normalise and mean <= 0:
        raise NoTextureError("the mean brightness is not above zero, so exposure cannot be divided out")
    return plane, float(np.sqrt(plane.size / area)) / (mean if normalise else photo.white)


@lru_cache(maxsize=64)
def _fade(length: int) -> Floats:
    """A Tukey window."""
    position = (np.arange(length) + 0.5) / length
    rise = np.minimum(np.minimum(position, 1 - position) / FADE_SHARE, 1)
    return np.asarray(np.sin(np.pi / 2 * rise) ** 2, np.float32)


def _feather(mask: Bools) -> Floats:
    """Weights that rise smoothly from about zero at the mask's edge."""
    from scipy.ndimage import uniform_filter  # Slow to import, and only masked photos need it.

    cover: Floats = uniform_filter(mask, size=max(3, round(FADE_SHARE * min(mask.shape))), output=np.float32)
    cover *= mask
    cover /= cover.max()
    # At a straight edge, half of the window is on the surface; the eighth power takes a half to nearly nothing.
    for _ in range(3):
        cover *= cover
    return cover


@kernel
def _fit_ramp(brightness: Pixels, down: Floats, along: Floats, feather: Floats | None) -> tuple[float, Ramp, float]:
    """The weighted mean, the least-squares ramp, and Σ weight²."""
    # Each name is the sum of a product: of the weight w, the position x and y, and the brightness b.
    w = wx = wy = wxx = wxy = wyy = wb = wbx = wby = area = np.float64(0)
    for y in range(len(down)):
        row_w = row_wx = row_wxx = row_wb = row_wbx = row_area = np.float32(0)
        for column in range(len(along)):
            weight = along[column] if feather is None else along[column] * feather[y, column]
            x, b = np.float32(np.int32(column)), np.float32(brightness[y, column])
            row_w, row_wx, row_wxx = row_w + weight, row_wx + weight * x, row_wxx + weight * x * x
            row_wb, row_wbx, row_area = row_wb + weight * b, row_wbx + weight * x * b, row_area + weight * weight
        fade = np.float64(down[y])
        w, wy, wyy = w + fade * row_w, wy + fade * row_w * y, wyy + fade * row_w * y * y
        wx, wxy, wxx = wx + fade * row_wx, wxy + fade * row_wx * y, wxx + fade * row_wxx
        wb, wby, wbx = wb + fade * row_wb, wby + fade * row_wb * y, wbx + fade * row_wbx
        area += fade * fade * row_area
    mean, x0, y0 = wb / w, wx / w, wy / w
    xx, xy, yy = wxx / w - x0 * x0, wxy / w - x0 * y0, wyy / w - y0 * y0
    bx, by = wbx / w - mean * x0, wby / w - mean * y0
    xx, yy = xx + _RIDGE * (xx + 1), yy + _RIDGE * (yy + 1)
    determinant = xx * yy - xy * xy
    slope_down, slope_along = (by * xx - bx * xy) / determinant, (bx * yy - by * xy) / determinant
    return mean, (mean - slope_down * y0 - slope_along * x0, slope_down, slope_along), area


@kernel
def _subtract_and_fade(
    brightness: Pixels, ramp: Ramp, down: Floats, along: Floats, feather: Floats | None, plane: Floats
) -> None:
    level, slope_down, slope_along = ramp
    for y in range(len(down)):
        fade, start, slope = down[y], np.float32(level + slope_down * y), np.float32(slope_along)
        for x in range(len(along)):
            weight = along[x] if feather is None else along[x] * feather[y, x]
            plane[y, x] = fade * weight * (np.float32(brightness[y, x]) - start - slope * np.float32(np.int32(x)))
    plane[:, len(along) :] = 0
    plane[len(down) :] = 0
