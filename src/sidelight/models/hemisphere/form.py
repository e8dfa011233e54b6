"""The classes as seen through one list of statistics. A model has a grey form, and may have a colour one."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike

from sidelight.arrays import Bools, Floats, Ints
from sidelight.models.hemisphere.axes import Axes
from sidelight.models.hemisphere.measurement import smallness
from sidelight.models.hemisphere.noise import Noise
from sidelight.models.hemisphere.response import HARMONICS
from sidelight.models.hemisphere.shortlist import Sketches


@dataclass(frozen=True)
class Form:
    axes: Axes
    """The statistics, and the axes along which all the rest is measured."""
    responses: Annotated[Floats, "classes terms statistics"]
    """The coefficients of the light's terms. Without lights there is only the constant."""
    smallness: Annotated[Floats, "classes"]
    """The mean of (64² / area) ** 0.9 over the class's training photos."""
    shifts: Annotated[Floats, "classes statistics"]
    """How the statistics move per unit of smallness beyond that: a crop shows less spread than the whole."""
    noise: Noise
    """How far photos stray from the response."""
    sketches: Sketches
    """A cheap stand-in for each class, for the shortlist."""
    slants: Annotated[Floats, "classes 2"]
    """The lowest and the highest slant to try."""
    tells_tilt: Annotated[Bools, "classes"]
    """Whether training showed that the class's photos change with tilt."""
    tells_slant: Annotated[Bools, "classes"]
    """Whether it had the relief and the range of lights to show slant."""
    limits: Annotated[Floats, "classes"]
    """The largest misfit per statistic of a known photo."""

    def __post_init__(self) -> None:
        _, terms, statistics = self.responses.shape
        if terms not in (1, len(HARMONICS)):
            raise ValueError("the responses do not fit the terms of a light")
        if (self.limits <= 0).any() or not ((self.slants >= 0) & (self.slants <= 90)).all():
            raise ValueError("a limit or a slant is impossible")
        if (statistics, self.sketches.means.shape[1]) != (self.dimensions, self.axes.invariants):
            raise ValueError("the classes do not fit the statistics")

    @property
    def dimensions(self) -> int:
        return len(self.axes.names)

    def expected(self, classes: Ints, shares: ArrayLike, area: float) -> tuple[Floats, Floats, Floats]:
        """The responses of some classes, and their noise as from `Noise.of`, for a photo of this many pixels.

        `shares` is one `Shares`, or one for each class. That of the window counts per unit of smallness.
        """
        smaller = np.maximum(smallness(area) - self.smallness[classes], 0).astype(np.float32)
        responses = self.responses[classes]
        responses[:, 0] += smaller[:, None] * self.shifts[classes]
        by_source = np.empty((len(classes), 4), np.float32)
        by_source[:] = shares
        by_source[:, -1] *= smaller
        return responses, *self.noise.of(classes, by_source)
