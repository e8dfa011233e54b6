from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from benchmarks.splits import CAMERAS
from sidelight.batch import prepare
from sidelight.errors import OptionError, TooSmallError
from sidelight.light import angle_between
from sidelight.models.hemisphere import measure_photo
from tests.models.rendered import KINDS, identify, photo, trained, turned_photo, zoomed


@pytest.mark.parametrize("grey", [False, True])
@pytest.mark.parametrize(
    ("kind", "tilt", "slant"),
    [("gravel", 20, 52), ("knit", 135, 40), ("rock", 200, 66), ("rock", 290, 55), ("sponge", 340, 35)],
)
def test_another_piece_under_an_unseen_light_gives_its_class_and_light(kind, tilt, slant, grey):
    found = identify(trained(), photo(kind, tilt, slant, grey=grey))
    assert (found.label, found.known) == (kind, True)
    assert found.confidence > 0.98
    assert found.reason is None
    assert angle_between(found.tilt, tilt) < 12
    assert found.slant == pytest.approx(slant, abs=6)


def test_the_training_piece_gives_its_light_closely_and_its_turn():
    image = photo("rock", 200, 45, piece=0)
    for quarters in range(4):
        found = identify(trained(), np.rot90(image, quarters))
        assert angle_between(found.tilt, 200 + 90 * quarters) < 4
    assert identify(trained(), image).turn == 0


@pytest.mark.parametrize("resampling", ["NEAREST", "BILINEAR", "BICUBIC"])
@pytest.mark.parametrize(("kind", "angle"), [("gravel", 33), ("knit", 45), ("rock", 160), ("sponge", 301)])
def test_a_turned_sample_is_known_and_its_tilt_is_in_the_photos_frame(kind, angle, resampling):
    found = identify(trained(), turned_photo(kind, angle, 100, Image.Resampling[resampling]))
    assert (found.label, found.known) == (kind, True)
    # Rock's bumps are much like its dents, so a turned piece may not show which side the light is on.
    assert (kind == "rock" and found.tilt is None) or angle_between(found.tilt, 100) < 12


def test_a_relief_whose_bumps_are_like_its_dents_seldom_gives_a_reversed_light():
    tilts = [identify(trained(), turned_photo("plaster", angle)).tilt for angle in range(10, 360, 30)]
    assert None in tilts
    assert sum(tilt is not None and angle_between(tilt, 100) > 90 for tilt in tilts) <= 2


@pytest.mark.parametrize("angle", [0, 70, 180, 215])
def test_a_surface_with_a_top_and_a_bottom_shows_its_turn(angle):
    assert angle_between(identify(trained(), turned_photo("knit", angle)).turn, angle) < 3


@pytest.mark.parametrize("kind", ["gravel", "plaster", "rock"])
@pytest.mark.parametrize("angle", [0, 70])
def test_a_surface_without_a_grain_shows_no_turn(kind, angle):
    assert identify(trained(), turned_photo(kind, angle)).turn is None


def test_an_overhead_light_has_no_tilt():
    found = identify(trained(), photo("rock", 0, 0))
    assert (found.label, found.tilt) == ("rock", None)
    assert found.slant < 8


@pytest.mark.parametrize(
    "alter",
    [
        lambda image: np.rint(image / 2).astype(np.uint8),
        lambda image: image.astype(np.uint16) * 16,
        lambda image: image / 255,
        lambda image: np.pad(image, [(38, 38), (38, 38), (0, 0)], constant_values=255),
    ],
    ids=["half exposure", "12 bits", "float", "white border"],
)
@pytest.mark.parametrize("kind", ["knit", "rock"])
def test_exposure_depth_and_background_change_nothing(kind, alter):
    plain, altered = identify(trained(), photo(kind)), identify(trained(), alter(photo(kind)))
    assert (altered.label, altered.known) == (kind, True)
    assert altered.tilt == pytest.approx(plain.tilt, abs=4)


@pytest.mark.parametrize("camera", CAMERAS)
@pytest.mark.parametrize("kind", ["gravel", "knit", "sponge"])
def test_another_camera_changes_neither_class_nor_light(kind, camera):
    found = identify(trained(), CAMERAS[camera](photo(kind)))
    assert (found.label, found.known) == (kind, True)
    assert angle_between(found.tilt, 100) < 12


