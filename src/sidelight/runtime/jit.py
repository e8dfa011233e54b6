"""How loops are compiled: serial and free of the GIL, so that one thread pool can run any of them."""

import hashlib
import logging
import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# fastmath lets sums be vectorised. It assumes finite values, which io.images guarantees.
_OPTIONS = {"nogil": True, "fastmath": True, "error_model": "numpy"}
_IMPORTED = re.compile(rb"^from sidelight\.([\w.]+) import", re.MULTILINE)
_KERNEL_NAME = re.compile(r"(\w+_[0-9a-f]{12})_[0-9a-f]{12}")
"""A function's own name and a digest of where it is installed, then a digest of its sources."""
_PACKAGE = Path(__file__).parents[1]


def kernel(function: Function) -> Function:
    """Compile `function` at its first call from Python, and keep the machine code on disk. It must not raise.

    numba's cache notices a change only in a function's own file. So the function is compiled under a name that ends in
    a digest of the files that it imports as well: after any change it is another function, of which nothing is kept.
    """
    compiled: Callable[..., Any]

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        nonlocal compiled
        for _ in range(2):  # A cut file costs a compilation, and a cache that fails again is given up.
            try:
                return compiled(*arguments, **keywords)
            except MemoryError:
                raise
            except Exception:  # Unpickling garbage can raise anything.
                _discard(function, current=True)
        compiled = numba.njit(**_OPTIONS)(function)
        return compiled(*arguments, **keywords)

    try:
        source = function.__code__.co_filename
        place, version = _digest(source, sys.implementation.cache_tag), _digest(_stamp(source), numba.__version__)
        function.__name__ = function.__qualname__ = f"{function.__name__}_{place}_{version}"
        compiled = numba.njit(cache=True, **_OPTIONS)(function)
    except (RuntimeError, OSError):  # No writable folder, or no source: each process compiles for itself.
        compiled = numba.njit(**_OPTIONS)(function)
    return cast(Function, call)


def helper(function: Function) -> Function:
    """Compile `function` into the kernels that call it, so that their loops can still be vectorised."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


def routine(function: Function) -> Function:
    """Compile `function` for kernels to call. The compiler decides whether to copy it into them."""
    return cast(Function, register_jitable(forceinline=False, **_OPTIONS)(function))


def _discard(function: Callable[..., Any], *, current: bool) -> None:
    """Delete the machine code of a kernel's other versions, and perhaps of the current one, wherever numba keeps it."""
    from platformdirs import user_cache_dir

    if not (name := _KERNEL_NAME.fullmatch(function.__name__)):
        return
    roots = os.environ.get("NUMBA_CACHE_DIR"), user_cache_dir("numba", appauthor=False)
    beside = Path(function.__code__.co_filename).with_name("__pycache__")
    for folder, within in ((beside, ""), *((Path(root), "*/") for root in roots if root)):
        with suppress(OSError):
            for file in folder.glob(f"{within}*{name[1]}_*.nb[ic]"):
                if current or name[0] not in file.name:
                    file.unlink(missing_ok=True)


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:12]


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


class _OnCompiling(event.Listener):  # type: ignore[misc]
    def on_start(self, started: Any) -> None:
        function = started.data["dispatcher"].py_func
        if str(function.__module__).startswith("sidelight."):
            _announce_once()
            _discard(function, current=False)

    def on_end(self, ended: Any) -> None:
        """A listener must have this method; there is nothing to say."""


event.register("numba:compile", _OnCompiling())
