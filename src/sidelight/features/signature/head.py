"""The small learnt head that turns a photo's statistics into search vectors in which lighting counts little.

A vector has three blocks of fixed length. *Structure* holds whichever way the sample is turned. *Pose* adds what is
only true of one piece lying one way. *Colour* is left off for a grey photo. A query is tried with and without its pose
block, so a turned sample is still found, and one that lies as it did before is found more surely.
"""

from dataclasses import dataclass
from functools import cached_property
from importlib.resources import as_file, files
from typing import Any, NamedTuple

import numpy as np

from sidelight.arrays import Floats, Ints, unit
from sidelight.features.statistics import orders, positions
from sidelight.features.views import Parameters, Views
from sidelight.io.archive import read_archive

WEIGHTS_VERSION = 1
REACH = 5
"""Inputs are held within this many deviations of the renders' mean, so that one odd statistic cannot rule."""
FEW_ROWS = 3
"""So many are quicker one at a time: for a product of matrices, BLAS first copies all the weights."""

_NETWORK_KEYS = {
    "{}_mean": "mean",
    "{}_scale": "scale",
    "{}_pairs": "pairs",
    "{}_from_inputs": "from_inputs",
    "{}_from_lengths": "from_lengths",
    "{}_bias": "bias",
    "{}_from_hidden": "from_hidden",
}
"""The key under which weight files and indexes store each field of a `Network`. The keys never change."""


@dataclass(frozen=True)
class Network:
    """One hidden layer beside a linear map. Only operators are used, so training runs this same code on tensors."""

    mean: Any
    scale: Any
    pairs: Any
    """Mixes paired statistics of one order into new pairs, x parts first. Their lengths do not change with a turn."""
    from_inputs: Any
    from_lengths: Any
    bias: Any
    """These three give the hidden units, then the outputs."""
    from_hidden: Any

    def __call__(self, inputs: Any) -> Any:
        inputs = ((inputs - self.mean) * self.scale).clip(-REACH, REACH)
        if 1 < len(inputs) <= FEW_ROWS:
            inputs = inputs[:, None]
        count, hidden = len(self.from_lengths), len(self.from_hidden)
        squares = (inputs @ self.pairs) ** 2
        lengths = (squares[..., :count] + squares[..., count:] + 0.01) ** 0.5
        sums = inputs @ self.from_inputs + lengths @ self.from_lengths + self.bias
        return (sums[..., hidden:] + sums[..., :hidden].clip(0) @ self.from_hidden).reshape(len(inputs), -1)

    @classmethod
    def of(cls, parameters: Parameters, prefix: str) -> "Network":
        """The network that is stored under `prefix`."""
        arrays = {field: parameters[key.format(prefix)] for key, field in _NETWORK_KEYS.items()}
        return cls(**{field: array.astype(np.float32) for field, array in arrays.items()})

    def parameters(self, prefix: str) -> dict[str, Any]:
        """The arrays under their stored keys, as `of` reads them."""
        return {key.format(prefix): getattr(self, field) for key, field in _NETWORK_KEYS.items()}


class Blocks(NamedTuple):
    """Runs of a vector's columns, each of which is brought to a length of its own."""

    members: Floats
    """(columns, blocks): 1 where the column is in the block."""
    shares: Floats
    """The squared length of each block."""

    @classmethod
    def of(cls, sizes: Ints, shares: Floats) -> "Blocks":
        return cls(np.eye(len(sizes), dtype=np.float32).repeat(sizes, axis=0), shares.astype(np.float32))

    def normalise(self, vectors: Floats) -> Floats:
        gains = np.sqrt(self.shares / (vectors**2 @ self.members + np.float32(1e-12)))
        return np.asarray(vectors * (gains @ self.members.T))


@dataclass(frozen=True)
class Head:
    grey: Network
    """Gives the structure block, then the pose block."""
    colour: Network
    grey_inputs: Ints
    colour_inputs: Ints
    """Where each network's statistics lie among those of consecutive levels."""
    grey_orders: Ints
    """How many times each of the grey statistics comes round in one turn of the photo."""
    blocks: Blocks
    """Colour comes last."""
    any_way: Floats
    """For each column, how much of it still holds when the sample is turned."""
    any_way_gain: float
    """Without its pose block a view could reach a dot product of only about 0.8, so it is lengthened by this."""

    @classmethod
    def of(cls, parameters: Parameters) -> "Head":
        sizes = parameters["block_sizes"]
        return cls(
            Network.of(parameters, "grey"),
            Network.of(parameters, "colour"),
            positions(parameters["grey_names"].tolist()),
            positions(parameters["colour_names"].tolist()),
            orders(parameters["grey_names"].tolist()),
            Blocks.of(sizes, parameters["block_shares"]),
            parameters["block_any_way"].astype(np.float32).repeat(sizes),
            float(parameters.get("any_way_gain", 1)),
        )

    @property
    def grey_size(self) -> int:
        return len(self.any_way) - int(self.colour.from_hidden.shape[1])

    def vectors(self, statistics: Floats, has_colour: bool, *leading: Floats) -> Floats:
        """Unit vectors of `statistics`, (views, levels, names), with the colour block zero for a grey photo.

        `leading` are blocks from elsewhere to put first, each with one row per view.
        """
        flat = statistics.reshape(len(statistics), -1)
        vectors = np.zeros((len(flat), len(self.any_way)), np.float32)
        np.concatenate([*leading, self.grey(flat.take(self.grey_inputs, 1))], axis=1, out=vectors[:, : self.grey_size])
        if has_colour:
            vectors[:, self.grey_size :] = self.colour(flat.take(self.colour_inputs, 1))
        return unit(self.blocks.normalise(vectors))

    def views(self, vectors: Floats, trust: Floats, has_colour: bool) -> Views:
        """`vectors` without their colour and with it, each as long as its `trust`."""
        grey = unit(vectors[:, : self.grey_size])
        return Views(grey * trust[:, None], vectors * trust[:, None] if has_colour else None)

    def quarter_turns(self, vectors: Floats) -> Floats:
        """(3, views, columns): turning a photo by τ turns each pair of order m in its pose block by mτ."""
        columns, signs = self._quarter_turns
        return np.asarray(vectors[:, columns[:, : vectors.shape[1]]].swapaxes(0, 1) * signs[..., : vectors.shape[1]])

    @cached_property
    def _quarter_turns(self) -> tuple[Ints, Floats]:
        """A quarter turn only swaps columns and signs: for each turn, where each column comes from, and its sign."""
        outputs = self.grey.from_inputs[:, len(self.grey.from_hidden) :]
        order = self.grey_orders[np.abs(outputs).argmax(axis=0)]  # An output draws on statistics of one order alone.
        xs, ys = np.flatnonzero(order).reshape(2, -1) + self.grey_size - len(order)
        phases = np.outer([1, 2, 3], order[order > 0][: len(xs)]) * np.pi / 2
        cos, sin = np.cos(phases).round(), np.sin(phases).round()
        columns, signs = np.tile(np.arange(len(self.any_way)), (3, 1)), np.ones((3, len(self.any_way)), np.float32)
        columns[:, xs], signs[:, xs] = np.where(cos, xs, ys), cos - sin
        columns[:, ys], signs[:, ys] = np.where(cos, ys, xs), cos + sin
        return columns, signs[:, None]


def shipped_parameters(method: str) -> Parameters:
    with as_file(files(__package__) / "weights" / f"{method}.npz") as path:
        return read_archive(path, "weights", WEIGHTS_VERSION)[2]
