"""The inner loop of a Gram matrix, in vector instructions.

The compiler finds neither of the things that make it fast. It takes the matrix in blocks of up to 4 × 3, whose sums fit
in 16 registers, and it multiplies and adds pairs of 16-bit integers in one step.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import combinations_with_replacement, pairwise
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.extending import intrinsic

from sidelight.runtime.instructions import INDEX, element, load_vector, loop, nothing, on_stack, unpack

MOST_LANES = 32
"""The most pixels that a vector register holds."""
_BYTE, _INT32, _DOUBLE = ir.IntType(8), ir.IntType(32), ir.DoubleType()


@intrinsic  # type: ignore[untyped-decorator]
def add_outer_products(
    typing_context: Any,
    field: Any,
    origin: Any,
    sites: Any,
    start: Any,
    stop: Any,
    lags: Any,
    symmetric: Any,
    gram: Any,
) -> Any:
    """Add v vᵀ to `gram` for each of the `sites` from `start` to `stop`, rounded up to a whole vector of them.

    v is field[site − origin], then the pixels that are `lags` before it, plus those as far after it if `symmetric`.
    `field`, `sites` and `gram` are pointers, and the field is int16 or float32.
    """
    size = len(lags) + 1

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pixels, origin, counted, start, stop, distances, symmetric, totals = arguments
        lanes = _register_bits() // field.dtype.bitwidth
        values = ir.VectorType(context.get_value_type(field.dtype), lanes)
        bits = ir.VectorType(ir.IntType(field.dtype.bitwidth), lanes)
        sums = values if field.dtype == types.float32 else ir.VectorType(_INT32, lanes // 2)
        shifts, matrix = unpack(builder, distances, size - 1), on_stack(builder, sums, size * size)

        def load(array: Any, at: Any, vector: Any = values) -> Any:
            return load_vector(builder, element(builder, array, vector.element, at), vector)

        def v(i: int, site: Any, *, both_sides: bool) -> Any:
            at = builder.sub(site, origin)
            if i == 0:
                return load(pixels, at)
            before = load(pixels, builder.sub(at, shifts[i - 1]))
            return _plus(builder, before, load(pixels, builder.add(at, shifts[i - 1]))) if both_sides else before

        def sum_block(rows: range, columns: range, v: Callable[[int, Any], Any]) -> None:
            block = {(i, j): on_stack(builder, sums) for j in columns for i in rows if j <= i}
            for total in block.values():
                builder.store(sums(None), total)
            with loop(builder, start, stop, lanes) as site:
                mask = builder.neg(builder.zext(load(counted, site, ir.VectorType(_BYTE, lanes)), bits))
                known = {
                    i: builder.bitcast(builder.and_(builder.bitcast(v(i, site), bits), mask), values) for i in rows
                }
                for (i, j), total in block.items():
                    if j not in known:  # One masked factor is enough.
                        known[j] = v(j, site)
                    product = _times(builder, known[i], known[j])
                    builder.store(_plus(builder, builder.load(total, typ=sums), product), total)
            for (i, j), total in block.items():
                builder.store(builder.load(total, typ=sums), element(builder, matrix, sums, INDEX(i * size + j)))

        blocks = [range(*ends) for ends in pairwise([0, *range(4, size, 3), size])]
        with builder.if_else(symmetric) as branches:
            for branch, both_sides in zip(branches, (True, False), strict=True):
                with branch:
                    for columns, rows in combinations_with_replacement(blocks, 2):
                        sum_block(rows, columns, partial(v, both_sides=both_sides))
        _add_triangle(builder, matrix, sums, totals, INDEX(size))
        return nothing(context)

    return types.none(field, origin, sites, start, stop, lags, symmetric, gram), generate


def _register_bits() -> int:
    with suppress(RuntimeError):  # LLVM cannot tell on some systems.
        if binding.get_host_cpu_features().get("avx512bw"):
            return 512
    return 256


def _add_triangle(builder: Any, matrix: Any, vector: Any, totals: Any, size: Any) -> None:
    """Add the lanes of each vector in the lower triangle of `matrix` to both triangles of `totals`."""
    with loop(builder, INDEX(0), size) as i, loop(builder, INDEX(0), builder.add(i, INDEX(1))) as j:
        lower, upper = (builder.add(builder.mul(a, size), b) for a, b in ((i, j), (j, i)))
        added = _sum_of_lanes(builder, builder.load(element(builder, matrix, vector, lower), typ=vector))
        total = builder.fadd(builder.load(element(builder, totals, _DOUBLE, lower), typ=_DOUBLE), added)
        for place in (lower, upper):
            builder.store(total, element(builder, totals, _DOUBLE, place))


def _plus(builder: Any, a: Any, b: Any) -> Any:
    return builder.add(a, b) if isinstance(a.type.element, ir.IntType) else builder.fadd(a, b)


def _times(builder: Any, a: Any, b: Any) -> Any:
    """Floats lane by lane. Integers are widened, and each two neighbouring products are added."""
    if not isinstance(a.type.element, ir.IntType):
        return builder.fmul(a, b)
    wide = ir.VectorType(_INT32, a.type.count)
    products = builder.mul(builder.sext(a, wide), builder.sext(b, wide))
    return builder.add(*(_lanes(builder, products, range(first, wide.count, 2)) for first in (0, 1)))


def _sum_of_lanes(builder: Any, vector: Any) -> Any:
    """As a float64."""
    widen = builder.sitofp if isinstance(vector.type.element, ir.IntType) else builder.fpext
    vector = widen(vector, ir.VectorType(_DOUBLE, vector.type.count))
    while half := vector.type.count // 2:
        vector = builder.fadd(_lanes(builder, vector, range(half)), _lanes(builder, vector, range(half, 2 * half)))
    return builder.extract_element(vector, _INT32(0))


def _lanes(builder: Any, vector: Any, chosen: range) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INT32, len(chosen))(list(chosen)))
