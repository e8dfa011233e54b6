import json
from dataclasses import asdict, replace
from operator import attrgetter
from pathlib import Path

import numpy as np
import pytest

from sidelight.errors import StorageError, TrainingError
from sidelight.models import hemisphere
from sidelight.models.storage import read_model, save_model
from tests.models import side_lit
from tests.models.rendered import identify, photo, trained

STORED = Path(__file__).parents[1] / "stored" / "hemisphere-1.npz"
"""Written by release 0.1.0 from `side_lit.collection(range(0, 360, 45), (30, 60))`. Never write it again."""
FORMAT_2 = STORED.with_name("hemisphere-2.npz")
"""The same, in format 2."""


@pytest.mark.parametrize("case", json.loads(STORED.with_suffix(".json").read_text()), ids=lambda c: str(c["photo"]))
def test_a_model_of_format_1_keeps_its_classes_and_angles_also_when_saved_again(case, tmp_path):
    save_model(read_model(STORED), tmp_path / "again.npz")
    image, answer = np.rot90(side_lit.photo(*case["photo"]), case["quarter_turns"]), case["answer"]
    found = identify(read_model(STORED), image)
    assert found == identify(read_model(tmp_path / "again.npz"), image)
    if answer["known"]:
        assert (found.label, found.known, found.turn) == (answer["label"], True, answer["turn"])
        assert (found.tilt, found.slant) == pytest.approx((answer["tilt"], answer["slant"]), abs=1.01)


def test_a_model_of_format_1_can_lose_a_class_but_must_be_retrained_to_gain_one():
    model = hemisphere.drop(read_model(STORED), "chalk")
    assert identify(model, side_lit.photo("grit", 110, 50)).label == "grit"
    with pytest.raises(TrainingError, match="retrain"):
        hemisphere.train([photo("rock")] * 2, ["rock"] * 2, base=model)


@pytest.mark.parametrize("case", json.loads(FORMAT_2.with_suffix(".json").read_text()), ids=lambda c: str(c["photo"]))
def test_a_model_of_format_2_goes_on_giving_its_answers(case):
    found, answer = identify(read_model(FORMAT_2), side_lit.photo(*case["photo"])), case["answer"]
    assert (found.label, found.known, found.reason) == (answer["label"], answer["known"], answer["reason"])
    assert (found.fit, found.confidence) == pytest.approx((answer["fit"], answer["confidence"]), abs=0.01)
    assert asdict(found) == pytest.approx(answer, abs=1.01)  # Angles are found to a degree.


@pytest.mark.parametrize("told", [True, False])
def test_a_saved_model_is_small_and_gives_the_same_answers(tmp_path, told):
    model = trained(told=told)
    save_model(model, tmp_path / "model")
    assert (tmp_path / "model").stat().st_size < 1.5e6
    for image in (photo("knit"), photo("rock", grey=True)):
        assert identify(read_model(tmp_path / "model"), image) == identify(model, image)


def test_a_statistic_of_a_later_release_asks_for_an_upgrade():
    axes = trained().lighting.axes
    with pytest.raises(StorageError, match="upgrade"):
        replace(axes, names=("sparkle@0", *axes.names[1:]))


@pytest.mark.parametrize(
    ("part", "field", "damage"),
    [
        ("lighting.axes", "names", lambda names: names[1:]),
        ("lighting.axes", "names", lambda names: names[::-1]),
        ("lighting.axes", "names", lambda names: (*names[:-2], names[-1], names[-2])),
        ("lighting.axes", "names", lambda names: ("energy@9", *names[1:])),
        ("lighting.axes", "blocks", lambda blocks: blocks[1:]),
        ("lighting.responses.noise", "variances", np.negative),
        ("lighting.responses", "marginals", lambda marginals: replace(marginals, variances=0 * marginals.variances)),
        ("lighting.responses", "slants", lambda slants: slants + 90),
        ("lighting", "responses", lambda own: replace(own, coefficients=own.coefficients[..., :5])),
        ("recogniser.appearance", "counts", lambda counts: counts + 1),
        ("recogniser.embedding", "grey_names", lambda names: ("energy@4", *names[1:])),
        ("recogniser.embedding", "shares", lambda shares: shares[1:]),
        ("recogniser.calibrator", "sampling", np.negative),
        ("shades", "deviations", np.zeros_like),
    ],
)
def test_an_inconsistent_model_cannot_be_built(part, field, damage):
    record = attrgetter(part)(trained())
    with pytest.raises(ValueError):
        replace(record, **{field: damage(getattr(record, field))})
