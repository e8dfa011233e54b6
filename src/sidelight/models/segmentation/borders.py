"""Moves the borders between regions from the grid of cells onto the real edges.

The model's statistics need a window too wide to place a border. But at a border there are only two or three surfaces
to tell apart, and this very photo shows each of them. So their brightness, colour and grain are learnt from it, one
tile at a time; small patches are labelled by those, and then the pixels of the patches on a border.
"""

from itertools import product
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from sidelight.arrays import Floats, Ints
from sidelight.features.local.contrast import CHROMA, GREY, GreySums, contrast_sums
from sidelight.features.local.padding import MARGIN as PADDING
from sidelight.features.local.padding import pyramid
from sidelight.models.segmentation.smoothing import Smoothing, blur, doubled, enlarged, interior, likeliest, softmax
from sidelight.models.student_t import StudentT
from sidelight.photo import Photo

TILE = 512
"""In pixels. A tile's work grows with its area times the regions in it, so it stays small when cells grow."""
MARGIN = 2
"""In cells. A tile also learns from its margin."""
PATCH = 4
"""In pixels."""
PATCHES = Smoothing(reach=1.25, agreement=8, most_cost=7, rounds=3)
"""Neighbours pull alike on nearby patches, so this works on squares of four."""
DOUBT = 24
"""How far off a coarse border may be, as a deviation in pixels, and at least a cell."""
ANCHOR = 0.3
"""The weight of the coarse regions against a patch's own evidence."""
CORE = 8
"""A patch teaches its region's appearance in proportion to this power of the belief that it lies there."""
PIXEL_REACH, MOST_PIXEL_COST = 3.0, 3.0
"""A pixel sides with the patches within this deviation in pixels, unless its own colour says otherwise."""
QUIET = 3e-3
"""In log brightness: about the noise of 8 bits, and the least contrast or deviation that counts."""
DEGREES_OF_FREEDOM = 8.0
"""Of the Student's t that stands for a region's appearance, since a texture has many outliers."""


