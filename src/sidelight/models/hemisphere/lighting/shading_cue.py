"""Where the light was, from the layout of a photo's brightness. It holds only for the training piece, lying as it did.

A glossy or nearly flat piece shows little of the light in its texture, but much in which of its parts are bright.
"""

from dataclasses import dataclass
from math import atan2, degrees, hypot, inf
from typing import NamedTuple

import numpy as np

from sidelight.arrays import Floats, unit
from sidelight.features.layout import BLOCKS
from sidelight.light import to_vectors
from sidelight.models.identity.observation import MemoryBank
from sidelight.models.tilt_skill import FEW_LIGHTS

SAME_PIECE = 0.6
"""A layout's detail correlates more than this with that of a photo of the same piece, lying the same way."""
RIDGE = 0.001
"""As a share of a layout's variance."""
MOST_ERROR = 0.2
"""The median error on held-out photos, across the light's direction, as a share of the light's usual reach."""
LEAST_DEVIATION = 0.03
"""No lamp is placed more exactly."""
MEDIAN_OF_NORMAL = 0.6745
FAMILIAR = 4.0
"""A layout shows its tilt if the others explain it within this many times as badly as a held-out one."""
WEIGHT, DEGREES_OF_FREEDOM = 8.0, 4.0
"""The statistics' costs overstate their evidence by about this weight, so the cue's is raised to match."""


class Hint(NamedTuple):
    """What is known of a photo of the training piece."""

    tilt: float
    deviation: float
    """In radians, and infinite if the layout does not show the tilt."""
    lowest_slant: float
    """Under which training saw the piece."""

    def cost(self, tilts: Floats) -> Floats:
        """−2 × the log-likelihood of tilts in the photo's frame, on the scale of the statistics' costs."""
        squared = (2 - 2 * np.cos(np.radians(tilts - self.tilt, dtype=np.float32))) / self.deviation**2
        return np.asarray(WEIGHT * (DEGREES_OF_FREEDOM + 1) * np.log1p(squared / DEGREES_OF_FREEDOM))


@dataclass(frozen=True)
class ShadingCue:
    """A ridge regression from a layout to the light's x and y, and to the layout itself."""

    details: Floats
    """Of each training photo's layout."""
    lowest_slant: float
    mean: Floats
    weights: Floats
    """(blocks, 2 + blocks)."""
    mean_light: Floats
    deviation: float
    """Of the light's x and y, across its direction. Infinite if the layouts did not predict held-out lights."""
    most_residual: float

    @classmethod
    def of(cls, photos: MemoryBank) -> "ShadingCue | None":
        """None for a class that has no light but from overhead."""
        layouts, angles = photos.layouts[photos.lit].astype(float), photos.lights[photos.lit]
        lights = to_vectors(angles)[:, :2]
        if not lights.any():
            return None
        x, y = layouts - layouts.mean(axis=0), lights - lights.mean(axis=0)
        targets, moments = np.hstack([y, x]), x.T @ x
        solution = np.linalg.solve(moments + (RIDGE * np.trace(moments) / len(x) + 1e-9) * np.eye(len(moments)), x.T)
        leverage, weights = np.einsum("nb,bn->n", x, solution) + 1 / len(x), solution @ targets
        held_out = (targets - x @ weights) / np.maximum(1 - leverage, 1e-9)[:, None]
        reach = np.hypot(*lights.T)
        across = (held_out[:, 0] * lights[:, 1] - held_out[:, 1] * lights[:, 0])[reach > 0] / reach[reach > 0]
        error = float(np.median(np.abs(across)))  # A burnt-out photo must not decide.
        predicts = len(np.unique(lights, axis=0)) >= FEW_LIGHTS and error <= MOST_ERROR * np.median(reach)
        return cls(
            _details(layouts),
            float(angles[:, 1].min()),
            layouts.mean(axis=0),
            weights,
            lights.mean(axis=0),
            max(error / MEDIAN_OF_NORMAL, LEAST_DEVIATION) if predicts else inf,
            FAMILIAR * float(np.median(np.square(held_out[:, 2:]).sum(axis=1))),
        )

    def hint(self, layout: Floats) -> Hint | None:
        """None for another piece, or one that has been moved."""
        if (self.details @ _details(layout).T).max() <= SAME_PIECE:
            return None
        predicted = (layout - self.mean) @ self.weights
        x, y = (predicted[:2] + self.mean_light).tolist()
        is_familiar = np.square(layout - self.mean - predicted[2:]).sum() <= self.most_residual
        deviation = self.deviation / max(hypot(x, y), 1e-3) if is_familiar else inf
        return Hint(degrees(atan2(y, x)), deviation, self.lowest_slant)


def _details(layouts: Floats) -> Floats:
    """Unit rows of ∂²/∂x∂y, which drops the lamp's fall-off and the lens's: every piece on a rig shares those."""
    return unit(np.diff(np.diff(layouts.reshape(-1, BLOCKS, BLOCKS), axis=1), axis=2).reshape(-1, (BLOCKS - 1) ** 2))
