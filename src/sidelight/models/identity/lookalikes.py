"""How near the classes are to each other, and what training says about those that look alike."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sidelight.arrays import Floats
from sidelight.models.identity.neighbours import squared_distances
from sidelight.models.identity.recogniser import Recogniser
from sidelight.models.labels import Labels
from sidelight.wording import listed

RIVALS = 3
"""Each class is compared with so many of the nearest others."""
SAME_SURFACE = 0.3
"""Two classes are hard to tell apart if each is within spread + SAME_SURFACE × the rest of the other's limit."""
WELL_APART, CROWDED_SHARE = 4.0, 0.25
"""The separation of a class without rivals; a model's is that of this most crowded share of its classes."""
ENOUGH_PHOTOS = 5
VARIED = 0.4
"""A class with this spread is so varied that its photos are hardly nearer each other than a similar stranger is."""

logger = logging.getLogger(__name__)


class Rivals(NamedTuple):
    """Two classes, of which one is among the nearest to the other."""

    first: int
    second: int
    novelties: tuple[float, float]
    """How far the first's photos are from the second, as a share of its limit, and the other way round."""
    hard_to_part: bool

    @property
    def look_alike(self) -> bool:
        """Whether each would accept the other's photos."""
        return self.hard_to_part or max(self.novelties) < 1


def find_rivals(recogniser: Recogniser) -> list[Rivals]:
    size = recogniser.size(has_colour=True)
    centroids = recogniser.appearance.class_means(recogniser.vectors[:, 0, :size])
    nearest = np.argsort(squared_distances(centroids, centroids), axis=1)[:, : RIVALS + 1]
    pairs = {(min(k, rival), max(k, rival)) for k, row in enumerate(nearest.tolist()) for rival in row if rival != k}

    def compare(other: int, k: int) -> tuple[float, bool]:
        distance = recogniser.extent(k, size).typical_distance(
            recogniser.vectors[recogniser.appearance.rows(other), :, :size]
        )
        limit, spread = recogniser.limit(k, size), recogniser.spread(k, size)
        room = limit - recogniser.calibrator.spread_share * spread
        return distance / limit, distance < spread + SAME_SURFACE * room

    found = []
    for first, second in sorted(pairs):
        (there, is_close), (back, is_close_back) = compare(first, second), compare(second, first)
        found.append(Rivals(first, second, (there, back), is_close and is_close_back))
    return found


def separation(rivals: Sequence[Rivals], count: int) -> float:
    """How novel a stranger may be expected to be, at the least: each of `count` classes plays one to the others.

    Two classes of one surface, such as shade grades, say nothing about strangers.
    """
    least = np.full(count, WELL_APART)
    for pair in rivals:
        if not pair.hard_to_part:
            np.minimum.at(least, [pair.first, pair.second], pair.novelties)
    return float(np.quantile(least, CROWDED_SHARE))


def clearance(scores: Floats, k: int, separation: float) -> float | None:
    """The calibrator's, for a photo with these class `scores`. A stranger resembles several classes, and scores low."""
    return float(scores[k] * separation) if len(scores) > 1 else None


def advise(classes: Labels, recogniser: Recogniser, rivals: Sequence[Rivals]) -> None:
    """Log the classes that may be mistaken for each other, and those that need more photos."""
    if pairs := [f"{classes[first]} from {classes[second]}" for first, second, _, hard in rivals if hard]:
        logger.warning(
            f"On another piece, the model may not tell {listed(pairs)}. Merge such classes if they are one surface."
        )
    counts, spreads = recogniser.appearance.counts, recogniser.appearance.spreads[:, 0]
    if few := [f"{classes[k]} ({counts[k]})" for k in np.flatnonzero(counts < ENOUGH_PHOTOS)]:
        logger.warning(f"Add more photos of {listed(few)}: {ENOUGH_PHOTOS} or more show how a class varies.")
    if varied := classes[(spreads > VARIED) & (counts >= ENOUGH_PHOTOS)].tolist():
        logger.warning(f"Add more photos of {listed(varied)}, or check for strays: the photos are unlike each other.")
