import sys

import numpy as np
import pytest
from PIL import Image

import sidelight as sl
from sidelight.errors import TooSmallError
from sidelight.features.signature import statistical as signature
from sidelight.features.signature.miniature import turned_layouts
from sidelight.photo import LUMA, Photo
from sidelight.rendering.shading import render
from sidelight.rendering.surfaces import procedural_surface

KINDS = ["bark", "brick", "corduroy", "gravel", "knit", "leather", "plaster", "sponge", "weave"]


def photo(kind, tilt=20, slant=40, piece=0, size=256):
    return render(procedural_surface(kind, size=size, seed=3, piece=piece), tilt, slant)


def resized(pixels, factor):
    return np.asarray(Image.fromarray(pixels).resize((round(len(pixels) * factor),) * 2, Image.Resampling.BICUBIC))


QUERIES = {
    "as it lay": lambda pixels: pixels,
    "turned": lambda pixels: np.asarray(Image.fromarray(pixels).rotate(37, Image.Resampling.BICUBIC))[40:-40, 40:-40],
    "closer": lambda pixels: resized(pixels, 1.7)[:256, :256],
    "further": lambda pixels: resized(pixels, 0.55),
    "much larger": lambda pixels: resized(pixels, 6),
    "dimmed with a cast": lambda pixels: (pixels * [0.55, 0.5, 0.45]).astype(np.uint8),
    "on a white background": lambda pixels: np.pad(pixels, [(40, 40), (40, 40), (0, 0)], constant_values=255),
    "in grey": lambda pixels: (pixels @ LUMA).round().astype(np.uint8),
}


@pytest.fixture(scope="module", params=["signature", "deep"])
def index(request):
    index = sl.Index(request.param)
    index.add([photo(kind) for kind in KINDS], KINDS)
    return index


@pytest.fixture(scope="module")
def relit():
    return {kind: photo(kind, tilt=140, slant=55, piece=1) for kind in KINDS}


@pytest.mark.parametrize("change", QUERIES)
def test_another_piece_under_another_light_is_found(index, relit, change):
    assert [index.search(QUERIES[change](relit[kind]), n=1)[0].name for kind in KINDS] == KINDS


def test_a_photo_is_at_no_distance_from_itself_and_an_unrelated_one_is_close_to_nothing(index):
    assert index.search(photo("knit"))[0].distance < 1e-3
    assert not any(match.close for match in index.search(photo("print")))


def test_ignoring_colour_finds_the_same_surface_in_another_colour(index, relit):
    matches = [index.search(relit[kind][..., ::-1], n=1, ignore_colour=True)[0] for kind in KINDS]
    assert [match.name for match in matches] == KINDS


def test_a_crop_finds_the_large_photo_that_it_is_a_small_part_of(index):
    patchwork = np.vstack([np.hstack([photo(kind, size=512) for kind in row]) for row in (KINDS[:3], KINDS[3:6])])
    large = sl.Index(index.method)
    large.add([patchwork, *(photo(kind, size=512) for kind in KINDS[6:])], ["patchwork", *KINDS[6:]])
    assert large.search(patchwork[500:1012, 530:1042], n=1)[0].name == "patchwork"


def test_a_crop_is_close_to_its_large_photo_and_another_surface_from_that_camera_is_not(index):
    def large(kind):
        grain = np.random.default_rng(len(kind)).normal(0, 3, (1024, 1024, 1))
        return (resized(photo(kind), 4) * 0.8 + grain).clip(0, 255).astype(np.uint8)

    library = sl.Index(index.method)
    library.add([large("plaster")], ["plaster"])
    assert library.search(large("plaster")[200:800, 300:900])[0].close
    assert not library.search(large("leather"))[0].close


def test_exposure_and_bit_depth_do_not_change_the_vector(index):
    pixels = photo("bark")
    twelve_bit = sl.describe(pixels.astype(np.uint16) * 16, index.method)
    assert twelve_bit.dtype == np.float32
    assert twelve_bit @ sl.describe(pixels, index.method) == pytest.approx(1, abs=2e-3)


def test_grey_and_colour_photos_give_vectors_of_one_length(index):
    pixels = photo("bark")[:37, :251]
    assert sl.describe(pixels, index.method).shape == sl.describe(pixels[..., 0], index.method).shape


def test_without_the_extra_the_error_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    for module in ("deep", "dino", "network"):
        monkeypatch.delitem(sys.modules, f"sidelight.features.signature.{module}", raising=False)
    with pytest.raises(sl.SidelightError, match=r'pip install "\.\[deep\]"'):
        sl.describe(photo("bark"), "deep")


def test_a_small_photo_is_told_the_size_needed(index):
    with pytest.raises(TooSmallError, match="32×32"):
        index.search(photo("bark")[:20])


def test_turning_the_vectors_is_turning_the_photo():
    pixels, method = photo("bark"), signature.method()
    upright, *turned = (method.query_views(Photo(np.rot90(pixels, turns).copy())) for turns in range(4))
    np.testing.assert_allclose(method.quarter_turns(upright.colour), [each.colour for each in turned], atol=0.02)
    layouts = [each.miniature.layout for each in (upright, *turned)]
    np.testing.assert_allclose(turned_layouts(upright.miniature.layout), layouts, atol=1e-3)


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_photo_turned_by_quarters_is_as_alike_as_before(turns):
    index, query = sl.Index(), photo("corduroy", tilt=30, piece=1, size=512)
    index.add([photo(kind, size=512) for kind in KINDS[:4]], KINDS[:4])
    upright, turned = (index.search(pixels)[0] for pixels in (query, np.rot90(query, turns)))
    assert (turned.name, turned.close) == (upright.name, upright.close) == ("corduroy", True)
    assert turned.similarity == pytest.approx(upright.similarity, abs=0.03)


def test_a_quarter_turn_leaves_the_structure_and_colour_blocks_alone():
    pixels, views = photo("bark"), signature.method().query_views
    upright, turned = (views(Photo(np.ascontiguousarray(np.rot90(pixels, k)))).colour for k in (0, 1))
    any_way = len(upright) // 2
    np.testing.assert_allclose(upright[any_way:], turned[any_way:], atol=2e-3)
    assert upright[0] @ turned[0] < 0.9
