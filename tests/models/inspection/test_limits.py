import numpy as np
import pytest

from sidelight.models.inspection.memory_bank import coreset, hold_out, residuals
from sidelight.models.inspection.tail import Tail, oddness


@pytest.mark.parametrize("photos", [1, 4, 20])
@pytest.mark.parametrize("tested_windows", [400, 6400])
def test_about_the_asked_share_of_good_photos_passes_the_limit_at_any_area(photos, tested_windows):
    """Evidence with an exponential tail, whose peak has a deviation of 1.28 times its scale."""
    rng = np.random.default_rng(photos)
    fits = [Tail.fit(rng.exponential(0.1, (photos, 1, 400)), [400] * photos, np.array([0.128])) for _ in range(150)]
    limits = np.array([tail.limits(tested_windows, 0.05)[0] for tail in fits])
    chances = 1 - (1 - np.exp(-limits / 0.1)) ** tested_windows
    assert 0.02 < chances.mean() < 0.1


def test_the_coreset_takes_one_point_from_each_cluster_first():
    points = np.repeat(np.eye(5, dtype=np.float32), 20, axis=0) + np.random.default_rng(0).normal(0, 0.01, (100, 5))
    assert sorted(coreset(points, 5) // 20) == [0, 1, 2, 3, 4]


def test_a_residual_is_from_the_nearest_of_the_bank_that_is_not_barred():
    rng = np.random.default_rng(0)
    points, bank, barred = rng.normal(size=(1500, 4)), rng.normal(size=(9, 4)), rng.random((1500, 9)) < 0.3
    distances = np.where(barred, np.inf, np.linalg.norm(points[:, None] - bank, axis=2))
    assert np.allclose(residuals(points, bank, barred), points - bank[distances.argmin(axis=1)])


@pytest.mark.parametrize("photos", [1, 2, 9])
def test_no_held_out_window_is_explained_by_itself(photos):
    points = list(np.random.default_rng(0).normal(size=(photos, 36, 6)))
    _, held_out = hold_out(points, [np.argwhere(np.ones((6, 6)))] * photos, range(photos), 500)
    assert len(held_out) == photos
    assert min(np.linalg.norm(residuals(*arguments), axis=1).min() for arguments in held_out) > 0.1


def test_photos_of_one_piece_never_explain_each_other():
    pieces = np.random.default_rng(0).normal(size=(5, 36, 6))
    _, held_out = hold_out(list(pieces.repeat(3, axis=0)), [None] * 15, np.arange(15) // 3, 500)
    assert min(np.linalg.norm(residuals(*arguments), axis=1).min() for arguments in held_out) > 0.1


def test_two_strays_do_not_hide_each_other():
    peaks = np.random.default_rng(0).normal(0, 0.1, (10, 1)) + np.array([[2], [2], *[[0]] * 8])
    assert (oddness(peaks, np.array([0.1])) > 3).tolist() == [True] * 2 + [False] * 8
