"""How far photos are from a query, exactly."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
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

    @classmethod
    def of(cls, photos: Sequence[tuple[Floats, Floats]]) -> "ViewTable":
        """From the vectors and the sides of each photo."""
        if not photos:
            return cls(np.empty((0, 0), np.float32), np.empty(0, int), np.empty(0))
        vectors, sides = (np.concatenate(column, dtype=np.float32) for column in zip(*photos, strict=True))
        return cls(vectors, np.cumsum([0, *(len(own) for own, _ in photos)])[:-1], _excess(sides))

    def nearest(self, method: Method, query: Views, vectors: Floats) -> Floats:
        """(2, photos): how near each comes to the query's grey or colour `vectors`, and by how many quarter turns."""
        found = np.zeros((2, len(self.starts)))
        if not len(self.starts):
            return found
        vectors = np.ascontiguousarray(vectors, np.float32)
        if method.metric == "l1":
            per_view = _nearest_l1(vectors, self.vectors)
        else:
            stretch = query_stretches(method, query)
            per_view = _nearest_dot(vectors, stretch, self.vectors)
            if method.quarter_turns and len(near := np.flatnonzero(per_view < TURN_REACH * method.close_grey)):
                turned = _nearest_dot(method.quarter_turns(vectors), stretch, self.vectors[near])
                if (clear := _turn_margin(query) * turned.min(axis=0) < per_view[near]).any():
                    near, turned = near[clear], turned[:, clear]
                    per_view[near] = turned.min(axis=0)
                    found[1, self.starts.searchsorted(near, "right") - 1] = 1 + turned.argmin(axis=0)
            per_view *= np.exp(np.float32(method.detail_power) * self.excess)
        np.maximum(np.minimum.reduceat(per_view, self.starts), 0, out=found[0])
        return found


def _turn_margin(query: Views) -> float:
    """What a quarter turn must divide a distance by. A small photo's pose is partly chance, so some turn often fits."""
    return 1 + PLAIN_SIDE / max(float(_sides(query)[0]), PLAIN_SIDE)


@dataclass(frozen=True)
class Gallery:
    """Photos laid out for a scan."""

    grey: ViewTable
    colour: ViewTable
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
            ViewTable.of([(entry.grey, _sides(entry)) for entry in entries]),
            ViewTable.of([(entry.colour, _sides(entry)) for entry in entries if entry.colour is not None]),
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

    def bonus(self, query: Views, turns: Floats) -> Floats:
        """The share of each photo's distance that goes because it is laid out like the query: the very same piece.

        The query is tried upright, and at each photo's number of quarter `turns`.
        """
        if query.miniature is None or self.layouts is None:
            return np.zeros(len(self.has_colour))
        correlations = self.layouts @ query.miniature.layout
        if len(some := np.flatnonzero(turns)):
            turned = turned_layouts(query.miniature.layout)[turns[some].astype(int)]
            correlations[some] = np.maximum(correlations[some], np.vecdot(self.layouts[some], turned))
        return np.asarray(MOST_BONUS * ((correlations - LAYOUT_CHANCE) / (SAME_LAYOUT - LAYOUT_CHANCE)).clip(0, 1))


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
    (distances, turns), close = _by_views(method, query, galleries)
    ends = accumulate(len(gallery.has_colour) for gallery in galleries)
    for gallery, (start, end) in zip(galleries, pairwise([0, *ends]), strict=True):
        distances[start:end] *= gallery.handicap(query) * (1 - gallery.bonus(query, turns[start:end]))
    if query.lightness is not None:
        gaps = np.nan_to_num(np.concatenate([gallery.lightness for gallery in galleries]) - query.lightness)
        distances += close * (gaps / LIGHTNESS_LIMIT) ** 2
    return distances.round(DECIMALS), close


def _by_views(method: Method, query: Views, galleries: Sequence[Gallery]) -> tuple[Floats, float]:
    """`ViewTable.nearest` for all the galleries' photos, in colour where both have it; and the `close` distance."""

    def by_structure() -> Floats:
        return np.concatenate([gallery.grey.nearest(method, query, query.grey) for gallery in galleries], axis=1)

    has_colour = np.concatenate([gallery.has_colour for gallery in galleries])
    if query.colour is None or not has_colour.any():
        return by_structure(), float(method.close_grey)

    found = coloured = np.concatenate([each.colour.nearest(method, query, query.colour) for each in galleries], axis=1)
    if not has_colour.all():
        found = by_structure()
        found[0, ~has_colour] = _place_grey(method, found[0, ~has_colour], found[0, has_colour], coloured[0])
        found[:, has_colour] = coloured
    return found, float(method.close_colour)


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
