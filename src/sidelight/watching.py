"""Follow a camera's folder, and work on each photo once, when it is finished.

No system says that a file is finished, so three signs are joined: it has stopped changing, its writer has closed it
(which only Linux reports), and it decodes whole.
"""

import os
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import NamedTuple, TypeVar

from watchdog.events import FileSystemEvent, FileSystemEventHandler
from watchdog.observers import Observer

from sidelight.batch import LARGEST_BATCH, attempt, run
from sidelight.errors import CollectionError, ImageError
from sidelight.io.collections.folders import PHOTO_SUFFIXES, SYSTEM_FOLDERS, find_photos
from sidelight.wording import blaming, printable

Result = TypeVar("Result")

QUIET_SECONDS = 0.1
"""A closed file is read once it has not changed for this long. Some writers open it anew for each piece."""
PATIENCE_SECONDS = 3.0
"""A file that cannot be used may only be unfinished, so it is called bad after this long without a change."""
OPEN_SECONDS = 60.0
"""A file that is kept open may have its full size but not yet its pixels, so it gets this long."""
TICK_SECONDS = 0.02
REMEMBERED = 10_000
"""So many answered files are told from new ones when only their name or permissions change. It bounds the memory."""


class _Version(NamedTuple):
    inode: int
    size: int
    modified: int

    @classmethod
    def of(cls, path: Path) -> "_Version | None":
        with suppress(OSError):
            status = path.stat()
            return cls(status.st_ino, status.st_size, status.st_mtime_ns)
        return None


class _Answered(NamedTuple):
    version: _Version
    outcome: int
    """A hash of it."""

    def completes(self, earlier: "_Answered") -> bool:
        """Whether this is the same photo with its last bytes: a file can decode before its end marker is written."""
        has_grown = self.version.inode == earlier.version.inode and self.version.size > earlier.version.size
        return has_grown and self.outcome == earlier.outcome


@dataclass
class _Arrival:
    """A file that is yet to be answered."""

    changed: float
    is_open: bool = False
    is_being_written: bool = False
    has_failed: bool = False

    @property
    def due(self) -> float:
        closed_wait = PATIENCE_SECONDS if self.has_failed else QUIET_SECONDS
        return self.changed + (OPEN_SECONDS if self.is_being_written else closed_wait)


class _Inbox(FileSystemEventHandler):
    """What is known of the folders' files. The observer's thread only queues events, so nothing needs a lock."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self.folders = {folder.resolve(): folder for folder in folders}
        self.waiting: dict[Path, _Arrival] = {}
        self.answered: dict[Path, _Answered] = {}
        self._events: SimpleQueue[FileSystemEvent] = SimpleQueue()
        self._last_opened: Path | None = None

    def on_any_event(self, event: FileSystemEvent) -> None:
        self._events.put(event)

    def catch_up(self, wait: float = 0) -> None:
        with suppress(Empty):
            self._note(self._events.get(timeout=wait))
            while True:
                self._note(self._events.get_nowait())

    def due(self) -> dict[Path, _Version]:
        """The next few files to try, oldest first."""
        now, found = time.monotonic(), dict[Path, _Version]()
        for path in [path for path, arrival in self.waiting.items() if arrival.due <= now][:LARGEST_BATCH]:
            version, earlier = _Version.of(path), self.answered.get(path)
            if version is None or (earlier and earlier.version == version):
                del self.waiting[path]
            else:
                found[path] = version
        return found

    def settle(self, path: Path, version: _Version, outcome: object) -> bool:
        """Whether what was read of that version is the file's answer. If not, the file waits on."""
        self.catch_up()
        arrival, now, failed = self.waiting.get(path), time.monotonic(), isinstance(outcome, ImageError)
        if arrival is None:  # It was moved or deleted meanwhile; under a new name it has its own turn.
            return not failed and version not in map(_Version.of, self.waiting)
        if _Version.of(path) not in (version, None):
            arrival.changed = now
        arrival.has_failed = failed
        if arrival.due > now:
            return False
        del self.waiting[path]
        earlier = self.answered.pop(path, None)
        self.answered[path] = answered = _Answered(version, hash(repr(outcome)))
        if len(self.answered) > REMEMBERED:
            del self.answered[next(iter(self.answered))]
        return not (earlier and answered.completes(earlier))

    def _note(self, event: FileSystemEvent) -> None:
        kind, source = event.event_type, Path(os.fsdecode(event.src_path))
        if kind == "deleted" and source in self.folders:
            raise CollectionError(f"{printable(self.folders[source])}: was removed, so it cannot be watched")
        if event.is_directory:
            return
        path = self._photo(source)
        if kind in ("moved", "deleted"):
            self._move(path, self._photo(Path(os.fsdecode(event.dest_path))) if kind == "moved" else None)
        elif path is not None:
            self._touch(path, kind)

    def _move(self, source: Path | None, target: Path | None) -> None:
        arrival = self.waiting.pop(source, None) if source else None
        answered = self.answered.pop(source, None) if source else None
        if target is not None:
            self.waiting[target] = arrival or _Arrival(time.monotonic())
            if answered is not None:
                self.answered[target] = answered

    def _touch(self, path: Path, kind: str) -> None:
        """A change while the file is open is a writer's, and "closed" is reported only of a writer."""
        if kind in ("created", "modified", "closed"):
            arrival = self.waiting.setdefault(path, _Arrival(0, is_open=path == self._last_opened))
            arrival.changed, arrival.has_failed = time.monotonic(), False
            arrival.is_being_written = kind != "closed" and (arrival.is_being_written or arrival.is_open)
        if kind in ("opened", "closed", "closed_no_write"):
            self._last_opened = path if kind == "opened" else None
            if path in self.waiting:
                self.waiting[path].is_open = kind == "opened"

    def _photo(self, path: Path) -> Path | None:
        """The path as the caller would spell it, if it names a visible photo."""
        for root, folder in self.folders.items():
            if path.name.lower().endswith(PHOTO_SUFFIXES) and path.is_relative_to(root):
                parts = path.relative_to(root).parts
                if not any(part.startswith(".") or part in SYSTEM_FOLDERS for part in parts):
                    return folder.joinpath(*parts)
        return None


def follow(
    work: Callable[[Path], Result], folders: Sequence[Path]
) -> Generator[tuple[Path, Result | ImageError], None, None]:
    """Work on the photos that are in some folders, and then on each that arrives, without end.

    Args:
        work: Reads one file. It raises `ImageError` for one that is cut short, which is then tried again.
        folders: Followed with their subfolders.

    Yields:
        Each file's path, once, with its result or the error that shows it to be bad. A file that is written anew is
        a new photo.

    Example:
        >>> from sidelight.batch import prepare
        >>> path, photo = next(follow(prepare, [Path("sidelight-demo/library")]))
        >>> path.suffix
        '.png'
    """
    inbox, observer = _Inbox(folders), Observer()
    observer.start()
    try:
        for root, folder in inbox.folders.items():
            with blaming(folder, CollectionError, "cannot be watched: "):
                observer.schedule(inbox, str(root), recursive=True)
            present = find_photos(folder, all_files=True).names
            inbox.waiting |= {folder / name: _Arrival(time.monotonic()) for name in present}
        while True:
            paths = list(versions := inbox.due())
            for position, (outcome,) in run(lambda path: (attempt(work, path),), paths):  # An error is an outcome too.
                if inbox.settle(path := paths[position], versions[path], outcome):
                    yield path, outcome
            inbox.catch_up(0 if paths else TICK_SECONDS)
    finally:
        observer.stop()
