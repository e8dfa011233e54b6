from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sidelight.models.identity.calibrator import shipped_calibrator

CLASSES = shipped_calibrator("classes")


@given(st.integers(32**2, 4000**2), st.floats(0, 1), st.integers(1, 500))
def test_a_limit_widens_with_spread_and_narrows_with_area_and_photos(area, spread, photos):
    limit = CLASSES.limit(area, spread, photos)
    assert 0 < limit <= CLASSES.limit(area, spread + 0.1, photos) <= 1
    assert max(CLASSES.limit(2 * area, spread, photos), CLASSES.limit(area, spread, photos + 1)) <= limit


@pytest.mark.parametrize("distance", ["classes", "search"])
def test_nearer_rivals_narrow_a_limit_but_never_close_it(distance):
    narrowing = shipped_calibrator(distance).narrowing(np.linspace(-1, 10, 100))
    assert (np.diff(narrowing) >= 0).all()
    assert 0.4 < narrowing[0] < narrowing[-1] == 1


def test_a_photo_at_the_limit_is_as_likely_known_as_not_and_a_small_one_is_weaker_evidence():
    probability = CLASSES.probability
    assert probability(1) == pytest.approx(0.5, abs=1e-5) == probability(1, 32**2)
    assert probability(np.inf) == 0 < probability(2) < probability(2, 32**2) < probability(0.5, 32**2)
    assert probability(0.5, 32**2) < probability(0.5) < probability(0) == pytest.approx(1)


def test_the_fit_finds_the_coefficients_that_made_its_trials():
    pytest.importorskip("torch")
    from training.calibrator import Trial, fit

    random, truth = np.random.default_rng(0), replace(CLASSES, spread_share=0.3, steepness=6.0)
    distances, spreads, chances = random.uniform(0, [[1], [0.5], [1]], (3, 5000))
    novelties = distances / truth.limit(200**2, spreads, 5)
    trials = [
        Trial(chance < truth.probability(novelty), distance, 9, 200**2, spread, 5)
        for distance, spread, novelty, chance in zip(distances, spreads, novelties, chances, strict=True)
    ]
    found = fit(trials, CLASSES, ["spread_share", "steepness"], (1, 1))
    assert (found.spread_share, found.steepness) == pytest.approx((0.3, 6), rel=0.1)
