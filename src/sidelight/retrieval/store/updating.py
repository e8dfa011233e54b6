"""Brings a stored index in line with its folder."""

import logging
import marshal
import time
from collections import Counter
from collections.abc import Container, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO

import xxhash

from sidelight.batch import OnSkip, run
from sidelight.errors import CollectionError, ImageError
from sidelight.features.foreground.sample import isolate
from sidelight.features.views import Method, Views
from sidelight.io.collections.folders import Listing, Stamp, require_photos
from sidelight.io.collections.pbr import parse_map
from sidelight.io.drawings import is_drawing
from sidelight.io.files import open_regular
from sidelight.io.images import decode_photo, load_photo
from sidelight.retrieval import map_sets
from sidelight.retrieval.map_sets import MapSet
from sidelight.retrieval.store import packing
from sidelight.retrieval.store.catalogue import reading, writing
from sidelight.retrieval.store.database import copy, reporting, sole_writer
from sidelight.retrieval.store.folder_store import FolderStore
from sidelight.retrieval.store.ownership import claim
from sidelight.runtime.cores import Progress
from sidelight.wording import describe_error, naming, printable

COMMIT_SECONDS, COMMIT_FILES = 0.5, 400
"""The most work that a kill loses. A commit waits for the disk, so one per photo would be slow; but workers run dry
during a long one."""
FILES_PER_PACKING_CHECK = 5000
LARGE_FILE = 32 << 20
"""A file of more bytes is never held in memory whole: it may be a stack of pages, or too large to decode."""
FINE_TICK, COARSE_TICK = 0.02, 2.0
"""The step of file times, in seconds: the system's clock tick, or FAT's two seconds."""

Content = tuple[bytes, Views | None]
"""The digest of a file's content, and its views unless the index had them already."""


@dataclass(frozen=True)
class Changes:
    """What an update did, in files."""

    total: int
    """In the index now."""
    described: int
    reused: int
    """Renamed, moved or copied: new to the index, but with content that it knew."""
    unchanged: int
    removed: int
    skipped: int
    """Unreadable or without texture. The next update tries them again."""
    maps: int
    """Normal, roughness and other maps of PBR materials, which are not entries of their own."""


def update(
    store: FolderStore, *, all_files: bool, progress: Progress | None, on_skip: OnSkip | None, scheduler: str | None
) -> Changes:
    """See `Index.update`."""
    listing = require_photos(store.folder, all_files=all_files)
    with sole_writer(store.file) as waited:
        if waited:
            listing = require_photos(store.folder, all_files=all_files)
        return _Update(store, listing).run(progress, on_skip, scheduler)


def rebuild(
    store: FolderStore, *, all_files: bool, progress: Progress | None, on_skip: OnSkip | None, scheduler: str | None
) -> Changes:
    """See `Index.rebuild`. The draft is an index like any other, so a rebuild that was cut short carries on."""
    draft_file = store.file.with_suffix(".draft")
    with sole_writer(store.file):
        listing = require_photos(store.folder, all_files=all_files)
        out_of_reach = tuple(f"{folder}/" for folder in listing.unreadable)
        if lost := [name for name in store.names() if name.startswith(out_of_reach)]:
            raise CollectionError(f"{printable(store.folder / lost[0])}: is out of reach, so a rebuild would lose it")
        draft = FolderStore(store.folder, store.method_name, draft_file)
        if draft.is_outdated:
            with reporting(draft_file, "written"):
                draft_file.unlink()
            draft = FolderStore(store.folder, store.method_name, draft_file)
        changes = _Update(draft, listing).run(progress, on_skip, scheduler)
        if len(store) and not changes.total:
            raise CollectionError(f"{printable(store.folder)}: no photo could be read, so the index stays as it was")
        copy(draft_file, store.file)
        with reporting(draft_file, "written"):
            draft_file.unlink()
    return changes


