from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from sidelight.errors import NoTextureError, OptionError
from sidelight.photo import Photo
from sidelight.retrieval.distances import distance_matrix
from sidelight.retrieval.index import Index, Match
from sidelight.retrieval.methods import describe
from tests.retrieval import toy


@pytest.fixture
def index():
    index = Index("toy")
    index.add([toy.pixels(seed, colour=seed != 4) for seed in range(5)], list("abcde"))
    return index


def test_a_photo_finds_itself_first_and_only_itself_close(index):
    first, *others = index.search(toy.pixels(2))
    assert first == Match("c", pytest.approx(0, abs=2e-6), pytest.approx(1), True)
    assert [match.close for match in others] == 4 * [False]
    assert [match.distance for match in others] == sorted(match.distance for match in others)
    assert index.search(toy.pixels(2), n=2) == [first, others[0]]


def test_colour_and_grey_find_each_other(index):
    assert index.search(toy.pixels(4))[0].name == "e"
    assert index.search(toy.pixels(1, colour=False))[0].name == "b"


def test_ignoring_colour_finds_the_same_structure_in_other_colours(index):
    dyed = toy.pixels(3)[..., [1, 2, 0]]
    assert index.search(dyed, ignore_colour=True)[0] == Match("d", pytest.approx(0, abs=2e-6), pytest.approx(1), True)
    assert index.search(dyed)[0].distance > 0.1


def test_a_region_searches_with_that_part(index):
    assert index.search(np.hstack([toy.pixels(0), toy.pixels(1)]), region=(8, 0, 8, 8))[0].name == "b"


def test_search_gives_the_distances_that_evaluation_uses(index):
    method = toy.method()
    entries = [method.entry_views(Photo(toy.pixels(seed, colour=seed != 4))) for seed in range(5)]
    (expected,) = distance_matrix(method, [method.query_views(Photo(toy.pixels(9)))], entries)
    assert [(m.name, m.distance) for m in index.search(toy.pixels(9))] == sorted(
        zip("abcde", expected, strict=True), key=lambda pair: pair[1]
    )


def test_an_empty_index_finds_nothing():
    assert Index("toy").search(toy.pixels(0)) == []


def test_a_bad_image_adds_nothing_or_is_skipped_without_shifting_names(index):
    images, skipped = [toy.pixels(7), np.zeros((8, 8), np.uint8), toy.pixels(8)], []
    with pytest.raises(NoTextureError):
        index.add(images, list("xyz"))
    assert len(index) == 5
    index.add(images, list("xyz"), on_skip=lambda position, error: skipped.append(position))
    assert (skipped, index.search(toy.pixels(8))[0].name, "y" in index) == ([1], "z", False)


def test_threads_may_add_and_search_at_once():
    index = Index("toy")

    def add_and_find(seed):
        index.add(toy.pixels(seed)[None], [str(seed)])
        return index.search(toy.pixels(seed))[0].name

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(add_and_find, range(40))) == list(map(str, range(40)))


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda index, folder: Index("sift"), "no method 'sift'; choose from signature"),
        (lambda index, folder: Index.open(folder, "../x"), "no method"),
        (lambda index, folder: index.search(toy.pixels(0), n=0), "1 or more"),
        (lambda index, folder: index.add([toy.pixels(0)], ["a", "b"]), "1 images but 2 names"),
        (lambda index, folder: index.add([toy.pixels(0)], "a"), "a name for each image"),
        (lambda index, folder: index.add(folder / "000.bmp", ["a"]), "in a list"),
        (lambda index, folder: index.update(), "no folder"),
        (lambda index, folder: Index.open(folder, "toy").add([], []), "follows its folder"),
    ],
)
def test_misuse_says_what_is_wrong(index, folder, misuse, message):
    with pytest.raises(OptionError, match=message):
        misuse(index, folder)


def test_describe_gives_the_whole_photo_s_vector(folder):
    assert np.array_equal(describe(folder / "002.bmp", "toy"), toy.method().describe(Photo(toy.pixels(2))))
