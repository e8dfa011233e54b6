"""The strongest thin line in each cell, bright and dark: a scratch, a crack or a pit.

A line must be brighter, or darker, than the lines on both sides of it, so an edge is none. Each of eight directions is
measured against the photo's usual contrast in that direction, so grinding marks, a weave and the light's direction
cancel. The kernel handles four steep directions; the other four are steep in the transposed plane.
"""

import numpy as np

from sidelight.arrays import Floats, Ints, Pixels
from sidelight.features.jet.arithmetic import Pointer, address, f32, least, most
from sidelight.features.local.padding import MARGIN, cell_grid
from sidelight.runtime.jit import kernel, routine

SLOPES = np.tan(np.radians([-22.5, 0, 22.5, 45]))
"""In columns per row."""
DIRECTIONS = len(SLOPES)
REACH = 5
"""A line runs this many rows each way from its middle."""
FLANK = 3
"""How many pixels to each side the lines lie that it is compared with."""
ROW_STEP = 2
"""Lines whose middles are a row apart share all but their ends, so every second row is enough."""
USUAL_ROWS = 32
"""About this many rows settle the usual contrast."""
LEAST_CONTRAST = 1e-3 * (2 * REACH + 1)
"""About what rounding to 8 bits leaves of a line's sum. It keeps a surface without noise from dividing by nothing."""

_ROWS = np.arange(1, REACH + 1)
_COLUMNS = np.rint(SLOPES[:, None] * _ROWS).astype(np.int64)
_FLANKS = np.rint(FLANK * np.hypot(1, SLOPES)).astype(np.int64)


def ridge_strengths(plane: Floats, weights: Pixels, cell: int) -> Floats:
    """(2, cell rows, cell columns): the strongest bright and dark line of a padded plane, over the usual contrast."""
    steep, flat = _steep_ridges(plane, weights, cell, 1), _steep_ridges(plane.T.copy(), weights.T.copy(), cell, -1)
    return np.asarray(np.maximum(steep, flat.swapaxes(1, 2), out=steep))


def _steep_ridges(plane: Floats, weights: Pixels, cell: int, lean: int) -> Floats:
    peaks, work = np.empty((2, *cell_grid(plane, cell)), np.float32), np.empty((4, plane.shape[1]), np.float32)
    _find_peaks(plane, weights, cell, _ROWS * plane.shape[1] + lean * _COLUMNS, _FLANKS, peaks, work)
    return peaks


@kernel
def _find_peaks(
    plane: Floats, weights: Pixels, cell: int, steps: Ints, flanks: Ints, peaks: Floats, work: Floats
) -> None:
    """`steps` lead from a line's middle to its pixels on one side, in the flattened plane, for each direction."""
    (height, stride), (_, bands, columns), width = plane.shape, peaks.shape, plane.shape[1] - 2 * MARGIN
    lines, gains, flank = address(work, MARGIN), address(work, stride), address(flanks, 0)
    bright, dark = address(work, 2 * stride), address(work, 3 * stride)
    for direction in range(DIRECTIONS):
        # The mean size of a line's contrast with its flanks. The step is odd, so that it seldom beats against a weave.
        total, count = 0.0, 0.0
        for row in range(MARGIN, height - MARGIN, height // USUAL_ROWS | 1):
            _sum_lines(address(plane, row * stride), address(steps, direction * REACH), stride, address(work, 0))
            row_total, row_count = _contrast(lines, flank[direction], address(weights, row * stride + MARGIN), width)
            total, count = total + row_total, count + row_count
        gains[direction] = 1 / (total / most(count, 1.0) + LEAST_CONTRAST)
    for band in range(bands):
        for x in range(2 * stride):
            bright[x] = 0
        for row in range(MARGIN + band * cell, MARGIN + (band + 1) * cell, ROW_STEP):
            counts = address(weights, row * stride + MARGIN)
            for direction in range(DIRECTIONS):
                _sum_lines(address(plane, row * stride), address(steps, direction * REACH), stride, address(work, 0))
                _raise_peaks(lines, flank[direction], gains[direction], counts, width, bright, dark)
        _fold(bright, cell, columns, address(peaks, band * columns))
        _fold(dark, cell, columns, address(peaks, (bands + band) * columns))


@routine
def _sum_lines(row: Pointer, steps: Pointer, count: int, lines: Pointer) -> None:
    a, b, c, d, e = steps[0], steps[1], steps[2], steps[3], steps[4]  # In registers, so that the loop is vectorised.
    for x in range(count):
        at = address(row, x)
        lines[x] = at[-a] + at[-b] + at[-c] + at[-d] + at[-e] + at[0] + at[a] + at[b] + at[c] + at[d] + at[e]


@routine
def _contrast(lines: Pointer, flank: int, weights: Pointer, width: int) -> tuple[float, float]:
    """Summed along a row; and the sum of the weights."""
    total, count = f32(0), f32(0)
    for x in range(width):
        total += abs(lines[x] - (lines[x - flank] + lines[x + flank]) * f32(0.5)) * f32(weights[x])
        count += f32(weights[x])
    return total, count


@routine
def _raise_peaks(
    lines: Pointer, flank: int, gain: float, weights: Pointer, width: int, bright: Pointer, dark: Pointer
) -> None:
    for x in range(width):
        one, other, weight = lines[x] - lines[x - flank], lines[x] - lines[x + flank], gain * f32(weights[x])
        bright[x] = most(bright[x], weight * least(one, other))
        dark[x] = most(dark[x], -weight * most(one, other))


@routine
def _fold(columns: Pointer, cell: int, count: int, peaks: Pointer) -> None:
    for index in range(count):
        peak = f32(0)
        for x in range(index * cell, (index + 1) * cell, 4):  # A cell is a multiple of 4 pixels wide.
            peak = most(most(peak, columns[x]), most(most(columns[x + 1], columns[x + 2]), columns[x + 3]))
        peaks[index] = peak
