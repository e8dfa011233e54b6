"""A first, cheap look at every class, so that the search over light and turn need try only a few.

It uses the statistics of order 0, which no turn changes, and takes the light for one more source of noise.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np

from sidelight.arrays import Floats, Ints
from sidelight.models.hemisphere.noise import Noise, Shares, cost, principal_factors

DIRECTIONS = 9
"""Enough for the changes of slant and tilt, and few enough that 1,000 classes take a fraction of a millisecond."""
SKETCHED = Shares(light=1, retake=0.2, piece=0.2)
"""Between the kinds of photo that the full search tries."""
LIGHT_WEIGHT = 3.0
"""The variance between training lights is overstated by this, to reach lights beyond them."""


@dataclass(frozen=True)
class Sketches:
    """One Gaussian a class. With e = x − mean, a squared distance is Σ e² / variance − Σ (directions @ e)²."""

    means: Annotated[Floats, "classes invariants"]
    """Along the leading axes. For the shortlist, those are the ones of order 0."""
    variances: Annotated[Floats, "classes invariants"]
    """Along the same axes."""
    directions: Annotated[Floats, "classes directions invariants"]
    """In which the class varies most, scaled as the distance needs."""
    log_determinants: Annotated[Floats, "classes"]
    """Of each covariance."""

    def __post_init__(self) -> None:
        if (self.variances <= 0).any():
            raise ValueError("a sketch has no variance")

    def costs(self, whitened: Floats) -> Floats:
        """(n, classes) for (n, statistics)."""
        classes, count, invariants = self.directions.shape
        x = whitened[:, :invariants].T
        quadratic, offsets = self._expanded
        along = (self.directions.reshape(-1, invariants) @ x).reshape(classes, count, -1) - offsets
        distances = quadratic @ np.concatenate([x * x, x, np.ones_like(x[:1])]) - np.einsum("cdn,cdn->cn", along, along)
        return cost(distances.T, self.log_determinants, invariants)

    @cached_property
    def _expanded(self) -> tuple[Floats, Floats]:
        """The distances multiplied out, so that all classes take two matrix products."""
        pull = self.means / self.variances
        quadratic = np.column_stack([1 / self.variances, -2 * pull, (pull * self.means).sum(axis=1)])
        return quadratic, self.directions @ self.means[..., None]


class Cut(NamedTuple):
    """Keeps at most so many classes, and only those within this margin of the lowest cost."""

    most: int
    margin: float

    def leaders(self, costs: Floats) -> Ints:
        """Positions in `costs`, best first."""
        close = np.flatnonzero(costs <= costs.min() + self.margin)
        return close[np.argsort(costs[close])[: self.most]]


def fit_sketches(classes: Iterable[Floats], noise: Noise) -> Sketches:
    """From each class's (photos, invariants) whitened statistics."""
    sketches = []
    for k, photos in enumerate(classes):
        mean = photos.mean(axis=0)
        variances, factors = (part[0, ..., : len(mean)] for part in noise.of(np.array([k]), SKETCHED))
        rows = np.vstack([(photos - mean) * (LIGHT_WEIGHT / len(photos)) ** 0.5, factors]) / np.sqrt(variances)
        largest = principal_factors(rows, DIRECTIONS) * len(rows) ** 0.5
        widening = 1 + np.square(largest).sum(axis=1, keepdims=True)
        directions = largest / np.sqrt(widening * variances)
        sketches.append((mean, variances, directions, np.log(variances).sum() + np.log(widening).sum()))
    return Sketches(*(np.array(field, np.float32) for field in zip(*sketches, strict=True)))
