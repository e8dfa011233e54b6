"""How far photos are from a query, exactly."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sidelight.arrays import Bools, Floats, Ints
from sidelight.features.signature.miniature import turned_layouts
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
"""Unrelated layouts seldom correlate above LAYOUT_CHANCE, and SAME_LAYOUT is taken for the very same piece."""
MOST_BONUS = 0.5
"""The share of the distance that the same layout takes off. The rest still tells colours apart."""
TURN_REACH = 1.25
"""To save time, a view is tried turned only if it is within so many times the limit of `close` as it is."""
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
class ViewTable:
    """The views of several photos in one matrix."""

    vectors: Floats
    starts: Ints
    """The first row of each photo."""
    excess: Floats
    """Of each view's side."""
    layouts: Floats | None
    """Of each photo. None unless every photo has one."""

    @classmethod
    def of(cls, photos: Sequence[Views], vectors: Sequence[Floats]) -> "ViewTable":
        """From the grey or the colour `vectors` of each photo."""
        if not photos:
            return cls(np.empty((0, 0), np.float32), np.empty(0, int), np.empty(0), None)
        layouts = [photo.miniature.layout for photo in photos if photo.miniature is not None]
        return cls(
            np.concatenate(vectors, dtype=np.float32),
            np.cumsum([0, *map(len, vectors)])[:-1],
            _excess(np.concatenate(list(map(_sides, photos)), dtype=np.float32)),
            np.array(layouts) if len(layouts) == len(photos) else None,
        )

    def distances(self, method: Method, query: Views, vectors: Floats) -> Floats:
        """For each photo, the distance between its view and the nearest of the query's grey or colour `vectors`."""
        if not len(self.starts):
            return np.empty(0)
        vectors = np.ascontiguousarray(vectors, np.float32)
        per_view = _nearest_l1(vectors, self.vectors) if method.metric == "l1" else self._dots(method, query, vectors)
        return np.asarray(np.minimum.reduceat(per_view, self.starts).astype(np.float64).clip(min=0))

    def _dots(self, method: Method, query: Views, vectors: Floats) -> Floats:
        """The distance of each view, with the query turned by quarters where that clearly brings it nearer.

        A small photo's pose is partly chance, so that some turn often fits a stranger better. So a turn must divide
        the distance by 1 + `PLAIN_SIDE` / the query's side, which is 2 at most.
        """
        stretch = query_stretches(method, query)
        distances = _nearest_dot(vectors, stretch, self.vectors)
        turns = np.zeros(len(distances), int)
        if method.quarter_turns and len(near := np.flatnonzero(distances < TURN_REACH * method.close_grey)):
            turned = _nearest_dot(method.quarter_turns(vectors), stretch, self.vectors[near])
            least = turned.min(axis=0)
            if (clear := (1 + PLAIN_SIDE / max(_sides(query)[0], PLAIN_SIDE)) * least < distances[near]).any():
                distances[near[clear]], turns[near[clear]] = least[clear], 1 + turned[:, clear].argmin(axis=0)
        if query.miniature is not None and self.layouts is not None:
            correlations = (self.layouts @ turned_layouts(query.miniature.layout).T)[self._owners, turns]
            distances *= np.interp(correlations, (LAYOUT_CHANCE, SAME_LAYOUT), (1, 1 - MOST_BONUS))
        return np.asarray(distances * np.exp(np.float32(method.detail_power) * self.excess))

    @cached_property
    def _owners(self) -> Ints:
        """The photo of each view."""
        return np.arange(len(self.starts)).repeat(np.diff(self.starts, append=len(self.vectors)))


@dataclass(frozen=True)
class Gallery:
    """Photos laid out for a scan."""

    grey: ViewTable
    colour: ViewTable
    """Of the photos that have colour."""
    has_colour: Bools
    lightness: Floats
    """NaN for all but materials."""

    @classmethod
    def of(cls, entries: Sequence[Views]) -> "Gallery":
        colours = [entry.colour for entry in entries if entry.colour is not None]
        return cls(
            ViewTable.of(entries, [entry.grey for entry in entries]),
            ViewTable.of([entry for entry in entries if entry.colour is not None], colours),
            np.array([entry.colour is not None for entry in entries], bool),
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
    """The distance to each photo of the galleries, in order, and the method's `close` distance for this query."""
    distances, close = _by_views(method, query, galleries)
    distances *= np.concatenate([gallery.handicap(query) for gallery in galleries])
    if query.lightness is not None:
        gaps = np.nan_to_num(np.concatenate([gallery.lightness for gallery in galleries]) - query.lightness)
        distances += close * (gaps / LIGHTNESS_LIMIT) ** 2
    return distances.round(DECIMALS), close


def _by_views(method: Method, query: Views, galleries: Sequence[Gallery]) -> tuple[Floats, float]:
    def by_structure() -> Floats:
        return np.concatenate([gallery.grey.distances(method, query, query.grey) for gallery in galleries])

    has_colour = np.concatenate([gallery.has_colour for gallery in galleries])
    if query.colour is None or not has_colour.any():
        return by_structure(), float(method.close_grey)

    distances = np.empty(len(has_colour))
    distances[has_colour] = np.concatenate(
        [gallery.colour.distances(method, query, query.colour) for gallery in galleries]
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


def _nearest_dot(query: Floats, stretch: Floats, vectors: Floats) -> Floats:
    """For each of `vectors`, the least stretched 1 − a·b over the views of a (..., views, columns) query."""
    scores = (query * stretch[:, None]) @ vectors.T
    return np.asarray(np.subtract(stretch[:, None], scores, out=scores).min(axis=-2))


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
