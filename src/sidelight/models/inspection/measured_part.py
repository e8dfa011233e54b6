"""The part in a photo: where it lies, and what is measured of it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.ndimage import maximum_filter

from sidelight.arrays import Bools, Floats
from sidelight.errors import TooSmallError
from sidelight.features.foreground.outline import Outline
from sidelight.features.foreground.rays import EDGE
from sidelight.features.foreground.sample import cut_to_surface, require_size
from sidelight.features.foreground.surround import GRID_SIDE, bounds
from sidelight.features.local.blocks import Evenness, evenness
from sidelight.features.local.cells import CELL, Cells, cell_scales
from sidelight.features.local.deviations import Deviations, deviations
from sidelight.features.scales import SMALLEST_SIDE
from sidelight.features.signature.statistical import whole_statistics
from sidelight.photo import Photo, Region
from sidelight.runtime.budget import reserve

PIXEL_BYTES = 20
"""The memory that measuring a part takes."""
LEAST_REST = 0.1
"""A part can be recognised by what its defects leave of it, if they leave this share."""


@dataclass(frozen=True)
class MeasuredPart:
    photo: Photo
    """Cut to the part."""
    box: Region
    """Where that lies in the whole photo."""
    statistics: Floats
    evenness: Evenness
    cells: Cells
    """The finest."""
    ridges: list[Floats]
    """Of the cells of the second level and any third: the strongest bright and dark line in each."""
    scales: list[Deviations]
    has_outline: bool
    """False if the part was picked by hand or by transparency, so that its edge says nothing about it."""
    span: int
    """The side of the photo that the part runs right through, between a background on either hand; or 0."""

    @classmethod
    def of(cls, whole: Photo, part: Bools | None, by_hand: bool = False) -> "MeasuredPart":
        """`part` is the photo's own mask, or what is left of that without a background. `by_hand` is for a crop."""
        photo = cut_to_surface(whole, part)
        top, left = (0, 0) if part is None else (int(side.start) for side in bounds(part))
        require_size(photo, SMALLEST_SIDE, "inspection")
        reserve(PIXEL_BYTES * photo.shape[0] * photo.shape[1])
        pairs = cell_scales(photo)
        if not (scales := deviations(pairs)):
            raise TooSmallError("too small: the surface is nowhere wide enough to inspect")
        cells, ridges = pairs[0][0], [coarse.ridges for _, coarse in pairs[:2]]
        measures = whole_statistics(photo).ravel(), evenness(cells), cells, ridges, scales
        has_outline = not by_hand if part is None else whole.mask is None or _is_clear_of(part, whole.mask)
        through = [side for side, own in zip(whole.shape, photo.shape, strict=True) if side == own]
        return cls(
            photo, (left, top, *photo.shape[::-1]), *measures, has_outline, through[0] if len(through) == 1 else 0
        )

    @cached_property
    def outline(self) -> Outline:
        return Outline.of(np.broadcast_to(True, self.photo.shape) if self.photo.mask is None else self.photo.mask)

    def without(self, cells: Bools) -> "MeasuredPart":
        """With the `statistics` and the `evenness` of the rest of the part, if enough of it is left."""
        height, width = self.photo.shape
        rest = ~cells.repeat(CELL, axis=0).repeat(CELL, axis=1)[:height, :width]
        photo = replace(self.photo, mask=rest if self.photo.mask is None else rest & self.photo.mask)
        if photo.area < max(LEAST_REST * self.photo.area, SMALLEST_SIDE**2):
            return self
        even = evenness(self.cells._replace(sums=self.cells.sums * ~cells))
        # The print is placed against the part's middle, which the rest does not show.
        even = even._replace(ink=self.evenness.ink, ink_offset=self.evenness.ink_offset)
        return replace(self, statistics=whole_statistics(photo).ravel(), evenness=even)


def _is_clear_of(part: Bools, mask: Bools) -> bool:
    """Whether background lies between the part and all that the mask hides."""
    grid = np.s_[:: (step := max(1, min(mask.shape) // GRID_SIDE)), ::step]
    return bool(mask[grid][maximum_filter(part[grid], 4 * EDGE + 1)].all())
