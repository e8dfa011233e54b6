"""The default search method: the cell statistics of four consecutive pyramid levels, through the learnt head.

One pass gives every scale (see `scales`). An indexed photo is stored at whole octaves and a query is tried at half
octaves, from its own pixels down to its frame as a thumbnail.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from math import prod, sqrt
from typing import NamedTuple

import numpy as np

from sidelight.arrays import Floats
from sidelight.features import scales
from sidelight.features.foreground.sample import require_size
from sidelight.features.jet.cells import cell_sums, row_steps
from sidelight.features.scales import LEVELS, SMALLEST_SIDE
from sidelight.features.signature.head import Head, shipped_parameters
from sidelight.features.signature.miniature import miniature
from sidelight.features.statistics import areas, statistics
from sidelight.features.views import Method, Miniature, Parameters, Views
from sidelight.photo import Photo

Parts = Sequence[tuple[slice, slice]]

ENTRY_FRAME, QUERY_FRAME = 180, 100
"""The least side to which a large photo is reduced. A query goes further, so as to meet small indexed photos."""
PART, MOST_PARTS = 512, 256
"""A large photo is also stored in squares of this side, so that a crop finds it."""
ENTRY_STEP, QUERY_STEP = 8, 4
"""The most between the rows that are read of a large photo. Longer steps miss too many of a smooth surface's specks."""
SCALE_TRUST, PART_TRUST = 0.98, 0.96
"""Other scales and parts are more chances to match by accident, so they must match a little better."""
DETAIL_POWER = 0.15
"""See `Method`. At 0.1, plain soil came near to being close to plain metal."""
ADDITIONS = {
    "layout": np.array(True),
    "material_lights": np.array([(135.0, 60.0), (255.0, 60.0), (15.0, 60.0)]),
    "any_way_gain": np.array(1.03),
}
"""The parameters that are not fitted. An index that lacks one goes on without it, so that all its entries are alike."""


def method(parameters: Parameters | None = None) -> Method:
    return _shipped() if parameters is None else Signature(Head.of(parameters), parameters).as_method()


@cache
def _shipped() -> Method:
    return method({**shipped_parameters("signature"), **ADDITIONS})


class ViewStatistics(NamedTuple):
    """A photo's statistics at several scales or in parts: the whole photo at its own scale first."""

    statistics: Floats
    """(views, LEVELS, names)."""
    trust: Floats
    sides: Floats
    parts: Parts = ()
    """Where the last views lie in the photo, if they are parts."""


def whole_statistics(photo: Photo, levels: int = LEVELS) -> Floats:
    """(levels, names), of the whole photo."""
    require_size(photo, SMALLEST_SIDE, "search")
    return statistics(cell_sums(photo, levels=levels, steps=row_steps(min(photo.area, PART**2), QUERY_STEP))[0, 0])


def entry_statistics(photo: Photo, most_parts: int = MOST_PARTS) -> ViewStatistics:
    """Of the views that an index stores: whole octaves, then the parts of a large photo."""
    return _of_entry(photo, _part_sums(photo, _entry_octaves(photo)[-1]), most_parts)


def query_statistics(photo: Photo) -> ViewStatistics:
    """Of the views that a query is tried at: half octaves."""
    octaves = _query_octaves(photo)
    return _at_scales(photo, whole_statistics(photo, scales.levels_needed(octaves[-1], depth=LEVELS)), octaves)


class _PartSums(NamedTuple):
    sums: Floats
    side: int
    whole: Floats
    """(levels, names) statistics."""


def _part_sums(photo: Photo, octaves: float) -> _PartSums:
    """With enough levels to reduce the photo by `octaves`."""
    require_size(photo, SMALLEST_SIDE, "search")
    levels = scales.levels_needed(octaves, depth=LEVELS)
    side = max(PART, 2**levels)
    sums = cell_sums(photo, cell=side, levels=levels, steps=row_steps(min(photo.area, side**2), ENTRY_STEP))
    return _PartSums(sums, side, statistics(sums.sum(axis=(0, 1))))


