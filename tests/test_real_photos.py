"""Floors for classifying and searching real photos, a little under what the benchmarks measure."""

import numpy as np
import pytest

import sidelight as sl
from benchmarks import datasets, search, splits
from benchmarks.classification import Answers, alternate, fitted, percent

pytestmark = pytest.mark.usefixtures("data")


def test_other_pieces_are_named_and_seldom_known_wrongly():
    trained, tested = next(splits.other_pieces(1))
    answers = Answers(fitted(trained), tested)
    assert answers.right() > 76
    assert percent(answers.known & ~answers.correct) < 6.5


def test_tiles_are_named_with_their_light():
    answers = alternate(datasets.realrti_tiles())
    assert answers.right() > 99.3
    assert answers.tilt_error() < 3.2


def test_strangers_among_like_classes_are_refused():
    trained, tested = datasets.curet().alternate()
    seen = np.unique(trained.labels)[::2]
    model, own = fitted(trained.select(np.isin(trained.labels, seen))), np.isin(tested.labels, seen)
    known = Answers(model, tested).known
    assert percent(known[own]) > 96
    assert percent(known[~own]) < 6


def test_a_surface_is_found_from_one_photo_and_an_absent_one_is_seldom_close():
    right, absent = search.one_of_each("signature", datasets.curet())
    assert datasets.one_reference("signature", datasets.curet()) > 88
    assert right > 67
    assert absent < 5.5


def test_groups_seldom_join_two_materials():
    photos, index = datasets.curet(), sl.Index()
    index.add(photos.images, photos.labels)
    groups = index.groups()
    assert len(groups) < 60
    assert sum(max(map(group.count, group)) for group in groups) > 0.97 * len(photos)


def test_walls_stay_close_when_turned():
    assert search.still_close_when_turned(sl.Index(), datasets.walls(4)) >= 95
