"""Axes along which the noise of most surfaces is nearly uncorrelated, and which turn just as the statistics do."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from sidelight.arrays import Floats, Ints
from sidelight.features.scales import LEVELS, window
from sidelight.features.signature.head import shipped_parameters
from sidelight.features.statistics import ORDERS, orders, positions

TURN_HARMONICS = np.outer(sorted(set(ORDERS.values()) - {0}), (1, -1)).ravel()
"""As `waves` takes them: a cosine and a sine for each order."""
_ROW_HARMONICS = np.r_[0, TURN_HARMONICS]
_IS_SINE = (_ROW_HARMONICS < 0).astype(np.intp)


@dataclass(frozen=True)
class Axes:
    """A linear map that mixes only statistics of one order, and treats x and y alike."""

    names: tuple[str, ...]
    """The statistics, as "name@level", by rising order, with each ".y" after its ".x"."""
    centre: Floats
    """Taken off the statistics first."""
    blocks: Floats
    """One square matrix for each order, flattened and joined."""
    typical: Floats
    """(4, statistics): the variance of surfaces at large along each axis, from each source of noise."""

    def __post_init__(self) -> None:
        self.columns  # noqa: B018 (refuses a statistic of a later release)
        paired = self.names[self.invariants :]
        if len(self.names) != len(self.centre) or (np.diff(self.order) < 0).any():
            raise ValueError("the statistics are not those that the axes were fitted to")
        if [name.replace(".x@", ".y@") for name in paired[::2]] != list(paired[1::2]):
            raise ValueError("the statistics do not come in pairs of x and y")
        if any(int(name.partition("@")[2]) >= LEVELS for name in self.names):
            raise ValueError("the statistics are of levels that this release does not read")
        if len(self.blocks) != sum(len(copies[0]) ** 2 for copies in groups(self.order)) or (self.typical <= 0).any():
            raise ValueError("the axes do not fit the statistics")

    @cached_property
    def columns(self) -> Ints:
        """Where the statistics lie in a flattened pyramid."""
        return positions(self.names)

    @cached_property
    def order(self) -> Ints:
        return orders(self.names)

    @cached_property
    def invariants(self) -> int:
        """How many statistics have order 0, so that no turn changes them."""
        return int(np.count_nonzero(self.order == 0))

    @cached_property
    def matrix(self) -> Floats:
        matrix, start = np.zeros((len(self.names), len(self.names)), np.float32), 0
        for copies in groups(self.order):
            size = len(copies[0])
            for rows in copies:
                matrix[np.ix_(rows, rows)] = self.blocks[start : start + size * size].reshape(size, size)
            start += size * size
        return matrix

    @cached_property
    def gains(self) -> Floats:
        """The variance along each axis if every statistic had a variance of 1."""
        return np.asarray(np.square(self.matrix).sum(axis=0))

    def centred(self, pyramids: Floats, zoom: float = 0) -> Floats:
        """(..., statistics) from (..., levels, names), for a surface that is `zoom` octaves larger than in training."""
        if zoom < 0:  # The finest level that training saw is finer than this photo's pixels, so any will do for it.
            pyramids, zoom = np.concatenate([pyramids[..., :1, :], pyramids], axis=-2), zoom + 1
        values = window(pyramids, zoom, depth=LEVELS).reshape(*pyramids.shape[:-2], -1)
        return np.asarray(values.take(self.columns, axis=-1) - self.centre, np.float32)

    def whiten(self, pyramids: Floats, zoom: float = 0, *, skip_finest: bool = False) -> Floats:
        """`centred`, along the axes. At another zoom, or with `skip_finest`, it is `without_finest`."""
        centred = self.centred(pyramids, zoom)
        parts = [centred[..., columns] @ block for columns, block in self._diagonal_blocks]
        whitened = np.concatenate(parts, axis=-1)
        return self.without_finest(whitened) if zoom or skip_finest else whitened

    @cached_property
    def _diagonal_blocks(self) -> list[tuple[slice, Floats]]:
        """Of `matrix`, which is zero elsewhere: for order 0, order 1, and the rest."""
        ends = np.searchsorted(self.order, [0, 1, 2, np.inf]).tolist()
        return [(own, self.matrix[own, own].copy()) for own in map(slice, ends, ends[1:])]

    def without_finest(self, whitened: Floats) -> Floats:
        """With the finest level projected out, since it shows the camera more than the surface.

        `whitened` may hold only the statistics of order 0.
        """
        finest = self._finest[: whitened.shape[-1]]
        return np.asarray(whitened - whitened @ finest @ finest.T)

    @cached_property
    def _finest(self) -> Floats:
        """An orthonormal basis of all that the statistics of level 0 can move."""
        moved = self.matrix[[name.endswith("@0") for name in self.names]].astype(float)
        return np.asarray(np.linalg.solve(np.linalg.cholesky(moved @ moved.T), moved).T, np.float32)

    def split_by_turn(self, whitened: Floats) -> Floats:
        """Rows such that the statistics, turned back by θ, are the first plus `waves(θ, TURN_HARMONICS)` @ the rest."""
        quarter_back = whitened.copy()
        quarter_back[self.invariants :].view(np.complex64)[:] *= -1j
        return np.asarray(np.array([whitened, quarter_back])[_IS_SINE] * self._by_harmonic)

    @cached_property
    def _by_harmonic(self) -> Floats:
        """Ones where a statistic has the order of a row of `split_by_turn`."""
        return np.asarray(np.abs(_ROW_HARMONICS)[:, None] == self.order, np.float32)


@cache
def shipped_axes() -> Axes:
    """Fitted to renders, as docs/hemisphere.md describes."""
    weights = shipped_parameters("classifier")
    return Axes(
        tuple(weights["axes_names"].tolist()), weights["axes_centre"], weights["axes_blocks"], weights["axes_typical"]
    )


def groups(order: Ints) -> Iterator[tuple[Ints, ...]]:
    """For each order, the positions of its x parts and of its y parts; for order 0, just its positions."""
    for m in np.unique(order):
        columns = np.flatnonzero(order == m)
        yield (columns[::2], columns[1::2]) if m else (columns,)
