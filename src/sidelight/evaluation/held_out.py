"""How a trained classifier does under lights, and on pieces, that it has not seen."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sidelight.batch import Images, OnSkip, measure
from sidelight.errors import ImageError, TrainingError
from sidelight.evaluation.tilt_sweep import Energies
from sidelight.evaluation.trials import Photos, Trial
from sidelight.features.papers.filters import FILTER_SETS
from sidelight.io.images import load_photo
from sidelight.models import hemisphere, lissajous
from sidelight.models.hemisphere import Measurement
from sidelight.models.identity.observation import Observation
from sidelight.models.kinds import KINDS, Classifier
from sidelight.models.results import Identification
from sidelight.photo import Photo
from sidelight.runtime.cores import Progress


@dataclass(frozen=True)
class PhotoParts:
    """For each photo, by its position in the collection: the part to train on, and the part to test on."""

    rows: Mapping[int, tuple[Measurement, Observation]]


def measure_wholes(images: Images, progress: Progress | None, on_skip: OnSkip) -> PhotoParts:
    measured = measure(hemisphere.measure_photo, images, progress=progress, on_skip=on_skip)
    return PhotoParts({position: (each, each.whole) for position, each in measured})


def measure_halves(images: Images, progress: Progress | None, on_skip: OnSkip) -> PhotoParts:
    """A photo whose halves are too small or too plain is sound, so it sits this protocol out without being skipped."""
    rows, cause = {}, None
    for position, halves in measure(_halves, images, progress=progress, on_skip=on_skip):
        if isinstance(halves, str):
            cause = halves
        else:
            rows[position] = halves
    if not rows:
        raise TrainingError(f"half a photo is not enough: {cause}")
    return PhotoParts(rows)


def _halves(photo: Photo) -> tuple[Measurement, Observation] | str:
    """Left and right, or top and bottom of an upright photo; or why they cannot be measured."""
    height, width = photo.shape
    across, down = (width // 2, height) if width >= height else (width, height // 2)
    regions = (0, 0, across, down), (width - across, height - down, across, down)
    try:
        first, second = (load_photo(photo, region=region) for region in regions)
        return hemisphere.measure_photo(first), Observation.of(second)
    except ImageError as error:
        return str(error)


def hemisphere_trial(photos: Photos, measured: PhotoParts) -> Trial:
    with _split(photos) as (trained, tested):
        parts = [measured.rows[position][0] for position in trained.positions.tolist()]
        model = hemisphere.fit(parts, trained.labels, trained.lights)

    def identify(model: hemisphere.HemisphereModel, some: Photos) -> list[Identification]:
        return [model.identify_observation(measured.rows[position][1]) for position in some.positions.tolist()]

    return _trial(model, identify, trained, tested)


def lissajous_trial(photos: Photos, energies: Energies) -> Trial:
    bank = replace(energies.bank, names=FILTER_SETS["six"])

    def measured(some: Photos) -> list[lissajous.Measured]:
        pairs = zip(some.positions.tolist(), energies.of(some, bank.names), strict=True)
        return [energies.rows[position]._replace(energies=six) for position, six in pairs]

    with _split(photos) as (trained, tested):
        model = lissajous.fit(bank, measured(trained), trained.labels, trained.angles)

    def identify(model: lissajous.LissajousModel, some: Photos) -> list[Identification]:
        return [model.identify_energies(*each) for each in measured(some)]

    return _trial(model, identify, trained, tested)


def _trial(
    model: Classifier, identify: Callable[[Any, Photos], list[Identification]], trained: Photos, tested: Photos
) -> Trial:
    """Each class in turn also plays the stranger, to the model of the others."""
    trial = Trial.of_answers(model.method, trained, tested, identify(model, tested), model.tilt_period)
    if not trial.has_rivals:
        return trial
    accepted = np.zeros(len(tested), bool)
    for label in np.unique(tested.labels).tolist():
        others, own = KINDS[model.method].package.drop(model, label), tested.labels == label
        accepted[own] = [answer.known for answer in identify(others, tested[own])]
    return replace(trial, strangers_accepted=accepted)


@contextmanager
def _split(photos: Photos) -> Iterator[tuple[Photos, Photos]]:
    """The photos to train on and to test. A model's complaint is about the first of these, so it is made to say so."""
    training, unit = photos.alternate(), "photo" if photos.lights is None else "light"
    if photos.lights is None and len(set(photos.labels)) == 1:
        raise TrainingError("it needs two classes, each in a subfolder, or the light of each photo")
    if training.all():
        raise TrainingError(f"it needs a class with two {unit}s")
    try:
        yield photos[training], photos[~training]
    except TrainingError as error:
        raise TrainingError(f"with every other {unit} held out, {error}") from error
