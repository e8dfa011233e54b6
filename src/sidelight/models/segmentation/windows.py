"""A small window around every cell of a photo, and what each costs as each class."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from sidelight.arrays import Floats, Ints
from sidelight.features.jet.cells import REGION_STEPS, cell_sums
from sidelight.features.scales import LEVELS, levels_needed
from sidelight.features.statistics import NAMES, areas, statistics, turned
from sidelight.models import stacks
from sidelight.models.hemisphere import HemisphereModel
from sidelight.models.hemisphere.lighting.light_model import LightModel
from sidelight.models.hemisphere.lighting.noise import TURNED_PIECE
from sidelight.models.hemisphere.lighting.response import light_terms
from sidelight.models.identity.recogniser import Appearance
from sidelight.models.student_t import StudentT, cost
from sidelight.photo import Photo

FEW_CELLS = 640
"""The finest grid is used if it has no more cells than this. Otherwise they are twice as wide."""
MOST_CELLS, LONGEST_SIDE = 32_768, 1024
"""Cells grow further until the grid is within these, which bounds the memory."""
NEIGHBOUR_WEIGHTS = 0.7, 0.25
"""A window is its cell, and the cells around it with this weight along each axis: on the finest grid, and on others."""
RANK = 10
"""So many of a class's own directions of noise tell windows apart nearly as well as all of them."""
BATCH = 256
"""Windows at a time, so that their statistics stay in cache."""
OUTLYING, LEAST_OUTLYING = 1.7, 1.0
"""A window is an outlier beyond so many times the better windows' distance, and this much for each statistic."""
STRANGE = 4.0
"""So many times further still, it is of no class."""
LEAST_STRANGER, FITTED_COST = 64**2, 40.0
"""So many pixels of outliers make a class of their own, which pays this much for having been fitted to the photo."""
HUES = [NAMES.index("redness"), NAMES.index("yellowness")]
HUE_SPREADS = [NAMES.index("r_spread"), NAMES.index("y_spread")]
CAST, WINDOW_SHARE = 0.05, 0.25
"""A window's hue strays by this deviation with the camera, and by this share of the variance between coarse pixels."""
HUE_WEIGHT = 8.0
"""The statistics' costs overstate their evidence, so that of the hue is raised to match."""


class Placement(NamedTuple):
    """A class, lying at some turn."""

    class_index: int
    turn: float


