"""A memory bank: a few good windows that stand for all of them, and the nearest of these to any other.

The choice is PatchCore's greedy coreset (Roth et al., "Towards Total Recall in Industrial Anomaly Detection", 2022).
"""

from collections.abc import Sequence

import numpy as np

from sidelight.arrays import Bools, Floats, Ints

FOLDS = 4
"""Good photos are held out in this many groups."""
OVERLAP = 3
"""Windows fewer cells apart than this share pixels."""
BLOCK = 1024
"""Points compared at a time, so that their distances stay small in memory."""


def coreset(points: Floats, count: int) -> Ints:
    """Which `count` of the (n, dimensions) points to keep: each is the farthest from the origin and those before."""
    lengths = np.vecdot(points, points)
    distances, chosen, columns = lengths.copy(), [], np.ascontiguousarray(points.T)
    for _ in range(min(count, len(points))):
        chosen.append(farthest := int(distances.argmax()))
        np.minimum(distances, lengths + (lengths[farthest] - 2 * points[farthest] @ columns), out=distances)
    return np.array(chosen, np.intp)


def residuals(points: Floats, bank: Floats, barred: Bools | None = None) -> Floats:
    """Each of the (n, dimensions) points less its nearest in the bank. `barred` (n, rows) rules out some pairs."""
    left, halves = points.copy(), np.vecdot(bank, bank) / 2
    for start in range(0, len(points), BLOCK):
        block = slice(start, start + BLOCK)
        nearness = points[block] @ bank.T
        nearness -= halves
        if barred is not None:
            nearness[barred[block]] = -np.inf
        left[block] -= bank[nearness.argmax(axis=1)]
    return left if barred is None else np.where(barred.all(axis=1, keepdims=True), points, left)


def hold_out(
    points: Sequence[Floats], places: Sequence[Ints], pieces: Sequence[int], count: int
) -> tuple[Floats, list[tuple[Floats, Floats, Bools | None]]]:
    """The bank of all photos, and for each photo the arguments of `residuals` that leave its own out.

    `places` are the points' cells, and `count` is how many points each group of photos keeps. Photos that show the
    same one of the `pieces` are held out together, where there is any other piece.
    A lone photo can be compared only with itself, so each window is then barred from those that overlap it.
    """
    if len(points) == 1:
        chosen = coreset(points[0], 2 * count)
        barred = np.abs(places[0][:, None] - places[0][chosen]).max(axis=2) < OVERLAP
        return points[0][chosen], [(points[0], points[0][chosen], barred)]
    groups = np.unique(pieces if len(set(pieces)) > 1 else range(len(points)), return_inverse=True)[1] % FOLDS
    folds = [np.flatnonzero(groups == group).tolist() for group in range(groups.max() + 1)]
    pooled = (np.concatenate([points[photo] for photo in fold]) for fold in folds)
    kept = [fold[coreset(fold, count)] for fold in pooled]
    others = [np.concatenate(kept[:index] + kept[index + 1 :]) for index in range(len(folds))]
    return np.concatenate(kept), [(own, others[group], None) for own, group in zip(points, groups, strict=True)]