class _Update:
    """Every commit leaves an index that is true as far as it goes, so the next update simply carries on."""

    def __init__(self, store: FolderStore, listing: Listing) -> None:
        self.sets = {}
        if store.method.material_lights is not None:
            self.sets = map_sets.find_sets(store.folder, listing.photos, listing.maps)
        listing.photos.update({name: _joint_stamp(maps) for name, maps in self.sets.items()})
        self.store, self.listing = store, listing
        self.counts: Counter[str] = Counter()
        self.skipped: set[str] = set()
        self.uncommitted: list[tuple[str, Content | None]] = []
        self.known: set[bytes] = set()
        # Comparing one hash is far quicker than comparing every file with its row.
        self.fingerprint = xxhash.xxh3_128_digest(marshal.dumps((listing.photos, listing.unreadable), 2))
        with reading(store.file) as catalogue:
            store.check_parameters(catalogue)
            claim(store.file, store.folder)
            self.is_sound = catalogue.files_are_sound()
            self.is_settled = self.is_sound and (catalogue.state().listing or b"").startswith(self.fingerprint)
            self.skipped_before = catalogue.retry()
            self.todo = sorted(self.skipped_before & listing.photos.keys())
            if self.is_settled:
                return
            stamps = catalogue.stamps() if self.is_sound else {}
            if self.is_sound:
                catalogue.check_loose_views()  # Damage that cannot be repaired is not to be written to.
        self.todo = sorted(name for name, stamp in listing.photos.items() if stamps.get(name) != stamp)
        out_of_reach = tuple(f"{folder}/" for folder in listing.unreadable)
        self._begin([name for name in stamps.keys() - listing.photos.keys() if not name.startswith(out_of_reach)])

    def _begin(self, gone: list[str]) -> None:
        with writing(self.store.file) as catalogue:
            if catalogue.parameters() is None:
                catalogue.set_parameters(self.store.parameters)
            if not self.is_sound:
                logging.getLogger(__name__).warning("The index's list of photos is damaged; making it again")
                catalogue.forget_files()
            catalogue.set_listing(None)
            for name in gone:
                catalogue.remove(name)
        self.counts["removed"] = len(gone)

    def run(self, progress: Progress | None, on_skip: OnSkip | None, scheduler: str | None) -> Changes:
        if self.todo:
            self._read_photos(progress, on_skip or _log_skip, scheduler)
        return self._finish()

    def _read_photos(self, progress: Progress | None, on_skip: OnSkip, scheduler: str | None) -> None:
        def skip(position: int, error: ImageError) -> None:
            self.skipped.add(self.todo[position])
            self.uncommitted.append((self.todo[position], None))
            on_skip(position, error)

        files = [(name, self.listing.photos[name], self.sets.get(name)) for name in self.todo]
        _let_settle(max(ctime_ns for _, (_, _, ctime_ns), _ in files))
        if not self.is_settled:
            with reading(self.store.file) as catalogue:
                self.known = catalogue.digests()
        read = partial(_read, self.store.folder, self.store.method, self.known)
        committed_at, checked_at = time.monotonic(), 0
        try:
            with closing(run(read, files, progress=progress, on_skip=skip, scheduler=scheduler)) as contents:
                for position, result in contents:
                    self.uncommitted.append((self.todo[position], result))
                    if time.monotonic() - committed_at >= COMMIT_SECONDS or len(self.uncommitted) >= COMMIT_FILES:
                        self._commit()
                        committed_at = time.monotonic()
                    if position - checked_at >= FILES_PER_PACKING_CHECK:
                        self._pack_if_due(finishing=False)
                        checked_at = position
        finally:
            self._commit()

    def _commit(self) -> None:
        results, self.uncommitted = self.uncommitted, []
        with writing(self.store.file) as catalogue:
            for name, result in results:
                if result is None:
                    catalogue.remove(name)
                    continue
                digest, views = result
                is_new = views is not None and catalogue.add_views(digest, views)
                if catalogue.put(name, self.listing.photos[name], digest):
                    self.counts["described" if is_new else "reused"] += 1
        self.known.update(result[0] for _, result in results if result is not None)

    def _pack_if_due(self, *, finishing: bool) -> None:
        if self.store.method.metric == "dot":
            packing.pack_if_due(self.store.file, finishing=finishing)

    def _finish(self) -> Changes:
        if not self.is_settled or self.skipped != self.skipped_before:
            self._pack_if_due(finishing=True)
            with writing(self.store.file) as catalogue:
                catalogue.drop_expired_views()
                catalogue.set_listing(self.fingerprint, retry=self.skipped)
        total, described, reused = len(self.store), self.counts["described"], self.counts["reused"]
        return Changes(
            total=total,
            described=described,
            reused=reused,
            unchanged=total - described - reused,
            removed=self.counts["removed"],
            skipped=len(self.skipped),
            maps=len(self.listing.maps),
        )


