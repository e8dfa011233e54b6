"""How loops are compiled: serial and free of the GIL, so that one thread pool can run any of them."""

import hashlib
import logging
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from inspect import Parameter, Signature
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, codegen, compiler, event
from numba.core.registry import cpu_target
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])

# fastmath lets sums be vectorised. It assumes finite values, which io.images guarantees.
_OPTIONS = {"nogil": True, "fastmath": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_IMPORTED = re.compile(rb"^from sidelight\.([\w.]+) import", re.MULTILINE)
_PACKAGE = Path(__file__).parents[1]


def kernel(function: Function) -> Function:
    """Compile `function` at its first call, and keep the machine code on disk."""
    compiled = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError, OSError):  # No writable folder, or no source: each process compiles for itself.
        compiled._cache = _SourceKeyedCache(function)
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """Compile `function` into the kernels that call it, so that their loops can still be vectorised."""
    return _callee(function, "alwaysinline")


def routine(function: Function) -> Function:
    """Compile `function` once in each kernel that calls it, however often it does."""
    return _callee(function, "noinline")


def _callee(function: Function, inlining: str) -> Function:
    """A function that only kernels can call, with every argument by position. It can neither allocate nor raise.

    numba would optimise it and make machine code of it, and then do both again within each caller.
    """

    @cache
    def lowered(argument_types: tuple[Any, ...]) -> Any:
        flags, target = compiler.Flags(), cpu_target.target_context
        cpu_target.options.parse_as_flags(flags, {**_OPTIONS, "nopython": True, "_nrt": False})
        flags.no_compile = flags.no_cpython_wrapper = True
        fragment = _Fragment(target.codegen(), function.__qualname__)
        return compiler.compile_extra(
            target.typing_context, target, function, argument_types, None, flags, {}, fragment
        )

    def call(typing_context: Any, *argument_types: Any) -> Any:
        callee = lowered(argument_types)

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            context.add_linking_libs([callee.library])
            declared, types = (
                context.declare_function(builder.module, callee.fndesc),
                (signature.return_type, signature.args),
            )
            return context.call_conv.call_function(builder, declared, *types, arguments, attrs=[inlining])[1]

        return callee.signature, generate

    parameters = (
        Parameter("typing_context", Parameter.POSITIONAL_ONLY),
        *Signature.from_callable(function).parameters.values(),
    )
    call.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    return cast(Function, intrinsic(call))


class _Fragment(codegen.JITCodeLibrary):  # type: ignore[misc]
    """Instructions that are only ever linked into a kernel."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        """The kernel's own passes will."""

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _SourceKeyedCache(caching.FunctionCache):  # type: ignore[misc]
    """numba's own cache notices a change only in the kernel's file; this one also in all of ours that it imports.

    Its files are named after the kernel alone, so new machine code is written over the old.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        name = f"{function.__module__}.{function.__qualname__}.{sys.implementation.cache_tag}"
        self._cache_file = caching.IndexDataCacheFile(self.cache_path, name, _stamp(function.__code__.co_filename))

    def load_overload(self, signature: Any, context: Any) -> Any:
        with self._dispensable():
            return super().load_overload(signature, context)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with self._dispensable():
            super().save_overload(signature, compiled)

    @contextmanager
    def _dispensable(self) -> Iterator[None]:
        """A cut file or a full disk costs only a compilation. The list of files goes, lest it name old machine code."""
        try:
            yield
        except Exception:  # Unpickling garbage can raise anything.
            with suppress(OSError):
                Path(self._cache_file._index_path).unlink()


@cache
def _stamp(file: str) -> list[bytes]:
    """The digests of a source file and of those that it imports from this package, directly or not."""
    sources = [Path(file)]
    for source in sources:  # The list grows as it is read.
        sources += [imported for imported in _read(source)[1] if imported not in sources]
    return [_read(source)[0] for source in sources]


@cache
def _read(source: Path) -> tuple[bytes, list[Path]]:
    """A file's digest, and the files that it imports from. A folder stands for every module in it."""
    code = source.read_bytes()
    paths = [_PACKAGE.joinpath(*name.decode().split(".")) for name in _IMPORTED.findall(code)]
    files = [sorted(path.glob("*.py")) if path.is_dir() else [path.with_suffix(".py")] for path in paths]
    return hashlib.sha256(code).digest(), [file for group in files for file in group]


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
