"""One function over many photos: in order, on every core or on a cluster, with bounded memory."""

import math
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from PIL import Image

from sidelight.arrays import Pixels
from sidelight.errors import ImageError, OptionError
from sidelight.features.foreground.sample import isolate
from sidelight.io.images import ImageLike, load_photo
from sidelight.photo import Photo, Region, WholeFile
from sidelight.runtime.blas import serial_blas
from sidelight.runtime.cluster import dask_executor
from sidelight.runtime.cores import POOL_THREAD, Executor, Progress, count_cores
from sidelight.runtime.photo_work import photo_work
from sidelight.wording import naming

Item = TypeVar("Item")
Result = TypeVar("Result")
Images = Sequence[ImageLike] | Pixels
OnSkip = Callable[[int, ImageError], None]
"""Told the position of a photo that cannot be used, and why."""

BATCH_SECONDS = 0.1
"""Long enough that handing out a batch costs nothing, short enough that progress is smooth."""
LARGEST_BATCH = 64
"""Bounds the results that wait in memory, and the delay when large photos follow small ones."""
BATCHES_PER_WORKER = 3
"""Workers have this many in hand, so that they stay busy while the caller stores results."""
QUICK_SECONDS, FORK_SECONDS = 0.03, 0.15
"""Work goes to processes if a photo takes less than the first on a thread, and all take more than the second."""
FEWEST_TO_FORK = 32
"""Photos for each core. Threads try the first two of those, and then stand idle until the last is done."""


def prepare(image: ImageLike, *, region: Region | None = None, mask: ImageLike | None = None) -> Photo:
    """The surface in an image, without any plain surround, as the functions in `features` take it.

    Args:
        image: A path, a Pillow image or an array.
        region: The part to use, as (X, Y, width, height) in pixels from the top left.
        mask: An image or boolean array of the photo's size, true or white on the surface.

    Returns:
        The pixels, upright and in their own dtype, with a mask unless the surface fills them.

    Example:
        >>> prepare("sidelight-demo/test/rock.png", region=(10, 20, 128, 64)).shape
        (64, 128)
    """
    return apply(lambda photo: photo, image, region=region, mask=mask)


def apply(
    function: Callable[[Photo], Result],
    image: ImageLike,
    *,
    region: Region | None = None,
    mask: ImageLike | None = None,
) -> Result:
    """`function` of the surface in one image."""
    with photo_work():
        photo = load_photo(image, region=region, mask=mask)
        with naming(image):
            return function(isolate(photo))


def measure(
    function: Callable[[Photo], Result],
    images: Images,
    *,
    region: Region | None = None,
    mask: ImageLike | None = None,
    progress: Progress | None = None,
    on_skip: OnSkip | None = None,
    scheduler: str | None = None,
) -> Iterator[tuple[int, Result]]:
    """(position, `function` of the surface) for each image, in order.

    An image that cannot be used goes to `on_skip`; without one, its error is raised. With `scheduler`, the address of
    a Dask scheduler, the cluster's workers read the files.
    """
    items = image_list(images)
    if scheduler is not None:  # Workers have their own working folders.
        items = list(map(_absolute, items))
    work = partial(apply, function, region=region, mask=mask)
    return run(work, items, progress=progress, on_skip=on_skip, scheduler=scheduler)


def _absolute(image: ImageLike) -> ImageLike:
    if isinstance(image, WholeFile):
        return WholeFile(str(Path(image).absolute()))
    return Path(image).absolute() if isinstance(image, str | os.PathLike) else image


def image_list(images: Images) -> list[ImageLike]:
    """`images` as a list. One image in their place is an error, though an array of rows could pass for several."""
    if isinstance(images, np.ndarray) and images.dtype.kind not in "OU":
        is_single = images.ndim == 2 or (images.ndim == 3 and images.shape[2] in (1, 3, 4))
    else:
        is_single = isinstance(images, str) or not isinstance(images, Iterable)
    if is_single:
        raise OptionError("expected a sequence of images; put a single one in a list")
    return list(images)