def _read(
    folder: Path, method: Method, known: Container[bytes], file: tuple[str, Stamp, MapSet | None]
) -> Content | None:
    """What a worker does with a file. The digest is of the very bytes described, even if the file is changing."""
    name, (size, _, _), maps = file
    if maps is not None:
        return _read_set(method, known, maps)
    path = f"{folder}/{name}"
    is_large = size > LARGE_FILE
    with _opened(path) as stream:
        if is_drawing(stream):  # A contact sheet saved in the folder would be the next search's best match.
            return None
        content = b"" if is_large else stream.read()
        digest = _digest(stream) if is_large else xxhash.xxh3_128_digest(content)
    if digest in known:
        return digest, None
    photo = load_photo(path) if is_large else decode_photo(content, path)
    if is_large:
        with _opened(path) as stream:
            if _digest(stream) != digest:
                raise ImageError("it changed while it was being read")
    with naming(path):
        return digest, method.entry_views(isolate(photo))


def _read_set(method: Method, known: Container[bytes], maps: MapSet) -> Content:
    if (digest := _joint_digest(maps)) in known:
        return digest, None
    views = map_sets.entry_views(method, maps)
    if _joint_digest(maps) != digest:
        with naming(maps.colour):
            raise ImageError("its maps changed while they were being read")
    return digest, views


def _joint_digest(maps: MapSet) -> bytes:
    """Of each map's content and of what its name says, since that tells which way a normal map's green points."""
    joint = xxhash.xxh3_128()
    for path in maps.files:
        role, _, green_up = named[1] if (named := parse_map(path.name)) else 3 * [None]
        joint.update(f"{role} {green_up}".encode())
        with suppress(ImageError), _opened(str(path)) as stream:  # Reading the map will name the cause.
            joint.update(_digest(stream))
    return joint.digest()


def _joint_stamp(maps: MapSet) -> Stamp:
    """It changes when any of the maps changes, comes or goes."""
    size = mtime_ns = ctime_ns = 0
    for path in maps.files:
        with suppress(OSError):
            status = path.stat()
            size, mtime_ns = size + status.st_size, (mtime_ns + status.st_mtime_ns) % 2**63
            ctime_ns = max(ctime_ns, status.st_ctime_ns)
    return size, mtime_ns, ctime_ns


@contextmanager
def _opened(path: str) -> Iterator[BinaryIO]:
    with naming(path):
        try:
            with open_regular(path) as stream:
                yield stream
        except OSError as error:
            raise ImageError(describe_error(error)) from error


def _digest(stream: BinaryIO) -> bytes:
    digest = xxhash.xxh3_128()
    while block := stream.read(1 << 20):
        digest.update(block)
    return digest.digest()


def _let_settle(changed_ns: int) -> None:
    """Wait out the tick in which a file last changed: a second change within it would leave the same stamp."""
    tick = FINE_TICK if changed_ns % 10**9 else COARSE_TICK
    if abs(age := time.time() - changed_ns / 1e9) < tick:
        time.sleep(tick - age)


def _log_skip(position: int, error: ImageError) -> None:
    logging.getLogger(__name__).warning("%s", error)
