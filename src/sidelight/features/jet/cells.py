"""One pass over a photo's pyramid, giving sums per cell of the `products` at each level.

The statistics of any region are a small function of the sum over its cells (see `statistics`), so this one kernel
serves a whole photo, sliding windows and masks alike.
"""

from collections.abc import Sequence
from itertools import accumulate
from math import prod
from typing import Any, NamedTuple

import numpy as np

from sidelight.arrays import Floats, Ints
from sidelight.features.jet.arithmetic import Pointer, address, f32, least, mirror, most, offset_log
from sidelight.features.jet.derivatives import colour_symbols, grey_symbols
from sidelight.features.jet.lanes import LANES, add_colour, add_grey, fold, lane_sum, zeroed_lanes
from sidelight.features.jet.levels import fill_masked, halve, mirror_ends, split
from sidelight.features.jet.products import GREY_SLOTS, SLOTS
from sidelight.photo import Photo
from sidelight.runtime.jit import helper, kernel, routine

OFFSET = 0.08
"""Added inside the logarithm, as a share of the photo's mean: it quiets shadows, and exposure still cancels."""
LARGE, PLENTY = 2**17, 2**15
"""A photo of more pixels than the first has some to spare: the second, spread over a level, give nearly the same."""
REGION_STEPS = 2, 2
"""For parts of a photo. Every second row tells nearly all that its neighbour does, but every fourth loses much."""
RUN_BLOCKS = 128
"""So many blocks of `LANES` values are blurred at a time, on the stack."""
STRIP = 64
"""Rows prepared at a time, so that a large photo's working set stays in cache."""
SPAN = 256
"""The most columns that are summed in the same lanes, which float32 can still add up precisely."""
MARGIN = 5
"""How far the widest filter reaches, in pixels of its level."""
COLOUR_SLOTS = len(SLOTS) - GREY_SLOTS


