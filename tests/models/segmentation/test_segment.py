import numpy as np
import pytest
from scipy import ndimage

from benchmarks.splits import CAMERAS
from sidelight.errors import NoTextureError, OptionError, TooSmallError
from sidelight.io.images import load_photo
from sidelight.light import angle_between
from sidelight.models import hemisphere, lissajous
from sidelight.models.segmentation import segment, windows
from sidelight.models.segmentation.smoothing import blur, interior
from tests.models import side_lit
from tests.models.rendered import KINDS, photo, trained, turned_photo, zoomed

SIDE = 384
ROWS, COLUMNS = np.mgrid[:SIDE, :SIDE]
LEFT = COLUMNS + 0.4 * ROWS < 251
DISC = np.hypot(ROWS - 203, COLUMNS - 181) < 83


def large(kind, **options):
    return photo(kind, side=SIDE, **options)


def paste(where, inside, outside):
    return np.where(where[..., None] if np.ndim(outside) == 3 else where, inside, outside).astype(np.uint8)


def segmented(image, model=None, **options):
    return segment(model or trained(), load_photo(image, **options))


def share(found, where, kind):
    return np.mean((found.labels[where] == KINDS.index(kind)) & found.known[where])


@pytest.mark.parametrize(("grey", "most_offset"), [(False, 0.7), (True, 3)])
def test_borders_follow_the_real_edges_and_the_light_is_found(grey, most_offset):
    rock, knit, sponge = (large(kind, grey=grey) for kind in ("rock", "knit", "sponge"))
    found = segmented(paste(DISC, sponge, paste(LEFT, rock, knit)))
    truth = np.where(DISC, KINDS.index("sponge"), np.where(LEFT, KINDS.index("rock"), KINDS.index("knit")))
    border_length = np.count_nonzero(~interior(truth)) / 2.6  # The mean width of that band.
    assert np.count_nonzero(found.labels != truth) / border_length < most_offset
    assert found.known.mean() > 0.99
    assert angle_between(found.tilt, 100) < 6
    assert found.slant == pytest.approx(50, abs=5)


def test_confidence_falls_at_a_border():
    found = segmented(paste(LEFT, large("rock"), large("knit")))
    assert found.confidence[~interior(LEFT)].mean() < 0.75
    assert found.confidence[:, :50].min() > 0.93


def test_one_surface_is_one_region():
    found = segmented(large("gravel"))
    assert share(found, np.s_[:], "gravel") == 1


@pytest.mark.parametrize("kind", ["gravel", "knit", "plaster", "sponge"])
def test_an_island_of_128_pixels_is_found(kind):
    island = np.hypot(ROWS - 203, COLUMNS - 181) < 64
    assert share(segmented(paste(island, large(kind), large("rock"))), island, kind) > 0.9


@pytest.mark.parametrize("scale", [0.5, 0.7, 1.4, 2])
def test_a_photo_from_another_distance_is_segmented_and_gives_its_scale(scale):
    found = segmented(zoomed(paste(LEFT, large("gravel"), large("sponge")), scale))
    left = zoomed(LEFT.astype(np.uint8) * 255, scale) > 127
    assert min(share(found, left, "gravel"), share(found, ~left, "sponge")) > 0.93
    assert found.scale == pytest.approx(scale, rel=0.25)


@pytest.mark.parametrize("camera", CAMERAS)
def test_another_camera_is_allowed_for(camera):
    found = segmented(CAMERAS[camera](paste(LEFT, large("rock"), large("knit"))))
    assert min(share(found, LEFT, "rock"), share(found, ~LEFT, "knit")) > 0.97


