"""Which photos may be copies of one image, and how they lie on each other, from their miniatures.

A copy may be resized, recompressed, mirrored, trimmed and turned. A coarse search finds the alignment roughly, and
`registration` refines it. Only `proofs` can say that two are copies.
"""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
from scipy.fft import dct, irfft, rfft

from sidelight.arrays import Floats, unit
from sidelight.features.signature.miniature import SIDE
from sidelight.features.views import Miniature
from sidelight.retrieval.registration import register

MOST_LOSS = 0.25
"""Photos are worth reading if one's miniature leaves no more than this share of the other's fine detail unexplained."""
WORTH_REFINING = 0.55
"""A rough alignment of copies correlates better than this, and the best one of unrelated photos seldom does."""
TONE_TOLERANCE, UNTRIMMED_TOLERANCE = 0.03, 3 / 255
"""How far trimming may move the mean of a channel, and how far JPEG alone does. A recoloured variant is not a copy."""
TRIMS, MOST_TRIM = (0, 0.08, 0.16, 0.24), 0.33
"""The shares that the coarse search cuts off each edge, and off two opposite edges together."""
WAVES = 12
"""The coarse search uses this many cosines each way. Finer ones would need more trims to be tried."""
RINGS, RINGS_PER_OCTAVE, ZOOM_RINGS, SPOKES = 10, 6, 4, 48
"""The log-polar grid on which turns about the centre are tried, and by how many rings the two frames may differ."""

_COSINES = dct(np.eye(SIDE, dtype=np.float32), norm="ortho", axis=0)
_SQUARED_WAVES = np.add.outer(np.arange(SIDE) ** 2, np.arange(SIDE) ** 2)
# Both bands drop the slow changes, which any two photos may share. The fine one decides, since it differs most.
_COARSE_BAND, _FINE_BAND = (
    (np.exp(-_SQUARED_WAVES / high**2) - np.exp(-_SQUARED_WAVES / low**2)).astype(np.float32)
    for low, high in ((4, 13), (8, 15))
)
_SPANS = np.array(
    [
        (way * (1 - start - end), (start - end) / 2)
        for start, end, way in product(TRIMS, TRIMS, (1, -1))
        if start + end <= MOST_TRIM
    ]
)
"""The scale and the shift of each trim of one axis, forwards and mirrored."""


def _trimming(scale: float, shift: float) -> Floats:
    """The matrix that takes a row's coarse cosines to those of the trimmed row."""
    centres = (np.arange(SIDE) + 0.5) / SIDE - 0.5
    stretched = np.cos(np.pi * np.outer(centres * scale + shift + 0.5, np.arange(WAVES)))
    return np.asarray(_COSINES[:WAVES] @ stretched * np.sqrt(np.where(np.arange(WAVES), 2, 1) / SIDE), np.float32)


_TRIMMINGS = np.array([_trimming(*span) for span in _SPANS])
_RADII = 0.47 * 2 ** (-np.arange(RINGS) / RINGS_PER_OCTAVE)
_RING_PAIRS = np.array(
    [np.eye(RINGS, k=-shift) * np.outer(_RADII, _RADII) for shift in range(-ZOOM_RINGS, ZOOM_RINGS + 1)]
)
_RING_PAIRS = (_RING_PAIRS / _RING_PAIRS.sum(axis=(1, 2), keepdims=True)).reshape(-1, RINGS**2).astype(np.float32)
"""For each zoom, the weight of each pair of rings that it brings together: their share of the area."""
_DISC = np.outer(_RADII, np.exp(2j * np.pi * np.arange(SPOKES) / SPOKES)).ravel()
_DISC = np.array([_DISC.imag, _DISC.real], np.float32)


