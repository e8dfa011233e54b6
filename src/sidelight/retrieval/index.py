"""Find the surfaces nearest to a photo."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sidelight.batch import Images, OnSkip, Progress, apply, measure
from sidelight.errors import OptionError
from sidelight.features.views import Views
from sidelight.io.images import ImageLike
from sidelight.photo import Region
from sidelight.retrieval.distances import Gallery, scan, similarity
from sidelight.retrieval.methods import get_method


@dataclass(frozen=True)
class Match:
    """One result of a search."""

    name: str
    distance: float
    similarity: float
    close: bool


class Index:
    """Photos to search among."""

    def __init__(self, method: str = "signature") -> None:
        self.method = method
        self._method = get_method(method)
        self._lock = threading.Lock()
        self.names: list[str] = []
        self._entries: list[Views] = []

    def __len__(self) -> int:
        return len(self.names)

    def add(
        self, images: Images, names: Sequence[str], *, progress: Progress | None = None, on_skip: OnSkip | None = None
    ) -> None:
        if len(images) != len(names):
            raise OptionError(f"there are {len(images)} images but {len(names)} names")
        described = list(measure(self._method.entry_views, images, progress=progress, on_skip=on_skip))
        with self._lock:
            self.names += [names[position] for position, _ in described]
            self._entries += [views for _, views in described]

    def search(
        self, image: ImageLike, n: int = 10, region: Region | None = None, *, ignore_colour: bool = False
    ) -> list[Match]:
        query = apply(self._method.query_views, image, region=region)
        distances, close = scan(self._method, Views(query.grey) if ignore_colour else query, Gallery.of(self._entries))
        return [
            Match(self.names[i], float(distances[i]), similarity(distances[i], close), bool(distances[i] < close))
            for i in np.argsort(distances, kind="stable")[:n]
        ]
