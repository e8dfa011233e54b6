"""The deep inspector's added cue: how far the network finds each patch from the nearest good one.

Alone, that distance rises with any change of light or batch. So it is taken over the photo's own median, and then
only weighs the heat that the windows found.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sidelight.arrays import Bools, Floats
from sidelight.models.inspection.heat_map import interpolate
from sidelight.models.inspection.memory_bank import hold_out, residuals
from sidelight.models.inspection.tail import Tail
from sidelight.photo import Photo

SIDES = 224, 336
"""The network sees a typical good photo with its shorter side brought into this range of pixels."""
BANK_SIZE = 512
"""Patches kept for each group of good photos."""
POWER, LEAST_WEIGHT = 1.5, 0.85
"""Heat is multiplied by this power of a patch's distance over that of a good photo's worst, but by no less than this:
a defect may be too small for the network to see."""


class Patches(NamedTuple):
    tokens: Floats
    grid: Bools
    """True at the patches that `tokens` are of, in their order."""

    @classmethod
    def of(cls, photo: Photo, zoom: float) -> "Patches":
        from sidelight.features.signature.patches import patch_tokens  # It loads torch.

        return cls(*patch_tokens(photo, zoom))


@dataclass(frozen=True)
class GoodPatches:
    zoom: float
    bank: Floats
    tail: Tail

    def __post_init__(self) -> None:
        if not self.zoom > 0 or not len(self.bank):
            raise ValueError("it holds no patches")

    def weights(self, photo: Photo, shape: tuple[int, ...]) -> Floats:
        """What to multiply the heat by, on a grid of this shape over the photo."""
        tokens, grid = Patches.of(photo, self.zoom)
        [usual_peak] = self.tail.limits(len(tokens), 0.5)
        excess = np.zeros(grid.shape, np.float32)
        excess[grid] = _log_distances(tokens, self.bank.astype(np.float32)) - usual_peak
        places = (
            (np.arange(cells) + 0.5) * count / cells - 0.5 for cells, count in zip(shape, grid.shape, strict=True)
        )
        return np.asarray(np.exp(POWER * interpolate(excess, *places)).clip(LEAST_WEIGHT))


def choose_zoom(shapes: Sequence[tuple[int, int]]) -> float:
    side = np.median(np.min(shapes, axis=1))
    return float(np.clip(side, *SIDES) / side)


def fit_patches(photos: Sequence[Patches], pieces: Sequence[int], zoom: float) -> GoodPatches:
    places = [np.argwhere(photo.grid) for photo in photos]
    bank, held_out = hold_out([photo.tokens for photo in photos], places, pieces, BANK_SIZE)
    evidence = [_log_distances(*arguments)[None] for arguments in held_out]
    # Only the tail's median is used, on which the prior has no bearing.
    tail = Tail.fit(evidence, [len(photo.tokens) for photo in photos], prior=np.ones(1))
    return GoodPatches(zoom, bank.astype(np.float16), tail)


def _log_distances(tokens: Floats, bank: Floats, barred: Bools | None = None) -> Floats:
    # Tokens have unit length, and the floor is far under the distance between any two real patches.
    logs = np.log(np.linalg.norm(residuals(tokens, bank, barred), axis=1) + 0.01)
    return np.asarray(logs - np.median(logs))
