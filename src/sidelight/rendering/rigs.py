"""Layouts of lights, each an (n, 2) array of tilt and slant."""

import numpy as np

from sidelight.arrays import Floats, read_only


def _rings(lamps_by_slant: dict[int, int]) -> Floats:
    lights = [(360 * lamp / lamps, slant) for slant, lamps in lamps_by_slant.items() for lamp in range(lamps)]
    return read_only(np.array(lights, float))


RIGS = {
    "ring": _rings({0: 1, 30: 8, 60: 8}),
    # The 81 lights of the Bonn BTF database, which Haindl and Vácha used.
    "bonn": _rings({0: 1, 15: 6, 30: 12, 45: 18, 60: 20, 75: 24}),
}
