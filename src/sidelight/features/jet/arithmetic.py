"""Indexing and float32 arithmetic in forms that numba compiles quickly, and can vectorise.

Kernels index through pointers. An array brings its shape, a count of references and a test for a negative index to
every use, which is slow to compile. `min` and `max` are compiled afresh for each mix of types, hence our own.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from sidelight.runtime.jit import helper

f32: Any = np.float32
Pointer = Any
"""Indexed like a flat array, with no bounds. A negative index reaches back from it."""


@intrinsic  # type: ignore[untyped-decorator]
def address(typing_context: Any, values: Any, index: Any) -> Any:
    """address(values, index): a `Pointer` to that element of a contiguous array, or so far on from another pointer."""
    is_array = isinstance(values, types.Array)
    if is_array and values.layout != "C":
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = context.make_array(values)(context, builder, arguments[0]).data if is_array else arguments[0]
        return builder.gep(first, [arguments[1]], inbounds=True)

    return types.CPointer(values.dtype)(values, types.intp), generate


@helper
def least(first: Any, second: Any) -> Any:
    return first if first < second else second


@helper
def most(first: Any, second: Any) -> Any:
    return first if first > second else second


@helper
def mirror(index: int, size: int) -> Any:
    """An index reflected at the ends of its axis."""
    return least(size - 1, -1 - index) if index < 0 else most(0, least(index, 2 * size - 1 - index))


@helper
def fast_log(value: Any) -> Any:
    """The natural logarithm to 4e-6, from the float's exponent and the series of atanh in its mantissa."""
    bits = np.int32(f32(value).view(np.int32))
    exponent = np.int32(np.int32(bits - 0x3F3504F3) >> 23)  # Those bits are √½, so the mantissa is in [√½, √2).
    mantissa = np.int32(bits - (exponent << 23)).view(np.float32)
    t = (mantissa - f32(1)) / (mantissa + f32(1))
    return f32(exponent) * f32(np.log(2.0)) + t * (f32(2) + t * t * (f32(2 / 3) + t * t * f32(2 / 5)))


@helper
def offset_log(value: Any, offset: Any) -> Any:
    """log(value + offset), for a value that may be a little negative."""
    return fast_log(most(value + offset, offset * f32(0.5)))
