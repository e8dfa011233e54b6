"""The steerable baseline's sums over pixels.

Each row is summed in float32, which vectorises well, and then joins a float64 total. A loop keeps one named sum for
each orientation, or each column of the neighbourhood, so that they stay in registers.
"""

import math
from typing import NamedTuple

import numpy as np

from sidelight.arrays import Floats, Ints
from sidelight.features.papers.tiles import CONTRAST_FLOOR, Spectrum
from sidelight.runtime.jit import kernel

ORIENTATIONS = 4
LAG = 3
"""Autocovariances are found in a 7 × 7 neighbourhood."""

MAGNITUDE, REAL, PARENT_MAGNITUDE, DOUBLED_REAL, DOUBLED_IMAGINARY = range(5)
"""What `band_moments` measures at each pixel and orientation. "Doubled" is the parent with its phase doubled."""
_SHAPE = DOUBLED_IMAGINARY + 1, ORIENTATIONS


class BandMoments(NamedTuple):
    magnitudes: Floats
    """(orientations, h, w)."""
    means: Floats
    """(quantities, orientations)."""
    covariances: Floats
    """(quantities, orientations, quantities, orientations). Only the variances and the pairs asked for are whole."""


def autocovariance(image: Floats, mean: float) -> Floats:
    """The circular autocovariance in a 7 × 7 neighbourhood, in reading order as far as its centre, the variance."""
    sums = np.zeros((LAG + 1, 2 * LAG + 1))
    _add_lagged(image, np.float32(mean), np.empty((LAG + 1, image.shape[1] + 2 * LAG), np.float32), sums)
    return sums.ravel()[:-LAG] / image.size


@kernel
def _add_lagged(image: Floats, mean: np.float32, recent: Floats, sums: Floats) -> None:
    """`recent` holds the last few rows, less the mean and wrapped round at both ends."""
    height, width = image.shape
    for y in range(height + LAG):
        source, row = image[y % height], recent[y % (LAG + 1)]
        for x in range(width):
            row[x + LAG] = source[x] - mean
        for x in range(LAG):
            row[x], row[width + LAG + x] = row[width + x], row[LAG + x]
        for down in range(LAG + 1 if y >= LAG else 0):
            other = recent[(y - LAG + down) % (LAG + 1)]
            a = b = c = d = e = f = g = np.float32(0)
            for x in range(width):
                pixel = row[x + LAG]
                a += pixel * other[x]
                b += pixel * other[x + 1]
                c += pixel * other[x + 2]
                d += pixel * other[x + 3]
                e += pixel * other[x + 4]
                f += pixel * other[x + 5]
                g += pixel * other[x + 6]
            totals = a, b, c, d, e, f, g
            for along in range(len(totals)):
                sums[down, along] += totals[along]


def band_moments(bands: Spectrum, parents: Spectrum, pairs: tuple[tuple[int, int], ...]) -> BandMoments:
    """The means and variances of the five quantities, and the covariances of some `pairs` of them."""
    _, height, width = bands.shape
    count = math.prod(_SHAPE)
    magnitudes, row = np.empty(bands.shape, np.float32), np.empty((count, width), np.float32)
    row_means, squares, sums = np.empty((height, count)), np.zeros(count), np.zeros((count, count))
    _add_band_products(
        bands.view(np.float32), parents.view(np.float32), np.array(pairs), row, magnitudes, row_means, squares, sums
    )
    np.fill_diagonal(sums, squares)
    # Each row was centred on its own mean, so the spread of those means is still to add.
    means = row_means.mean(axis=0)
    row_means -= means
    covariances = (sums / width + row_means.T @ row_means) / height
    return BandMoments(magnitudes, means.reshape(_SHAPE), covariances.reshape(2 * _SHAPE))


@kernel
def _add_band_products(
    bands: Floats,
    parents: Floats,
    pairs: Ints,
    row: Floats,
    magnitudes: Floats,
    row_means: Floats,
    squares: Floats,
    sums: Floats,
) -> None:
    """`bands` and `parents` hold real and imaginary parts side by side."""
    height, width = magnitudes.shape[1:]
    for y in range(height):
        for k in range(len(bands)):
            for x in range(width):
                real, imaginary = bands[k, y, 2 * x], bands[k, y, 2 * x + 1]
                magnitude = np.sqrt(real * real + imaginary * imaginary)
                row[MAGNITUDE * ORIENTATIONS + k, x] = magnitudes[k, y, x] = magnitude
                row[REAL * ORIENTATIONS + k, x] = real
            for x in range(width):
                real, imaginary = parents[k, y, 2 * x], parents[k, y, 2 * x + 1]
                magnitude = np.sqrt(real * real + imaginary * imaginary)
                inverse = np.float32(1) / (magnitude + np.float32(CONTRAST_FLOOR))
                row[PARENT_MAGNITUDE * ORIENTATIONS + k, x] = magnitude
                row[DOUBLED_REAL * ORIENTATIONS + k, x] = (real * real - imaginary * imaginary) * inverse
                row[DOUBLED_IMAGINARY * ORIENTATIONS + k, x] = (real + real) * imaginary * inverse
        for i in range(len(row)):
            total = np.float32(0)
            for x in range(width):
                total += row[i, x]
            row_means[y, i] = mean = total / np.float32(width)
            total = np.float32(0)
            for x in range(width):
                row[i, x] -= mean
                total += row[i, x] * row[i, x]
            squares[i] += total
        for pair in range(len(pairs)):
            first, second = pairs[pair, 0] * ORIENTATIONS, pairs[pair, 1] * ORIENTATIONS
            for i in range(first, first + len(bands)):
                a = b = c = d = np.float32(0)
                for x in range(width):
                    a += row[i, x] * row[second, x]
                    b += row[i, x] * row[second + 1, x]
                    c += row[i, x] * row[second + 2, x]
                    d += row[i, x] * row[second + 3, x]
                totals = a, b, c, d
                for k in range(ORIENTATIONS):
                    sums[i, second + k] += totals[k]
