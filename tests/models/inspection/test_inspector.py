import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps
from sklearn.base import clone

import sidelight as sl
from sidelight.errors import ImageError, OptionError, StorageError, TrainingError
from sidelight.io.archive import read_archive, write_archive
from sidelight.rendering.flaws import FLAWS, add_flaw
from sidelight.rendering.shading import render
from tests.models.inspection.parts import LIGHTS, SIDE, damaged, good, noisy, overlap, piece, sound, touches


@pytest.fixture(scope="module")
def inspector():
    return sl.Inspector().fit(good())


@pytest.mark.parametrize("light", LIGHTS)
def test_other_good_pieces_pass_under_any_light_exposure_and_turn(inspector, light):
    photo = render(piece(10), *light, exposure=0.5)
    turned = ImageOps.crop(Image.fromarray(photo).rotate(33, Image.Resampling.BICUBIC), 30)
    for found in inspector.inspect([photo, turned]):
        assert (found.label, found.passed, found.defects, found.reason) == ("part", True, [], None)


@pytest.mark.parametrize("light", LIGHTS)
@pytest.mark.parametrize("kind", FLAWS)
def test_the_worst_box_lies_on_the_defect_under_any_light(inspector, kind, light):
    photo, mask = damaged(kind, light)
    [found] = inspector.inspect([photo])
    assert not found.passed
    assert touches(found.defects[0], mask)
    assert found.heat.shape == mask.shape
    assert found.heat.max() == pytest.approx(found.score) == found.defects[0].score


def test_a_grey_photo_is_judged_without_colour_and_so_is_any_photo_of_a_grey_product(inspector):
    photos = [Image.fromarray(photo) for photo in (*good(4), render(piece(10), *LIGHTS[1]), damaged()[0])]
    greys = [photo.convert("L") for photo in photos]
    for found in (inspector.inspect(greys[4:]), sl.Inspector().fit(greys[:4]).inspect(photos[4:])):
        assert [one.passed for one in found] == [True, False]


def test_one_good_photo_is_enough_and_its_copies_add_nothing():
    photos = [good(2)[1], damaged()[0]]
    once, thrice = (sl.Inspector().fit(good(1) * copies).inspect(photos) for copies in (1, 3))
    assert [found.passed for found in once] == [True, False]
    assert once == thrice


def test_a_plain_background_is_left_out_and_places_are_in_the_whole_photo(inspector):
    margins = (40, 90), (120, 50)
    (photo, mask), sound = damaged(), render(piece(10), *LIGHTS[1])
    failed, passed = inspector.inspect([np.pad(p, (*margins, (0, 0)), constant_values=240) for p in (photo, sound)])
    assert passed.passed
    assert touches(failed.defects[0], np.pad(mask, margins))
    assert not failed.heat[:30].any()


def test_a_region_or_a_mask_picks_what_is_inspected(inspector):
    photo, mask = damaged()
    pair = np.hstack([render(piece(11), *LIGHTS[0]), photo])
    left = np.tile(np.arange(2 * SIDE) < SIDE, (SIDE, 1))
    assert inspector.inspect([pair], region=(0, 0, SIDE, SIDE))[0].passed
    assert inspector.inspect([pair], mask=left)[0].passed
    [found] = inspector.inspect([pair], region=(SIDE, 0, SIDE, SIDE))
    assert touches(found.defects[0], np.pad(mask, ((0, 0), (SIDE, 0))))
    assert not found.heat[left].any()


@pytest.mark.parametrize("kind", FLAWS)
def test_a_region_round_a_defect_keeps_its_verdict(inspector, kind):
    photo, _ = damaged(kind)
    [whole] = inspector.inspect([photo])
    [close] = inspector.inspect([photo], region=whole.defects[0].box)
    assert (close.label, close.score, close.defects[0]) == ("part", whole.score, whole.defects[0])
    assert close.coverage == pytest.approx(np.prod(whole.defects[0].box[2:]) / SIDE**2)


