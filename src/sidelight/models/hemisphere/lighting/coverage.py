"""Which angles a class's training photos can support."""

from typing import NamedTuple

import numpy as np

from sidelight.arrays import Floats
from sidelight.models.hemisphere.lighting.angles import OVERHEAD
from sidelight.models.hemisphere.lighting.axes import Axes
from sidelight.models.hemisphere.lighting.response import SLANT_ONLY, Response, fit_response, light_terms
from sidelight.models.tilt_skill import FEW_LIGHTS, has_tilt_skill

FEWEST_TILTS, TILT_RESOLUTION = 3, 10.0
"""Tilts closer than this many degrees are one lamp."""
RING_WIDTH = 14.0
"""Slants within this span are one ring, roughly measured: just under the 15° between the rings of a usual dome."""
SLANT_REACH = 15.0
"""The response is trusted this far beyond the training slants, and no further than half their span."""
TILT_SKILL = 0.95
"""Knowing the tilt must cut the typical error on a held-out light to this share. On a flat print it adds to it."""
VISIBLE_CHANGE = 0.02
"""Under few lights, it is enough that the photos differ by this share of the variance between pieces, which is well
above the noise of a sensor."""


class Coverage(NamedTuple):
    slants: tuple[float, float] = (0, 0)
    tells_tilt: bool = False
    tells_slant: bool = False


def has_enough_tilts(lights: Floats) -> bool:
    tilts = np.sort(lights[lights[:, 1] >= OVERHEAD, 0])
    gaps = np.diff(tilts, append=tilts[:1] + 360)
    # Either separate lamps, or a sweep in small steps that is as wide as they would be.
    swept = gaps[gaps < TILT_RESOLUTION].sum() // TILT_RESOLUTION
    return bool(np.count_nonzero(gaps >= TILT_RESOLUTION) + swept >= FEWEST_TILTS)


def find_coverage(values: Floats, lights: Floats, response: Response, axes: Axes, piece_variances: Floats) -> Coverage:
    """For one class: its (photos, statistics) values, their lights, and what has been fitted to them."""
    slants = lights[:, 1]
    oblique, span = slants >= OVERHEAD, float(np.ptp(slants))
    reach = min(SLANT_REACH, span / 2) if span > RING_WIDTH else 0
    tells_tilt = flat = False
    if has_enough_tilts(lights):
        blind = fit_response(values, axes.order, light_terms(lights)[:, :SLANT_ONLY])
        errors, blind_errors = (np.square(fit.held_out[oblique] @ axes.matrix) for fit in (response, blind))
        # Order 1 shows which side the light is on, and order 2 its line. Some reliefs have only one of the two.
        orders = (axes.order == m for m in (1, 2))
        skilled = any(has_tilt_skill(errors[:, own], blind_errors[:, own], TILT_SKILL) for own in orders)
        change = (blind_errors / piece_variances)[:, axes.invariants :].mean()
        tells_tilt = skilled or (len(errors) < FEW_LIGHTS and change > VISIBLE_CHANGE)
        flat = not tells_tilt
    # Slant only dims a flat print, and so does exposure.
    tells_slant = not flat and oblique.any() and np.ptp(slants[oblique]) > RING_WIDTH
    return Coverage((max(slants.min() - reach, 0), min(slants.max() + reach, 90)), bool(tells_tilt), bool(tells_slant))