@pytest.mark.parametrize("scale", [0.5, 0.7, 1, 1.4, 2])
@pytest.mark.parametrize("kind", ["gravel", "knit", "sponge"])
def test_from_half_to_double_the_distance_gives_the_class_and_the_scale(kind, scale):
    found = identify(trained(), zoomed(photo(kind), scale))
    assert (found.label, found.known) == (kind, True)
    assert found.scale == pytest.approx(scale, rel=0.25)
    # Half an octave from its training, knit's stitches do not show which side the light is on.
    assert (found.tilt is None and kind == "knit" and scale in (0.7, 1.4)) or angle_between(found.tilt, 100) < 12


@pytest.mark.parametrize(
    ("alter", "words"),
    [
        (lambda image: image * (1, 0.5, 0.5), "redder"),
        (lambda image: (image / 255) ** 0.1, "smoother"),
        (lambda image: image * (0.5, 0.5, 1), "bluer"),
    ],
)
def test_the_reason_says_how_a_photo_differs(alter, words):
    model = replace(trained(("rock",)), strictness=1)
    assert words in identify(model, alter(photo("rock"))).reason


def test_strictness_moves_the_limit_of_known_and_nothing_else():
    lenient, usual = (identify(replace(trained(), strictness=level), photo("bark")) for level in (0, 0.5))
    assert (lenient.known, lenient.reason, lenient.fit) == (True, None, usual.fit)
    with pytest.raises(OptionError, match="strictness"):
        replace(trained(), strictness=50)


def test_a_mask_picks_a_part():
    inside = np.hypot(*np.ogrid[-128:128, -128:128]) < 80
    image = np.where(inside[..., None], photo("rock"), photo("knit"))
    answers = [identify(trained(), image, mask=mask) for mask in (inside, ~inside)]
    assert [(found.label, found.known) for found in answers] == [("rock", True), ("knit", True)]


@pytest.mark.parametrize("grey", [False, True])
@pytest.mark.parametrize("kind", ["bark", "brick", "corduroy", "leather", "mud", "sand"])
def test_an_unseen_surface_is_not_known(kind, grey):
    found = identify(trained(), photo(kind, grey=grey))
    assert (found.known, found.tilt, found.slant, found.turn, found.scale) == (False, None, None, None, None)
    assert found.confidence <= found.fit < 0.5
    assert found.reason.endswith(found.label)


def test_small_crops_are_mostly_known_and_their_confidence_is_earned():
    crops = [
        (kind, identify(trained(), photo(kind, grey=True)[top : top + 48, left : left + 48]))
        for kind in KINDS
        for top in range(0, 200, 50)
        for left in range(0, 200, 50)
    ]
    confident = [found.label == kind for kind, found in crops if found.confidence >= 0.9]
    assert len(confident) > 0
    assert np.mean(confident) > 0.95
    assert np.mean([found.known for _, found in crops]) > 0.6


def test_a_photo_may_have_any_shape_from_32_pixels():
    assert identify(trained(), photo("sponge", side=384)[:37]).label == "sponge"
    with pytest.raises(TooSmallError, match="32×32"):
        identify(trained(), photo("sponge")[:31])


def test_probabilities_agree_with_the_answer():
    crop = prepare(photo("rock", grey=True)[:32, :32])
    found, probabilities = trained().identify(crop), trained().probabilities(crop)
    assert probabilities.sum() == pytest.approx(1)
    assert trained().classes[probabilities.argmax()] == found.label
    assert found.confidence == pytest.approx(probabilities.max() * found.fit)


def test_a_measurement_gives_the_answer_of_its_photo():
    prepared = prepare(photo("knit"))
    assert trained().identify_observation(measure_photo(prepared).whole).tilt == trained().identify(prepared).tilt


def test_threads_get_the_same_answers():
    photos = [prepare(photo(kind)) for kind in KINDS] * 4
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(trained().identify, photos)) == list(map(trained().identify, photos))
