"""How far a photo may lie from its class's response, and in which directions.

Four sources add up: a light that training lacked, resampling, another piece of the surface, and a small area. For each,
a class has a variance along every shared axis, and a few directions of its own.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sidelight.arrays import Floats, Ints


class Deviations(NamedTuple):
    """One class's examples of each source, (n, statistics)."""

    light: Floats
    retake: Floats
    piece: Floats
    window: Floats


class Shares(NamedTuple):
    """How much of each source's variance a photo is taken to have."""

    light: float = 0
    retake: float = 0
    piece: float = 0
    window: float = 0


# Two whole pieces differ much less than the quarters and sixteenths of one, from which that source is learnt. Some of
# what a retake shows is a change of piece too.
SAME_PIECE = Shares(light=1, window=1.6)
OTHER_PIECE = SAME_PIECE._replace(piece=0.4)
TURNED_PIECE = SAME_PIECE._replace(retake=0.5, piece=0.2)

FACTORS = (9, 5, 18, 4)
"""How many directions of its own a class keeps for each source."""
FACTOR_WEIGHT = 2.0
"""Their variance is overstated by this: what varied in training is the likeliest to vary more."""
FACTOR_STEP = 0.02
"""Factors are stored as whole numbers of this share of the deviation along each axis, which fits them in 8 bits."""
OWN_VARIANCE = 0.7
"""How far a class trusts its own variance along an axis, against that of all classes."""
LEAST_DEVIATION = 1e-3
"""No statistic is trusted more finely than this, so that identical photos still give a finite likelihood."""
DEGREES_OF_FREEDOM = 10.0
"""Of the Student's t that stands for the noise: few, because its overall size differs much from photo to photo."""


@dataclass(frozen=True)
class Noise:
    variances: Annotated[Floats, "classes 4 statistics"]
    """Along each axis, for the four sources: light, retake, piece and window."""
    factors: Annotated[Ints, "classes factors statistics"]
    """Each class's own directions of noise, in fiftieths of their source's deviation along each axis."""
    sources: Annotated[Ints, "factors"]
    """Which source each factor belongs to."""

    def __post_init__(self) -> None:
        if (self.variances <= 0).any() or not np.isin(self.sources, range(len(FACTORS))).all():
            raise ValueError("the noise is impossible")

    def of(self, classes: Ints, shares: ArrayLike) -> tuple[Floats, Floats]:
        """Variances (n, statistics) and factors F (n, factors, statistics): a covariance is diag(variances) + FᵀF."""
        parts = self.variances.take(classes, axis=0) * np.asarray(shares, np.float32)[..., None]
        factors = (FACTOR_STEP * np.sqrt(parts)).take(self.sources, axis=1)
        factors *= self.factors.take(classes, axis=0)
        return parts.sum(axis=1), factors


def cost(misfits: ArrayLike, log_determinants: Floats | float, dimensions: int) -> Floats:
    """−2 × the log-likelihood, up to a constant, of squared Mahalanobis distances."""
    spread = np.log(DEGREES_OF_FREEDOM + np.maximum(misfits, 0))
    return np.asarray((dimensions + DEGREES_OF_FREEDOM) * spread + log_determinants)


def fit_noise(classes: Iterable[Deviations], axes: Floats, order: Ints) -> Noise:
    """From each class's deviations, and the (statistics, statistics) matrix that takes them to the shared axes."""
    variances, factors = [], []
    for deviations in classes:
        whitened = [rows @ axes for rows in deviations]
        variances.append([_variances(rows, order) for rows in whitened])
        factors.append(np.concatenate(list(map(principal_factors, whitened, FACTORS))))
    own = np.array(variances) + np.square(LEAST_DEVIATION * axes).sum(axis=0)
    pooled = own.mean(axis=0)
    blend = OWN_VARIANCE * own + (1 - OWN_VARIANCE) * (own / pooled).mean(axis=-1, keepdims=True) * pooled
    sources = np.repeat(np.arange(len(FACTORS)), FACTORS)
    steps = [
        rows * np.sqrt(FACTOR_WEIGHT / row[sources]) / FACTOR_STEP for rows, row in zip(factors, blend, strict=True)
    ]
    return Noise(blend.astype(np.float32), np.array([np.rint(rows).astype(np.int8) for rows in steps]), sources)


def principal_factors(rows: Floats, count: int) -> Floats:
    """(count, statistics) orthogonal rows F, with FᵀF the largest part of the second moments of `rows`."""
    factors = np.zeros((count, rows.shape[1]), np.float32)
    if not len(rows):
        return factors
    # Two rounds of subspace iteration cost a tenth of an SVD, and noise needs no more precision.
    basis = np.random.default_rng(0).standard_normal((len(rows), min(len(rows), count + 4)), np.float32)
    for _ in range(2):
        basis = np.linalg.qr(rows @ (rows.T @ basis))[0]
    reduced = basis.T @ rows
    largest = np.linalg.eigh(reduced @ reduced.T)[1].T[::-1][:count] @ reduced
    factors[: len(largest)] = largest / np.sqrt(len(rows))
    return factors


def _variances(rows: Floats, order: Ints) -> Floats:
    """The same for the x and y of a pair, so that they hold at any turn."""
    variances = np.square(rows).sum(axis=0) / max(len(rows), 1)
    variances[order > 0] = variances[order > 0].reshape(-1, 2).mean(axis=1).repeat(2)
    return np.asarray(variances)
