import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.kernel_ridge import KernelRidge

from sidelight.batch import prepare
from sidelight.features.scales import LEVELS
from sidelight.features.statistics import NAMES, orders, turned
from sidelight.models.identity.embedding import shipped_embedding
from sidelight.models.identity.extent import LEAST_VARIANCE, Extent
from sidelight.models.identity.neighbours import RIDGE, WIDTH, class_scores
from sidelight.models.identity.observation import Observation
from tests.models.rendered import photo, trained


@pytest.fixture(scope="module")
def observation():
    return Observation.of(prepare(photo("knit")))


@given(turn=st.floats(0, 360))
def test_no_turn_changes_the_embedding(observation, turn):
    statistics, embed = observation.pyramid[:LEVELS], shipped_embedding()
    assert np.square(embed(turned(statistics, orders(NAMES), turn)) - embed(statistics)).sum() < 1e-3


@given(st.integers(0, 99))
def test_class_scores_are_those_of_kernel_ridge_regression(seed):
    random = np.random.default_rng(seed)
    vectors, query, owners = random.normal(size=(30, 4)), random.normal(size=(3, 4)), np.arange(30) % 3
    ridge = KernelRidge(alpha=RIDGE, kernel="rbf", gamma=1 / WIDTH).fit(vectors, np.eye(3)[owners])
    np.testing.assert_allclose(class_scores(query, vectors, owners), ridge.predict(query).mean(axis=0), atol=1e-8)


@given(st.integers(0, 99))
def test_an_extent_gives_the_mahalanobis_distance_from_each_reduction(seed):
    random = np.random.default_rng(seed)
    vectors, query = (0.1 * random.standard_normal(shape, np.float32) for shape in ((5, 3, 16), (1, 3, 16)))
    deviations = (vectors - vectors.mean(axis=0)).reshape(15, 16)
    precision = np.linalg.inv(np.eye(16) + deviations.T @ deviations / 15 / LEAST_VARIANCE)
    expected = [[(own - mean) @ precision @ (own - mean) for mean in vectors.mean(axis=0)] for own in query[0]]
    np.testing.assert_allclose(Extent.of(vectors).distances(query)[0], expected, rtol=1e-3)


def test_a_novelty_does_not_depend_on_the_other_classes(observation):
    alone, among = trained(("knit",)).recogniser, trained().recogniser
    novelties = [each.compare(each.query(observation), k).novelty for each, k in ((alone, 0), (among, 1))]
    assert novelties[0] == pytest.approx(novelties[1], rel=1e-3)
