"""A photo as each of a few classes: as a turned piece, as an unturned one, and as the training piece itself."""

from functools import partial
from typing import NamedTuple

import numpy as np

from sidelight.arrays import Floats, Ints
from sidelight.models.hemisphere.lighting.angles import Angles, Pose, best_pose, shown_angles
from sidelight.models.hemisphere.lighting.light_model import LightModel
from sidelight.models.hemisphere.lighting.noise import OTHER_PIECE, SAME_PIECE, TURNED_PIECE
from sidelight.models.hemisphere.lighting.poses import ANY_TURN, NO_TURN, Search, candidates
from sidelight.models.hemisphere.lighting.shading_cue import Hint

TURN_COST = 75.0
"""The prior for the training pose, which also makes up for the 72 turns that the other kind of fit may choose from."""
NEAR_TRAINING_PIECE = 0.15
"""A photo is tried as the training piece only within this distance per statistic, as a turned piece."""
CONTESTED = 80.0
"""The coarse grid can overstate a cost by about this much. Classes that close are compared at their exact poses."""


class Hypotheses(NamedTuple):
    """The searches for one class."""

    turned: Search
    other_piece: Search | None = None
    same_piece: Search | None = None

    @property
    def best(self) -> Search:
        return min(filter(None, self), key=lambda search: search.cost + _prior(search))

    def pose(self, hint: Hint | None = None) -> tuple[Pose, Angles]:
        """The best pose, and those of its angles that can be told."""
        best = self.best
        pose = best_pose(best, hint)
        # The training piece itself shows its turn by its accidents, which say nothing on another piece.
        any_turn = best.candidate.search(ANY_TURN) if best is self.same_piece else self.turned
        return pose, shown_angles(pose, best, any_turn, hint)


def try_classes(
    lighting: LightModel,
    pyramid: Floats,
    area: float,
    classes: Ints,
    *,
    zoom: float = 0,
    skip_finest: bool = False,
    quick: bool = False,
) -> list[Hypotheses]:
    """For a photo of so many pixels. The unturned pieces sharpen the angles, and `quick` does without them."""
    whitened = lighting.axes.whiten(pyramid, zoom, skip_finest=skip_finest)
    as_classes = partial(candidates, lighting, whitened, area, zoom=zoom, skip_finest=skip_finest)
    if quick:
        return [Hypotheses(each.search(ANY_TURN)) for each in as_classes(classes, TURNED_PIECE)]
    pairs = as_classes(classes.repeat(2), [TURNED_PIECE, OTHER_PIECE] * len(classes))
    tried = [
        Hypotheses(turned.search(ANY_TURN), unturned.search(NO_TURN))
        for turned, unturned in zip(pairs[::2], pairs[1::2], strict=True)
    ]
    if min(each.turned.distance for each in tried) > NEAR_TRAINING_PIECE:
        return tried
    same = as_classes(classes, SAME_PIECE)
    return [each._replace(same_piece=own.search(NO_TURN)) for each, own in zip(tried, same, strict=True)]


def class_costs(classes: list[Hypotheses]) -> Floats:
    """−2 × the log-likelihood of each class at its best pose, up to a constant."""
    searches = [each.best for each in classes]
    costs = np.array([search.cost + _prior(search) for search in searches])
    close = np.flatnonzero(costs < costs.min() + CONTESTED).tolist()
    if len(close) > 1 and classes[0].other_piece is not None:
        costs[close] = [best_pose(searches[k]).cost + _prior(searches[k]) for k in close]
    return costs


def _prior(search: Search) -> float:
    return TURN_COST * (search.turns is ANY_TURN)
