import imagecodecs
import numpy as np
import pytest
from PIL import Image

from sidelight.errors import CollectionError, ImageError
from sidelight.rendering import bands
from sidelight.rendering.flaws import add_flaw, overlay_flaw
from sidelight.rendering.materials import TYPICAL_SLOPE, open_material, read_material
from sidelight.rendering.shading import render
from sidelight.rendering.surfaces import procedural_surface, slopes

SURFACE = procedural_surface("plaster", size=96, seed=6)
COLOUR = np.rint(255 * SURFACE.albedo ** (1 / 2.2)).astype(np.uint8)
GREEN_UP = np.rint(127.5 * (SURFACE.normals + 1)).astype(np.uint8)
GREEN_DOWN = np.rint(127.5 * (SURFACE.normals * (1, -1, 1) + 1)).astype(np.uint8)
HEIGHT = np.rint(65535 * (SURFACE.height - SURFACE.height.min()) / np.ptp(SURFACE.height)).astype(np.uint16)


def material(folder, **maps):
    for name, pixels in maps.items():
        Image.fromarray(pixels).save(folder / f"{name}.png")
    return read_material(folder)


def relief_error(surface):
    return np.std(surface.height - SURFACE.height) / np.std(SURFACE.height)


@pytest.mark.parametrize(
    "maps",
    [
        {"albedo": COLOUR, "normal": GREEN_UP},
        {"albedo": COLOUR, "normal": GREEN_DOWN},
        {"wall_diff_1k": COLOUR, "wall_nor_gl_1k": GREEN_UP, "wall_rough_1k": HEIGHT},
        {"T_Wall_D": COLOUR, "T_Wall_N": GREEN_DOWN, "T_Wall_R": HEIGHT},
        {"wall_BaseColor.1001": COLOUR, "wall_Normal.1001": GREEN_UP},
        {"Wall_1K_Color": COLOUR, "Wall_1K_NormalDX": GREEN_DOWN, "Wall_1K_NormalGL": GREEN_UP},
    ],
)
def test_maps_under_the_usual_names_give_back_the_surface_whichever_way_green_points(tmp_path, maps):
    surface = material(tmp_path, **maps)
    assert np.allclose(surface.albedo, SURFACE.albedo, atol=0.01)
    assert np.allclose(surface.normals, SURFACE.normals, atol=0.01)
    assert relief_error(surface) < 0.25


def test_a_profile_changes_the_colour_map_but_not_the_normals(tmp_path):
    for name, pixels in {"albedo": COLOUR, "normal": GREEN_UP}.items():
        Image.fromarray(pixels).save(tmp_path / f"{name}.png", icc_profile=imagecodecs.cms_profile("linearrgb"))
    surface = read_material(tmp_path)
    assert np.allclose(surface.normals, SURFACE.normals, atol=0.01)
    assert np.allclose(surface.albedo, COLOUR / 255, atol=0.03)


def test_a_smaller_height_map_is_scaled_to_agree_with_the_normals(tmp_path):
    smaller = np.asarray(Image.fromarray(HEIGHT).resize((64, 64)))
    assert relief_error(material(tmp_path, albedo=COLOUR, normal=GREEN_UP, height=smaller)) < 0.1


def test_a_height_map_alone_gets_a_typical_slope(tmp_path):
    surface = material(tmp_path, albedo=COLOUR, displacement=HEIGHT)
    assert np.sqrt(np.mean(np.hypot(*slopes(surface.height)) ** 2)) == pytest.approx(TYPICAL_SLOPE)
    assert np.corrcoef(surface.normals[..., 1].ravel(), SURFACE.normals[..., 1].ravel())[0, 1] > 0.99


@pytest.mark.parametrize("relief", [{"height": HEIGHT}, {"normal": GREEN_DOWN}, {"normal": GREEN_UP, "height": HEIGHT}])
@pytest.mark.parametrize("side", [41, 96, 250])
def test_a_material_lit_in_bands_gives_the_photo_that_it_gives_whole(tmp_path, monkeypatch, relief, side):
    surface = material(tmp_path, albedo=np.asarray(Image.fromarray(COLOUR).resize((side, side))), **relief)
    lights = [(20, 80), (110, 70), (200, 75), (290, 85)]
    expected = [render(add_flaw(surface, "dent", size=8)[0], *light, gloss=0.5) for light in lights]
    monkeypatch.setattr(bands, "BAND_PIXELS", 7 * side)
    damaged, _ = overlay_flaw(open_material(tmp_path), "dent", size=8)
    for light, photo in zip(lights, expected, strict=True):
        assert np.abs(render(damaged, *light, gloss=0.5) - photo.astype(int)).max() <= 1


def test_a_flat_height_map_is_a_flat_surface(tmp_path):
    assert (material(tmp_path, albedo=COLOUR, height=0 * HEIGHT).normals[..., 2] == 1).all()


@pytest.mark.parametrize(
    ("maps", "error", "message"),
    [
        ({"normal": GREEN_UP}, CollectionError, "no colour map"),
        ({"albedo": COLOUR}, CollectionError, "no normal or height map"),
        ({"a_albedo": COLOUR, "b_albedo": COLOUR, "b_normal": GREEN_UP}, CollectionError, "2 materials"),
        ({"albedo": COLOUR, "normal": HEIGHT}, ImageError, "normal.png: a normal map has colour"),
        ({"albedo": COLOUR[:1], "normal": GREEN_UP}, ImageError, "albedo.png: a map needs at least 32"),
    ],
)
def test_an_unusable_folder_says_what_is_missing(tmp_path, maps, error, message):
    with pytest.raises(error, match=message):
        material(tmp_path, **maps)


@pytest.mark.parametrize("name", ["WoodSiding008", "clay_roof_tiles"])
def test_a_scanned_normal_map_with_green_up_is_left_so(data, name):
    green = np.asarray(Image.open(data / "materials" / name / "normal.jpg"))[..., 1]
    assert np.corrcoef(read_material(data / "materials" / name).normals[..., 1].ravel(), green.ravel())[0, 1] > 0.95