@pytest.mark.parametrize("side", [12, 50])
def test_a_black_spot_keeps_the_product_and_has_its_own_box_and_area(side):
    photos, spot = good(17, "plaster"), np.pad(np.ones((side, side), bool), ((70, 122 - side), (51, 141 - side)))
    [found] = sl.Inspector().fit(photos[1:]).inspect([np.where(spot[..., None], np.uint8(10), photos[0])])
    [defect] = found.defects
    assert found.label == "part"
    assert overlap(defect.box, spot) > 0.65
    assert side**2 <= defect.area <= (side + 4) ** 2


def test_the_box_of_a_crack_that_fades_holds_all_of_it():
    rows, columns = np.indices((SIDE, SIDE))
    crack = (abs(rows - 20 - 0.7 * columns) < 1.2) & (columns > 15) & (columns < 175)
    clean = [noisy(np.full((SIDE, SIDE), 180), seed) for seed in range(7)]
    [found] = sl.Inspector().fit(clean[1:]).inspect([noisy(clean[0] - crack * np.interp(columns, (15, 175), (90, 9)))])
    [defect] = found.defects
    assert overlap(defect.box, crack) > 0.85
    assert defect.area < 3 * crack.sum()


def test_print_passes_only_where_good_parts_carry_it(inspector):
    ring = abs(np.hypot(*np.indices((SIDE, SIDE)) - 140) - 22) < 2.5

    def printed(surface):
        return render(replace(surface, albedo=np.where(ring[..., None], 0.01, surface.albedo)), *LIGHTS[0])

    stained, mask = add_flaw(piece(10), "stain", size=28, seed=3)
    sound, flawed = (
        sl.Inspector().fit([printed(piece(n)) for n in range(6)]).inspect([printed(piece(10)), printed(stained)])
    )
    assert sound.passed
    assert touches(flawed.defects[0], mask)
    assert not inspector.inspect([printed(piece(10))])[0].passed


def test_print_that_was_learnt_under_one_light_passes_under_others_while_a_stain_fails():
    ring = abs(np.hypot(*np.indices((SIDE, SIDE)) - 130) - 30) < 2.5

    def printed(surface, tilt=45, slant=45):
        return render(replace(surface, albedo=np.where(ring[..., None], 0.01, surface.albedo)), tilt, slant)

    inspector = sl.Inspector().fit([printed(piece(n, "metal")) for n in range(6)])
    relit = [printed(piece(10, "metal"), tilt, slant) for tilt in (0, 135, 270) for slant in (15, 60)]
    assert all(found.passed for found in inspector.inspect(relit))
    stained, mask = add_flaw(piece(10, "metal"), "stain", size=28, seed=3)
    assert touches(inspector.inspect([printed(stained, 135, 15)])[0].defects[0], mask)


def test_a_speck_is_found_in_a_long_strip(inspector):
    strip = np.pad(render(piece(10), *LIGHTS[0]), ((0, 0), (0, 4000), (0, 0)), "wrap")
    speck = np.hypot(*np.indices(strip.shape[:2]) - np.array([90, 3001])[:, None, None]) < 3
    [found] = inspector.inspect([np.where(speck[..., None], np.uint8(10), strip)])
    assert touches(found.defects[0], speck)


def test_each_part_is_matched_to_its_product_and_a_stranger_fails(tmp_path):
    sl.Inspector().fit(good(3) + good(3, "weave"), [7] * 3 + [9] * 3).save(tmp_path / "model")
    photos = [render(piece(10, kind), *LIGHTS[1]) for kind in ("leather", "weave", "gravel")]
    leather, weave, stranger = sl.load_model(tmp_path / "model").inspect(photos)
    assert [(found.label, found.passed) for found in (leather, weave)] == [(7, True), (9, True)]
    assert (stranger.label, stranger.passed, stranger.score > 1) == (None, False, True)
    assert stranger.reason.startswith("no known product")


def test_a_higher_false_alarm_rate_lowers_the_limit_and_is_saved(inspector, tmp_path):
    photos = [damaged()[0]]
    keen = pickle.loads(pickle.dumps(inspector)).set_params(false_alarms=0.3)
    assert keen.inspect(photos)[0].score > inspector.inspect(photos)[0].score
    keen.save(tmp_path / "model")
    loaded = sl.load_model(tmp_path / "model")
    assert loaded.get_params() == clone(keen).get_params() == {"deep": False, "false_alarms": 0.3}
    assert loaded.inspect(photos) == keen.inspect(photos)


