"""Whatever a person would reject at a glance fails, and the answer says what is wrong and where."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter

import sidelight as sl
from sidelight.errors import ImageError
from sidelight.rendering.shading import render
from tests.models.inspection.parts import LIGHTS, SIDE, good, noisy, overlap, piece, sound

ROWS, COLUMNS = np.indices((SIDE, SIDE))
BELT = 320


@pytest.fixture(scope="module")
def inspector():
    return sl.Inspector().fit(good(8))


def laid(photo, kept=True, angle=0, corner=(0, 0), level=4):
    """On a belt. Only the `kept` pixels of the part are there."""
    part = np.where(np.broadcast_to(kept, (SIDE, SIDE))[..., None], photo // 2 + 60, level).astype(np.uint8)
    belt = Image.fromarray(np.pad(part, [[(BELT - SIDE) // 2] * 2] * 2 + [[0, 0]], constant_values=level))
    return noisy(belt.rotate(angle, Image.Resampling.BICUBIC, translate=corner, fillcolor=(level,) * 3))


@pytest.fixture(scope="module")
def belt_inspector():
    return sl.Inspector().fit([laid(photo, corner=(9 * n - 30, 20 - 7 * n)) for n, photo in enumerate(good(8))])


@pytest.mark.parametrize(
    ("gap", "level"),
    [(COLUMNS > 125, 3), (ROWS < 77, 200), (ROWS > 163, 0), (ROWS + COLUMNS < 96, 3), (COLUMNS < 130, 3)],
    ids=["a third missing", "covered", "lost rows", "a corner gone", "most missing"],
)
def test_a_gap_in_a_part_that_fills_its_photo_is_the_defect(inspector, gap, level):
    [found] = inspector.inspect([noisy(np.where(gap[..., None], level, sound()))])
    assert (found.label, found.passed, found.coverage) == ("part", False, 1)
    share, words = found.reason.split(";")[0].split("% ")
    assert words == "of the part is missing or covered"
    assert int(share) == pytest.approx(100 * gap.mean(), abs=5)
    assert overlap(found.defects[0].box, gap) > 0.8
    assert found.defects[0].area == pytest.approx(gap.sum(), rel=0.2)


def test_a_few_lost_rows_fail_too(inspector):
    [found] = inspector.inspect([np.where((ROWS > 184)[..., None], 0, sound())])
    assert not found.passed


def test_a_shadow_over_half_the_part_fails_but_a_lamp_that_falls_off_does_not(inspector):
    shadow, slope = np.where(np.hypot(ROWS - 96, COLUMNS - 96) < 76, 0.5, 1), np.exp(-0.6 * COLUMNS / SIDE)
    shaded, sloping = inspector.inspect([noisy(sound() * gains[..., None]) for gains in (shadow, slope)])
    assert (shaded.label, sloping.passed) == ("part", True)
    assert "of the part is darker than the rest" in shaded.reason


def test_a_part_that_fails_in_a_burnt_out_photo_is_said_to_be_over_exposed(inspector):
    [found] = inspector.inspect([noisy(sound() * 3.0)])
    assert found.reason.endswith("% of it is over-exposed")


def test_a_blurred_photo_is_out_of_focus(inspector):
    [found] = inspector.inspect([noisy(gaussian_filter(sound().astype(float), (4, 4, 0)))])
    assert not found.passed
    assert "out of focus" in found.reason


@pytest.mark.parametrize(
    ("gains", "words"),
    [((0.45, 0.7, 1.1), "bluer"), ((1.2, 0.5, 0.5), "redder"), ((0.5, 1.1, 0.6), "greener"), ((1, 1, 0.4), "yellower")],
)
def test_a_part_of_another_colour_fails_and_the_reason_names_the_colour(inspector, gains, words):
    [found] = inspector.inspect([noisy(sound() * np.array(gains))])
    assert (found.passed, found.reason) == (False, f"no known product: {words} than good parts")


def test_products_that_differ_only_in_colour_are_told_apart_even_with_a_gap():
    def tinted(photo):
        return noisy(photo * np.array([0.6, 0.8, 1.1]))

    inspector = sl.Inspector().fit(good(4) + list(map(tinted, good(4))), ["tan"] * 4 + ["blue"] * 4)
    photos = [sound(), tinted(sound()), np.where((COLUMNS > 120)[..., None], np.uint8([200, 120, 60]), tinted(sound()))]
    assert [(one.label, one.passed) for one in inspector.inspect(photos)] == [
        ("tan", True),
        ("blue", True),
        ("blue", False),
    ]


def test_a_scratch_across_a_clean_surface_is_not_a_sample_on_a_background():
    rng = np.random.default_rng(0)
    clean = [noisy(np.full((SIDE, SIDE), 180), seed) for seed in range(7)]
    band = abs(ROWS - COLUMNS) < 40
    [found] = sl.Inspector().fit(clean[1:]).inspect([noisy(np.where(band, rng.normal(150, 20, band.shape), clean[0]))])
    assert (found.label, found.passed, found.coverage) == ("part", False, 1)


@pytest.mark.parametrize("angle", [0, 17, 45, 110])
def test_a_whole_part_passes_wherever_it_lies_on_the_belt(belt_inspector, angle):
    [found] = belt_inspector.inspect([laid(sound(), angle=angle, corner=(15, -20))])
    assert found.passed
    assert found.coverage == pytest.approx((SIDE / BELT) ** 2, rel=0.1)


@pytest.mark.parametrize("angle", [0, 33])
@pytest.mark.parametrize(
    ("kept", "words"),
    [
        (COLUMNS < 115, "% of the part is missing"),
        (COLUMNS < 163, "% of the part is missing"),
        ((COLUMNS < 75) & (ROWS < 75), "% of the part is missing"),
        (ROWS + COLUMNS > 30, "a piece is missing from its edge"),
        (np.hypot(ROWS, COLUMNS - 90) > 15, "a piece is missing from its edge"),
        (np.hypot(ROWS - 90, COLUMNS - 70) > 12, "1 defect"),
    ],
    ids=["40% short", "15% short", "a scrap", "a corner", "a chip", "a hole"],
)
def test_a_part_on_a_belt_that_is_not_all_there_fails(belt_inspector, kept, words, angle):
    [found] = belt_inspector.inspect([laid(sound(), kept, angle)])
    assert (found.label, found.passed) == ("part", False)
    assert words in found.reason


def test_a_part_that_is_broken_in_two_fails(belt_inspector):
    upright, turned = belt_inspector.inspect([laid(sound(), abs(COLUMNS - 80) > 4, angle) for angle in (0, 33)])
    assert upright.reason == "broken into 2 pieces"
    assert "a piece is missing" in turned.reason


def test_a_part_is_found_on_a_belt_that_has_grown_grainy(belt_inspector):
    photo, grain = laid(sound()), np.random.default_rng(0).normal(16, 7, (BELT, BELT, 1))
    [found] = belt_inspector.inspect([noisy(np.where(photo < 12, grain, photo))])
    assert found.passed


def test_a_chip_has_its_box_and_fails_only_a_region_that_holds_it(belt_inspector):
    chip, margin = np.hypot(ROWS, COLUMNS - 90) < 20, (BELT - SIDE) // 2
    photo = laid(sound(), ~chip)
    [found] = belt_inspector.inspect([photo])
    assert overlap(found.defects[0].box, np.pad(chip, margin)) > 0.4
    assert not belt_inspector.inspect([photo], region=(110, 30, 90, 90))[0].passed
    assert belt_inspector.inspect([photo], region=(80, 150, 100, 90))[0].passed
    with pytest.raises(ImageError, match="shows 0 pixels of the part"):
        belt_inspector.inspect([photo], region=(0, 0, 50, 50))


def test_a_mask_that_cuts_a_part_is_no_damage_but_one_round_its_belt_hides_none(belt_inspector):
    rows, columns = np.indices((BELT, BELT))
    for mask in (columns < 170, np.hypot(rows - 64, columns - 64) > 30):
        assert belt_inspector.inspect([laid(sound())], mask=mask)[0].passed
    assert not belt_inspector.inspect([laid(sound(), COLUMNS < 115)], mask=columns > 20)[0].passed


def test_a_region_picks_one_of_two_parts(belt_inspector):
    photo = np.hstack([laid(sound()), laid(sound(), COLUMNS < 100)])
    left, right = (belt_inspector.inspect([photo], region=(x, 0, BELT, BELT))[0] for x in (0, BELT))
    assert (left.passed, right.passed) == (True, False)


def test_a_board_that_runs_through_its_photo_may_be_any_length_but_must_not_end():
    boards = [laid(photo)[64:256] for photo in (sound(), *good(6))]
    ended = np.where(np.arange(SIDE)[:, None, None] > 160, np.uint8(4), boards[0])
    found = sl.Inspector().fit(boards[1:]).inspect([boards[0][:130], ended, laid(sound(), COLUMNS < 150)[64:256]])
    assert [one.passed for one in found] == [True, False, False]


def test_a_small_piece_of_a_good_part_passes_and_a_stranger_fails_at_any_rate():
    inspector = sl.Inspector().fit(good(13)[:10] + good(13)[11:])
    assert all(
        found.passed for found in inspector.inspect([sound()[at : at + 48, at : at + 48] for at in (0, 60, 120)])
    )
    assert inspector.set_params(false_alarms=1e-5).inspect(good(1, "gravel"))[0].label is None


def test_a_region_beside_a_fixture_passes_and_one_too_small_to_tell_is_refused(inspector):
    photo = np.hstack([sound(), noisy(np.full((SIDE, 40, 3), 230))])
    assert inspector.inspect([photo], region=(0, 0, SIDE, SIDE))[0].score < 1
    with pytest.raises(ImageError, match="too small"):
        inspector.inspect([photo], region=(5, 5, 2, 2))


def test_an_empty_belt_fails_and_so_do_two_parts_that_touch(belt_inspector):
    pair = np.pad(np.hstack([sound(), good(1)[0]]) // 2 + 60, ((40, 40), (40, 40), (0, 0)), constant_values=4)
    empty, doubled = belt_inspector.inspect([laid(sound(), False), noisy(pair)])
    assert (empty.label, empty.passed) == (None, False)
    assert doubled.reason == "no known product: larger than good parts"


def test_training_says_when_the_sizes_differ_too_much_to_tell_a_short_part(caplog):
    photos = [laid(photo, (side > COLUMNS) & (side > ROWS)) for photo, side in zip(good(6), [90, 190] * 3, strict=True)]
    by_size = sl.Inspector().fit(photos, ["small", "large"] * 3)
    found = by_size.inspect([laid(sound(), (side > COLUMNS) & (side > ROWS)) for side in (90, 190, 140)])
    assert [(one.label, one.passed) for one in found] == [("small", True), ("large", True), ("large", False)]
    assert not caplog.messages
    sl.Inspector().fit(photos)
    assert "make each size a product" in caplog.text


@pytest.mark.parametrize("kind", ["leather", "plaster"])
def test_print_that_is_missing_or_out_of_place_fails(kind):
    def printed(number, middle=(96, 96), light=LIGHTS[0]):
        ring, surface = abs(np.hypot(ROWS - middle[0], COLUMNS - middle[1]) - 28) < 3, piece(number, kind)
        return render(replace(surface, albedo=np.where(ring[..., None], 0.01, surface.albedo)), *light)

    inspector = sl.Inspector().fit([printed(number) for number in range(8)])
    relit = [printed(10, light=light) for light in LIGHTS]
    assert all(found.passed for found in inspector.inspect(relit))
    moved, bare = inspector.inspect([printed(10, (64, 128)), printed(10, (-99, 0))])
    assert moved.reason == "its print is out of place, or partly missing"
    assert "its print is missing or faint" in bare.reason


def test_a_region_on_a_cluttered_bench_is_the_part(inspector):
    bench = np.tile(render(piece(0, "gravel"), *LIGHTS[0]), (3, 3, 1))
    bench[100 : 100 + SIDE, 200 : 200 + SIDE] = sound()
    [found] = inspector.inspect([bench], region=(200, 100, SIDE, SIDE))
    assert (found.label, found.passed, found.coverage) == ("part", True, pytest.approx(1 / 9))
    bench[150:162, 260:272] = 0
    [found] = inspector.inspect([bench], region=(200, 100, SIDE, SIDE))
    assert found.defects[0].box == pytest.approx((260, 150, 12, 12), abs=4)
