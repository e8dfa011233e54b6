"""The default search method: the cell statistics of four consecutive pyramid levels, through the learnt head.

Sliding that window up by one level is the same photo from twice as far, so one pass gives every scale. An indexed photo
is stored at whole octaves and a query is tried at half octaves, from its own pixels down to its frame as a thumbnail.
"""

from dataclasses import dataclass
from functools import cache
from math import log2, sqrt

import numpy as np

from sidelight.arrays import Floats
from sidelight.features.cells import cell_sums
from sidelight.features.head import Head, Parameters, shipped_parameters
from sidelight.features.sample import require_size
from sidelight.features.statistics import statistics
from sidelight.features.views import Method, Views
from sidelight.photo import Photo

LEVELS = 4
SMALLEST_SIDE = 32
"""Leaves 4 × 4 pixels at the last level."""
ENTRY_FRAME, QUERY_FRAME = 180, 100
"""The least side to which a large photo is reduced. A query goes further, so as to meet small indexed photos."""
PART, MOST_PARTS = 512, 128
"""A large photo is also stored in squares of this side, or of larger ones where they would be too many."""
SCALE_TRUST, PART_TRUST = 0.98, 0.96
"""Other scales and parts are more chances to match by accident, so they must match a little better."""


def method(parameters: Parameters | None = None) -> Method:
    if parameters is None:
        return _shipped()
    signature = Signature(Head.of(parameters))
    close_grey, close_colour = parameters["close"].tolist()
    return Method(
        "dot", signature.describe, signature.entry_views, signature.query_views, close_grey, close_colour, parameters
    )


@cache
def _shipped() -> Method:
    return method(shipped_parameters("signature"))


def whole_statistics(photo: Photo, levels: int = LEVELS) -> Floats:
    """(levels, names), of the whole photo."""
    require_size(photo, SMALLEST_SIDE, "search")
    return statistics(cell_sums(photo, levels=levels)[0, 0])


def part_side(photo: Photo) -> int:
    side = PART
    while photo.shape[0] * photo.shape[1] > MOST_PARTS * side**2:
        side *= 2
    return side


@dataclass(frozen=True)
class Signature:
    head: Head

    def describe(self, photo: Photo) -> Floats:
        return np.asarray(self.head.vectors(whole_statistics(photo)[None], photo.has_colour)[0])

    def entry_views(self, photo: Photo) -> Views:
        require_size(photo, SMALLEST_SIDE, "search")
        octaves = int(_octaves(photo, ENTRY_FRAME))
        side = max(part_side(photo), 2 ** (LEVELS + octaves))
        sums = cell_sums(photo, cell=side, levels=LEVELS + octaves)
        cells = sums.reshape(-1, *sums.shape[2:])
        levels = statistics(cells.sum(axis=0))
        windows = [levels[octave : octave + LEVELS] for octave in range(octaves + 1)]
        trust = [1] + [SCALE_TRUST] * octaves
        parts = cells[cells[:, 0, 0] > side**2 / 4, :LEVELS]
        if len(parts) > 1:
            windows.extend(statistics(parts))
            trust += [PART_TRUST] * len(parts)
        vectors = self.head.vectors(np.array(windows), photo.has_colour)
        return self.head.entry_views(vectors, np.array(trust, np.float32), photo.has_colour)

    def query_views(self, photo: Photo) -> Views:
        steps = int(2 * _octaves(photo, QUERY_FRAME))
        levels = whole_statistics(photo, LEVELS + (steps + 1) // 2)
        # Halfway between two windows matches as well as a resampled photo does, and costs nothing.
        windows = [(levels[step // 2 :][:LEVELS] + levels[(step + 1) // 2 :][:LEVELS]) / 2 for step in range(steps + 1)]
        vectors = self.head.vectors(np.array(windows), photo.has_colour)
        return self.head.query_views(vectors, np.array([1] + [SCALE_TRUST] * steps, np.float32), photo.has_colour)


def _octaves(photo: Photo, frame: int) -> float:
    """How far to reduce the photo: to `frame`, and by at least an octave, but never below the smallest side."""
    to_frame = log2(sqrt(photo.shape[0] * photo.shape[1]) / frame)
    return max(0, min(max(1, to_frame), log2(min(photo.shape) / SMALLEST_SIDE)))
