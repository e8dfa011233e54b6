"""Tells a sample on a plain background, or inside a scan's margin, from a surface that fills the photo.

One rule decides: the background is what rays from the frame cross before they meet a sharp edge, provided that what
they leave could be a sample. A mark on a smooth surface, a pattern of stripes and a shadow in a corner could not.
"""

from collections.abc import Iterable
from functools import reduce

import numpy as np

from sidelight.arrays import Bools, Floats, Ints, Pixels
from sidelight.features.foreground.rays import DISTINCT_FROM_GRAIN, EDGE, ROUNDING, cast_rays

GRID_SIDE = 256
"""The outline is traced on every n-th pixel, leaving about this many on the shorter side."""
SCOUTS = 16
"""This many rays from each side settle nearly every photo, having read a few hundred pixels."""
OUTVOTING = 7
"""The outline follows the median of this many rays, since one may stop at a speck or slip along a crack."""
SMALLEST_SAMPLE = 32
"""Anything narrower, in pixels, is a mark on a smooth surface. No method could measure it, either."""
NARROWEST_BAND = 1 / 4
"""So is anything that runs out of the photo, and is narrower than this share of it."""
MOST_BACKGROUND = 1 / 4
"""If more of the sample than this looks like the background, the two are the colours of one pattern."""
MOST_PIECES = 4
"""So they are if the sample is in more pieces than this, as tiles are between their joints."""
RECTANGLE = 0.98
"""An upright rectangle fills this share of its bounds, for all the roughness of its traced outline."""
SHARP = 2 / 3
"""A sample has this share of its contrast already at its rim, where a highlight or a shadow fades in."""
CRISP = 0.85
"""A row of pixels that is not mixed with the background has this share of the contrast a little further in."""


def inside_surround(channels: Pixels, expected: bool = False) -> Bools | None:
    """Which pixels of (H, W, 1 or 3) show the sample, or None if it lies on no plain background."""
    height, width, _ = channels.shape
    stride, rounding = max(1, min(height, width) // GRID_SIDE), ROUNDING * (channels.dtype.kind == "u")
    for rays in (SCOUTS, GRID_SIDE):
        has_edge, depths, rims, background, tolerance = cast_rays(channels, rays, stride, rounding, expected)
        if not has_edge:
            return None
    from scipy import ndimage  # Slow to import, and few photos get this far.

    contrast = _contrast(channels[::stride, ::stride], background)
    body = _unreached(ndimage.median_filter(depths, (1, OUTVOTING)), *contrast.shape)
    sample = ndimage.minimum_filter(body, 2 * EDGE + 1)
    if body.all() or not _is_broad(sample, stride, 0 if expected else NARROWEST_BAND):
        return None
    if not expected and (
        np.median(rims[rims >= 0]) < SHARP * np.median(contrast[sample])
        or _is_pattern(sample, like_background=contrast < tolerance)
        or not _is_placed_like_a_sample(body)
    ):
        return None
    if stride == 1 and (box := _padded(body, contrast, tolerance)):
        sample[box] = True
    return np.ascontiguousarray(sample.repeat(stride, axis=0).repeat(stride, axis=1)[:height, :width])


def _padded(body: Bools, contrast: Floats, tolerance: float) -> tuple[slice, slice] | None:
    """The bounds of a sample that an editor padded with one colour. Its edge is not mixed, so none of it need go."""
    box = bounds(contrast > tolerance / 1000)
    sides = [np.rot90(contrast[box], quarters) for quarters in range(4)]
    is_crisp = all(side[0].mean() > CRISP * side[EDGE].mean() for side in sides)
    return box if is_crisp and body[box].mean() > RECTANGLE else None


def _unreached(depths: Ints, height: int, width: int) -> Bools:
    """The pixels of the grid that no ray crosses."""
    rows, columns = np.ogrid[:height, :width]
    top, bottom = depths[:2, columns * GRID_SIDE // width]
    left, right = depths[2:, rows * GRID_SIDE // height]
    return np.asarray((rows >= top) & (rows < height - bottom) & (columns >= left) & (columns < width - right))


def _is_broad(sample: Bools, stride: int, band: float) -> bool:
    """Whether a square fits inside that is too large for a spot or a scratch."""
    from scipy import ndimage

    side = max(-(-SMALLEST_SAMPLE // stride), int(runs_out(sample) * band * min(sample.shape)))
    return bool(ndimage.minimum_filter(sample, side, mode="constant").any())


def _is_pattern(sample: Bools, like_background: Bools) -> bool:
    """Whether the background comes again within the sample: in patches, between many pieces, or as stripes."""
    from scipy import ndimage

    if ndimage.minimum_filter(like_background, 3)[sample].mean() > MOST_BACKGROUND:
        return True
    if np.bincount(ndimage.label(sample)[0][sample]).max() < sample.sum() / MOST_PIECES:
        return True
    within = like_background[bounds(sample)]
    return runs_out(sample) and any(ndimage.label(within.all(axis))[1] > 1 for axis in (0, 1))


def _is_placed_like_a_sample(body: Bools) -> bool:
    """One that lies wholly in the photo may have any shape. One that runs out of it needs two signs of three."""
    if not runs_out(body):
        return True
    outline = np.argwhere(_rim(body, beyond=True))
    off_line = np.linalg.svdvals(outline - outline.mean(axis=0))[-1] / np.sqrt(len(outline))
    is_straight = off_line < EDGE or body[bounds(body)].mean() > RECTANGLE
    is_central = body[len(body) // 2, body.shape[1] // 2]
    leaves_corners = body[[0, 0, -1, -1], [0, -1, 0, -1]].sum() <= 1
    return sum(map(bool, (is_straight, is_central, leaves_corners))) >= 2


def runs_out(mask: Bools) -> bool:
    """Whether it reaches the photo's edge."""
    return bool(mask[[0, -1]].any() or mask[:, [0, -1]].any())


def surround_under_mask(channels: Pixels, mask: Bools) -> Pixels | None:
    """The pixels with a plain surround carried on under the mask, or None if the mask's rim is not plain.

    A straightened scan has transparent corners, and a plain margin too.
    """
    stride = max(1, min(mask.shape) // GRID_SIDE)
    grid, inside = channels[::stride, ::stride], mask[::stride, ::stride]
    if not (rim := _rim(inside)).any():
        return None
    level = np.median(grid[rim], axis=0)
    contrast = _contrast(grid, level)
    # The rim is all that is known of such a background, and is a narrow view of it, so it must be far plainer.
    if 2 * DISTINCT_FROM_GRAIN * np.percentile(contrast[rim], 75) >= np.percentile(contrast[inside], 95):
        return None
    return np.where(mask[..., None], channels, level.astype(channels.dtype))


def bounds(mask: Bools) -> tuple[slice, slice]:
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    return slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)


def _rim(mask: Bools, beyond: bool = False) -> Bools:
    """The outermost pixels of a mask, which is taken to be `beyond` outside the photo."""
    padded = np.pad(mask, 1, constant_values=beyond)
    return mask & ~(padded[:-2, 1:-1] & padded[2:, 1:-1] & padded[1:-1, :-2] & padded[1:-1, 2:])


def _contrast(channels: Pixels, colour: Iterable[float]) -> Floats:
    planes = zip(np.moveaxis(channels, -1, 0), colour, strict=False)  # A grey photo has only the first.
    return np.asarray(reduce(np.maximum, (np.abs(plane - np.float32(level)) for plane, level in planes)))
