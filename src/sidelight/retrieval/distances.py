"""How far photos are from a query, exactly."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sidelight.arrays import Bools, Floats, Ints
from sidelight.features.views import Method, Views
from sidelight.jit import kernel

GREY_HANDICAP = 1.05
"""A grey copy of a colour photo differs from it by rounding alone. This puts the copy second."""
DECIMALS = 6
"""What float32 resolves near 1. Rounding there makes equal photos tie."""


@dataclass(frozen=True)
class Stack:
    """The views of several photos in one matrix."""

    vectors: Floats
    starts: Ints
    """The first row of each photo."""

    @classmethod
    def of(cls, photos: Sequence[Floats]) -> "Stack":
        vectors = np.concatenate(photos, dtype=np.float32) if photos else np.empty((0, 0), np.float32)
        return cls(vectors, np.cumsum([0, *map(len, photos)])[:-1])

    def distances(self, metric: str, query: Floats) -> Floats:
        """For each photo, the distance between its view and the query's view that are nearest to each other."""
        if not len(self.starts):
            return np.empty(0)
        query = np.ascontiguousarray(query, np.float32)
        per_view = _nearest_l1(query, self.vectors) if metric == "l1" else 1 - (query @ self.vectors.T).max(axis=0)
        nearest: Floats = np.minimum.reduceat(per_view, self.starts).astype(np.float64).clip(min=0)
        return nearest


@dataclass(frozen=True)
class Gallery:
    """Photos laid out for a scan."""

    grey: Stack
    colour: Stack
    """Of the photos that have colour."""
    has_colour: Bools

    @classmethod
    def of(cls, entries: Sequence[Views]) -> "Gallery":
        return cls(
            Stack.of([entry.grey for entry in entries]),
            Stack.of([entry.colour for entry in entries if entry.colour is not None]),
            np.array([entry.colour is not None for entry in entries], bool),
        )


class Candidates(NamedTuple):
    """Photos to scan for a query: their names, in the order of the galleries."""

    names: Sequence[str]
    galleries: Sequence[Gallery]


def scan(method: Method, query: Views, *galleries: Gallery) -> tuple[Floats, float]:
    """The distance to each photo of the galleries, in order, and the distance below which a photo is close."""

    def by_structure() -> Floats:
        return np.concatenate([gallery.grey.distances(method.metric, query.grey) for gallery in galleries])

    has_colour = np.concatenate([gallery.has_colour for gallery in galleries])
    if query.colour is None or not has_colour.any():
        return by_structure().round(DECIMALS), float(method.close_grey)

    distances = np.empty(len(has_colour))
    distances[has_colour] = np.concatenate(
        [gallery.colour.distances(method.metric, query.colour) for gallery in galleries]
    )
    if not has_colour.all():
        structure = by_structure()
        distances[~has_colour] = _place_grey(
            method, structure[~has_colour], structure[has_colour], distances[has_colour]
        )
    return distances.round(DECIMALS), float(method.close_colour)


def distance_matrix(method: Method, queries: Sequence[Views], entries: Sequence[Views]) -> Floats:
    """(queries, entries): the distances that a search among `entries` gives."""
    gallery = Gallery.of(entries)
    return np.array([scan(method, query, gallery)[0] for query in queries]).reshape(len(queries), len(entries))


def similarity(distance: float, close: float) -> float:
    """1 at no distance, 0.5 at `close`, and 0.06 at twice that."""
    return float(0.5 ** ((distance / close) ** 2))


def _place_grey(method: Method, grey: Floats, rivals_grey: Floats, rivals_colour: Floats) -> Floats:
    """Grey photos' distances on the scale of the colour photos', their rivals.

    The two scales differ, but ranks carry over: a photo that k rivals beat by structure lands behind k rivals. It is
    never made to look closer than its structure says.
    """
    grey = grey * GREY_HANDICAP
    by_rank = np.interp(grey, np.sort(np.append(rivals_grey, 0)), np.sort(np.append(rivals_colour, 0)))
    beyond_all = (grey - rivals_grey.max()).clip(min=0)
    placed: Floats = np.maximum(by_rank + beyond_all, grey * method.close_colour / method.close_grey)
    return placed


@kernel
def _nearest_l1(query: Floats, vectors: Floats) -> Floats:
    nearest = np.empty(len(vectors), np.float32)
    for row in range(len(vectors)):
        for view in range(len(query)):
            distance = np.float32(0)
            for column in range(vectors.shape[1]):
                distance += abs(vectors[row, column] - query[view, column])
            if view == 0 or distance < nearest[row]:
                nearest[row] = distance
    return nearest
