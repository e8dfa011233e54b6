"""The fast misfits against a slow twin that builds and inverts the whole covariance."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sidelight.batch import prepare
from sidelight.features.statistics import NAMES, at_levels, orders, turned
from sidelight.models.hemisphere.measurement import LEVELS, read_photo
from sidelight.models.hemisphere.noise import SAME_PIECE, TURNED_PIECE, principal_factors
from sidelight.models.hemisphere.poses import Lights, Turns, candidates
from sidelight.models.hemisphere.response import light_terms
from tests.models.rendered import photo, trained

ANGLES = st.floats(0, 360)


def slow_misfit(form, whitened, area, index, shares, light, turn):
    responses, variances, factors = (part[0].astype(float) for part in form.expected(np.array([index]), shares, area))
    covariance = np.diag(variances) + factors.T @ factors
    error = turned(whitened.astype(float), form.axes.order, -turn) - light_terms(np.array(light)) @ responses
    return error @ np.linalg.solve(covariance, error), np.linalg.slogdet(covariance)[1]


@pytest.fixture(scope="module")
def reading():
    return read_photo(prepare(photo("knit")[:100]))


@given(
    index=st.integers(0, 4),
    shares=st.sampled_from([SAME_PIECE, TURNED_PIECE]),
    tilt=ANGLES,
    slant=st.floats(0, 75),
    turn=ANGLES,
)
def test_the_quadratic_form_is_the_mahalanobis_distance(reading, index, shares, tilt, slant, turn):
    form = trained().colour
    whitened = form.axes.whiten(reading.values)
    (candidate,) = candidates(form, whitened, reading.area, np.array([index]), shares)
    misfit = candidate.misfits(Lights.grid(np.array([slant]), np.array([tilt])), Turns.of(np.array([turn]))).item()
    expected = slow_misfit(form, whitened, reading.area, index, shares, (tilt, slant), turn)
    assert (misfit, candidate.log_determinant) == pytest.approx(expected, rel=1e-3, abs=0.01)


@given(turn=ANGLES)
def test_whitened_statistics_turn_as_the_statistics_do(reading, turn):
    axes, every_order = trained().colour.axes, orders(at_levels(NAMES, range(LEVELS)))
    expected = turned(axes.whiten(reading.values), axes.order, turn)
    np.testing.assert_allclose(
        axes.whiten(turned(reading.values, every_order, turn)), expected, atol=1e-3 * np.abs(expected).max()
    )


def test_a_sketch_is_blind_to_turns_and_likes_its_own_class_best(reading):
    form = trained().grey
    costs = form.sketches.costs(turned(form.axes.whiten(reading.values), form.axes.order, [0, 77]))
    np.testing.assert_allclose(costs[0], costs[1], rtol=1e-4)
    assert trained().classes[costs[0].argmin()] == "knit"


def test_principal_factors_hold_the_largest_second_moments():
    random = np.random.default_rng(0)
    rows = (random.normal(size=(200, 3)) @ random.normal(size=(3, 40))).astype(np.float32)
    factors = principal_factors(rows + 0.01 * random.standard_normal(rows.shape, np.float32), 3)
    np.testing.assert_allclose(factors.T @ factors, rows.T @ rows / len(rows), atol=0.03)