def refine_borders(photo: Photo, regions: Ints, cell: int) -> Ints:
    """The region of each pixel, (H, W), from the (rows, columns) regions of the cells."""
    numbers = np.empty(photo.shape, np.min_scalar_type(regions.max()))
    side = max(TILE // cell, 2 * MARGIN)
    for corner in product(*(range(0, length, side) for length in regions.shape)):
        tile = [slice(start * cell, (start + side) * cell) for start in corner]
        cells = [slice(max(start - MARGIN, 0), start + side + MARGIN) for start in corner]
        present, local = np.unique(regions[*cells], return_inverse=True)
        if len(present) == 1:
            numbers[*tile] = present[0]
            continue
        around = [slice(part.start * cell, part.stop * cell) for part in cells]
        part = Photo(np.ascontiguousarray(photo.pixels[*around]), None if photo.mask is None else photo.mask[*around])
        height, width = numbers[*tile].shape
        top, left = (inner.start - outer.start for inner, outer in zip(tile, around, strict=True))
        labels = _label_tile(part, local, cell)[top : top + height, left : left + width]
        numbers[*tile] = present.astype(numbers.dtype).take(labels)
    return numbers


def _label_tile(photo: Photo, regions: Ints, cell: int) -> Ints:
    """The region of each pixel, and of some beyond the photo's last."""
    _, planes, weights = next(pyramid(photo))
    logs, sums = planes[:, PADDING:-PADDING, PADDING:-PADDING], contrast_sums(planes, weights, PATCH)
    features, (rows, columns) = _patch_features(sums), (length // 2 for length in sums.shape[1:])
    coverage = sums[0] / PATCH**2

    belongs = blur((regions == np.arange(regions.max() + 1)[:, None, None]).astype(np.float32), max(1, DOUBT / cell))
    belongs = enlarged(belongs, cell // (2 * PATCH))[:, :rows, :columns]
    teaching = belongs**CORE * coverage[::2, ::2]
    evidence = PATCHES.evidence(_appearance_costs(features[:, ::2, ::2], teaching, features), coverage)
    anchor = -ANCHOR * np.log(belongs + 1e-6)
    pooled = _halved(evidence) + anchor
    pull = PATCHES.pull(PATCHES.beliefs(pooled, share := _halved(coverage)), share)
    beliefs = softmax(doubled(pull - anchor) - evidence)
    return _label_pixels(logs, beliefs, beliefs[:, ::2, ::2] * teaching)


def _halved(planes: Floats) -> Floats:
    rows = planes[..., ::2, :] + planes[..., 1::2, :]
    return (rows[..., ::2] + rows[..., 1::2]) / 4


def _patch_features(sums: Floats) -> Floats:
    """(features, rows, columns): each channel's mean, the contrast at two scales, and its direction."""
    means = sums / (sums[0] + 1e-3)
    grey = GreySums(*means[:GREY])
    contrasts = np.log(np.array([grey.slope, grey.grain]) + QUIET)
    directions = np.array([grey.direction_x, grey.direction_y]) / (grey.slope + QUIET)
    return np.concatenate([means[[1, *range(GREY, len(means), CHROMA)]], contrasts, directions])


def _label_pixels(logs: Floats, beliefs: Floats, teaching: Floats) -> Ints:
    """Pixels take their patch's label, except along the borders."""
    patches = likeliest(beliefs)
    rows, columns = np.nonzero(~interior(patches))
    around = sliding_window_view(np.pad(beliefs, [(0, 0), (1, 1), (1, 1)], "edge"), (3, 3), axis=(1, 2))
    geometry = around[:, rows, columns].reshape(-1, 9) @ _FROM_PATCHES

    def by_patch(planes: NDArray[Any]) -> NDArray[Any]:
        return planes.reshape(*planes.shape[:-2], len(patches), PATCH, -1, PATCH).swapaxes(-2, -3)

    costs = _appearance_costs(logs[:, :: 2 * PATCH, :: 2 * PATCH], teaching, by_patch(logs)[:, rows, columns])
    costs = np.minimum(costs - costs.min(axis=0), MOST_PIXEL_COST).reshape(geometry.shape) @ _WITHIN_PATCH
    labels = enlarged(patches, PATCH)
    by_patch(labels)[rows, columns] = likeliest((np.log(geometry) - costs).reshape(len(beliefs), -1, PATCH, PATCH))
    return labels


def _appearance_costs(examples: Floats, weights: Floats, features: Floats) -> Floats:
    """(regions, ...) negative log-likelihoods of (n, ...) `features`. Each region weights the (n, ...) `examples`."""
    count, shape = len(features), features.shape[1:]
    examples, features = examples.reshape(count, -1), features.reshape(count, -1)
    centre = examples.mean(axis=1, keepdims=True)  # Near the origin, float32 loses least.
    examples, weights = examples - centre, weights.reshape(len(weights), -1) + np.float32(1e-12)
    weights /= weights.sum(axis=1, keepdims=True)
    means = weights @ examples.T
    moments = (weights @ (examples[:, None] * examples).reshape(count**2, -1).T).reshape(-1, count, count)
    covariances = moments - means[..., None] * means[:, None] + (3 * QUIET) ** 2 * np.eye(count)
    regions = StudentT.of_covariances(means, covariances, DEGREES_OF_FREEDOM)
    return regions.costs((features - centre).T).reshape(len(weights), *shape) / 2


def _spread(sources: Floats, targets: Floats, reach: float) -> Floats:
    """Gaussian weights from a square grid of `sources` to one of `targets`, both flattened."""
    weights = np.exp(-0.5 * ((sources[:, None] - targets) / reach) ** 2)
    weights /= weights.sum(axis=0)
    return np.kron(weights, weights).astype(np.float32)


_INSIDE = np.arange(PATCH) - (PATCH - 1) / 2
_FROM_PATCHES, _WITHIN_PATCH = _spread(np.arange(-1.0, 2.0) * PATCH, _INSIDE, PIXEL_REACH), _spread(_INSIDE, _INSIDE, 1)
