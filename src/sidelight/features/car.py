"""The causal autoregressive field (CAR): a pixel depends on the neighbours that a raster scan has passed.

Y = γ Z + ε, where Y is a pixel of the gradient, Z its neighbours, γ the weights and ε white noise.

Source: Haindl and Vácha, "Illumination Invariant Texture Retrieval", ICPR 2006.
"""

import numpy as np
from numpy.typing import ArrayLike

from sidelight.arrays import Bools, Floats, Ints
from sidelight.errors import OptionError
from sidelight.features.papers.gram import solve_gram
from sidelight.features.papers.pyramid import gradient
from sidelight.features.papers.random_fields import (
    LEVELS,
    NEIGHBOURS,
    PRIOR,
    causal_offsets,
    field_gram,
    field_method,
    gradient_levels,
    gradient_parameters,
    prior_per_site,
    reach,
)
from sidelight.features.views import Method, Parameters
from sidelight.photo import Photo
from sidelight.runtime.jit import kernel

# On renders, 1 pair of different materials in 500 is nearer than these: see benchmarks/papers_accuracy.py.
CLOSE_GREY = 5.5
CLOSE_COLOUR = 5.6


def method(parameters: Parameters | None = None) -> Method:
    return field_method(car_features, parameters, close_grey=CLOSE_GREY, close_colour=CLOSE_COLOUR)


def car_features(
    photo: Photo, *, levels: int = LEVELS, neighbours: int = NEIGHBOURS, prior: float = PRIOR, recursive: bool = False
) -> Floats:
    """The CAR weights of a photo's multiscale gradient. Exposure and bit depth cancel; rotation and zoom do not.

    Args:
        photo: From `sidelight.batch.prepare`. Its brightness is used, without any masked pixels.
        levels: Of the Gaussian pyramid.
        neighbours: How many of the nearest earlier pixels predict each one, 1 to 14.
        prior: The weight of a zero-mean prior, as a share of the strongest gradient component's energy.
        recursive: Estimate pixel by pixel, as published. The weights are the same but for rounding, and slower to get.

    Returns:
        A flat (levels, 2, neighbours) array, with the gradient down the rows before that along them.

    Example:
        >>> from sidelight.batch import prepare
        >>> rock = prepare("sidelight-demo/test/rock.png")
        >>> np.allclose(car_features(rock), car_features(rock, recursive=True), atol=1e-4)
        True
    """
    if not recursive:
        return gradient_parameters(photo, levels, neighbours, prior, symmetric=False)
    pyramid = list(gradient_levels(photo, levels, neighbours, symmetric=False))
    per_site = prior_per_site(prior, np.array([level.moments for level in pyramid]))
    return np.concatenate(
        [
            RecursiveCar(neighbours=neighbours, precision=per_site * level.sites.sum()).update(component, level.sites)
            for level in pyramid
            for component in gradient(level.plane)
        ]
    )


def estimate_car(field: Floats, *, neighbours: int = NEIGHBOURS, precision: float = 1.0) -> Floats:
    """The Bayesian estimate of a field's weights, in one pass.

    Args:
        field: (H, W), finite, with a mean of zero.
        neighbours: How many of the nearest earlier pixels predict each one, 1 to 14.
        precision: Of the zero-mean prior: the noise's variance over that of a weight.

    Returns:
        The posterior mean of the weight of each of `causal_offsets(neighbours)`: left, above, and so on.

    Example:
        >>> walks_to_the_right = np.random.default_rng(0).standard_normal((64, 64)).cumsum(axis=1)
        >>> np.abs(estimate_car(walks_to_the_right, neighbours=2)).round(1).tolist()
        [1.0, 0.0]
    """
    return solve_gram(field_gram(field, neighbours, symmetric=False), precision)


class RecursiveCar:
    """The estimate of `estimate_car`, updated pixel by pixel as rows arrive, say from a line-scan camera.

    Args:
        neighbours: How many of the nearest earlier pixels predict each one, 1 to 14.
        precision: Of the zero-mean prior, above zero: the noise's variance over that of a weight.

    Example:
        >>> field, recursion = np.random.default_rng(0).standard_normal((64, 64)), RecursiveCar()
        >>> weights = [recursion.update(row) for row in field]
        >>> np.allclose(weights[-1], estimate_car(field), atol=1e-5)
        True
    """

    def __init__(self, *, neighbours: int = NEIGHBOURS, precision: float = 1.0) -> None:
        if not precision > 0:
            raise OptionError(f"the recursion starts from the prior, whose precision must be positive, not {precision}")
        self._offsets = causal_offsets(neighbours)
        self._weights = np.zeros(neighbours)
        self._covariance = np.eye(neighbours) / precision
        self._recent: list[Floats] = []

    def update(self, rows: ArrayLike, sites: ArrayLike = True) -> Floats:
        """Take the field's next row, or next (n, W) rows, and give the estimate from all the rows so far.

        `sites`, of the same shape, is false at pixels that may serve as neighbours but are not to be predicted.
        """
        new, margin = np.atleast_2d(np.asarray(rows, float)), reach(self._offsets)
        if new.ndim != 2 or any(len(row) != new.shape[1] for row in self._recent) or not np.isfinite(new).all():
            raise OptionError("the rows of a field must be finite, and all of one length")
        field = np.vstack([*self._recent, new])
        counted = np.zeros(field.shape, bool)
        counted[len(self._recent) :] = sites
        _absorb(field, counted, np.array(self._offsets), margin, self._weights, self._covariance)
        self._recent = list(field[-margin:].copy())
        return self._weights.copy()


@kernel
def _absorb(field: Floats, sites: Bools, offsets: Ints, margin: int, weights: Floats, covariance: Floats) -> None:
    """Sherman and Morrison's update of the posterior, for each site whose neighbours are all in `field`."""
    count = len(offsets)
    neighbours, gain = np.empty(count), np.empty(count)
    for row in range(margin, field.shape[0]):
        for column in range(margin, field.shape[1] - margin):
            if not sites[row, column]:
                continue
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
