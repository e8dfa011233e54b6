"""The fast distances against a slow twin that builds and inverts the whole covariance."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sidelight.batch import prepare
from sidelight.features.statistics import NAMES, orders, turned
from sidelight.models.hemisphere.lighting.noise import SAME_PIECE, TURNED_PIECE
from sidelight.models.hemisphere.lighting.poses import Lights, Turns, candidates
from sidelight.models.hemisphere.lighting.response import light_terms
from sidelight.models.identity.observation import Observation
from tests.models.rendered import photo, trained

ANGLES = st.floats(0, 360)


def slow_distance(lighting, whitened, area, index, shares, light, turn):
    responses, variances, factors = (
        part[0].astype(float) for part in lighting.expected(np.array([index]), shares, area)
    )
    covariance = np.diag(variances) + factors.T @ factors
    error = turned(whitened.astype(float), lighting.axes.order, -turn) - light_terms(np.array(light)) @ responses
    return error @ np.linalg.solve(covariance, error), np.linalg.slogdet(covariance)[1]


@pytest.fixture(scope="module")
def observation():
    return Observation.of(prepare(photo("knit")[:100]))


@given(
    index=st.integers(0, 4),
    shares=st.sampled_from([SAME_PIECE, TURNED_PIECE]),
    tilt=ANGLES,
    slant=st.floats(0, 75),
    turn=ANGLES,
)
def test_the_quadratic_form_is_the_mahalanobis_distance(observation, index, shares, tilt, slant, turn):
    lighting = trained().lighting
    whitened = lighting.axes.whiten(observation.pyramid)
    (candidate,) = candidates(lighting, whitened, observation.area, np.array([index]), shares)
    distance = candidate.distances(Lights.grid(np.array([slant]), np.array([tilt])), Turns.of(np.array([turn]))).item()
    expected = slow_distance(lighting, whitened, observation.area, index, shares, (tilt, slant), turn)
    assert (distance, candidate.log_determinant) == pytest.approx(expected, rel=1e-3, abs=0.01)


@given(turn=ANGLES)
def test_whitened_statistics_turn_as_the_statistics_do(observation, turn):
    axes, every_order = trained().lighting.axes, orders(NAMES)
    expected = turned(axes.whiten(observation.pyramid), axes.order, turn)
    np.testing.assert_allclose(
        axes.whiten(turned(observation.pyramid, every_order, turn)), expected, atol=1e-3 * np.abs(expected).max()
    )


def test_a_marginal_is_blind_to_turns_and_likes_its_own_class_best(observation):
    lighting = trained().lighting
    costs = lighting.responses.marginals.costs(
        turned(lighting.axes.whiten(observation.pyramid), lighting.axes.order, [0, 77])[:, : lighting.axes.invariants]
    ).T
    np.testing.assert_allclose(costs[0], costs[1], rtol=1e-4)
    assert trained().classes[costs[0].argmin()] == "knit"


@pytest.mark.parametrize("zoom", [-1, -0.5, 0.5, 1])
def test_at_another_distance_the_finest_level_of_training_counts_for_nothing(observation, zoom):
    axes = trained().lighting.axes
    centred = axes.centred(observation.pyramid, zoom)
    disturbed = centred + 0.1 * np.char.endswith(axes.names, "@0")
    expected = axes.whiten(observation.pyramid, zoom)
    np.testing.assert_allclose(axes.without_finest(disturbed @ axes.matrix), expected, atol=0.01)
