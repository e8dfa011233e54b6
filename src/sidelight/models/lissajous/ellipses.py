"""The mathematics of the Lissajous classifier: energies that are sinusoids of tilt, and the likeliest tilt."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sidelight.arrays import Floats, unit
from sidelight.light import wrap
from sidelight.models.student_t import cost

TILT_PERIOD = 180.0
"""Energies cannot tell a light from the one opposite."""
TILT_REACH, TILT_MARGIN = 45.0, 10.0
"""A tilt is clear when every tilt more than so many degrees away costs this much more, in −2 × the log-likelihood."""
ASSUMED_DEVIATION = 0.05
"""The share of its mean by which an energy is taken to stray, where training cannot show that it strays less."""
_OFFSETS = np.arange(-90, 90, 5.0)

# A leading coefficient this much smaller than the next leaves the quartic's roots less exact than ignoring it does.
_VANISHING = 1e-8
# Distances that differ by less than this share of their scale are equal but for rounding.
_TIE = 1e-12


@dataclass(frozen=True)
class Ellipses:
    """For each class and filter, a + b cos 2τ + c sin 2τ and the variance of the energies about it."""

    coefficients: Floats
    """(classes, 3, filters)."""
    variance: Floats
    """(classes, filters)."""

    def __post_init__(self) -> None:
        if not self.variance.size or self.variance.min() <= 0:
            raise ValueError("every class needs a positive variance")

    def at(self, tilts: ArrayLike) -> Floats:
        """The energies expected at n tilts, (n_classes, n, n_filters)."""
        return np.asarray(tilt_basis(tilts) @ self.coefficients)

    def nearest(self, energies: Floats) -> tuple[Floats, Floats]:
        """Each class's likeliest tilt in [0, 180), the lowest of any that tie, and the distance there.

        The distance is the sum of squared residuals, each in units of its deviation.
        """
        deviation = np.sqrt(self.variance)
        a, b, c = np.moveaxis(self.coefficients, 1, 0)
        # With z = exp(2iτ), a residual is offset − Re(swing × z).
        offset, swing = (energies - a) / deviation, (b - 1j * c) / deviation
        tilts = np.sort(_stationary_tilts((offset * swing).sum(axis=1), (swing * swing).sum(axis=1)))
        z = np.exp(2j * np.radians(tilts))
        distances = np.square(offset[:, None] - (swing[:, None] * z[..., None]).real).sum(axis=2)
        rounding = _TIE * (offset**2 + np.abs(swing) ** 2).sum(axis=1)
        best = np.arange(len(tilts)), np.argmax(distances <= (distances.min(axis=1) + rounding)[:, None], axis=1)
        return tilts[best], distances[best]

    def is_clear(self, energies: Floats, k: int, tilt: float) -> bool:
        """Whether the energies show that the light was near this tilt, if they are of class `k`.

        A slightly lower lamp raises all the energies together, so only their ratios count: each tilt has a free gain.
        """
        deviation = np.maximum(np.sqrt(self.variance[k]), ASSUMED_DEVIATION * np.abs(self.coefficients[k, 0]))
        seen, expected = energies / deviation, tilt_basis(tilt + _OFFSETS) @ self.coefficients[k] / deviation
        costs = cost(seen @ seen - np.square(unit(expected) @ seen), 0, len(energies))
        far = np.abs(_OFFSETS) > TILT_REACH
        return bool(costs[far].min() - costs[~far].min() >= TILT_MARGIN)

    def log_likelihoods(self, distances: Floats) -> Floats:
        """The Gaussian log density of each class, at the distances that `nearest` gave."""
        return np.asarray(-0.5 * (distances + np.log(2 * np.pi * self.variance).sum(axis=1)))


def tilt_basis(tilts: ArrayLike) -> Floats:
    """1, cos 2τ and sin 2τ, (n, 3), of tilts in degrees."""
    angle = 2 * np.radians(tilts)
    return np.column_stack([np.ones_like(angle), np.cos(angle), np.sin(angle)])


def _stationary_tilts(p: NDArray[np.complex128], q: NDArray[np.complex128]) -> Floats:
    """Five tilts per class, among which is the minimum of Re(q z²) / 2 − 2 Re(p z) on the unit circle.

    The derivative vanishes where q z⁴ − 2p z³ + 2p̄ z − q̄ = 0. A root off the circle only adds a tilt that loses.
    For a circle or a point, q is zero and there is no quartic: the fifth tilt, that of p̄, is then the minimum.
    """
    leading = np.where(np.abs(q) > _VANISHING * (np.abs(p) + np.finfo(float).eps), q, 1)
    companion = np.zeros((len(p), 4, 4), complex)
    companion[:, 0] = np.column_stack([2 * p, np.zeros_like(p), -2 * p.conj(), q.conj()]) / leading[:, None]
    companion[:, 1:, :3] = np.eye(3)
    candidates = np.column_stack([np.linalg.eigvals(companion), p.conj()])
    return wrap(np.angle(candidates, deg=True) / 2, TILT_PERIOD)
