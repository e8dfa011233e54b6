from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from sidelight.features.local.cells import cell_scales
from sidelight.features.local.contrast import contrast_sums
from sidelight.features.local.deviations import _around, deviations
from sidelight.features.local.padding import MARGIN, pyramid
from sidelight.features.local.ridges import ridge_strengths
from sidelight.photo import Photo
from tests.features.local import slow_local


@st.composite
def photos(draw):
    shape = draw(st.integers(32, 90)), draw(st.integers(32, 90))
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    mask = np.hypot(*np.indices(shape) - 16) < 30 if draw(st.booleans()) else None
    return Photo(rng.integers(256, size=(*shape, 3) if draw(st.booleans()) else shape, dtype=np.uint8), mask)


def noise(side=128):
    return np.random.default_rng(0).normal(120, 8, (side, side))


def windows(photo):
    return deviations(cell_scales(photo))


def photo_of(levels):
    return Photo(np.ascontiguousarray(levels.clip(0, 255), np.uint8))


@given(photos())
def test_the_pyramid_is_log_planes_halved_and_mirrored(photo):
    expected = slow_local.log_planes(photo.pixels)
    for level in islice(pyramid(Photo(photo.pixels)), 2):
        mirrored = np.pad(expected, [(0, 0), (MARGIN, MARGIN), (MARGIN, MARGIN)], "symmetric")
        np.testing.assert_allclose(level.planes[:, : mirrored.shape[1], : mirrored.shape[2]], mirrored, atol=1e-4)
        expected = np.array([slow_local.halved(plane) for plane in expected])


@given(photos(), st.sampled_from([4, 8]))
def test_each_kernel_agrees_with_its_slow_twin(photo, cell):
    _, planes, weights = next(pyramid(photo))
    grey, *colours = planes
    sums = [
        slow_local.grey_sums(grey, weights, cell),
        *(slow_local.chroma_sums(c, grey, weights, cell) for c in colours),
    ]
    np.testing.assert_allclose(contrast_sums(planes, weights, cell), np.concatenate(sums), atol=1e-3)
    arguments = grey, weights, cell
    np.testing.assert_allclose(ridge_strengths(*arguments), slow_local.ridge_strengths(*arguments), atol=1e-3)


@pytest.mark.parametrize("reach", [1, 3])
def test_windows_are_sums_or_maxima_over_the_cells_that_exist(reach):
    values, size = np.random.default_rng(0).random((2, 5, 9), np.float32), (1, 2 * reach + 1, 2 * reach + 1)
    assert _around(values, reach, False) == pytest.approx(
        ndimage.correlate(values, np.ones(size), mode="constant"), 1e-5
    )
    assert np.array_equal(_around(values, reach, True), ndimage.maximum_filter(values, size, mode="constant"))


@pytest.mark.parametrize("angle", range(0, 180, 15))
def test_a_dark_line_is_a_dark_ridge_in_any_direction_and_an_edge_is_none(angle):
    rows, columns = np.indices((128, 128)) - 64
    across = rows * np.cos(np.radians(angle)) + columns * np.sin(np.radians(angle))
    [line], [edge] = (windows(photo_of(noise() - 30 * dark)) for dark in (abs(across) < 1, across > 0))
    bright, dark = line.ridges[:2, ~line.rim].max(axis=1)
    assert dark > 0.6 > max(bright, edge.ridges[:2, ~edge.rim].max())


def test_a_slanting_grain_makes_no_line_with_its_mirror_image():
    streaks = np.random.default_rng(1).normal(0, 40, 300)[np.add(*np.indices((132, 132)))]
    [seen] = windows(photo_of(noise(132) + ndimage.gaussian_filter(streaks, 0.7)))
    assert seen.ridges[:, seen.rim].max() < seen.ridges[:, ~seen.rim].max() + 0.35


def test_exposure_and_bit_depth_cancel():
    photo = photo_of(noise())
    [dim], [bright] = windows(photo), windows(Photo(photo.pixels.astype(np.uint16) * 200))
    np.testing.assert_allclose(dim.texture, bright.texture, atol=1e-3)
    np.testing.assert_allclose(dim.ridges, bright.ridges, atol=1e-3)


def test_what_lies_under_the_mask_has_no_effect():
    photo, mask = photo_of(noise(192)), np.hypot(*np.indices((192, 192)) - 96) < 90
    other = np.where(mask, photo.pixels, 255).astype(np.uint8)
    for one, two in zip(windows(Photo(photo.pixels, mask)), windows(Photo(other, mask)), strict=True):
        assert np.array_equal(one.texture, two.texture)
        assert not one.cells[0, 0]
