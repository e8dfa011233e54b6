import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sidelight.features.local.blocks import evenness, odd_patches
from sidelight.features.local.cells import cell_scales
from sidelight.photo import Photo

ROWS, COLUMNS = np.indices((200, 264))


def cells(gains):
    surface = np.random.default_rng(0).normal(0.4, 0.03, ROWS.shape)
    return cell_scales(Photo((surface * gains).astype(np.float32)))[0][0]


@given(st.floats(0.1, 2), st.floats(-0.5, 0.5), st.floats(-0.5, 0.5))
def test_exposure_and_a_light_that_falls_off_steadily_leave_a_part_even(exposure, down, across):
    even = evenness(cells(exposure * np.exp(down * ROWS / 200 + across * COLUMNS / 264)))
    assert max(even.darker, even.lighter, even.step, even.split) < 0.05


def test_a_shadow_splits_the_blocks_where_soft_shading_as_deep_does_not_and_stripes_make_no_step():
    shadow = np.hypot(ROWS - 100, COLUMNS - 130) < 70
    hard, soft, striped = (
        evenness(cells(gains))
        for gains in (1 - shadow / 2, 0.75 + np.sin(ROWS / 30) * np.sin(COLUMNS / 40) / 4, 1 - COLUMNS // 33 % 2 / 2)
    )
    assert hard.split > 0.4 > 0.05 > soft.split
    assert hard.step > 0.1 > 0.02 > striped.step
    word, patch = next(odd_patches(cells(1 - shadow / 2), "darker"))
    assert (word, patch.mean()) == ("darker", pytest.approx(shadow.mean(), abs=0.02))
