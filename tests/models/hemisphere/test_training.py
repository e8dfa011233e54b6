from dataclasses import replace

import numpy as np
import pytest

from sidelight.batch import prepare
from sidelight.errors import NoTextureError, TrainingError
from sidelight.light import angle_between, to_vectors
from sidelight.models.hemisphere import fit, measure_photo, train
from sidelight.models.hemisphere.lighting.shading_cue import ShadingCue
from sidelight.models.identity.observation import MemoryBank, Observation
from sidelight.models.segmentation import segment
from sidelight.models.storage import read_model, save_model
from tests.models.rendered import (
    KINDS,
    RING,
    identify,
    measurement,
    painting,
    photo,
    trained,
    turned_photo,
    uneven_ring,
)

ONE_RING = tuple(light for light in RING if light[1] == 60)
FOUR_LAMPS = tuple(light for light in ONE_RING if light[0] % 90 == 0)
HALF_SWEEP = tuple(light for light in ONE_RING if light[0] <= 180)


@pytest.mark.parametrize("lights", [ONE_RING, FOUR_LAMPS, HALF_SWEEP], ids=["ring", "four lamps", "half sweep"])
@pytest.mark.parametrize("kind", ["gravel", "rock", "sponge"])
def test_lights_at_one_slant_give_the_tilt_all_round_but_no_slant(lights, kind):
    for tilt in (30, 235):
        found = identify(trained(lights=lights), photo(kind, tilt, 60))
        assert (found.label, found.known, found.slant) == (kind, True, None)
        assert angle_between(found.tilt, tilt) < (25 if lights == FOUR_LAMPS else 12)


def test_a_ring_and_an_overhead_light_give_no_slant():
    assert identify(trained(("rock",), (*ONE_RING, (0, 0))), photo("rock", 30, 60)).slant is None


def test_each_class_may_have_its_own_lights():
    rows = [("rock", light) for light in RING] + [("sponge", light) for light in FOUR_LAMPS]
    model = fit([measurement(*row) for row in rows], *zip(*rows, strict=True))
    rock, sponge = (identify(model, photo(kind, 30, 60)) for kind in ("rock", "sponge"))
    assert (rock.label, sponge.label, sponge.slant) == ("rock", "sponge", None)
    assert rock.slant == pytest.approx(60, abs=5)


@pytest.mark.parametrize("kind", KINDS)
def test_without_lights_it_gives_the_class_but_no_light(kind):
    for image in (photo(kind), turned_photo(kind, 40)):
        found = identify(trained(told=False), image)
        assert (found.label, found.known, found.tilt, found.slant) == (kind, True, None, None)


@pytest.mark.parametrize("lights", [RING, FOUR_LAMPS], ids=["dome", "four lamps"])
@pytest.mark.parametrize("piece", [0, 1])
def test_a_flat_print_shows_no_light(lights, piece):
    found = identify(trained(("print", "rock"), lights), photo("print", 30, 60, piece=piece))
    assert (found.label, found.tilt, found.slant) == ("print", None, None)


def test_one_class_is_enough_to_tell_its_own_from_others():
    own, other = (identify(trained(("rock",)), photo(kind)) for kind in ("rock", "gravel"))
    assert (own.known, other.known) == (True, False)
    assert angle_between(own.tilt, 100) < 10


def test_two_lights_give_the_class_and_a_notice(caplog):
    model = train(
        [photo(kind, tilt, piece=0) for kind in KINDS for tilt in (0, 90)], np.repeat(KINDS, 2), [(0, 50), (90, 50)] * 5
    )
    answers = [identify(model, photo(kind, 50)) for kind in KINDS]
    assert [(found.label, found.tilt) for found in answers] == [(kind, None) for kind in KINDS]
    assert "no tilt for gravel, knit, plaster, rock and sponge" in caplog.text
    assert "Add more photos of gravel (2), knit (2)" in caplog.text


def test_a_grey_model_takes_colour_photos():
    model = trained(("rock", "sponge"), FOUR_LAMPS, grey=True)
    found = identify(model, photo("sponge", 30, 60))
    assert (model.recogniser.has_colour, found.label, found.known) == (False, "sponge", True)


@pytest.mark.parametrize(("grey_photos", "keeps_colour"), [(1, True), (4, False)])
def test_grey_and_colour_photos_train_together(grey_photos, keeps_colour):
    rows = [(kind, light) for kind in ("rock", "sponge") for light in FOUR_LAMPS]
    model = fit([measurement(*row, n < grey_photos) for n, row in enumerate(rows)], *zip(*rows, strict=True))
    assert model.recogniser.has_colour == keeps_colour
    for kind in ("rock", "sponge"):
        assert {identify(model, photo(kind, 30, 60, grey=grey)).label for grey in (False, True)} == {kind}


