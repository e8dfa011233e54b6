"""A photo as it would look from further away, without resampling it.

Each level of the pyramid is the one before at half the size (Burt and Adelson, "The Laplacian Pyramid as a Compact
Image Code", 1983). So a window of consecutive levels, slid up by one, holds the statistics of the same surface from
twice as far. Reductions are in octaves: 0 is the photo itself, and 1 is half its size.
"""

from collections.abc import Iterable
from math import ceil, floor, log2, sqrt

import numpy as np

from sidelight.arrays import Floats

LEVELS = 4
"""The consecutive levels of the pyramid by which photos are compared."""
SMALLEST_SIDE = 32
"""Of a photo that can be compared: it leaves 4 × 4 pixels at the last of those levels."""


def most_octaves(shape: tuple[int, int], *, frame: float, smallest_side: int) -> float:
    """How far to reduce a photo: to a square of `frame` pixels by area, and by at least an octave.

    The shorter side is never taken below `smallest_side` pixels, so a small photo may get less, or 0.

    >>> most_octaves((512, 512), frame=128, smallest_side=32), most_octaves((32, 512), frame=128, smallest_side=32)
    (2.0, 0.0)
    """
    to_frame = log2(sqrt(shape[0] * shape[1]) / frame)
    return max(0.0, min(max(1.0, to_frame), log2(min(shape) / smallest_side)))


def reductions(most: float, *, per_octave: int = 1) -> list[float]:
    """Evenly spaced reductions, from 0 to at most `most` octaves.

    >>> reductions(1.7, per_octave=2)
    [0.0, 0.5, 1.0, 1.5]
    """
    return [step / per_octave for step in range(int(most * per_octave) + 1)]


def levels_needed(octaves: float, *, depth: int) -> int:
    """How many levels a pyramid must have for a window of `depth` levels to slide up by `octaves`."""
    return depth + ceil(octaves)


def window(pyramid: Floats, octaves: float, *, depth: int) -> Floats:
    """The statistics (..., depth, names) of the photo reduced by `octaves`, from its own (..., levels, names).

    Between whole octaves it blends the two nearest windows, which matches as well as resampling the photo does.

    >>> window(np.array([[0.0], [1.0], [4.0]]), 0.5, depth=2).ravel().tolist()
    [0.5, 2.5]
    """
    if octaves < 0 or levels_needed(octaves, depth=depth) > pyramid.shape[-2]:
        raise ValueError(f"{pyramid.shape[-2]} levels hold no window of {depth} at {octaves} octaves")
    first, share = floor(octaves), float(octaves % 1)
    nearer = pyramid[..., first : first + depth, :]
    return (1 - share) * nearer + share * pyramid[..., first + 1 : first + 1 + depth, :] if share else nearer


def windows(pyramid: Floats, octaves: Iterable[float], *, depth: int) -> Floats:
    """The `window` at each of several reductions, along a new first axis."""
    return np.array([window(pyramid, reduction, depth=depth) for reduction in octaves])
