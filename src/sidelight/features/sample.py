"""Finds the sample in a photo: a plain background or a scan's margin is no part of its texture."""

import numpy as np

from sidelight.arrays import Bools, Floats, Pixels
from sidelight.errors import NoTextureError, TooSmallError
from sidelight.jit import kernel, routine
from sidelight.photo import LUMA, Photo

GRID_SIDE = 256
"""The outline is traced on every n-th pixel, leaving about this many on the shorter side."""
DISTINCT = 6.0
"""A sample differs from its background by this many times the background's own noise."""
VISIBLE = 0.15
"""And, unless the background is perfectly even, by this share of the brightness: less is mottling."""
RINGING = 16
"""JPEG roughens a plain background for up to one block of colour, in pixels, from a sharp edge."""
SMALLEST_SAMPLE = 24
"""Anything narrower, in pixels, is a mark on a smooth surface and not a sample on a background."""
CORNERS = ([0, 0, -1, -1], [0, -1, 0, -1])


def isolate(photo: Photo) -> Photo:
    """The photo cut to its sample, with a mask unless the sample fills the cut."""
    surface = find_surface(photo)
    if surface is not None:
        if not surface.any():
            raise NoTextureError("no texture: every pixel is transparent or masked")
        box = _bounds(surface)
        mask = np.ascontiguousarray(surface[box])
        photo = Photo(np.ascontiguousarray(photo.pixels[box]), None if mask.all() else mask)
    if _is_constant(photo):
        raise NoTextureError("no texture: every pixel has the same value")
    return photo