def test_colour_parts_surfaces_that_differ_in_nothing_else():
    def tinted(tilt, piece, tint):
        return np.rint(photo("rock", tilt, piece=piece, grey=True)[..., None] * np.array(tint)).astype(np.uint8)

    tints = {"red": (1, 0.6, 0.5), "blue": (0.5, 0.7, 1)}
    model = train(
        [tinted(tilt, 0, tint) for tint in tints.values() for tilt in (0, 120, 240)], np.repeat(list(tints), 3)
    )
    assert [identify(model, tinted(60, 1, tint)).label for tint in tints.values()] == list(tints)


def test_training_photos_may_have_any_sizes():
    shapes = [(256, 256), (97, 211), (160, 64), (200, 131)]
    kinds = ("gravel", "sponge")
    images = [
        photo(kind, *light, piece=0)[:h, :w] for kind in kinds for light, (h, w) in zip(FOUR_LAMPS, shapes, strict=True)
    ]
    model = train(images, np.repeat(kinds, 4), FOUR_LAMPS * 2)
    answers = [identify(model, photo(kind, 30, 60, side=384)) for kind in kinds]
    assert [(found.label, found.known) for found in answers] == [(kind, True) for kind in kinds]


def test_repeated_and_burnt_out_photos_give_a_finite_model():
    burnt = photo("rock", side=128).copy()
    burnt[20:110, 20:110] = 255
    stripes = np.tile(np.arange(64, dtype=np.uint8) // 4 % 2 * 255, (64, 1))
    model = train([burnt, burnt, stripes, stripes], [7, 7, 3, 3])
    answers = [identify(model, image) for image in (burnt, stripes)]
    assert [(found.label, found.known) for found in answers] == [(7, True), (3, True)]


def test_the_same_photos_give_the_same_model():
    first, second = (train([photo("rock", tilt, side=64) for tilt in (0, 90)], ["a", "a"]) for _ in range(2))
    np.testing.assert_array_equal(first.lighting.responses.noise.variances, second.lighting.responses.noise.variances)


def test_a_measurement_does_not_grow_with_its_photo():
    measured = measure_photo(prepare(np.tile(photo("rock"), (4, 4, 1))))
    assert (
        sum(part.nbytes for part in (measured.whole.pyramid, measured.pieces, measured.windows, measured.augmentations))
        < 40_000
    )


def test_a_class_with_one_photo_is_named_under_other_lights_but_gives_no_angles(caplog):
    model = train([photo(kind, 100, 50, piece=0) for kind in KINDS], KINDS, [(100, 50)] * len(KINDS))
    assert "no angles for gravel, knit, plaster, rock and sponge" in caplog.text
    assert "no tilt" not in caplog.text
    for kind in KINDS:
        for image in (photo(kind, 100, 50, piece=0), photo(kind, 230, 40), turned_photo(kind, 40)):
            found = identify(model, image)
            assert (found.label, found.tilt, found.slant, found.turn) == (kind, None, None, None)
        assert identify(model, photo(kind, 120, 50)).known


def test_a_class_with_one_photo_is_saved_segments_and_learns_its_angles_from_more(tmp_path):
    save_model(train([photo("rock", piece=0)], ["rock"], [(100, 50)], base=trained(("knit",))), tmp_path / "model")
    model = read_model(tmp_path / "model")
    found = segment(model, prepare(np.hstack([photo("knit", 130), photo("rock", 130)])))
    assert model.classes[found.labels[128, [64, -64]]].tolist() == ["knit", "rock"]
    assert angle_between(found.tilt, 130) < 10
    taught = train([photo("rock", *light, piece=0) for light in RING], ["rock"] * len(RING), RING, base=model)
    assert angle_between(identify(taught, photo("rock", 200)).tilt, 200) < 10


def test_one_ring_on_a_glossy_piece_gives_its_tilts_but_none_where_the_gloss_is_gone():
    lights = uneven_ring(24)
    model = train([painting(*light) for light in lights], ["painting"] * len(lights), lights)
    for tilt in range(15, 360, 60):
        assert angle_between(identify(model, painting(tilt, 24)).tilt, tilt) < 5
        for slant in (40, 54):
            found = identify(replace(model, strictness=0), painting(tilt, slant))
            assert (found.known, found.tilt) == (True, None)


@pytest.mark.parametrize(("kind", "piece"), [*((kind, 0) for kind in KINDS), ("gravel", 1), ("rock", 1)])
def test_a_lamp_near_overhead_has_no_tilt_though_training_had_none_so_high(kind, piece):
    model = trained((kind,), tuple(light for light in RING if light[1]))
    assert [identify(model, photo(kind, tilt, 4, piece=piece)).tilt for tilt in (20, 110, 200, 290)] == [None] * 4


def test_an_unusable_photo_is_raised_or_skipped_without_shifting_the_lights():
    images = [np.zeros((64, 64), np.uint8), *(photo("rock", *light, piece=0) for light in FOUR_LAMPS)]
    arguments, skipped = (images, ["rock"] * 5, [(45, 10), *FOUR_LAMPS]), []
    with pytest.raises(NoTextureError):
        train(*arguments)
    model = train(*arguments, on_skip=lambda position, error: skipped.append(position))
    assert skipped == [0]
    np.testing.assert_array_equal(
        model.lighting.responses.coefficients, trained(("rock",), FOUR_LAMPS).lighting.responses.coefficients
    )


def test_a_class_that_skips_leave_no_photo_is_named():
    images = [photo("rock", side=64)] * 2 + [np.zeros((64, 64), np.uint8)] * 2
    with pytest.raises(TrainingError, match="blank has 0"):
        train(images, ["rock", "rock", "blank", "blank"], on_skip=lambda position, error: None)


def grade(level, piece):
    """A piece of one surface, at about this share of full exposure."""
    return photo("gravel", 45 * piece, piece=piece, side=128) * (level * (1 + 0.02 * np.cos(piece)) / 255)


def test_where_only_lightness_parts_classes_it_is_used_and_said(caplog):
    levels = {"dark": 0.4, "light": 1, "middle": 0.65}
    images = [grade(level, 5 * n + piece) for n, level in enumerate(levels.values()) for piece in range(5)]
    knits = [photo("knit", tilt, side=128) for tilt in range(0, 360, 72)]
    model = train(images + knits, np.repeat([*levels, "knit"], 5))
    assert "Only lightness parts dark, middle and light" in caplog.text
    assert "may not tell" not in caplog.text
    for label, level in levels.items():
        found = identify(model, grade(level, 20))
        assert (found.label, found.known) == (label, True)
        assert found.confidence > 0.9
    assert identify(model, grade(0.2, 20)).reason == "darker than dark"
    assert identify(model, photo("knit", piece=2, side=128) / 1000).known


def test_classes_that_nothing_parts_are_named(caplog):
    model = train([photo("gravel", 72 * (piece // 2), piece=piece) for piece in range(10)], ["a", "b"] * 5)
    assert "may not tell a from b" in caplog.text
    assert np.mean([identify(model, photo("gravel", piece=piece)).confidence for piece in range(20, 26)]) < 0.8


def test_distinct_classes_with_enough_photos_get_no_advice(caplog):
    train([photo(kind, tilt, side=128) for kind in KINDS for tilt in range(0, 360, 72)], np.repeat(KINDS, 5))
    assert not caplog.text


def test_a_glossy_flat_piece_shows_its_light_by_which_part_is_bright():
    def shiny(tilt, slant):
        rows, columns = np.mgrid[1:-1:128j, -1:1:128j]
        x, y, _ = to_vectors((tilt, slant))
        return photo("print", tilt, slant, piece=0, side=128, grey=True) * (1 + 0.3 * (x * columns + y * rows))

    layouts = MemoryBank.of([Observation.of(prepare(shiny(*light))) for light in RING], np.array(RING))
    cue = ShadingCue.of(layouts)
    assert angle_between(cue.hint(Observation.of(prepare(shiny(200, 50))).layout).tilt, 200) < 5
    assert cue.hint(Observation.of(prepare(photo("print", side=128))).layout) is None
    assert ShadingCue.of(replace(layouts, lights=np.random.default_rng(0).permutation(RING))).deviation == np.inf


def test_the_lamps_fall_off_does_not_make_another_piece_the_training_one():
    def layout(tilt, slant, piece):
        rows, columns = np.mgrid[1:-1:128j, -1:1:128j]
        x, y, _ = to_vectors((tilt, slant))
        fall_off = np.exp(0.5 * (x * columns + y * rows) - 0.2 * (rows**2 + columns**2)) / 512
        return Observation.of(prepare(photo("rock", tilt, slant, piece=piece, side=128, grey=True) * fall_off))

    cue = ShadingCue.of(MemoryBank.of([layout(*light, piece=0) for light in RING], np.array(RING)))
    assert cue.hint(layout(200, 50, piece=0).layout) is not None
    assert cue.hint(layout(200, 50, piece=1).layout) is None
