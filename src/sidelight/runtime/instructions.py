"""Pieces of LLVM code for `numba.extending.intrinsic`. A `builder` is llvmlite's `IRBuilder`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir
from numba import types

INDEX = ir.IntType(64)
FLOAT = ir.FloatType()


def nothing(context: Any) -> Any:
    """What an intrinsic of type `none` returns."""
    return ir.Constant(context.get_value_type(types.none), None)


def on_stack(builder: Any, kind: Any, count: int = 1) -> Any:
    """A pointer to room for `count` values, which is taken once, however often this place is passed."""
    with builder.goto_entry_block():
        return builder.alloca(kind, INDEX(count))


def element(builder: Any, pointer: Any, kind: Any, index: Any) -> Any:
    """A pointer to the value so many of that kind further on."""
    return builder.gep(pointer, [index], inbounds=True, source_etype=kind)


def load_vector(builder: Any, pointer: Any, vector: Any) -> Any:
    """Consecutive values from a pointer on, however it is aligned."""
    return builder.load(builder.bitcast(pointer, vector.as_pointer()), align=1, typ=vector)


def unpack(builder: Any, values: Any, count: int) -> list[Any]:
    """The members of a tuple."""
    return [builder.extract_value(values, place) for place in range(count)]


def call(builder: Any, name: str, result: Any, *arguments: Any, flags: list[str]) -> Any:
    """One of LLVM's own functions, with these fast-math flags."""
    try:
        function = builder.module.get_global(name)
    except KeyError:
        function = ir.Function(builder.module, ir.FunctionType(result, [each.type for each in arguments]), name)
    return builder.call(function, arguments, fastmath=flags)


@contextmanager
def loop(builder: Any, start: Any, stop: Any, step: int = 1) -> Iterator[Any]:
    """What is written within runs for each index in range(start, stop, step)."""
    before = builder.block
    test, body, after = (builder.append_basic_block() for _ in range(3))
    builder.branch(test)
    builder.position_at_end(test)
    index = builder.phi(start.type)
    index.add_incoming(start, before)
    builder.cbranch(builder.icmp_signed("<", index, stop), body, after)
    builder.position_at_end(body)
    yield index
    index.add_incoming(builder.add(index, start.type(step), flags=["nsw"]), builder.block)
    builder.branch(test)
    builder.position_at_end(after)
