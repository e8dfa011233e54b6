"""From a distance to the probability that a photo shows a known surface. docs/same-surface.md gives the method.

    limit = min(least + sampling / a ^ sampling_power + spread_share × s + scarcity / n², most)
    novelty = distance / (limit × clip(c / clear, narrowest, 1) ^ crowding)
    odds = novelty ^ (−steepness × min(a / AMPLE_AREA, 1) ^ area_power)

a is the area of the smaller photo. The known surface has n photos, which lie at the spread s from each other. c is the
clearance: how far off its rivals are. Where the known surfaces crowd each other, strangers will crowd them too.
"""

from dataclasses import dataclass, fields
from functools import cache
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from sidelight.arrays import Floats
from sidelight.features.signature.head import shipped_parameters

AMPLE_AREA = 200**2
LARGEST_AREA = 512**2
"""Beyond this, more pixels do not make pieces more alike."""


@dataclass(frozen=True)
class Calibrator:
    """The coefficients for one distance, as `python -m training calibrator` fits them on renders.

    The methods take arrays too, so that the fit runs this same code.
    """

    least: float
    sampling: float
    sampling_power: float
    spread_share: float
    scarcity: float
    most: float
    """The distance of an unrelated surface."""
    clear: float
    narrowest: float
    crowding: float
    alone: float
    """What the limit is multiplied by where there are no rivals."""
    steepness: float
    area_power: float

    def __post_init__(self) -> None:
        if min(vars(self).values()) < 0 or 0 in (
            self.least + self.sampling,
            self.most,
            self.clear,
            self.narrowest,
            self.alone,
        ):
            raise ValueError("a calibrator is impossible")

    def limit(self, area: ArrayLike = LARGEST_AREA, spread: ArrayLike = 0, photos: ArrayLike = 1) -> Floats:
        """The distance at which a photo is as likely of the surface as not, if its rivals are well clear."""
        sampling = self.sampling / np.minimum(area, LARGEST_AREA) ** self.sampling_power
        variety = np.multiply(self.spread_share, spread) + self.scarcity / np.square(photos)
        return np.asarray(np.minimum(self.least + sampling + variety, self.most))

    def narrowing(self, clearance: ArrayLike | None) -> Floats:
        """What the limit is multiplied by. `clearance` is None where there are no rivals."""
        if clearance is None:
            return np.asarray(self.alone)
        return np.asarray(np.minimum(np.maximum(np.divide(clearance, self.clear), self.narrowest), 1) ** self.crowding)

    def log_odds(self, novelty: ArrayLike, area: ArrayLike = AMPLE_AREA) -> Floats:
        """That a photo is of the surface. `novelty` is its distance as a share of the narrowed limit."""
        steepness = self.steepness * np.minimum(np.divide(area, AMPLE_AREA), 1) ** self.area_power
        return np.asarray(-steepness * np.log(np.add(novelty, 1e-6)))

    def probability(self, novelty: float, area: float = AMPLE_AREA) -> float:
        return float(1 / (1 + np.exp(-self.log_odds(novelty, area))))


@cache
def shipped_calibrator(distance: Literal["classes", "search"]) -> Calibrator:
    """For the distance from a class's extent, or for that of a search as a share of the method's `close` distance."""
    stored = shipped_parameters("calibrator")
    return Calibrator(*(float(stored[f"{distance}.{field.name}"]) for field in fields(Calibrator)))
