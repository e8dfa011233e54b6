"""Indexing and float32 arithmetic in forms that numba compiles quickly, and can vectorise.

Kernels index through pointers. An array brings its shape, a count of references and a test for a negative index to
every use, which is slow to compile. `min` and `max` are compiled afresh for each mix of types, hence our own.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic, lower_builtin, overload, type_callable

from sidelight.runtime.jit import helper

f32: Any = np.float32
Pointer = Any
"""Indexed like a flat array, with no bounds. A negative index reaches back from it."""


def address(values: Any, index: Any) -> Pointer:
    """A `Pointer` to that element of a contiguous array, or so far on from another pointer."""
    raise NotImplementedError("only compiled code has pointers")


@type_callable(address)  # type: ignore[untyped-decorator]
def _type_from_pointer(typing_context: Any) -> Any:
    def typer(values: Any, index: Any) -> Any:
        return values(values, types.intp) if isinstance(values, types.CPointer) else None

    return typer


@lower_builtin(address, types.CPointer, types.intp)  # type: ignore[untyped-decorator]
def _from_pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """One instruction. An overload would be a function to compile, and to link into every caller."""
    return builder.gep(arguments[0], [arguments[1]], inbounds=True)


@overload(address)  # type: ignore[untyped-decorator]
def _from_array(values: Any, index: Any) -> Any:
    def locate(values: Any, index: Any) -> Pointer:
        return address(_pointer(values, values.ctypes.data), index)

    return locate if isinstance(values, types.Array) and values.layout == "C" else None


@intrinsic  # type: ignore[untyped-decorator]
def _pointer(typing_context: Any, values: Any, location: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[1], context.get_value_type(signature.return_type))

    return types.CPointer(values.dtype)(values, location), generate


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
