"""How even a whole part is, from its brightness, contrast and colour in a coarse grid of blocks.

A window is compared with the rest of its photo, so it cannot show what covers much of that photo. Blocks can. Exposure
cancels in each measure, and so does a light that falls off steadily across the part.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from sidelight.arrays import Bools, Floats
from sidelight.features.local.cells import Cells
from sidelight.features.local.contrast import CHROMA, GREY, GreySums
from sidelight.features.local.deviations import RIM

BLOCKS = 16
"""Each way, however long the part is, so that a share of either side is the same share of the blocks."""
OUTER_SHARE = 0.05
"""A patch must cover this share of the blocks to count. Smaller ones are left to the windows."""
EDGE_SHARE = 0.1
"""About this share of the blocks lie along a long edge."""
ABOUT_HALF = 0.56
"""Up to this share of a part, its darker or smoother side is taken for the odd one, as a shadow or a cover is."""
LEAST_SLOPE = 1e-3
"""About what rounding to 8 bits leaves."""
INKED_CELLS = 12
"""Print covers at least this many cells."""
_SLOPE = GreySums._fields.index("slope")


class Evenness(NamedTuple):
    """The first five say how far the outermost blocks lie from the median block, in log units."""

    darker: float
    lighter: float
    smoother: float
    rougher: float
    tinted: float
    step: float
    """Of brightness between neighbours, in the direction where such steps are least: streaks and grain make none."""
    split: float
    """How far the blocks fall into two levels of brightness with a gap between. Soft shading has none."""
    ink: float
    """The log contrast of the strongest marks."""
    ink_offset: float
    """How far from the part's middle those marks lie, in the part's radii of gyration."""
    prominence: float
    """Their log contrast over the surface's own."""


def evenness(cells: Cells) -> Evenness:
    """Of the finest cells of a part."""
    rows, columns = cells.sums.shape[1:]
    sums = _pooling(rows) @ _sums(cells) @ _pooling(columns).T
    filled = sums[0] > sums[0].max() / 2
    maps = _maps(sums, filled)
    (dark, middle, light), (smooth, usual, rough), (_, _, tinted) = _outer(maps[:, filled])
    step, split = _step(maps[0], filled), _split(maps[0, filled], (dark + light) / 2)
    return Evenness(middle - dark, light - middle, usual - smooth, rough - usual, tinted, step, split, *_ink(cells))


def odd_patches(cells: Cells, measure: str) -> Iterator[tuple[str, Bools]]:
    """The two sides that make one of the first five measures of `Evenness` large, each with the word for it.

    The part is split midway between its extremes, and the smaller side comes first.
    """
    sums, kind = _sums(cells), Evenness._fields.index(measure) // 2
    filled = sums[0] > 0
    values = ndimage.median_filter(_maps(sums, filled)[kind], 3)
    [(low, _, high)] = _outer(values[filled][None])
    lower = filled & (values <= (low + high) / 2)
    words = ("tinted", "tinted") if measure == "tinted" else Evenness._fields[2 * kind : 2 * kind + 2]
    sides = list(zip(words, (lower, filled & ~lower), strict=True))
    for word, side in sides if lower.sum() < ABOUT_HALF * filled.sum() else sides[::-1]:
        pieces = ndimage.label(side)[0]
        sizes = np.bincount(pieces[side], minlength=1)
        if side.any():
            yield word, side & (sizes >= sizes.max() / 4)[pieces]  # The rest are the surface's own specks.


@lru_cache(maxsize=16)
def _pooling(cells: int) -> Floats:
    """(blocks, cells): how much of each cell lies in each block."""
    ends = np.linspace(0, cells, min(cells, BLOCKS) + 1, dtype=np.float32)
    return np.diff((ends[:, None] - np.arange(cells, dtype=np.float32)).clip(0, 1), axis=0)


def _sums(cells: Cells) -> Floats:
    """The weight; and the sums of brightness, of slope, and of any colour planes."""
    return cells.sums[[0, 1, _SLOPE, *range(GREY, len(cells.sums), CHROMA)]]


def _maps(sums: Floats, filled: Bools) -> Floats:
    """(3, rows, columns): brightness less its steady slope, log contrast, and the distance from the usual colour."""
    brightness, slope, *colour = sums[1:] / np.maximum(sums[0], 1)
    for plane, inside in ((brightness, filled), (brightness.T, filled.T)):
        steps = (plane[1:] - plane[:-1])[inside[1:] & inside[:-1]]
        plane -= _quantile(steps, 0.5) * np.arange(len(plane), dtype=np.float32)[:, None]
    tint = sum((np.square(plane - _quantile(plane[filled], 0.5)) for plane in colour), np.zeros_like(slope))
    return np.array([brightness, np.log(slope + LEAST_SLOPE), np.sqrt(tint)])


def _outer(rows: Floats) -> list[list[float]]:
    """The low, median and high value of each row."""
    last = rows.shape[1] - 1
    return np.sort(rows)[:, [int(OUTER_SHARE * last), last // 2, last - int(OUTER_SHARE * last)]].tolist()  # type: ignore[no-any-return]


def _step(brightness: Floats, filled: Bools) -> float:
    inner, inside = brightness[1:-1, 1:-1], filled[1:-1, 1:-1]  # A bevel or a cut edge lies in the outermost blocks.
    inside = inside[1:, 1:] & inside[:-1, :-1] & inside[1:, :-1] & inside[:-1, 1:]
    steps = ((inner[1:, 1:] - inner[:-1, :-1]) + 1j * (inner[1:, :-1] - inner[:-1, 1:]))[inside] / np.sqrt(2)
    grain = np.angle(np.sum(steps**2 / (np.abs(steps) + 1e-9))) / 2
    return _quantile(np.abs((steps * np.exp(-1j * grain)).imag), 1 - EDGE_SHARE)


def _split(values: Floats, middle: float) -> float:
    """The distance between the two sides, less what their spreads would put between the halves of an even ramp."""
    low, high = values[values <= middle], values[values > middle]
    gap = _quantile(high, 0.25) - _quantile(low, 0.75)
    spreads = sum(_quantile(side, 0.75) - _quantile(side, 0.25) for side in (low, high))
    return max(0, gap - spreads / 2) if len(high) else 0


def _ink(cells: Cells) -> tuple[float, float, float]:
    filled = cells.sums[0] > cells.sums[0].max() / 2
    inner = ndimage.minimum_filter(filled, 2 * RIM[0] + 1, mode="constant")  # A cut edge is no mark.
    filled = inner if inner.any() else filled
    slopes = cells.sums[_SLOPE][filled] / cells.sums[0][filled] + LEAST_SLOPE
    usual, strong = _quantile(slopes, 0.5), _quantile(slopes, max(0.5, 1 - INKED_CELLS / len(slopes)))
    marks = (slopes - (usual + strong) / 2).clip(0, (strong - usual) / 2) + np.float32(1e-12)
    places = np.array(filled.nonzero(), np.float32)
    places -= places.mean(axis=1, keepdims=True)
    offset = np.hypot(*places @ marks) / marks.sum() / np.sqrt(2 * np.square(places).mean() + 1)
    return float(np.log(strong)), float(offset), float(np.log(strong / usual))


def _quantile(values: Floats, share: float) -> float:
    """Several times as quick as NumPy's on so few values, and 0 for none."""
    rank = int(share * len(values))
    return float(np.partition(values, rank)[rank]) if len(values) else 0.0
