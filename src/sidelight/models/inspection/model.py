"""The inspector: from a photo to its verdict."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, ClassVar, NamedTuple

import numpy as np

from sidelight.arrays import Floats
from sidelight.budget import reserve
from sidelight.errors import OptionError, TooSmallError
from sidelight.features.foreground.sample import cut_to_surface, find_surface, require_size
from sidelight.features.foreground.surround import bounds
from sidelight.features.local.deviations import Deviations, deviations
from sidelight.features.signature.statistical import SMALLEST_SIDE, whole_statistics
from sidelight.io.images import ImageLike, load_photo
from sidelight.models.inspection.evidence import Scale
from sidelight.models.inspection.findings import HeatMap, Inspection, interpolate
from sidelight.models.inspection.recognition import STATISTICS, in_order, novelty, signatures
from sidelight.models.inspection.second_opinion import GoodPatches
from sidelight.models.labels import Labels
from sidelight.photo import Photo, Region
from sidelight.wording import counted, naming, printable

FALSE_ALARMS = 0.02
MOST_FALSE_ALARMS = 0.5
PIXEL_BYTES = 20
"""The memory that measuring a part takes."""


@dataclass(frozen=True)
class Product:
    """What the good parts of one product look like."""

    statistics: Floats
    """(photos, statistics), of the whole of some good photos."""
    has_colour: bool
    scales: tuple[Scale, ...]
    """Finest first."""
    patches: GoodPatches | None = None
    """Of a deep inspector."""

    def __post_init__(self) -> None:
        if not len(self.statistics) or not self.scales:
            raise ValueError("a product has no photos")


class Surface(NamedTuple):
    """The part in a photo, measured."""

    statistics: Floats
    scales: list[Deviations]

    @classmethod
    def of(cls, photo: Photo) -> "Surface":
        require_size(photo, SMALLEST_SIDE, "inspection")
        reserve(PIXEL_BYTES * photo.shape[0] * photo.shape[1])
        if not (scales := deviations(photo)):
            raise TooSmallError("too small: the surface is nowhere wide enough to inspect")
        return cls(whole_statistics(photo).ravel(), scales)


@dataclass(frozen=True)
class InspectorModel:
    method: ClassVar[str] = "inspector"

    classes: Labels
    """The products' labels, sorted."""
    products: tuple[Product, ...]
    false_alarms: float
    """The share of good parts that may fail."""
    statistic_names: tuple[str, ...] = STATISTICS

    def __post_init__(self) -> None:
        check_false_alarms(self.false_alarms)
        if len(self.products) != len(self.classes) or not self.products:
            raise ValueError("its products do not fit their labels")
        if any(product.statistics.shape[1] != len(self.statistic_names) for product in self.products):
            raise ValueError("its statistics do not fit their names")

    @property
    def options(self) -> dict[str, Any]:
        return {"deep": self.products[0].patches is not None, "false_alarms": self.false_alarms}

    def inspect(self, image: ImageLike, *, region: Region | None = None, mask: ImageLike | None = None) -> Inspection:
        """The verdict on one image. `region` and `mask` pick a part of it, and places are given in the whole."""
        whole = load_photo(image, mask=mask)
        with naming(image):
            photo, box = _isolate(whole, region)
            surface = Surface.of(photo)
        index, novel = self._recognise(surface.statistics, photo.has_colour)
        product = self.products[index]
        cells = self._heat(product, surface)
        weights = 1 if product.patches is None else product.patches.weights(photo, cells.shape)
        peaks = HeatMap(cells * weights, box, whole.shape)
        heat = peaks.shaded(product.scales[0].unlikeness(surface.scales[0]) * weights)
        label, score, defects = self.classes[index].item(), float(peaks.cells.max()), peaks.defects()
        if novel > 1:
            nearest = "the good parts" if len(self.classes) == 1 else f"even the nearest, {printable(str(label))}"
            why = f"no known product: its surface as a whole is unlike {nearest}"
            return Inspection(None, False, max(score, novel), defects, why, heat)
        reason = counted(len(defects), "defect") if defects else None
        return Inspection(label, not defects, score, defects, reason, heat)

    def _recognise(self, statistics: Floats, has_colour: bool) -> tuple[int, float]:
        """The nearest product, and the novelty score against it."""
        forms = [has_colour and product.has_colour for product in self.products]
        own = {form: signatures(statistics[None], form)[0] for form in set(forms)}
        pairs = [(own[form], good[form]) for form, good in zip(forms, self._signatures, strict=True)]
        nearest = int(np.argmax([(good @ signature).max() for signature, good in pairs]))
        return nearest, novelty(*pairs[nearest])

    @cached_property
    def _signatures(self) -> list[list[Floats]]:
        """Of each product's good photos: without colour, and with it."""
        statistics = [in_order(product.statistics, self.statistic_names) for product in self.products]
        return [[signatures(rows, with_colour) for with_colour in (False, True)] for rows in statistics]

    def _heat(self, product: Product, surface: Surface) -> Floats:
        """Of each of the finest cells: the highest over the scales."""
        finest = surface.scales[0].cells
        heat = np.zeros(finest.shape, np.float32)
        for octave, (scale, seen) in enumerate(zip(product.scales, surface.scales, strict=False)):
            cells = np.exp(scale.excess(seen, self.false_alarms))
            if octave:
                # The two fine cells either side of a coarse one's middle take its value, so no peak is blunted.
                cells = interpolate(cells, *(_coarser(count, 2**octave) for count in finest.shape))
            np.maximum(heat, cells, out=heat)
        return heat * finest


def check_false_alarms(share: Any) -> float:
    if not isinstance(share, Real) or not 0 < float(share) <= MOST_FALSE_ALARMS:
        raise OptionError(f"false alarms are a share above 0 and up to {MOST_FALSE_ALARMS}, as in 0.02, not {share!r}")
    return float(share)


def _isolate(whole: Photo, region: Region | None) -> tuple[Photo, Region]:
    """The surface within `region`, and its box in the whole photo."""
    photo, (x, y) = load_photo(whole, region=region), (region or (0, 0))[:2]
    surface = find_surface(photo)
    cut = cut_to_surface(photo, surface)
    top, left = (0, 0) if surface is None else (int(side.start) for side in bounds(surface))
    return cut, (int(x) + left, int(y) + top, cut.shape[1], cut.shape[0])


def _coarser(count: int, factor: int) -> Floats:
    """Where `count` fine cells lie among cells `factor` times as wide."""
    places = (np.arange(count) + 0.5) / factor - 0.5
    return np.asarray(np.where(np.abs(places - places.round()) < 1 / factor, places.round(), places))
