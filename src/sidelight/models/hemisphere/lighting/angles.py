"""The light and the turn of a photo whose class is settled, and whether the photo shows them."""

from typing import NamedTuple

import numpy as np

from sidelight.arrays import Floats
from sidelight.light import wrap
from sidelight.models.hemisphere.lighting.poses import NO_TURN, TILTS, Candidate, Lights, Search, Turns
from sidelight.models.hemisphere.lighting.response import SLANT_ONLY, tilt_strength
from sidelight.models.hemisphere.lighting.shading_cue import Hint

NEARBY = np.arange(-8, 9.0)
"""Degrees around the coarse grid's best light, reaching nearly to its neighbours."""
TILT_REACH, TILT_MARGIN = 60.0, 30.0
"""A tilt is given when every tilt more than so many degrees away costs this much more, times the distance per
statistic if that is over 1. One piece has accidents that favour one side, and another piece matches them by chance:
that seldom gives so large a margin."""
MARGIN_PER_DISTANCE = 130.0
"""For a turned piece it must also be this many times the distance per statistic. With the turn free, a photo that fits
badly finds some pose that suits its accidents."""
TURN_REACH, TURN_MARGIN = 30.0, 70.0
"""The same for the turn, which every accident of the pattern can favour."""
OVERHEAD = 8.0
"""A light nearer the camera axis than this has no tilt to speak of."""
CLEAR_HINT = np.radians(15)
"""A shading cue with less deviation than this shows by itself that the light is from the side."""
UNSEEN_SLANT_RATIO = 2.0
"""At a slant that training did not see, the training piece must be this many times further from the response to an
overhead light than from that to its own: the tilt then explains more than it leaves. Where gloss comes or goes, the
piece strays far from every tilt, and is still clearly nearest to one."""


class Pose(NamedTuple):
    """The best fit, shown or not. Tilt is in the photo's frame."""

    tilt: float
    slant: float
    turn: float
    cost: float


class Angles(NamedTuple):
    tilt: float | None = None
    slant: float | None = None
    turn: float | None = None


def coarse_pose(search: Search) -> Pose:
    """The best of the coarse grid."""
    slant, tilt, turn = np.unravel_index(search.distances.argmin(), search.distances.shape)
    angle = float(search.turns.angles[turn])
    return Pose((TILTS[tilt] + angle) % 360, float(search.candidate.lights.slants[slant]), angle, search.cost)


def best_pose(search: Search, hint: Hint | None = None) -> Pose:
    """To a degree, around the best of the coarse grid."""
    candidate, coarse = search.candidate, _ranked(search, hint)
    slant, tilt, turn = np.unravel_index(coarse.argmin(), coarse.shape)
    slants = candidate.lights.slants
    lights = Lights.grid((round(slants[slant]) + NEARBY).clip(slants[0], slants[-1]), TILTS[tilt] + NEARBY)
    turns = NO_TURN if search.turns is NO_TURN else Turns.of(search.turns.angles[turn] + NEARBY[::2] / 2)
    costs = _costs(candidate, candidate.distances(lights, turns), lights, turns, hint)
    slant, tilt, turn = np.unravel_index(costs.argmin(), costs.shape)
    photo_tilt, photo_turn = wrap((lights.tilts[tilt] + turns.angles[turn], turns.angles[turn])).tolist()
    return Pose(photo_tilt, float(lights.slants[slant]), photo_turn, float(costs[slant, tilt, turn]))


def shown_angles(pose: Pose, search: Search, any_turn: Search, hint: Hint | None = None) -> Angles:
    """The angles of `pose`, which came from `search`, that both training and this photo support.

    Samples mostly lie as they did in training, but that is no evidence: the turn must stand out among all of them.
    """
    own, k = search.candidate.lighting.responses, search.candidate.index
    tilt_margin = _margin(search, hint, TILTS[:, None] + search.turns.angles - pose.tilt, TILT_REACH)
    turn_margin = _margin(any_turn, None, any_turn.turns.angles - pose.turn, TURN_REACH)
    holds = search.turns is NO_TURN or (own.tilt_carries[k] and tilt_margin >= MARGIN_PER_DISTANCE * search.distance)
    is_clear = holds and tilt_margin >= TILT_MARGIN * max(1, search.distance) and _is_side_lit(pose, search, hint)
    has_direction = own.coefficients[k, 0, search.candidate.lighting.axes.invariants :].any()
    return Angles(
        tilt=pose.tilt if own.tells_tilt[k] and is_clear else None,
        slant=pose.slant if own.tells_slant[k] else None,
        turn=pose.turn if has_direction and turn_margin >= TURN_MARGIN else None,
    )


def _is_side_lit(pose: Pose, search: Search, hint: Hint | None) -> bool:
    """Whether the pose fits better than an overhead light, which the search lacks unless training had one."""
    if pose.slant < OVERHEAD:
        return False

    def distance(share: float) -> float:
        """With this share of the tilt's effect."""
        lights = Lights.grid(np.array([pose.slant]), np.array([pose.tilt - pose.turn]))
        lights.terms[..., SLANT_ONLY:] *= share
        return float(search.candidate.distances(lights, Turns.of(np.array([pose.turn]))).item())

    if hint is None:  # Another piece shows only a part of the response, since the rest was the first one's accidents.
        return distance(0) > distance(1)
    overhead = distance(float(tilt_strength(OVERHEAD) / tilt_strength(pose.slant)))
    if not np.ceil(hint.lowest_slant) < pose.slant < np.floor(search.candidate.lights.slants[-1]):
        return overhead > UNSEEN_SLANT_RATIO * distance(1)
    return overhead > distance(1) or hint.deviation < CLEAR_HINT


def _costs(candidate: Candidate, distances: Floats, lights: Lights, turns: Turns, hint: Hint | None) -> Floats:
    costs = candidate.cost(distances)
    return costs if hint is None else costs + hint.cost(lights.tilts[:, None] + turns.angles)


def _ranked(search: Search, hint: Hint | None) -> Floats:
    """Values over the coarse grid that rank as its costs do. Without a hint, the distances themselves will do."""
    candidate = search.candidate
    return (
        search.distances if hint is None else _costs(candidate, search.distances, candidate.lights, search.turns, hint)
    )


def _margin(search: Search, hint: Hint | None, degrees_away: Floats, reach: float) -> float:
    """How much more than the best the poses out of reach cost. `degrees_away` is over (tilts, turns)."""
    far = np.cos(np.radians(degrees_away, dtype=np.float32)) < np.cos(np.radians(reach))
    by_pose = _ranked(search, hint).min(axis=0)
    both = np.array([by_pose.min(), np.where(far, by_pose, np.inf).min()])
    best, rival = search.candidate.cost(both) if hint is None else both
    return float(rival - best)