@dataclass(frozen=True)
class Windows:
    lighting: LightModel
    zoom: float
    cell: int
    area: float
    """So many unweighted pixels would be as noisy as a window."""
    sums: Floats
    """(rows, columns, levels, slots), of the cells alone."""
    whitened: Floats
    """(rows × columns, statistics)."""
    hue_costs: Floats
    """(classes, rows × columns), or zeros that broadcast to it where colour does not count."""

    @classmethod
    def of(cls, photo: Photo, model: HemisphereModel, zoom: float) -> "Windows":
        levels = levels_needed(max(zoom, 0), depth=LEVELS)
        is_coarse = photo.shape[0] * photo.shape[1] > FEW_CELLS * 4**levels
        cell, weight = 2 ** (levels + is_coarse), NEIGHBOUR_WEIGHTS[is_coarse]
        while photo.shape[0] * photo.shape[1] > MOST_CELLS * cell**2 or max(photo.shape) > LONGEST_SIDE * cell:
            cell *= 2
        sums = cell_sums(photo, cell=cell, levels=levels, steps=REGION_STEPS)
        pooled = _with_neighbours(_with_neighbours(sums.swapaxes(0, 1), weight).swapaxes(0, 1), weight)
        pooled = pooled.reshape(-1, *sums.shape[2:])
        parts = [
            (model.lighting.axes.whiten(each, zoom), each[:, 0, HUES]) for each in map(statistics, _batches(pooled))
        ]
        whitened, hues = map(np.concatenate, zip(*parts, strict=True))
        hue_costs = np.zeros((len(model.classes), 1), np.float32)
        if photo.has_colour and model.recogniser.has_colour:
            hue_costs = HUE_WEIGHT * _hues(model.recogniser.appearance).costs(hues)
            hue_costs -= hue_costs.min(axis=0)
        area = (cell * (1 + 2 * weight) ** 2 / (1 + 2 * weight**2)) ** 2
        return cls(model.lighting, zoom, cell, area, sums, whitened, hue_costs)

    @property
    def coverage(self) -> Floats:
        """(rows, columns): the share of each cell that is surface."""
        return areas(self.sums) / self.cell**2

    def marginal_costs(self) -> Floats:
        """(classes, rows, columns), under any light and at any turn."""
        marginals = self.lighting.responses.marginals
        if self.zoom:
            marginals = replace(marginals, means=self.lighting.axes.without_finest(marginals.means))
        costs = np.hstack([marginals.costs(part[:, : marginals.dimensions]) for part in _batches(self.whitened)])
        return self._on_grid(costs + self.hue_costs)

    def costs(self, placements: Sequence[Placement], tilt: float, slant: float) -> Floats:
        """(classes + 1, rows, columns) under one light, for sorted placements. The last is the cost of being none."""
        lighting, size = self.lighting, self.lighting.dimensions
        indices, turns = (np.array(column) for column in zip(*placements, strict=True))
        coefficients, variances, factors = lighting.expected(indices, TURNED_PIECE, self.area, self.zoom)
        largest = np.argsort(-(factors**2 @ (1 / variances)[..., None])[..., 0])[:, :RANK]
        factors = factors[np.arange(len(factors))[:, None], largest]
        lights = np.column_stack([tilt - turns, np.clip(slant, *lighting.responses.slants[indices].T)])
        rows, lying = np.concatenate([light_terms(lights)[:, None] @ coefficients, factors], axis=1), turns != 0
        if lying.any():
            rows[lying] = turned(rows[lying], lighting.axes.order, turns[lying, None])

        lit = StudentT.of(rows[:, 0], variances, rows[:, 1:])
        distances = np.hstack([lit.distances(part) for part in _batches(self.whitened)])
        costs = cost(distances, lit.log_determinants[:, None], size) + self.hue_costs[indices]
        best = costs.argmin(axis=0)
        by_class = np.minimum.reduceat(costs, np.unique(indices, return_index=True)[1])
        return self._on_grid(
            np.vstack([by_class, self._costs_of_none(lit, best, distances[best, np.arange(len(best))])])
        )

    def _costs_of_none(self, lit: StudentT, best: Ints, distances: Floats) -> Floats:
        """Given each window's best placement and its distance there.

        A window is of no class if it is far from all, or if it is more like the photo's other outliers: a stranger
        that is smooth can lie fairly near a class that is rough.
        """
        size, on_surface = lit.dimensions, self.coverage.ravel() > 0
        limit = max(OUTLYING * float(np.percentile(distances[on_surface], 25)), LEAST_OUTLYING * size)
        costs = cost(STRANGE * limit, lit.log_determinants, size)[best]
        outliers = on_surface & (distances > limit)
        # A class that wins mostly outliers already sets them apart, and a rival would only split their votes.
        outliers &= (np.bincount(best, outliers) < np.bincount(best, on_surface) / 2)[best]
        if np.count_nonzero(outliers) * self.cell**2 < LEAST_STRANGER:
            return costs
        nearest = stacks.take(lit, np.array([np.bincount(best[outliers]).argmax()]))
        stranger = replace(nearest, means=np.median(self.whitened[outliers], axis=0, keepdims=True))
        as_stranger = np.hstack([stranger.costs(part)[0] for part in _batches(self.whitened)]) + FITTED_COST
        return np.asarray(np.minimum(costs, as_stranger))

    def _on_grid(self, costs: Floats) -> Floats:
        return costs.reshape(-1, *self.sums.shape[:2])


def _hues(appearance: Appearance) -> StudentT:
    """Each class's mean redness and yellowness in a window."""
    photos = appearance.memory
    weights = photos.has_colour[:, None] / appearance.class_means(photos.has_colour).repeat(appearance.counts)[:, None]
    hues, within = photos.pyramids[:, 0, HUES], np.exp(photos.pyramids[:, LEVELS - 1, HUE_SPREADS])
    means = appearance.class_means(weights * hues)
    variances = appearance.class_means(weights * (hues**2 + WINDOW_SHARE * within)) - means**2 + CAST**2
    return StudentT.of(means, variances, np.zeros((len(means), 0, len(HUES)), np.float32))


def _with_neighbours(sums: Floats, weight: float) -> Floats:
    """Along the first axis."""
    pooled, shared = sums.copy(), weight * sums
    pooled[1:] += shared[:-1]
    pooled[:-1] += shared[1:]
    return pooled


def _batches(rows: Floats) -> list[Floats]:
    return [rows[start : start + BATCH] for start in range(0, len(rows), BATCH)]
