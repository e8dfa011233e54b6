"""From photos, labels and lights to a Lissajous model."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from statistics import median_low
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sidelight.arrays import Floats
from sidelight.batch import Images, OnSkip, image_list, measure
from sidelight.errors import TooSmallError, TrainingError
from sidelight.features.papers.energies import FilterBank
from sidelight.features.papers.filters import Filters, filter_names
from sidelight.models import stacks
from sidelight.models.identity import recogniser
from sidelight.models.identity.embedding import Embedding, shipped_embedding
from sidelight.models.identity.lookalikes import advise, find_rivals
from sidelight.models.identity.observation import MemoryBank, Observation
from sidelight.models.identity.recogniser import Appearance, Recogniser
from sidelight.models.labels import RETRAIN, Enrolment, Labels, check_lights, without
from sidelight.models.lissajous.ellipses import Ellipses
from sidelight.models.lissajous.model import KeptPhotos, LissajousModel
from sidelight.models.lissajous.rings import at_slant, notice_several_slants, require_three_tilts
from sidelight.models.lissajous.sinusoids import Sinusoids, fit_sinusoids
from sidelight.models.results import STRICTNESS, check_strictness
from sidelight.photo import Photo
from sidelight.runtime.cores import Progress


class Measured(NamedTuple):
    """One photo."""

    energies: Floats
    observation: Observation


class EllipseSummary(NamedTuple):
    """One class. It depends on no other."""

    sinusoids: Sinusoids
    energies: Floats
    appearance: Appearance


def train(
    images: Images,
    labels: Iterable[Any],
    lights: ArrayLike | None,
    *,
    base: LissajousModel | None = None,
    filters: Filters = "six",
    normalise: bool = True,
    slant: float | None = None,
    strictness: float = STRICTNESS,
    progress: Progress | None = None,
    on_skip: OnSkip | None = None,
) -> LissajousModel:
    """Fit a model to photos with (n, 2) tilts and slants, or add them to a `base` model.

    Given a `slant`, it uses only the photos lit from near it.
    """
    check_strictness(strictness)
    if lights is None:
        raise TrainingError("the Lissajous model needs the light of every photo; the hemisphere model can do without")
    if base is not None and base.photos is None:
        raise TrainingError(RETRAIN)
    names, images = filter_names(filters), image_list(images)
    if base is not None and (names, normalise) != (base.bank.names, base.bank.normalise):
        raise TrainingError("the model was trained with other filters; to change them, retrain it from all its photos")
    lights = check_lights(lights, len(images))
    chosen = np.arange(len(images)) if slant is None else at_slant(lights[:, 1], slant)
    enrolment = Enrolment.of(labels, len(images), base.classes if base else None).of_photos(chosen)
    require_three_tilts(enrolment, lights[chosen], slant)  # Before any photo is read.
    images, skip = [images[i] for i in chosen], _renumbered(on_skip, chosen.tolist())
    if base is None:
        bank, measured = measure_photos(images, names, normalise=normalise, progress=progress, on_skip=skip)
    else:
        bank, measured = base.bank, dict(measure(partial(_measure, base.bank), images, progress=progress, on_skip=skip))
    kept = np.array(list(measured), int)
    model = _fit(bank, list(measured.values()), enrolment.of_photos(kept), lights[chosen[kept]], base)
    _advise(model)
    return replace(model, strictness=strictness)


def measure_photos(
    images: Images,
    filters: Filters = "six",
    *,
    normalise: bool = True,
    progress: Progress | None = None,
    on_skip: OnSkip | None = None,
) -> tuple[FilterBank, dict[int, Measured]]:
    """The bank at the photos' median width, and what it measures of each usable photo, by position."""
    names, images = filter_names(filters), image_list(images)

    def at_own_width(photo: Photo) -> tuple[int, Measured | None]:
        with suppress(TooSmallError):  # It may yet do at the median width.
            return photo.shape[1], _measure(FilterBank(names, photo.shape[1], normalise), photo)
        return photo.shape[1], None

    # The median is known only after every photo has been read. Most often all have that width, and are read once.
    first = dict(measure(at_own_width, images, progress=progress, on_skip=on_skip))
    bank = FilterBank(names, median_low([width for width, _ in first.values()] or [1]), bool(normalise))
    measured = {position: row for position, (width, row) in first.items() if width == bank.width and row is not None}
    others = [position for position in first if position not in measured]
    again = measure(partial(_measure, bank), [images[i] for i in others], on_skip=_renumbered(on_skip, others))
    measured |= {others[position]: row for position, row in again}
    if not measured:
        raise TrainingError("none of the photos can be used")
    return bank, dict(sorted(measured.items()))


