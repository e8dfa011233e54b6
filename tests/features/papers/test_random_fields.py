import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sidelight.errors import OptionError, TooSmallError
from sidelight.features.car import RecursiveCar, car_features, estimate_car
from sidelight.features.gmrf import estimate_gmrf, gmrf_features
from sidelight.features.papers.random_fields import causal_offsets, field_gram
from sidelight.photo import Photo
from tests.features.papers import slow_papers as slow


def test_neighbours_come_nearest_first_and_precede_the_pixel():
    assert causal_offsets(6) == ((0, 1), (1, 0), (1, -1), (1, 1), (0, 2), (2, 0))
    assert all(offset > (0, 0) for offset in causal_offsets(14))


@given(st.integers(5, 100), st.integers(5, 100), st.booleans())
def test_the_kernel_sums_the_products_of_neighbours(height, width, symmetric):
    field = slow.texture((height, width)) - np.float32(0.4)
    rows = slow.regressors(field if symmetric else np.vstack([field, field[:2]]), causal_offsets(6), symmetric)
    assert np.allclose(field_gram(field, 6, symmetric=symmetric), rows.T @ rows, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize(("features", "symmetric"), [(car_features, False), (gmrf_features, True)])
@pytest.mark.parametrize(("levels", "neighbours"), [(4, 6), (2, 2), (1, 12)])
def test_features_are_one_model_per_level_and_gradient_component(features, symmetric, levels, neighbours):
    plane = slow.texture((101, 150), blur=(0.7, 2))
    expected = slow.gradient_parameters(plane, levels, causal_offsets(neighbours), 0.01, symmetric)
    assert features(Photo(plane), levels=levels, neighbours=neighbours) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(("features", "symmetric"), [(car_features, False), (gmrf_features, True)])
def test_eight_bit_pixels_are_summed_exactly_at_the_greatest_contrast(features, symmetric):
    rows, columns = np.indices((150, 333))
    plane = (255 * ((rows + columns) // 2 % 2 ^ (slow.texture(rows.shape) > 0.7))).astype(np.uint8)
    expected = slow.gradient_parameters(plane, 1, causal_offsets(6), 0.01, symmetric)
    assert features(Photo(plane), levels=1) == pytest.approx(expected, abs=1e-9)


def test_a_photo_read_in_strips_counts_each_pixel_once():
    plane = np.vstack([slow.texture((32, 9000), blur=blur) for blur in (0.5, (3, 0.5), 2)])
    expected = slow.gradient_parameters(plane, 1, causal_offsets(2), 0.01, symmetric=False)
    assert car_features(Photo(plane), levels=1, neighbours=2) == pytest.approx(expected, abs=1e-4)


def test_car_recovers_the_weights_that_made_a_field():
    weights = [0.4, 0.3, -0.15, 0.1, -0.2, 0.05]
    field = slow.synthesise(weights, causal_offsets(6), 512, symmetric=False)
    assert estimate_car(field) == pytest.approx(weights, abs=0.01)


def test_gmrf_recovers_the_weights_that_made_a_field():
    weights = [0.25, 0.1, -0.06, 0.04, -0.05, 0.03]
    field = slow.synthesise(weights, causal_offsets(6), 512, symmetric=True)
    assert estimate_gmrf(field) == pytest.approx(weights, abs=0.01)


@given(st.lists(st.integers(0, 40), max_size=6), st.floats(0.01, 100))
def test_recursive_car_equals_the_one_pass_form_however_the_rows_arrive(cuts, precision):
    field = slow.synthesise([0.5, 0.3, -0.1, 0, 0.1, 0], causal_offsets(6), 40, symmetric=False)
    recursion = RecursiveCar(precision=precision)
    for rows in np.split(field, sorted(cuts)):
        weights = recursion.update(rows)
    assert weights == pytest.approx(estimate_car(field, precision=precision), abs=1e-5)


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("pixels", [slow.texture((90, 70)), slow.grating(80, 9, 0), np.zeros((64, 64), np.uint8)])
def test_the_published_recursion_gives_a_photo_the_same_features(pixels, masked):
    photo = Photo(pixels, np.add(*np.indices(pixels.shape)) > 40 if masked else None)
    np.testing.assert_allclose(car_features(photo, recursive=True), car_features(photo), atol=1e-3)


def test_recursive_car_takes_single_rows_of_one_length():
    field, recursion = slow.texture((12, 30)) - 0.5, RecursiveCar()
    weights = [recursion.update(row) for row in field]
    assert not weights[1].any()
    assert weights[-1] == pytest.approx(estimate_car(field), abs=1e-5)
    with pytest.raises(OptionError, match="one length"):
        recursion.update(np.zeros(31))


@pytest.mark.parametrize("options", [{"levels": 0}, {"neighbours": 0}, {"neighbours": 15}, {"prior": 0}])
def test_senseless_settings_are_refused(options):
    with pytest.raises(OptionError):
        gmrf_features(Photo(slow.texture((64, 64))), **options)


def test_a_mask_without_a_solid_patch_is_refused():
    mesh = np.indices((128, 128))[0] % 4 > 0
    with pytest.raises(TooSmallError, match="7 pixels across"):
        gmrf_features(Photo(slow.texture((128, 128)), mesh))
