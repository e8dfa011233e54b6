"""Classes and photos come and go without the old photos."""

import numpy as np
import pytest

import sidelight as sl
from sidelight.errors import OptionError, TrainingError
from tests import studio

IMAGES, LABELS, LIGHTS = (np.array(column) for column in studio.training_set())
QUERIES = [studio.photo(kind, 20, 60) for kind in (*studio.KINDS, "bark")]
CLASSIFIERS = pytest.mark.parametrize("kind", [sl.HemisphereClassifier, sl.LissajousClassifier])


def part(chosen):
    return IMAGES[chosen], LABELS[chosen], LIGHTS[chosen]


def reloaded(model, folder):
    model.save(folder / "model.npz")
    return sl.load_model(folder / "model.npz")


def answers(model):
    return [(found.label, found.known, found.tilt, round(found.confidence, 3)) for found in model.identify(QUERIES)]


@CLASSIFIERS
def test_adding_a_class_to_a_saved_model_equals_training_at_once_and_dropping_it_undoes_that(kind, tmp_path):
    model = reloaded(kind().fit(*part(LABELS != "gravel")), tmp_path)
    before = answers(model)
    assert answers(model.partial_fit(*part(LABELS == "gravel"))) == answers(kind().fit(IMAGES, LABELS, LIGHTS))
    assert answers(model.drop("gravel")) == before


@CLASSIFIERS
def test_more_photos_of_a_class_teach_it_and_the_same_photos_again_change_nothing(kind, tmp_path):
    first = LIGHTS[:, 1] == 60
    model = reloaded(kind().partial_fit(*part(first)), tmp_path).partial_fit(*part(~first))
    at_once = kind().fit(IMAGES, LABELS, LIGHTS)
    for found, expected in zip(model.identify(QUERIES[:3]), at_once.identify(QUERIES[:3]), strict=True):
        assert (found.label, found.known) == (expected.label, expected.known)
        assert (found.tilt, found.slant) == pytest.approx((expected.tilt, expected.slant), abs=3)
    before = answers(model)
    assert answers(model.partial_fit(IMAGES, LABELS, LIGHTS)) == before


def test_a_class_without_lights_may_join_classes_with_them():
    model = sl.HemisphereClassifier().fit(*part(LABELS != "rock")).partial_fit(*part(LABELS == "rock")[:2])
    gravel, rock, *_ = model.identify(QUERIES)
    assert (gravel.label, rock.label, rock.tilt) == ("gravel", "rock", None)
    assert gravel.tilt == pytest.approx(20, abs=5)


def test_what_cannot_be_added_or_dropped_says_why_and_leaves_the_model_as_it_was():
    model = sl.HemisphereClassifier().fit(*part(LABELS == "rock"))
    with pytest.raises(OptionError, match="no class 'oak'; it has rock"):
        model.drop("oak")
    with pytest.raises(TrainingError, match="only class"):
        model.drop("rock")
    with pytest.raises(TrainingError, match="all text or all numbers"):
        model.partial_fit(IMAGES[:2], [1, 1])
    with pytest.raises(TrainingError, match=r"not trained deep.*retrain"):
        model.set_params(deep=True).partial_fit(IMAGES[:2], ["oak"] * 2)
    assert model.classes_.tolist() == ["rock"]


def test_a_deep_model_is_saved_extended_and_segments(tmp_path):
    pytest.importorskip("torch")
    few = np.arange(len(LABELS)) % len(studio.RING) % 6 == 1
    model = reloaded(sl.HemisphereClassifier(deep=True, strictness=0.4).fit(*part(few & (LABELS != "weave"))), tmp_path)
    assert model.get_params() == {"deep": True, "strictness": 0.4}
    model.partial_fit(*part(few & (LABELS == "weave")))
    assert [(found.label, found.known) for found in model.identify(QUERIES[:3])] == [(k, True) for k in studio.KINDS]
    labels = model.segment(studio.pair("rock", "weave")).labels
    assert model.classes_[labels[0, [0, -1]]].tolist() == ["rock", "weave"]
