"""The inspector: from a photo to its verdict."""

from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar

from sidelight.errors import ImageError, OptionError
from sidelight.features.foreground.sample import find_surface
from sidelight.io.images import ImageLike, load_photo
from sidelight.models.inspection.faults import foreignness
from sidelight.models.inspection.findings import Findings, Inspection
from sidelight.models.inspection.heat_map import HeatMap
from sidelight.models.inspection.judging import judge
from sidelight.models.inspection.measured_part import MeasuredPart
from sidelight.models.inspection.product import Product
from sidelight.models.inspection.whole import STATISTICS
from sidelight.models.labels import Labels
from sidelight.photo import Photo, Region
from sidelight.wording import naming, printable

FALSE_ALARMS = 0.02
MOST_FALSE_ALARMS = 0.5
MISFIT = 0.25
"""Added to a part's distance from a product whose outline or print it lacks. It decides among those of one surface."""


@dataclass(frozen=True)
class InspectorModel:
    method: ClassVar[str] = "inspector"
    statistic_names: ClassVar[tuple[str, ...]] = STATISTICS

    classes: Labels
    """The products' labels, sorted."""
    products: tuple[Product, ...]
    false_alarms: float
    """The share of good parts that may fail."""

    def __post_init__(self) -> None:
        check_false_alarms(self.false_alarms)
        if len(self.products) != len(self.classes) or not self.products:
            raise ValueError("its products do not fit their labels")

    @property
    def options(self) -> dict[str, Any]:
        return {"deep": self.products[0].patches is not None, "false_alarms": self.false_alarms}

    @property
    def notice(self) -> str | None:
        if all(product.layout for product in self.products):
            return None
        return (
            "this inspector is from an older release, and cannot tell that a part is broken, cut short, covered or "
            "unevenly shaded, or lacks its print; train it again for those checks"
        )

    def inspect(self, image: ImageLike, *, region: Region | None = None, mask: ImageLike | None = None) -> Inspection:
        """The verdict on one image, with places given in the whole of it. Only what lies in the `mask` is seen.

        A `region` picks among the defects of the whole part. Where the image is not one known part, the region
        is the part.
        """
        whole = load_photo(image, mask=mask)
        with naming(image):
            if region is None:
                return self.findings(whole).verdict()
            crop, found = load_photo(whole, region=region), self.findings(whole)
            (x, y), (height, width) = map(int, region[:2]), crop.shape
            if found.label is None or (not found.found and found.has_pieces):
                with suppress(ImageError):  # A region that is too small or too plain is no known part either.
                    if (own := self.findings(crop, by_hand=True)).label is not None:
                        found = own.moved(x, y, whole.shape)
            return found.within((x, y, width, height)).verdict()

    def findings(self, photo: Photo, by_hand: bool = False) -> Findings:
        """All that is wrong with the part in a photo. A frame that was drawn `by_hand` is not the part's outline."""
        found = find_surface(photo, expected=any(product.on_background for product in self.products))
        parts = [product.part(photo, found) for product in self.products]
        measured = {key: MeasuredPart.of(photo, part, by_hand) for key, part in {id(p): p for p in parts}.items()}
        surfaces = [measured[id(part)] for part in parts]
        index = self._nearest(surfaces)
        judged = judge(self.products[index], surfaces[index], self.false_alarms)
        # A large defect may have made the part look like another product.
        if judged.rest is not surfaces[index] and (better := self._nearest([judged.rest] * len(parts))) != index:
            index, judged = better, judge(self.products[better], surfaces[better], self.false_alarms)
        surface, label, why = surfaces[index], self.classes[index].item(), None
        if judged.foreignness > 1:
            nearest = "good parts" if len(self.classes) == 1 else f"even the nearest, {printable(str(label))}"
            label, why = None, f"no known product: {judged.difference} {nearest}"
        heat = HeatMap(judged.heat, surface.box, photo.shape).shaded(judged.unlikeness)
        has_pieces = self.products[index].on_background and surface.outline.pieces > 1
        return Findings(label, judged.found, heat, surface.photo, has_pieces, judged.foreignness, why)

    def _nearest(self, surfaces: list[MeasuredPart]) -> int:
        """The product that its own one of the `surfaces` is most like."""

        def unlikeness(product: Product, surface: MeasuredPart) -> tuple[bool, float]:
            part, wholes = product.overview(surface), product.wholes
            heat = wholes.heat(part, self.false_alarms, surface.photo.area)
            misfits = max(heat[cue] for cue in ("shorter", "narrower", "shape", "faded")) > 1
            return foreignness(heat) > 1, wholes.distance(part) + MISFIT * misfits

        if len(self.products) == 1:
            return 0
        return min(range(len(surfaces)), key=lambda index: unlikeness(self.products[index], surfaces[index]))


def check_false_alarms(share: Any) -> float:
    if not isinstance(share, Real) or not 0 < float(share) <= MOST_FALSE_ALARMS:
        raise OptionError(f"false alarms are a share above 0 and up to {MOST_FALSE_ALARMS}, as in 0.02, not {share!r}")
    return float(share)