def run(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    *,
    progress: Progress | None = None,
    on_skip: OnSkip | None = None,
    scheduler: str | None = None,
) -> Generator[tuple[int, Result], None, None]:
    """As `measure`, for work that does its own reading."""
    with closing(_outcomes(work, items, scheduler)) as outcomes:
        for position, outcome in enumerate(outcomes):
            if not isinstance(outcome, ImageError):
                yield position, outcome
            elif on_skip is None:
                if len(items) > 1 and not isinstance(items[position], str | os.PathLike):  # A file names itself.
                    outcome.args = (f"images[{position}]: {outcome}",)
                raise outcome
            else:
                on_skip(position, outcome)
            if progress is not None:
                progress(position + 1, len(items))


def _outcomes(work: Callable[[Any], Any], items: Sequence[Any], scheduler: str | None) -> Generator[Any, None, None]:
    if scheduler is not None:
        with dask_executor(scheduler, partial(_run_batch, work)) as cluster:
            yield from _share_out(items, cluster)
    elif len(items) <= 1:
        yield from (attempt(work, item) for item in items)
    else:
        done = 0
        # Pillow images may still have to be read, through a file position that forks would share.
        if len(items) >= FEWEST_TO_FORK * count_cores() and not any(isinstance(item, Image.Image) for item in items):
            done = yield from _by_processes(work, items)
        if done < len(items):
            with _thread_executor(work) as threads:
                yield from _share_out(items[done:], threads)


def _by_processes(work: Callable[[Any], Any], items: Sequence[Any]) -> Generator[Any, None, int]:
    """The outcomes of as many of the first items as suit processes, and how many those are."""
    from sidelight.runtime.forking import can_fork, fork_executor  # multiprocessing is slow to import.

    if not can_fork():
        return 0
    done, quickest = 2 * count_cores(), math.inf
    with serial_blas:
        # Threads show how quick the work is, and load its kernels once for all the forks.
        with _thread_executor(work) as threads:
            for result in [threads.start([item]) for item in items[:done]]:
                outcomes, seconds = result()
                quickest = min(quickest, seconds)
                yield from outcomes
        if not (FORK_SECONDS / len(items) < quickest < QUICK_SECONDS and can_fork()):
            return done
        # Threads take over after a large photo, a dead worker or a failed fork, and raise again what a bug raised here.
        with suppress(Exception), fork_executor(lambda rows: _run_batch(work, items[rows[0] : rows[-1] + 1])) as forks:
            for outcome in _share_out(range(done, len(items)), forks):
                yield outcome
                done += 1
    return done


def attempt(work: Callable[[Item], Result], item: Item) -> Result | ImageError:
    try:
        with photo_work():
            return work(item)
    except ImageError as error:
        return type(error)(*error.args)  # The original's traceback would keep the pixels alive.


def _run_batch(
    work: Callable[[Item], Result], batch: Sequence[Item], cancelled: Callable[[], bool] = lambda: False
) -> tuple[list[Result | ImageError], float]:
    """What a thread or a Dask worker does: the outcome of each item, and the seconds that one took."""
    start = time.perf_counter()
    outcomes = [attempt(work, item) for item in batch if not cancelled()]
    return outcomes, (time.perf_counter() - start) / len(batch)


def _share_out(items: Sequence[Any], executor: Executor) -> Iterator[Any]:
    """The outcomes of `items` in order, from batches whose size follows the speed of the work."""
    pending: deque[Callable[[], Any]] = deque()
    handed_out, size = 0, 1
    while pending or handed_out < len(items):
        in_hand = BATCHES_PER_WORKER * executor.size()
        while len(pending) < in_hand and handed_out < len(items):
            # Batches shrink towards the end, so that all workers finish together.
            size = max(1, min(size, (len(items) - handed_out) // in_hand))
            pending.append(executor.start(items[handed_out : handed_out + size]))
            handed_out += size
        outcomes, seconds_each = pending.popleft()()
        size = int(BATCH_SECONDS / max(seconds_each, BATCH_SECONDS / LARGEST_BATCH))
        yield from outcomes


@contextmanager
def _thread_executor(work: Callable[[Any], Any]) -> Iterator[Executor]:
    cores = count_cores()
    pool, cancelled = ThreadPoolExecutor(cores, POOL_THREAD), threading.Event()
    with serial_blas:
        try:
            yield Executor(lambda batch: pool.submit(_run_batch, work, batch, cancelled.is_set).result, lambda: cores)
            pool.shutdown()
        finally:
            cancelled.set()
            pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C does not wait for a large photo.
