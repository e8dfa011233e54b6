"""The class at each pixel of a photo."""

import numpy as np

from sidelight.errors import OptionError
from sidelight.features.cells import cell_sums
from sidelight.features.sample import require_size
from sidelight.models.hemisphere import HemisphereModel
from sidelight.models.hemisphere.matching import match
from sidelight.models.hemisphere.measurement import SMALLEST_SIDE, Reading
from sidelight.models.results import Segmentation
from sidelight.models.storage import Model
from sidelight.photo import Photo


def segment(model: Model, photo: Photo) -> Segmentation:
    """Label each block of the photo by itself."""
    if not isinstance(model, HemisphereModel):
        raise OptionError("segmenting needs a hemisphere model; train one with the default method")
    require_size(photo, SMALLEST_SIDE, "segmenting")
    sums, form = cell_sums(photo, cell=64), model.form_for(photo.has_colour)
    found = [[match(form, Reading.of_sums(block, photo.has_colour)) for block in row] for row in sums]
    rows, columns = (np.arange(length) // 64 for length in photo.shape)
    labels, confidence, known = (
        np.array([[take(block) for block in row] for row in found])[np.ix_(rows, columns)]
        for take in (lambda m: m.best, lambda m: m.probabilities.max(), lambda m: m.known)
    )
    return Segmentation(labels, confidence, known, found[0][0].angles.tilt, found[0][0].angles.slant)
