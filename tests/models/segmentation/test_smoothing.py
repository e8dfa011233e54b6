import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import ndimage

from sidelight.models.segmentation.smoothing import doubled, interior, likeliest

GRIDS = arrays(np.float32, array_shapes(min_dims=3, max_dims=3), elements=st.integers(0, 3))


@given(GRIDS)
def test_the_likeliest_label_is_the_last_of_the_best(scores):
    assert np.array_equal(likeliest(scores), len(scores) - 1 - scores[::-1].argmax(axis=0))


@given(GRIDS)
def test_doubling_interpolates_between_the_centres_of_cells(planes):
    expected = ndimage.zoom(planes, (1, 2, 2), order=1, mode="nearest", grid_mode=True)
    np.testing.assert_allclose(doubled(planes), expected, atol=1e-5)


@given(GRIDS)
def test_an_inner_cell_sees_one_region_around_it(planes):
    regions = planes[0] // 3
    assert np.array_equal(interior(regions), ndimage.minimum_filter(regions, 3) == ndimage.maximum_filter(regions, 3))
