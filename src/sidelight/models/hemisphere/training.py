"""From photos, labels and lights to a model."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sidelight.arrays import Floats, Ints
from sidelight.batch import Images, OnSkip, Progress, measure
from sidelight.errors import TrainingError
from sidelight.features.statistics import GREY_NAMES, NAMES, at_levels, orders, positions
from sidelight.models.hemisphere.form import Form
from sidelight.models.hemisphere.measurement import LEVELS, Measurement, measure_photo, smallness
from sidelight.models.hemisphere.model import HemisphereModel
from sidelight.models.hemisphere.noise import Deviations, fit_noise, shared_axes
from sidelight.models.hemisphere.response import fit_response, light_terms
from sidelight.models.labels import check_lights, encode_labels

SLANT_REACH = 15.0
RING_WIDTH = 10.0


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
    lights = None if lights is None else check_lights(lights, len(images))
    measured = dict(measure(measure_photo, images, progress=progress, on_skip=on_skip))
    kept = list(measured)
    return fit(list(measured.values()), classes[indices[kept]], None if lights is None else lights[kept])


def fit(measurements: Sequence[Measurement], labels: Iterable[Any], lights: ArrayLike | None = None) -> HemisphereModel:
    classes, indices = encode_labels(labels, len(measurements))
    lights = None if lights is None else check_lights(lights, len(measurements))
    members = [np.flatnonzero(indices == k) for k in range(len(classes))]
    if min(map(len, members)) < 2:
        raise TrainingError("the hemisphere model needs 2 photos of each class")
    colour = all(m.whole.has_colour for m in measurements)
    return HemisphereModel(
        classes,
        _fit_form(GREY_NAMES, measurements, members, lights),
        _fit_form(NAMES, measurements, members, lights) if colour else None,
    )


def _fit_form(
    statistics: Sequence[str], measurements: Sequence[Measurement], members: list[Ints], lights: Floats | None
) -> Form:
    names = at_levels(statistics, range(LEVELS))
    names = tuple(names[i] for i in np.argsort(orders(names), kind="stable"))
    order, columns = orders(names), positions(names)
    values = np.array([m.whole.values[columns] for m in measurements])
    small = smallness([m.whole.area for m in measurements])
    centre = np.where(order, 0, values.mean(axis=0)).astype(np.float32)
    terms = np.ones((len(values), 1)) if lights is None else light_terms(lights)
    responses = [fit_response(values[rows] - centre, order, terms[rows]) for rows in members]

    def deviations(k: int) -> tuple[Deviations, Floats]:
        own = [measurements[row] for row in members[k]]
        retake, piece, window = (
            np.concatenate([getattr(m, name) for m in own]).take(columns, 1).astype(np.float32)
            for name in ("retakes", "pieces", "windows")
        )
        gap = np.mean([m.window_smallness for m in own]) - small[members[k]].mean()
        shift = np.where(order, 0, window.mean(axis=0))
        window = (window - shift) / np.float32(gap**0.5)
        return Deviations(responses[k].residuals.astype(np.float32), retake, piece, window), shift / gap

    every = range(len(members))
    axes = shared_axes((deviations(k)[0] for k in every), order)
    slants = np.zeros((len(members), 2))
    if lights is not None:
        slants = np.array([(lights[rows, 1].min(), lights[rows, 1].max()) for rows in members])
    wide = np.ptp(slants, axis=1) > RING_WIDTH
    slants = np.clip(slants + np.outer(wide, (-SLANT_REACH, SLANT_REACH)), 0, 90)
    return Form(
        names,
        centre,
        axes,
        np.array([response.coefficients @ axes for response in responses], np.float32),
        np.array([deviations(k)[1] @ axes for k in every], np.float32),
        np.array([small[rows].mean() for rows in members]),
        fit_noise((deviations(k)[0] for k in every), axes, order),
        slants,
        np.full(len(members), lights is not None),
        wide,
    )
