"""How badly a photo may fit its class and still be known.

A misfit is in units of the class's own noise. To a class, the other classes' training photos are unseen surfaces: where
even the nearest of them fit badly, the class can afford to accept a piece that is dirtier than the one it was shown.
"""

from collections.abc import Sequence

import numpy as np

from sidelight.arrays import Floats, Ints
from sidelight.models.hemisphere.form import Form
from sidelight.models.hemisphere.measurement import Reading
from sidelight.models.hemisphere.noise import TURNED_PIECE
from sidelight.models.hemisphere.poses import ANY_TURN, candidates

TIGHTEST, LOOSEST = 0.5, 3.0
"""Misfit per statistic. Another piece of the class itself typically has 0.3, and more in a model of one class."""
AT_UNIT_MISFIT, GROWTH = 0.5, 2 / 3
"""Between those, the limit is this share of this power of the strangers' misfit."""
STRANGERS = 3
MOST_PHOTOS, BATCH = 2048, 256
"""Strangers are sought among so many photos, so that training stays linear in the number of classes."""


def fit_limits(form: Form, readings: Sequence[Reading], indices: Ints) -> Floats:
    """(classes,), from the training photos and their classes."""
    chosen = np.random.default_rng(0).permutation(len(readings))[:MOST_PHOTOS]
    whitened = form.axes.whiten(np.array([readings[row].values for row in chosen]))
    costs = np.concatenate([form.sketches.costs(whitened[at : at + BATCH]) for at in range(0, len(chosen), BATCH)])

    def misfit(row: int, k: int) -> float:
        (candidate,) = candidates(form, whitened[row], readings[chosen[row]].area, np.array([k]), TURNED_PIECE)
        return max(candidate.search(ANY_TURN).least, 0) / form.dimensions

    limits = np.full(len(form.responses), LOOSEST)
    for k in range(len(limits)):
        others = np.flatnonzero(indices[chosen] != k)
        if nearest := [misfit(row, k) for row in others[np.argsort(costs[others, k])[:STRANGERS]]]:
            limits[k] = AT_UNIT_MISFIT * np.mean(nearest) ** GROWTH
    return limits.clip(TIGHTEST, LOOSEST)
