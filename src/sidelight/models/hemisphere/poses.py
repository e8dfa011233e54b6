"""A photo's misfit to a class as a function of the pose: the light's tilt and slant, and the sample's turn.

The class's statistics are linear in the terms of the light, and the photo's, turned back, in the sines and cosines of
the turn. So the misfit is one small quadratic form in those, and a grid of poses costs a few matrix products.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sidelight.arrays import Floats, Ints
from sidelight.models.hemisphere.form import Form
from sidelight.models.hemisphere.noise import cost
from sidelight.models.hemisphere.response import slant_terms, tilt_terms, waves

TILTS, ANY_TURN, NO_TURN = np.arange(0, 360, 10.0), np.arange(0, 360, 5.0), np.zeros(1)
"""The coarse grid. A turn needs the finer step, since it moves statistics of up to order 6."""
SLANT_STEPS = np.linspace(0, 1, 8)


class Grid(NamedTuple):
    """Every combination of these angles. Tilt is in the sample's own frame; `slants` may be one row a candidate."""

    tilts: Floats
    slants: Floats
    turns: Floats


@dataclass(frozen=True)
class Misfits:
    """Squared Mahalanobis distances of one photo from n candidates, each a class with some amount of noise."""

    form: Form
    classes: Ints
    quadratics: Floats
    """(n, terms of the light + terms of the turn, the same)."""
    log_determinants: Floats

    @classmethod
    def between(cls, form: Form, whitened: Floats, area: float, classes: Ints, shares: ArrayLike) -> "Misfits":
        responses, variances, factors = form.expected(classes, shares, area)
        photo = form.axes.split_by_turn(whitened)
        responses[:, 0] -= photo[0]
        rows = np.concatenate([factors, responses, (-photo[None, 1:]).repeat(len(classes), axis=0)], axis=1)
        gram = (rows @ (rows / variances[:, None]).mT).astype(float)
        # Woodbury's identity: the class's own directions of noise are eliminated from the rest.
        own = factors.shape[1]
        inner = gram[:, :own, :own] + np.eye(own)
        quadratics = gram[:, own:, own:] - gram[:, own:, :own] @ np.linalg.solve(inner, gram[:, :own, own:])
        log_determinants = np.log(variances).sum(axis=1) + np.linalg.slogdet(inner)[1]
        return cls(form, classes, quadratics.astype(np.float32), log_determinants)

    def pick(self, candidate: int) -> "Misfits":
        one = slice(candidate, candidate + 1)
        return Misfits(self.form, self.classes[one], self.quadratics[one], self.log_determinants[one])

    def grid(self, turns: Floats) -> Grid:
        """Every light that each candidate's training can speak for."""
        low, high = self.form.slants[self.classes].T[..., None]
        return Grid(TILTS, low + (high - low) * SLANT_STEPS, turns)

    def over(self, grid: Grid) -> Floats:
        """(n, slants, tilts, turns)."""
        count, terms = len(self.classes), self.form.responses.shape[1]
        light = (slant_terms(grid.slants)[..., None, :] * tilt_terms(grid.tilts))[..., :terms]
        light = light.reshape(-1, grid.slants.shape[-1] * len(grid.tilts), terms)
        turn = waves(grid.turns, self.form.axes.turn_harmonics)
        lit = light @ self.quadratics[:, :terms]
        misfits = lit[..., terms:] @ (2 * turn.T)
        misfits += np.einsum("...t,...t->...", lit[..., :terms], light)[..., None]
        misfits += ((turn @ self.quadratics[:, terms:, terms:]) * turn).sum(axis=-1)[:, None]
        return np.asarray(misfits.reshape(count, -1, len(grid.tilts), len(grid.turns)))

    def costs(self, misfits: Floats) -> Floats:
        """Of each candidate at its best pose in `misfits`, which is from `over`."""
        least = misfits.reshape(len(misfits), -1).min(axis=1)
        return cost(least, self.log_determinants, len(self.form.axes.names))
