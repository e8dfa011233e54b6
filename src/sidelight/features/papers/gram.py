"""Least squares of a pixel on its neighbours: the Gram matrix of lagged products, and its solution."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations_with_replacement, pairwise
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types, uintp
from numba.core import cgutils
from numba.extending import intrinsic

from sidelight.arrays import Bools, Floats, Ints, Pixels
from sidelight.features.papers.planes import read_only
from sidelight.jit import kernel

Offsets = tuple[tuple[int, int], ...]
"""(rows up, columns left) to neighbours that a raster scan has already passed."""

# Sums run in 32 bits for this many pixels, too few to overflow or to lose digits; then they join a float64 total.
_RUN = 4096
# A strip of the field is made at a time, of at least this many pixels, so that it stays in the processor's cache.
_STRIP = 4 * _RUN
# The most pixels that a vector register holds, and so the most that a run reads past its end.
_MOST_LANES = 32


def lagged_grams(plane: Pixels, steps: Sequence[int], sites: Bools, offsets: Offsets, *, symmetric: bool) -> Floats:
    """For each of some fields, Σ v vᵀ over the `sites`, where v is a pixel followed by its neighbours.

    A field is the central difference of the uint8 or float32 `plane` across one of the `steps`: 1 along the rows, the
    width down them, or 0 for the plane itself. With `symmetric`, each neighbour is the sum of the pixels at an offset
    and at its opposite.
    """
    lags, reach = _lags(offsets, plane.shape[1])
    keep = np.empty(min(max(_STRIP, 16 * reach), plane.size) + _MOST_LANES, np.int8)
    # Differences of 8-bit pixels are exact in 16 bits, of which a register holds twice as many.
    field = np.zeros(len(keep) + 2 * reach, np.int16 if plane.dtype == np.uint8 else np.float32)
    grams = np.zeros((len(steps), len(lags) + 1, len(lags) + 1))
    pixels = read_only(plane.reshape(-1))
    _add_strips(pixels, np.array(steps), sites.reshape(-1), lags, symmetric or None, field, keep, grams)
    return grams


def solve_gram(gram: Floats, prior: float) -> Floats:
    """The weights that best predict a pixel from its neighbours, given (..., n + 1, n + 1) Gram matrices."""
    precision = gram[..., 1:, 1:] + prior * np.eye(gram.shape[-1] - 1)
    return np.linalg.solve(precision, gram[..., 1:, :1])[..., 0]


@lru_cache
def _lags(offsets: Offsets, width: int) -> tuple[tuple[int, ...], int]:
    """How many pixels back each neighbour is in a raster scan, and the most of them."""
    lags = tuple(up * width + left for up, left in offsets)
    return lags, max(lags)


@kernel
def _add_strips(
    plane: Pixels,
    steps: Ints,
    sites: Bools,
    lags: tuple[int, ...],
    symmetric: bool | None,
    field: Pixels,
    keep: Ints,
    grams: Floats,
) -> None:
    """`symmetric` is None for no, so that it is part of the kernel's type, as the number of lags is.

    Unsigned indices spare numba's check for negative ones, which would stop a loop being vectorised.
    """
    reach, strip = (len(field) - len(keep)) // 2, len(keep) - _MOST_LANES
    for start in range(reach, len(plane) - reach, strip):
        count, origin = min(strip, len(plane) - reach - start), start - reach
        for i in range(count):
            keep[i] = -np.int8(sites[uintp(start + i)])
        for i in range(_MOST_LANES):
            keep[count + i] = 0
        for n in range(len(steps)):
            step = steps[n]
            first = max(origin, step)
            for i in range(min(start + count + reach, len(plane) - step) - first):
                behind = plane[uintp(first + i - step)] if step else field.dtype.type(0)
                field[uintp(first + i - origin)] = plane[uintp(first + i + step)] - behind
            for run in range(0, count, _RUN):
                _add_run(field, reach + run, keep, run, min(_RUN, count - run), lags, symmetric, grams[n])


@intrinsic  # type: ignore[untyped-decorator]
def _add_run(
    typing_context: Any, field: Any, start: Any, keep: Any, run: Any, count: Any, lags: Any, symmetric: Any, gram: Any
) -> Any:
    """Add v vᵀ to `gram` for `count` pixels from field[start], where the bits of `keep` from keep[run] are set.

    This is written in vector instructions because the compiler finds neither of the things that make it fast. It takes
    the matrix in blocks of up to 4 × 3, whose sums fit in 16 registers, and it multiplies and adds pairs of 16-bit
    integers in one step.
    """
    size = len(lags) + 1
    blocks = [range(*ends) for ends in pairwise([0, *range(4, size, 3), size])]

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pixels, kept, totals = (
            context.make_array(signature.args[i])(context, builder, arguments[i]) for i in (0, 2, 7)
        )
        register = 512 if "+avx512bw" in context.codegen().magic_tuple()[2] else 256
        lanes, index = register // field.dtype.bitwidth, cgutils.intp_t
        values = ir.VectorType(context.get_value_type(field.dtype), lanes)
        bits = ir.VectorType(ir.IntType(field.dtype.bitwidth), lanes)
        sums = values if field.dtype == types.float32 else ir.VectorType(cgutils.int32_t, lanes // 2)
        shifts = [index(0), *cgutils.unpack_tuple(builder, arguments[5])]

        def load(array: Any, at: Any, vector: Any) -> Any:
            return builder.load(builder.bitcast(builder.gep(array.data, [at]), vector.as_pointer()), align=1)

        def v(i: int, site: Any) -> Any:
            earlier = load(pixels, builder.sub(site, shifts[i]), values)
            if i == 0 or symmetric == types.none:
                return earlier
            return _plus(builder, earlier, load(pixels, builder.add(site, shifts[i]), values))

        for columns, rows in combinations_with_replacement(blocks, 2):
            block = {(i, j): cgutils.alloca_once(builder, sums, zfill=True) for j in columns for i in rows if j <= i}
            with cgutils.for_range_slice(builder, index(0), arguments[4], index(lanes)) as (offset, _):
                site = builder.add(arguments[1], offset)
                mask = load(kept, builder.add(arguments[3], offset), ir.VectorType(cgutils.int8_t, lanes))
                mask = builder.sext(mask, bits)
                known = {
                    i: builder.bitcast(builder.and_(builder.bitcast(v(i, site), bits), mask), values) for i in rows
                }
                for (i, j), total in block.items():
                    if j not in known:  # One masked factor is enough.
                        known[j] = v(j, site)
                    builder.store(_plus(builder, builder.load(total), _times(builder, known[i], known[j])), total)
            for (i, j), total in block.items():
                added = _sum_of_lanes(builder, builder.load(total))
                for place in {i * size + j, j * size + i}:
                    entry = builder.gep(totals.data, [index(place)])
                    builder.store(builder.fadd(builder.load(entry), added), entry)
        return context.get_dummy_value()

    return types.none(field, start, keep, run, count, lags, symmetric, gram), generate


def _plus(builder: Any, a: Any, b: Any) -> Any:
    return builder.add(a, b) if isinstance(a.type.element, ir.IntType) else builder.fadd(a, b)


def _times(builder: Any, a: Any, b: Any) -> Any:
    """Floats lane by lane. Integers are widened, and each two neighbouring products are added."""
    if not isinstance(a.type.element, ir.IntType):
        return builder.fmul(a, b)
    wide = ir.VectorType(cgutils.int32_t, a.type.count)
    products = builder.mul(builder.sext(a, wide), builder.sext(b, wide))
    return builder.add(*(_lanes(builder, products, range(first, wide.count, 2)) for first in (0, 1)))


def _sum_of_lanes(builder: Any, vector: Any) -> Any:
    """As a float64."""
    widen = builder.sitofp if isinstance(vector.type.element, ir.IntType) else builder.fpext
    vector = widen(vector, ir.VectorType(ir.DoubleType(), vector.type.count))
    while half := vector.type.count // 2:
        vector = builder.fadd(_lanes(builder, vector, range(half)), _lanes(builder, vector, range(half, 2 * half)))
    return builder.extract_element(vector, cgutils.int32_t(0))


def _lanes(builder: Any, vector: Any, chosen: range) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(cgutils.int32_t, len(chosen))(list(chosen)))