def _of_entry(photo: Photo, read: _PartSums, most_parts: int) -> ViewStatistics:
    sums, side, whole = read.sums, read.side, _at_scales(photo, read.whole, _entry_octaves(photo))
    cells = np.argwhere(areas(sums) > side**2 / 4)
    if len(cells) < 2:
        return whole
    cells = cells[np.linspace(0, len(cells) - 1, min(len(cells), most_parts)).round().astype(int)]
    return ViewStatistics(
        np.concatenate([whole.statistics, statistics(sums[cells[:, 0], cells[:, 1], :LEVELS])]),
        np.append(whole.trust, np.full(len(cells), PART_TRUST, np.float32)),
        np.append(whole.sides, np.full(len(cells), whole.sides[0])),
        [np.s_[top : top + side, left : left + side] for top, left in cells * side],
    )


def _entry_octaves(photo: Photo) -> list[float]:
    return _reductions(photo, ENTRY_FRAME, per_octave=1)


def _query_octaves(photo: Photo) -> list[float]:
    return _reductions(photo, QUERY_FRAME, per_octave=2)


def _reductions(photo: Photo, frame: int, per_octave: int) -> list[float]:
    most = scales.most_octaves(photo.shape, frame=frame, smallest_side=SMALLEST_SIDE)
    return scales.reductions(most, per_octave=per_octave)


def _at_scales(photo: Photo, pyramid: Floats, octaves: list[float]) -> ViewStatistics:
    trust = np.array([SCALE_TRUST if reduction else 1 for reduction in octaves], np.float32)
    sides = np.array([sqrt(prod(photo.shape)) / 2**reduction for reduction in octaves], np.float32)
    return ViewStatistics(scales.windows(pyramid, octaves, depth=LEVELS), trust, sides)


@dataclass(frozen=True)
class Signature:
    head: Head
    parameters: Parameters
    most_parts: int = MOST_PARTS
    detail_power: float = DETAIL_POWER

    def describe(self, photo: Photo) -> Floats:
        return np.asarray(self.vectors(photo, whole_statistics(photo)[None])[0])

    def entry_views(self, photo: Photo) -> Views:
        measured = entry_statistics(photo, self.most_parts)
        return self._as_entry(photo, measured, self.vectors(photo, measured.statistics, measured.parts))

    def query_views(self, photo: Photo) -> Views:
        measured = query_statistics(photo)
        return self._as_query(photo, measured, self.vectors(photo, measured.statistics), self._miniature(photo))

    def both_views(self, photo: Photo) -> tuple[Views, Views]:
        octaves = _query_octaves(photo)
        read = _part_sums(photo, octaves[-1])
        query, entry = _at_scales(photo, read.whole, octaves), _of_entry(photo, read, self.most_parts)
        vectors = self.vectors(photo, np.concatenate([query.statistics, entry.statistics]), entry.parts)
        stored = self._as_entry(photo, entry, vectors[len(octaves) :])
        return stored, self._as_query(photo, query, vectors[: len(octaves)], stored.miniature)

    def vectors(self, photo: Photo, views: Floats, parts: Parts = ()) -> Floats:
        """Of the statistics of some views, of which the last are `parts`."""
        return self.head.vectors(views, photo.has_colour)

    def _as_entry(self, photo: Photo, measured: ViewStatistics, vectors: Floats) -> Views:
        return self._views(photo, measured, vectors, self._miniature(photo))

    def _as_query(self, photo: Photo, measured: ViewStatistics, vectors: Floats, small: Miniature | None) -> Views:
        return self._views(photo, measured, vectors, small).also_any_way(self.head.any_way, self.head.any_way_gain)

    def _views(self, photo: Photo, measured: ViewStatistics, vectors: Floats, small: Miniature | None) -> Views:
        views = self.head.views(vectors, measured.trust, photo.has_colour)
        return Views(views.grey, views.colour, measured.sides, small)

    def _miniature(self, photo: Photo) -> Miniature | None:
        return miniature(photo) if "layout" in self.parameters else None

    def as_method(self) -> Method:
        close_grey, close_colour = self.parameters["close"].tolist()
        return Method(
            "dot",
            self.describe,
            self.entry_views,
            self.query_views,
            close_grey,
            close_colour,
            self.parameters,
            self.head.any_way,
            self.head.quarter_turns,
            self.parameters.get("material_lights"),
            self.both_views,
            self.detail_power,
        )
