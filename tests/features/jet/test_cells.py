import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from sidelight.errors import StorageError
from sidelight.features.jet.cells import cell_sums, row_steps
from sidelight.features.jet.products import SLOTS, one
from sidelight.features.statistics import GREY_NAMES, NAMES, at_levels, orders, positions, statistics, turned
from sidelight.photo import Photo
from sidelight.rendering.shading import render
from sidelight.rendering.surfaces import procedural_surface
from tests.features.jet import naive_cells


def whole(pixels, mask=None):
    return statistics(cell_sums(Photo(np.ascontiguousarray(pixels), mask))[0, 0])


def lit(kind, tilt=30, size=128):
    return render(procedural_surface(kind, size=size), tilt, 55)


@given(st.integers(40, 150), st.integers(40, 150), st.booleans(), st.sampled_from([8, 32, 128]))
def test_the_kernel_equals_filtering_whole_planes(height, width, colour, cell):
    pixels = np.random.default_rng(height).integers(0, 256, (height, width, 3)[: 2 + colour], dtype=np.uint8)
    sums = cell_sums(Photo(pixels), cell=cell, levels=3)
    for level, expected in enumerate(naive_cells.cell_sums(pixels, cell, 3)):
        for slot, (product, part) in enumerate(SLOTS):
            want = np.asarray(expected.get(product, 0))
            error = sums[..., level, slot] - (want.imag if part == ".y" else want.real)
            assert np.abs(error / expected[one]).max() < 5e-4, product


def test_cells_add_up_to_the_whole_photo():
    pixels = lit("rock", size=200)[:171]
    cells = cell_sums(Photo(pixels), cell=16)
    assert cells.shape == (11, 13, 4, len(SLOTS))
    np.testing.assert_allclose(statistics(cells.sum(axis=(0, 1))), whole(pixels), atol=2e-3)


def test_exposure_and_bit_depth_cancel():
    pixels = lit("weave")
    for same in (pixels.astype(np.uint16) * 16, pixels / np.float32(1000)):
        np.testing.assert_allclose(whole(same), whole(pixels), atol=2e-3)


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_quarter_turn_of_the_photo_is_a_change_of_phase(quarters):
    pixels = lit("bark")
    np.testing.assert_allclose(
        turned(whole(pixels), orders(NAMES), 90 * quarters), whole(np.rot90(pixels, quarters)), atol=2e-3
    )


def test_any_turn_is_nearly_a_change_of_phase():
    pixels = lit("grain", size=320)[..., 1]
    disc = np.hypot(*(np.indices(pixels.shape) - 159.5)) < 150
    upright, slanted = whole(pixels, disc), whole(ndimage.rotate(pixels, 35, reshape=False), disc)
    paired = orders(NAMES) > 0
    assert np.abs(turned(upright, orders(NAMES), 35) - slanted)[:, paired].max() < 0.1
    assert np.abs(upright - slanted)[:, paired].max() > 0.5


def test_odd_statistics_tell_light_from_the_left_from_light_from_the_right():
    left, right = (whole(lit("gravel", tilt, 256))[1, NAMES.index("gradient_skew.x")] for tilt in (180, 0))
    assert left * right < 0
    assert min(abs(left), abs(right)) > 0.05


def test_what_lies_under_the_mask_does_not_matter():
    pixels = lit("leather")
    mask = np.add(*np.indices(pixels.shape[:2])) < 170
    np.testing.assert_allclose(whole(pixels * mask[..., None], mask), whole(pixels, mask), atol=1e-5)


@pytest.mark.parametrize(
    "pixels", [np.zeros((40, 40), np.uint8), np.eye(40, dtype=np.uint8), np.ones((1, 3), np.uint8)]
)
def test_statistics_are_finite_without_texture(pixels):
    assert np.isfinite(whole(pixels)).all()
    assert np.isfinite(whole(pixels, np.zeros(pixels.shape, bool))).all()


def test_a_burnt_out_window_gives_no_wild_statistics():
    pixels = lit("rock", size=256)
    pixels[:160] = 255
    assert np.abs(statistics(cell_sums(Photo(pixels), cell=32))).max() <= 20


def test_names_find_their_statistics():
    values = whole(lit("sand"))
    np.testing.assert_array_equal(values.ravel()[positions(at_levels(GREY_NAMES, [2]))], values[2, : len(GREY_NAMES)])
    with pytest.raises(StorageError, match="sparkle"):
        positions(["sparkle@0"])


@pytest.mark.parametrize("longest", [2, 8])
def test_some_rows_of_a_large_photo_give_nearly_the_same_statistics(longest):
    ribs = 20 * np.cos(np.arange(401) * np.pi / 2)[:, None, None]  # These would fool a regular choice of rows.
    photo = Photo((lit("sand", size=401) + ribs).clip(0, 255).astype(np.uint8))
    thin, full = (cell_sums(photo, steps=steps)[0, 0] for steps in (row_steps(photo.area, longest), ()))
    np.testing.assert_allclose(thin[:, SLOTS.index((one, ""))], full[:, SLOTS.index((one, ""))], rtol=0.01)
    assert 0 < np.abs(statistics(thin) - statistics(full)).max() < 0.1
