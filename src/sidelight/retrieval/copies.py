"""Whether two photos are copies of one image: their miniatures agree in every detail once they are aligned.

A copy may be resized, recompressed, mirrored, trimmed and turned. A coarse search finds the alignment roughly, and the
method of Lucas and Kanade refines it. An alignment is a (2, 3) matrix that takes a point (y, x, 1) of the second
miniature to its place in the first, with each frame spanning −½ to ½.
"""

from collections.abc import Sequence
from enum import Enum, auto
from itertools import product
from math import hypot
from typing import Any

import numpy as np
from scipy.fft import dct, irfft, rfft

from sidelight.arrays import Floats, unit
from sidelight.features.jet.arithmetic import Pointer, address, least, most
from sidelight.features.signature.miniature import SIDE
from sidelight.features.views import Miniature
from sidelight.photo import LUMA
from sidelight.runtime.jit import helper, kernel

LEAST_LOSS, RESAMPLING_LOSS, ZOOM_LOSS, MOST_LOSS = 0.002, 0.04, 0.18, 0.5
"""The share of one copy's detail that the other may leave unexplained: always; more unless they have the same pixel
grid; more for each share of the frame that was cut away, unless they have one size, as two shots from one camera do;
and at most, however plain they are."""
MOST_STRETCH, MOST_SHEAR = 1.05, 0.01
"""An editor turns a picture, or stretches it along its sides. A second shot from another angle does both at once."""
COMPRESSION_NOISE, COMPRESSION_SHIFT = 0.12 / 255, 1 / 255
"""What heavy compression does to a miniature's detail and to its mean brightness, as shares of white."""
SAME_FRAME, SAME_GRID = 0.1, 0.6
"""How far an alignment may be from exact, in a miniature's pixels, for two photos to show the same frame; and for two
of one size, which a moving light can shift that far."""
WORTH_REFINING = 0.55
"""A rough alignment of copies correlates better than this, and the best one of unrelated photos seldom does."""
TONE_TOLERANCE = 0.03
"""How far trimming and compression may move the mean of a channel. A recoloured variant is not a copy."""
LEAST_OVERLAP = 0.35
"""The share of each frame that the other must cover. A square cut from a turned square holds half of it."""
TRIMS, MOST_TRIM = (0, 0.08, 0.16, 0.24), 0.33
"""The shares that the coarse search cuts off each edge, and off two opposite edges together."""
WAVES = 12
"""The coarse search uses this many cosines each way. Finer ones would need more trims to be tried."""
RINGS, RINGS_PER_OCTAVE, ZOOM_RINGS, SPOKES = 10, 6, 4, 48
"""The log-polar grid on which turns about the centre are tried, and by how many rings the two frames may differ."""
STEPS, MARGIN = 7, 2
"""Of the refinement; and the pixels that it leaves out at each edge, where the bands' filters are untrue."""

_CENTRES = (np.arange(SIDE) + 0.5) / SIDE - 0.5
_COSINES = dct(np.eye(SIDE, dtype=np.float32), norm="ortho", axis=0)
_SQUARED_WAVES = np.add.outer(np.arange(SIDE) ** 2, np.arange(SIDE) ** 2)
# Both bands drop the slow changes, which any two photos may share. The fine one decides, since it differs most.
_COARSE_BAND, _FINE_BAND = (
    (np.exp(-_SQUARED_WAVES / high**2) - np.exp(-_SQUARED_WAVES / low**2)).astype(np.float32)
    for low, high in ((4, 13), (8, 15))
)
_FINE_FILTERS = _FINE_BAND * np.array([np.ones((SIDE, SIDE)), *(np.indices((SIDE, SIDE)) / WAVES) ** 2], np.float32)
"""The fine band, and its curvature down and across: adding some of those sharpens or blurs it, as a zoom does."""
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
    stretched = np.cos(np.pi * np.outer(_CENTRES * scale + shift + 0.5, np.arange(WAVES)))
    return np.asarray(_COSINES[:WAVES] @ stretched * np.sqrt(np.where(np.arange(WAVES), 2, 1) / SIDE), np.float32)


