import shutil

import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import roc_auc_score

from sidelight.errors import CollectionError, OptionError
from sidelight.evaluation.defects import auroc, read_truth
from sidelight.evaluation.report import report_html
from sidelight.evaluation.run import evaluate
from sidelight.rendering.series import write_parts
from sidelight.rendering.surfaces import procedural_surface


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts")
    lights = np.array([(tilt, 45.0) for tilt in range(0, 360, 60)])
    for kind in ("leather", "sand"):
        write_parts(lambda piece, kind=kind: procedural_surface(kind, size=160, piece=piece), lights, folder / kind)
    return folder


@pytest.fixture
def leather(original, tmp_path):
    return shutil.copytree(original / "leather", tmp_path / "<b>hide")


def test_auroc_counts_ties_as_half():
    scores = np.random.default_rng(0).integers(6, size=50)
    assert auroc(scores[:20], scores[20:]) == pytest.approx(roc_auc_score(np.arange(50) >= 20, scores))
    assert auroc(scores, scores[:0]) is None


def test_each_product_gets_a_row_and_pixel_auroc_is_that_of_the_heat(original):
    steps = []
    evaluation = evaluate(original, progress=lambda *step: steps.append(step))
    rows = evaluation.tables[0].records()
    assert [(row["product"], row["trained_on"], row["defective"]) for row in rows] == [
        ("leather", 3, 9),
        ("sand", 3, 9),
        ("(mean)", None, None),
    ]
    assert steps == sorted(steps)
    assert steps[-1] == (30, 30)
    verdicts = evaluation.results["defects"][0].verdicts
    truth = [np.asarray(Image.open(v.specimen.mask)) if v.specimen.mask else v.found.heat < 0 for v in verdicts]
    expected = roc_auc_score(np.ravel(truth), np.ravel([verdict.found.heat for verdict in verdicts]))
    assert rows[0]["pixel_auroc"] == pytest.approx(100 * expected, abs=0.1)


def test_the_report_shows_every_miss_and_false_alarm(leather):
    shutil.copy(min(leather.glob("test/stain/*")), leather / "test/good/stained.png")
    shutil.copy(min(leather.glob("test/good/0*")), leather / "test/dent/sound.png")
    shutil.copy(min(leather.glob("ground_truth/dent/*")), leather / "ground_truth/dent/sound.png")
    evaluation = evaluate(leather)
    wrong = {(row["mistake"], row["photo"]) for row in evaluation.tables[1].records()}
    assert wrong == {("false alarm", "good/stained.png"), ("miss", "dent/sound.png")}
    page = report_html(evaluation)
    assert page.count("data:image/jpeg") == 4
    assert "<b>" not in page
    assert str(leather.parent) not in page


def test_unusable_photos_and_masks_are_named_and_left_out(leather):
    (leather / "test/good/broken.png").write_bytes(b"no")
    Image.new("L", (9, 9)).save(mask := min(leather.glob("ground_truth/dent/*")))
    skipped = {}
    evaluation = evaluate(leather, on_skip=skipped.__setitem__)
    assert {evaluation.collection.paths[position].name for position in skipped} == {
        "broken.png",
        mask.name.replace("_mask", ""),
    }
    assert [(row["good"], row["defective"]) for row in evaluation.tables[0].records()] == [(3, 8)]


def test_a_folder_that_does_not_suit_is_refused(leather):
    with pytest.raises(OptionError, match="train/good"):
        evaluate(leather / "test", ["defects"])
    with pytest.raises(OptionError, match="inspector, deep"):
        evaluate(leather, methods=["gmrf"])
    shutil.copy(min(leather.glob("test/good/*")), leather / "test/loose.png")
    with pytest.raises(CollectionError, match=r"loose\.png: move it"):
        evaluate(leather)


@pytest.mark.parametrize("paint", ["white", "black"])
def test_a_mask_may_be_strokes_on_a_transparent_layer(tmp_path, paint):
    layer = Image.new("RGBA", (20, 10))
    layer.paste(paint, (2, 3, 7, 5))
    layer.save(tmp_path / "mask.png")
    assert np.array_equal(read_truth(tmp_path / "mask.png", (10, 20)), np.asarray(layer)[..., 3] > 0)
