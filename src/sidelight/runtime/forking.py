"""Workers in forked processes, for photos so small that threads would mostly wait for one another's GIL.

A fork takes milliseconds, and inherits the model, the photos and the compiled kernels. Only results are pickled.
"""

import gc
import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from logging.handlers import QueueHandler
from queue import SimpleQueue
from typing import Any

from threadpoolctl import threadpool_limits

from sidelight.runtime import budget
from sidelight.runtime.cores import IDLE_THREAD, Executor, count_cores

MOST_WORKERS = 16
"""Each takes some tens of megabytes of its own, and one caller can store the results of hardly more."""

_run_batch: Callable[[Sequence[Any]], Any]
_notices: SimpleQueue[logging.LogRecord]


def can_fork() -> bool:
    """Only Linux forks safely, and only while no other thread may hold a lock. Another pool's worker has its share."""
    is_alone = all(each is threading.current_thread() or each.name == IDLE_THREAD for each in threading.enumerate())
    return sys.platform == "linux" and is_alone and multiprocessing.parent_process() is None and count_cores() > 1


@contextmanager
def fork_executor(run_batch: Callable[[Sequence[Any]], Any]) -> Iterator[Executor]:
    """Waiting for a batch raises `budget.OutgrownError` if one of its photos is too large for a worker.

    Hold BLAS to one thread first: setting that in a worker would start its threads, which spin for a while.
    """
    count = min(count_cores(), MOST_WORKERS)
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _start_worker, (run_batch, count))
    try:
        yield Executor(lambda batch: partial(_result, pool.submit(_work, batch)), lambda: count)
    finally:
        pool.shutdown(cancel_futures=True)


def _result(future: Future[tuple[Any, list[logging.LogRecord]]]) -> Any:
    result, notices = future.result()
    for notice in notices:
        logging.getLogger(notice.name).handle(notice)
    return result


def _start_worker(run_batch: Callable[[Sequence[Any]], Any], workers: int) -> None:
    global _run_batch, _notices
    _run_batch, _notices = run_batch, SimpleQueue()
    gc.freeze()  # The parent's garbage is not ours to finalise.
    gc.enable()
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the parent too, which winds up the pool.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    threadpool_limits(1, "openmp")  # It would wait for threads that the fork left behind.
    budget.confine(workers)
    logger = logging.getLogger("sidelight")
    logger.handlers, logger.propagate = [QueueHandler(_notices)], False


def _end_with_parent() -> None:
    """An orphan would wait for work for ever, and keep the lock of an index."""
    if parent := multiprocessing.parent_process():
        parent.join()
    os._exit(1)


def _work(batch: Sequence[Any]) -> tuple[Any, list[logging.LogRecord]]:
    return _run_batch(batch), [_notices.get() for _ in range(_notices.qsize())]
