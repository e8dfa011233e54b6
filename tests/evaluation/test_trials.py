import numpy as np

from sidelight.evaluation.trials import Photos, Trial
from sidelight.models.results import Identification


def photos_of(labels, lights=None):
    return Photos(np.arange(len(labels)), np.array(list(labels)), None if lights is None else np.array(lights, float))


def told(tilts, period):
    photos = photos_of("a" * len(tilts), len(tilts) * [(350, 45)])
    answers = [Identification("a", tilt, None, None, 1.0, True) for tilt in tilts]
    return Trial.of_answers("method", photos, photos, answers, period)


def test_photos_alternate_within_each_class():
    assert photos_of("aabab").alternate().tolist() == [True, False, True, True, False]


def test_repeated_shots_of_one_light_are_never_on_both_sides():
    lights = [(90, 45), (90, 45), (0, 45), (0, 45), (180, 45), (90, 45)]
    assert photos_of("aaaaaa", lights).alternate().tolist() == [True, True, False, False, True, True]


def test_tilt_error_goes_the_short_way_round_and_a_withheld_tilt_counts_as_90():
    assert told([10, 170, None], 360).tilt_errors.tolist() == [20, 180, 90]
    assert told([10, 170, None], 180).tilt_errors.tolist() == [20, 0, 90]


def test_a_model_that_tells_no_slant_has_no_slant_error():
    assert told([10], 360).slant_errors is None
