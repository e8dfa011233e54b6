"""Finds the sample in a photo: a plain background or a scan's margin is no part of its texture."""

import numpy as np

from sidelight.arrays import Bools, Ints, Pixels
from sidelight.errors import NoTextureError, TooSmallError
from sidelight.features.foreground.surround import SMALLEST_SAMPLE, bounds, inside_surround, surround_under_mask
from sidelight.features.jet.arithmetic import address
from sidelight.photo import Photo
from sidelight.runtime.jit import kernel


def isolate(photo: Photo) -> Photo:
    """The photo cut to its sample, with a mask unless the sample fills the cut."""
    return cut_to_surface(photo, find_surface(photo))


def cut_to_surface(photo: Photo, surface: Bools | None) -> Photo:
    """As `isolate`, given what `find_surface` found. Refuses a surface without texture."""
    if surface is not None:
        if not surface.any():
            raise NoTextureError("no texture: every pixel is transparent or masked")
        box = bounds(surface)
        mask = np.ascontiguousarray(surface[box])
        photo = Photo(np.ascontiguousarray(photo.pixels[box]), None if mask.all() else mask)
    if _is_constant(photo):
        raise NoTextureError("no texture: every pixel has the same value")
    return photo


def find_surface(photo: Photo, expected: bool = False) -> Bools | None:
    """Which pixels show the surface: those of the photo's own mask, less a plain surround. None means all of them.

    Where a surround is `expected`, whatever it leaves is the surface, however unlike a sample that looks. But a mask
    may have taken the surround's place.
    """
    if photo.keeps_background or min(photo.shape) < SMALLEST_SAMPLE:
        return photo.mask
    channels = photo.channels if photo.mask is None else surround_under_mask(photo.channels, photo.mask)
    if channels is None:
        return photo.mask
    sample = inside_surround(channels, expected and photo.mask is None)
    if sample is None:
        return photo.mask
    return sample if photo.mask is None else sample & photo.mask


def solid_pixels(photo: Photo) -> Pixels:
    """The largest rectangle inside the mask, for methods that cannot leave pixels out."""
    if photo.mask is None:
        return photo.pixels
    top, bottom, left, right = _largest_rectangle(
        photo.mask.astype(np.uint8, "C"), np.zeros((2, photo.shape[1] + 1), np.int64)
    )
    return np.ascontiguousarray(photo.pixels[top:bottom, left:right])


def require_size(photo: Photo, side: int, purpose: str) -> None:
    """Refuse a photo that has less of the surface than a square of `side` pixels."""
    height, width = photo.shape
    if min(height, width) < side:
        raise TooSmallError(f"too small: {width}×{height} pixels, and {purpose} needs at least {side}×{side}")
    if (count := photo.area) < side * side // 2:
        raise TooSmallError(f"too small: {count} pixels of surface, and {purpose} needs about {side}×{side}")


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
def _largest_rectangle(mask: Pixels, zeros: Ints) -> tuple[int, int, int, int]:
    """Top, bottom, left and right, by the largest rectangle under each row's histogram of run heights."""
    height, width = mask.shape
    runs, stack = address(zeros, 0), address(zeros, width + 1)
    best, area = (0, 0, 0, 0), 0
    for row in range(height):
        line, depth = address(mask, row * width), 0
        for column in range(width + 1):
            if column < width:
                runs[column] = runs[column] + 1 if line[column] else 0
            while depth and runs[stack[depth - 1]] >= runs[column]:
                depth -= 1
                run, left = runs[stack[depth]], stack[depth - 1] + 1 if depth else 0
                if run * (column - left) > area:
                    best, area = (row + 1 - run, row + 1, left, column), run * (column - left)
            stack[depth] = column
            depth += 1
    return best
