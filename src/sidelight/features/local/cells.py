"""A photo's pyramid, summed in small cells: the one pass over the pixels that windows and blocks are made from."""

from itertools import islice
from math import sqrt
from typing import NamedTuple

import numpy as np

from sidelight.arrays import Floats
from sidelight.features.local.contrast import contrast_sums
from sidelight.features.local.padding import Level, pyramid
from sidelight.features.local.ridges import ridge_strengths
from sidelight.photo import Photo

CELL = 8
"""The step between windows at the finest scale, in pixels. A window is 3 × 3 cells. Each scale doubles both."""
LEAST_CELLS, LEAST_ROWS = 10, 6
"""A coarser scale is used if it leaves the area of a square of this many cells, and this many on the shorter side."""


class Cells(NamedTuple):
    """What one level of the pyramid holds in each cell."""

    sums: Floats
    """The `GreySums`, then the `ChromaSums` of each colour plane."""
    ridges: Floats
    side: int
    """In pixels of the level."""


LevelPair = tuple[Cells, Cells]
"""Two consecutive levels, the finer first, on one grid of cells."""


def count_scales(shape: tuple[int, int]) -> int:
    """How many scales a photo of this shape is seen at.

    >>> count_scales((128, 128)), count_scales((512, 512)), count_scales((256, 4096))
    (1, 3, 3)
    """
    widest = min(sqrt(shape[0] * shape[1]) / LEAST_CELLS, min(shape) / LEAST_ROWS)
    return max(1, int(widest / CELL).bit_length())


def cell_scales(photo: Photo) -> list[LevelPair]:
    """Finest first."""
    count = count_scales(photo.shape)
    levels = [
        _measure(level, CELL // 2 if index else CELL) for index, level in enumerate(islice(pyramid(photo), count + 1))
    ]
    scales = []
    for scale in range(count):
        grid = np.s_[:, : -(-photo.shape[0] // (CELL << scale)), : -(-photo.shape[1] // (CELL << scale))]
        fine, coarse = (
            Cells(np.ascontiguousarray(cells.sums[grid]), cells.ridges[grid], cells.side)
            for cells in (_merged(levels[scale]) if scale else levels[0], levels[scale + 1])
        )
        scales.append((fine, coarse))
    return scales


def _measure(level: Level, side: int) -> Cells:
    return Cells(
        contrast_sums(level.planes, level.weights, side), ridge_strengths(level.planes[0], level.weights, side), side
    )


def _merged(cells: Cells) -> Cells:
    """In cells of twice the side."""

    def merge(values: Floats, join: np.ufunc) -> Floats:
        rows = join(values[:, ::2], values[:, 1::2])
        return np.asarray(join(rows[..., ::2], rows[..., 1::2]))

    return Cells(merge(cells.sums, np.add), merge(cells.ridges, np.maximum), 2 * cells.side)
