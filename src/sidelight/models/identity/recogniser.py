"""The classes as their training photos show them, and the two questions put to a new photo: which one, and if any."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from sidelight.arrays import Floats, Ints
from sidelight.models import stacks
from sidelight.models.identity.calibrator import Calibrator, shipped_calibrator
from sidelight.models.identity.embedding import Embedding
from sidelight.models.identity.extent import Extent, Nearness, spread
from sidelight.models.identity.neighbours import DEEP_NEIGHBOURS, NEAR, NEIGHBOURS, UNCONTESTED, class_scores
from sidelight.models.identity.observation import MemoryBank, Observation, reduced

Derived = TypeVar("Derived")

COLOUR_SHARE = 0.75
"""Colour counts if this share of every class's photos have it."""
STATISTICS_BESIDE_TOKENS = 0.3
"""The length of the statistics' vector beside the network's, which carries over to other pieces much better."""
BATCH = 1024
"""Photos embedded at a time."""


@dataclass(frozen=True)
class Appearance:
    """What a recogniser keeps of some classes."""

    memory: MemoryBank
    """Class by class."""
    counts: Ints
    """The photos of each class."""
    spreads: Floats
    """(classes, 2): how far each class's photos lie from its others, without colour and with it."""

    def __post_init__(self) -> None:
        if (self.counts < 1).any() or self.counts.sum() != len(self.memory) or (self.spreads < 0).any():
            raise ValueError("the photos do not fit the classes")

    @cached_property
    def starts(self) -> Ints:
        """The first row of each class, and the number of rows."""
        return np.concatenate([[0], np.cumsum(self.counts)])

    def rows(self, k: int) -> slice:
        return slice(self.starts[k], self.starts[k + 1])

    def memory_of(self, k: int) -> MemoryBank:
        return stacks.take(self.memory, self.rows(k))

    def class_means(self, rows: NDArray[Any]) -> Floats:
        """(classes, ...) of an array with a row for each photo."""
        sums = np.add.reduceat(rows, self.starts[:-1], dtype=np.float32)
        return np.asarray(sums / self.counts.reshape(-1, *[1] * (rows.ndim - 1)), np.float32)

    def unseen(self, observations: Sequence[Observation], rows: Ints) -> Ints:
        """Those `rows` whose observation is not among these. A repeat would hide how its class varies."""
        same = (np.isclose(self.memory.pyramids, each.pyramid, atol=1e-4).all(axis=(1, 2)) for each in observations)
        return rows[[not matches.any() for matches in same]]

    def derived(self, derive: Callable[[MemoryBank], Derived], k: int) -> Derived:
        """`derive` of one class's photos, made on first use: most classes of a large model are seldom asked about."""
        if (derive, k) not in self._derived:
            self._derived[derive, k] = derive(self.memory_of(k))
        return cast(Derived, self._derived[derive, k])

    @cached_property
    def _derived(self) -> dict[tuple[object, int], object]:
        return {}

    def of_class(self, k: int) -> "Appearance":
        return Appearance(self.memory_of(k), self.counts[k : k + 1], self.spreads[k : k + 1])


class Query(NamedTuple):
    observation: Observation
    vectors: Floats
    """(reductions, size), with colour only where both the photo and the model have it."""


class Comparison(NamedTuple):
    """A photo against one class."""

    novelty: float
    """Its distance, as a share of the class's limit."""
    nearness: Nearness


