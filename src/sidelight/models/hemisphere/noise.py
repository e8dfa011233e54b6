"""How far a photo may lie from its class's response, and in which directions.

Four sources add up: a light that training lacked, resampling, another piece of the surface, and a small area. All
classes share axes along which those are nearly uncorrelated. Each class has its own variance along them, and a few
directions of its own.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from sidelight.arrays import Floats, Ints


class Deviations(NamedTuple):
    """One class's examples of each source, (n, statistics)."""

    light: Floats
    retake: Floats
    piece: Floats
    window: Floats


FACTORS = (12, 4, 10, 8)
"""How many directions of its own a class keeps for each source."""
OWN = (1.0, 0.5, 0.5, 0.5)
OWN_DIAGONAL = 0.5
SHRINKAGE = 0.02
MIX = (0, 0.5, 1, 0.2)
FEW = 0.5
LEAST_DEVIATION = 1e-3


@dataclass(frozen=True)
class Noise:
    variances: Annotated[Floats, "classes 4 statistics"]
    factors: Annotated[Floats, "classes factors statistics"]
    sources: Annotated[Ints, "factors"]
    """Which source each factor belongs to."""

    def of(self, classes: Ints, shares: Floats) -> tuple[Floats, Floats]:
        """The variances (n, statistics) and factors (n, factors, statistics) with (n, 4) shares of the sources."""
        variances = (shares[:, None] @ self.variances[classes])[:, 0]
        return variances, self.factors[classes] * np.sqrt(shares)[:, self.sources, None]


def shared_axes(classes: Iterable[Deviations], order: Ints) -> Floats:
    """The (statistics, statistics) matrix that whitens the pooled noise and parts the light's from the rest.

    It mixes only statistics of one order, and treats x and y alike. So the result turns just as the statistics do.
    """
    light, rest = np.zeros((2, len(order), len(order)))
    count = 0
    for deviations in classes:
        count += 1
        light += _second_moments(deviations.light)
        rest += sum(share * _second_moments(rows) for share, rows in zip(MIX[1:], deviations[1:], strict=True))
    axes = np.zeros_like(light)
    for m in np.unique(order):
        columns = np.flatnonzero(order == m)
        blocks = [np.ix_(part, part) for part in ((columns[::2], columns[1::2]) if m else (columns,))]
        first, second = (np.mean([moments[block] for block in blocks], axis=0) / count for moments in (light, rest))
        shrinkage = SHRINKAGE + FEW / count
        first, second = (
            moments + np.diag(shrinkage * np.diag(moments) + LEAST_DEVIATION**2) for moments in (first, second)
        )
        whitener = np.linalg.inv(np.linalg.cholesky(first + second)).T
        rotation = np.linalg.eigh(whitener.T @ first @ whitener)[1]
        for block in blocks:
            axes[block] = whitener @ rotation
    return axes.astype(np.float32)


def fit_noise(classes: Iterable[Deviations], axes: Floats, order: Ints) -> Noise:
    variances, factors = [], []
    for deviations in classes:
        whitened = [rows @ axes for rows in deviations]
        variances.append(
            [_same_for_x_and_y(np.square(rows).sum(axis=0) / max(len(rows), 1), order) for rows in whitened]
        )
        factors.append(
            np.concatenate(
                [own**0.5 * principal_factors(rows, n) for rows, n, own in zip(whitened, FACTORS, OWN, strict=True)]
            )
        )
    own = np.array(variances) + np.square(LEAST_DEVIATION * axes).sum(axis=0)
    pooled = own.mean(axis=0)
    scale = (own / pooled).mean(axis=-1, keepdims=True)
    blend = OWN_DIAGONAL * own + (1 - OWN_DIAGONAL) * scale * pooled
    return Noise(blend.astype(np.float32), np.array(factors, np.float32), np.repeat(np.arange(4), FACTORS))


def principal_factors(rows: Floats, count: int) -> Floats:
    """(count, statistics) rows F, with FᵀF the largest part of the second moments of `rows`."""
    factors = np.zeros((count, rows.shape[1]), np.float32)
    if not len(rows):
        return factors
    # A few rounds of subspace iteration cost a tenth of an SVD, and noise needs no more precision.
    basis = np.random.default_rng(0).standard_normal((len(rows), min(len(rows), count + 4)), np.float32)
    for _ in range(2):
        basis = np.linalg.qr(rows @ (rows.T @ basis))[0]
    reduced = basis.T @ rows
    largest = np.linalg.eigh(reduced @ reduced.T)[1].T[::-1][:count] @ reduced
    factors[: len(largest)] = largest / np.sqrt(len(rows))
    return factors


def _second_moments(rows: Floats) -> Floats:
    return rows.T @ rows / max(len(rows), 1)


def _same_for_x_and_y(variances: Floats, order: Ints) -> Floats:
    variances[order > 0] = variances[order > 0].reshape(-1, 2).mean(axis=1).repeat(2)
    return variances
