"""Each class's statistics under every light."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sidelight.arrays import Bools, Floats, Ints
from sidelight.models.hemisphere.lighting.axes import Axes
from sidelight.models.hemisphere.lighting.noise import Noise
from sidelight.models.hemisphere.measurement import area_factor
from sidelight.models.student_t import StudentT


@dataclass(frozen=True)
class Responses:
    """A row for each class, along the shared axes."""

    coefficients: Floats
    """(classes, terms, statistics), of the light's terms. Without lights, all but the constant are zero."""
    area_factors: Floats
    """The mean of (64² / area) ** 0.9 over the class's training photos."""
    shifts: Floats
    """How the statistics move per unit of the area factor beyond that: a crop shows less spread than the whole."""
    noise: Noise
    """How far photos stray from the response."""
    marginals: StudentT
    """The statistics of order 0 under any light: a first look, for segmentation."""
    slants: Floats
    """The lowest and the highest slant to try."""
    tells_tilt: Bools
    """Whether training showed that the class's photos change with tilt."""
    tells_slant: Bools
    """Whether it had the relief and the range of lights to show slant."""
    tilt_carries: Bools
    """Whether its tilt holds on a piece that may lie any way. On an object such as a coin, it does not."""

    def __post_init__(self) -> None:
        if (self.marginals.variances <= 0).any() or not ((self.slants >= 0) & (self.slants <= 90)).all():
            raise ValueError("a variance or a slant is impossible")


@dataclass(frozen=True)
class LightModel:
    axes: Axes
    responses: Responses

    def __post_init__(self) -> None:
        sizes = self.responses.coefficients.shape[2], self.responses.marginals.dimensions
        if sizes != (self.dimensions, self.axes.invariants):
            raise ValueError("the classes do not fit the statistics")

    @property
    def dimensions(self) -> int:
        return len(self.axes.names)

    def expected(
        self, classes: Ints, shares: ArrayLike, area: float, zoom: float = 0, *, skip_finest: bool = False
    ) -> tuple[Floats, Floats, Floats]:
        """The coefficients of some classes, and their noise as from `Noise.of`, for a photo of this many pixels.

        `shares` is one `Shares`, or one for each class. That of the window counts per unit of the area factor. The
        rest is as for `Axes.whiten`.
        """
        own = self.responses
        smaller = np.maximum(area_factor(area / 4**zoom) - own.area_factors[classes], 0).astype(np.float32)
        coefficients = own.coefficients[classes]
        coefficients[:, 0] += smaller[:, None] * own.shifts[classes]
        by_source = np.empty((len(classes), 4), np.float32)
        by_source[:] = shares
        by_source[:, -1] *= smaller
        variances, factors = own.noise.of(classes, by_source)
        if zoom or skip_finest:
            return self.axes.without_finest(coefficients), variances, self.axes.without_finest(factors)
        return coefficients, variances, factors
