"""What one scale of a photo shows against a product's good parts.

A window is suspect if it is unlike the rest of its own photo, in its texture or by a line through it. What counts
is its residual from the nearest window in a memory bank of good ones, which takes off edges, joints and print.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter

from sidelight.arrays import Bools, Floats, Ints
from sidelight.features.local.deviations import GRADIENTS, RIDGES, SAMPLE, Deviations, outlying
from sidelight.models.inspection.memory_bank import OVERLAP, hold_out, residuals
from sidelight.models.inspection.tail import Tail, oddness

CHANNELS = 1 + RIDGES
"""Kinds of evidence at each scale: the texture, and each ridge."""
SHRINKAGE = 1.0
"""Added to each eigenvalue of the features' correlations, so that no direction is trusted without bound."""
LEAST_SPREAD = 2e-3
"""No feature is trusted more finely than this, though a drawn or burnt-out surface may not vary at all."""
FARTHEST_TYPICAL = 2.0
"""In spreads. A window further out is drawn in to here for the covariance, lest print and edges blunt it."""
PRINT_DISTANCE, PRINT_SHIFT = 0.8, 0.6
"""A good window this far out, in root mean square, is taken for print. Its contrast stays while the
surface's changes with the light, so it is also sought with this share of the change in the photo's median put back."""
LEFT_VARIED = 0.65
"""A residual keeps about this share of the worst evidence, or more, unless the good photos all show print alike."""
TEXTURE_RISE, RIDGE_RISE = 0.5, 0.25
"""Limits learnt from such photos know nothing of what another light or pose leaves. So near print, a log limit rises
by this share × (the log evidence of the nearest printed window − that of the `COOL` heat)."""
RELIT = 0.5
"""A photo whose median window has moved this far, in root mean square, gets the whole of that rise."""
RIDGE_WEIGHT, RIM_WEIGHT = 10.0, 6.0
"""In the search for a like window: what a unit of log ridge strength counts, and what lying on the rim does."""
PRIOR = np.array([0.135, *[0.24] * RIDGES])
"""How much a good photo's peak is expected to vary, in log units: that of texture, and those of the ridges."""
INNER_SHARE, RIM_SHARE = 0.25, 0.08
"""The share of the false alarms that each channel may use. The channels overlap, so the shares add up to over 1."""
BANK_SIZE = 256
"""Windows kept for each group of good photos."""
MOST_RUNS = 2048
"""Training keeps only the worst windows of a large photo: two from each of this many runs."""
SOUGHT_SHARE, LEAST_SOUGHT, COOL = 0.06, 128, 0.8
"""The residual is taken for this share of the hottest windows, for at least this many, and for all over this heat."""
UNUSUAL = 3.0
"""A window stands out if its evidence is this many robust deviations over the median of its photo."""


