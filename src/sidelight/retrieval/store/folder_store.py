"""The photos of an index that is stored beside its folder."""

import atexit
import os
import shutil
import tempfile
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import xxhash

from sidelight.arrays import Floats
from sidelight.errors import CollectionError, StorageError
from sidelight.features.views import Views
from sidelight.io.files import PathLike
from sidelight.retrieval.approximate import InvertedFile
from sidelight.retrieval.distances import Candidates, Entry, Gallery, query_stretches
from sidelight.retrieval.methods import check_method, get_method
from sidelight.retrieval.store import database
from sidelight.retrieval.store.catalogue import Catalogue, State, decode_parameters, encode_parameters, reading
from sidelight.retrieval.store.packing import KINDS
from sidelight.wording import printable

HOME = ".sidelight"
SPARE_CANDIDATES = 30
"""Fetched beyond twice the number asked for, because 8-bit vectors rank near ties in the wrong order."""


@dataclass(frozen=True)
class _Snapshot:
    """What searches keep in memory of one revision."""

    state: State
    loose: Candidates
    inverted_files: dict[str, InvertedFile]


class FolderStore:
    """One method's index of one folder. Every call sees what has been committed so far, by any thread or process."""

    def __init__(self, folder: Path, method: str, file: Path) -> None:
        self.folder, self.method_name, self.file = folder, method, file
        with reading(self.file) as catalogue:
            encoded = catalogue.parameters()
            parameters = None if encoded is None else decode_parameters(encoded)
        try:
            self.method = get_method(method, parameters)
        except KeyError as error:
            raise StorageError(
                f"{printable(self.file)}: lacks the parameter {error}; delete it and index again"
            ) from error
        except StorageError as error:
            raise StorageError(f"{printable(self.file)}: {error}") from error
        self.parameters = encoded or encode_parameters(self.method.parameters)
        shipped = get_method(method).parameters
        read = {name: value for name, value in self.method.parameters.items() if name in shipped or not shipped}
        self.is_outdated = encode_parameters(read) != encode_parameters(shipped)
        self._lock = threading.Lock()
        self._snapshot: _Snapshot | None = None

    @classmethod
    def locate(cls, folder: PathLike, method: str, path: PathLike | None) -> "FolderStore":
        """The store whose file is in `path`, or wherever the index of `folder` is kept by default."""
        check_method(method)
        folder = Path(folder).absolute()
        return cls(folder, method, _locate(folder, f"{method}.sqlite", path))

    def __len__(self) -> int:
        with reading(self.file) as catalogue:
            return len(catalogue)

    def __contains__(self, name: str) -> bool:
        with reading(self.file) as catalogue:
            return name in catalogue

    def names(self) -> list[str]:
        with reading(self.file) as catalogue:
            return catalogue.names()

    def ids(self) -> list[int]:
        with reading(self.file) as catalogue:
            return catalogue.ids()

    def entries(self, ids: Sequence[int]) -> list[Entry]:
        """Those of the photos `ids` that are still in the index."""
        with reading(self.file) as catalogue:
            self.check_parameters(catalogue)
            return catalogue.entries(ids)

    def candidates(self, query: Views, n: int) -> Candidates:
        """Photos among which the `n` nearest are: all the loose ones, and the likely packed ones."""
        snapshot = self._current()
        if not snapshot.inverted_files:
            return snapshot.loose
        likely = _lay_out(self._likely(snapshot, query, n))
        return Candidates([*likely.names, *snapshot.loose.names], [*likely.galleries, *snapshot.loose.galleries])

    def check_parameters(self, catalogue: Catalogue) -> None:
        """Views from other parameters cannot be compared with ours."""
        if catalogue.parameters() not in (None, self.parameters):
            raise StorageError(f"{printable(self.file)}: was rebuilt with other parameters; open it again")

    def close(self) -> None:
        self._snapshot = None

    def _current(self) -> _Snapshot:
        with self._lock, reading(self.file) as catalogue:
            state, last = catalogue.state(), self._snapshot
            if last is not None and last.state == state:
                return last
            self.check_parameters(catalogue)
            if last is not None and last.state.packing == state.packing:
                inverted_files = last.inverted_files
            else:
                last = self._snapshot = None  # The old inverted files go before the new ones come.
                inverted_files = {
                    kind: found for kind in KINDS if (found := InvertedFile.read(catalogue.inverted_file(kind)))
                }
            if bool(state.packed_files) != ("grey" in inverted_files):
                raise database.DamageError("an inverted file is missing")
            self._snapshot = snapshot = _Snapshot(state, _lay_out(catalogue.loose_entries()), inverted_files)
            return snapshot

    def _likely(self, snapshot: _Snapshot, query: Views, n: int) -> list[Entry]:
        grey, colour = snapshot.inverted_files["grey"], snapshot.inverted_files.get("colour")
        if query.colour is None or colour is None:
            searches = [(grey, query.grey)]
        elif len(colour) == len(grey) and all(gallery.has_colour.all() for gallery in snapshot.loose.galleries):
            searches = [(colour, query.colour)]
        else:  # Grey photos are placed by how all photos rank by structure.
            searches = [(colour, query.colour), (grey, query.grey)]
        stretch = query_stretches(self.method, query)
        found = {entry.id: entry for search in searches for entry in self._nearest_present(*search, stretch, n)}
        return list(found.values())

    def _nearest_present(self, inverted_file: InvertedFile, query: Floats, stretch: Floats, n: int) -> list[Entry]:
        """Look ever further until `n` of the likely files are still there."""
        effort = 1
        while True:
            count = effort * (2 * n + SPARE_CANDIDATES)
            ids = inverted_file.nearest(query, stretch, count, effort)
            with reading(self.file) as catalogue:
                entries = catalogue.entries(ids)
            if len(entries) >= max(n, len(ids) // 2) or inverted_file.is_exhausted_by(query, count, effort):
                return entries
            effort *= 4


def _lay_out(entries: list[Entry]) -> Candidates:
    """In order of name, so that results do not depend on the order in which photos were indexed."""
    entries.sort(key=lambda entry: entry.name)
    return Candidates([entry.name for entry in entries], [Gallery.of([entry.views for entry in entries])])


def _locate(folder: Path, name: str, path: PathLike | None) -> Path:
    """The index file: in `path`, or in the folder itself, or else in the user's cache."""
    file = (folder / HOME if path is None else Path(path).absolute()) / name
    with database.reporting(file, "read"):
        if file.parent.exists() and not file.parent.is_dir():
            raise StorageError(f"{printable(file.parent)}: is a file, but an index is kept in a folder")
        if not (folder.is_dir() or file.exists()):
            raise CollectionError(f"{printable(folder)}: no such folder")
        if path is not None or _is_writable(file):
            return file
        from platformdirs import user_cache_path

        cached = user_cache_path("sidelight") / "indexes" / xxhash.xxh3_128_hexdigest(bytes(folder.resolve())) / name
        if not _is_writable(cached):
            cached = _scratch() / cached.parent.name / name
        if file.exists() and not cached.exists():
            database.copy(file, cached)
        return cached


def _is_writable(file: Path) -> bool:
    """Whether `file` could be made or changed. SQLite also writes a journal beside it."""
    existing = [path for path in (file, file.parent) if os.access(path, os.F_OK)]
    nearest = next(folder for folder in file.parents if os.access(folder, os.F_OK))
    return all(os.access(path, os.W_OK) for path in existing or [nearest])


@cache
def _scratch() -> Path:
    """For a user with nowhere else to write: a folder that lasts as long as this process."""
    atexit.register(shutil.rmtree, folder := tempfile.mkdtemp(prefix="sidelight-"), ignore_errors=True)
    return Path(folder)
