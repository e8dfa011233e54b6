import numpy as np
import pytest

from sidelight.errors import TrainingError
from sidelight.models.labels import check_lights, encode_labels


@pytest.mark.parametrize("labels", [["b", "a", "b"], [10, 9, 10], [2.5, 1.0, 2.5], [True, False, True]])
@pytest.mark.parametrize("container", [list, np.array, lambda labels: np.array(labels, object)])
def test_classes_are_sorted_and_keep_their_type(labels, container):
    classes, indices = encode_labels(container(labels))
    assert indices.tolist() == [1, 0, 1]
    assert classes[indices].tolist() == labels
    assert type(classes[0].item()) is type(labels[0])


@pytest.mark.parametrize("labels", [[], ["a", 1], [None, None], [(1, 2), (3, 4)], [1.0, np.nan], [2**70, 1]])
def test_labels_that_a_file_could_not_give_back_are_refused(labels):
    with pytest.raises(TrainingError):
        encode_labels(labels)


def test_each_photo_needs_one_label():
    with pytest.raises(TrainingError, match="3 photos and 2 labels"):
        encode_labels(["a", "b"], 3)


def test_tilts_wrap_and_a_grazing_light_may_be_measured_a_hair_too_low():
    assert check_lights([(-45, 0), (405, 90.07)], 2).tolist() == [[315, 0], [45, 90]]


@pytest.mark.parametrize("lights", [[0], [(0, 0, 1)], [(0, 45)] * 2, [(np.nan, 45)], [(0, 91)], [(0, -1)], [("a", 1)]])
def test_impossible_lights_are_refused(lights):
    with pytest.raises(TrainingError, match="lights"):
        check_lights(lights, 1)
