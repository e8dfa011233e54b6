"""What a classifier takes from a photo, and the table of it that a model keeps for its training photos."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sidelight.arrays import Bools, Floats
from sidelight.features.foreground.sample import require_size
from sidelight.features.jet.cells import cell_sums, row_steps
from sidelight.features.layout import BLOCKS, lightness_and_layout
from sidelight.features.scales import LEVELS, SMALLEST_SIDE, windows
from sidelight.features.statistics import areas, statistics
from sidelight.photo import Photo

REDUCTIONS = np.array([0, 0.5, 1])
"""In octaves. Reducing both a photo and the training photos by these spans half to double the distance."""


@dataclass(frozen=True)
class Observation:
    pyramid: Floats
    """(LEVELS + 1, names) statistics. The last level lets the others slide."""
    area: float
    """The pixels of surface."""
    has_colour: bool
    reducible: bool
    """Whether the photo is large enough for the last level to mean anything."""
    lightness: float = 0.0
    layout: Floats = field(default_factory=lambda: np.zeros(BLOCKS**2, np.float32))
    tokens: Floats = field(default_factory=lambda: np.zeros(0, np.float32))
    """The network's view, for a deep model."""

    @classmethod
    def of(cls, photo: Photo) -> "Observation":
        require_size(photo, SMALLEST_SIDE, "classifying")
        return cls.of_sums(photo, pyramid_sums(photo)[0, 0])

    @classmethod
    def of_sums(cls, photo: Photo, sums: Floats, *, step: int = 1) -> "Observation":
        """From the photo's (LEVELS + 1, slots) sums. Its lightness and layout are of every `step`-th row."""
        reducible = min(photo.shape) >= 2 * SMALLEST_SIDE
        rows = Photo(photo.pixels[::step], None if photo.mask is None else photo.mask[::step])
        return cls(statistics(sums), float(areas(sums)), photo.has_colour, reducible, *lightness_and_layout(rows))


@dataclass(frozen=True)
class MemoryBank:
    """The observations of some training photos, a row for each, and their lights."""

    pyramids: Floats
    areas: Floats
    has_colour: Bools
    reducible: Bools
    lightness: Floats
    layouts: Floats
    tokens: Floats
    lights: Floats
    """(photos, 2) tilt and slant, or zeros."""
    lit: Bools
    """Whether each light is known."""

    @classmethod
    def of(cls, observations: Sequence[Observation], lights: Floats | None = None) -> "MemoryBank":
        def column(values: list[Any]) -> NDArray[Any]:
            return np.array(values, bool if isinstance(values[0], bool) else np.float32)

        return cls(
            pyramids=column([each.pyramid for each in observations]),
            areas=column([each.area for each in observations]),
            has_colour=column([each.has_colour for each in observations]),
            reducible=column([each.reducible for each in observations]),
            lightness=column([each.lightness for each in observations]),
            layouts=column([each.layout for each in observations]),
            tokens=column([each.tokens for each in observations]),
            lights=np.zeros((len(observations), 2)) if lights is None else lights,
            lit=np.full(len(observations), lights is not None),
        )

    def __len__(self) -> int:
        return len(self.areas)


def pyramid_sums(photo: Photo, cell: int | None = None) -> Floats:
    """`cell_sums` at the levels of an observation. A photo with pixels to spare gives only half its finer rows."""
    return cell_sums(photo, cell=cell, levels=LEVELS + 1, steps=row_steps(photo.area, 2))


def reduced(pyramids: Floats, reducible: Bools) -> Floats:
    """(photos, reductions, LEVELS, names): at each of `REDUCTIONS`, or unreduced if a photo is too small."""
    slid = windows(pyramids, REDUCTIONS.tolist(), depth=LEVELS).swapaxes(0, 1)
    return np.where(reducible[:, None, None, None], slid, slid[:, :1])
