import pickle

import numpy as np
import pytest
import sklearn
from PIL import Image
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score, learning_curve
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils import estimator_checks

import sidelight as sl
from tests import studio

CLASSIFIERS = [sl.HemisphereClassifier(), sl.LissajousClassifier("four", slant=60)]
ESTIMATORS = [*CLASSIFIERS, sl.TextureFeatures("gmrf")]
FOLDS = StratifiedKFold(3, shuffle=True, random_state=0)

# The other checks feed an estimator a table of numbers. The tests below ask the same of images.
CHECKS_WITHOUT_DATA = [
    "check_estimator_cloneable",
    "check_estimator_repr",
    "check_estimator_tags_renamed",
    "check_valid_tag_types",
    "check_mixin_order",
    "check_no_attributes_set_in_init",
    "check_do_not_raise_errors_in_init_or_set_params",
    "check_parameters_default_constructible",
    "check_get_params_invariance",
    "check_set_params",
]


@pytest.fixture(scope="module", params=CLASSIFIERS, ids=lambda classifier: type(classifier).__name__)
def fitted(request):
    images, labels, lights = studio.training_set()
    return clone(request.param).fit(images, labels, lights=lights)


@pytest.fixture(scope="module")
def queries():
    return [studio.photo(kind, slant=60) for kind in studio.KINDS]


@pytest.mark.parametrize("check", CHECKS_WITHOUT_DATA)
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_scikit_learns_own_checks_pass(estimator, check):
    assert getattr(estimator_checks, check)(type(estimator).__name__, clone(estimator)) is None


def test_a_classifier_predicts_scores_and_identifies_alike(fitted, queries):
    probabilities, found = fitted.predict_proba(queries), fitted.identify(queries)
    assert is_classifier(fitted)
    assert list(fitted.predict(queries)) == list(fitted.classes_[probabilities.argmax(axis=1)]) == list(studio.KINDS)
    assert fitted.score(queries, studio.KINDS) == 1
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, rtol=1e-5)
    np.testing.assert_allclose(probabilities.max(axis=1), [each.confidence / each.fit for each in found], rtol=1e-5)


def test_an_answer_depends_on_neither_the_batch_nor_the_form_of_the_image(fitted, queries, tmp_path):
    expected = fitted.identify(queries)
    assert fitted.identify(queries[::-1]) == expected[::-1]
    assert fitted.identify(np.stack(queries)) == expected
    assert fitted.identify([studio.save(queries[0], tmp_path / "a.png"), Image.fromarray(queries[1])]) == expected[:2]


def test_no_images_give_no_rows(fitted):
    assert (fitted.predict([]).shape, fitted.predict_proba([]).shape) == ((0,), (0, 3))


def test_a_classifier_survives_pickling_and_a_clone_is_unfitted(fitted, queries):
    assert pickle.loads(pickle.dumps(fitted)).identify(queries) == fitted.identify(queries)
    with pytest.raises(NotFittedError) as raised:
        clone(fitted).predict(queries)
    assert isinstance(raised.value, sl.SidelightError)
    assert not hasattr(clone(fitted), "classes_")


@pytest.mark.parametrize("names", [(30, 10, 20), ("30", "10", "20"), (0.5, 2.0, 1.5)])
@pytest.mark.parametrize("classifier", CLASSIFIERS, ids=repr)
def test_labels_keep_their_type_after_saving(classifier, names, queries, tmp_path):
    images, _, lights = studio.training_set()
    fitted = clone(classifier).fit(images, np.repeat(names, len(studio.RING)).tolist(), lights=lights)
    fitted.save(tmp_path / "model.npz")
    loaded = sl.load_model(tmp_path / "model.npz")
    assert type(loaded) is type(classifier)
    assert loaded.classes_.tolist() == sorted(names)
    assert loaded.predict(queries).tolist() == list(names)
    assert type(loaded.identify(queries)[0].label) is type(names[0])
    assert loaded.identify(queries) == fitted.identify(queries)


