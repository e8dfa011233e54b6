"""Workers on a Dask cluster, behind the same two calls as the local threads."""

import logging
import operator
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from typing import Any

from sidelight.errors import ClusterError, MissingExtraError
from sidelight.runtime.cores import Executor

CONNECT_SECONDS = 5
"""A running scheduler answers at once; Dask's own 30 seconds would only delay the news of a wrong address."""
WORKER_SECONDS = 60
"""How long a cluster may be without any worker: time enough to start or restart one."""
POLL_SECONDS = 0.5
"""How often a waiting caller looks whether the cluster still has workers."""


@contextmanager
def dask_executor(address: str, run_batch: Callable[[Sequence[Any]], Any]) -> Iterator[Executor]:
    """The workers of the scheduler at `address`. Dask gives the batches of a worker that dies to the others."""
    try:
        import cloudpickle
        import distributed
    except ImportError:
        raise MissingExtraError.needed_for("A cluster", "cluster") from None

    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ClusterError(f"{address}: cannot reach a Dask scheduler there ({error})") from None

    @contextmanager
    def reporting_failure() -> Iterator[None]:
        try:
            yield
        except distributed.KilledWorker:
            raise ClusterError(f"{address}: workers keep dying on the same photos; they may lack memory") from None
        except ImportError as error:
            raise ClusterError(f"{address}: the workers need sidelight as it is installed here ({error})") from None
        except (OSError, CancelledError, distributed.client.ClosedClientError):
            raise ClusterError(f"{address}: the connection to the scheduler was lost") from None

    def size() -> int:
        with reporting_failure():
            if not (threads := sum(client.nthreads().values())):
                logging.getLogger(__name__).info("%s: waiting for a worker", address)
                try:
                    client.wait_for_workers(1, timeout=WORKER_SECONDS)
                except TimeoutError:
                    raise ClusterError(f"{address}: the cluster has no workers") from None
        return max(1, threads)

    def result(future: Any) -> Any:
        with reporting_failure():
            while True:
                try:
                    return future.result(timeout=POLL_SECONDS)
                except TimeoutError:
                    size()

    def start(batch: Sequence[Any]) -> Callable[[], Any]:
        with reporting_failure():
            return partial(result, client.submit(operator.call, function, batch, pure=False))

    # Dask would print its retries and a traceback of every failure that is reported here in one line.
    with distributed.utils.silence_logging_cmgr(logging.CRITICAL), client:
        # The function may hold a method's weights, so it travels once. As a task, it outlives any one worker.
        function = client.submit(cloudpickle.loads, cloudpickle.dumps(run_batch), pure=False)
        yield Executor(start, size)
