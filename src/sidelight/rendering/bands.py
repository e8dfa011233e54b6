"""Maps that are worked out a band of rows at a time. As floats, those of a large material would fill the memory."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sidelight.arrays import Floats

BAND_PIXELS = 2**17
"""The floats of this many pixels stay in the processor's cache."""


@dataclass(frozen=True)
class Rows:
    """A float32 map that works out the rows that it is sliced for."""

    shape: tuple[int, ...]
    make: Callable[[slice], Floats]
    """Given a slice whose start and stop lie within the map."""
    nbytes: int = 0
    """The memory that it holds of its own, as an array's."""

    def __getitem__(self, band: slice) -> Floats:
        return self.make(slice(*band.indices(self.shape[0])[:2]))


Map = Floats | Rows


def bands(shape: tuple[int, ...]) -> list[slice]:
    """Slices that cover the rows of a map, from the top."""
    rows = -(-BAND_PIXELS // shape[1])
    return [slice(top, min(top + rows, shape[0])) for top in range(0, shape[0], rows)]


def whole(source: Map) -> Floats:
    """All of a map, in a new array."""
    array = np.empty(source.shape, np.float32)
    for band in bands(source.shape):
        array[band] = source[band]
    return array


def mean(source: Map) -> float:
    """The mean of an (H, W) map."""
    return sum(float(source[band].sum()) for band in bands(source.shape)) / (source.shape[0] * source.shape[1])


def derived(function: Callable[..., Floats], *sources: Map, channels: tuple[int, ...] = ()) -> Rows:
    """The map that `function` makes of others. It sees a row more on each side of a band, so it may take slopes."""

    def make(band: slice) -> Floats:
        top = max(band.start - 1, 0)
        return function(*(source[top : band.stop + 1] for source in sources))[band.start - top : band.stop - top]

    return Rows((*sources[0].shape[:2], *channels), make)


def patched(source: Map, window: tuple[slice, slice], patch: Floats) -> Rows:
    """A map with `patch` in place of some of its rows and columns."""
    top = window[0].start

    def make(band: slice) -> Floats:
        rows, first, last = source[band], max(band.start, top), min(band.stop, top + len(patch))
        if first < last:
            rows = rows.copy()
            rows[first - band.start : last - band.start, window[1]] = patch[first - top : last - top]
        return rows

    return Rows(source.shape, make)