@pytest.mark.parametrize(
    "form",
    [np.asarray, lambda pixels: pixels[..., 0], Image.fromarray, lambda _: "rock.png"],
    ids=["colour", "grey", "Pillow", "path"],
)
def test_one_image_is_never_taken_for_a_sequence(fitted, form):
    image = form(studio.photo("rock"))
    for call in (fitted.predict, fitted.predict_proba, sl.TextureFeatures().transform):
        with pytest.raises(sl.SidelightError, match="in a list"):
            call(image)
    with pytest.raises(sl.SidelightError, match="in a list"):
        clone(fitted).fit(image, ["rock"])


def test_a_region_or_a_mask_picks_the_surface_and_segment_finds_both():
    classifier, pair = sl.HemisphereClassifier().fit(*studio.training_set()), studio.pair("rock", "weave")
    right = np.broadcast_to(np.arange(384) >= 192, (192, 384))
    assert classifier.identify([pair], region=(0, 0, 192, 192))[0].label == "rock"
    assert classifier.identify([pair], mask=right)[0].label == "weave"
    assert classifier.classes_[classifier.segment(pair).labels[96, [60, 320]]].tolist() == ["rock", "weave"]


def test_without_lights_the_hemisphere_model_tells_the_class_only(queries):
    images, labels, _ = studio.training_set()
    found = sl.HemisphereClassifier().fit(images, labels).identify(queries)[1]
    assert (found.label, found.tilt, found.slant) == ("rock", None, None)


@pytest.mark.parametrize("routing", [False, True])
def test_each_fold_of_a_grid_search_gets_its_own_lights(routing):
    images, labels, lights = (np.asarray(part)[studio.training_set()[2][:, 1] == 60] for part in studio.training_set())
    with sklearn.config_context(enable_metadata_routing=routing):
        search = GridSearchCV(sl.LissajousClassifier(), {"filters": ["four", "six"]}, cv=FOLDS, error_score="raise")
        assert search.fit(images, labels, lights=lights).best_score_ > 0.9


def test_lights_are_routed_through_a_pipeline_under_cross_validation():
    images, labels, lights = studio.training_set()
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(FunctionTransformer(), sl.HemisphereClassifier())
        assert cross_val_score(pipeline, images, labels, cv=FOLDS, params={"lights": lights}).min() > 0.9
        assert pipeline.fit(images, labels, lights=lights)[-1].identify(images[-1:])[0].tilt is not None


def test_features_feed_any_classifier():
    images, labels, _ = studio.training_set()
    pipeline = make_pipeline(sl.TextureFeatures(), StandardScaler(), KNeighborsClassifier(1))
    assert cross_val_score(pipeline, images, labels, cv=FOLDS).min() > 0.9


def test_features_are_those_of_describe_and_have_names(queries):
    transformer = pickle.loads(pickle.dumps(sl.TextureFeatures("gmrf")))
    rows, names = transformer.fit_transform(queries), transformer.get_feature_names_out()
    np.testing.assert_array_equal(rows, [sl.describe(query, "gmrf") for query in queries])
    assert (len(names), names[0]) == (rows.shape[1], "gmrf0")
    assert transformer.transform([]).shape == (0, len(names))


def test_an_unknown_method_fails_at_fit(queries):
    with pytest.raises(ValueError, match="no method 'sift'"):
        sl.TextureFeatures("sift").fit(queries)


def test_learning_curve_can_add_photos_a_few_at_a_time():
    images = [studio.photo(kind, tilt) for tilt in range(0, 360, 60) for kind in ("rock", "weave")]
    split, model = [(np.arange(8), np.arange(8, 12))], sl.HemisphereClassifier()
    *_, scores = learning_curve(
        model, images, ["rock", "weave"] * 6, cv=split, train_sizes=[4, 8], exploit_incremental_learning=True
    )
    assert scores.tolist() == [[1], [1]]
