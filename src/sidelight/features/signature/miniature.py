"""A photo reduced to 32 × 32, and the layout that tells the very same piece from other pieces of its surface.

Edges and rough patches stay where they are when the light moves, so the layout is mostly a map of gradient strength.
A map of brightness adds the print. Each loses its best-fitting quadratic, which is what a near lamp or a lens leaves.
"""

from functools import lru_cache

import numpy as np

from sidelight.arrays import Floats, Pixels
from sidelight.features.foreground.sample import solid_pixels
from sidelight.features.jet.arithmetic import address, f32
from sidelight.features.jet.cells import OFFSET
from sidelight.features.views import Miniature
from sidelight.photo import LUMA, Photo
from sidelight.runtime.jit import kernel

SIDE, CELLS = 32, 8
"""Of the miniature and of the layout's maps. Finer maps follow the shadows, and coarser ones agree by chance."""
SHARES = (2 / 3, 1 / 3)
"""Of gradient strength and of brightness in the layout's squared length."""
LEAST_STRENGTH = 1e-3
"""Added inside the logarithm: about what rounding to 8 bits leaves of a plain cell."""


def _detrending() -> Floats:
    """The matrix that takes its best-fitting quadratic out of a map."""
    y, x = np.indices((CELLS, CELLS)).reshape(2, -1)
    trends = np.linalg.qr(np.column_stack([x**0, x, y, x * x, x * y, y * y])).Q
    return np.asarray(np.eye(CELLS**2) - trends @ trends.T, np.float32)


_DETREND = _detrending()
_SLOPE = np.gradient(np.pad(np.eye(SIDE, dtype=np.float32), [(1, 1), (0, 0)], "edge"), axis=0)[1:-1]
_POOL = np.eye(CELLS, dtype=np.float32).repeat(SIDE // CELLS, axis=1)
_MEAN = np.full(SIDE**2, 1 / SIDE**2, np.float32)
_QUARTER_TURNS = np.array(
    [np.rot90(np.arange(2 * CELLS**2).reshape(2, CELLS, CELLS), turns, axes=(1, 2)).ravel() for turns in range(4)]
)
_LUMA, _SHARES = np.array(LUMA, np.float32), np.array(SHARES, np.float32)


def turned_layouts(layout: Floats) -> Floats:
    """(4, columns): the layout of the photo as it is, and turned anticlockwise by 90°, 180° and 270°."""
    return np.asarray(layout[_QUARTER_TURNS])


def miniature(photo: Photo) -> Miniature:
    """Of the largest rectangle of surface, so that the outline of a sample is no part of it. Exposure cancels."""
    channels = Photo(solid_pixels(photo)).channels
    height, width, count = channels.shape
    rows = np.zeros((SIDE + 2, width * count), np.float32)
    _share_rows(channels, rows)
    (_, row_gains), (tents, _), inner = _tents(height), _tents(width), rows[1:-1]
    means = (tents @ (row_gains @ inner).reshape(width, count)).sum(axis=0)
    tone = (means / (SIDE**2 * photo.white)).repeat(3 // count)

    lines = (inner.reshape(-1, count) @ _LUMA).reshape(SIDE, width) if count == 3 else inner
    grey = (lines @ tents.T * row_gains[:, None]).ravel()
    logs = np.log(grey / (_MEAN @ grey + 1e-30) + OFFSET)
    logs = (logs - _MEAN @ logs).reshape(SIDE, SIDE)
    maps = _POOL @ np.array([np.sqrt((_SLOPE @ logs) ** 2 + (logs @ _SLOPE.T) ** 2), logs]) @ _POOL.T
    maps[0] = np.log1p(maps[0] / (LEAST_STRENGTH * (SIDE // CELLS) ** 2))
    maps = maps.reshape(2, -1) @ _DETREND
    maps *= np.sqrt(_SHARES / (np.vecdot(maps, maps) + 1e-6))[:, None]  # A plain map stays near 0.
    step = max(float(np.abs(logs).max()), 1e-30) / 127
    return Miniature(maps.ravel(), tone, width / height, step, np.rint(logs / step).astype(np.int8))


@lru_cache(maxsize=16)
def _tents(length: int) -> tuple[Floats, Floats]:
    """The (SIDE, length) weights that shrink a line, and what each row of them was multiplied by to add up to 1.

    Each pixel is shared between the two nearest of the miniature's, so a weave averages out.
    """
    places = (np.arange(length) + 0.5) * SIDE / length - 0.5
    shares = (1 - np.abs(places - np.arange(SIDE)[:, None])).clip(0).astype(np.float32)
    gains = 1 / (shares.sum(axis=1) + 1e-30)
    return shares * gains[:, None], gains


@kernel
def _share_rows(channels: Pixels, rows: Floats) -> None:
    """Add the photo's rows into the miniature's, by the shares of `_tents`. There is a spare row at each end."""
    height, length = channels.shape[0], rows.shape[1]
    for y in range(height):
        place = (y + 0.5) * SIDE / height + 0.5
        row = np.int64(place)
        line, upper, share = address(channels, y * length), address(rows, row * length), f32(place - row)
        for at in range(length):
            value = f32(line[at])
            upper[at] += (f32(1) - share) * value
            upper[at + length] += share * value