def test_colour_parts_regions_that_differ_in_nothing_else():
    def tinted(tint, **options):
        return (photo("rock", grey=True, **options)[..., None] * np.array(tint)).astype(np.uint8)

    blue, red = (0.6, 0.8, 1), (1, 0.7, 0.6)
    images = [tinted(tint, tilt=tilt, piece=0) for tint in (blue, red) for tilt in range(0, 360, 72)]
    model = hemisphere.train(images, np.repeat(["blue", "red"], 5))
    found = segmented(paste(LEFT, tinted(red, side=SIDE), tinted(blue, side=SIDE)), model)
    assert np.mean((found.labels == LEFT) & found.known) > 0.98


def test_each_region_may_lie_at_its_own_turn():
    left = COLUMNS[:256, :256] < 121
    found = segmented(paste(left, turned_photo("knit", 35), turned_photo("rock", 200)))
    assert min(share(found, left, "knit"), share(found, ~left, "rock")) > 0.97


@pytest.mark.parametrize("kinds", [KINDS, ("rock",)])
@pytest.mark.parametrize("stranger", [lambda: large("brick"), lambda: 200], ids=["brick", "plain"])
def test_a_patch_of_no_class_is_unknown(kinds, stranger):
    found = segmented(paste(DISC, stranger(), large("rock")), trained(kinds))
    assert np.mean(found.known == ~DISC) > 0.98


def test_a_plain_background_is_unknown():
    inside = np.hypot(ROWS - 192, COLUMNS - 192) < 160
    found = segmented(paste(~inside, 245, paste(LEFT, large("rock"), large("knit"))))
    assert not found.known[~inside].any()
    assert min(share(found, inside & LEFT, "rock"), share(found, inside & ~LEFT, "knit")) > 0.93


def test_what_a_mask_hides_is_unknown():
    found = segmented(large("rock"), mask=DISC)
    np.testing.assert_array_equal(found.known, DISC)
    assert not found.confidence[~DISC].any()


def test_no_light_is_claimed_without_training_for_it_or_a_known_surface():
    for found in (segmented(large("rock"), trained(told=False)), segmented(large("brick"))):
        assert (found.tilt, found.slant) == (None, None)


@pytest.mark.parametrize("most_cells", [windows.MOST_CELLS, 1024], ids=["16-pixel cells", "32-pixel cells"])
def test_a_photo_of_several_tiles_and_odd_sides_has_no_seams(monkeypatch, most_cells):
    monkeypatch.setattr(windows, "MOST_CELLS", most_cells)
    rows, columns = np.ogrid[:331, :1151]
    upper = rows < 110 + columns / 10
    found = segmented(paste(upper, *(np.tile(large(kind), (1, 3, 1))[:331, :1151] for kind in ("rock", "sponge"))))
    assert min(share(found, upper, "rock"), share(found, ~upper, "sponge")) > 0.99


@pytest.mark.parametrize("shape", [(32, 32), (33, 47), (37, 383)])
def test_a_small_photo_gets_maps_of_its_own_shape(shape):
    found = segmented(large("sponge")[: shape[0], : shape[1]])
    assert found.labels.shape == found.confidence.shape == found.known.shape == shape
    assert share(found, np.s_[:], "sponge") == 1


def test_what_cannot_be_segmented_says_why():
    with pytest.raises(TooSmallError, match="32×32"):
        segmented(large("rock")[:20])
    with pytest.raises(NoTextureError):
        segmented(np.full((64, 64), 9, np.uint8))
    with pytest.raises(OptionError, match="hemisphere"):
        segmented(large("rock"), lissajous.train(*side_lit.collection([0, 60, 120])))


def test_blur_and_interior_match_the_plain_filters():
    random = np.random.default_rng(0)
    planes, regions = random.random((2, 9, 14), np.float32), random.integers(3, size=(5, 6)).repeat(3, 0).repeat(4, 1)
    np.testing.assert_allclose(
        blur(planes, 1.5), ndimage.gaussian_filter(planes, (0, 1.5, 1.5), truncate=2.2), atol=1e-6
    )
    np.testing.assert_array_equal(
        interior(regions), ndimage.minimum_filter(regions, 3) == ndimage.maximum_filter(regions, 3)
    )
