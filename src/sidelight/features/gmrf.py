"""Haindl and Vácha's Gaussian Markov random field: a pixel depends on its neighbours on all sides."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sidelight.arrays import Floats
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
from sidelight.photo import Photo

CLOSE_GREY = 5.0
CLOSE_COLOUR = 5.0


def method(parameters: Mapping[str, NDArray[Any]] | None = None) -> Method:
    parameters = parameters or {"levels": np.array(LEVELS), "neighbours": np.array(NEIGHBOURS)}
    return channelwise_method(gmrf_features, parameters, close_grey=CLOSE_GREY, close_colour=CLOSE_COLOUR)


def gmrf_features(photo: Photo, *, levels: int = LEVELS, neighbours: int = NEIGHBOURS) -> Floats:
    """GMRF parameters of the brightness's multiscale gradient, (levels × 2 × neighbours,). Exposure cancels."""
    return gradient_parameters(photo, levels, neighbours, symmetric=True)


def estimate_gmrf(field: Floats, *, neighbours: int = NEIGHBOURS) -> Floats:
    """The maximum pseudo-likelihood weights of a zero-mean field: one for each of `causal_offsets` and its opposite.

    The product of the Gaussian conditional densities is greatest at the least-squares weights.
    """
    offsets = causal_offsets(neighbours)
    sites = interior(field.shape, reach(offsets))
    return solve_gram(lagged_gram(np.ascontiguousarray(field, np.float32), sites, offsets, symmetric=True), prior=0)
