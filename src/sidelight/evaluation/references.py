"""The protocols of Haindl and Vácha: each class is known from one photo.

Source: Haindl and Vácha, "Illumination Invariant Texture Retrieval", ICPR 2006.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from sidelight.arrays import Floats, Ints
from sidelight.batch import Images, OnSkip, measure
from sidelight.errors import TrainingError
from sidelight.evaluation.trials import Photos, Trial
from sidelight.features.views import Method, Views
from sidelight.photo import Photo
from sidelight.retrieval.distances import distance_matrix
from sidelight.retrieval.methods import get_method
from sidelight.runtime.cores import Progress

RECALL_DEPTHS = (88 / 81, 100 / 81)
"""Haindl and Vácha have 81 photos to a class, and report recall among the nearest 88 and 100."""

MOST_PAIRS = 10**7
"""Beyond this many pairs of photos, an evenly spaced sample of them are the queries."""


@dataclass(frozen=True)
class Described:
    """Each photo's views as an entry and as a query, by its position in the collection."""

    name: str
    method: Method
    rows: Mapping[int, tuple[Views, Views]]

    def distances(self, queries: Photos, entries: Photos) -> Floats:
        return distance_matrix(
            self.method,
            [self.rows[position][1] for position in queries.positions.tolist()],
            [self.rows[position][0] for position in entries.positions.tolist()],
        )


@dataclass(frozen=True)
class Ranking:
    """How well one method ranks a whole collection."""

    queries: int
    correct: float
    """The probability that the nearest reference is right, when each class's reference is drawn at random."""
    recall: dict[int, float]
    """By n: the share of a query's class among its n nearest photos, the query included."""
    trial: Trial
    """With each class's first photo as its reference."""


def describe_photos(name: str, images: Images, progress: Progress | None, on_skip: OnSkip | None) -> Described:
    method = get_method(name)
    return Described(name, method, dict(measure(partial(_views, method), images, progress=progress, on_skip=on_skip)))


def _views(method: Method, photo: Photo) -> tuple[Views, Views]:
    return method.both_views(photo) if method.both_views else (entry := method.entry_views(photo), entry)


def top_lit(photos: Photos, described: Described) -> Trial:
    """Each class's reference is its photo with the light nearest overhead; all the others are queries."""
    return _against(photos, [own[own.angles[:, 1].argmin(0, keepdims=True)] for own in photos.by_class()], described)


def one_reference(photos: Photos, described: Described) -> Ranking:
    trial = _against(photos, [own[np.array([0])] for own in photos.by_class()], described)
    _, classes, sizes = np.unique(photos.labels, return_inverse=True, return_counts=True)
    queries = np.flatnonzero(sizes[classes] > 1)
    queries = queries[np.linspace(0, len(queries) - 1, min(len(queries), MOST_PAIRS // len(photos) + 1), dtype=int)]
    depths = [round(share * int(sizes.max())) for share in RECALL_DEPTHS]
    correct, recall = [], []
    for query, distances in zip(queries, described.distances(photos[queries], photos), strict=True):
        own = classes == classes[query]
        # Ties go against the query, so that a method which tells nothing apart scores nothing.
        order = np.lexsort((own, distances))
        correct.append(chance_of_nearest(classes[order[order != query]], classes[query]))
        recall.append([own[order[:depth]].sum() / own.sum() for depth in depths])
    recalls = dict(zip(depths, np.mean(recall, axis=0).tolist(), strict=True))
    return Ranking(len(queries), float(np.mean(correct)), recalls, trial)


def best_ranking(rankings: Sequence[Ranking]) -> Ranking:
    return max(rankings, key=lambda ranking: ranking.correct)


def chance_of_nearest(ranked: Ints, own: int) -> float:
    """The probability that, of one photo drawn at random from each class, that of class `own` ranks first.

    `ranked` holds each photo's class, nearest first. Haindl and Vácha estimate this by sampling; this is exact.
    """
    by_class = np.argsort(ranked, kind="stable")
    remaining = np.empty(len(ranked))  # Of its class, from each photo onwards.
    remaining[by_class] = np.cumsum(np.bincount(ranked))[ranked[by_class]] - np.arange(len(ranked))
    # Passing a rival that is one of r remaining, the chance that its class has not yet been drawn falls by 1 / r.
    unbeaten = np.cumprod(np.where(ranked == own, 1, 1 - 1 / remaining))
    return float(unbeaten[ranked == own].mean())


def _against(photos: Photos, references: list[Photos], described: Described) -> Trial:
    if not 1 < len(references) < len(photos):
        raise TrainingError("it needs two classes, and two photos of one of them")
    is_reference = photos.among(references)
    trained, tested = photos[is_reference], photos[~is_reference]
    own = tested.labels[:, None] == trained.labels
    nearest = np.lexsort((own, described.distances(tested, trained)))[:, 0]
    return Trial(described.name, trained, tested, trained.labels[nearest])
