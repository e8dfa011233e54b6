"""Least squares of a pixel on its neighbours: the Gram matrix of lagged products, and its solution."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numba import uintp

from sidelight.arrays import Bools, Floats, Ints, Pixels, read_only
from sidelight.features.jet.arithmetic import address
from sidelight.features.papers.outer_products import MOST_LANES, add_outer_products
from sidelight.runtime.jit import kernel

Offsets = tuple[tuple[int, int], ...]
"""(rows up, columns left) to neighbours that a raster scan has already passed."""

# Sums run in 32 bits for this many pixels, too few to overflow or to lose digits; then they join a float64 total.
_RUN = 4096
# A field is made a strip at a time, so that it stays in the processor's cache. A strip is whole runs, and is this many
# times as long as the neighbours' reach, which the strips overlap by.
_REACHES = 16


def lagged_grams(plane: Pixels, steps: Sequence[int], sites: Bools, offsets: Offsets, *, symmetric: bool) -> Floats:
    """For each of some fields, Σ v vᵀ over the `sites`, where v is a pixel followed by its neighbours.

    A field is the central difference of the uint8 or float32 `plane` across one of the `steps`: 1 along the rows, the
    width down them, or 0 for the plane itself. With `symmetric`, each neighbour is the sum of the pixels at an offset
    and at its opposite.
    """
    lags, reach = _lags(offsets, plane.shape[1])
    strip = -(-_REACHES * reach // _RUN) * _RUN
    # Differences of 8-bit pixels are exact in 16 bits, of which a register holds twice as many.
    field = np.zeros(strip + 2 * reach, np.int16 if plane.dtype == np.uint8 else np.float32)
    sites = sites.reshape(-1)
    if reach < MOST_LANES:  # Sites are read in whole vectors, which would run past the end of so narrow a plane.
        sites = np.concatenate([sites, np.zeros(MOST_LANES, bool)])
    grams = np.zeros((len(steps), len(lags) + 1, len(lags) + 1))
    _add_strips(read_only(plane.reshape(-1)), np.array(steps), sites, lags, reach, symmetric, field, grams)
    return grams


def solve_gram(gram: Floats, prior: float) -> Floats:
    """The weights that best predict a pixel from its neighbours, given (..., n + 1, n + 1) Gram matrices."""
    precision = gram[..., 1:, 1:] + prior * np.eye(gram.shape[-1] - 1)
    return np.linalg.solve(precision, gram[..., 1:, :1])[..., 0]


@lru_cache
def _lags(offsets: Offsets, width: int) -> tuple[tuple[int, ...], int]:
    """How many pixels back each neighbour is in a raster scan, and the most of them."""
    lags = tuple(up * width + left for up, left in offsets)
    return lags, max(lags)


@kernel
def _add_strips(
    plane: Pixels,
    steps: Ints,
    sites: Bools,
    lags: tuple[int, ...],
    reach: int,
    symmetric: bool,
    field: Pixels,
    grams: Floats,
) -> None:
    """The number of lags is part of the kernel's type. Unsigned indices spare numba's check for negative ones."""
    for origin in range(0, len(plane) - 2 * reach, len(field) - 2 * reach):
        end = min(origin + len(field), len(plane))
        for n in range(len(steps)):
            step = steps[n]
            first, behind = max(origin, step), field.dtype.type(step > 0)
            for i in range(min(end, len(plane) - step) - first):
                at = first + i
                field[uintp(at - origin)] = plane[uintp(at + step)] - behind * plane[uintp(at - step)]
            for start in range(origin + reach, end - reach, _RUN):
                stop, gram = min(start + _RUN, end - reach), address(grams, n * (len(lags) + 1) ** 2)
                add_outer_products(address(field, 0), origin, address(sites, 0), start, stop, lags, symmetric, gram)
