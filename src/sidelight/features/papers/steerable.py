"""Haindl and Vácha's steerable-pyramid baseline: joint statistics of complex wavelet coefficients.

Covariances become correlations, and variances the logarithms of deviations, so that all weigh alike in an L1 distance.

Source: Portilla and Simoncelli, "A Parametric Texture Model Based on Joint Statistics of Complex Wavelet
Coefficients", 2000.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft

from sidelight.arrays import Floats
from sidelight.features.papers.moments import (
    DOUBLED_IMAGINARY,
    DOUBLED_REAL,
    MAGNITUDE,
    ORIENTATIONS,
    PARENT_MAGNITUDE,
    REAL,
    BandMoments,
    autocovariance,
    band_moments,
)
from sidelight.features.papers.planes import channelwise_method
from sidelight.features.papers.tiles import CONTRAST_FLOOR, Spectrum, log_contrast, spectrum_of, tiles
from sidelight.features.views import Method, Parameters
from sidelight.light import Y_PER_ROW
from sidelight.photo import Photo

SCALES = 4

_PAIRS = (MAGNITUDE, MAGNITUDE), (MAGNITUDE, PARENT_MAGNITUDE), (REAL, DOUBLED_REAL), (REAL, DOUBLED_IMAGINARY)
"""What is correlated. Doubling brings a parent to its child's frequency, so the last two tell edges from lines."""
_EACH_PAIR_ONCE = np.triu_indices(ORIENTATIONS, 1)

# On renders, 1 pair of different materials in 500 is nearer than these: see benchmarks/papers_accuracy.py.
CLOSE_GREY = 160.0
CLOSE_COLOUR = 160.0


class _Bank(NamedTuple):
    """The filters' gains. Each scale's are the size of that scale's spectrum."""

    highpass: Floats
    lowpass: list[Floats]
    """For each scale, and then for the residual."""
    oriented: list[Floats]
    """For each scale, (orientations, h, w)."""


def method(parameters: Parameters | None = None) -> Method:
    return channelwise_method(steerable_features, parameters or {}, close_grey=CLOSE_GREY, close_colour=CLOSE_COLOUR)


def steerable_features(photo: Photo) -> Floats:
    """The statistics of the photo's brightness, averaged over its tiles. Exposure cancels."""
    statistics = [np.concatenate(list(_statistics(tile))) for tile in tiles(photo, "the steerable method")]
    return np.asarray(np.mean(statistics, axis=0))


def split_scales(spectrum: Spectrum) -> tuple[float, list[Spectrum]]:
    """The deviation of the high-pass residual; and the low-pass spectrum at each scale, then that of the residual."""
    bank = _bank(spectrum.shape)
    highpass, lowpasses = float(np.linalg.norm((spectrum * bank.highpass).view(np.float32))), []
    for gains in bank.lowpass:
        lowpass = np.zeros(gains.shape, np.complex64)
        _filter(spectrum, gains, lowpass)
        lowpasses.append(spectrum := lowpass)
    return highpass, lowpasses