_TRIMMINGS = np.array([_trimming(*span) for span in _SPANS])


class Relation(Enum):
    COPY = auto()
    EDITED = auto()
    """The same frame of nearly the same image, changed by more than copying would: retouched, or lit otherwise."""
    UNRELATED = auto()


class Comparer:
    """Miniatures, prepared once for comparing any two of them. `sides` are those of their photos."""

    def __init__(self, miniatures: Sequence[Miniature], sides: Sequence[float]) -> None:
        self._sides, self._work = sides, np.empty(TERMS * (SIDE * SIDE + TERMS + 1))
        self.tones = np.array([miniature.tone for miniature in miniatures])
        waves = _COSINES @ np.array([miniature.detail for miniature in miniatures], np.float32) @ _COSINES.T
        self._fine = _COSINES.T @ (waves[:, None] * _FINE_FILTERS) @ _COSINES
        self._waves = unit((waves * _COARSE_BAND)[:, :WAVES, :WAVES].reshape(-1, WAVES**2)).reshape(-1, WAVES, WAVES)
        self._steps = np.array([miniature.step for miniature in miniatures])
        contrasts = self._fine[:, 0].std(axis=(1, 2)) * self._steps * self.tones.mean(axis=1)
        self._noise_losses = (COMPRESSION_NOISE / (contrasts + 1e-9)) ** 2
        aspects = np.array([miniature.aspect for miniature in miniatures])
        self._squares = np.minimum(1, np.column_stack([aspects, 1 / aspects]))  # The largest square's share of a side.
        coarse = _COSINES.T @ (waves * _COARSE_BAND) @ _COSINES
        self._rings = rfft(_rings(coarse, self._squares))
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

    def compare(self, first: int, second: int) -> tuple[Relation, float]:
        """What two of the miniatures are to each other, and the share of their fine detail that agrees."""
        for align in (self._by_trimming, self._by_turning):
            if (alignment := align(first, second)) is None:
                continue
            loss = _refine(self._fine[first], self._fine[second, 0], alignment, self._work)
            if loss > MOST_LOSS or self._is_from_another_angle(first, second, alignment):
                continue
            drift = np.abs(alignment - alignment.round()).max() * SIDE
            is_same_size, area = self._sides[first] == self._sides[second], _area(alignment)
            allowed = LEAST_LOSS + max(self._noise_losses[first], self._noise_losses[second])
            if is_same_grid := is_same_size and drift < SAME_GRID:
                # No shift is allowed for here, since a small one would explain a small move of the light.
                loss = self._difference(first, second, alignment.round())
            else:
                allowed += RESAMPLING_LOSS + (0 if is_same_size else ZOOM_LOSS * (1 - min(area, 1 / area)))
            is_as_bright = abs((self.tones[first] - self.tones[second]) @ LUMA) <= COMPRESSION_SHIFT
            if loss <= min(allowed, MOST_LOSS) and (is_as_bright or (drift > SAME_FRAME and not is_same_grid)):
                return Relation.COPY, 1 - loss
            if is_same_grid:
                return Relation.EDITED, max(1 - loss, 0)
        return Relation.UNRELATED, 0.0

    def _is_from_another_angle(self, first: int, second: int, alignment: Floats) -> bool:
        (a, b), (c, d) = (alignment[:, :2] / self._squares[first][:, None] * self._squares[second]).tolist()
        turning, mirroring = hypot(a + d, b - c) / 2, hypot(a - d, b + c) / 2
        longest, shortest = turning + mirroring, abs(turning - mirroring)  # The singular values.
        off_axes = max(min(abs(a), abs(b)), min(abs(c), abs(d)))
        return bool(longest > MOST_STRETCH * shortest and off_axes > MOST_SHEAR * longest)

    def _difference(self, first: int, second: int, alignment: Floats) -> float:
        """The variance of the difference in fine detail, over that of the detail, after a quarter turn or a mirror."""
        places = np.tensordot(alignment[:, :2], np.meshgrid(_CENTRES, _CENTRES, indexing="ij"), 1)
        rows, columns = ((places + 0.5) * SIDE).astype(int).clip(0, SIDE - 1)
        a, b = self._fine[first, 0][rows, columns] * self._steps[first], self._fine[second, 0] * self._steps[second]
        return float(np.var(a - b) / np.var(b))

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
        scores = irfft(_RING_PAIRS @ products, SPOKES)
        if scores.flat[best := scores.argmax()] < WORTH_REFINING:
            return None
        rings, spokes = divmod(int(best), SPOKES)
        angle, zoom = 2 * np.pi * spokes / SPOKES, 2 ** ((ZOOM_RINGS - rings) / RINGS_PER_OCTAVE)
        turn = zoom * np.array([[np.cos(angle), np.sin(angle), 0], [-np.sin(angle), np.cos(angle), 0]])
        return np.asarray(self._squares[first][:, None] * turn / np.append(self._squares[second], 1))