@pytest.mark.parametrize("share", [0, 1, 2, -0.1, float("nan"), "0.02", None])
def test_a_false_alarm_rate_that_is_no_small_share_is_refused(share):
    with pytest.raises(OptionError, match="false alarms"):
        sl.Inspector(false_alarms=share).fit(good(1))


@pytest.mark.parametrize(
    ("image", "cause"),
    [(np.full((99, 99), 7, np.uint8), "no texture"), (good(1)[0][:20], "too small"), ("missing.png", "missing.png")],
    ids=["blank", "small", "missing"],
)
def test_a_photo_that_cannot_be_inspected_is_named(inspector, image, cause):
    with pytest.raises(ImageError, match=cause):
        inspector.inspect([image])


def test_a_photo_of_sensor_noise_alone_fails(inspector):
    dark = np.random.default_rng(0).normal(12, 1.5, (SIDE, SIDE, 3)).round().astype(np.uint8)
    assert not inspector.inspect([dark])[0].passed


@pytest.mark.parametrize("shape", [(32, 32), (33, 190), (191, 47)])
def test_the_smallest_and_narrowest_photos_can_be_learnt_and_inspected(shape):
    photos = [photo[: shape[0], : shape[1]] for photo in good(3)]
    for count in (1, 2):
        found = sl.Inspector().fit(photos[:count]).inspect([photos[2], good(1)[0]])
        assert all(0 < one.score < np.inf and np.isfinite(one.heat).all() for one in found)


def test_an_inspector_needs_fitting_and_photos():
    with pytest.raises(TrainingError, match="not fitted"):
        sl.Inspector().inspect(good(1))
    with pytest.raises(TrainingError, match="no photos"):
        sl.Inspector().fit([])


def test_a_file_with_any_field_changed_or_lost_is_called_damaged(inspector, tmp_path):
    inspector.save(path := tmp_path / "model")
    version, meta, arrays = read_archive(path, "model", 99)
    for key in [key for key in [*meta["settings"], *arrays] if key.startswith("products.")]:
        for value in ({}, {key: 3}, {key: [[[-1, 2]]]}):
            settings = {name: kept for name, kept in meta["settings"].items() if name != key} | value
            rest = {name: kept for name, kept in arrays.items() if name != key}
            write_archive(path, "model", version, meta | {"settings": settings}, rest)
            with pytest.raises(StorageError, match="damaged"):
                sl.load_model(path)


def test_an_inspector_of_format_2_goes_on_giving_its_answers_and_says_once_what_it_cannot_check(caplog, tmp_path):
    old, photos = sl.load_model(Path(__file__).parents[1] / "stored" / "inspector.npz"), [good(2)[1], damaged()[0]]
    assert [one.score for one in old.inspect(photos)] == pytest.approx([0.448, 1.527], rel=0.02)
    assert "bluer" in old.inspect([noisy(sound() * np.array([0.45, 0.7, 1.1]))])[0].reason
    [notice] = caplog.messages
    assert "broken, cut short, covered" in notice
    old.save(tmp_path / "again")
    assert sl.load_model(tmp_path / "again").inspect(photos) == old.inspect(photos)


def test_the_deep_inspector_finds_a_defect_and_survives_saving(tmp_path):
    pytest.importorskip("torch")
    try:
        deep = sl.Inspector(deep=True).fit(good(2))
    except StorageError as error:
        pytest.skip(str(error))
    deep.save(tmp_path / "model")
    loaded, (photo, mask) = sl.load_model(tmp_path / "model"), damaged()
    sound, flawed = loaded.inspect([render(piece(10), *LIGHTS[1]), photo], mask=np.hypot(*np.indices(mask.shape)) > 30)
    assert loaded.deep
    assert sound.passed
    assert touches(flawed.defects[0], mask)
    assert flawed.score > sl.Inspector().fit(good(2)).inspect([photo])[0].score
