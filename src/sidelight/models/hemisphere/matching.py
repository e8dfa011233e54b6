"""Finds the class, light and turn that explain a photo best."""

from dataclasses import dataclass

import numpy as np

from sidelight.arrays import Floats
from sidelight.models.hemisphere.angles import Angles, Pose, best_pose, shown_angles
from sidelight.models.hemisphere.form import Form
from sidelight.models.hemisphere.measurement import Reading
from sidelight.models.hemisphere.noise import OTHER_PIECE, SAME_PIECE, TURNED_PIECE
from sidelight.models.hemisphere.poses import ANY_TURN, NO_TURN, Misfits
from sidelight.models.hemisphere.shortlist import leaders

SHORTLIST, SHORTLIST_MARGIN = 6, 120.0
"""At most so many classes are searched at every turn, and only those whose sketch is within this cost of the best."""
SMALL_AREA, SMALL_SHORTLIST = 100**2, 16
"""A sketch says less about a small photo, which also leaves more time to search."""
FINALISTS, FINALIST_MARGIN = 3, 150.0
"""The same for the classes that are then tried unturned, with less noise."""
TURN_COST = 20.0
"""The prior for the training pose, which also makes up for the 72 turns that the other kind of fit may choose from."""
TEMPERATURE = 8.0
"""Divides the costs of the classes, which makes their probabilities about as often right as they say."""

_UNTURNED = np.array([SAME_PIECE, OTHER_PIECE] * FINALISTS, np.float32)


@dataclass(frozen=True)
class Match:
    best: int
    probabilities: Floats
    strangeness: float
    """The misfit, as a share of the class's limit."""
    pose: Pose
    angles: Angles

    @property
    def known(self) -> bool:
        return self.strangeness <= 1


def match(form: Form, reading: Reading) -> Match:
    """Try the photo as a turned piece of each likely class; then as an unturned piece, and as the training piece."""
    whitened = form.axes.whiten(reading.values)
    most = SHORTLIST if reading.area > SMALL_AREA else SMALL_SHORTLIST
    shortlist = leaders(form.sketches.costs(whitened[None])[0], most, SHORTLIST_MARGIN)
    turned = Misfits.between(form, whitened, reading.area, shortlist, TURNED_PIECE)
    turned_misfits = turned.over(turned.grid(ANY_TURN))
    turned_costs = turned.costs(turned_misfits) + TURN_COST

    finalists = shortlist[leaders(turned_costs, FINALISTS, FINALIST_MARGIN)].repeat(2)
    unturned = Misfits.between(form, whitened, reading.area, finalists, _UNTURNED[: len(finalists)])
    unturned_misfits = unturned.over(unturned.grid(NO_TURN))

    classes = np.concatenate([shortlist, finalists])
    costs = np.concatenate([turned_costs, unturned.costs(unturned_misfits)])
    odds = np.bincount(classes, np.exp((costs.min() - costs) / (2 * TEMPERATURE)), len(form.limits))
    best = int(odds.argmax())
    as_turned = int((shortlist == best).argmax())
    as_unturned = int(np.where(classes == best, costs, np.inf).argmin()) - len(shortlist)
    if as_unturned < 0:
        candidate, coarse = turned.pick(as_turned), turned_misfits[as_turned]
        any_turn = coarse
    else:
        candidate, coarse = unturned.pick(as_unturned), unturned_misfits[as_unturned]
        any_turn = candidate.over(candidate.grid(ANY_TURN))[0]

    pose = best_pose(candidate, coarse)
    strangeness = min(pose.misfit, turned_misfits[as_turned].min()) / (form.limits[best] * len(whitened))
    return Match(best, odds / odds.sum(), float(strangeness), pose, shown_angles(candidate, pose, any_turn, coarse))
