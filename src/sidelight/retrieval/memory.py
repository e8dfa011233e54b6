"""The photos of an index that lives in memory."""

import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from sidelight.features.views import Views
from sidelight.retrieval.distances import Candidates, Entry, Gallery

if TYPE_CHECKING:
    from sidelight.retrieval.proofs import Source


class MemoryStore:
    """Named views, in the order that they were added."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._names: list[str] = []
        self._views: list[Views] = []
        self.sources: list[Source] = []
        self._laid_out: Candidates | None = None

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            return {
                "_names": self.names(),
                "_views": self._views.copy(),
                "sources": self.sources.copy(),
                "_laid_out": None,
            }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())

    def __len__(self) -> int:
        return len(self._names)

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def names(self) -> list[str]:
        return self._names.copy()

    def ids(self) -> list[int]:
        return list(range(len(self._views)))

    def entries(self, ids: Sequence[int]) -> list[Entry]:
        return [Entry(id, self._names[id], self._views[id]) for id in ids]

    def add(self, names: Sequence[str], described: Sequence[tuple[Views, "Source"]]) -> None:
        with self._lock:
            self._names += names
            self.sources += [source for _, source in described]
            self._views += [views for views, _ in described]
            self._laid_out = None

    def candidates(self, query: Views, n: int) -> Candidates:
        """Every photo, whatever the query."""
        with self._lock:
            if self._laid_out is None:
                self._laid_out = Candidates(self.names(), [Gallery.of(self._views)])
            return self._laid_out

    def close(self) -> None:
        self._laid_out = None
