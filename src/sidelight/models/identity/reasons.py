"""Why a photo is not of a class, in a few plain words."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sidelight.arrays import Floats
from sidelight.features.scales import LEVELS
from sidelight.features.statistics import NAMES
from sidelight.models.identity.observation import MemoryBank, Observation

MOST_WORDS = 2
NOTICEABLE = 2.0
"""A trait is named if it differs by this many deviations."""


class Trait(NamedTuple):
    more: str
    less: str
    measure: Callable[[Floats], Floats]
    """Of (..., LEVELS, names) statistics."""
    deviation: float
    """Between pieces and cameras, beyond what the class's own photos show."""
    needs_colour: bool = False


def _mean(name: str) -> Callable[[Floats], Floats]:
    return lambda statistics: statistics[..., NAMES.index(name)].mean(axis=-1)


def _coarseness(statistics: Floats) -> Floats:
    strength = statistics[..., NAMES.index("log_strength")]
    return np.asarray(strength[..., -1] - strength[..., 0])


def _directionality(statistics: Floats) -> Floats:
    x, y = (statistics[..., NAMES.index(f"gradient_direction.{part}")] for part in "xy")
    return np.asarray(np.hypot(x, y).mean(axis=-1))


TRAITS = (
    Trait("rougher", "smoother", _mean("log_strength"), 0.15),
    Trait("coarser", "finer", _coarseness, 0.15),
    Trait("more striped", "less striped", _directionality, 0.07),
    Trait("more flecked", "more pitted", _mean("blob_skew"), 0.15),
    Trait("patchier", "more even", _mean("strength_spread"), 0.2),
    Trait("redder", "greener", _mean("redness"), 0.06, needs_colour=True),
    Trait("yellower", "bluer", _mean("yellowness"), 0.09, needs_colour=True),
)


def reason(observation: Observation, own: MemoryBank, label: object) -> str:
    """As in "smoother and redder than oak", given the training photos of that class."""
    differences = []
    for trait in TRAITS:
        able = own.has_colour & observation.has_colour if trait.needs_colour else np.ones(len(own), bool)
        if able.any():
            usual = trait.measure(own.pyramids[able, :LEVELS])
            deviation = np.hypot(usual.std(), trait.deviation)
            score = (trait.measure(observation.pyramid[:LEVELS]) - usual.mean()) / deviation
            differences.append((abs(float(score)), trait.more if score > 0 else trait.less))
    words = [word for score, word in sorted(differences, reverse=True)[:MOST_WORDS] if score >= NOTICEABLE]
    return f"{' and '.join(words)} than {label}" if words else f"patterned differently from {label}"
