"""From photos, labels and lights to a model: summarise each class by itself, then combine the summaries."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sidelight.arrays import Floats, Ints
from sidelight.batch import Images, OnSkip, measure
from sidelight.errors import TrainingError
from sidelight.models import stacks
from sidelight.models.hemisphere.lighting.axes import Axes, shipped_axes
from sidelight.models.hemisphere.lighting.coverage import FEWEST_TILTS, has_enough_tilts
from sidelight.models.hemisphere.lighting.fitting import FEWEST_PHOTOS, fit_responses
from sidelight.models.hemisphere.lighting.light_model import LightModel, Responses
from sidelight.models.hemisphere.measurement import Measurement, measure_photo
from sidelight.models.hemisphere.model import HemisphereModel
from sidelight.models.identity import recogniser
from sidelight.models.identity.embedding import Embedding, shipped_embedding
from sidelight.models.identity.lookalikes import advise, find_rivals
from sidelight.models.identity.observation import MemoryBank
from sidelight.models.identity.recogniser import Appearance, Recogniser
from sidelight.models.labels import RETRAIN, Enrolment, Labels, check_lights, without
from sidelight.models.results import STRICTNESS, check_strictness
from sidelight.runtime.cores import Progress
from sidelight.wording import listed, printable

logger = logging.getLogger(__name__)


class ResponseSummary(NamedTuple):
    """One class. It depends on no other, so a model can take in more, or let some go, without the old photos."""

    appearance: Appearance
    responses: Responses


def train(
    images: Images,
    labels: Iterable[Any],
    lights: ArrayLike | None = None,
    *,
    base: HemisphereModel | None = None,
    deep: bool = False,
    strictness: float = STRICTNESS,
    progress: Progress | None = None,
    on_skip: OnSkip | None = None,
) -> HemisphereModel:
    """Fit a model to photos, with their (n, 2) tilts and slants if those are known, or add them to a `base` model."""
    check_strictness(strictness)
    if base is not None:
        _require_extensible(base, deep)
    enrolment = Enrolment.of(labels, len(images), None if base is None else base.classes)
    angles = None if lights is None else check_lights(lights, len(images))
    embedding = shipped_embedding(deep=deep) if base is None else base.recogniser.embedding
    measured = dict(measure(partial(measure_photo, embedding=embedding), images, progress=progress, on_skip=on_skip))
    kept = np.array(list(measured), int)
    model = _fit(
        list(measured.values()), enrolment.of_photos(kept), None if angles is None else angles[kept], embedding, base
    )
    _advise(model)
    return replace(model, strictness=strictness)


def fit(measurements: Sequence[Measurement], labels: Iterable[Any], lights: ArrayLike | None = None) -> HemisphereModel:
    """Fit a model to what `measure_photo` kept of each photo."""
    angles = None if lights is None else check_lights(lights, len(measurements))
    return _fit(measurements, Enrolment.of(labels, len(measurements)), angles, shipped_embedding(), None)


def drop(model: HemisphereModel, label: Any) -> HemisphereModel:
    """The model without one class, just as if it had never been trained."""
    kept = without(model.classes, label)
    summaries = [_summary_in(model, k) for k in kept.tolist()]
    smaller = combine(model.classes[kept], summaries, model.recogniser, model.lighting.axes)
    return replace(smaller, strictness=model.strictness, migrated=model.migrated)


def summarise(
    photos: Sequence[Measurement],
    lights: Floats | None,
    embedding: Embedding,
    axes: Axes,
    earlier: ResponseSummary | None = None,
) -> ResponseSummary:
    """One class's photos and their (n, 2) lights, added to any `earlier` summary of it."""
    memory = MemoryBank.of([photo.whole for photo in photos], lights)
    if earlier is not None:
        memory = stacks.join([earlier.appearance.memory, memory])
    responses = fit_responses(memory, photos, axes, None if earlier is None else earlier.responses)
    return ResponseSummary(recogniser.summarise(memory, embedding), responses)


def combine(classes: Labels, summaries: Sequence[ResponseSummary], like: Recogniser, axes: Axes) -> HemisphereModel:
    """The model of some classes, with the weights and the thresholds of a recogniser."""
    appearance, responses = map(stacks.join, zip(*summaries, strict=True))
    return HemisphereModel.of(classes, replace(like, appearance=appearance), LightModel(axes, responses))


def _fit(
    photos: Sequence[Measurement],
    enrolment: Enrolment,
    lights: Floats | None,
    embedding: Embedding,
    base: HemisphereModel | None,
) -> HemisphereModel:
    _require_photos(enrolment)
    axes = shipped_axes() if base is None else base.lighting.axes

    def summary(rows: Ints, earlier: int | None) -> ResponseSummary:
        before = None if base is None or earlier is None else _summary_in(base, earlier)
        if before is not None:
            rows = before.appearance.unseen([photos[row].whole for row in rows.tolist()], rows)
            if not len(rows):
                return before
        own_lights = None if lights is None else lights[rows]
        return summarise([photos[row] for row in rows.tolist()], own_lights, embedding, axes, before)

    summaries = [summary(rows, earlier) for rows, earlier in enrolment.members()]
    like = Recogniser(embedding, summaries[0].appearance) if base is None else base.recogniser
    return combine(enrolment.classes, summaries, like, axes)


def _summary_in(model: HemisphereModel, k: int) -> ResponseSummary:
    return ResponseSummary(
        model.recogniser.appearance.of_class(k), stacks.take(model.lighting.responses, slice(k, k + 1))
    )


def _require_extensible(base: HemisphereModel, deep: bool) -> None:
    if base.migrated:
        raise TrainingError(RETRAIN)
    if deep and not base.options["deep"]:
        raise TrainingError("the model was not trained deep, and cannot become so; retrain it from all its photos")


def _require_photos(enrolment: Enrolment) -> None:
    for label, (rows, earlier) in zip(enrolment.classes, enrolment.members(), strict=True):
        if earlier is None and not len(rows):
            raise TrainingError(f"every class needs a usable photo, and {printable(str(label))} has 0")


def _advise(model: HemisphereModel) -> None:
    photos = map(model.recogniser.appearance.memory_of, range(len(model.classes)))
    lone = model.recogniser.appearance.counts < FEWEST_PHOTOS
    if lone.any():
        logger.warning(f"The model will give no angles for {listed(model.classes[lone])}: one photo cannot show them.")
    one_sided = ~lone & [own.lit.any() and not has_enough_tilts(own.lights[own.lit]) for own in photos]
    if one_sided.any():
        logger.warning(
            f"The model will give no tilt for {listed(model.classes[one_sided])}: "
            f"that needs lights from at least {FEWEST_TILTS} sides."
        )
    for grades in model.shades.grades():
        logger.warning(
            f"Only lightness parts {listed(model.classes[grades])}, so the model uses it for them. "
            "Keep the lamp and the exposure as they were in training."
        )
    rivals = [pair for pair in find_rivals(model.recogniser) if not model.shades.parts(pair.first, pair.second)]
    advise(model.classes, model.recogniser, rivals)
