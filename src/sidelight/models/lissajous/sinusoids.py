"""One class's energies as sinusoids of the tilt."""

from typing import NamedTuple

import numpy as np

from sidelight.arrays import Floats
from sidelight.models.lissajous.ellipses import ASSUMED_DEVIATION, tilt_basis
from sidelight.models.lissajous.rings import OVERHEAD_SLANT
from sidelight.models.tilt_skill import FEW_LIGHTS, has_tilt_skill

LEAST_DEVIATION = 0.002
"""No energy is trusted to a finer share of its mean than this, so a perfect fit still has a finite likelihood."""
TILT_SKILL = 0.2
"""A class is directional if its sinusoids leave this share of the squared error on a held-out photo."""


class Sinusoids(NamedTuple):
    """One class's a + b cos 2τ + c sin 2τ for each filter."""

    coefficients: Floats
    """(3, n_filters)."""
    variance: Floats
    directional: bool


def fit_sinusoids(energies: Floats, lights: Floats) -> Sinusoids:
    """Fit one class's (n, n_filters) energies, given their (n, 2) tilts and slants."""
    basis = tilt_basis(lights[:, 0])
    basis[lights[:, 1] < OVERHEAD_SLANT, 1:] = 0
    solution = np.linalg.pinv(basis)
    coefficients = solution @ energies
    residuals, spare = energies - basis @ coefficients, len(energies) - 3
    # A filter may see nothing at all, as across pure stripes; rounding in the others then sets its scale.
    level = np.maximum(energies.mean(axis=0), np.finfo(np.float32).eps * energies.max() + np.finfo(np.float32).tiny)
    variance = np.square(residuals).sum(axis=0) / spare if spare else (ASSUMED_DEVIATION * level) ** 2
    variance = np.maximum(variance, (LEAST_DEVIATION * level) ** 2)
    if len(energies) < FEW_LIGHTS:
        return Sinusoids(coefficients, variance, directional=False)
    held_out = residuals / np.maximum(1 - np.einsum("nt,tn->n", basis, solution), 1e-9)[:, None]
    blind = (energies - energies.mean(axis=0)) / (1 - 1 / len(energies))
    return Sinusoids(coefficients, variance, has_tilt_skill(held_out**2 / variance, blind**2 / variance, TILT_SKILL))
