"""A photo in tiles, for the filter-bank baselines. Tiles bound the memory of both the work and the bank."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import fft

from sidelight.arrays import Floats
from sidelight.features.foreground.sample import require_size, solid_pixels
from sidelight.features.papers.planes import filled_plane
from sidelight.photo import Photo

Spectrum = NDArray[np.complex64]

LARGEST_TILE = 512
SMALLEST_TILE = 64
"""Three periods of the coarsest band."""
TILE_STEP = 16
"""Sides are multiples of this, so that they can be halved four times."""

CONTRAST_FLOOR = 1e-4
"""Added to a contrast before its logarithm is taken, or before dividing by it. A tenth of 8-bit rounding noise."""


def tiles(photo: Photo, purpose: str) -> Iterator[Floats]:
    """Equal tiles of brightness / mean brightness, each less its own mean, over the largest rectangle inside the mask.

    Where that is smaller than a tile, they cover the whole photo, with the masked part made plain.
    Their sides are ones that the FFT is fast at, so a thin strip between and around them may go unused.
    """
    require_size(photo, SMALLEST_TILE, purpose)
    solid = Photo(solid_pixels(photo))
    plane = filled_plane(solid if min(solid.shape) >= SMALLEST_TILE else photo)
    gain = 1 / (plane.mean() or 1)  # A colour channel may be black throughout.
    for rows in _spans(len(plane)):
        for columns in _spans(plane.shape[1]):
            tile = plane[rows, columns] - plane[rows, columns].mean()
            tile *= gain
            yield tile


def spectrum_of(tile: Floats) -> Spectrum:
    """The amplitude of each frequency, with what rounding left of the mean taken out."""
    spectrum: Spectrum = fft.fft2(tile, norm="forward")
    spectrum[0, 0] = 0
    return spectrum


def log_contrast(contrasts: ArrayLike) -> Floats:
    """Logarithms make L1 distances relative, so that strong bands do not drown weak ones."""
    return np.asarray(np.log(np.add(contrasts, CONTRAST_FLOOR)))


def _spans(length: int) -> list[slice]:
    count = -(-length // LARGEST_TILE)
    share = length // count
    side = TILE_STEP * fft.prev_fast_len(share // TILE_STEP)
    return [slice(start, start + side) for start in range((share - side) // 2, count * share, share)]
