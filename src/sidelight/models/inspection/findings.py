"""What an inspector finds in a photo, and the verdict that follows."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from math import prod
from typing import Any, NamedTuple

import numpy as np

from sidelight.arrays import Bools, Floats
from sidelight.errors import TooSmallError
from sidelight.features.foreground.surround import bounds
from sidelight.features.local.cells import CELL
from sidelight.features.scales import SMALLEST_SIDE
from sidelight.models.inspection.extents import Extent
from sidelight.models.inspection.faults import Fault, burnt_out
from sidelight.models.inspection.heat_map import HeatMap
from sidelight.models.inspection.measured_part import MeasuredPart
from sidelight.photo import Photo, Region
from sidelight.wording import counted

SLACK = CELL // 2
"""How far a defect's edge may err, in pixels."""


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
    def of_fault(cls, fault: Fault, surface: MeasuredPart) -> "Finding":
        if fault.box is None:
            return cls(Defect(surface.box, surface.photo.area, fault.heat), fault.reason)
        return cls(Defect(_moved(fault.box, *surface.box[:2]), fault.area, fault.heat), fault.reason)

    def lies_in(self, region: Region) -> bool:
        """Whether most of it does, or it reaches further in than its edge may err."""
        x, y, width, height = region
        inner = x + SLACK, y + SLACK, width - 2 * SLACK, height - 2 * SLACK
        return self._share_in(region) > 0.5 or self._share_in(inner) > 0

    def _share_in(self, region: Region) -> float:
        if (window := _overlap(self.defect.box, region, self.step)) is None:
            return 0
        pixels = np.broadcast_to(True, self.defect.box[:1:-1]) if self.pixels is None else self.pixels
        return float(pixels[window].sum() / pixels.sum())


@dataclass(frozen=True)
class Findings:
    label: Any
    found: list[Finding]
    heat_map: HeatMap
    photo: Photo
    """Cut to the heat map's box."""
    has_pieces: bool
    foreignness: float
    why_foreign: str | None

    def moved(self, x: int, y: int, shape: tuple[int, int]) -> "Findings":
        """As they are in a photo of this shape, of which theirs is a crop from that corner."""
        found = [one._replace(defect=replace(one.defect, box=_moved(one.defect.box, x, y))) for one in self.found]
        return replace(self, found=found, heat_map=HeatMap(self.heat_map.cells, _moved(self.heat_map.box, x, y), shape))

    def within(self, region: Region) -> "Findings":
        """Only the defects that reach into a region, and only its heat."""
        found = [one for one in self.found if one.lies_in(region)]
        heat = self.heat_map.within(region, max((one.defect.score for one in found), default=None))
        picked = replace(self, found=found, heat_map=heat)
        if not found and self.label is not None and (area := picked._area()) < SMALLEST_SIDE**2 / 2:
            raise TooSmallError(f"too small: the region shows {area} pixels of the part")
        return picked

    def verdict(self) -> Inspection:
        found, heat = sorted(self.found, key=lambda one: -one.defect.score), self.heat_map
        defects, plain = [one.defect for one in found], sum(one.reason is None for one in found)
        # Plain defects are found against a product, so they mean little without one.
        reasons = [one.reason or (None if self.why_foreign else counted(plain, "defect")) for one in found]
        score = max(
            float(heat.cells.max()), defects[0].score if defects else 0, self.foreignness * (self.label is None)
        )
        reason = "; ".join(filter(None, dict.fromkeys([self.why_foreign, *reasons]))) or None
        if reason and (remark := burnt_out(self.photo)):
            reason += f"; {remark}"
        return Inspection(self.label, not reason, score, defects, reason, self._area() / prod(heat.shape), heat)

    def _area(self) -> int:
        """The pixels of the part that were asked about."""
        heat, mask = self.heat_map, self.photo.mask
        if (window := _overlap(heat.box, heat.shown or heat.box)) is None:
            return 0
        return self.photo.channels[window][..., 0].size if mask is None else int(np.count_nonzero(mask[window]))


def _moved(box: Region, x: int, y: int) -> Region:
    return box[0] + x, box[1] + y, box[2], box[3]


def _overlap(box: Region, region: Region, step: int = 1) -> tuple[slice, slice] | None:
    """The rows and columns of `box` that lie in `region`, counted in steps of so many pixels."""
    x, y, width, height = _moved(region, -box[0], -box[1])
    left, top, right, bottom = max(x, 0), max(y, 0), min(x + width, box[2]), min(y + height, box[3])
    if left >= right or top >= bottom:
        return None
    return slice(top // step, -(-bottom // step)), slice(left // step, -(-right // step))