def fit(bank: FilterBank, photos: Sequence[Measured], labels: Iterable[Any], lights: ArrayLike) -> LissajousModel:
    """Fit a model to photos that `bank` has measured."""
    return _fit(bank, photos, Enrolment.of(labels, len(photos)), check_lights(lights, len(photos)), None)


def fit_ellipses(bank: FilterBank, energies: Floats, labels: Iterable[Any], lights: ArrayLike) -> LissajousModel:
    """The paper's model alone, from (n, n_filters) energies."""
    enrolment, lights = Enrolment.of(labels, len(energies)), check_lights(lights, len(energies))
    require_three_tilts(enrolment, lights)
    return _of_sinusoids(
        bank, enrolment.classes, [fit_sinusoids(energies[rows], lights[rows]) for rows, _ in enrolment.members()]
    )


def drop(model: LissajousModel, label: Any) -> LissajousModel:
    """The model without one class, just as if it had never been trained."""
    kept, photos = without(model.classes, label), model.photos
    if photos is not None:
        photos = _joined([_summary_in(model, photos, k) for k in kept.tolist()], photos.recogniser)
    ellipses = stacks.take(model.ellipses, kept)
    return replace(
        model, classes=model.classes[kept], ellipses=ellipses, directional=model.directional[kept], photos=photos
    )


def summarise(
    photos: Sequence[Measured], lights: Floats, embedding: Embedding, earlier: EllipseSummary | None = None
) -> EllipseSummary:
    """One class's photos and their (n, 2) lights, added to any `earlier` summary of it."""
    energies = np.array([photo.energies for photo in photos])
    memory = MemoryBank.of([photo.observation for photo in photos], lights)
    if earlier is not None:
        energies = np.concatenate([earlier.energies, energies])
        memory = stacks.join([earlier.appearance.memory, memory])
    return EllipseSummary(fit_sinusoids(energies, memory.lights), energies, recogniser.summarise(memory, embedding))


def combine(bank: FilterBank, classes: Labels, summaries: Sequence[EllipseSummary], like: Recogniser) -> LissajousModel:
    """The model of some classes, with the weights and the thresholds of a recogniser."""
    model = _of_sinusoids(bank, classes, [summary.sinusoids for summary in summaries])
    return replace(model, photos=_joined(summaries, like))


def _fit(
    bank: FilterBank, photos: Sequence[Measured], enrolment: Enrolment, lights: Floats, base: LissajousModel | None
) -> LissajousModel:
    require_three_tilts(enrolment, lights)
    kept = base and base.photos
    embedding = kept.recogniser.embedding if kept else shipped_embedding()
    summaries = []
    for rows, earlier in enrolment.members():
        before = _summary_in(base, kept, earlier) if base and kept and earlier is not None else None
        if before is not None:
            rows = before.appearance.unseen([photos[row].observation for row in rows.tolist()], rows)
        new = [photos[row] for row in rows.tolist()]
        summaries.append(before if before and not new else summarise(new, lights[rows], embedding, before))
    like = kept.recogniser if kept else Recogniser(embedding, summaries[0].appearance)
    return combine(bank, enrolment.classes, summaries, like)


def _measure(bank: FilterBank, photo: Photo) -> Measured:
    return Measured(bank.energies(photo), Observation.of(photo))


def _of_sinusoids(bank: FilterBank, classes: Labels, sinusoids: Sequence[Sinusoids]) -> LissajousModel:
    coefficients, variance, directional = map(np.array, zip(*sinusoids, strict=True))
    return LissajousModel(classes, bank, Ellipses(coefficients, variance), directional)


def _joined(summaries: Sequence[EllipseSummary], like: Recogniser) -> KeptPhotos:
    _, energies, appearances = zip(*summaries, strict=True)
    return KeptPhotos(replace(like, appearance=stacks.join(appearances)), np.concatenate(energies))


def _summary_in(model: LissajousModel, photos: KeptPhotos, k: int) -> EllipseSummary:
    appearance = photos.recogniser.appearance
    sinusoids = Sinusoids(model.ellipses.coefficients[k], model.ellipses.variance[k], model.directional[k])
    return EllipseSummary(sinusoids, photos.energies[appearance.rows(k)], appearance.of_class(k))


def _advise(model: LissajousModel) -> None:
    if model.photos is not None:
        whole = model.photos.recogniser
        counts = whole.appearance.counts
        notice_several_slants(whole.appearance.memory.lights[:, 1], np.arange(len(counts)).repeat(counts))
        advise(model.classes, whole, find_rivals(whole))


def _renumbered(on_skip: OnSkip | None, positions: list[int]) -> OnSkip | None:
    """`on_skip` for a selection of the caller's photos."""
    return None if on_skip is None else lambda position, error: on_skip(positions[position], error)
