"""What a thread holds while it works on one photo."""

from collections.abc import Iterator
from contextlib import contextmanager

from sidelight.runtime import budget
from sidelight.runtime.blas import serial_blas


@contextmanager
def photo_work() -> Iterator[None]:
    """A share of the memory budget, and BLAS on one thread. It may also decorate a function."""
    with budget.share(), serial_blas:
        yield
