"""Statistics as vectors in which photos of one surface lie close, whatever their light, turn, piece and camera.

The weights are learnt from renders; docs/hemisphere.md says how. Each model keeps a copy, so that its answers last.
"""

from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from sidelight.arrays import Floats, Ints, unit
from sidelight.features.foreground.sample import solid_pixels
from sidelight.features.scales import LEVELS
from sidelight.features.signature.head import Blocks, Network, shipped_parameters
from sidelight.features.statistics import NAMES, positions
from sidelight.models.identity.observation import Observation
from sidelight.photo import Photo


@dataclass(frozen=True)
class Tokens:
    """DINOv2's mean patch tokens at some layers, through the projection of the `deep` search."""

    layers: tuple[int, ...]
    mean: Floats
    projection: Floats

    def of(self, photo: Photo) -> Floats:
        from sidelight.features.signature.dino import mean_tokens  # Needs the extra, and is slow to import.

        return unit((mean_tokens(solid_pixels(photo), self.layers) - self.mean) @ self.projection).astype(np.float32)


@dataclass(frozen=True)
class Embedding:
    grey_names: tuple[str, ...]
    grey: Network
    """Its outputs are the blocks of `shares`, each then brought to its length."""
    shares: Floats
    """For each output, the squared length of its block. Neighbours with one share are one block."""
    colour_names: tuple[str, ...]
    colour_mean: Floats
    colour_projection: Floats
    tokens: Tokens | None = None

    def __post_init__(self) -> None:
        if np.concatenate(self._inputs).max(initial=0) >= LEVELS * len(NAMES):
            raise ValueError("the statistics are of levels that this release does not read")
        count, hidden = len(self.grey.from_lengths), len(self.grey.from_hidden)
        shapes = len(self.grey.mean), self.grey.pairs.shape[1], len(self.grey.bias), len(self.colour_mean)
        if shapes != (len(self.grey_names), 2 * count, hidden + len(self.shares), len(self.colour_names)):
            raise ValueError("the embedding does not fit its statistics")
        if self.grey.from_hidden.shape[1] != len(self.shares) or (self.shares <= 0).any():
            raise ValueError("the embedding does not fit its blocks")

    @property
    def grey_size(self) -> int:
        return len(self.shares)

    def __call__(self, statistics: Floats) -> Floats:
        """(..., LEVELS, names) as (..., size): a unit vector of structure, then a shorter one of colour."""
        flat = statistics.reshape(-1, statistics.shape[-2] * statistics.shape[-1])
        grey_inputs, colour_inputs = self._inputs
        structure = self._blocks.normalise(self.grey(flat.take(grey_inputs, axis=1)))
        colour = (flat.take(colour_inputs, axis=1) - self.colour_mean) @ self.colour_projection
        return np.concatenate([structure, colour], axis=1).reshape(*statistics.shape[:-2], -1)

    def with_tokens(self, observation: Observation, photo: Photo) -> Observation:
        """The observation with the network's view, if this embedding is deep."""
        return observation if self.tokens is None else replace(observation, tokens=self.tokens.of(photo))

    @cached_property
    def _inputs(self) -> tuple[Ints, Ints]:
        return positions(self.grey_names), positions(self.colour_names)

    @cached_property
    def _blocks(self) -> Blocks:
        starts = np.flatnonzero(np.diff(self.shares, prepend=0))
        return Blocks.of(np.diff(starts, append=len(self.shares)), self.shares[starts])


@cache
def shipped_embedding(*, deep: bool = False) -> Embedding:
    weights, tokens = shipped_parameters("classifier"), None
    if deep:
        search = shipped_parameters("deep")
        tokens = Tokens(
            tuple(search["token_layers"].tolist()), search["token_mean"], search["token_projection"].astype(np.float32)
        )
    return Embedding(
        tuple(weights["grey_names"].tolist()),
        Network.of(weights, "grey"),
        weights["shares"],
        tuple(weights["colour_names"].tolist()),
        weights["colour_mean"],
        weights["colour_projection"],
        tokens,
    )
