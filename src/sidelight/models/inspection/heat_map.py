"""How bad each place in a photo is."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from sidelight.arrays import Floats, Ints
from sidelight.features.local.cells import CELL
from sidelight.photo import Region

WARMEST, FADING = 0.75, 100
"""Away from its peaks a map stays under this share of the score, or of 1. The peaks fade into that by this power."""


@dataclass(frozen=True)
class HeatMap:
    """The heat of each cell of the surface, and where that lies in the photo. It is a 64th of the pixels' size."""

    cells: Floats
    box: Region
    shape: tuple[int, int]
    """Of the whole photo."""
    shown: Region | None = None
    """The region that was asked about."""

    def at(self, rows: Floats | Ints, columns: Floats | Ints) -> Floats:
        """The heat where these rows and columns of the photo cross: 0 off the surface's box."""
        x, y, width, height = self.box
        heat = interpolate(self.cells, _in_cells(rows - y, height), _in_cells(columns - x, width))
        for x, y, width, height in filter(None, (self.box, self.shown)):
            heat[(rows < y) | (rows >= y + height)] = 0
            heat[:, (columns < x) | (columns >= x + width)] = 0
        return heat

    def shaded(self, unlikeness: Floats) -> "HeatMap":
        """With its cool parts redrawn from each cell's `unlikeness`. What is over the limit, and the peak, are kept.

        Well under the limit, the highest of many channels is mostly noise, and says nothing of a defect's extent.
        """
        top = min(self.cells.max(), 1)
        ground = WARMEST * unlikeness / (1 + unlikeness**4) ** 0.25
        peaks = np.minimum(self.cells / top, 1) ** FADING
        cells = np.where(self.cells > 1, self.cells, top * np.maximum(ground, peaks))
        if not cells.all():  # A sliver of a cell at the surface's edge has no window, and takes its neighbour's heat.
            cells = np.where(cells > 0, cells, ndimage.maximum_filter(cells, 3))
        return replace(self, cells=cells)

    def within(self, region: Region, hottest: float | None) -> "HeatMap":
        """Only that of a region, and no higher than its `hottest` defect. Heat spills over from those outside it."""
        x, y = region[0] - self.box[0], region[1] - self.box[1]
        spans = ((y, y + region[3]), (x, x + region[2]))
        window = tuple(slice(max(0, start // CELL), max(0, -(-stop // CELL))) for start, stop in spans)
        cells = np.zeros_like(self.cells)
        cells[window] = self.cells[window]
        if cells.max() > 1:
            np.minimum(cells, hottest or WARMEST, out=cells)
        return replace(self, cells=cells, shown=region)


def interpolate(grid: Floats, rows: Floats, columns: Floats) -> Floats:
    """`grid` at every crossing of some fractional rows and columns: bilinear, and level beyond its edges."""
    for axis, places in ((1, columns), (0, rows)):
        places = places.clip(0, grid.shape[axis] - 1)
        before = places.astype(np.intp)
        step = np.diff(grid, axis=axis, append=grid.take([-1], axis)).take(before, axis)
        step *= np.expand_dims(places - before, 1 - axis).astype(np.float32)
        grid = np.add(step, grid.take(before, axis), out=step)
    return grid


def _in_cells(pixels: Floats | Ints, length: int) -> Floats:
    """Each cell's own value falls on one pixel, so that the highest heat is the score."""
    middles = np.minimum(np.arange(CELL // 2, length + CELL // 2, CELL), length - 1)
    return np.asarray(np.interp(pixels, middles, np.arange(len(middles))))
