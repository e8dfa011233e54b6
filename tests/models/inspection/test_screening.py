"""Defective parts are never learnt as good."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import sidelight as sl
from sidelight.errors import TrainingError
from sidelight.rendering.flaws import FLAWS, add_flaw
from sidelight.rendering.shading import render
from tests.models.inspection.parts import LIGHTS, SIDE, damaged, good, noisy, piece, sound


def flawed(number, kind):
    return render(add_flaw(piece(number), kind, size=28, seed=number)[0], *LIGHTS[0])


def ringed(number):
    ring, surface = abs(np.hypot(*np.indices((SIDE, SIDE)) - 120) - 22) < 2.5, piece(number)
    return render(replace(surface, albedo=np.where(ring[..., None], 0.01, surface.albedo)), *LIGHTS[0])


def scores(photos, tried):
    return [found.score for found in sl.Inspector().fit(photos).inspect(tried)]


def test_the_order_of_the_photos_changes_nothing(tmp_path):
    for name, step in (("forwards", 1), ("backwards", -1)):
        sl.Inspector().fit(good(7)[::step]).save(tmp_path / name)
    assert (tmp_path / "forwards").read_bytes() == (tmp_path / "backwards").read_bytes()


@pytest.mark.parametrize("strays", [["stain"], ["stain", "scratch"], ["gap"], ["foreign"]], ids=" and ".join)
def test_strays_are_named_and_widen_no_limit(strays, caplog):
    made = {"gap": np.where(np.arange(SIDE)[:, None] > 130, 0, good(12)[11]), "foreign": good(1, "gravel")[0]}
    photos = [made[kind] if kind in made else flawed(11 + n, kind) for n, kind in enumerate(strays)]
    tried = [sound(), damaged()[0]]
    assert scores([*photos, *good(9)], tried) == pytest.approx(scores(good(9), tried), rel=0.1)
    assert [notice.split(": left out")[0] for notice in caplog.messages] == [f"images[{n}]" for n in range(len(strays))]


def test_a_mark_that_two_photos_share_is_allowed(caplog):
    inspector = sl.Inspector().fit([*good(9), ringed(11), ringed(12)])
    assert [notice.split(",")[0] for notice in caplog.messages] == ["images[9]: kept", "images[10]: kept"]
    assert all(found.passed for found in inspector.inspect([ringed(13), sound()]))


def test_two_shots_of_one_defective_part_do_not_vouch_for_each_other(caplog):
    sl.Inspector().fit([noisy(flawed(11, "stain"), seed) for seed in range(2)] + good(9))
    assert caplog.text.count("left out") == 2


def test_one_grey_photo_does_not_cost_a_product_its_colour(caplog):
    inspector = sl.Inspector().fit([sound()[..., 1], *good(6)])
    assert "images[0]: left out, as it is grey" in caplog.text
    assert "bluer" in inspector.inspect([noisy(sound() * np.array([0.45, 0.7, 1.1]))])[0].reason


def test_many_shots_of_a_few_pieces_do_not_tighten_the_limit():
    shots = [noisy(photo, seed) for seed in range(4) for photo in good(5)]
    assert max(scores(shots, good(12)[5:])) < 1


def test_a_product_that_is_another_with_defects_is_refused_unless_it_is_filed_as_good(tmp_path):
    bad = [flawed(11 + n, FLAWS[n % 3]) for n in range(6)]
    with pytest.raises(TrainingError, match="line 2 looks like line 1 with defects"):
        sl.Inspector().fit(good(6) + bad, ["line 1"] * 6 + ["line 2"] * 6)
    (tmp_path / "good").mkdir()
    for number, photo in enumerate(bad):
        Image.fromarray(photo).save(tmp_path / "good" / f"{number}.png")
    assert len(sl.Inspector().fit([*good(6), *tmp_path.glob("good/*")], [1] * 6 + [2] * 6).classes_) == 2


def test_the_same_surface_with_print_is_a_product_of_its_own():
    inspector = sl.Inspector().fit(good(6) + [ringed(n) for n in range(6)], ["plain"] * 6 + ["ringed"] * 6)
    found = inspector.inspect([sound(), ringed(10)])
    assert [(one.label, one.passed) for one in found] == [("plain", True), ("ringed", True)]
