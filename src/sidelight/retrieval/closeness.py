"""Which results of a search are close, and how alike they are."""

import numpy as np
from numpy.typing import ArrayLike

from sidelight.arrays import Floats
from sidelight.features.views import Method
from sidelight.models.identity.calibrator import shipped_calibrator

RIVALS = 3
"""The results after the first that show how crowded the folder is around a query."""


def clearance(nearest: Floats) -> float | None:
    """The mean distance of the first result's rivals, given the distances of the nearest photos in order."""
    rivals = nearest[1 : 1 + RIVALS].tolist()
    return sum(rivals) / len(rivals) if rivals else None


def close_limit(method: Method, unit: float, nearest: Floats) -> float:
    """The distance below which a photo is close. `unit` is the method's own, from `scan`.

    The papers' methods keep that limit, since the calibrator is not fitted to their distances.
    """
    if method.metric == "l1":
        return unit
    calibrator = shipped_calibrator("search")
    return unit * calibrator.least * float(calibrator.narrowing(clearance(nearest[: 1 + RIVALS] / unit)))


def similarity(distances: ArrayLike, limit: float) -> Floats:
    """1 at no distance, 0.5 at the `limit` of close, and 0.06 at twice that."""
    return np.asarray(0.5 ** (np.divide(distances, limit) ** 2))
