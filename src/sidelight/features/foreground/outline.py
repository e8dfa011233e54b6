"""The size and the shape of a part's outline, wherever it lies and however it is turned.

The part is stretched until its second moments are alike in every direction. Every rectangle is then one square, so a
chip shows even among parts of many sizes, and a turn only shifts the profile.
"""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from sidelight.arrays import Bools, Floats

DIRECTIONS, STEPS = 256, 96
"""The profile is read along so many rays, in so many steps."""
REACH = 3.2
"""Of a ray, in standard deviations. A square's corner lies at 2.4, and a triangle's at 2.8."""
GRID_SIDE = 96
"""Moments are taken of every n-th pixel, leaving about this many across the part."""

_RAYS = np.array([np.cos(angles := np.arange(DIRECTIONS) * 2 * np.pi / DIRECTIONS), np.sin(angles)], np.float32)
_RADII = (np.arange(STEPS, dtype=np.float32) + 0.5) * (REACH / STEPS)


class Outline(NamedTuple):
    """Of the largest piece in a mask."""

    size: Floats
    """The log length and the log width, in pixels, of the rectangle that has its moments."""
    profile: Floats
    """(DIRECTIONS,): how much of each ray from its middle lies on it, in standard deviations."""
    middle: Floats
    rays: Floats
    """(2,) and (2, DIRECTIONS), as rows and columns. Each ray is one standard deviation long."""
    pieces: int
    """How many the mask has."""

    @classmethod
    def of(cls, mask: Bools) -> "Outline":
        stride = max(1, int(np.count_nonzero(mask)) // max(mask.shape) // GRID_SIDE)
        labels, pieces = ndimage.label(mask[stride // 2 :: stride, stride // 2 :: stride])
        largest = labels == np.bincount(labels.ravel(), minlength=2)[1:].argmax() + 1
        places = np.array(largest.nonzero()) if pieces else np.zeros((2, 1))
        middle = places.mean(axis=1) + 0.5
        variances, axes = np.linalg.eigh(np.cov(places, bias=True) + np.eye(2) / 12)
        rays = ((axes * np.sqrt(variances)) @ axes.T @ _RAYS).astype(np.float32)
        rows, columns = (
            (np.float32(start + 1) + steps[:, None] * _RADII).clip(0, side + 1).astype(np.int32)
            for start, steps, side in zip(middle, rays, largest.shape, strict=True)
        )
        lengths = np.count_nonzero(np.pad(largest, 1).take(rows * (largest.shape[1] + 2) + columns), axis=1)
        profile = ndimage.uniform_filter1d(lengths * np.float32(REACH / STEPS), 3, mode="wrap")
        size = np.log(stride * np.sqrt(12 * variances[::-1]))
        return cls(size.astype(np.float32), profile, stride * middle, stride * rays, pieces)

    def points(self, radii: Floats) -> Floats:
        """(2, DIRECTIONS): the row and the column that lie so far along each ray."""
        return np.asarray(self.middle[:, None] + radii * self.rays)


def aligned(profiles: Floats, profile: Floats) -> Floats:
    """Each of some (n, DIRECTIONS) `profiles`, turned to fit `profile` best."""
    shifts = np.fft.irfft(np.fft.rfft(profiles) * np.fft.rfft(profile).conj()).argmax(axis=1)
    return np.take_along_axis(profiles, (np.arange(DIRECTIONS) + shifts[:, None]) % DIRECTIONS, axis=1)
