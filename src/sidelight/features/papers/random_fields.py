"""What the CAR and GMRF models share: their neighbourhoods, and their fit to a photo's multiscale gradient.

Source: Haindl and Vácha, "Illumination Invariant Texture Retrieval", ICPR 2006.
"""

import sys
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from math import isqrt
from typing import NamedTuple

import numpy as np

from sidelight.arrays import Bools, Floats, Pixels
from sidelight.errors import OptionError, TooSmallError
from sidelight.features.foreground.sample import require_size
from sidelight.features.papers.gram import Offsets, lagged_grams, solve_gram
from sidelight.features.papers.planes import channelwise_method
from sidelight.features.papers.pyramid import gaussian_pyramid
from sidelight.features.views import Method, Parameters
from sidelight.photo import Photo

LEVELS = 4
NEIGHBOURS = 6
MOST_NEIGHBOURS = 14
"""The kernel keeps a sum for each pair of neighbours; beyond this, it takes too long to compile."""

PRIOR = 0.01
"""The weight of a prior that the parameters are zero, as a share of the gradient's energy.

It decides what the data leaves open, as across pure stripes, and steadies the few pixels of a coarse level.
"""

_SHIPPED = {"levels": np.array(LEVELS), "neighbours": np.array(NEIGHBOURS), "prior": np.array(PRIOR)}
"""The settings under the keys that an index stores them by. The keys never change."""


def field_method(
    features: Callable[..., Floats], parameters: Parameters | None, *, close_grey: float, close_colour: float
) -> Method:
    """The search method that compares `features`, with an index's stored settings or else the defaults."""
    stored = parameters or _SHIPPED
    describe = partial(
        features, levels=stored["levels"].item(), neighbours=stored["neighbours"].item(), prior=stored["prior"].item()
    )
    return channelwise_method(describe, stored, close_grey=close_grey, close_colour=close_colour)


@cache
def causal_offsets(count: int) -> Offsets:
    """The nearest `count` neighbours that precede a pixel. 2, 4, 6, 10, 12 and 14 complete a ring."""
    if not 1 <= count <= MOST_NEIGHBOURS:
        raise OptionError(f"a neighbourhood has 1 to {MOST_NEIGHBOURS} offsets, not {count}")
    span = range(-isqrt(count), isqrt(count) + 1)
    earlier = [(up, left) for up in span for left in span if (up, left) > (0, 0)]
    return tuple(sorted(earlier, key=lambda offset: offset[0] ** 2 + offset[1] ** 2)[:count])


@cache
def reach(offsets: Offsets) -> int:
    """How many rows or columns away the furthest neighbour is."""
    return max(abs(step) for offset in offsets for step in offset)


def field_gram(field: Floats, neighbours: int, *, symmetric: bool) -> Floats:
    """The Gram matrix of a pixel and its neighbours, over all pixels far enough from the field's border."""
    offsets = causal_offsets(neighbours)
    field, side = np.ascontiguousarray(field, np.float32), 2 * reach(offsets) + 1
    if field.ndim != 2 or min(field.shape) < side or not np.isfinite(field).all():
        raise OptionError(f"a field must be a finite 2-D array of at least {side}×{side}")
    if not symmetric:  # A causal model needs nothing below a pixel, so the last rows count too.
        field = np.pad(field, [(0, reach(offsets)), (0, 0)])
    sites, _ = _interior(field.shape, reach(offsets))
    return np.asarray(lagged_grams(field, [0], sites, offsets, symmetric=symmetric)[0])


class GradientLevel(NamedTuple):
    """One level of a photo's pyramid, as a random field's estimate needs it."""

    plane: Pixels
    sites: Bools
    """The pixels whose neighbours' gradients all lie on the surface."""
    moments: Floats
    """For each gradient component, the mean over the sites of the Gram matrix of a pixel and its neighbours."""


def gradient_parameters(photo: Photo, levels: int, neighbours: int, prior: float, *, symmetric: bool) -> Floats:
    """The model of each gradient component at each level of the pyramid, as a flat (levels, 2, neighbours) array."""
    moments = np.array([level.moments for level in gradient_levels(photo, levels, neighbours, symmetric=symmetric)])
    return solve_gram(moments, prior_per_site(prior, moments)).ravel()


def gradient_levels(photo: Photo, levels: int, neighbours: int, *, symmetric: bool) -> Iterator[GradientLevel]:
    """From fine to coarse."""
    if levels < 1:
        raise OptionError(f"levels must be above zero, not {levels}")
    offsets = causal_offsets(neighbours)
    margin = reach(offsets) + 1  # The gradient reaches one pixel further.
    side = (2 * margin + 2) * 2 ** (levels - 1)
    require_size(photo, side, "the GMRF method" if symmetric else "the CAR method")
    for level, (plane, mask) in enumerate(gaussian_pyramid(photo, levels)):
        sites, count = _interior(plane.shape, margin) if mask is None else _eroded(mask, margin)
        if not count:
            if level == 0:
                raise TooSmallError(f"too small: the mask leaves no solid patch {2 * margin + 1} pixels across")
            # The mask is too narrow for this level, so all of it counts. What is masked is at least plain.
            sites, count = _interior(plane.shape, margin)
        grams = lagged_grams(plane, (plane.shape[1], 1), sites, offsets, symmetric=symmetric)
        yield GradientLevel(plane, sites, grams / count)


def prior_per_site(prior: float, moments: Floats) -> float:
    """The prior's precision for each pixel: a share of the energy of the strongest component at any level.

    One serves all, since a component with no gradient of its own has only rounding to scale by.
    """
    if not prior > 0:
        raise OptionError(f"the prior must be above zero, not {prior}")
    return float(prior * moments[..., 0, 0].max() + sys.float_info.min)


@lru_cache(maxsize=LEVELS)
def _interior(shape: tuple[int, int], margin: int) -> tuple[Bools, int]:
    """The pixels that are at least `margin` rows and columns from the border, and how many they are."""
    sites = np.zeros(shape, bool)
    inner = sites[margin:-margin, margin:-margin]
    inner[:] = True
    return sites, inner.size


def _eroded(mask: Bools, margin: int) -> tuple[Bools, int]:
    """As `_interior`, and as far from anything masked."""
    sites = _interior(mask.shape, margin)[0].copy()
    inner, shifts = sites[margin:-margin, margin:-margin], range(2 * margin + 1)
    whole_columns = np.ones((len(inner), mask.shape[1]), bool)
    for shift in shifts:
        whole_columns &= mask[shift : shift + len(inner)]
    for shift in shifts:
        inner &= whole_columns[:, shift : shift + inner.shape[1]]
    return sites, int(np.count_nonzero(sites))
