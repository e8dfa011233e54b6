from dataclasses import replace

import numpy as np
import pytest

import sidelight as sl
from sidelight.retrieval.closeness import close_limit, similarity
from tests import studio
from tests.retrieval import toy


def test_similarity_is_one_at_no_distance_and_a_half_at_the_limit_of_close():
    assert [similarity(distance, limit=0.4) for distance in (0, 0.4, 0.8, 1e6)] == [1, 0.5, 0.0625, 0]


def test_a_result_that_barely_beats_its_rivals_is_not_close():
    clear, crowded = (close_limit(toy.method(), 0.3, np.array([0.3, *[rival] * 5])) for rival in (0.9, 0.32))
    assert crowded < 0.3 < clear


def test_the_papers_methods_keep_their_own_limit():
    assert close_limit(replace(toy.method(), metric="l1"), 5.0, np.array([3.0, 3.1, 3.2])) == 5


@pytest.fixture(scope="module")
def index():
    index = sl.Index()
    index.add([studio.photo(kind) for kind in (*studio.KINDS, *["rock"] * 5)], [*studio.KINDS, *["rock"] * 5])
    return index


def test_many_photos_of_one_surface_do_not_crowd_each_other_out(index):
    assert [match.name for match in index.search(studio.photo("rock")[8:, 8:]) if match.close] == ["rock"] * 6


def test_a_result_does_not_depend_on_how_many_are_asked_for(index):
    assert index.search(studio.photo("weave")[8:], n=1) == index.search(studio.photo("weave")[8:], n=8)[:1]
