import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from sidelight.batch import prepare
from sidelight.errors import NoTextureError, TooSmallError
from sidelight.features.foreground.sample import find_surface, isolate, require_size, solid_pixels
from sidelight.io.collections.folders import expand
from sidelight.io.images import keep_background, load_photo
from sidelight.photo import Photo
from sidelight.rendering.shading import render
from sidelight.rendering.surfaces import KINDS, procedural_surface

SAMPLE = render(procedural_surface("rock", size=160), 30, 50)


def assert_finds(pixels, truth):
    found = find_surface(Photo(pixels))
    assert (found & ~truth).sum() <= 0.002 * truth.sum()
    assert found.sum() > 0.87 * truth.sum()


def compressed(pixels):
    Image.fromarray(pixels.astype(np.uint8)).save(file := io.BytesIO(), "JPEG", quality=85)
    return np.asarray(Image.open(file))


def on_background(level, margins):
    pixels = np.pad(SAMPLE, [*margins, (0, 0)], constant_values=level)
    return pixels, np.pad(np.ones(SAMPLE.shape[:2], bool), margins)


@pytest.mark.parametrize("level", [0, 110, 255])
@pytest.mark.parametrize("margins", [[(6, 6), (6, 6)], [(0, 40), (0, 0)], [(0, 30), (20, 0)], [(300, 90), (40, 400)]])
def test_a_plain_margin_is_cut_off(level, margins):
    pixels, truth = on_background(level, margins)
    assert_finds(pixels, truth)
    assert max(isolate(Photo(pixels)).shape) <= 160


@pytest.mark.parametrize("level", [0, 255])
def test_padding_comes_off_exactly_unless_resizing_has_mixed_it_into_the_edge(level):
    pixels, _ = on_background(level, [(31, 20), (12, 45)])
    assert np.array_equal(isolate(Photo(pixels)).pixels, SAMPLE)
    resized = np.asarray(Image.fromarray(pixels).resize((273, 265), Image.Resampling.BILINEAR))
    assert max(isolate(Photo(resized)).shape) < 160 * 265 / 211 - 2


def test_a_background_may_be_noisy_unevenly_lit_and_compressed():
    pixels, truth = on_background(220, [(50, 50), (50, 50)])
    table = np.random.default_rng(0).normal(0, 1.5, pixels.shape) + np.linspace(-15, 15, 260)[:, None]
    assert_finds(compressed(pixels + table * ~truth[..., None]), truth)


@pytest.mark.parametrize("kind", ["rock", "gravel", "weave"])
def test_a_disc_is_found_on_its_own_mean_colour_in_a_jpeg(kind):
    pixels = render(procedural_surface(kind, size=256), 30, 50)
    truth = np.hypot(*np.indices((256, 256)) - 125) < 110
    assert_finds(compressed(np.where(truth[..., None], pixels, pixels.mean(axis=(0, 1)))), truth)


@pytest.mark.parametrize("level", [0, 110, 255])
@pytest.mark.parametrize("margins", [[(0, 0), (0, 5)], [(8, 0), (0, 0)]])
def test_a_thin_margin_on_one_side_is_cut_off(level, margins):
    assert_finds(*on_background(level, margins))


@pytest.mark.parametrize("tint", [(1, 1, 1), (0.5, 1, 2)])
def test_a_noisy_background_may_be_as_bright_as_the_sample(tint):
    pixels, truth = on_background(0, [(30, 30), (30, 30)])
    table = SAMPLE.mean() * np.array(tint) + np.random.default_rng(0).normal(0, 1.5, pixels.shape)
    assert_finds(np.where(truth[..., None], pixels, table.clip(0, 255)).astype(np.uint8), truth)


@given(st.floats(3, 60), st.floats(0, 6.3), st.booleans())
def test_stripes_are_not_margins(period, phase, upright):
    stripes = np.tile(128 + 100 * np.cos(np.arange(200, dtype=np.float32) * (6.283 / period) + phase), (200, 1))
    assert find_surface(Photo(stripes if upright else stripes.T.copy())) is None


def test_the_corners_of_a_turned_sample_are_masked():
    truth = np.asarray(Image.new("L", (160, 160), 1).rotate(30)) > 0
    assert_finds(np.asarray(Image.fromarray(SAMPLE).rotate(30)), truth)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "print"])
