"""Splits a photo, cell by cell, into regions of one surface each.

A first split needs no light. Its regions are large enough to show the light and their turns, and under that one light
the windows tell the classes apart much better.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from sidelight.arrays import Floats, Ints
from sidelight.features.statistics import areas, statistics
from sidelight.light import to_angles, to_vectors
from sidelight.models.hemisphere.lighting.angles import Pose, coarse_pose
from sidelight.models.hemisphere.lighting.hypotheses import TURN_COST, try_classes
from sidelight.models.segmentation.smoothing import Smoothing, blur, interior
from sidelight.models.segmentation.windows import Placement, Windows

CELLS = Smoothing(reach=0.9, agreement=9, most_cost=12, rounds=4)
TEMPERATURE = 14.0
"""Divides the windows' costs, which overlap, and whose statistics are not independent."""
MOST_CLASSES = 64
"""In one photo. It bounds the work when a model has very many."""
BORDER_WEIGHT = 0.2
"""How much the cells on a region's border count in its statistics."""
SHORTLIST = 2
"""So many classes of each region are scored under the light, and so many go on to be identified."""
LIGHT_REGIONS = 3
"""So many regions, the largest, are searched for the light."""
SAME_LIGHT = 25.0
"""Regions agree on the light when they put it within so many degrees."""
DOUBTFUL = 0.1
"""The weight, in the shared light, of a region that fits badly, or shows no tilt."""
BAD_FIT = 1.0
"""A squared Mahalanobis distance per statistic: about three times that of another piece."""


class RegionLight(NamedTuple):
    """One region's estimate of the light."""

    pose: Pose
    area: float
    is_doubtful: bool


class Regions(NamedTuple):
    numbers: Ints
    """(rows, columns), from 0."""
    cell: int
    """The side of those, in pixels."""
    plausible: list[Ints]
    """For each region, the classes that its windows speak for."""


def find_regions(windows: Windows) -> Regions:
    unlit, coverage = windows.marginal_costs(), windows.coverage
    weights = _weights(_split(unlit, coverage), coverage)
    shortlists = np.argsort(weights @ unlit.reshape(len(unlit), -1).T)[:, :SHORTLIST]
    placements = {Placement(k, 0) for k in shortlists.ravel().tolist()}

    estimates: list[RegionLight] = []
    any_turned = False
    for number in np.argsort(-weights.sum(axis=1)).tolist():
        if len(estimates) >= LIGHT_REGIONS and not any_turned:  # Samples mostly lie as they did in training.
            break
        sums = (weights[number] @ windows.sums.reshape(coverage.size, -1)).reshape(windows.sums.shape[2:])
        classes, area = shortlists[number, : SHORTLIST if any_turned else 1], float(areas(sums))
        tried = try_classes(windows.lighting, statistics(sums), area, classes, zoom=windows.zoom, quick=True)
        best = min((each.turned for each in tried), key=lambda search: search.cost)
        estimates.append(RegionLight(pose := coarse_pose(best), area, best.distance > BAD_FIT))
        if best.candidate.cost(best.distances[..., 0].min()) > best.cost + TURN_COST:
            placements.add(Placement(best.candidate.index, pose.turn))
            any_turned = True

    lit = windows.costs(sorted(placements), *shared_light(estimates))
    numbers = _split(lit, coverage)
    weights, classes = _weights(numbers, coverage), np.unique([k for k, _ in placements])
    ranked = np.argsort(weights @ lit[:-1].reshape(len(classes), -1).T)[:, :SHORTLIST]
    return Regions(numbers, windows.cell, list(classes[ranked]))


def _weights(numbers: Ints, coverage: Floats) -> Floats:
    """(regions, cells): how much each cell tells of each region."""
    weights = np.where(interior(numbers), np.float32(1), np.float32(BORDER_WEIGHT)) * (coverage > 0)
    return np.asarray((numbers.ravel() == np.arange(numbers.max() + 1)[:, None]) * weights.ravel())


def shared_light(estimates: Sequence[RegionLight]) -> tuple[float, float]:
    """The mean tilt and slant of the regions that agree most, which leaves out any that see the light reversed."""
    vectors = to_vectors([(each.pose.tilt, each.pose.slant) for each in estimates])
    weights = np.array([(each.area + 1) ** 0.5 * DOUBTFUL**each.is_doubtful for each in estimates])
    support = weights * (vectors @ vectors.T > np.cos(np.radians(SAME_LIGHT)))
    tilt, slant = to_angles(support[support.sum(axis=1).argmax()] @ vectors).tolist()
    return tilt, slant


def _split(costs: Floats, coverage: Floats) -> Ints:
    """The regions that (labels, rows, columns) costs give."""
    evidence = CELLS.evidence(costs / TEMPERATURE, coverage)
    votes = np.bincount(blur(evidence, CELLS.reach).argmin(axis=0).ravel(), coverage.ravel())
    popular = np.argsort(-votes)[: min(MOST_CLASSES, np.count_nonzero(votes))]
    return _solid_pieces(CELLS.beliefs(evidence[popular], coverage).argmax(axis=0), coverage)


def _solid_pieces(labels: Ints, coverage: Floats) -> Ints:
    """A number for each connected piece of one label. One without a square of 2 × 2 cells goes to its neighbours."""
    down, across = labels[1:] == labels[:-1], labels[:, 1:] == labels[:, :-1]
    # On a grid twice as fine, with a gap wherever the label changes, one call finds the pieces of all the labels.
    joined = np.zeros([2 * length - 1 for length in labels.shape], bool)
    joined[::2, ::2], joined[1::2, ::2], joined[::2, 1::2] = coverage > 0, down, across
    pieces = ndimage.label(joined)[0][::2, ::2]
    squares = np.zeros(labels.shape, bool)
    squares[:-1, :-1] = down[:, :-1] & across[:-1] & across[1:]
    sizes, counts = (np.bincount(pieces.ravel(), (coverage * counted).ravel()) for counted in (1, squares))
    solid = counts >= 1
    solid[sizes.argmax()] = True
    nearest = ndimage.distance_transform_edt(~solid[pieces], return_distances=False, return_indices=True)
    return np.unique(pieces[*nearest], return_inverse=True)[1]
