"""Haindl and Vácha's Gabor baseline: the mean and deviation of each filter's response magnitude.

Source: Manjunath and Ma, "Texture Features for Browsing and Retrieval of Image Data", 1996.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import fft

from sidelight.arrays import Floats, Ints
from sidelight.features.papers.planes import channelwise_method
from sidelight.features.papers.tiles import Spectrum, log_contrast, spectrum_of, tiles
from sidelight.features.views import Method, Parameters
from sidelight.light import Y_PER_ROW
from sidelight.photo import Photo

FREQUENCIES = (0.4, 0.2, 0.1, 0.05)
"""Cycles per pixel."""
ORIENTATIONS = 6

# Manjunath and Ma's design, as shares of the centre frequency: neighbouring filters touch at half their peak.
_HALF_PEAK = np.sqrt(2 * np.log(2))
RADIAL_SPREAD = 1 / (3 * _HALF_PEAK)
TANGENTIAL_SPREAD = np.tan(np.pi / (2 * ORIENTATIONS)) * np.sqrt(1 - 1 / 9) / _HALF_PEAK

# Small windows share one call of the FFT, up to about this many frequencies, which stay in the processor's cache.
_GROUP = 2**16

# On renders, 1 pair of different materials in 500 is nearer than these: see benchmarks/papers_accuracy.py.
CLOSE_GREY = 20.6
CLOSE_COLOUR = 22.9


@dataclass(frozen=True)
class _Windows:
    """A window of the spectrum around each of some filters of one scale, as (filters, h, w) arrays."""

    places: Ints
    """Flat indices into the spectrum."""
    gains: Floats


def method(parameters: Parameters | None = None) -> Method:
    return channelwise_method(gabor_features, parameters or {}, close_grey=CLOSE_GREY, close_colour=CLOSE_COLOUR)


def gabor_features(photo: Photo) -> Floats:
    """Logarithms of each response's mean magnitude, then of its deviation: a flat (2, 4 scales, 6 orientations).

    Exposure cancels. Orientations run anticlockwise from a frequency vector that points right.
    """
    mean, power = np.mean([_moments(spectrum_of(tile)) for tile in tiles(photo, "the Gabor method")], axis=0)
    return log_contrast(np.concatenate([mean, np.sqrt(np.maximum(power - mean**2, 0))]))


def _moments(spectrum: Spectrum) -> Floats:
    """The mean and the mean square of each response's magnitude, (2, filters)."""
    moments = []
    for windows in _bank(spectrum.shape):
        # Transforming only a filter's window gives its response on a coarser grid, shifted in frequency. The magnitude
        # minds neither.
        bands = spectrum.take(windows.places, mode="wrap")
        bands *= windows.gains
        magnitudes = np.abs(fft.ifft2(bands, norm="forward", overwrite_x=True)).reshape(len(bands), -1)
        moments.append(np.array([magnitudes.sum(axis=1), np.vecdot(magnitudes, magnitudes)]) / bands[0].size)
    return np.concatenate(moments, axis=1, dtype=float)


@lru_cache(maxsize=8)
def _bank(shape: tuple[int, int]) -> list[_Windows]:
    height, width = shape
    angles = np.arange(ORIENTATIONS)[:, None, None] * np.pi / ORIENTATIONS
    cosine, sine = np.cos(angles), Y_PER_ROW * np.sin(angles)
    bank: list[_Windows] = []
    for octave, frequency in enumerate(FREQUENCIES):
        # A window half as wide as the spectrum holds over 99% of the finest filter's power, and so on down.
        rows, columns = (np.arange(side >> octave + 1) - (side >> octave + 2) for side in shape)
        rows = rows[:, None] + np.rint(frequency * sine * height).astype(int)
        columns = columns + np.rint(frequency * cosine * width).astype(int)
        down, along = rows / (height * frequency), columns / (width * frequency)
        radial, tangential = along * cosine + down * sine - 1, down * cosine - along * sine
        gains = np.exp(-0.5 * ((radial / RADIAL_SPREAD) ** 2 + (tangential / TANGENTIAL_SPREAD) ** 2), dtype=np.float32)
        places, groups = rows % height * width + columns % width, min(-(-gains.size // _GROUP), ORIENTATIONS)
        bank += map(_Windows, np.array_split(places, groups), np.array_split(gains, groups))
    return bank
