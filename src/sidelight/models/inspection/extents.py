"""How far each defect reaches, to the pixel.

Heat says where a part fails, but not how far: it peaks at one spot of a long crack, and a coarse window sees a speck
from far off. So a defect is followed through the fine windows that stand out from their photo at all, and along
any faint line that leaves them. These cells are then narrowed to the pixels that stand out from their surroundings.
"""

from collections.abc import Iterator
from math import isqrt
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from sidelight.arrays import Bools, Floats, Ints
from sidelight.features.local.cells import CELL
from sidelight.features.local.deviations import SURROUND, outlying
from sidelight.features.local.padding import OFFSET
from sidelight.models.inspection.measured_part import MeasuredPart
from sidelight.photo import Photo

JOINING_HEAT = 0.85
"""Places over the limit are one defect if this much heat joins them, as along a crack that fades in parts."""
CORE_SHARE = 0.9
"""A defect is sought around the cells that have this share of its score. If nothing stands out there, it is those."""
FAINT = 2.5
"""A line is followed while it is this many deviations stronger than the usual one."""
DEVIATIONS = 4.0
"""A pixel stands out if it is this many robust deviations from those around the defect."""
LEAST_DEVIATION = 2e-3
"""About what JPEG leaves of a plain colour."""
NATURAL = 1.25
"""Such pixels are the surface's own specks, unless they join one that is this many times the worst around them."""
MOST_PIXELS = 2**18
"""A larger defect is traced on every n-th pixel."""
_OPPONENTS = np.array([(1 / 3, 1, 0.5), (1 / 3, -1, 0.5), (1 / 3, 0, -1)], np.float32)
"""Red, green and blue to brightness, redness and yellowness."""
_NEIGHBOURS = np.ones((3, 3), bool)


class Extent(NamedTuple):
    window: tuple[slice, slice]
    """Of the surface's cells."""
    is_patch: bool
    score: float
    pixels: Bools
    step: int
    """In that window, at every `step`-th pixel: those of the defect."""


def extents(
    surface: MeasuredPart, heat: Floats, fine_heat: Floats, unusual: Bools, explained: Bools, patch: Bools
) -> Iterator[Extent]:
    """Of each defect, from the cells' `heat`, that of the finest scale alone, and which of its windows stand out.

    Any cells in `patch` are a defect whose reach is known already, so nothing is followed from them.
    """
    warm = ndimage.label(heat > JOINING_HEAT, _NEIGHBOURS)[0]
    cores = (heat > 1) & (heat >= CORE_SHARE * _peaks(heat, warm)[warm])
    seeds = ndimage.maximum_filter(cores, 2 * SURROUND + 1) & (warm > 0) | (fine_heat > 1)
    windows = _joined(unusual | (fine_heat > JOINING_HEAT), seeds)
    cells = np.logical_or.reduce([windows, *(_joined(line & ~explained, seeds | windows) for line in _lines(surface))])
    cells |= cores & ~np.isin(warm, warm[cells])
    cells |= ndimage.minimum_filter(ndimage.maximum_filter(cells, 3), 3) & surface.scales[0].cells  # Closes slits.
    defects = ndimage.label(cells | seeds, _NEIGHBOURS)[0]
    scores = _peaks(heat, defects)[1:].tolist()
    for label, found in enumerate(ndimage.find_objects(defects * cells), 1):
        if found is None or scores[label - 1] <= 1:
            continue
        rows, columns = (slice(max(0, side.start - SURROUND), side.stop + SURROUND) for side in found)
        own = (defects[rows, columns] == label) & cells[rows, columns]
        if is_patch := bool(patch[rows, columns][own].any()):
            own &= ndimage.maximum_filter(patch[rows, columns], 3)
        hottest = own & (fine_heat[rows, columns] > fine_heat[rows, columns][own].max() / 2)
        traced = _trace(surface.photo, rows, columns, own, hottest, cells[rows, columns])
        yield Extent((rows, columns), is_patch, scores[label - 1], *traced)


def _peaks(heat: Floats, labels: Ints) -> Floats:
    """The highest heat under each label, or 0 if that is within the limit."""
    np.maximum.at(peaks := np.zeros(labels.max() + 1, heat.dtype), labels[heat > 1], heat[heat > 1])
    return peaks


def _joined(cells: Bools, seeds: Bools) -> Bools:
    """Those of the `cells` that are connected to one of the `seeds` among them."""
    labels, count = ndimage.label(cells, _NEIGHBOURS)
    kept = np.zeros(count + 1, bool)
    kept[labels[seeds & cells]] = True
    return np.asarray(kept[labels])


def _lines(surface: MeasuredPart) -> Iterator[Bools]:
    """For bright and dark lines at each width, the finest cells that one crosses."""
    filled = surface.scales[0].cells
    for octave, ridges in enumerate(surface.ridges):
        strengths = np.log1p(ridges).repeat(2**octave, axis=1).repeat(2**octave, axis=2)
        strengths = strengths[:, : filled.shape[0], : filled.shape[1]]
        yield from (strengths > outlying(strengths[:, filled], FAINT)[..., None]) & filled


def _trace(photo: Photo, rows: slice, columns: slice, own: Bools, hottest: Bools, taken: Bools) -> tuple[Bools, int]:
    """The pixels of the cells that are its `own`, against those of the cells that no defect has `taken`."""
    step = min(CELL, 2 ** isqrt(own.size * CELL**2 // MOST_PIXELS).bit_length())
    window = tuple(slice(side.start * CELL, side.stop * CELL, step) for side in (rows, columns))
    pixels, side = photo.channels[window].astype(np.float32).clip(0), CELL // step
    on_surface = np.ones(pixels.shape[:2], bool) if photo.mask is None else photo.mask[window]

    def enlarged(cells: Bools) -> Bools:
        return cells.repeat(side, axis=0).repeat(side, axis=1)[: len(pixels), : pixels.shape[1]] & on_surface

    inside, around = enlarged(own), enlarged(~taken)
    if not around.any():
        return inside, step
    logs = ndimage.uniform_filter(np.log(pixels + (OFFSET * pixels.mean() + 1e-30)), 3, axes=(0, 1))
    if logs.shape[2] == 3:
        logs = logs @ _OPPONENTS
    sample = np.s_[:: 1 + np.count_nonzero(around) // 1024]
    off = np.abs(logs - np.median(logs[around][sample], axis=0))
    deviations = (off / (1.48 * np.median(off[around][sample], axis=0) + LEAST_DEVIATION)).max(axis=2)
    peak, natural = deviations[inside].max(initial=0), max(DEVIATIONS, deviations[around].max())
    marked = _joined(inside & (deviations > DEVIATIONS), deviations > min(NATURAL * natural, peak / 2))
    if peak > 2 * NATURAL * natural:
        return marked, step
    # The defect is faint, and may show by its texture alone. So it also has the cells whose windows see no marked
    # pixel, and the `hottest`, less the cell that a window reaches.
    seen = np.zeros(own.shape, bool)
    seen[tuple(place // side for place in marked.nonzero())] = True
    traced = marked | enlarged(
        own & (ndimage.minimum_filter(hottest, 3) | ~ndimage.maximum_filter(seen, 2 * SURROUND + 1))
    )
    return traced if traced.any() else inside, step