@dataclass(frozen=True)
class Whitening:
    """Turns the texture deviations into ones that are independent and of unit size in good photos."""

    median: Floats
    spread: Floats
    """(features,), of a typical good photo. One that varies more, as under a grazing light, is measured by its own."""
    matrix: Floats

    def points(self, seen: Deviations) -> Floats:
        """(windows, features + RIDGES + 1): where each window lies, for the search for a like one."""
        matrix = self._matrix_for(seen)
        points = np.empty((len(self.spread) + RIDGES + 1, len(seen.rim)), np.float32)
        np.matmul(matrix.T, seen.texture[: len(matrix)], out=points[: len(self.spread)])
        points[len(self.spread) : -1] = RIDGE_WEIGHT * np.maximum(seen.ridges, 0)
        points[-1] = RIM_WEIGHT * seen.rim
        return points.T

    def offset(self, seen: Deviations) -> Floats:
        """Where the photo's median window lies among the `points` of a typical good photo."""
        matrix = self._matrix_for(seen)
        return np.pad((seen.median[: len(matrix)] - self.median[: len(matrix)]) @ matrix, (0, RIDGES + 1))

    def ridge_gains(self, seen: Deviations) -> Floats:
        """(RIDGES,): how much more a printed line stands out, in log units, where the surface has lost contrast."""
        return np.asarray((self.median[GRADIENTS] - seen.median[GRADIENTS]).clip(0).repeat(RIDGES // 2))

    def _matrix_for(self, seen: Deviations) -> Floats:
        shared = min(len(self.spread), len(seen.spread))  # Colour counts if both have it.
        return np.asarray(self.matrix[:shared] / np.maximum(self.spread[:shared], seen.spread[:shared])[:, None])


@dataclass(frozen=True)
class Scale:
    """What good parts look like at one scale."""

    whitening: Whitening
    bank: Floats
    inner: Tail
    whole: Tail
    """Of the windows away from the rim, and of all of them. Cut edges vary most, and must not blunt the rest."""
    print_gain: float
    """log(`LEFT_VARIED` × the worst evidence / its residual) in training, or 0 if that is less: how alike print was."""

    def __post_init__(self) -> None:
        if self.bank.shape[1] != len(self.whitening.spread) + RIDGES + 1 or not len(self.bank):
            raise ValueError("the good windows do not fit their features")

    def excess(self, seen: Deviations, false_alarms: float) -> Floats:
        """(cell rows, cell columns): the log of each window's evidence over the limit; -inf off the surface."""
        count, cool = len(seen.rim), float(np.log(COOL))
        inner = self.inner.limits(count, false_alarms * INNER_SHARE)[:, None]
        rim = np.maximum(inner, self.whole.limits(count, false_alarms * RIM_SHARE)[:, None])
        points, limits = self.whitening.points(seen), np.where(seen.rim, rim, inner)
        excess = (_channels(points) - limits).max(axis=0)
        # A residual is never hotter than its window, so the cool ones need none.
        rank = max(0, count - max(LEAST_SOUGHT, int(SOUGHT_SHARE * count)))
        hot = np.flatnonzero(excess >= min(np.partition(excess, rank)[rank], cool))
        offset, limits = self.whitening.offset(seen), limits[:, hot]
        left, printed = _residual_evidence(points[hot], offset, *self._searched)
        left -= limits
        if self.print_gain and left.max() > cool:  # No limit rises for a cool window.
            rise = self._limit_rise(seen, hot, _channels(printed) - limits - cool, offset)
            left = np.maximum(left - rise, np.minimum(left, cool))
        left = left.max(axis=0)
        np.minimum(excess, left.max(), out=excess)  # Nor would a cool window be the hottest, if it got one.
        excess[hot] = left
        cells = np.full(seen.cells.shape, -np.inf, np.float32)
        cells[seen.cells] = excess
        return cells

    def unlikeness(self, seen: Deviations) -> Floats:
        """(cell rows, cell columns): each window's distance from a typical good one, over the limit.

        Too easily swayed to judge by, it shows how far a defect reaches, also one that shifts the photo's median.
        """
        white, count = self.whitening, min(len(seen.spread), len(self.whitening.spread))
        shift = PRINT_SHIFT * (seen.median[:count] - white.median[:count])
        matrix = white.matrix[:count].T / white.spread[:count]
        whitened = matrix @ seen.texture[:count]
        whitened += (matrix @ shift)[:, None]
        cells = np.zeros(seen.cells.shape, np.float32)
        cells[seen.cells] = np.sqrt(np.einsum("fw,fw->w", whitened, whitened) + 1)
        return np.asarray(cells / np.exp(self.inner.limits(len(seen.rim), 0.01)[0]))

    def unusual(self, seen: Deviations) -> tuple[Bools, Bools]:
        """The cells whose windows stand out from their photo; and those of them whose residual does not."""
        points = self.whitening.points(seen)
        evidence = _channels(points)
        limits = outlying(np.vstack([evidence[:1], seen.ridges]), UNUSUAL)
        standing = (evidence > limits).any(axis=0)
        left, _ = _residual_evidence(points[standing], self.whitening.offset(seen), *self._searched)
        cells = np.zeros((2, *seen.cells.shape), bool)
        cells[0, seen.cells] = standing
        cells[1, cells[0]] = (left <= limits).all(axis=0)
        return cells[0], cells[1]

    def _limit_rise(self, seen: Deviations, windows: Ints, over: Floats, offset: Floats) -> Floats:
        """What the log limits of some `windows` gain, given how far `over` a cool heat their nearest print is."""
        relit, ridges = min(1, np.sqrt(np.square(offset[: -RIDGES - 1]).mean()) / RELIT), over[1:]
        grid, (rows, columns) = np.zeros((CHANNELS, *seen.cells.shape), np.float32), np.argwhere(seen.cells)[windows].T
        # Any channel counts for the texture: that of a line changes with the light, however faint it was in training.
        grid[0, rows, columns] = relit * TEXTURE_RISE * over.max(axis=0).clip(0)
        gains = PRINT_SHIFT * self.whitening.ridge_gains(seen)[:, None]
        grid[1:, rows, columns] = np.where(ridges > 0, relit * RIDGE_RISE * ridges + gains, 0)
        # A window that holds only the end of a stroke is like no print, but overlaps one that is.
        return np.asarray(maximum_filter(grid, 2 * OVERLAP - 1, axes=(1, 2))[:, rows, columns])

    @cached_property
    def _searched(self) -> tuple[Floats, Bools]:
        """The bank in single precision, and which of its windows are print."""
        bank = self.bank.astype(np.float32)
        return bank, _are_print(bank)


class GoodWindows(NamedTuple):
    """What training keeps of one scale of a photo, in memory that does not grow with the photo."""

    worst: Deviations
    places: Ints
    """(windows, 2): the cell of each of `worst`."""
    typical: Floats
    """(features, n): the texture of evenly spaced windows."""
    count: int  # type: ignore[assignment]  # Hides tuple.count, which nothing needs.

    @classmethod
    def of(cls, seen: Deviations) -> "GoodWindows":
        count = len(seen.rim)
        run = -(-count // MOST_RUNS)
        texture = np.square(seen.texture / np.maximum(seen.spread, LEAST_SPREAD)[:, None]).sum(axis=0)
        runs = np.pad([texture, seen.ridges.max(axis=0)], ((0, 0), (0, -count % run)), constant_values=-np.inf)
        kept = np.unique(runs.reshape(2, -1, run).argmax(axis=2) + np.arange(0, count, run))
        worst = replace(seen, texture=seen.texture[:, kept], ridges=seen.ridges[:, kept], rim=seen.rim[kept])
        return cls(worst, np.argwhere(seen.cells)[kept], seen.texture[:, :: count // SAMPLE | 1].copy(), count)


def fit_scale(photos: Sequence[GoodWindows], pieces: Sequence[int]) -> tuple[Scale, Floats]:
    """Learn one scale from the good photos of a product, which show these `pieces`; and the `oddness` of each."""
    whitening = _fit_whitening(photos)
    points = [whitening.points(photo.worst) for photo in photos]
    bank, held_out = hold_out(points, [photo.places for photo in photos], pieces, BANK_SIZE)
    evidence = [
        _residual_evidence(own, whitening.offset(photo.worst), others, _are_print(others), barred)[0]
        for photo, (own, others, barred) in zip(photos, held_out, strict=True)
    ]
    counts = [photo.count for photo in photos]
    whole = Tail.fit(evidence, counts, PRIOR)
    inner = [e[:, ~photo.worst.rim] for e, photo in zip(evidence, photos, strict=True)]
    rows = [row for row, own in enumerate(inner) if own.size]
    tail = Tail.fit([inner[row] for row in rows], [counts[row] for row in rows], PRIOR) if rows else whole
    # Two defective photos may explain each other, so a photo is also odd by the evidence that it had before.
    odd = np.maximum(*(_oddness(each, counts, whole) for each in (evidence, list(map(_channels, points)))))
    if rows:
        odd[rows] = np.maximum(odd[rows], _oddness([inner[row] for row in rows], [counts[row] for row in rows], tail))
    explained = [_channels(own)[0].max() - left[0].max() for own, left in zip(points, evidence, strict=True)]
    print_gain = max(0.0, float(np.median(explained) + np.log(LEFT_VARIED)))
    return Scale(whitening, bank.astype(np.float16), tail, whole, print_gain), odd


def _oddness(evidence: Sequence[Floats], counts: Sequence[int], tail: Tail) -> Floats:
    return oddness(np.array([own.max(axis=1) for own in evidence]) - tail.growth * np.log(counts)[:, None], PRIOR)


def _fit_whitening(photos: Sequence[GoodWindows]) -> Whitening:
    features = min(len(photo.typical) for photo in photos)
    spreads = np.array([photo.worst.spread[:features] for photo in photos])
    spread = np.maximum(np.median(spreads, axis=0), LEAST_SPREAD)
    scaled = [p.typical[:features] / np.maximum(spread, own)[:, None] for p, own in zip(photos, spreads, strict=True)]
    scaled = [rows / np.maximum(1, np.sqrt(np.square(rows).mean(axis=0)) / FARTHEST_TYPICAL) for rows in scaled]
    median = np.median([photo.worst.median[:features] for photo in photos], axis=0)
    covariance = np.mean([rows @ rows.T / rows.shape[1] for rows in scaled], axis=0)
    sizes = np.sqrt(np.maximum(covariance.diagonal(), 0.5))
    eigenvalues, axes = np.linalg.eigh(covariance / sizes / sizes[:, None])
    return Whitening(median, spread, (axes / np.sqrt(eigenvalues + SHRINKAGE) / sizes[:, None]).astype(np.float32))


def _channels(points: Floats) -> Floats:
    """(channels, windows) of log evidence: the Mahalanobis distance of the texture, and each ridge."""
    texture, ridges = points.T[: -RIDGES - 1], points.T[-RIDGES - 1 : -1]
    return np.vstack([np.log(np.einsum("fw,fw->w", texture, texture) + 1) / 2, ridges / RIDGE_WEIGHT])


def _are_print(bank: Floats) -> Bools:
    return np.asarray(np.square(bank[:, : -RIDGES - 1]).mean(axis=1) > PRINT_DISTANCE**2)


def _residual_evidence(
    points: Floats, offset: Floats, bank: Floats, printed: Bools, barred: Bools | None = None
) -> tuple[Floats, Floats]:
    """The evidence that is left once the nearest good window is taken off; and each point's nearest print, or 0."""
    left = np.minimum(_channels(points), _channels(residuals(points, bank, barred)).clip(0))
    if not printed.any():
        return left, np.zeros_like(points)
    shifted = points + PRINT_SHIFT * offset
    rest = residuals(shifted, bank[printed], None if barred is None else barred[:, printed])
    return np.minimum(left, _channels(rest).clip(0)), shifted - rest
