"""The light and the turn of a photo whose class is settled, and whether the photo shows them."""

from typing import NamedTuple

import numpy as np

from sidelight.arrays import Floats
from sidelight.light import wrap
from sidelight.models.hemisphere.noise import cost
from sidelight.models.hemisphere.poses import ANY_TURN, NO_TURN, TILTS, Grid, Misfits

NEARBY = np.arange(-8, 9.0)
"""Degrees around the coarse grid's best light, reaching nearly to its neighbours."""
TILT_REACH, TILT_MARGIN = 60.0, 12.0
"""A tilt is given when every tilt more than so many degrees away costs this much more."""
TURN_REACH, TURN_MARGIN = 30.0, 70.0
"""A turn needs far more: one piece has accidents that favour some turn, and another piece matches them by chance."""
OVERHEAD = 8.0
"""A light nearer the camera axis than this has no tilt to speak of."""


class Pose(NamedTuple):
    """The best fit, shown or not. Tilt is in the photo's frame."""

    tilt: float
    slant: float
    turn: float
    misfit: float


class Angles(NamedTuple):
    tilt: float | None
    slant: float | None
    turn: float | None


def best_pose(candidate: Misfits, coarse: Floats) -> Pose:
    """To a degree, from one candidate's (slants, tilts, turns) misfits on its grid, with any turn or with none."""
    slant, tilt, turn = np.unravel_index(coarse.argmin(), coarse.shape)
    slants = candidate.grid(NO_TURN).slants[0]
    turns = ANY_TURN[turn] + NEARBY[::2] / 2 if coarse.shape[-1] > 1 else NO_TURN
    near = Grid(TILTS[tilt] + NEARBY, (slants[slant] + NEARBY).clip(slants[0], slants[-1]), turns)
    fine = candidate.over(near)[0]
    slant, tilt, turn = np.unravel_index(fine.argmin(), fine.shape)
    photo_tilt, photo_turn = wrap((near.tilts[tilt] + turns[turn], turns[turn])).tolist()
    return Pose(photo_tilt, float(near.slants[slant]), photo_turn, float(fine[slant, tilt, turn]))


def shown_angles(candidate: Misfits, pose: Pose, any_turn: Floats, coarse: Floats) -> Angles:
    """The angles of `pose` that both training and this photo support.

    `any_turn` is the candidate's misfits on the grid of all turns, and `coarse` those that `pose` came from. Samples
    mostly lie as they did in training, but that is no evidence: the turn must stand out among all of them.
    """
    form, k = candidate.form, candidate.classes[0]

    def margin(misfits: Floats, degrees_away: Floats, reach: float) -> float:
        """How much more than the best the poses out of reach cost."""
        least = misfits.min(axis=0)
        far = np.cos(np.radians(degrees_away, dtype=np.float32)) < np.cos(np.radians(reach))
        best, rival = cost(np.array([least.min(), least.min(where=far, initial=np.inf)]), 0, len(form.axes.names))
        return float(rival - best)

    photo_tilts = TILTS[:, None] + ANY_TURN[: coarse.shape[-1]]
    tilt_sure = margin(coarse, photo_tilts - pose.tilt, TILT_REACH) >= TILT_MARGIN
    turn_sure = margin(any_turn, ANY_TURN - pose.turn, TURN_REACH) >= TURN_MARGIN
    return Angles(
        tilt=pose.tilt if form.tells_tilt[k] and tilt_sure and pose.slant >= OVERHEAD else None,
        slant=pose.slant if form.tells_slant[k] else None,
        turn=pose.turn if turn_sure else None,
    )
