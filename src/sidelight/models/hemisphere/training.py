"""From photos, labels and lights to a model."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sidelight.arrays import Floats, Ints
from sidelight.batch import Images, OnSkip, Progress, measure
from sidelight.errors import TrainingError
from sidelight.features.statistics import GREY_NAMES, NAMES, orders, positions
from sidelight.io.names import counted, printable
from sidelight.models.hemisphere.axes import by_order, fit_axes
from sidelight.models.hemisphere.coverage import FEWEST_TILTS, Coverage, find_coverage, has_enough_tilts
from sidelight.models.hemisphere.form import Form
from sidelight.models.hemisphere.limits import fit_limits
from sidelight.models.hemisphere.measurement import Measurement, measure_photo, smallness
from sidelight.models.hemisphere.model import HemisphereModel
from sidelight.models.hemisphere.noise import LEAST_DEVIATION, Deviations, fit_noise
from sidelight.models.hemisphere.response import Response, fit_response, light_terms
from sidelight.models.hemisphere.shortlist import fit_sketches
from sidelight.models.labels import Labels, check_lights, encode_labels

FEWEST_PHOTOS = 2
"""Of a class. With one, nothing shows how its photos differ."""
COLOUR_SHARE = 0.75
"""The colour form is fitted to the colour photos alone, so those must be most of every class."""

logger = logging.getLogger(__name__)


def train(
    images: Images,
    labels: Iterable[Any],
    lights: ArrayLike | None = None,
    *,
    progress: Progress | None = None,
    on_skip: OnSkip | None = None,
) -> HemisphereModel:
    """Fit a model to photos, with their (n, 2) tilts and slants if those are known."""
    classes, indices = encode_labels(labels, len(images))
    angles = None if lights is None else check_lights(lights, len(images))
    _require_photos(classes, indices)  # Before any photo is read.
    measured = dict(measure(measure_photo, images, progress=progress, on_skip=on_skip))
    kept = list(measured)
    _require_photos(classes, indices[kept])
    return fit(list(measured.values()), classes[indices[kept]], None if angles is None else angles[kept])


def fit(measurements: Sequence[Measurement], labels: Iterable[Any], lights: ArrayLike | None = None) -> HemisphereModel:
    """Fit a model to what `measure_photo` kept of each photo."""
    classes, indices = encode_labels(labels, len(measurements))
    angles = None if lights is None else check_lights(lights, len(measurements))
    _require_photos(classes, indices)
    members = np.split(np.argsort(indices, kind="stable"), np.cumsum(np.bincount(indices))[:-1])
    if angles is not None:
        _note_too_few_tilts(classes[[not has_enough_tilts(angles[rows]) for rows in members]])
    grey = _fit_form(by_order(GREY_NAMES), measurements, members, angles)

    in_colour = [rows[[measurements[row].whole.has_colour for row in rows]] for rows in members]
    if any(len(some) < COLOUR_SHARE * len(every) for some, every in zip(in_colour, members, strict=True)):
        return HemisphereModel(classes, grey, None)
    return HemisphereModel(classes, grey, _fit_form(by_order(NAMES), measurements, in_colour, angles))


@dataclass(frozen=True)
class _Class:
    """One class's photos, through the statistics at `columns`."""

    photos: list[Measurement]
    lights: Floats | None
    columns: Ints
    order: Ints

    def values(self) -> Floats:
        return self._join(photo.whole.values[None] for photo in self.photos)

    def smallness(self) -> float:
        return float(smallness([photo.whole.area for photo in self.photos]).mean())

    def response(self, centre: Floats) -> Response:
        terms = np.ones((len(self.photos), 1)) if self.lights is None else light_terms(self.lights)
        return fit_response(self.values() - centre, self.order, terms)

    def pieces(self) -> Floats:
        return self._join(photo.pieces for photo in self.photos)

    def windows(self) -> tuple[Floats, Floats]:
        """The windows' mean shift from the whole, and their deviations from that, both per unit of smallness."""
        windows = self._join(photo.windows for photo in self.photos)
        shift = np.where(self.order, 0, windows.mean(axis=0))
        smaller = float(np.mean([photo.window_smallness for photo in self.photos])) - self.smallness()
        smaller = max(smaller, self.smallness())  # A mask can leave a photo hardly larger than its one window.
        return shift / smaller, (windows - shift) / smaller**0.5

    def deviations(self, response: Response) -> Deviations:
        retakes = self._join(photo.retakes for photo in self.photos)
        return Deviations(response.residuals, retakes, self.pieces(), self.windows()[1])

    def _join(self, parts: Iterable[Floats]) -> Floats:
        return np.concatenate(list(parts)).take(self.columns, axis=1).astype(np.float32)


def _fit_form(
    names: tuple[str, ...], measurements: Sequence[Measurement], members: Sequence[Ints], lights: Floats | None
) -> Form:
    order, columns = orders(names), positions(names)
    classes = [
        _Class([measurements[row] for row in rows], None if lights is None else lights[rows], columns, order)
        for rows in members
    ]
    centre = np.where(order, 0, np.mean([each.values().mean(axis=0) for each in classes], axis=0))
    responses = [each.response(centre) for each in classes]

    def deviations() -> Iterator[Deviations]:
        """One class at a time: together they would double the memory of training."""
        return map(_Class.deviations, classes, responses)

    scale = np.sqrt(np.mean([np.square(each.pieces()).mean(axis=0) for each in classes], axis=0)) + LEAST_DEVIATION
    axes = fit_axes(names, centre, scale, deviations())
    noise = fit_noise(deviations(), axes.matrix, order)
    coverage = [
        Coverage()
        if each.lights is None
        else find_coverage(each.values() - centre, each.lights, response, axes, pieces)
        for each, response, (_, _, pieces, _) in zip(classes, responses, noise.variances, strict=True)
    ]
    form = Form(
        axes,
        responses=np.array([response.coefficients @ axes.matrix for response in responses]),
        smallness=np.array([each.smallness() for each in classes]),
        shifts=np.array([each.windows()[0] @ axes.matrix for each in classes]),
        noise=noise,
        sketches=fit_sketches(((each.values() - centre) @ axes.matrix[:, order == 0] for each in classes), noise),
        slants=np.array([each.slants for each in coverage], float),
        tells_tilt=np.array([each.tells_tilt for each in coverage]),
        tells_slant=np.array([each.tells_slant for each in coverage]),
        limits=np.ones(len(classes)),
    )
    readings = [photo.whole for each in classes for photo in each.photos]
    indices = np.repeat(np.arange(len(classes)), [len(rows) for rows in members])
    return replace(form, limits=fit_limits(form, readings, indices))


def _require_photos(classes: Labels, indices: Ints) -> None:
    counts = np.bincount(indices, minlength=len(classes))
    if counts.min() < FEWEST_PHOTOS:
        raise TrainingError(
            f"the hemisphere model needs at least {FEWEST_PHOTOS} usable photos of each class, under different lights, "
            f"and {printable(str(classes[counts.argmin()]))} has {counts.min()}; with one photo of each, use search"
        )


def _note_too_few_tilts(classes: Labels) -> None:
    if len(classes):
        others = f" and {counted(len(classes) - 1, 'other')}" if len(classes) > 1 else ""
        logger.warning(
            f"The model will give no tilt for {printable(str(classes[0]))}{others}: "
            f"that needs lights from at least {FEWEST_TILTS} sides."
        )
