"""How far a photo is from one class: from the flat that the class's photos span, at the scale that suits it best."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from sidelight.arrays import Floats
from sidelight.models.identity.observation import REDUCTIONS
from sidelight.models.student_t import StudentT, principal_factors

DIRECTIONS, LEAST_VARIANCE = 20, 0.002
"""A photo may move almost freely along a direction in which the class's own photos have more than this variance."""
FOLDS = 5
"""Of the cross-validation that measures a class's `spread`."""
ZOOMS = np.arange(-1, 1.1, 0.5)
"""In octaves: how much larger the surface is in a photo than in training."""
ZOOM_COST = 0.2
"""A distance grows by this share for each octave of zoom, since each scale is one more chance to match by accident."""
CLEARLY = 1.4
"""A scale is told, or used, only if its rivals are this many times further."""


class Nearness(NamedTuple):
    distance: float
    """Squared, in units in which an unrelated surface is at about 1."""
    zoom: float
    """One of `ZOOMS`, and 0 unless another is clearly better."""
    scale: float | None
    """The surface's size over its size in training, if that can be told."""


@dataclass(frozen=True)
class Extent:
    """A class's mean at each reduction, and the directions in which its photos vary."""

    means: Floats
    metric: StudentT
    reducible: bool

    @classmethod
    def of(cls, vectors: Floats, reducible: bool = True) -> "Extent":
        """From (photos, reductions, size) vectors."""
        means = vectors.mean(axis=0)
        factors = principal_factors((vectors - means).reshape(-1, means.shape[1]), DIRECTIONS)
        origin = np.zeros_like(means[:1])
        return cls(means, StudentT.of(origin, origin + LEAST_VARIANCE, factors[None]), reducible)

    def distances(self, vectors: Floats) -> Floats:
        """(photos, their reductions, the class's reductions), for (photos, reductions, size) vectors."""
        errors = vectors[:, :, None] - self.means
        distances = self.metric.distances(errors.reshape(-1, errors.shape[-1])).clip(0) * LEAST_VARIANCE
        return np.asarray(distances.reshape(errors.shape[:-1]))

    def typical_distance(self, vectors: Floats) -> float:
        """The median over some photos that were taken from the training distance."""
        return float(np.median(self.distances(vectors).diagonal(axis1=1, axis2=2).min(axis=1)))

    def nearness(self, vectors: Floats, reducible: bool) -> Nearness:
        """Of one photo's (reductions, size) vectors."""
        profile = _by_zoom(self.distances(vectors[None])[0], reducible, self.reducible)
        distance = float((profile * (1 + ZOOM_COST * np.abs(ZOOMS))).min())
        return Nearness(distance, _clear_zoom(profile), _scale(profile) if reducible and self.reducible else None)


def _by_zoom(distances: Floats, photo_reducible: bool, class_reducible: bool) -> Floats:
    """The least of (photo's reductions, class's reductions) distances at each of `ZOOMS`; infinite where none is."""
    return np.asarray((distances.ravel() + _barred(photo_reducible, class_reducible)).min(axis=1))


@cache
def _barred(photo_reducible: bool, class_reducible: bool) -> Floats:
    """(zooms, pairs of reductions): zero where the pair gives that zoom, and else infinite."""
    zooms = np.subtract.outer(REDUCTIONS * photo_reducible, REDUCTIONS * class_reducible)
    return np.where(zooms.ravel() == ZOOMS[:, None], 0, np.inf)


def _clear_zoom(profile: Floats) -> float:
    """The zoom at which a `_by_zoom` profile is least, if that is clearly below no zoom. Else 0."""
    return float(ZOOMS[profile.argmin()]) if CLEARLY * profile.min() < profile[ZOOMS == 0].item() else 0.0


def spread(vectors: Floats) -> float:
    """How far a class's photos are from the extent of its others, on average.

    Held out, a photo is judged by fewer others than a new photo will be, which matters most where there are few.
    """
    folds = np.arange(len(vectors)) % FOLDS
    held_out = [
        Extent.of(vectors[folds != fold]).distances(vectors[folds == fold]).min(axis=(1, 2))
        for fold in range(min(FOLDS, len(vectors)) if len(vectors) > 1 else 0)
    ]
    return float(np.concatenate(held_out).mean()) * (1 - 1 / len(vectors)) if held_out else 0.0


def _scale(profile: Floats) -> float | None:
    """From the vertex of a parabola through the least distance and its neighbours.

    A surface with detail of every size, such as rock, looks alike from any distance, and so shows no scale.
    """
    best = int(profile.argmin())
    if profile[np.abs(ZOOMS - ZOOMS[best]) >= 1].min() <= CLEARLY * profile[best]:
        return None
    shift = 0.0
    if 0 < best < len(ZOOMS) - 1:
        before, at, after = profile[best - 1 : best + 2].tolist()
        shift = (before - after) / (2 * (before + after - 2 * at) + 1e-12)
    return round(float(2 ** (ZOOMS[best] + shift * (ZOOMS[1] - ZOOMS[0]))), 2)
