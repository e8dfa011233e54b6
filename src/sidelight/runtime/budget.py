"""One budget of memory for all the photos that a process works on, however many threads it has.

A thread opens a `share` for each photo. The reader of the file calls `reserve` as soon as the header tells it the
size, and so waits there until the photos of other threads leave room.
"""

import math
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from sidelight.errors import ImageError, OptionError, SidelightError

VARIABLE = "SIDELIGHT_MEMORY_MB"
BUDGET_MB = 700
"""With the program itself, this stays under 1 GB. A photo that needs more has the process to itself."""
LARGEST_MB = 1750
"""What one photo may need. With the program itself, this stays under 2 GiB."""

_turn, _changed = threading.Lock(), threading.Condition()
_shares: dict[int, int] = {}
"""The bytes that each thread has reserved."""
_allowance = math.inf


class OutgrownError(SidelightError):
    """A photo needs more than a forked worker's part of the budget."""


@contextmanager
def share() -> Iterator[None]:
    """Hold what this thread reserves until the block ends. A share within another is part of that one."""
    if (thread := threading.get_ident()) in _shares:
        yield
        return
    with _changed:
        _shares[thread] = 0
    try:
        yield
    finally:
        with _changed:
            del _shares[thread]
            _changed.notify_all()


def reserve(size: int) -> None:
    """Raise this thread's share, if it has one, to `size` bytes. `ImageError` if no photo may need so much."""
    budget, thread = _budget_mb(), threading.get_ident()
    if size > (largest := max(budget, LARGEST_MB)) * 10**6:
        need = -(-size // 10**6)
        raise ImageError(f"it needs {need:,} MB of memory, over the limit of {largest:,}; set {VARIABLE} to allow it")
    if size > _allowance:
        raise OutgrownError
    if size <= _shares.get(thread, size):
        return
    with _changed:  # Two threads that each kept a share while they waited for a larger one would wait for ever.
        _shares[thread] = 0
        _changed.notify_all()
    with _turn, _changed:  # One waits at a time, so that small photos cannot keep overtaking a large one.
        _changed.wait_for(lambda: sum(_shares.values()) <= max(0, budget * 10**6 - size))
        _shares[thread] = size


def confine(workers: int) -> None:
    """Leave this process, one of so many, only its part of the budget."""
    global _allowance
    _allowance = _budget_mb() * 10**6 / workers


def _budget_mb() -> int:
    if not (text := os.environ.get(VARIABLE) or str(BUDGET_MB)).isdecimal():
        raise OptionError(f"{VARIABLE} must be a whole number of megabytes, not {text!r}")
    return int(text)


def _forget_other_threads() -> None:
    """A forked process has none of the threads that would give their shares back."""
    global _turn, _changed
    _turn, _changed = threading.Lock(), threading.Condition()
    for thread in _shares.keys() - {threading.get_ident()}:
        del _shares[thread]


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_other_threads)
