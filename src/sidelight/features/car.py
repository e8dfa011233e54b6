"""Haindl and Vácha's causal autoregressive field: a pixel depends on the neighbours that a raster scan has passed."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sidelight.arrays import Floats, Ints
from sidelight.errors import OptionError
from sidelight.features.planes import channelwise_method
from sidelight.features.random_fields import (
    LEVELS,
    NEIGHBOURS,
    causal_offsets,
    gradient_parameters,
    interior,
    lagged_gram,
    reach,
    solve_gram,
)
from sidelight.features.views import Method
from sidelight.jit import kernel
from sidelight.photo import Photo

CLOSE_GREY = 5.0
CLOSE_COLOUR = 5.0


def method(parameters: Mapping[str, NDArray[Any]] | None = None) -> Method:
    parameters = parameters or {"levels": np.array(LEVELS), "neighbours": np.array(NEIGHBOURS)}
    return channelwise_method(car_features, parameters, close_grey=CLOSE_GREY, close_colour=CLOSE_COLOUR)


def car_features(photo: Photo, *, levels: int = LEVELS, neighbours: int = NEIGHBOURS) -> Floats:
    """CAR parameters of the brightness's multiscale gradient, (levels × 2 × neighbours,). Exposure cancels."""
    return gradient_parameters(photo, levels, neighbours, symmetric=False)


def estimate_car(field: Floats, *, neighbours: int = NEIGHBOURS, prior: float = 1.0) -> Floats:
    """The Bayesian estimate of a zero-mean field's weights, one for each of `causal_offsets`, in one pass.

    It is the posterior mean under a zero-mean prior whose precision is `prior` over the noise variance.
    """
    offsets = causal_offsets(neighbours)
    sites = interior(field.shape, reach(offsets))
    return solve_gram(lagged_gram(np.ascontiguousarray(field, np.float32), sites, offsets, symmetric=False), prior)


class RecursiveCar:
    """The estimate of `estimate_car`, updated pixel by pixel as rows arrive, say from a line-scan camera."""

    def __init__(self, *, neighbours: int = NEIGHBOURS, prior: float = 1.0) -> None:
        if not prior > 0:
            raise OptionError(f"the recursion starts from the prior, which must be positive, not {prior}")
        self._offsets = causal_offsets(neighbours)
        self._weights = np.zeros(neighbours)
        self._covariance = np.eye(neighbours) / prior
        self._recent: list[Floats] = []

    def update(self, rows: ArrayLike) -> Floats:
        """Take the field's next row, or next (n, W) rows, and give the estimate from all the rows so far."""
        new, margin = np.atleast_2d(np.asarray(rows, float)), reach(self._offsets)
        if new.ndim != 2 or any(len(row) != new.shape[1] for row in self._recent) or not np.isfinite(new).all():
            raise OptionError("the rows of a field must be finite, and all of one length")
        field = np.vstack([*self._recent, new])
        _absorb(field, np.array(self._offsets), margin, self._weights, self._covariance)
        self._recent = list(field[-margin:].copy())
        return self._weights.copy()


@kernel
def _absorb(field: Floats, offsets: Ints, margin: int, weights: Floats, covariance: Floats) -> None:
    """Sherman and Morrison's update of the posterior, for each pixel whose neighbours are all in `field`."""
    count = len(offsets)
    neighbours, gain = np.empty(count), np.empty(count)
    for row in range(margin, field.shape[0]):
        for column in range(margin, field.shape[1] - margin):
            surprise, spread = field[row, column], 1.0
            for i in range(count):
                neighbours[i] = field[row - offsets[i, 0], column - offsets[i, 1]]
                surprise -= weights[i] * neighbours[i]
            for i in range(count):
                gain[i] = 0
                for j in range(count):
                    gain[i] += covariance[i, j] * neighbours[j]
                spread += neighbours[i] * gain[i]
            for i in range(count):
                weights[i] += gain[i] * surprise / spread
                for j in range(count):
                    covariance[i, j] -= gain[i] * gain[j] / spread
