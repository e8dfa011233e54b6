"""What an inspector finds in a photo, and the verdict that follows."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from sidelight.arrays import Bools, Floats
from sidelight.errors import NoTextureError
from sidelight.features.foreground.surround import bounds
from sidelight.features.local.cells import CELL
from sidelight.models.inspection.extents import Extent
from sidelight.models.inspection.faults import Fault
from sidelight.models.inspection.heat_map import HeatMap
from sidelight.models.inspection.surface import Surface
from sidelight.photo import Region
from sidelight.wording import counted


@dataclass(frozen=True)
class Defect:
    """One place that fails the part. For a fault of the whole part, such as its focus, that is all of it."""

    box: Region
    """X, Y, width and height in pixels, from the top left of the whole upright photo."""
    area: int
    """In pixels."""
    score: float
    """Its highest heat."""


@dataclass(frozen=True)
class Inspection:
    """The verdict on one photo."""

    label: Any
    """The product, or None if the part is of no known one."""
    passed: bool
    score: float
    """Higher is worse, and a part fails above 1. For a known product, it is the highest heat."""
    defects: list[Defect]
    """Worst first."""
    reason: str | None
    """Why the part failed, in a few words; None if it passed."""
    coverage: float
    """The share of the photo that was inspected: all but any background, and what a mask or a region leaves out."""
    heat_map: HeatMap = field(repr=False, compare=False)

    @cached_property
    def heat(self) -> Floats:
        """(H, W) float32, in the units of `score`, and 0 where nothing was inspected. It is made when first read."""
        return self.heat_map.at(*map(np.arange, self.heat_map.shape))


class Finding(NamedTuple):
    defect: Defect
    reason: str | None
    """None for a plain defect, which is only counted."""
    pixels: Bools | None = None
    step: int = 1
    """Which pixels of its box it covers, at every `step`-th. None for all."""

    @classmethod
    def of_extent(cls, extent: Extent, part: Region, reason: str | None) -> "Finding":
        """`part` is the box of the surface."""
        rows, columns = bounds(extent.pixels)
        (top, bottom), (left, right) = (
            [min(int(cells.start * CELL + end * extent.step), side) for end in (span.start, span.stop)]
            for cells, span, side in zip(extent.window, (rows, columns), part[:1:-1], strict=True)
        )
        box = part[0] + left, part[1] + top, right - left, bottom - top
        area = min(int(extent.pixels.sum()) * extent.step**2, box[2] * box[3])
        return cls(Defect(box, area, extent.score), reason, extent.pixels[rows, columns], extent.step)

    @classmethod
    def of_fault(cls, fault: Fault, surface: Surface) -> "Finding":
        if fault.box is None:
            return cls(Defect(surface.box, surface.photo.area, fault.heat), fault.reason)
        return cls(Defect(_moved(fault.box, *surface.box[:2]), fault.area, fault.heat), fault.reason)

    def lies_in(self, region: Region) -> bool:
        window = _overlap(self.defect.box, region, self.step)
        return window is not None and (self.pixels is None or bool(self.pixels[window].any()))


@dataclass(frozen=True)
class Findings:
    label: Any
    found: list[Finding]
    heat_map: HeatMap
    mask: Bools | None
    """Of the surface, within the heat map's box."""
    foreignness: float
    why_foreign: str | None

    def moved(self, x: int, y: int, shape: tuple[int, int]) -> "Findings":
        """As they are in a photo of this shape, of which theirs is a crop from that corner."""
        found = [one._replace(defect=replace(one.defect, box=_moved(one.defect.box, x, y))) for one in self.found]
        return replace(self, found=found, heat_map=HeatMap(self.heat_map.cells, _moved(self.heat_map.box, x, y), shape))

    def within(self, region: Region) -> "Findings":
        """Only the defects that reach into a region, and only its heat."""
        found = [one for one in self.found if one.lies_in(region)]
        hottest = max((one.defect.score for one in found), default=1)  # Heat spills over from a defect outside it.
        return replace(self, found=found, heat_map=self.heat_map.within(region, hottest))

    def verdict(self) -> Inspection:
        found, heat = sorted(self.found, key=lambda one: -one.defect.score), self.heat_map
        defects, plain = [one.defect for one in found], sum(one.reason is None for one in found)
        # Plain defects are found against a product, so they mean little without one.
        reasons = [one.reason or (None if self.why_foreign else counted(plain, "defect")) for one in found]
        score = max(
            float(heat.cells.max()), defects[0].score if defects else 0, self.foreignness * (self.label is None)
        )
        window = _overlap(heat.box, heat.shown or heat.box)
        surface = np.broadcast_to(True, heat.box[:1:-1]) if self.mask is None else self.mask
        if window is None or not (area := surface[window].size if self.mask is None else surface[window].sum()):
            raise NoTextureError("no texture: the region shows none of the part")
        reason = "; ".join(filter(None, dict.fromkeys([self.why_foreign, *reasons]))) or None
        return Inspection(self.label, not reason, score, defects, reason, float(area / np.prod(heat.shape)), heat)


def _moved(box: Region, x: int, y: int) -> Region:
    return box[0] + x, box[1] + y, box[2], box[3]


def _overlap(box: Region, region: Region, step: int = 1) -> tuple[slice, slice] | None:
    """The rows and columns of `box` that lie in `region`, counted in steps of so many pixels."""
    x, y, width, height = _moved(region, -box[0], -box[1])
    left, top, right, bottom = max(x, 0), max(y, 0), min(x + width, box[2]), min(y + height, box[3])
    if left >= right or top >= bottom:
        return None
    return slice(top // step, -(-bottom // step)), slice(left // step, -(-right // step))
