"""A photo's misfit to a class as a function of the pose: the light's tilt and slant, and the sample's turn.

The class's statistics are linear in the terms of the light, and the photo's, turned back, in the sines and cosines of
the turn. So the misfit is one small quadratic form in those, and a grid of poses costs a few matrix products.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sidelight.arrays import Floats, Ints
from sidelight.models.hemisphere.axes import TURN_HARMONICS
from sidelight.models.hemisphere.form import Form
from sidelight.models.hemisphere.noise import cost
from sidelight.models.hemisphere.response import slant_terms, tilt_terms, waves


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

    form: Form
    index: int
    quadratic: Floats
    """Square, over the terms of the light and then those of the turn."""
    log_determinant: float

    @property
    def lights(self) -> Lights:
        """All that the class's training can speak for."""
        return coarse_lights(*self.form.slants[self.index].tolist())

    def misfits(self, lights: Lights, turns: Turns) -> Floats:
        """(slants, tilts, turns)."""
        count = self.form.responses.shape[1]
        light = lights.terms[..., :count].reshape(-1, count)
        lit = light @ self.quadratic[:count]
        # Multiplied out, each row is a series in the turn's terms, and two more columns add the squares.
        rows = np.ones((len(light), len(TURN_HARMONICS) + 2), np.float32)
        rows[:, :-2], rows[:, -2] = lit[:, count:], np.einsum("nt,nt->n", lit[:, :count], light)
        columns = np.ones((len(TURN_HARMONICS) + 2, len(turns.angles)), np.float32)
        columns[:-2] = 2 * turns.terms.T
        columns[-1] = np.einsum("nt,nt->n", turns.terms @ self.quadratic[count:, count:], turns.terms)
        return (rows @ columns).reshape(len(lights.slants), len(lights.tilts), -1)

    def cost(self, misfit: float) -> float:
        return float(cost(misfit, self.log_determinant, self.form.dimensions))

    def search(self, turns: Turns) -> "Search":
        misfits = self.misfits(self.lights, turns)
        least = float(misfits.flat[misfits.argmin()])
        return Search(self, turns, misfits, least, self.cost(least))


class Search(NamedTuple):
    """A candidate over its coarse grid of lights, with the misfit and the cost of the best pose there."""

    candidate: Candidate
    turns: Turns
    misfits: Floats
    least: float
    cost: float


def candidates(form: Form, whitened: Floats, area: float, classes: Ints, shares: ArrayLike) -> list[Candidate]:
    """A photo of so many pixels against each of `classes`, with `shares` as for `Form.expected`."""
    responses, variances, factors = form.expected(classes, shares, area)
    photo = form.axes.split_by_turn(whitened)
    responses[:, 0] -= photo[0]
    rows = np.concatenate([factors, responses, (-photo[None, 1:]).repeat(len(classes), axis=0)], axis=1)
    rows *= 1 / np.sqrt(variances)[:, None]
    gram, own = (rows @ rows.mT).astype(float), factors.shape[1]
    # Woodbury's identity eliminates the class's own directions of noise, and the first columns of a Cholesky factor
    # hold all that it needs. The later ones are unused, so their diagonal is raised to keep rounding from failing them.
    quadratics, diagonal = gram[:, own:, own:].copy(), np.einsum("nii->ni", gram)
    diagonal += 1
    diagonal[:, own:] *= 2
    root = np.linalg.cholesky(gram)[..., :own]
    quadratics -= root[:, own:] @ root[:, own:].mT
    log_determinants = np.log(variances).sum(axis=1) + 2 * np.log(root.diagonal(axis1=1, axis2=2)).sum(axis=1)
    parts = zip(classes.tolist(), quadratics.astype(np.float32), log_determinants.tolist(), strict=True)
    return [Candidate(form, *part) for part in parts]