@dataclass(frozen=True)
class Recogniser:
    embedding: Embedding
    appearance: Appearance
    calibrator: Calibrator = field(default_factory=partial(shipped_calibrator, "classes"))
    """A model stores the one that it was trained with."""

    def __post_init__(self) -> None:
        tokens = self.embedding.tokens
        if self.appearance.memory.tokens.shape[1] != (0 if tokens is None else tokens.projection.shape[1]):
            raise ValueError("the photos do not fit the embedding")

    @cached_property
    def has_colour(self) -> bool:
        return bool((self.appearance.class_means(self.appearance.memory.has_colour) >= COLOUR_SHARE).all())

    @cached_property
    def vectors(self) -> Floats:
        """(photos, reductions, size) of the training photos."""
        return _embedded(self.embedding, self.appearance)

    def size(self, has_colour: bool) -> int:
        """How much of a vector counts for a photo with or without colour."""
        return self.vectors.shape[2] if has_colour and self.has_colour else self.embedding.grey_size

    def query(self, observation: Observation) -> Query:
        vectors = self.embedding(reduced(observation.pyramid[None], np.array([observation.reducible]))[0])
        return Query(observation, vectors[:, : self.size(observation.has_colour)])

    def scores(self, query: Query) -> Floats:
        """About 1 for the photo's own class, 0 for the few others that are near, and −∞ for the rest."""
        if len(self.appearance.counts) == 1:
            return np.ones(1)
        tokens = query.observation.tokens
        (own,) = _beside(query.vectors[None], tokens[None])
        rows, lengths = self._matrix(query.vectors.shape[1], len(tokens))
        starts = self.appearance.starts * (len(rows) // len(self.vectors))
        remoteness = (np.vecdot(own, own)[:, None] - 2 * (rows @ own.T).T).min(axis=0) + lengths
        counts = DEEP_NEIGHBOURS if len(tokens) else NEIGHBOURS
        by_class = np.minimum.reduceat(remoteness, starts[:-1])
        classes, scores = np.argsort(by_class)[: len(counts)], np.full(len(by_class), -np.inf)
        if by_class[classes[1]] > UNCONTESTED * max(by_class[classes[0]], NEAR):
            scores[classes] = classes == classes[0]
            return scores
        near = [
            starts[k] + np.argsort(remoteness[starts[k] : starts[k + 1]])[:count]
            for k, count in zip(classes.tolist(), counts, strict=False)
        ]
        owners = np.arange(len(near)).repeat(list(map(len, near)))
        scores[classes] = class_scores(own, rows[np.concatenate(near)], owners)
        return scores

    def compare(self, query: Query, k: int) -> Comparison:
        size, observation = query.vectors.shape[1], query.observation
        nearness = self.extent(k, size).nearness(query.vectors, observation.reducible)
        return Comparison(nearness.distance / self.limit(k, size, observation.area), nearness)

    def limit(self, k: int, size: int, area: float = np.inf) -> float:
        """The calibrator's, for class `k` and a photo of so many pixels."""
        area, photos = min(area, self.usual_area(k)), self.appearance.counts[k]
        return float(self.calibrator.limit(max(area, 1), self.spread(k, size), photos))

    def usual_area(self, k: int) -> float:
        return float(self._usual_areas[k])

    def spread(self, k: int, size: int) -> float:
        return float(self.appearance.spreads[k, int(size > self.embedding.grey_size)])

    def extent(self, k: int, size: int) -> Extent:
        if (k, size) not in self._extents:
            rows = self.appearance.rows(k)
            reducible = bool(self.appearance.memory.reducible[rows].all())
            self._extents[k, size] = Extent.of(self.vectors[rows, :, :size], reducible)
        return self._extents[k, size]

    @cached_property
    def _usual_areas(self) -> Floats:
        return self.appearance.class_means(self.appearance.memory.areas)

    def _matrix(self, size: int, tokens: int) -> tuple[Floats, Floats]:
        """Each training photo at full size and at half, as one matrix, and the squared length of each row.

        Between those lies a blend, which would add nothing. Nor would the half size add to tokens, which do not change.
        """
        if (size, tokens) not in self._matrices:
            rows = _beside(
                self.vectors[:, np.s_[:1] if tokens else np.s_[::2], :size],
                self.appearance.memory.tokens[:, :tokens],
            )
            rows = np.ascontiguousarray(rows).reshape(-1, size + tokens)
            self._matrices[size, tokens] = rows, np.vecdot(rows, rows)
        return self._matrices[size, tokens]

    @cached_property
    def _extents(self) -> dict[tuple[int, int], Extent]:
        return {}

    @cached_property
    def _matrices(self) -> dict[tuple[int, int], tuple[Floats, Floats]]:
        return {}


def summarise(memory: MemoryBank, embedding: Embedding) -> Appearance:
    """One class, from its photos alone."""
    appearance = Appearance(memory, np.array([len(memory)]), np.zeros((1, 2)))
    vectors = _embedded(embedding, appearance)
    grey = spread(vectors[..., : embedding.grey_size])
    return replace(appearance, spreads=np.array([[grey, spread(vectors) if memory.has_colour.any() else grey]]))


def _embedded(embedding: Embedding, appearance: Appearance) -> Floats:
    """A grey photo among colour ones takes its class's mean colour."""
    photos, colour = appearance.memory, np.s_[..., embedding.grey_size :]
    batches = [np.s_[start : start + BATCH] for start in range(0, len(photos), BATCH)]
    # In float32 the last digits would depend on the BLAS threads that happen to be running.
    inputs = (reduced(photos.pyramids[rows], photos.reducible[rows]).astype(float) for rows in batches)
    vectors = np.concatenate([embedding(each).astype(np.float32) for each in inputs])
    for rows in map(appearance.rows, range(len(appearance.counts))):
        in_colour, colours = photos.has_colour[rows], vectors[rows][colour]
        if in_colour.any() and not in_colour.all():
            colours[~in_colour] = colours[in_colour].mean(axis=0)
    return vectors


def _beside(vectors: Floats, tokens: Floats) -> Floats:
    """(n, reductions, size) vectors joined to each photo's (n, tokens), if there are any."""
    if not tokens.shape[1]:
        return vectors
    return np.concatenate([STATISTICS_BESIDE_TOKENS * vectors, tokens[:, None].repeat(vectors.shape[1], 1)], axis=2)
