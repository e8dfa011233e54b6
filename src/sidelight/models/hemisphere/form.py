"""The classes as seen through one list of statistics. A model has a grey form, and may have a colour one."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np

from sidelight.arrays import Bools, Floats, Ints
from sidelight.features.statistics import orders, positions
from sidelight.models.hemisphere.noise import Noise


@dataclass(frozen=True)
class Form:
    names: tuple[str, ...]
    centre: Annotated[Floats, "statistics"]
    axes: Annotated[Floats, "statistics statistics"]
    responses: Annotated[Floats, "classes terms statistics"]
    shifts: Annotated[Floats, "classes statistics"]
    smallness: Annotated[Floats, "classes"]
    noise: Noise
    slants: Annotated[Floats, "classes 2"]
    tells_tilt: Annotated[Bools, "classes"]
    tells_slant: Annotated[Bools, "classes"]

    @cached_property
    def order(self) -> Ints:
        return orders(self.names)

    @cached_property
    def _positions(self) -> Ints:
        return positions(self.names)

    def whiten(self, values: Floats) -> Floats:
        return (values[..., self._positions] - self.centre) @ self.axes
