import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sidelight.features.foreground.outline import Outline, aligned


def rectangle(length, width, degrees=0, chip=0):
    offsets = (np.arange(400) - 199.5 + 1j * (np.arange(400) - 199.5)[:, None]) * np.exp(1j * np.radians(degrees))
    along, across = length / 2 - offsets.real, width / 2 - offsets.imag
    return (along > 0) & (along < length) & (across > 0) & (across < width) & (along + across > chip)


def misfit(first, second):
    return np.abs(aligned(first.profile[None], second.profile) - second.profile).max()


@given(st.integers(150, 280), st.integers(90, 150), st.floats(0, 360))
def test_every_rectangle_at_any_turn_has_its_own_size_and_the_shape_of_a_square(length, width, degrees):
    outline = Outline.of(rectangle(length, width, degrees))
    assert np.exp(outline.size) == pytest.approx((length, width), rel=0.04)
    assert misfit(Outline.of(rectangle(200, 200)), outline) < 0.15


def test_a_chip_changes_the_shape_in_the_same_way_at_any_turn():
    whole, chipped, turned = (Outline.of(rectangle(240, 160, *rest)) for rest in ((), (0, 40), (140, 40)))
    assert misfit(whole, chipped) > 0.25 > 0.1 > misfit(chipped, turned)


def test_only_the_largest_piece_counts():
    outline = Outline.of(rectangle(300, 100) & (abs(np.arange(400) - 255) > 5))
    assert (outline.pieces, *np.exp(outline.size)) == pytest.approx((2, 200, 100), rel=0.03)