_RADII = 0.47 * 2 ** (-np.arange(RINGS) / RINGS_PER_OCTAVE)
_RING_PAIRS = np.array(
    [np.eye(RINGS, k=-shift) * np.outer(_RADII, _RADII) for shift in range(-ZOOM_RINGS, ZOOM_RINGS + 1)]
)
_RING_PAIRS = (_RING_PAIRS / _RING_PAIRS.sum(axis=(1, 2), keepdims=True)).reshape(-1, RINGS**2).astype(np.complex64)
"""For each zoom, the weight of each pair of rings that it brings together: their share of the area."""
_DISC = np.outer(_RADII, np.exp(2j * np.pi * np.arange(SPOKES) / SPOKES)).ravel()
_DISC = np.column_stack([_DISC.imag, _DISC.real])
TERMS, VALUE, TARGET = 10, 6, 9
"""Of the refinement's least squares: how many there are, and the places of the first photo's pixel and the second's."""
RIDGE = 2e-4
"""It holds stripes still, which fix the alignment one way only."""


def _area(alignment: Floats) -> float:
    """Of the second frame, within the first."""
    (a, b, _), (c, d, _) = alignment.tolist()
    return float(abs(a * d - b * c))


def _rings(planes: Floats, squares: Floats) -> Floats:
    """(planes, RINGS, SPOKES) samples of the largest disc, from its rim inwards. Each ring has mean 0 and length 1."""
    rings = np.empty((len(planes), RINGS, SPOKES), np.float32)
    _sample_discs(planes, squares, _DISC, rings)
    rings -= rings.mean(axis=2, keepdims=True)
    return np.asarray(rings / np.sqrt(np.vecdot(rings, rings) + 1e-3)[..., None])


@kernel
def _sample_discs(planes: Floats, squares: Floats, disc: Floats, samples: Floats) -> None:
    count = disc.shape[0]
    for number in range(planes.shape[0]):
        plane, square = address(planes, number * SIDE * SIDE), address(squares, 2 * number)
        out = address(samples, number * count)
        for at in range(count):
            point = address(disc, 2 * at)
            out[at] = _sample(plane, point[0] * square[0], point[1] * square[1])[0]


