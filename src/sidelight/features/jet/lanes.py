"""Sums of all the products for several columns side by side, as straight-line code that the compiler vectorises."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from sidelight.features.jet import products
from sidelight.features.jet.arithmetic import Pointer, address
from sidelight.features.jet.terms import Term
from sidelight.runtime.instructions import FLOAT, INDEX, call, element, load_vector, loop, nothing, on_stack, unpack
from sidelight.runtime.jit import helper

LANES = 16
"""Columns summed side by side: the widest vector register."""
_VECTOR = ir.VectorType(FLOAT, LANES)
_FLAGS = ["contract"]
"""Fused multiply-adds, but no regrouping, which keeps more values alive than there are registers."""


@intrinsic  # type: ignore[untyped-decorator]
def zeroed_lanes(typing_context: Any, slots: Any) -> Any:
    """A sum per slot and lane on the stack, where the compiler can see that no image overlaps them."""
    if not isinstance(slots, types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = on_stack(builder, _VECTOR, slots.literal_value)
        with loop(builder, INDEX(0), INDEX(slots.literal_value)) as slot:
            builder.store(_VECTOR(None), element(builder, lanes, _VECTOR, slot))
        return builder.bitcast(lanes, context.get_value_type(signature.return_type))

    return types.CPointer(types.float32)(slots), generate


@intrinsic  # type: ignore[untyped-decorator]
def lane_sum(typing_context: Any, first: Any) -> Any:
    """The sum of `LANES` values from a pointer on. A loop would be vectorised across slots, with gathers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = load_vector(builder, arguments[0], _VECTOR)
        return call(builder, f"llvm.vector.reduce.fadd.v{LANES}f32", FLOAT, FLOAT(0), values, flags=["fast"])

    return types.float32(first), generate


def _adder(symbols: Sequence[Term], terms: Sequence[Term]) -> Any:
    """add(lanes, lane, weight, the symbols' values), which does lanes[slot, lane] += weight × term for every slot."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes, lane, weight, values = arguments
        numbers = iter(unpack(builder, values, len(signature.args[-1])))
        known = {symbol: [next(numbers) for _ in products.parts(symbol)] for symbol in symbols}
        for slot, part in enumerate(part for term in terms for part in _emit(builder, known, term)):
            total = element(builder, element(builder, lanes, FLOAT, lane), FLOAT, INDEX(slot * LANES))
            weighted = builder.fmul(weight, part, flags=_FLAGS)
            builder.store(builder.fadd(builder.load(total, typ=FLOAT), weighted, flags=_FLAGS), total)
        return nothing(context)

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

    match term.operation, *(_emit(builder, known, operand) for operand in term.operands):
        case "times", [x, y], [u, v]:
            known[term] = [minus(times(x, u), times(y, v)), plus(times(x, v), times(y, u))]
        case "times", first, second:
            known[term] = [times(x, u) for x in first for u in second]
        case "dot", [x, y], [u, v]:
            known[term] = [plus(times(x, u), times(y, v))]
        case "abs", [x, y]:
            known[term] = [call(builder, "llvm.sqrt.f32", FLOAT, plus(times(x, x), times(y, y)), flags=_FLAGS)]
        case "abs", [x]:
            known[term] = [call(builder, "llvm.fabs.f32", FLOAT, x, flags=_FLAGS)]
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
