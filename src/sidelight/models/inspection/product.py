"""What an inspector keeps of one product's good parts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sidelight.arrays import Bools, Floats
from sidelight.features.foreground.surround import runs_out
from sidelight.features.local.blocks import Evenness
from sidelight.models.inspection.evidence import Scale
from sidelight.models.inspection.measured_part import MeasuredPart
from sidelight.models.inspection.patch_distance import GoodPatches
from sidelight.models.inspection.whole import GoodWholes, Overview, outline_row, shipped_priors
from sidelight.photo import Photo

PROMINENT = float(np.log(2.5))
"""Marks are print if their contrast is so far over the surface's, in every good photo."""
LEAST_AREA = 0.9
"""Cutting off a background takes a few pixels of the part too, but leaves this share of it."""


@dataclass(frozen=True)
class Framing:
    """How the good parts lie in their photos."""

    on_background: bool
    area: float
    """Of a typical one, in pixels."""
    span: float
    """The side of their photos that they run right through, as a board does; or 0."""

    def part(self, photo: Photo, found: Bools | None) -> Bools | None:
        """Which pixels to inspect, given those that `find_surface` left.

        Where the good parts fill their photos, a plain area is a gap in the part, unless it surrounds a whole one.
        """
        if self.on_background or found is None:
            return found
        return found if not runs_out(found) and np.count_nonzero(found) >= LEAST_AREA * self.area else photo.mask


@dataclass(frozen=True)
class Layout:
    """What the good photos' statistics do not tell. The arrays have a row for each of those photos."""

    framing: Framing
    evenness: Floats
    outlines: Floats
    """They say nothing unless the parts lie on a background."""

    def overview(self, statistics: Floats, has_colour: bool) -> Overview:
        return Overview.of(statistics, has_colour, self.evenness, self.outlines if self.framing.on_background else None)


@dataclass(frozen=True)
class Product:
    statistics: Floats
    """(photos, statistics), of the whole of some good photos."""
    has_colour: bool
    scales: tuple[Scale, ...]
    """Finest first."""
    layout: Layout | None = None
    """An inspector of format 2 has none."""
    patches: GoodPatches | None = None
    """Of a deep inspector."""

    def __post_init__(self) -> None:
        if not len(self.statistics) or not self.scales:
            raise ValueError("a product has no photos")

    @property
    def on_background(self) -> bool:
        return self.layout is not None and self.layout.framing.on_background

    @cached_property
    def is_printed(self) -> bool:
        """Whether the good photos all show the same marks, and those stand well out."""
        if self.layout is None or not self.scales[0].print_gain:
            return False
        return bool(np.min(Evenness(*self.layout.evenness.T).prominence) > PROMINENT)

    @cached_property
    def wholes(self) -> GoodWholes:
        priors = shipped_priors(self.is_printed)
        if self.layout is None:
            return GoodWholes(Overview.of(self.statistics, self.has_colour, None, None), priors)
        return GoodWholes(self.layout.overview(self.statistics, self.has_colour), priors, self.layout.framing.area)

    def part(self, photo: Photo, found: Bools | None) -> Bools | None:
        return found if self.layout is None else self.layout.framing.part(photo, found)

    def overview(self, surface: MeasuredPart) -> Overview:
        outline = None
        if self.layout and self.on_background and surface.has_outline:
            outline = outline_row(surface.outline)[None]
            if self.layout.framing.span and surface.span:  # The photo sets such a part's length, and may be any size.
                outline[0, :2] = np.log(sorted([self.layout.framing.span, surface.photo.area / surface.span])[::-1])
        return Overview.of(surface.statistics[None], surface.photo.has_colour, np.array([surface.evenness]), outline)