def test_shadows_and_smooth_patches_are_not_background(kind):
    for slant in (0, 75):
        found = find_surface(Photo(render(procedural_surface(kind, size=160), 10, slant)))
        assert found is None or found.mean() > 0.95


@pytest.mark.parametrize("colour", [0, 255, (200, 30, 30)])
def test_a_constant_photo_has_no_texture(colour):
    with pytest.raises(NoTextureError, match="no texture"):
        isolate(Photo(np.full((64, 64, 3), colour, np.uint8)))


def test_only_the_unmasked_pixels_can_give_texture():
    pixels, truth = on_background(255, [(20, 20), (20, 20)])
    for mask in (~truth, np.zeros_like(truth)):
        with pytest.raises(NoTextureError):
            isolate(Photo(pixels, mask))


def test_a_small_photo_is_told_the_size_needed():
    with pytest.raises(TooSmallError, match="at least 32×32"):
        require_size(Photo(SAMPLE[:20]), 32, "this")
    with pytest.raises(TooSmallError, match="160 pixels of surface"):
        require_size(Photo(SAMPLE, np.eye(160, dtype=bool)), 32, "this")


@given(st.integers(0, 1000))
def test_the_solid_part_is_the_largest_rectangle_in_the_mask(seed):
    mask = np.random.default_rng(seed).random((6, 7)) < 0.8
    boxes = [mask[a:b, c:d] for a in range(6) for b in range(a, 7) for c in range(7) for d in range(c, 8)]
    solid = solid_pixels(Photo(mask.astype(np.uint8), mask))
    assert solid.all()
    assert solid.size == max(box.size for box in boxes if box.all())


def test_one_plain_corner_is_background_only_behind_a_straight_edge():
    rows, columns = np.indices(SAMPLE.shape[:2])
    straight, blotch = rows + 2 * columns > 90, np.hypot(rows, columns) > 60 + 9 * np.sin(rows / 5)
    assert_finds(np.where(straight[..., None], SAMPLE, np.uint8(255)), straight)
    assert find_surface(Photo(np.where(blotch[..., None], SAMPLE, np.uint8(255)))) is None


@pytest.mark.parametrize("slope", [0, 0.3])
@pytest.mark.parametrize("width", [6, 36])
@pytest.mark.parametrize("start", [30, 90])
def test_a_scratch_across_smooth_steel_is_no_sample(slope, width, start):
    rows, columns = np.indices((200, 200))
    scratch = np.abs(columns - start - slope * rows) < width / 2
    random = np.random.default_rng(0)
    steel = np.where(scratch, random.normal(200, 15, scratch.shape), random.normal(90, 1, scratch.shape))
    assert find_surface(Photo(steel.clip(0, 255).astype(np.uint8))) is None


def test_the_last_levels_before_black_are_no_sample():
    shadow = np.pad(np.random.default_rng(0).integers(1, 3, (128, 70), np.uint8), ((0, 0), (58, 0)))
    assert find_surface(Photo(shadow)) is None


def test_the_joints_between_tiles_are_no_background():
    tile = np.pad(SAMPLE[:48, :48], ((4, 4), (4, 4), (0, 0)), constant_values=255)
    assert find_surface(Photo(np.tile(tile, (4, 4, 1)))) is None


def test_a_background_can_be_kept_in_any_kind_of_image(tmp_path):
    pixels, _ = on_background(255, [(20, 20), (20, 20)])
    Image.fromarray(pixels).save(tmp_path / "scan.png")
    for image in (pixels, Image.fromarray(pixels), tmp_path / "scan.png"):
        assert max(prepare(image).shape) <= 160
        assert prepare(keep_background(image)).shape == (200, 200)
        assert prepare(keep_background(image), region=(0, 0, 150, 200)).shape == (200, 150)


@pytest.mark.parametrize("name", ["neu", "bonn", "curet", "kth_tips", "kth_tips2", "defects"])
def test_photographs_without_a_surround_are_used_whole(data, name):
    paths = [path for path in expand([data / name]) if "ground_truth" not in path.parts]
    found = {path: find_surface(load_photo(path)) for path in paths}
    assert len(found) > 80
    assert [path for path, surface in found.items() if surface is not None and surface.mean() < 0.9] == []


def test_a_photographed_coin_is_cut_from_its_table(data):
    found = [find_surface(load_photo(path)) for path in expand([data / "realrti" / "item10"])]
    assert sum(surface is not None and 0.6 < surface.mean() < 0.9 for surface in found) >= 46
