"""How a class's statistics follow the light: a short series in tilt and slant, fitted by ridge regression.

The prior carries the physics. On a surface without a grain, moving the lamp round is the same as turning the photo, so
a statistic of order m goes as exp(imτ). A grain adds terms in m ± 2, and only a lopsided relief adds the odd ones.
That is why four lamps, or half a sweep, are enough.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sidelight.arrays import Floats, Ints

# Model files hold coefficients of these terms, so a change to them needs a new format version.
POWERS_PER_HARMONIC = (4, 3, 3, 1, 1)
HARMONICS, POWERS = np.array(
    [(k, power) for m, count in enumerate(POWERS_PER_HARMONIC) for k in sorted({m, -m}) for power in range(count)]
).T
"""A term is a wave of the tilt (see `waves`) times a power of the slant. The first is the constant."""
SLANT_ONLY = POWERS_PER_HARMONIC[0]
"""So many leading terms do not depend on tilt."""
MIDDLE_SLANT, SLANT_SPREAD = 50.0, 35.0
"""Slant is centred and scaled by these, so that every term is about 1 under a usual light."""
SATURATING_SLANT = 40.0
"""Tilt has no effect overhead, and most of its effect by this slant."""

# Prior variances, as shares of that of the one term which a surface without a grain would have.
GRAIN, LOPSIDED = 0.15, 0.1
PER_HARMONIC, PER_POWER = 0.2, 0.15
"""Each further harmonic, and each further power of the slant, is this much less likely."""
HIGH_ORDER = 0.2
"""Orders above 2 follow the pattern more than the light."""
INVARIANT = 0.3
"""Tilt reaches a statistic of order 0 only through the grain."""
PATTERN = 3.0
"""The part that no light changes, such as the direction of printed stripes."""
RIDGE = 0.01
"""The noise, on the same scale."""
FREE = 1e3
"""Large enough to leave a coefficient to the data."""


def waves(angles: ArrayLike, harmonics: Ints) -> Floats:
    """(..., harmonics): the cosine of k times each angle, or the sine of −k times it where k is negative."""
    phases = np.radians(angles)[..., None] * harmonics + np.pi / 2 * (harmonics < 0)
    return np.asarray(np.cos(phases.astype(np.float32)))


def tilt_terms(tilts: ArrayLike) -> Floats:
    """(..., terms). Times `slant_terms`, these are the terms of a light."""
    return waves(tilts, HARMONICS)


def tilt_strength(slants: Floats | float) -> Floats:
    return np.asarray(np.tanh(slants / SATURATING_SLANT))


def slant_terms(slants: ArrayLike) -> Floats:
    slant = np.asarray(slants, np.float32)[..., None]
    powers = ((slant - MIDDLE_SLANT) / SLANT_SPREAD) ** np.arange(SLANT_ONLY, dtype=np.float32)
    return np.asarray(powers.take(POWERS, axis=-1) * np.where(HARMONICS, tilt_strength(slant), 1))


def light_terms(lights: Floats) -> Floats:
    """(..., terms) for lights (..., 2)."""
    return tilt_terms(lights[..., 0]) * slant_terms(lights[..., 1])


@dataclass(frozen=True)
class Response:
    coefficients: Floats
    """(terms, statistics)."""
    held_out: Floats
    """(photos, statistics): each photo less what the others predict for its light."""
    residuals: Floats
    """The same, scaled down by how hard that light was to predict. With four lamps, each one is very hard."""


def fit_response(values: Floats, order: Ints, terms: Floats) -> Response:
    """Fit (photos, statistics) `values` on the photos' (photos, n) `terms`, the first n of `light_terms`."""
    count, terms = terms.shape[1], terms.astype(float)
    mean = np.where(order, 0, values.mean(axis=0))
    coefficients, errors, spare = np.zeros((count, len(order))), np.zeros(values.shape), np.zeros(values.shape)
    for m in np.unique(order):
        columns = order == m
        block = np.ascontiguousarray((values - mean)[:, columns], float).view(complex if m else float)
        prior = _prior(m)[:count, :count]
        solution = prior @ np.linalg.solve(terms.T @ terms @ prior + RIDGE * np.eye(count), terms.T)
        fitted = solution @ block
        coefficients[:, columns], errors[:, columns] = fitted.view(float), (block - terms @ fitted).view(float)
        spare[:, columns] = 1 - np.einsum("nt,tn->n", terms, solution).real[:, None]
    coefficients[0] += mean
    return Response(*(part.astype(np.float32) for part in (coefficients, errors / spare, errors / np.sqrt(spare))))


@cache
def _prior(order: int) -> NDArray[np.inexact[Any]]:
    """The covariance of the terms' coefficients, for a statistic x + iy of this order."""
    away = np.abs(HARMONICS - order)
    unusual = np.where(away % 2, LOPSIDED, GRAIN) * PER_HARMONIC ** np.minimum(away, np.abs(HARMONICS))
    if order:
        variance = np.where(away, unusual, HIGH_ORDER if order > 2 else 1) * PER_POWER**POWERS
        variance[0] = PATTERN
    else:
        variance = np.where(away, INVARIANT * unusual * PER_POWER**POWERS, 1)
        variance[0] = FREE
    # Those are variances of exp(ikτ). Column k makes that from the cosine and the sine of its harmonic.
    alike = np.equal.outer(np.abs(HARMONICS), np.abs(HARMONICS)) & np.equal.outer(POWERS, POWERS)
    exponentials = alike * np.where(HARMONICS[:, None] < 0, 1j * np.sign(HARMONICS), 1)
    covariance = exponentials * variance @ exponentials.conj().T
    return np.asarray(covariance if order else covariance.real)
