"""Neighbouring cells mostly show the same surface: a Potts prior, with its posterior approximated by mean field.

For the prior in segmentation, see Tanaka and others, "Bayesian image segmentations by Potts prior and loopy belief
propagation", arXiv:1404.3012.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from sidelight.arrays import Bools, Floats, Ints


class Smoothing(NamedTuple):
    """A Potts prior over a Gaussian neighbourhood, which favours no direction of border."""

    reach: float
    """The neighbourhood's deviation, in cells."""
    agreement: float
    """How much cost a cell takes on to side with a whole neighbourhood."""
    most_cost: float
    """No cell counts more than this against a label, so that a knot or a highlight cannot outvote its region."""
    rounds: int

    def evidence(self, costs: Floats, coverage: Floats) -> Floats:
        """What (labels, rows, columns) negative log-likelihoods may count, given the share of surface in each cell."""
        return np.asarray(np.minimum(costs - costs.min(axis=0), self.most_cost) * coverage, np.float32)

    def beliefs(self, evidence: Floats, coverage: Floats) -> Floats:
        """Each label's probability at each cell, by mean field."""
        beliefs = softmax(-blur(evidence, self.reach))
        for _ in range(self.rounds):
            beliefs = softmax(self.pull(beliefs, coverage) - evidence)
        return beliefs

    def pull(self, beliefs: Floats, coverage: Floats) -> Floats:
        """The log-odds that each label gains at each cell from its neighbours' beliefs."""
        return self.agreement * blur(beliefs * coverage, self.reach)


def blur(planes: Floats, reach: float) -> Floats:
    """Over the last two axes. For grids as small as these, two matrix products are faster than a filter."""
    down, across = (_blur_matrix(length, reach) for length in planes.shape[-2:])
    return np.asarray(down @ planes @ across.T)


def likeliest(scores: Floats) -> Ints:
    """As `argmax` over the first axis, which NumPy does one cell at a time. Of equals, it gives the last."""
    labels = np.arange(len(scores), dtype=np.min_scalar_type(len(scores))).reshape(-1, *[1] * (scores.ndim - 1))
    return np.asarray(((scores == scores.max(axis=0)) * labels).max(axis=0))


def interior(regions: Ints) -> Bools:
    """The cells whose eight neighbours are all of their own region."""
    rows, columns = (np.arange(-1, length + 1).clip(0, length - 1) for length in regions.shape)
    padded = regions.take(rows, axis=0).take(columns, axis=1)
    across = (padded[:, :-2] == padded[:, 1:-1]) & (padded[:, 2:] == padded[:, 1:-1])
    return np.asarray(
        across[:-2] & across[1:-1] & across[2:] & (padded[:-2, 1:-1] == regions) & (padded[2:, 1:-1] == regions)
    )


def enlarged(grid: NDArray[Any], factor: int) -> NDArray[Any]:
    """Each entry of the last two axes as a square of `factor` entries a side."""
    return grid.repeat(factor, axis=-1).repeat(factor, axis=-2)


def doubled(planes: Floats) -> Floats:
    """On a grid twice as fine, over the last two axes, by linear interpolation."""
    down, across = (_doubling_matrix(length) for length in planes.shape[-2:])
    return np.asarray(down @ planes.astype(np.float32, copy=False) @ across.T)


@lru_cache(maxsize=16)
def _doubling_matrix(length: int) -> Floats:
    return np.asarray(
        ndimage.correlate1d(np.eye(length, dtype=np.float32).repeat(2, axis=0), [1 / 4, 1 / 2, 1 / 4], axis=0)
    )


@lru_cache(maxsize=16)
def _blur_matrix(length: int, reach: float) -> Floats:
    return np.asarray(ndimage.gaussian_filter1d(np.eye(length, dtype=np.float32), reach, axis=0, truncate=2.2))


def softmax(scores: Floats) -> Floats:
    # The floor keeps clear of subnormal numbers, which are very slow.
    odds = scores - scores.max(axis=0)
    np.exp(np.maximum(odds, -20, out=odds), out=odds)
    odds *= 1 / odds.sum(axis=0)
    return np.asarray(odds)
