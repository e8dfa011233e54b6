"""A photo's pyramid as planes of log brightness and colour, each with a mirrored margin that filters may read."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.ndimage import minimum_filter

from sidelight.arrays import Bools, Floats, Pixels
from sidelight.features.jet.arithmetic import address, f32, mirror, offset_log
from sidelight.features.jet.lanes import LANES
from sidelight.features.jet.levels import halve, mirror_ends, to_grey
from sidelight.photo import Photo
from sidelight.runtime.jit import kernel

MARGIN = 8
"""How far the widest filter reaches, in pixels of its level."""
OFFSET = 0.15
"""Added inside the logarithm, as a share of the photo's mean: it quiets shadows, and exposure still cancels."""
CLEARANCE = 3
"""A pixel nearer than this to a masked one counts for nothing, in pixels of its level."""
BORDER = 3
"""Nor does one this near the photo's edge, where a slanting grain and its mirror image would make a false line."""


class Level(NamedTuple):
    shape: tuple[int, int]
    """Without the padding, which is `MARGIN` all round and then up to a multiple of `LANES`."""
    planes: Floats
    """Log brightness and, for a colour photo, log red / green and log yellow / blue."""
    weights: Pixels
    """Padded alike: 1 where a pixel counts, and 0 elsewhere."""


def pyramid(photo: Photo) -> Iterator[Level]:
    """The photo, then its half, its quarter and so on. Only the level in hand and the next are kept in memory."""
    shape, mask = photo.shape, photo.mask
    planes = _blank(photo.channels.shape[2], shape)
    sample = photo.channels[::3, ::3] if mask is None else photo.channels[::3, ::3][mask[::3, ::3]]
    spare = np.empty(3 * shape[1] + MARGIN, np.float32)
    _take_logs(photo.channels, f32(1 / max(np.abs(sample, dtype=np.float32).mean(), 1e-30)), planes, spare)
    if mask is not None:
        _fill_masked(planes, mask)
    while True:
        half = (shape[0] + 1) // 2, (shape[1] + 1) // 2
        halved = _blank(len(planes), half)
        _mirror_and_halve(planes, *shape, halved, spare)
        yield Level(shape, planes, _weights(planes[0], shape, mask))
        shape, planes, mask = half, halved, None if mask is None else mask[::2, ::2]


def cell_grid(plane: Floats, cell: int) -> tuple[int, int]:
    """The rows and columns of cells in a padded plane."""
    return (plane.shape[0] - 2 * MARGIN) // cell, (plane.shape[1] - 2 * MARGIN) // cell


def _blank(count: int, shape: tuple[int, int]) -> Floats:
    return np.empty((count, *(-(-side // LANES) * LANES + 2 * MARGIN for side in shape)), np.float32)


def _inside(planes: Floats, shape: tuple[int, ...]) -> Floats:
    return planes[:, MARGIN : MARGIN + shape[0], MARGIN : MARGIN + shape[1]]


def _fill_masked(planes: Floats, mask: Bools) -> None:
    """Set masked pixels to the surface's mean, so that the mask's edge makes little step."""
    for plane in _inside(planes, mask.shape):
        np.copyto(plane, plane.mean(where=mask), where=~mask)


def _weights(plane: Floats, shape: tuple[int, int], mask: Bools | None) -> Pixels:
    weights = np.zeros(plane.shape, np.uint8)
    inner = np.s_[BORDER : shape[0] - BORDER, BORDER : shape[1] - BORDER]
    weights[MARGIN:, MARGIN:][inner] = 1 if mask is None else minimum_filter(mask, 2 * CLEARANCE + 1)[inner]
    return weights


@kernel
def _take_logs(channels: Pixels, gain: float, planes: Floats, spare: Floats) -> None:
    (height, width, count), (_, rows, stride) = channels.shape, planes.shape
    logs = address(spare, 0)
    for row in range(height):
        line, brightness = address(channels, row * width * count), address(planes, (MARGIN + row) * stride + MARGIN)
        to_grey(line, width, count, brightness)
        for x in range(width):
            brightness[x] = offset_log(brightness[x] * gain, f32(OFFSET))
        if count == 3:
            for x in range(3 * width):
                logs[x] = offset_log(f32(line[x]) * gain, f32(OFFSET))
            redness, yellowness = address(brightness, rows * stride), address(brightness, 2 * rows * stride)
            for x in range(width):
                red, green, blue = logs[3 * x], logs[3 * x + 1], logs[3 * x + 2]
                redness[x], yellowness[x] = red - green, (red + green) * f32(0.5) - blue


@kernel
def _mirror_and_halve(planes: Floats, height: int, width: int, halved: Floats, spare: Floats) -> None:
    """Fill the margins of `planes`, around their (height, width) inside, and then the inside of `halved`."""
    (count, rows, stride), (_, half_rows, half_stride) = planes.shape, halved.shape
    for index in range(count):
        inside = address(planes, (index * rows + MARGIN) * stride + MARGIN)
        for row in range(-MARGIN, rows - MARGIN):
            line, source = address(inside, row * stride), address(inside, mirror(row, height) * stride)
            for x in range(0 if 0 <= row < height else width):
                line[x] = source[x]
            mirror_ends(line, width, MARGIN, stride - MARGIN)
        half = address(halved, (index * half_rows + MARGIN) * half_stride + MARGIN)
        # Going two pixels into the margin gives an odd side its mirrored taps. What that adds lands in the next margin.
        halve(inside, stride, height + 2, width + 2, half, half_stride, address(spare, 0))
