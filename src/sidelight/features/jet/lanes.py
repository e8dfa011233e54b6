"""Sums of all the products for several columns side by side, as straight-line code that the compiler vectorises."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from sidelight.features.jet import products
from sidelight.features.jet.arithmetic import Pointer, address
from sidelight.features.jet.terms import Term
from sidelight.runtime.jit import helper

LANES = 16
"""Columns summed side by side: the widest vector register."""
_FLAGS = ["contract"]
"""Fused multiply-adds, but no regrouping, which keeps more values alive than there are registers."""


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def zeroed_lanes(typing_context: Any, slots: Any) -> Any:
    """A sum per slot and lane on the stack, where the compiler can see that no image overlaps them."""
    size = slots.literal_value * LANES

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = cgutils.alloca_once(builder, context.get_value_type(types.float32), size=size)
        lanes.align = 64
        cgutils.memset(builder, lanes, cgutils.intp_t(size * 4), 0)
        return lanes

    return types.CPointer(types.float32)(slots), generate


@intrinsic  # type: ignore[untyped-decorator]
def lane_sum(typing_context: Any, first: Any) -> Any:
    """The sum of `LANES` values from a pointer on. A loop would be vectorised across slots, with gathers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        number, vector = ir.FloatType(), ir.VectorType(ir.FloatType(), LANES)
        kind, name = ir.FunctionType(number, [number, vector]), f"llvm.vector.reduce.fadd.v{LANES}f32"
        values = builder.load(builder.bitcast(arguments[0], vector.as_pointer()), align=4)
        reduce = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(reduce, [number(0), values], fastmath=["fast"])

    return types.float32(first), generate


def _adder(symbols: Sequence[Term], terms: Sequence[Term]) -> Any:
    """add(lanes, lane, weight, the symbols' values), which does lanes[slot, lane] += weight × term for every slot."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes, lane, weight, values = arguments
        numbers = iter(cgutils.unpack_tuple(builder, values))
        known = {symbol: [next(numbers) for _ in products.parts(symbol)] for symbol in symbols}
        for slot, part in enumerate(part for term in terms for part in _emit(builder, known, term)):
            total = builder.gep(builder.gep(lanes, [lane], inbounds=True), [lane.type(slot * LANES)], inbounds=True)
            weighted = builder.fmul(weight, part, flags=_FLAGS)
            builder.store(builder.fadd(builder.load(total), weighted, flags=_FLAGS), total)
        return context.get_dummy_value()

    def add(typing_context: Any, lanes: Any, lane: Any, weight: Any, values: Any) -> Any:
        return types.none(lanes, lane, weight, values), generate

    return intrinsic(add)


add_grey = _adder(products.GREY_SYMBOLS, products.GREY_PRODUCTS)
add_colour = _adder(products.COLOUR_SYMBOLS, products.COLOUR_PRODUCTS)


def _emit(builder: Any, known: dict[Term, list[Any]], term: Term) -> list[Any]:
    """Write the instructions for a term, once. A real value is [x], and a complex one is [x, y]."""
    if term in known:
        return known[term]
    plus, minus, times = (partial(write, flags=_FLAGS) for write in (builder.fadd, builder.fsub, builder.fmul))

    def call(function: str, x: Any) -> Any:
        return builder.call(builder.module.declare_intrinsic(f"llvm.{function}", [x.type]), [x], fastmath=_FLAGS)

    match term.operation, *(_emit(builder, known, operand) for operand in term.operands):
        case "times", [x, y], [u, v]:
            known[term] = [minus(times(x, u), times(y, v)), plus(times(x, v), times(y, u))]
        case "times", first, second:
            known[term] = [times(x, u) for x in first for u in second]
        case "dot", [x, y], [u, v]:
            known[term] = [plus(times(x, u), times(y, v))]
        case "abs", [x, y]:
            known[term] = [call("sqrt", plus(times(x, x), times(y, y)))]
        case "abs", [x]:
            known[term] = [call("fabs", x)]
        case "conj", [x, y]:
            known[term] = [x, builder.fneg(y, flags=_FLAGS)]
    return known[term]


@helper
def fold(lanes: Pointer, slots: int, cell: int, columns: int, gain: Any, sums: Pointer, apart: int) -> None:
    """Add the first `columns` lanes into the `sums` of their cells, which lie `apart`."""
    if cell >= LANES:
        for slot in range(slots):
            sums[slot] += gain * lane_sum(address(lanes, slot * LANES))
    else:
        for lane in range(columns):
            own = address(sums, lane // cell * apart)
            for slot in range(slots):
                own[slot] += gain * lanes[slot * LANES + lane]
