"""Lays one plane on another by the method of Lucas and Kanade, and says what is left over.

An alignment is a (2, 3) matrix that takes a point (y, x, 1) of the second plane to its place in the first, with each
frame spanning −½ to ½.
"""

from typing import Any

import numpy as np

from sidelight.arrays import Floats
from sidelight.features.jet.arithmetic import Pointer, address, least
from sidelight.runtime.jit import helper, kernel

TERMS, DOWN, ACROSS, VALUE, TARGET = 10, 2, 5, 6, 9
"""Of the least squares: how many there are, and the places of the first plane's slopes, its pixel and the second's."""
STEPS, MARGIN = 7, 2
"""The most steps; and the pixels that are left out at each edge, where filters are untrue."""
LEAST_OVERLAP = 0.35
"""The share of each frame that the other must cover. A square cut from a turned square holds half of it."""
RIDGE = 2e-4
"""It holds stripes still, which fix the alignment one way only."""


def register(first: Floats, second: Floats, alignment: Floats) -> tuple[float, Floats, Floats]:
    """Improve `alignment` in place, between float32 planes of mean about 0.

    `second` is fitted as a mix of `first`, its change with each of the alignment's six numbers, and its curvature down
    and across, which blurs or sharpens it as resampling does.

    Returns:
        The share of `second` that stays unexplained; the weight of each term; and the terms, as planes of its shape
        that are 0 outside the overlap.
    """
    sums, terms = np.empty((TERMS + 1, TERMS)), np.empty((TERMS, *second.shape), np.float32)
    return _refine(first, second, alignment, sums, terms), sums[0], terms


@kernel
def _refine(first: Floats, second: Floats, alignment: Floats, sums: Floats, planes: Floats) -> float:
    matrix, fit, moments, terms = address(alignment, 0), address(sums, 0), address(sums, TERMS), address(planes, 0)
    loss, size = 1.0, second.size
    for _ in range(STEPS):
        count = _overlap_terms(address(first, 0), first.shape, address(second, 0), second.shape, matrix, terms)
        for i in range(TERMS):
            for j in range(i, TERMS):
                a, b, total = address(terms, i * size), address(terms, j * size), 0.0
                for at in range(size):
                    total += a[at] * b[at]
                moments[i * TERMS + j] = total
        own, shared, target = moments[VALUE * TERMS + VALUE], moments[VALUE * TERMS + TARGET], moments[TERMS**2 - 1]
        covered = count * least(abs(matrix[0] * matrix[4] - matrix[1] * matrix[3]), 1.0)
        if covered < LEAST_OVERLAP * (second.shape[0] - 2 * MARGIN) * (second.shape[1] - 2 * MARGIN) or shared <= 0:
            return 1.0
        last, loss = loss, _solve(moments, RIDGE * own, fit) / target
        if loss > 0.95 * last:
            break
        for term in range(VALUE):
            matrix[term] += fit[term] * own / shared
    return loss


@helper
def _solve(moments: Pointer, ridge: float, fit: Pointer) -> Any:
    """Fill `fit`, by Gaussian elimination in the upper triangle of `moments`, and give the residual sum of squares."""
    for i in range(TARGET):
        pivot = address(moments, i * TERMS)
        pivot[i] += ridge
        for j in range(i + 1, TERMS):
            for k in range(j, TERMS):
                moments[j * TERMS + k] -= pivot[j] * pivot[k] / pivot[i]
    for i in range(TARGET - 1, -1, -1):
        row = address(moments, i * TERMS)
        rest = row[TARGET]
        for j in range(i + 1, TARGET):
            rest -= row[j] * fit[j]
        fit[i] = rest / row[i]
    return moments[TERMS * TERMS - 1]


@helper
def _overlap_terms(first: Pointer, shape: Any, second: Pointer, grid: Any, matrix: Pointer, terms: Pointer) -> int:
    """Fill a plane for each of the terms, and give the number of pixels that the two frames share."""
    (height, width), count, size = shape, 0, grid[0] * grid[1]
    for at in range(TERMS * size):
        terms[at] = 0
    for row in range(MARGIN, grid[0] - MARGIN):
        for column in range(MARGIN, grid[1] - MARGIN):
            y, x = (row + 0.5) / grid[0] - 0.5, (column + 0.5) / grid[1] - 0.5
            at_y, at_x = matrix[0] * y + matrix[1] * x + matrix[2], matrix[3] * y + matrix[4] * x + matrix[5]
            if abs(at_y) < 0.5 - MARGIN / height and abs(at_x) < 0.5 - MARGIN / width:
                at_y, at_x = (at_y + 0.5) * height - 0.5, (at_x + 0.5) * width - 0.5
                near = address(first, np.int64(at_y) * width + np.int64(at_x))
                low, far = at_y - np.int64(at_y), at_x - np.int64(at_x)
                value, down, across = _between(near, width, low, far)
                bend_y = _between(address(near, -width), width, low, far)[0] - 2 * value
                bend_y += _between(address(near, width), width, low, far)[0]
                bend_x = _between(address(near, -1), width, low, far)[0] - 2 * value
                bend_x += _between(address(near, 1), width, low, far)[0]
                # The curvature also undoes the blur that interpolating gives a point between pixels.
                down, across = (down + (low - 0.5) * bend_y) * height, (across + (far - 0.5) * bend_x) * width
                own = address(terms, row * grid[1] + column)
                own[0], own[size], own[2 * size] = down * y, down * x, down
                own[3 * size], own[4 * size], own[5 * size] = across * y, across * x, across
                own[VALUE * size] = value - (low * (1 - low) * bend_y + far * (1 - far) * bend_x) / 2
                own[7 * size], own[8 * size] = bend_y, bend_x
                own[TARGET * size] = second[row * grid[1] + column]
                count += 1
    return count


@helper
def _between(near: Pointer, width: int, down: float, across: float) -> tuple[float, float, float]:
    """The value at a point between four pixels, and its slopes down and across."""
    top_rise, bottom_rise = near[1] - near[0], near[width + 1] - near[width]
    top, bottom = near[0] + across * top_rise, near[width] + across * bottom_rise
    return top + down * (bottom - top), bottom - top, top_rise + down * (bottom_rise - top_rise)
