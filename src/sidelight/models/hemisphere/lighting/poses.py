"""A photo's distance to a class as a function of the pose: the light's tilt and slant, and the sample's turn.

The class's statistics are linear in the terms of the light, and the photo's, turned back, in the sines and cosines of
the turn. So the distance is one small quadratic form in those, and a grid of poses costs a few matrix products.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sidelight.arrays import Floats, Ints
from sidelight.models.hemisphere.lighting.axes import TURN_HARMONICS
from sidelight.models.hemisphere.lighting.light_model import LightModel
from sidelight.models.hemisphere.lighting.response import slant_terms, tilt_terms, waves
from sidelight.models.student_t import cost, quadratic_forms


class Lights(NamedTuple):
    """Every pair of these slants and tilts. Tilt is in the sample's own frame."""

    slants: Floats
    tilts: Floats
    terms: Floats

    @classmethod
    def grid(cls, slants: Floats, tilts: Floats) -> "Lights":
        return cls(slants, tilts, slant_terms(slants)[:, None] * tilt_terms(tilts))


class Turns(NamedTuple):
    angles: Floats
    terms: Floats

    @classmethod
    def of(cls, angles: Floats) -> "Turns":
        return cls(angles, waves(angles, TURN_HARMONICS))


TILTS, SLANT_STEPS = np.arange(0, 360, 10.0), 8
ANY_TURN, NO_TURN = Turns.of(np.arange(0, 360, 5.0)), Turns.of(np.zeros(1))
"""A turn needs a finer step than a tilt, since it moves statistics of up to order 6."""


@lru_cache(maxsize=256)
def coarse_lights(lowest_slant: float, highest_slant: float) -> Lights:
    return Lights.grid(np.linspace(lowest_slant, highest_slant, SLANT_STEPS), TILTS)


@dataclass(frozen=True)
class Candidate:
    """One photo's squared Mahalanobis distance from one class, with some amount of noise, at any pose."""

    lighting: LightModel
    index: int
    quadratic: Floats
    """Square, over the terms of the light and then those of the turn."""
    log_determinant: float

    @property
    def lights(self) -> Lights:
        """All that the class's training can speak for."""
        return coarse_lights(*self.lighting.responses.slants[self.index].tolist())

    def distances(self, lights: Lights, turns: Turns) -> Floats:
        """(slants, tilts, turns)."""
        count = lights.terms.shape[-1]
        light = lights.terms.reshape(-1, count)
        lit = light @ self.quadratic[:count]
        # Multiplied out, each row is a series in the turn's terms, and two more columns add the squares.
        rows = np.ones((len(light), len(TURN_HARMONICS) + 2), np.float32)
        rows[:, :-2], rows[:, -2] = lit[:, count:], np.einsum("nt,nt->n", lit[:, :count], light)
        columns = np.ones((len(TURN_HARMONICS) + 2, len(turns.angles)), np.float32)
        columns[:-2] = 2 * turns.terms.T
        columns[-1] = np.einsum("nt,nt->n", turns.terms @ self.quadratic[count:, count:], turns.terms)
        return (rows @ columns).reshape(len(lights.slants), len(lights.tilts), -1)

    def cost(self, distances: ArrayLike) -> Floats:
        return cost(distances, self.log_determinant, self.lighting.dimensions)

    def search(self, turns: Turns) -> "Search":
        distances = self.distances(self.lights, turns)
        least = float(distances.flat[distances.argmin()])
        return Search(self, turns, distances, least / self.lighting.dimensions, float(self.cost(least)))


class Search(NamedTuple):
    """A candidate over its coarse grid of lights, with the distance and the cost of the best pose there."""

    candidate: Candidate
    turns: Turns
    distances: Floats
    distance: float
    """Per statistic. As a turned piece, the training piece has about 0.03, and another piece 0.25."""
    cost: float


def candidates(
    lighting: LightModel,
    whitened: Floats,
    area: float,
    classes: Ints,
    shares: ArrayLike,
    zoom: float = 0,
    *,
    skip_finest: bool = False,
) -> list[Candidate]:
    """A photo of so many pixels against each of `classes`, with the rest as for `LightModel.expected`."""
    responses, variances, factors = lighting.expected(classes, shares, area, zoom, skip_finest=skip_finest)
    photo = lighting.axes.split_by_turn(whitened)
    responses[:, 0] -= photo[0]
    rows = np.concatenate([responses, (-photo[None, 1:]).repeat(len(classes), axis=0)], axis=1)
    quadratics, log_determinants = quadratic_forms(rows, variances, factors)
    parts = zip(classes.tolist(), quadratics, log_determinants.tolist(), strict=True)
    return [Candidate(lighting, *part) for part in parts]
