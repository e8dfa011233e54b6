"""How each window of a photo differs from the median window of that same photo, at several scales.

Whatever the light does to the whole surface cancels, and no feature has a direction, so a turn cancels too.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from sidelight.arrays import Bools, Floats
from sidelight.features.jet.arithmetic import Pointer, address, least, most
from sidelight.features.local.cells import Cells, LevelPair
from sidelight.features.local.contrast import CHROMA, GREY, ChromaSums, GreySums
from sidelight.runtime.jit import kernel, routine

RIDGES = 4
GRADIENTS = np.s_[:2]
"""The texture features that are the log mean gradient, at the two levels that the ridges are found at."""
SURROUND = 3
"""A window's brightness and colour are compared with those this many cells around, so uneven light cancels."""
RIM = (3, 2)
"""How many cells from the surface's edge count as its rim: at the finest scale, and at the others."""
FLAT_SHARE = 0.3
"""Of the median contrast, added inside each logarithm. Without it a burnt-out spot would outweigh every defect."""
LEAST_CONTRAST = 3e-4
"""Under what rounding to 8 bits leaves."""
SAMPLE = 600
"""About this many windows settle a median."""


@dataclass(frozen=True)
class Deviations:
    """One scale of a photo. The last axis of each array runs over its windows."""

    texture: Floats
    """(features, windows): contrast, brightness and then any colour, less their medians."""
    median: Floats
    spread: Floats
    """(features,): those medians, and the robust standard deviation of each feature over this photo."""
    ridges: Floats
    """(RIDGES, windows): the log strength of the strongest bright and dark line at two widths, less the median."""
    rim: Bools
    """Whether the window is near the edge of the surface."""
    cells: Bools
    """(cell rows, cell columns), true at the middle of each window, in the windows' order."""


def deviations(pairs: Sequence[LevelPair]) -> list[Deviations]:
    """The windows at each of a photo's `cell_scales`. A mask may leave a scale, and those after it, with none."""
    scales = []
    for scale, (fine, coarse) in enumerate(pairs):
        cells = (fine.sums[0] > 0) & (coarse.sums[0] > 0)
        if not cells.any():
            break
        scales.append(_compare(fine, coarse, cells, RIM[scale > 0]))
    return scales


def outlying(rows: Floats, count: float) -> Floats:
    """(rows, 1): what lies `count` deviations over each row's median, judged by its lower half, which defects spare."""
    low, median = np.quantile(rows[:, :: rows.shape[1] // SAMPLE | 1], [0.16, 0.5], axis=1, keepdims=True)
    return np.asarray(median + count * (median - low))


def _compare(fine: Cells, coarse: Cells, cells: Bools, rim: int) -> Deviations:
    chosen = np.flatnonzero(cells)

    def around(values: Floats, reach: int, largest: bool = False) -> Floats:
        flat = _around(values, reach, largest).reshape(len(values), -1)
        return flat if len(chosen) == cells.size else flat.take(chosen, axis=1)

    sums = np.stack([around(level.sums, 1) for level in (fine, coarse)], axis=1)
    means = sums / sums[0]
    values = [1, *range(GREY, len(means), CHROMA)]
    surround = around(fine.sums[[0, *values]], SURROUND)
    texture = np.concatenate(
        [*_grey_features(means), means[values, 0] - surround[1:] / surround[0], *_colour_features(means)]
    )
    median = _medians(texture)
    texture -= median
    texture *= np.sqrt(sums[0, 0]) / (3 * fine.side)  # A window that the edge cuts short is noisier.
    spread = 1.48 * _medians(np.abs(texture))  # The factor makes it a Gaussian's standard deviation.
    ridges = np.log(1 + around(np.concatenate([fine.ridges, coarse.ridges]), 1, largest=True))
    on_rim = around(cells[None].astype(np.float32), rim)[0] < (2 * rim + 1) ** 2
    return Deviations(texture, median[:, 0], spread[:, 0], ridges - _medians(ridges), on_rim, cells)


def _grey_features(means: Floats) -> list[Floats]:
    """From the (sums, 2 levels, windows) means: five log contrasts, and how far each direction is from the usual."""
    grey = GreySums(*means[:GREY])
    energies = np.sqrt([grey.slope_energy, grey.bright_energy, grey.dark_energy])
    directions = np.array([grey.direction_x, grey.grid_x, grey.direction_y, grey.grid_y])
    directions /= grey.slope + LEAST_CONTRAST
    directions -= _medians(directions)
    directions *= directions
    return [*_logs(np.array([grey.slope, grey.grain, *energies])), *np.sqrt(directions[:2] + directions[2:])]


def _colour_features(means: Floats) -> Iterator[Floats]:
    """For each colour plane: its log contrast, and how well that follows the brightness."""
    for start in range(GREY, len(means), CHROMA):
        chroma = ChromaSums(*means[start : start + CHROMA])
        yield _logs(chroma.grain)
        yield chroma.grain_with_brightness / (chroma.grain + LEAST_CONTRAST)


def _logs(contrasts: Floats) -> Floats:
    return np.asarray(np.log(contrasts + (FLAT_SHARE * _medians(contrasts) + LEAST_CONTRAST)))


def _medians(rows: Floats) -> Floats:
    """Along the last axis, which is kept. The step is odd, so that it seldom keeps to a few columns of the photo."""
    sample = np.sort(rows[..., :: rows.shape[-1] // SAMPLE | 1])
    return sample[..., sample.shape[-1] // 2, None]


def _around(values: Floats, reach: int, largest: bool) -> Floats:
    """The sum over the square that runs `reach` cells each way from each cell; or its largest value, or 0."""
    joined = np.zeros(values.shape, np.float32)
    _join_around(
        np.ascontiguousarray(values), reach, largest, joined, np.empty(values.shape[2] + 2 * reach, np.float32)
    )
    return joined


@kernel
def _join_around(values: Floats, reach: int, largest: bool, joined: Floats, spare: Floats) -> None:
    (count, rows, columns), line = values.shape, address(spare, 0)
    for index in range(count):
        for row in range(rows):
            for x in range(columns + 2 * reach):
                line[x] = 0
            for other in range(most(row - reach, 0), least(row + reach + 1, rows)):
                _join(address(line, reach), address(values, (index * rows + other) * columns), columns, largest)
            for shift in range(2 * reach + 1):
                _join(address(joined, (index * rows + row) * columns), address(line, shift), columns, largest)


@routine
def _join(total: Pointer, values: Pointer, count: int, largest: bool) -> None:
    for x in range(count):
        total[x] = most(total[x], values[x]) if largest else total[x] + values[x]