class Comparer:
    """Miniatures, prepared once for comparing any two of them."""

    def __init__(self, miniatures: Sequence[Miniature]) -> None:
        self.tones = np.array([miniature.tone for miniature in miniatures])
        waves = _COSINES @ np.array([miniature.detail for miniature in miniatures], np.float32) @ _COSINES.T
        self._fine = _COSINES.T @ (waves * _FINE_BAND) @ _COSINES
        self._waves = unit((waves * _COARSE_BAND)[:, :WAVES, :WAVES].reshape(-1, WAVES**2)).reshape(-1, WAVES, WAVES)
        aspects = np.array([miniature.aspect for miniature in miniatures])
        self._squares = np.minimum(1, np.column_stack([aspects, 1 / aspects]))  # The largest square's share of a side.
        self._rings = rfft(_rings(_COSINES.T @ (waves * _COARSE_BAND) @ _COSINES, self._squares))
        # Each photo under every trim of its rows, then of its transpose's; and every trim of its columns, undone.
        both_ways = np.stack([self._waves, self._waves.mT], axis=1)
        self._down = (_TRIMMINGS.reshape(-1, WAVES) @ both_ways).reshape(len(waves), -1, WAVES**2)
        self._across = (self._waves[:, None] @ _TRIMMINGS).reshape(len(waves), -1, WAVES**2).mT

    def resemblance(self) -> Floats:
        """(n, n): a quick guide to which pairs may be copies, from the sizes of their waves, which mirroring keeps."""
        sizes = np.abs(self._waves)
        sizes = np.sqrt(sizes * sizes.mT).reshape(len(sizes), -1)
        sizes = unit(sizes - sizes.mean(axis=0))
        return np.asarray(sizes @ sizes.T)

    def alignments(self, first: int, second: int) -> Iterator[tuple[Floats, float]]:
        """Each way to lay one miniature on the other that makes their fine detail agree, and the share that does."""
        for align in (self._by_trimming, self._by_turning):
            if (alignment := align(first, second)) is not None:
                loss = register(self._fine[first], self._fine[second], alignment)[0]
                if is_same_frame(alignment) and abs(self.tones[first] - self.tones[second]).max() > UNTRIMMED_TOLERANCE:
                    return
                if loss <= MOST_LOSS:
                    yield alignment, 1 - loss

    def _by_trimming(self, first: int, second: int) -> Floats | None:
        """Trimming acts on rows and columns apart, so one product of matrices tries every pair of trims."""
        scores = np.array([self._down[a] @ self._across[b] for a, b in ((first, second), (second, first))])
        if scores.flat[best := scores.argmax()] < WORTH_REFINING:
            return None
        is_reversed, is_transposed, rows, columns = np.unravel_index(best, (2, 2, len(_SPANS), len(_SPANS)))
        (y_scale, y_shift), (x_scale, x_shift) = _SPANS[rows], _SPANS[columns]
        alignment = np.array([[y_scale, 0, y_shift], [0, x_scale, x_shift], [0, 0, 1]])
        alignment = alignment[[1, 0, 2]] if is_transposed else alignment
        return np.array((np.linalg.inv(alignment) if is_reversed else alignment)[:2], order="C")

    def _by_turning(self, first: int, second: int) -> Floats | None:
        """On a log-polar grid, a turn and a zoom about the centre are both shifts."""
        products = (self._rings[first][:, None] * self._rings[second].conj()).reshape(RINGS**2, -1)
        scores = _RING_PAIRS @ products.view(np.float32) @ _UNDO_RFFT
        if scores.flat[best := scores.argmax()] < WORTH_REFINING:
            return None
        rings, spokes = divmod(int(best), SPOKES)
        angle, zoom = 2 * np.pi * spokes / SPOKES, 2 ** ((ZOOM_RINGS - rings) / RINGS_PER_OCTAVE)
        turn = zoom * np.array([[np.cos(angle), np.sin(angle), 0], [-np.sin(angle), np.cos(angle), 0]])
        return np.asarray(self._squares[first][:, None] * turn / np.append(self._squares[second], 1))


_UNDO_RFFT = irfft(np.eye(SPOKES + 2, dtype=np.float32).view(np.complex64))
"""`irfft` as a matrix on real and imaginary parts, which is far quicker on so few numbers."""


def is_same_frame(alignment: Floats) -> bool:
    """Whether it is no more than a mirror or a quarter turn, to a tenth of a miniature's pixel."""
    return bool(np.abs(alignment - alignment.round()).max() * SIDE < 0.1)


def _rings(planes: Floats, squares: Floats) -> Floats:
    """(planes, RINGS, SPOKES) samples of the largest disc, from its rim inwards. Each ring has mean 0 and length 1."""
    places = (squares.T[..., None].astype(np.float32) * _DISC[:, None] + 0.5) * SIDE - 0.5
    (down, across), (rows, columns) = places - np.floor(places), places.astype(int)
    flat, near = planes.ravel(), (np.arange(len(planes))[:, None] * SIDE + rows) * SIDE + columns
    top, bottom = (flat[at] * (1 - across) + flat[at + 1] * across for at in (near, near + SIDE))
    rings = (top + down * (bottom - top)).reshape(-1, RINGS, SPOKES)
    rings -= rings.mean(axis=2, keepdims=True)
    return np.asarray(rings / np.sqrt(np.vecdot(rings, rings) + 1e-3)[..., None])
