"""One part against one product: its windows and its whole, and where these fail."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter

from sidelight.arrays import Bools, Floats
from sidelight.models.inspection import faults
from sidelight.models.inspection.extents import extents
from sidelight.models.inspection.findings import Finding
from sidelight.models.inspection.heat_map import interpolate
from sidelight.models.inspection.measured_part import MeasuredPart
from sidelight.models.inspection.product import Product
from sidelight.models.inspection.whole import UNEVEN, Overview


class Judgement(NamedTuple):
    found: list[Finding]
    heat: Floats
    unlikeness: Floats
    """Both of the finest cells."""
    foreignness: float
    difference: str | None
    """How the part differs from the product, if its `foreignness` is over 1."""
    rest: MeasuredPart
    """The surface, measured again without its defects if they may have swayed it."""


def judge(product: Product, surface: MeasuredPart, false_alarms: float) -> Judgement:
    scale, seen = product.scales[0], surface.scales[0]
    weights = 1 if product.patches is None else product.patches.weights(surface.photo, seen.cells.shape)
    fine, heat = (cells * weights for cells in _window_heat(product, surface, false_alarms))
    whole, found = _Whole.of(product, surface, false_alarms), []
    if max(heat.max(), worst := max(whole.cues.values())) > 1:
        unusual, explained = scale.unusual(seen)
        explained &= product.is_printed  # Good specks explain the faint ends of a crack too, so only print bars it.
        unusual &= ~explained
        patch = None
        if worst > 1:
            whole, patch = _without_defects(whole, maximum_filter(unusual | (fine > 1), 3))
        if patch:
            fine = np.maximum(fine, patch.cells * np.float32(patch.heat))
        elif max(heat.max(), *whole.cues.values()) <= 1:
            fine *= worst / fine.max()  # Marks that pass one by one have failed the part together.
        heat = np.maximum(heat, fine)
        for extent in extents(
            surface, heat, fine, unusual, explained, patch.cells if patch else np.zeros_like(unusual)
        ):
            reason = patch.reason if patch and extent.is_patch else None
            found.append(Finding.of_extent(extent, surface.box, reason))

    good, foreignness = product.wholes.parts, faults.foreignness(whole.cues)
    difference = faults.difference(whole.part, good, whole.cues) if foreignness > 1 else None
    # A defect is a mark too, and so hides how strong the print is and where it lies.
    cues = whole.cues | {"faded": 0, "misplaced": 0} if found else whole.cues
    for fault in () if difference else faults.all_over(surface, whole.part, good, cues):
        found.append(Finding.of_fault(fault, surface))
        heat = np.maximum(heat, fault.cells * np.float32(fault.heat))
    return Judgement(found, heat, scale.unlikeness(seen) * weights, foreignness, difference, whole.surface)


class _Whole(NamedTuple):
    """A surface, and the heat of each of its cues against a product."""

    product: Product
    surface: MeasuredPart
    false_alarms: float
    part: Overview
    cues: dict[str, float]

    @classmethod
    def of(cls, product: Product, surface: MeasuredPart, false_alarms: float, seen: float = 1) -> "_Whole":
        part = product.overview(surface)
        cues = product.wholes.heat(part, false_alarms, surface.photo.area, seen)
        return cls(product, surface, false_alarms, part, cues)

    def without(self, cells: Bools, seen: float = 1) -> "_Whole":
        """Leaving cells out may clear a cue, but never fails one."""
        rest = self.of(self.product, self.surface.without(cells), self.false_alarms, seen)
        return rest._replace(cues={cue: min(heat, self.cues[cue]) for cue, heat in rest.cues.items()})


def _without_defects(whole: _Whole, marks: Bools) -> tuple[_Whole, faults.Fault | None]:
    """Defects sway the whole, so it is judged by what their `marks` leave, and any patch that makes it uneven."""
    seen = 1 - marks[whole.surface.scales[0].cells].mean()
    rest = whole.without(marks, seen)
    tried: list[tuple[_Whole, faults.Fault]] = []
    is_uneven = any(rest.cues[cue] > 1 for cue in UNEVEN)
    for patch in faults.uneven(whole.surface, whole.cues):
        if not (is_uneven or tried) and marks[patch.cells].mean() < 0.5:
            continue  # The marks made it uneven, and this is only the surface's own shading.
        # The larger side has set the photo's median, so the marks are then what is left of the part.
        cells = maximum_filter(patch.cells, 3)
        tried.append((whole.without(cells) if tried else whole.without(cells | marks, seen), patch))
        if faults.foreignness(tried[-1][0].cues) <= 1:
            return tried[-1]
    return min(tried, key=lambda pair: faults.foreignness(pair[0].cues), default=(rest, None))


def _window_heat(product: Product, surface: MeasuredPart, false_alarms: float) -> tuple[Floats, Floats]:
    """Of each of the finest cells: at its own scale, and the highest over the scales."""
    finest = surface.scales[0].cells
    fine, *coarse = (
        np.exp(scale.excess(seen, false_alarms)) for scale, seen in zip(product.scales, surface.scales, strict=False)
    )
    heat = fine.copy()
    for octave, cells in enumerate(coarse, 1):
        # The two fine cells either side of a coarse one's middle take its value, so no peak is blunted.
        np.maximum(heat, interpolate(cells, *(_coarser(count, 2**octave) for count in finest.shape)), out=heat)
    return fine, heat * finest


def _coarser(count: int, factor: int) -> Floats:
    """Where `count` fine cells lie among cells `factor` times as wide."""
    places = (np.arange(count) + 0.5) / factor - 0.5
    return np.asarray(np.where(np.abs(places - places.round()) < 1 / factor, places.round(), places))