@kernel
def _refine(first: Floats, second: Floats, alignment: Floats, work: Floats) -> float:
    """Improve `alignment` in place by Gauss–Newton steps, and give the share of `second` that stays unexplained.

    `second` is fitted by least squares, as a mix of the three planes of `first` and of its change with each of the
    alignment's six numbers.
    """
    matrix, fit, moments, terms = (
        address(alignment, 0),
        address(work, 0),
        address(work, TERMS),
        address(work, TERMS * (TERMS + 1)),
    )
    loss = 1.0
    for _ in range(STEPS):
        count = _overlap_terms(address(first, 0), address(second, 0), matrix, terms)
        for i in range(TERMS):
            for j in range(i, TERMS):
                a, b, total = address(terms, i * SIDE * SIDE), address(terms, j * SIDE * SIDE), 0.0
                for at in range(count):
                    total += a[at] * b[at]
                moments[i * TERMS + j] = total
        own, shared, target = (
            moments[VALUE * TERMS + VALUE],
            moments[VALUE * TERMS + TARGET],
            moments[TERMS * TERMS - 1],
        )
        area = abs(matrix[0] * matrix[4] - matrix[1] * matrix[3])
        if count * least(area, 1.0) < LEAST_OVERLAP * (SIDE - 2 * MARGIN) ** 2 or shared <= 0:
            return 1.0
        last, loss = loss, _solve(moments, RIDGE * own, fit) / target
        if loss > 0.95 * last:
            break
        for term in range(VALUE):
            matrix[term] += fit[term] * own / shared
    return loss


@helper
def _solve(moments: Pointer, ridge: float, fit: Pointer) -> Any:
    """Fill `fit`, by Gaussian elimination in the upper triangle of `moments`, and give the residual sum of squares."""
    for i in range(TARGET):
        pivot = address(moments, i * TERMS)
        pivot[i] += ridge
        for j in range(i + 1, TERMS):
            for k in range(j, TERMS):
                moments[j * TERMS + k] -= pivot[j] * pivot[k] / pivot[i]
    for i in range(TARGET - 1, -1, -1):
        row = address(moments, i * TERMS)
        rest = row[TARGET]
        for j in range(i + 1, TARGET):
            rest -= row[j] * fit[j]
        fit[i] = rest / row[i]
    return moments[TERMS * TERMS - 1]


@helper
def _overlap_terms(first: Pointer, second: Pointer, matrix: Pointer, terms: Pointer) -> int:
    """Fill a plane for each of the terms, at the pixels that the two frames share, and give their number."""
    count, size = 0, SIDE * SIDE
    for row in range(MARGIN, SIDE - MARGIN):
        for column in range(MARGIN, SIDE - MARGIN):
            y, x = (row + 0.5) / SIDE - 0.5, (column + 0.5) / SIDE - 0.5
            at_y, at_x = matrix[0] * y + matrix[1] * x + matrix[2], matrix[3] * y + matrix[4] * x + matrix[5]
            if most(abs(at_y), abs(at_x)) < 0.5 - MARGIN / SIDE:
                own = address(terms, count)
                own[VALUE * size], down, across = _sample(first, at_y, at_x)
                own[0], own[size], own[2 * size] = down * y, down * x, down
                own[3 * size], own[4 * size], own[5 * size] = across * y, across * x, across
                own[7 * size] = _sample(address(first, size), at_y, at_x)[0]
                own[8 * size] = _sample(address(first, 2 * size), at_y, at_x)[0]
                own[TARGET * size] = second[row * SIDE + column]
                count += 1
    return count


@helper
def _sample(plane: Pointer, y: float, x: float) -> tuple[float, float, float]:
    """The value at a point of the frame, and its slopes down and across, between the four nearest pixels."""
    y, x = (y + 0.5) * SIDE - 0.5, (x + 0.5) * SIDE - 0.5
    row, column = np.int64(y), np.int64(x)
    near, down, across = address(plane, row * SIDE + column), y - row, x - column
    top_rise, bottom_rise = near[1] - near[0], near[SIDE + 1] - near[SIDE]
    top, bottom = near[0] + across * top_rise, near[SIDE] + across * bottom_rise
    return top + down * (bottom - top), SIDE * (bottom - top), SIDE * (top_rise + down * (bottom_rise - top_rise))
