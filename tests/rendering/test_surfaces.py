import numpy as np
import pytest

from sidelight.errors import OptionError
from sidelight.rendering.surfaces import KINDS, normals_of, procedural_surface


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("size", "seed"), [(32, 0), (67, 1), (96, 2)])
def test_every_kind_is_a_textured_physical_surface(kind, size, seed):
    surface = procedural_surface(kind, size=size, seed=seed)
    assert surface.albedo.shape == surface.normals.shape == (size, size, 3)
    assert surface.albedo.dtype == surface.normals.dtype == surface.height.dtype == np.float32
    assert 0 <= surface.albedo.min() < surface.albedo.max() <= 1
    assert np.allclose(np.linalg.norm(surface.normals, axis=-1), 1, atol=1e-5)
    assert (np.ptp(surface.height) == 0) == (kind == "print")
    assert 0 <= surface.gloss <= 1


@pytest.mark.parametrize("kind", KINDS)
def test_a_seed_is_one_material_on_any_piece_and_at_any_size(kind):
    first = procedural_surface(kind, size=48, seed=3)
    other_piece = procedural_surface(kind, size=48, seed=3, piece=1)
    assert np.array_equal(first.albedo, procedural_surface(kind, size=48, seed=3).albedo)
    assert not np.array_equal(first.albedo, other_piece.albedo)
    # Gloss is a recipe's last choice, so it agrees only if all the choices before it did.
    assert first.gloss == other_piece.gloss == procedural_surface(kind, size=64, seed=3).gloss


def test_a_larger_size_shows_more_of_the_material_not_a_closer_view():
    small, large = (procedural_surface("plaster", size=size).normals[..., 0].std() for size in (128, 384))
    assert small == pytest.approx(large, rel=0.1)


def test_ground_that_rises_to_the_right_and_towards_the_top_faces_left_and_down():
    rows, columns = np.indices((5, 5), float)
    assert np.allclose(normals_of(columns - rows), np.array([-1, -1, 1]) / np.sqrt(3))


def test_a_crop_cuts_every_map_alike():
    surface = procedural_surface("rock", size=64)
    part = surface.crop(8, 4, 30, 20)
    assert np.array_equal(part.height, surface.height[4:24, 8:38])
    assert part.albedo.shape == part.normals.shape == (20, 30, 3)


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [("lava", {}, "choose from bark"), ("rock", {"size": 10**6}, "32 to 4096"), ("rock", {"seed": -1}, "negative")],
)
def test_a_bad_request_says_what_is_possible(kind, options, message):
    with pytest.raises(OptionError, match=message):
        procedural_surface(kind, **options)
