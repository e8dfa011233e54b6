from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sidelight.features.views import Miniature, Views
from sidelight.retrieval.distances import distance_matrix
from tests.retrieval import toy

DOT = toy.method()
L1 = replace(DOT, metric="l1", close_grey=5.0, close_colour=5.0)


def unit(vectors):
    return (vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)).astype(np.float32)


def random_photos(count, seed, grey_width=16, colour_width=24):
    random = np.random.default_rng(seed)
    return [
        Views(*(unit(random.standard_normal((views, width))) for width in (grey_width, colour_width)))
        for views in random.integers(1, 4, count)
    ]


def nearest_pair(metric, first, second):
    return min(np.abs(a - b).sum() if metric == "l1" else 1 - a @ b for a in first for b in second)


@pytest.mark.parametrize("method", [DOT, L1], ids=["dot", "l1"])
@given(seed=st.integers(0, 1000))
def test_a_distance_is_that_of_the_nearest_pair_of_views(method, seed):
    query, *entries = random_photos(6, seed)
    expected = [
        [nearest_pair(method.metric, getattr(query, kind), getattr(e, kind)) for e in entries]
        for kind in ("colour", "grey")
    ]
    assert distance_matrix(method, [query, Views(query.grey)], entries) == pytest.approx(np.array(expected), abs=1e-5)


@given(seed=st.integers(0, 1000))
def test_a_grey_photo_moves_no_colour_photo_and_never_beats_its_own_original(seed):
    query, *entries = random_photos(8, seed)
    (alone,) = distance_matrix(DOT, [query], entries)
    nearest_by_structure = distance_matrix(DOT, [Views(query.grey)], entries).argmin()
    (mixed,) = distance_matrix(DOT, [query], [*entries, Views(entries[nearest_by_structure].grey)])
    assert np.array_equal(mixed[:-1], alone)
    assert mixed[-1] > alone.min()


def test_unrelated_grey_photos_come_first_no_more_often_than_their_share():
    # In fewer dimensions, chance resemblance is far greater: raw grey distances would nearly always win.
    entries = random_photos(60, 0, grey_width=4, colour_width=64)
    entries[30:] = [Views(entry.grey) for entry in entries[30:]]
    distances = distance_matrix(DOT, random_photos(400, 1, grey_width=4, colour_width=64), entries)
    assert 0.3 < np.mean(distances.argmin(axis=1) >= 30) < 0.58


def test_a_grey_photo_of_the_query_s_surface_comes_first_and_is_close():
    query, *entries = random_photos(30, 0, grey_width=64)
    relit = Views(unit(query.grey + np.random.default_rng(1).normal(0, 0.03, query.grey.shape)))
    (distances,) = distance_matrix(DOT, [query], [*entries, relit])
    assert distances[-1] == distances.min() < DOT.close_colour


def test_distances_stretch_with_a_view_s_size_and_its_photo_s_but_not_for_small_photos():
    query, entry = (Views(photo.grey[:1]) for photo in random_photos(2, 0))

    def distance(query_side, *entry_sides):
        sized = Views(entry.grey.repeat(len(entry_sides), axis=0), sides=np.array(entry_sides))
        return distance_matrix(
            replace(DOT, detail_power=0.1), [replace(query, sides=np.array([query_side]))], [sized]
        ).item()

    assert distance(64, 200, 100) == pytest.approx(1 - (query.grey @ entry.grey.T).item(), abs=1e-5)
    assert distance(200, 200) < distance(200, 3200, 200) < distance(200, 3200) < distance(3200, 3200)
    assert distance(200, 3200) == pytest.approx(distance(3200, 200), abs=1e-5)


def test_a_layout_only_ever_helps_and_takes_off_half_at_most():
    query, entry = random_photos(2, 0)

    def laid_out(views, *layout):
        return replace(views, miniature=Miniature(np.array(layout), np.zeros(3), 1.0, 1.0, np.zeros((32, 32), np.int8)))

    entries = [laid_out(entry, *layout) for layout in ((1, 0), (0.1, 0.99), (-1, 0))]
    plain = distance_matrix(DOT, [query], [entry]).item()
    assert distance_matrix(DOT, [laid_out(query, 1, 0)], entries)[0] == pytest.approx(
        [plain / 2, plain, plain], abs=1e-5
    )