def find_surface(photo: Photo) -> Bools | None:
    """Which pixels show the surface: the photo's own mask, or all but a plain surround. None means all of them."""
    height, width = photo.shape
    if photo.mask is not None or min(height, width) < SMALLEST_SAMPLE:
        return photo.mask
    channels = photo.channels
    noise = _corner_noise(channels)
    if noise.min() == np.inf:
        return None
    step = max(1, min(height, width) // GRID_SIDE)
    sample = _trace_sample(channels[::step, ::step].astype(np.float32), noise, ringing=max(1, RINGING // step))
    if sample is None or min(sample.sum(axis=0).max(), sample.sum(axis=1).max()) * step < SMALLEST_SAMPLE:
        return None
    return np.ascontiguousarray(sample.repeat(step, axis=0).repeat(step, axis=1)[:height, :width])


def solid_pixels(photo: Photo) -> Pixels:
    """The largest rectangle inside the mask, for methods that cannot leave pixels out."""
    if photo.mask is None:
        return photo.pixels
    top, bottom, left, right = _largest_rectangle(photo.mask)
    return np.ascontiguousarray(photo.pixels[top:bottom, left:right])


def require_size(photo: Photo, side: int, purpose: str) -> None:
    """Refuse a photo that has less of the surface than a square of `side` pixels."""
    height, width = photo.shape
    if min(height, width) < side:
        raise TooSmallError(f"too small: {width}×{height} pixels, and {purpose} needs at least {side}×{side}")
    if photo.mask is not None and (count := np.count_nonzero(photo.mask)) < side * side // 2:
        raise TooSmallError(f"too small: {count} pixels of surface, and {purpose} needs about {side}×{side}")


def _bounds(mask: Bools) -> tuple[slice, slice]:
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    return slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)


def _is_constant(photo: Photo) -> bool:
    middle = photo.shape[0] // 2
    for rows in (slice(middle, middle + 1), slice(None)):  # One row settles nearly every photo.
        pixels = photo.channels[rows].reshape(-1, photo.channels.shape[2])
        if photo.mask is not None:
            pixels = pixels[photo.mask[rows].ravel()]
        if (pixels[1:] != pixels[:-1]).any():
            return False
    return True


@kernel
def _corner_noise(channels: Pixels) -> Floats:
    """For each corner in reading order: the mean step between nearby edge pixels if it is plain, else infinity.

    Nearly every photo stops here, having had a few hundred pixels read.
    """
    height, width, count = channels.shape
    green, taps, side = count // 2, 16, 11
    probes = np.empty((side, side))
    for i in range(side):
        for j in range(side):
            probes[i, j] = channels[(height - 1) * i // (side - 1), (width - 1) * j // (side - 1), green]
    largest_edge_step = 0.0
    for i in range(1, side):
        for edge in (0, side - 1):
            steps = abs(probes[edge, i] - probes[edge, i - 1]), abs(probes[i, edge] - probes[i - 1, edge])
            largest_edge_step = max(largest_edge_step, steps[0], steps[1])

    noise = np.empty(4)
    step = max(1, min(height, width) // (12 * taps))
    for corner in range(4):
        row, down = (height - 1, -step) if corner // 2 else (0, step)
        column, across = (width - 1, -step) if corner % 2 else (0, step)
        level = np.float64(channels[row, column, green])
        roughness, drift = 0.0, 0.0
        for tap in range(taps):
            for dy, dx in ((down, 0), (0, across)):
                here = np.float64(channels[row + tap * dy, column + tap * dx, green])
                there = np.float64(channels[row + (tap + 2) * dy, column + (tap + 2) * dx, green])
                roughness += abs(there - here) / (2 * taps)
                drift += abs(here - level) / (2 * taps)
        unlike_corner, unlike_edges = np.int64(0), np.int64(0)
        for probe in probes.ravel():
            visible = VISIBLE * max(probe, level) if largest_edge_step else 0.0
            unlike_corner += abs(probe - level) > max(DISTINCT * max(roughness, drift), visible)
            unlike_edges += abs(probe - level) > max(DISTINCT * max(roughness, largest_edge_step * 2 / 3), visible)
        # Either the background runs all the way round, or the sample fills much of the photo and begins at an edge.
        plain = bool(unlike_edges > 0 or unlike_corner > probes.size // 3)
        if plain and not unlike_edges:
            plain = _meets_edge(channels[row::down, column::across, green], roughness)
        noise[corner] = roughness if plain else np.inf
    return noise


@routine
def _meets_edge(from_corner: Pixels, roughness: float) -> bool:
    """Whether the diagonal stays level until it jumps, rather than fading into something else."""
    level = np.float64(from_corner[0, 0])
    for i in range(1, min(from_corner.shape) - 3):
        here, beyond = np.float64(from_corner[i, i]), np.float64(from_corner[i + 3, i + 3])
        if abs(here - level) > max(DISTINCT * roughness, VISIBLE * max(here, level)):
            return False
        if abs(beyond - here) > 2 * max(DISTINCT * roughness, VISIBLE * max(beyond, here)):
            return True
        level += (here - level) / 64  # A background may be unevenly lit.
    return False


def _trace_sample(channels: Floats, corner_noise: Floats, ringing: int) -> Bools | None:
    """Flood the flat pixels from the plain corners, and keep what the flood stops at if it stands out sharply."""
    from scipy import ndimage  # Slow to import, and few photos get this far.

    square = np.ones((3, 3), bool)
    grid = channels @ np.array(LUMA, np.float32) if channels.shape[2] == 3 else channels[..., 0]
    spread = ndimage.morphological_gradient(grid, size=3)
    quantum = 1.01 * np.diff(np.unique(channels[::3, ::3])).min(initial=grid.max() / 255)
    plain = np.isfinite(corner_noise)
    # Nine noisy pixels span about three times the step between two of them; allow for twice that.
    flats, _ = ndimage.label(spread <= max(6 * corner_noise[plain].min(), quantum))
    seeds = flats[CORNERS][plain]
    flood = np.isin(flats, seeds[seeds > 0])
    if not 0.002 < flood.mean() < 0.998:
        return None

    contrast = np.abs(grid - np.median(grid[flood]))
    like_background = contrast < np.median(contrast[~flood]) / 4
    surround = ndimage.binary_dilation(flood, square)
    surround = ndimage.binary_dilation(surround, square, iterations=ringing, mask=like_background)
    # Shadows and highlights inside the sample can be as flat as the background, and join it.
    sample = ndimage.binary_erosion(_spanned(~surround, 0) & _spanned(~surround, 1), square, border_value=1)

    rim = sample & ~ndimage.binary_erosion(sample, square, iterations=2, border_value=1)
    if not rim.any() or flood[sample].mean() > 1 / 3:
        return None
    # Dark paint or a clipped highlight can fill a corner or two, but seldom up to a straight edge.
    if flood[CORNERS].sum() < 3 and not _has_straight_edges(sample, rim):
        return None
    outside = tuple(ndimage.distance_transform_cdt(~flood, return_distances=False, return_indices=True)[:, rim])
    step_up = np.median(np.abs(grid[rim] - grid[outside]))
    # A highlight or a shadow fades into the surface; a sample begins at once.
    sharp = step_up > max(DISTINCT * spread[flood].mean(), np.median(contrast[sample]) / 2)
    return np.asarray(sample) if sharp else None


def _has_straight_edges(sample: Bools, rim: Bools) -> bool:
    """Whether the sample is an upright rectangle, or its rim is one line to within a pixel or two."""
    points = np.argwhere(rim)
    across_line = np.linalg.svdvals(points - points.mean(axis=0))[-1] / np.sqrt(len(points))
    return bool(sample[_bounds(sample)].mean() > 0.98 or across_line < 1.5)


def _spanned(mask: Bools, axis: int) -> Bools:
    """Everything from the first true pixel to the last, along `axis`."""
    after_first = np.logical_or.accumulate(mask, axis)
    return after_first & np.flip(np.logical_or.accumulate(np.flip(mask, axis), axis), axis)


@kernel
def _largest_rectangle(mask: Bools) -> tuple[int, int, int, int]:
    """Top, bottom, left and right, by the largest rectangle under each row's histogram of run heights."""
    height, width = mask.shape
    runs, stack = np.zeros(width + 1, np.int64), np.zeros(width + 1, np.int64)
    best, area = (0, 0, 0, 0), 0
    for row in range(height):
        depth = 0
        for column in range(width + 1):
            if column < width:
                runs[column] = runs[column] + 1 if mask[row, column] else 0
            while depth and runs[stack[depth - 1]] >= runs[column]:
                depth -= 1
                run, left = runs[stack[depth]], stack[depth - 1] + 1 if depth else 0
                if run * (column - left) > area:
                    best, area = (row + 1 - run, row + 1, left, column), run * (column - left)
            stack[depth] = column
            depth += 1
    return best
