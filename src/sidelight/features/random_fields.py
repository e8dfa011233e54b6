"""What the CAR and GMRF models share: each regresses a pixel on its neighbours, which needs only their Gram matrix."""

from functools import cache
from math import isqrt
from typing import Any

import numpy as np
from numba import uintp
from numba.core.cgutils import unpack_tuple
from numba.cpython.unsafe.tuple import tuple_setitem
from numba.extending import intrinsic

from sidelight.arrays import Bools, Floats
from sidelight.errors import OptionError, TooSmallError
from sidelight.features.pyramid import gaussian_pyramid, gradient
from sidelight.features.sample import require_size
from sidelight.jit import kernel
from sidelight.photo import Photo

Offsets = tuple[tuple[int, int], ...]
"""(rows up, columns left) to neighbours that a raster scan has already passed."""

LEVELS = 4
NEIGHBOURS = 6
MOST_NEIGHBOURS = 14
"""The kernel keeps a sum for each pair of neighbours; beyond this, it takes too long to compile."""

PRIOR = 0.01
"""The weight of a prior that the parameters are zero, as a share of the gradient's energy.

It decides what the data leaves open, as across pure stripes, and steadies the few pixels of a coarse level.
"""

DEFAULTS = {"levels": np.array(LEVELS), "neighbours": np.array(NEIGHBOURS), "prior": np.array(PRIOR)}

# Sums run in float32, which vectorises well, for this many pixels; then they join a float64 total.
_RUN = 4096


@cache
def causal_offsets(count: int) -> Offsets:
    """The nearest `count` neighbours that precede a pixel. 2, 4, 6, 10, 12 and 14 complete a ring."""
    if not 1 <= count <= MOST_NEIGHBOURS:
        raise OptionError(f"a neighbourhood has 1 to {MOST_NEIGHBOURS} offsets, not {count}")
    span = range(-isqrt(count), isqrt(count) + 1)
    earlier = [(up, left) for up in span for left in span if (up, left) > (0, 0)]
    return tuple(sorted(earlier, key=lambda offset: offset[0] ** 2 + offset[1] ** 2)[:count])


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
    return _lagged_gram(field, _interior(field.shape, reach(offsets)), offsets, symmetric=symmetric)


def gradient_parameters(photo: Photo, levels: int, neighbours: int, prior: float, *, symmetric: bool) -> Floats:
    """The model of each gradient component at each level of the pyramid, as a flat (levels, 2, neighbours) array."""
    if levels < 1 or not prior > 0:
        raise OptionError(f"levels and prior must be above zero, not {levels} and {prior}")
    offsets = causal_offsets(neighbours)
    margin = reach(offsets) + 1  # The gradient reaches one pixel further.
    side = (2 * margin + 2) * 2 ** (levels - 1)
    require_size(photo, side, "the GMRF method" if symmetric else "the CAR method")
    moments: list[Floats] = []
    for plane, mask in gaussian_pyramid(photo, levels):
        sites = _interior(plane.shape, margin, mask)
        if not sites.any():
            if not moments:
                raise TooSmallError(f"too small: the mask leaves no solid patch {2 * margin + 1} pixels across")
            sites = _interior(plane.shape, margin)  # Too narrow for this level. What is masked is at least plain.
        for component in gradient(plane):
            moments.append(_lagged_gram(component, sites, offsets, symmetric=symmetric) / np.count_nonzero(sites))
    # One prior for all, since a component with no gradient of its own has only rounding to scale by.
    energy = max(moment[0, 0] for moment in moments)
    return solve_gram(np.array(moments), prior * energy + np.finfo(float).tiny).ravel()


def _interior(shape: tuple[int, ...], margin: int, mask: Bools | None = None) -> Bools:
    """The pixels that are at least `margin` rows and columns from the border and from anything masked."""
    height, width = shape
    sites = np.zeros(shape, bool)
    inner = sites[margin : height - margin, margin : width - margin]
    inner[:] = True
    if mask is not None:
        shifts = range(2 * margin + 1)
        whole_columns = np.ones((len(inner), width), bool)
        for shift in shifts:
            whole_columns &= mask[shift : shift + len(inner)]
        for shift in shifts:
            inner &= whole_columns[:, shift : shift + inner.shape[1]]
    return sites


def _lagged_gram(field: Floats, sites: Bools, offsets: Offsets, *, symmetric: bool) -> Floats:
    """Σ v vᵀ over the `sites`, where v is a pixel of the float32 `field` followed by its neighbours.

    With `symmetric`, each neighbour is the sum of the pixels at an offset and at its opposite.
    """
    size = len(offsets) + 1
    lags = tuple(up * field.shape[1] + left for up, left in offsets)
    # The lengths of these tuples are part of the kernel's type, which is what lets it hold every sum in a register.
    zeros = (np.float32(0),)
    gram = np.zeros((size, size))
    _add_products(
        field.reshape(-1),
        sites.reshape(-1),
        lags,
        symmetric or None,
        zeros * size,
        zeros * (size * (size + 1) // 2),
        gram,
    )
    return gram


def solve_gram(gram: Floats, prior: float) -> Floats:
    """The weights that best predict a pixel from its neighbours, given (..., n + 1, n + 1) Gram matrices."""
    precision = gram[..., 1:, 1:] + prior * np.eye(gram.shape[-1] - 1)
    return np.linalg.solve(precision, gram[..., 1:, :1])[..., 0]


@intrinsic  # type: ignore[untyped-decorator]
def _add_outer(typing_context: Any, sums: Any, v: Any) -> Any:
    """`sums` plus v[i] × v[j] for each j ≤ i, written out in full. As a loop, the compiler would not unroll it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        totals, values = (unpack_tuple(builder, argument) for argument in arguments)
        products = [builder.fmul(a, b) for i, a in enumerate(values) for b in values[: i + 1]]
        return context.make_tuple(builder, signature.return_type, list(map(builder.fadd, totals, products)))

    return sums(sums, v), generate


@kernel
def _add_products(
    field: Floats,
    sites: Bools,
    lags: tuple[int, ...],
    symmetric: bool | None,
    v: tuple[np.float32, ...],
    no_sums: tuple[np.float32, ...],
    gram: Floats,
) -> None:
    furthest = max(lags)
    for start in range(furthest, len(field) - furthest, _RUN):
        sums = no_sums
        for step in range(min(_RUN, len(field) - furthest - start)):
            # Unsigned indices spare numba's check for negative ones, which would stop the loop being vectorised.
            site = start + step
            weight = np.float32(sites[uintp(site)])
            v = tuple_setitem(v, 0, weight * field[uintp(site)])
            for i in range(len(lags)):
                neighbour = field[uintp(site - lags[i])]
                if symmetric is not None:
                    neighbour += field[uintp(site + lags[i])]
                v = tuple_setitem(v, i + 1, weight * neighbour)
            sums = _add_outer(sums, v)
        for i in range(len(v)):
            for j in range(i + 1):
                gram[i, j] += sums[i * (i + 1) // 2 + j]
                gram[j, i] = gram[i, j]
