"""How far photos are from a query, exactly."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sidelight.arrays import Bools, Floats, Ints
from sidelight.features.views import Method, Views
from sidelight.runtime.jit import kernel

GREY_HANDICAP = 1.05
"""A grey copy of a colour photo differs from it by rounding alone. This puts the copy second."""
DECIMALS = 6
"""What float32 resolves near 1. Rounding there makes equal photos tie."""
PLAIN_SIDE = 200
"""The `close` distances were set on photos of up to about this many pixels a side."""
SIZE_POWER = 0.2
"""A distance grows by this power of the larger photo's side: it has more views, each a chance to match by accident."""
LAYOUT_CHANCE, SAME_LAYOUT = 0.35, 0.5
"""Unrelated layouts seldom correlate above the first of these. The second is taken for the very same piece."""
MOST_BONUS = 0.5
"""The share of the distance that the same layout takes off. The rest still tells colours apart."""
LIGHTNESS_LIMIT = 0.3
"""Two materials whose colour maps differ by this much in sRGB are not close, however alike they are otherwise."""


def query_stretches(method: Method, query: Views) -> Floats:
    """What the distances from each of a query's views are multiplied by."""
    return np.asarray(np.exp(np.float32(method.detail_power) * _excess(_sides(query))))


def _sides(views: Views) -> Floats:
    return np.zeros(len(views.grey), np.float32) if views.sides is None else views.sides


def _excess(sides: Floats) -> Floats:
    """The logarithm of how many times too large each side is for the limits to hold as they are."""
    return np.log(np.maximum(sides / PLAIN_SIDE, 1), dtype=np.float32)


@dataclass(frozen=True)
class Stack:
    """The views of several photos in one matrix."""

    vectors: Floats
    starts: Ints
    """The first row of each photo."""
    excess: Floats
    """Of each view's side."""

    @classmethod
    def of(cls, photos: Sequence[tuple[Floats, Floats]]) -> "Stack":
        """From the vectors and the sides of each photo."""
        if not photos:
            return cls(np.empty((0, 0), np.float32), np.empty(0, int), np.empty(0))
        vectors, sides = (np.concatenate(column, dtype=np.float32) for column in zip(*photos, strict=True))
        return cls(vectors, np.cumsum([0, *(len(own) for own, _ in photos)])[:-1], _excess(sides))

    def distances(self, method: Method, query: Floats, stretch: Floats) -> Floats:
        """For each photo, the distance between its view and the query's view that are nearest to each other."""
        if not len(self.starts):
            return np.empty(0)
        query = np.ascontiguousarray(query, np.float32)
        if method.metric == "l1":
            per_view = _nearest_l1(query, self.vectors)
        else:
            scores = (query * stretch[:, None]) @ self.vectors.T
            per_view = np.subtract(stretch[:, None], scores, out=scores).min(axis=0)
            per_view *= np.exp(np.float32(method.detail_power) * self.excess)
        nearest: Floats = np.minimum.reduceat(per_view, self.starts).astype(np.float64).clip(min=0)
        return nearest


@dataclass(frozen=True)
class Gallery:
    """Photos laid out for a scan."""

    grey: Stack
    colour: Stack
    """Of the photos that have colour."""
    has_colour: Bools
    layouts: Floats | None
    """None unless every photo has one."""
    lightness: Floats
    """NaN for all but materials."""

    @classmethod
    def of(cls, entries: Sequence[Views]) -> "Gallery":
        layouts = [entry.miniature.layout for entry in entries if entry.miniature is not None]
        return cls(
            Stack.of([(entry.grey, _sides(entry)) for entry in entries]),
            Stack.of([(entry.colour, _sides(entry)) for entry in entries if entry.colour is not None]),
            np.array([entry.colour is not None for entry in entries], bool),
            np.array(layouts) if 0 < len(layouts) == len(entries) else None,
            np.array([entry.lightness for entry in entries], float),
        )

    def handicap(self, query: Views) -> Floats:
        """What each photo's distance is multiplied by for size. A query pays it for any photo smaller than itself."""
        if not len(self.has_colour):
            return np.empty(0)
        return np.asarray(np.exp(SIZE_POWER * np.maximum(self._largest_excess, _excess(_sides(query)).max())))

    @cached_property
    def _largest_excess(self) -> Floats:
        """Among each photo's views."""
        return np.maximum.reduceat(self.grey.excess, self.grey.starts)

    def bonus(self, query: Views) -> Floats:
        """The share of each photo's distance that goes because it is laid out like the query: the very same piece."""
        if query.miniature is None or self.layouts is None:
            return np.zeros(len(self.has_colour))
        agreement = (self.layouts @ query.miniature.layout - LAYOUT_CHANCE) / (SAME_LAYOUT - LAYOUT_CHANCE)
        return np.asarray(MOST_BONUS * agreement.clip(0, 1))


class Entry(NamedTuple):
    """A photo in an index."""

    id: int
    name: str
    views: Views


class Candidates(NamedTuple):
    """Photos to scan for a query: their names, in the order of the galleries."""

    names: Sequence[str]
    galleries: Sequence[Gallery]


def scan(method: Method, query: Views, *galleries: Gallery) -> tuple[Floats, float]:
    """The distance to each photo of the galleries, in order, and the distance below which a photo is close."""
    distances, close = _by_views(method, query, galleries)
    distances *= np.concatenate([gallery.handicap(query) * (1 - gallery.bonus(query)) for gallery in galleries])
    if query.lightness is not None:
        gaps = np.nan_to_num(np.concatenate([gallery.lightness for gallery in galleries]) - query.lightness)
        distances += close * (gaps / LIGHTNESS_LIMIT) ** 2
    return distances.round(DECIMALS), close


def _by_views(method: Method, query: Views, galleries: Sequence[Gallery]) -> tuple[Floats, float]:
    stretch = query_stretches(method, query)

    def by_structure() -> Floats:
        return np.concatenate([gallery.grey.distances(method, query.grey, stretch) for gallery in galleries])

    has_colour = np.concatenate([gallery.has_colour for gallery in galleries])
    if query.colour is None or not has_colour.any():
        return by_structure(), float(method.close_grey)

    distances = np.empty(len(has_colour))
    distances[has_colour] = np.concatenate(
        [gallery.colour.distances(method, query.colour, stretch) for gallery in galleries]
    )
    if not has_colour.all():
        structure = by_structure()
        distances[~has_colour] = _place_grey(
            method, structure[~has_colour], structure[has_colour], distances[has_colour]
        )
    return distances, float(method.close_colour)


def distance_matrix(method: Method, queries: Sequence[Views], entries: Sequence[Views]) -> Floats:
    """(queries, entries): the distances that a search among `entries` gives."""
    gallery = Gallery.of(entries)
    return np.array([scan(method, query, gallery)[0] for query in queries]).reshape(len(queries), len(entries))


def similarity(distances: ArrayLike, close: float) -> Floats:
    """1 at no distance, 0.5 at `close`, and 0.06 at twice that."""
    return np.asarray(0.5 ** (np.divide(distances, close) ** 2))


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
