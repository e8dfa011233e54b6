"""The held-out check on a class's tilts, which both classifiers make in training."""

import numpy as np

from sidelight.arrays import Floats

FEW_LIGHTS = 8
"""Fewer lights cannot predict one another, and so cannot be checked."""


def has_tilt_skill(errors: Floats, blind_errors: Floats, share: float) -> bool:
    """Whether knowing a photo's tilt cuts the typical error of predicting it from the others to this share.

    Both are (photos, n) squared errors: of a fit with the tilt, and of one without.
    """
    return bool(np.median((share * blind_errors - errors).sum(axis=1)) > 0)
