from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import map_coordinates

from sidelight.errors import OptionError
from sidelight.rendering.shading import lit_share, photograph, render, shade
from sidelight.rendering.surfaces import Surface, normals_of, procedural_surface


def surface_of(height, albedo=0.5, gloss=0.0):
    height = np.asarray(height, np.float32)
    return Surface(np.full(height.shape, albedo, np.float32), normals_of(height), height, gloss)


def depth_in_shadow_by_marching(height, tilt, slant):
    """Walk from every pixel towards the light, and note how far the ground ever rises above the ray."""
    rows, columns = np.indices(height.shape, float)
    depth = np.zeros(height.shape)
    for distance in np.arange(1, 60, 0.5):
        place = [rows - distance * np.sin(np.radians(tilt)), columns + distance * np.cos(np.radians(tilt))]
        ground = map_coordinates(height, place, order=1, cval=-1e9)
        depth = np.maximum(depth, ground - height - distance / np.tan(np.radians(slant)))
    return depth


@given(tilt=st.floats(0, 360), slant=st.floats(0, 90))
def test_a_flat_matt_surface_obeys_lamberts_law(tilt, slant):
    radiance = shade(surface_of(np.zeros((8, 8))), tilt, slant, ambient=0.1)
    assert np.allclose(radiance, 0.5 * (np.cos(np.radians(slant)) + 0.1), atol=1e-6)


@pytest.mark.parametrize(("tilt", "lit", "dark"), [(0, (16, 22), (16, 10)), (90, (10, 16), (22, 16))])
def test_tilt_0_lights_a_bump_from_the_right_and_90_from_the_top(tilt, lit, dark):
    rows, columns = np.indices((33, 33)) - 16
    radiance = shade(surface_of(6 * np.exp(-(rows**2 + columns**2) / 60)), tilt, 50)
    assert radiance[lit] > 2 * radiance[dark]


@given(tilt=st.floats(0, 360), slant=st.floats(0, 80))
def test_turning_the_surface_and_the_light_together_turns_the_photo(tilt, slant):
    height = procedural_surface("gravel", size=48).height
    photo = shade(surface_of(height, gloss=0.5), tilt, slant)
    turned = shade(surface_of(np.rot90(height), gloss=0.5), tilt + 90, slant)
    assert np.abs(np.rot90(photo) - turned)[8:-8, 8:-8].mean() < 0.01


@pytest.mark.parametrize("slant", [45, 60, 75])
def test_a_wall_casts_a_shadow_of_its_height_times_the_tangent_of_the_slant(slant):
    height = np.zeros((80, 80), np.float32)
    height[:, 60:] = 10
    shadow = 1 - lit_share(height, 0, slant)[40]
    assert shadow[:60].sum() == pytest.approx(10 * np.tan(np.radians(slant)), abs=2)
    assert not shadow[60:].any()


@pytest.mark.parametrize("tilt", [0, 20, 45, 110, 200, 250, 300])
def test_cast_shadows_are_those_of_marching_along_each_ray(tilt):
    height = procedural_surface("gravel", size=96, seed=1).height
    inner = np.s_[16:-16, 16:-16]
    depth, lit = depth_in_shadow_by_marching(height, tilt, 70)[inner], lit_share(height, tilt, 70)[inner]
    assert np.mean(depth > 1) > 0.1
    assert np.mean(lit[depth > 1] < 0.5) > 0.95
    assert np.mean(lit[depth == 0] > 0.5) > 0.95


def test_an_overhead_light_casts_no_shadow_and_shadows_only_darken():
    surface = procedural_surface("gravel", size=64)
    assert np.array_equal(shade(surface, 0, 0), shade(surface, 0, 0, shadows=False))
    with_shadows, without = shade(surface, 30, 70), shade(replace(surface, height=None), 30, 70)
    assert (with_shadows <= without).all()
    assert with_shadows.mean() < 0.9 * without.mean()


def test_the_highlight_lies_where_the_normal_is_halfway_to_the_light():
    x = np.arange(-50, 51)
    trough = surface_of(np.tile(x**2 / 100, (4, 1)), albedo=0, gloss=1)
    brightest = shade(trough, 0, 60, shadows=False)[0].argmax()
    assert np.degrees(np.arcsin(trough.normals[0, brightest, 0])) == pytest.approx(30, abs=2)


def test_sensor_noise_has_the_deviation_asked_for_and_follows_its_seed():
    radiance = np.full((200, 200), 0.4, np.float32)
    photo = photograph(radiance, gamma=1, noise=4, seed=1)
    assert (photo.mean(), photo.std()) == pytest.approx((102, 4), abs=0.1)
    assert np.array_equal(photo, photograph(radiance, gamma=1, noise=4, seed=1))
    assert not np.array_equal(photo, photograph(radiance, gamma=1, noise=4, seed=2))


def test_overexposure_saturates_and_never_wraps_round():
    assert render(surface_of(np.zeros((8, 8))), 0, 0, exposure=50).min() == 255


@pytest.mark.parametrize("options", [{"slant": 91}, {"tilt": np.nan}, {"gloss": 2}, {"noise": np.nan}])
def test_an_impossible_light_or_camera_is_refused(options):
    with pytest.raises(OptionError):
        render(surface_of(np.zeros((8, 8))), **{"tilt": 0, "slant": 45} | options)
