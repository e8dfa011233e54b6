"""Shade grades: classes that look alike but for their lightness. Among those alone, exposure does not cancel."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sidelight.arrays import Floats, Ints
from sidelight.models.identity.lookalikes import Rivals
from sidelight.models.identity.recogniser import Appearance
from sidelight.models.student_t import cost

DRIFT = 0.04
"""How much exposure wanders between photos, as a deviation in log brightness, even where training shows less."""
APART = 3.0
"""Two grades' mean lightness differs by at least so many deviations."""
MOST_EVIDENCE = 2.0
"""In log-odds: all that texture may say among grades. Whatever else parts their photos is an accident of the piece."""
REACH, LEAST_REACH = 4.0, 0.2
"""A photo is of no grade beyond so many deviations from the nearest, and this much in log brightness."""
UNGRADED = -1


@dataclass(frozen=True)
class Shades:
    groups: Ints
    """For each class, a number that it shares with the other grades of its surface, or `UNGRADED`."""
    means: Floats
    deviations: Floats
    """Of each class's lightness."""

    def __post_init__(self) -> None:
        if (self.deviations <= 0).any():
            raise ValueError("a shade has no deviation")

    @classmethod
    def of(cls, appearance: Appearance, rivals: Sequence[Rivals]) -> "Shades":
        lookalikes = [(pair.first, pair.second) for pair in rivals if pair.look_alike]
        # One photo cannot show that its lightness is its class's, and not its light's.
        lookalikes = [pair for pair in lookalikes if min(appearance.counts[list(pair)]) > 1]
        lightness = np.split(appearance.memory.lightness, appearance.starts[1:-1])
        means, deviations = np.array([(own.mean(), np.hypot(own.std(), DRIFT)) for own in lightness], float).T
        groups = np.arange(len(means))
        for first, second in lookalikes:
            groups[groups == groups[second]] = groups[first]
        alike = cls(groups, means, deviations)
        graded = [groups[first] for first, second in lookalikes if alike.parts(first, second)]
        return cls(np.where(np.isin(groups, graded), groups, UNGRADED), means, deviations)

    def parts(self, first: int, second: int) -> bool:
        """Whether lightness tells two classes apart."""
        deviation = np.sqrt(np.square(self.deviations[[first, second]]).mean())
        return bool(abs(self.means[first] - self.means[second]) >= APART * deviation)

    def grades(self) -> list[Ints]:
        """The classes of each graded surface, from dark to light."""
        members = (np.flatnonzero(self.groups == group) for group in np.unique(self.groups) if group != UNGRADED)
        return [own[np.argsort(self.means[own])] for own in members]

    def regrade(self, probabilities: Floats, lightness: float) -> Floats:
        """The probabilities, with the share of each graded surface dealt out again among its grades."""
        result = probabilities.copy()
        for group in set(self.groups[probabilities > 0].tolist()) - {UNGRADED}:
            own = np.flatnonzero(self.groups == group)
            distances = np.square((lightness - self.means[own]) / self.deviations[own])
            odds = np.maximum(probabilities[own] / probabilities[own].max(), np.exp(-MOST_EVIDENCE))
            odds *= np.exp(-cost(distances, 2 * np.log(self.deviations[own]), 1) / 2)
            result[own] = probabilities[own].sum() * odds / odds.sum()
        return result

    def offset(self, k: int, lightness: float) -> float:
        """How much lighter than class `k` a photo is, as a share of the limit. Zero unless the class is a grade."""
        reach = max(REACH * float(self.deviations[k]), LEAST_REACH)
        return 0.0 if self.groups[k] == UNGRADED else (lightness - float(self.means[k])) / reach
