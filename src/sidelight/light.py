"""The angle conventions.

x points right, y up and z to the camera. Tilt is the light's angle in the image plane, anticlockwise from image
right; slant is its angle from the camera axis. Both are in degrees.
"""

import numpy as np
from numpy.typing import ArrayLike

from sidelight.arrays import Floats

Y_PER_ROW = -1
"""Array rows run down the image, and y runs up it."""


def to_vectors(lights: ArrayLike) -> Floats:
    """Unit vectors (..., 3) towards lights given as (..., 2) tilt and slant."""
    tilt, slant = np.moveaxis(np.radians(np.asarray(lights, dtype=float)), -1, 0)
    return np.stack([np.cos(tilt) * np.sin(slant), np.sin(tilt) * np.sin(slant), np.cos(slant)], axis=-1)


def to_angles(vectors: ArrayLike) -> Floats:
    """Tilt in [0, 360) and slant, (..., 2), of vectors (..., 3) of any length."""
    x, y, z = np.moveaxis(np.asarray(vectors, dtype=float), -1, 0)
    return np.stack([wrap(np.degrees(np.arctan2(y, x))), np.degrees(np.arctan2(np.hypot(x, y), z))], axis=-1)


def wrap(angles: ArrayLike, period: float = 360.0) -> Floats:
    """The same angles in [0, period)."""
    # A tiny negative angle rounds to `period` itself the first time.
    return np.asarray(np.asarray(angles, dtype=float) % period % period)


def angle_between(first: ArrayLike, second: ArrayLike, period: float = 360.0) -> Floats:
    """The shorter way round from one angle to the other, 0 to period / 2."""
    return np.asarray(abs(wrap(np.subtract(first, second) + period / 2, period) - period / 2))
