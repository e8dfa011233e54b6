import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import resample

from sidelight.features.papers.moments import autocovariance, band_moments
from sidelight.features.papers.steerable import oriented_bands, split_scales, steerable_features
from sidelight.photo import Photo
from tests.features.papers.slow_papers import grating, texture


def decompose(tile):
    highpass, lowpasses = split_scales(np.fft.fft2(tile, norm="forward").astype(np.complex64))
    return highpass, *zip(*oriented_bands(lowpasses), strict=True), lowpasses[-1]


def test_the_pyramid_keeps_all_of_the_images_power():
    tile = texture((96, 128), blur=0.8) - np.float32(0.5)
    highpass, bands, _, residual = decompose(tile)
    # cos⁶ sums to 5/4 over four orientations, and an analytic band has twice the power of its real part.
    oriented = sum(np.mean(np.abs(scale) ** 2, axis=(1, 2)).sum() for scale in bands) / 2.5
    assert highpass**2 + oriented + np.sum(np.abs(residual) ** 2) == pytest.approx(np.mean(tile**2), rel=1e-4)


def test_a_grating_excites_its_own_scale_and_orientation():
    _, bands, _, _ = decompose(grating(128, 8, 135) - 0.5)
    means = np.array([np.abs(scale).mean(axis=(1, 2)) for scale in bands])
    assert np.unravel_index(means.argmax(), means.shape) == (2, 3)


def test_a_parent_is_the_next_scale_at_twice_the_resolution():
    _, bands, parents, _ = decompose(texture((64, 80)))
    assert np.allclose(parents[0], resample(resample(bands[1], 64, axis=1), 80, axis=2), atol=1e-6)


@given(st.integers(4, 40), st.integers(4, 40))
def test_the_autocovariance_is_circular(height, width):
    image = texture((height, width))
    centred, lags = image - image.mean(), range(-3, 4)
    expected = [np.mean(centred * np.roll(centred, (down, along), (0, 1))) for down in lags for along in lags]
    assert np.allclose(autocovariance(image, image.mean()), expected[:25], atol=1e-7)


@given(st.integers(2, 40), st.integers(2, 40))
def test_band_moments_are_those_of_the_five_quantities(height, width):
    bands, parents = np.random.default_rng(0).normal(1, 1, (2, 4, height, 2 * width)).astype("f4").view("c8")
    doubled = np.abs(parents) * np.exp(2j * np.angle(parents))
    quantities = np.reshape([np.abs(bands), bands.real, np.abs(parents), doubled.real, doubled.imag], (20, -1))
    expected = np.cov(quantities, bias=True).reshape(5, 4, 5, 4)
    magnitudes, means, covariances = band_moments(bands, parents, ((0, 0), (1, 4)))
    assert np.allclose(magnitudes, np.abs(bands))
    assert np.allclose(means.ravel(), quantities.mean(axis=1), atol=1e-3)
    for part in (np.s_[0, :, 0], np.s_[1, :, 4], np.eye(20, dtype=bool).reshape(expected.shape)):
        assert np.allclose(covariances[part], expected[part], atol=1e-3)


def test_the_statistics_see_phase_where_a_spectrum_cannot():
    spots = (texture((128, 128), blur=2) > 0.62) * np.float32(0.3)
    bright, dark = (steerable_features(Photo(0.5 + sign * (spots - spots.mean()))) for sign in (1, -1))
    assert np.abs(bright - dark).sum() > 10
