"""Holds BLAS to one thread while photos are worked on.

Our matrices are small. BLAS's threads gain nothing on them, and on a busy machine each product waits for a second core.
"""

import sys
import threading
from contextlib import ContextDecorator
from functools import lru_cache

from threadpoolctl import LibController, ThreadpoolController


class _SerialBlas(ContextDecorator):
    """The limit is process-wide, so the last to leave lifts it."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._holders = 0

    def __enter__(self) -> None:
        with self._lock:
            if self._holders == 0:
                limits = ((library, library.get_num_threads()) for library in _libraries(len(sys.modules)))
                self._before = [(library, threads) for library, threads in limits if threads != 1]
                for library, _ in self._before:
                    library.set_num_threads(1)
            self._holders += 1

    def __exit__(self, *raised: object) -> None:
        with self._lock:
            self._holders -= 1
            if self._holders == 0:
                for library, threads in self._before:
                    library.set_num_threads(threads)


@lru_cache(maxsize=1)
def _libraries(modules: int) -> list[LibController]:
    """Finding them takes milliseconds, so that is done again only when more `modules` have been imported."""
    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


serial_blas = _SerialBlas()
