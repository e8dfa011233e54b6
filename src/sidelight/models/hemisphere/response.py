"""How a class's statistics follow the light: a short series in tilt and slant, fitted by ridge regression.

The prior carries the physics. On a surface without a grain, moving the lamp round is the same as turning the photo, so
a statistic of order m goes as exp(imτ). A grain adds terms in m ± 2, and only a lopsided relief adds the odd ones.
That is why four lamps, or half a sweep, are enough.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sidelight.arrays import Floats, Ints

# Each term is cos kτ (k ≥ 0) or sin |k|τ (k < 0), times sin^|k| of the slant, times a power of the slant.
_POWERS_BY_HARMONIC = (4, 3, 3, 2, 2)
HARMONICS, POWERS = np.array(
    [
        (k, power)
        for size, count in enumerate(_POWERS_BY_HARMONIC)
        for k in sorted({size, -size})
        for power in range(count)
    ]
).T
TERMS = len(HARMONICS)
"""The first term is the constant."""

MIDDLE_SLANT, SLANT_SPREAD = 50.0, 35.0
"""Slant is centred and scaled by these, so that every term is about 1 under a usual light."""

# Prior variances, next to that of the term that a surface without a grain would have alone.
GRAIN = 0.25
LOPSIDED = 0.1
PER_HARMONIC = 0.5
PER_POWER = 0.15
RIDGE = 0.003
_FREE = 1e3


def tilt_terms(tilts: ArrayLike) -> Floats:
    """(..., TERMS). Times `slant_terms`, these are the terms of a light."""
    return np.asarray(np.cos(np.radians(tilts)[..., None] * HARMONICS + np.pi / 2 * (HARMONICS < 0)))


def slant_terms(slants: ArrayLike) -> Floats:
    slant = np.asarray(slants, float)[..., None]
    sideways = np.sin(np.radians(slant)) / np.sin(np.radians(MIDDLE_SLANT))
    return np.asarray(sideways ** np.abs(HARMONICS) * ((slant - MIDDLE_SLANT) / SLANT_SPREAD) ** POWERS)


def light_terms(lights: Floats) -> Floats:
    """(..., TERMS) for lights (..., 2)."""
    return tilt_terms(lights[..., 0]) * slant_terms(lights[..., 1])


@dataclass(frozen=True)
class Response:
    coefficients: Floats
    """(terms, statistics)."""
    residuals: Floats
    """(photos, statistics): each photo less what the others predict for its light."""


def fit_response(values: Floats, order: Ints, terms: Floats) -> Response:
    """Fit (photos, statistics) `values` on the photos' (photos, n) `terms`: the first n of `light_terms`."""
    count = terms.shape[1]
    coefficients, residuals = np.zeros((count, len(order))), np.zeros(values.shape)
    mean = np.where(order, 0, values.mean(axis=0))
    for m in np.unique(order):
        columns = order == m
        block = np.ascontiguousarray(values[:, columns] - mean[columns], float)
        prior = _prior(m)[:count, :count]
        block, prior = (block.view(complex), prior) if m else (block, prior.real)
        precision = np.linalg.inv(terms.T @ terms @ prior + RIDGE * np.eye(count))
        solution = prior @ precision @ terms.T
        leverage = np.einsum("nt,tn->n", terms, solution).real
        fitted = solution @ block
        coefficients[:, columns] = fitted.view(float)
        residuals[:, columns] = ((block - terms @ fitted) / (1 - leverage)[:, None]).view(float)
    coefficients[0] += mean
    return Response(coefficients, residuals)


def _prior(order: int) -> np.ndarray:
    """The complex covariance of the terms' coefficients, for a statistic of this order."""
    away = np.abs(HARMONICS - order)
    unusual = np.where(away % 2, LOPSIDED, GRAIN) * PER_HARMONIC ** np.minimum(away, np.abs(HARMONICS))
    variance = np.where(away, unusual, 1) * PER_POWER**POWERS
    variance[0] = 1 if order else _FREE
    # Column k of `waves` is exp(ikτ), made of the cosine and the sine of that harmonic.
    alike = (np.abs(HARMONICS)[:, None] == np.abs(HARMONICS)) & (POWERS[:, None] == POWERS)
    waves = alike * np.where(HARMONICS[:, None] < 0, 1j * np.sign(HARMONICS), 1)
    return np.asarray(waves * variance @ waves.conj().T)