def oriented_bands(lowpasses: list[Spectrum]) -> Iterator[tuple[Spectrum, Spectrum]]:
    """From fine to coarse, the analytic response at each orientation, (orientations, h, w), and their parents.

    Parents are the next coarser scale's bands at this scale's resolution. Those of the coarsest are zero.
    """
    oriented = _bank(lowpasses[0].shape).oriented
    coarser = None
    for scale, gains in enumerate(oriented):
        # One block, which malloc keeps between tiles. It would give two back, and their page faults cost half again.
        bands, parents = np.empty((2, *gains.shape), np.complex64)
        if coarser is None:
            _invert(np.multiply(lowpasses[0], gains, out=bands), axes=(1, 2))
        else:
            bands[:] = coarser
        parents.view(np.float32).fill(0)
        if scale + 1 < SCALES:
            _filter(lowpasses[scale + 1], oriented[scale + 1], parents)
            for along in _ends(gains.shape[2] // 2):  # The other columns are zero, and need no transform.
                _invert(parents[..., along], axes=(1,))
            _invert(parents, axes=(2,))
        coarser = parents[:, ::2, ::2]
        yield bands, parents


def _statistics(tile: Floats) -> Iterator[Floats]:
    highpass, lowpasses = split_scales(spectrum_of(tile))
    yield _marginals(tile)
    yield log_contrast(np.array([highpass, tile.max(), -tile.min()]))
    for spectrum in lowpasses:
        lowpass = fft.irfft2(spectrum, spectrum.shape, norm="forward")
        yield _marginals(lowpass)
        yield _autocorrelation(lowpass, 0)
    for scale, (bands, parents) in enumerate(oriented_bands(lowpasses), start=1):
        yield from _band_statistics(band_moments(bands, parents, _PAIRS), has_parents=scale < SCALES)


def _band_statistics(moments: BandMoments, *, has_parents: bool) -> Iterator[Floats]:
    magnitudes, means, covariances = moments
    variances = np.einsum("ikik->ik", covariances)
    yield log_contrast(means[MAGNITUDE])
    yield log_contrast(np.sqrt(variances[MAGNITUDE]))
    yield from map(_autocorrelation, magnitudes, means[MAGNITUDE])
    deviations = np.sqrt(_floored(variances))
    across_orientation, *across_scale = (
        covariances[a, :, b] / np.outer(deviations[a], deviations[b]) for a, b in _PAIRS
    )
    yield across_orientation[_EACH_PAIR_ONCE]
    if has_parents:
        yield np.ravel(across_scale)


def _marginals(image: Floats) -> Floats:
    """A zero-mean image's log deviation, skewness and log kurtosis: compressed, since one highlight can dominate."""
    squares = image * image
    variance = float(np.vdot(image, image)) / image.size
    third, fourth = float(np.vdot(squares, image)) / image.size, float(np.vdot(squares, squares)) / image.size
    skewness, kurtosis = third / _floored(variance) ** 1.5, fourth / _floored(variance) ** 2
    return np.array([log_contrast(np.sqrt(variance)), np.arcsinh(skewness), np.log1p(kurtosis)])


def _autocorrelation(image: Floats, mean: float) -> Floats:
    """At each lag that differs from the others and from 1 by symmetry."""
    covariances = autocovariance(image, mean)
    return covariances[:-1] / _floored(covariances[-1])


def _floored(variance: ArrayLike) -> Floats:
    """A variance to divide by, so that an image that holds only rounding gives about zero."""
    return np.asarray(np.add(variance, CONTRAST_FLOOR**2))


def _filter(spectrum: Spectrum, gains: Floats, out: Spectrum) -> None:
    """Put spectrum × gains in `out` at the frequencies that all three hold, which resamples the image to its size."""
    rows, columns = map(min, spectrum.shape, out.shape[-2:])
    for down in _ends(rows):
        for along in _ends(columns):
            np.multiply(spectrum[down, along], gains[..., down, along], out=out[..., down, along])


def _invert(spectra: Spectrum, axes: tuple[int, ...]) -> None:
    """The inverse FFT, in place."""
    images = fft.ifftn(spectra, axes=axes, norm="forward", overwrite_x=True)
    if not np.may_share_memory(images, spectra):  # SciPy does overwrite, but does not promise to.
        spectra[:] = images


def _ends(count: int) -> tuple[slice, slice]:
    """Where the lowest `count` frequencies lie along a spectrum: the positive ones, and the negative."""
    return np.s_[: count // 2], np.s_[-(count // 2) :]


@lru_cache(maxsize=4)
def _bank(shape: tuple[int, int]) -> _Bank:
    def frequencies(scale: int) -> tuple[Floats, Floats]:
        """x and y, as shares of the Nyquist frequency of that scale."""
        down, along = (2 * fft.fftfreq(side >> scale).astype(np.float32) for side in shape)
        return along, Y_PER_ROW * down[:, None]

    def split(radius: Floats) -> tuple[Floats, Floats]:
        """High and low gains, whose squares sum to one, crossing over between radius ½ and 1."""
        crossover = np.log2(2 * radius.clip(0.5, 1)) * (np.pi / 2)
        return np.sin(crossover), np.sin(np.pi / 2 - crossover)

    angles = np.arange(ORIENTATIONS, dtype=np.float32)[:, None, None] * (np.pi / ORIENTATIONS)
    oriented = []
    for scale in range(SCALES):
        x, y = frequencies(scale)
        # Each filter keeps one half of the plane, which makes its response analytic.
        facing = np.maximum(np.cos(np.arctan2(y, x) - angles), 0)
        oriented.append(2 * split(2 * np.hypot(x, y))[0] * facing ** (ORIENTATIONS - 1))
    highpass, lowpass = zip(*(split(np.hypot(*frequencies(scale))) for scale in range(SCALES + 1)), strict=True)
    return _Bank(highpass[0], list(lowpass), oriented)
