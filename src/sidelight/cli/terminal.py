"""All that goes to stderr: messages, the library's notices, and progress."""

import logging
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Self

import typer

from sidelight.wording import printable

if TYPE_CHECKING:
    from rich.progress import Progress

FAILED, WRONG_USAGE = 1, 2

BAR_AFTER_SECONDS = 0.3
"""Work that is over sooner needs no bar, and does not pay for importing one."""
REDRAW_SECONDS = 0.1
LINE_EVERY_SECONDS = 10.0
"""Where stderr is a log and not a terminal, progress is a plain line this often."""


def say(message: object) -> None:
    print(printable(str(message)), file=sys.stderr, flush=True)


def complain(problem: object) -> None:
    say(f"error: {problem}")


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


@contextmanager
def showing_notices() -> Iterator[None]:
    """Show what the library logs."""
    logger, notices = logging.getLogger("sidelight"), _Notices()
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(notices)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="PIL")  # Remarks on the metadata of files that it reads well.
            yield
    finally:
        logger.removeHandler(notices)
        logger.setLevel(level)


class Job:
    """Long work as the user sees it. Hand `progress` and `skip` to the library, inside a `with` block."""

    def __init__(self, activity: str) -> None:
        self.activity = activity
        self.skipped = 0
        self._bar: Progress | None = None
        self._quiet_since = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        if self._bar is not None:
            self._bar.stop()

    def progress(self, done: int, total: int) -> None:
        waited = time.monotonic() - self._quiet_since
        if self._bar is not None:
            if waited >= REDRAW_SECONDS:
                self._bar.update(self._bar.task_ids[0], completed=done, total=total, refresh=True)
                self._quiet_since = time.monotonic()
        elif done < total and waited >= BAR_AFTER_SECONDS and sys.stderr.isatty():
            self._bar = _new_bar()
            self._bar.add_task(self.activity, completed=done, total=total)
            self._bar.start()
        elif done < total and waited >= LINE_EVERY_SECONDS:
            say(f"{self.activity}: {done:,} of {total:,}")
            self._quiet_since = time.monotonic()

    def skip(self, position: int, error: Exception) -> None:
        self.skipped += 1
        say(f"skipped {error}")

    def finish(self) -> None:
        """End the command as failed if any photo was skipped. Call it once the results of the rest are out."""
        if self.skipped:
            raise typer.Exit(FAILED)


def _new_bar() -> "Progress":
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.TextColumn("{task.description}"),
        progress.BarColumn(complete_style="yellow"),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True, soft_wrap=True),
        auto_refresh=False,  # Its thread would keep a batch from forking.
        transient=True,
        redirect_stdout=False,
    )
