"""How many workers are worth starting, and the two calls behind which they all stand."""

import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

Progress = Callable[[int, int], None]
"""Told how many photos are done, and how many there are."""
POOL_THREAD = "sidelight-pool"
"""How the names of a batch's threads begin. There is one for each core, so they should start no more."""
IDLE_THREAD = "sidelight-idle"
"""The name of a thread that only sleeps, so that forking beside it is safe."""


class Executor(NamedTuple):
    """Workers that all run one function on batches."""

    start: Callable[[Sequence[Any]], Callable[[], Any]]
    """Hands out a batch, and returns the call that waits for its result."""
    size: Callable[[], int]
    """How many batches can run at once, just now."""


def count_cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
