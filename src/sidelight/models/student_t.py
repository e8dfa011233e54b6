"""Student's t with a covariance that is diagonal but for a few directions: diag(variances) + FᵀF.

Every likelihood in `models` is one of these. The t stands for a Gaussian whose overall size is unknown, as it is from
photo to photo. Woodbury's identity inverts the covariance at the cost of its few directions, not of its dimensions.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from sidelight.arrays import Floats

DEGREES_OF_FREEDOM = 10.0
"""Few, because the size of the noise differs much from photo to photo."""


@dataclass(frozen=True)
class StudentT:
    """A stack of n distributions. With e = x − mean, a squared Mahalanobis distance is Σ e² / variance − Σ (D e)²."""

    means: Floats
    """(n, dimensions)."""
    variances: Floats
    """(n, dimensions): the diagonal part of each covariance."""
    directions: Floats
    """(n, rank, dimensions): D, the low-rank part of each inverse covariance."""
    log_determinants: Floats
    """(n,), of the covariances."""
    degrees_of_freedom: float = DEGREES_OF_FREEDOM

    @classmethod
    def of(
        cls, means: Floats, variances: Floats, factors: Floats, degrees_of_freedom: float = DEGREES_OF_FREEDOM
    ) -> "StudentT":
        """From the (n, rank, dimensions) `factors` F of each covariance."""
        root, log_determinants = _woodbury_root(variances, _scaled_gram(factors, variances), factors.shape[1])
        directions = np.linalg.inv(root).astype(np.float32) @ (factors / variances[:, None])
        return cls(means, variances, directions, log_determinants.astype(np.float32), degrees_of_freedom)

    @classmethod
    def of_covariances(cls, means: Floats, covariances: Floats, degrees_of_freedom: float) -> "StudentT":
        """From whole covariances, where there are few dimensions. The least eigenvalue becomes the diagonal part."""
        eigenvalues, axes = np.linalg.eigh(covariances)
        least = eigenvalues[:, :1]
        factors = axes.mT * np.sqrt(eigenvalues - least)[..., None]
        variances = least.repeat(means.shape[1], axis=1)
        return cls.of(means, variances.astype(np.float32), factors[:, 1:].astype(np.float32), degrees_of_freedom)

    @property
    def dimensions(self) -> int:
        return int(self.means.shape[1])

    def distances(self, points: Floats) -> Floats:
        """(n, points) squared Mahalanobis distances of (points, dimensions)."""
        x, (quadratic, offsets) = points.T, self._multiplied_out
        distances = np.dot(quadratic, np.concatenate([x * x, x, np.ones_like(x[:1])]))
        if offsets.size:
            along = (self.directions.reshape(-1, self.dimensions) @ x).reshape(*offsets.shape[:2], len(points))
            along -= offsets
            distances -= np.square(along, out=along).sum(axis=1)
        return np.asarray(distances)

    def costs(self, points: Floats) -> Floats:
        """(n, points): `cost` of (points, dimensions)."""
        return cost(self.distances(points), self.log_determinants[:, None], self.dimensions, self.degrees_of_freedom)

    @cached_property
    def _multiplied_out(self) -> tuple[Floats, Floats]:
        """So that all n distributions take two matrix products."""
        pull = self.means / self.variances
        quadratic = np.column_stack([1 / self.variances, -2 * pull, (pull * self.means).sum(axis=1)])
        return quadratic, self.directions @ self.means[..., None]


def quadratic_forms(rows: Floats, variances: Floats, factors: Floats) -> tuple[Floats, Floats]:
    """R Σ⁻¹ Rᵀ for each of n covariances and its own (count, dimensions) rows R, and the log-determinants of Σ.

    It gives the squared Mahalanobis distance of any weighted sum of the rows, without a pass over the dimensions.
    """
    rank, gram = factors.shape[1], _scaled_gram(np.concatenate([factors, rows], axis=1), variances)
    root, log_determinants = _woodbury_root(variances, gram.copy(), rank)
    return (gram[:, rank:, rank:] - root[:, rank:] @ root[:, rank:].mT).astype(np.float32), log_determinants


def _scaled_gram(rows: Floats, variances: Floats) -> Floats:
    scaled = rows * (1 / np.sqrt(variances))[:, None]
    return np.asarray(scaled @ scaled.mT, float)


def _woodbury_root(variances: Floats, gram: Floats, rank: int) -> tuple[Floats, Floats]:
    """The first `rank` columns of the Cholesky factor of I + `gram`, which it overwrites, and log det Σ."""
    diagonal = np.einsum("nii->ni", gram)
    diagonal += 1
    diagonal[:, rank:] *= 2  # The later columns are unused, and rounding must not fail them.
    root = np.linalg.cholesky(gram)[..., :rank]
    return root, np.log(variances).sum(axis=1) + 2 * np.log(root.diagonal(axis1=1, axis2=2)).sum(axis=1)


def cost(
    distances: ArrayLike,
    log_determinants: Floats | float,
    dimensions: int,
    degrees_of_freedom: float = DEGREES_OF_FREEDOM,
) -> Floats:
    """−2 × the log-likelihood, up to a constant, at some squared Mahalanobis distances."""
    costs = np.log(np.maximum(distances, 0) + degrees_of_freedom)
    costs *= dimensions + degrees_of_freedom
    return np.asarray(costs + log_determinants)


def principal_factors(rows: Floats, count: int) -> Floats:
    """(count, dimensions) orthogonal rows F, with FᵀF the largest part of the second moments of `rows`."""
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
