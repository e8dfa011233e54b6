from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sidelight import Index, read_collection
from sidelight.evaluation import references
from sidelight.evaluation.references import Described, chance_of_nearest, describe_photos, one_reference, top_lit
from sidelight.features.jet.cells import cell_sums
from sidelight.features.signature import statistical
from sidelight.features.views import Views
from sidelight.photo import Photo
from sidelight.retrieval.methods import get_method
from tests import studio
from tests.evaluation.test_trials import photos_of


def chance_by_trying_every_choice(ranked, own):
    places = [np.flatnonzero(ranked == label) for label in set(ranked)]
    return np.mean([ranked[min(choice)] == own for choice in product(*places)])


def on_a_line(places):
    """Photos whose distance is that between their places."""
    views = [Views(np.array([[place]], np.float32)) for place in places]
    return Described("line", get_method("gmrf"), {position: (own, own) for position, own in enumerate(views)})


@given(st.lists(st.integers(0, 3), min_size=1, max_size=12))
def test_p_correct_is_the_mean_over_every_choice_of_references(labels):
    ranked, own = np.array(labels), labels[len(labels) // 2]
    assert chance_of_nearest(ranked, own) == pytest.approx(chance_by_trying_every_choice(ranked, own))


def test_classes_that_lie_apart_score_perfectly():
    ranking = one_reference(photos_of("aaabbb"), on_a_line([0, 1, 2, 10, 11, 12]))
    assert (ranking.correct, ranking.recall) == (1, {3: 1, 4: 1})


def test_a_photo_is_never_its_own_reference():
    assert one_reference(photos_of("abab"), on_a_line([0, 1, 10, 11])).correct == 0.25


def test_a_method_that_tells_nothing_apart_scores_nothing():
    ranking = one_reference(photos_of("aaabbb"), on_a_line(6 * [0]))
    assert ranking.correct == ranking.recall[3] == ranking.trial.right.sum() == 0


def test_classes_of_81_are_recalled_at_the_published_depths_and_a_large_collection_is_sampled(monkeypatch):
    monkeypatch.setattr(references, "MOST_PAIRS", 162 * 20)
    ranking = one_reference(photos_of(81 * "a" + 81 * "b"), on_a_line(range(162)))
    assert (list(ranking.recall), ranking.queries) == ([88, 100], 21)


def test_the_top_lit_protocol_gives_the_answers_of_a_search(lit_folder):
    collection = read_collection(lit_folder)
    photos = photos_of(collection.labels, collection.lights)
    trial = top_lit(photos, describe_photos("gmrf", collection.paths, None, None))
    assert trial.trained.lights.tolist() == 3 * [[0, 0]]
    index = Index("gmrf")
    index.add([collection.paths[position] for position in trial.trained.positions], trial.trained.labels.tolist())
    assert trial.guesses.tolist() == [index.search(collection.paths[p], n=1)[0].name for p in trial.tested.positions]


@pytest.mark.parametrize("size", [(100, 140), (300, 400), (700, 1100)])
def test_one_reading_gives_the_views_of_an_entry_and_of_a_query(size, monkeypatch):
    method, readings = get_method("signature"), []
    photo = Photo(np.tile(studio.photo("rock"), (8, 9, 1))[: size[0], : size[1]].copy())
    monkeypatch.setattr(statistical, "QUERY_STEP", statistical.ENTRY_STEP)  # One reading has one step.
    apart = method.entry_views(photo), method.query_views(photo)
    monkeypatch.setattr(statistical, "cell_sums", lambda *a, **k: readings.append(1) or cell_sums(*a, **k))
    for together, alone in zip(describe_photos("signature", [photo], None, None).rows[0], apart, strict=True):
        assert np.linalg.norm(together.colour - alone.colour, axis=1).max() < 1e-3
        assert np.array_equal(together.sides, alone.sides)
        np.testing.assert_allclose(together.miniature.layout, alone.miniature.layout, atol=1e-4)
    assert len(readings) == 1
