"""How loops are compiled: serial and free of the GIL, so that one thread pool can run any of them."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# fastmath lets sums be vectorised. It assumes finite values, which io.images guarantees.
_OPTIONS = {"nogil": True, "fastmath": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile `function` at its first call, and keep the machine code on disk."""
    compiled = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # No folder is writable: each process compiles for itself.
        compiled.enable_caching()
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """Compile `function` into the kernels that call it, so that their loops can still be vectorised.

    Keep it in their file: numba notices a change only in the file of the kernel itself.
    """
    return cast(Function, numba.njit(**_OPTIONS, forceinline=True, no_cpython_wrapper=True)(function))


def routine(function: Function) -> Function:
    """Compile `function` once, for kernels of its own file to call. Python cannot call it."""
    return cast(Function, numba.njit(**_OPTIONS, no_cpython_wrapper=True)(function))


@cache
def _announce_once() -> None:
    logging.getLogger(__name__).info("Compiling for this machine; this takes a few seconds, the first time only.")


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("sidelight."):
            _announce_once()

    def on_end(self, ended: Any) -> None:
        """A listener must have this method; there is nothing to say."""


event.register("numba:compile", _Announcer())
