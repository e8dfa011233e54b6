"""Sums per cell of the 3 × 3 contrast of a plane.

This is a tenth of the jet's products: inspection needs them in cells so small that the whole jet would cost ten times
the budget, and would be mostly noise.
"""

from typing import Any, NamedTuple

import numpy as np

from sidelight.arrays import Floats, Pixels
from sidelight.features.jet.arithmetic import Pointer, address, f32, least, most
from sidelight.features.jet.lanes import LANES, zeroed_lanes
from sidelight.features.local.padding import MARGIN, cell_grid
from sidelight.runtime.jit import helper, kernel


class GreySums(NamedTuple):
    """Each is (cell rows, cell columns). g is the gradient, as x + iy, and b is a pixel less its 3 × 3 blur."""

    weight: Floats
    value: Floats
    slope: Floats
    """|g|."""
    slope_energy: Floats
    """|g|²."""
    direction_x: Floats
    direction_y: Floats
    """g² / |g|, which is the same for a slope and its opposite."""
    grid_x: Floats
    grid_y: Floats
    """g⁴ / |g|³, which is the same for warp and weft."""
    grain: Floats
    """|b|."""
    bright_energy: Floats
    dark_energy: Floats
    """b², where b is positive and where it is negative."""


class ChromaSums(NamedTuple):
    """Of one colour-opponent plane, in which c is a pixel less its 3 × 3 blur."""

    value: Floats
    grain: Floats
    """|c|."""
    grain_with_brightness: Floats
    """c × the sign of b."""


GREY, CHROMA = len(GreySums._fields), len(ChromaSums._fields)
SLOTS = GREY + 2 * CHROMA


def contrast_sums(planes: Floats, weights: Pixels, cell: int) -> Floats:
    """(sums, cell rows, cell columns): the first padded plane's `GreySums`, then each other one's `ChromaSums`."""
    sums = np.zeros((GREY + CHROMA * (len(planes) - 1), *cell_grid(planes[0], cell)), np.float32)
    _sum_cells(planes, weights, cell, sums)
    return sums


@kernel
def _sum_cells(planes: Floats, weights: Pixels, cell: int, sums: Floats) -> None:
    (count, height, stride), (slots, bands, columns) = planes.shape, sums.shape
    for band in range(bands):
        for left in range(0, stride - 2 * MARGIN, LANES):
            lanes, corner = zeroed_lanes(SLOTS), (band * cell + MARGIN) * stride + MARGIN + left
            for start in range(corner, corner + cell * stride, stride):
                grey, counts = address(planes, start), address(weights, start)
                for lane in range(LANES):
                    _add(address(lanes, lane), f32(counts[lane]), _grey_terms(address(grey, lane), stride))
                for index in range(1, count):
                    colour, own = (
                        address(grey, index * height * stride),
                        address(lanes, (GREY + CHROMA * (index - 1)) * LANES),
                    )
                    for lane in range(LANES):
                        c, b = _grain(address(colour, lane), stride), _grain(address(grey, lane), stride)
                        _add(address(own, lane), f32(counts[lane]), (colour[lane], abs(c), c if b > 0 else -c))
            for lane in range(0, LANES, 4):  # A cell is a multiple of 4 pixels wide.
                total = address(sums, band * columns + (left + lane) // cell)
                for slot in range(slots):
                    four = address(lanes, slot * LANES + lane)
                    total[slot * bands * columns] += four[0] + four[1] + four[2] + four[3]


@helper
def _grey_terms(at: Pointer, stride: int) -> tuple[Any, ...]:
    # Scharr's weights, which answer nearly alike in every direction.
    rising = at[-stride + 1] - at[stride - 1]
    falling = at[stride + 1] - at[-stride - 1]
    x = (at[1] - at[-1]) * f32(10 / 32) + (rising + falling) * f32(3 / 32)
    y = (at[-stride] - at[stride]) * f32(10 / 32) + (rising - falling) * f32(3 / 32)
    energy, b = x * x + y * y, _grain(at, stride)
    over_slope = f32(1) / np.sqrt(energy + f32(1e-12))
    bright, dark = most(b, f32(0)), least(b, f32(0))
    x2, y2 = (x * x - y * y) * over_slope, f32(2) * x * y * over_slope
    x4, y4 = (x2 * x2 - y2 * y2) * over_slope, f32(2) * x2 * y2 * over_slope
    return f32(1), at[0], energy * over_slope, energy, x2, y2, x4, y4, abs(b), bright * bright, dark * dark


@helper
def _grain(at: Pointer, stride: int) -> Any:
    corners = at[-stride - 1] + at[-stride + 1]
    corners += at[stride - 1] + at[stride + 1]
    sides = at[-stride] + at[stride] + at[-1] + at[1]
    return at[0] * f32(3 / 4) - sides * f32(1 / 8) - corners * f32(1 / 16)


@helper
def _add(lane: Pointer, weight: Any, terms: tuple[Any, ...]) -> None:
    for slot in range(len(terms)):
        lane[slot * LANES] += weight * terms[slot]