def cell_sums(photo: Photo, *, cell: int | None = None, levels: int = 4, steps: Sequence[int] = ()) -> Floats:
    """Sum the products over each square cell of a photo, at each level. Exposure and bit depth cancel.

    Args:
        photo: Its masked pixels count for nothing.
        cell: The side in the photo's pixels: a power of two, at least 2 ** levels. None makes the photo one cell.
        levels: Of the pyramid. The first is the photo itself.
        steps: From `row_steps`, to estimate the sums of the first levels from some of their rows.

    Returns:
        (cell rows, cell columns, levels, slots), float32. The last row and column of cells may be part-filled, and
        the colour slots are zero for a grey photo.

    Example:
        >>> from sidelight.batch import prepare
        >>> cell_sums(prepare("sidelight-demo/test/rock.png"), cell=64).shape[:3]
        (4, 4, 4)
    """
    height, width = photo.shape
    cell = cell or 1 << max(levels, max(height, width).bit_length())
    sums = np.zeros((-(-height // cell), -(-width // cell), levels, len(SLOTS)), np.float32)
    coverage = np.empty((0, 0), np.float32) if photo.mask is None else photo.mask.astype(np.float32, "C")
    brightness, colours, work = _allocate(
        (height, width),
        (3 * photo.has_colour, (height + 1) // 2, (width + 1) // 2),
        (7, (STRIP + 2 * MARGIN) * (width + LANES + 2 * MARGIN)),
    )
    every = np.array([*steps, *[1] * (levels + 1 - len(steps))], np.int64)
    split(photo.channels, brightness, colours, work)
    _sum_levels(brightness, colours, coverage, cell, every, sums, work)
    return sums


def row_steps(area: int, longest: int) -> list[int]:
    """How far apart, up to `longest`, the rows that are read may be at each level, in a region of so many pixels.

    >>> row_steps(512 * 512, 8), row_steps(512 * 512, 2), row_steps(256 * 256, 8)
    ([8, 2], [2, 2], [])
    """
    doublings = (area // PLENTY).bit_length() - 1 if area > LARGE else 0
    return [min(2**power, longest) for power in range(doublings, 0, -2)]


def _allocate(*shapes: tuple[int, ...]) -> list[Floats]:
    """Arrays cut from one block. malloc keeps one block for the next photo, but hands several back to the system."""
    ends = list(accumulate(map(prod, shapes)))
    block = np.empty(ends[-1], np.float32)
    return [block[end - prod(shape) : end].reshape(shape) for shape, end in zip(shapes, ends, strict=True)]


class _Level(NamedTuple):
    """What the planes of one size have in common."""

    height: int
    width: int
    gain: float
    """Brings the photo's mean to 1."""
    coverage: Pointer
    is_masked: bool
    cell: int
    step: int
    """Between the rows that are read."""


@kernel
def _sum_levels(
    brightness: Floats, colours: Floats, coverage: Floats, cell: int, steps: Ints, sums: Floats, work: Floats
) -> None:
    """Fill `sums`, halving the planes in place. Colour is half its level's size. An empty `coverage` is no mask."""
    (height, width), (_, columns, levels, slots) = brightness.shape, sums.shape
    grey, cover, spare, is_masked = address(brightness, 0), address(coverage, 0), address(work, 0), coverage.size > 0
    channels, apart = colours.shape[0], colours.size // 3
    gain = f32(1) / fill_masked(grey, cover, is_masked, height, width)
    for octave in range(levels + 1):
        level = _Level(height, width, gain, cover, is_masked, cell >> octave, address(steps, octave)[0])
        if octave < levels:
            _sum_planes(grey, 0, level, address(sums, octave * slots), columns, levels * slots, spare)
        if octave and channels:
            own = address(sums, (octave - 1) * slots + GREY_SLOTS)
            _sum_planes(address(colours, 0), apart, level, own, columns, levels * slots, spare)
        half_height, half_width = (height + 1) >> 1, (width + 1) >> 1
        halve(grey, width, height, width, grey, half_width, spare)
        if is_masked:
            halve(cover, width, height, width, cover, half_width, spare)
        for channel in range(channels):
            plane = address(colours, channel * apart)
            if octave:
                halve(plane, width, height, width, plane, half_width, spare)
            elif is_masked:
                fill_masked(plane, cover, is_masked, half_height, half_width)
        height, width = half_height, half_width


@routine
def _sum_planes(
    planes: Pointer, apart: int, level: _Level, sums: Pointer, columns: int, slots: int, work: Pointer
) -> None:
    """Of brightness, or of three colours that lie `apart`. `sums` has `columns` of cells, of `slots` each."""
    width, cell, step = level.width, level.cell, level.step
    stride = (width + LANES - 1 & -LANES) + 2 * MARGIN
    size, span = (STRIP + 2 * MARGIN) * stride, least(most(cell, LANES), SPAN)
    # Brightness needs no linear values, and puts its two blurs in their place.
    weights, logs, linear = work, address(work, size), address(work, (4 if apart else 2) * size)
    for top in range(0, level.height, STRIP):
        rows = least(STRIP, level.height - top)
        _load_weights(level, top, rows, stride, weights, logs, linear)
        for channel in range(3 if apart else 1):
            plane = address(planes, channel * apart)
            _load_logs(plane, level, top, rows, stride, address(logs, channel * size))
            if apart:
                _load(plane, level, level.gain, top, rows, stride, address(linear, channel * size))
        if not apart:
            _blur_twice(logs, linear, address(linear, size), rows, stride)
        for band in range(0, rows, cell):
            for first in range(0, width, span):
                lanes = zeroed_lanes(GREY_SLOTS)
                for left in range(first, least(first + span, width), LANES):
                    # Blocks start at different rows: always the same ones would beat against a fine weave.
                    start, end = band + (3 * left // LANES & step - 1), least(band + cell, rows)
                    column = address(weights, MARGIN * stride + MARGIN + left)
                    # Not a test within the loop, where a branch would have every sum stored twice.
                    while level.is_masked and start < end and lane_sum(address(column, start * stride)) == 0:
                        start += step
                    while level.is_masked and start < end and lane_sum(address(column, (end - 1) * stride)) == 0:
                        end -= 1
                    for row in range(start, end, step):
                        at = (row + MARGIN) * stride + MARGIN + left
                        weight = address(column, row * stride * level.is_masked)
                        if apart:
                            _add_colours(lanes, weight, address(linear, at), address(logs, at), stride, size)
                        else:
                            _add_greys(lanes, weight, address(logs, at), stride, size)
                own = address(sums, ((top + band) // cell * columns + first // cell) * slots)
                count = COLOUR_SLOTS if apart else GREY_SLOTS
                fold(lanes, count, cell, least(LANES, width - first), f32(step), own, slots)


@helper
def _add_greys(lanes: Pointer, weights: Pointer, logs: Pointer, stride: int, size: int) -> None:
    for lane in range(LANES):
        symbols = grey_symbols(address(logs, lane), address(logs, lane + size), address(logs, lane + 2 * size), stride)
        add_grey(lanes, lane, weights[lane], symbols)


@helper
def _add_colours(lanes: Pointer, weights: Pointer, linear: Pointer, logs: Pointer, stride: int, size: int) -> None:
    for lane in range(LANES):
        add_colour(lanes, lane, weights[lane], colour_symbols(address(linear, lane), address(logs, lane), stride, size))


@helper
def _line(plane: Pointer, level: _Level, row: int) -> Pointer:
    """A row of a plane, counting from the top of its mirrored margin."""
    return address(plane, mirror(row - MARGIN, level.height) * level.width)


@routine
def _load(plane: Pointer, level: _Level, gain: Any, top: int, rows: int, stride: int, strip: Pointer) -> None:
    """Some rows of `plane` with a mirrored margin, `stride` values apart."""
    for row in range(rows + 2 * MARGIN):
        line, out = _line(plane, level, top + row), address(strip, row * stride + MARGIN)
        for x in range(level.width):
            out[x] = line[x] * gain
        mirror_ends(out, level.width, MARGIN, stride - MARGIN)


@routine
def _load_logs(plane: Pointer, level: _Level, top: int, rows: int, stride: int, strip: Pointer) -> None:
    """As `_load`, but the logarithms."""
    for row in range(rows + 2 * MARGIN):
        line, out = _line(plane, level, top + row), address(strip, row * stride + MARGIN)
        for x in range(level.width):
            out[x] = offset_log(line[x] * level.gain, f32(OFFSET))
        mirror_ends(out, level.width, MARGIN, stride - MARGIN)


@routine
def _load_weights(
    level: _Level, top: int, rows: int, stride: int, weights: Pointer, spare: Pointer, blurred: Pointer
) -> None:
    """How much each pixel of a strip counts: 0 past the last column, and little within a filter's reach of the mask.

    Without a mask, the first row serves for all.
    """
    if level.is_masked:
        _load(level.coverage, level, f32(1), top, rows, stride, weights)
        _blur_twice(weights, spare, blurred, rows, stride)
    for row in range(MARGIN, MARGIN + (rows if level.is_masked else 1)):
        line, near = address(weights, row * stride + MARGIN), address(blurred, row * stride + MARGIN)
        for x in range(stride - MARGIN):
            squared = near[x] * near[x]
            line[x] = f32(0) if x >= level.width else line[x] * squared * squared if level.is_masked else f32(1)


@routine
def _blur_twice(strip: Pointer, once: Pointer, twice: Pointer, rows: int, stride: int) -> None:
    """(1 2 1) / 4 both ways, then again with the taps two apart. Each blur eats into the margin."""
    size, corner = (rows + 2 * MARGIN) * stride, stride + 1
    _blur(address(strip, corner), address(once, corner), size - 2 * corner, 1, stride)
    _blur(address(once, 3 * corner), address(twice, 3 * corner), size - 6 * corner, 2, 2 * stride)


@routine
def _blur(strip: Pointer, blurred: Pointer, count: int, right: int, down: int) -> None:
    """Down and then across, a short run at a time. That reads fewer values that straddle two lines of the cache."""
    run, longest = address(zeroed_lanes(RUN_BLOCKS), 2), (RUN_BLOCKS - 1) * LANES
    for start in range(0, count, longest):
        at, out, length = address(strip, start), address(blurred, start), least(longest, count - start)
        for x in range(-right, length + right):
            run[x] = (at[x - down] + at[x + down]) * f32(1 / 16) + at[x] * f32(1 / 8)
        for x in range(length):
            out[x] = run[x - right] + run[x + right] + run[x] * f32(2)
