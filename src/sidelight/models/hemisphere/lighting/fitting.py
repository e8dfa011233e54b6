"""One class's response to the light, and its noise, from its own photos alone."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sidelight.arrays import Floats
from sidelight.features.scales import LEVELS
from sidelight.light import angle_between
from sidelight.models.hemisphere.lighting.angles import best_pose
from sidelight.models.hemisphere.lighting.axes import Axes
from sidelight.models.hemisphere.lighting.coverage import Coverage, find_coverage
from sidelight.models.hemisphere.lighting.hypotheses import try_classes
from sidelight.models.hemisphere.lighting.light_model import LightModel, Responses
from sidelight.models.hemisphere.lighting.noise import Noise, Scatter, Shares
from sidelight.models.hemisphere.lighting.response import HARMONICS, fit_response, light_terms
from sidelight.models.hemisphere.measurement import Measurement, area_factor
from sidelight.models.identity.observation import MemoryBank
from sidelight.models.student_t import StudentT, principal_factors

FEWEST_PHOTOS = 2
"""Of a class. With fewer, nothing shows how the light changes its photos."""
MARGINAL_RANK = 9
"""Enough for the changes of slant and tilt."""
MARGINAL = Shares(light=1, augmentation=0.2, piece=0.2)
"""A marginal's noise: midway between those that the search over poses allows the same piece and a turned one."""
LIGHT_WEIGHT = 3.0
"""In a marginal, the variance between training lights is overstated by this, to reach lights beyond them."""
CHECKS, MOST_FAR_OFF, FAR_OFF, CHECKED_SLANT = 12, 1, 30.0, 30.0
"""Of so many quarters, so many may get a tilt more than these degrees off, when lit from this slant on."""
HELD_OUT = 1.5
"""A quarter is moved this much further from the whole, since it was part of what the model learnt from."""


class Variation(NamedTuple):
    """(n, statistics) examples of the sources of noise that a photo shows by itself."""

    augmentation: Floats
    piece: Floats
    window: Floats
    """About `shift`. Both are per unit of the area factor."""
    shift: Floats
    """Of the windows' mean from the whole."""

    @classmethod
    def of(cls, photos: Sequence[Measurement], axes: Axes) -> "Variation":
        def joined(parts: Iterable[Floats]) -> Floats:
            return np.concatenate(list(parts)).take(axes.columns, axis=1).astype(np.float32)

        windows = joined(photo.windows for photo in photos)
        shift = np.where(axes.order, 0, windows.mean(axis=0))
        whole = float(area_factor([photo.whole.area for photo in photos]).mean())
        # A mask can leave a photo hardly larger than its one window.
        smaller = max(float(np.mean([photo.window_area_factor for photo in photos])) - whole, whole)
        augmentations = joined(photo.augmentations for photo in photos)
        pieces = joined(photo.pieces for photo in photos)
        return cls(augmentations, pieces, (windows - shift) / smaller**0.5, shift / smaller)


def fit_responses(
    photos: MemoryBank, new: Sequence[Measurement], axes: Axes, earlier: Responses | None = None
) -> Responses:
    """One class, from all its `photos`. Those that are not `new` went into its `earlier` responses."""
    lit = np.count_nonzero(photos.lit) >= FEWEST_PHOTOS
    used = photos.lit if lit else np.ones(len(photos), bool)
    values, lights = axes.centred(photos.pyramids[used]), photos.lights[used]
    response = fit_response(values, axes.order, light_terms(lights) if lit else np.ones((len(values), 1)))

    *examples, shift = Variation.of(new, axes)
    scatters = [Scatter.of(rows, source, axes) for source, rows in enumerate([response.residuals, *examples])]
    if len(photos) < FEWEST_PHOTOS:
        # Nothing parts the directions of the pattern from that of the light, so they all count as noise, beside
        # what the light does to surfaces at large.
        directed = values * (axes.order > 0)
        response = replace(response, coefficients=values - directed)
        light = Scatter.of(directed, 0, axes)
        scatters[0] = light._replace(variances=light.variances + axes.typical[0])
    shifts = (shift @ axes.matrix)[None].astype(np.float32)
    if earlier is not None:
        share = len(new) / len(photos)
        scatters[1:] = [earlier.noise.scatter(0, n).pooled(scatters[n], share) for n in range(1, len(scatters))]
        shifts = shifts * share + earlier.shifts * (1 - share)
    noise = Noise.of_one_class(scatters)

    _, _, pieces, _ = scatters
    coverage = find_coverage(values, lights, response, axes, pieces.variances) if lit else Coverage()
    coefficients = np.zeros((1, len(HARMONICS), len(axes.names)), np.float32)
    coefficients[0, : len(response.coefficients)] = response.coefficients @ axes.matrix
    responses = Responses(
        coefficients,
        area_factors=area_factor(photos.areas).mean(keepdims=True),
        shifts=shifts,
        noise=noise,
        marginals=_marginal(axes.whiten(photos.pyramids)[:, : axes.invariants], noise),
        slants=np.array([coverage.slants], float),
        tells_tilt=np.array([coverage.tells_tilt]),
        tells_slant=np.array([coverage.tells_slant]),
        tilt_carries=np.ones(1, bool) if earlier is None else earlier.tilt_carries,
    )
    latest = slice(len(photos) - len(new), None)
    if (
        coverage.tells_tilt
        and photos.lit[latest].all()
        and _misleads(LightModel(axes, responses), new, photos.lights[latest])
    ):
        return replace(responses, tilt_carries=np.zeros(1, bool))
    return responses


def _misleads(lighting: LightModel, photos: Sequence[Measurement], lights: Floats) -> bool:
    """Whether the photos' own quarters, taken as turned pieces, are often given a tilt that is far off."""
    oblique, far_off = np.flatnonzero(lights[:, 1] >= CHECKED_SLANT), 0
    for check in range(CHECKS if len(oblique) else 0):
        photo, (tilt, _) = photos[row := oblique[check * len(oblique) // CHECKS]], lights[row]
        quarter = photo.pieces[check % min(4, len(photo.pieces))].reshape(LEVELS, -1)
        pyramid = photo.whole.pyramid[:LEVELS] + HELD_OUT * quarter
        (as_turned,) = try_classes(lighting, pyramid, photo.whole.area, np.zeros(1, int), quick=True)
        far_off += int(angle_between(best_pose(as_turned.turned).tilt, tilt) > FAR_OFF)
    return far_off > MOST_FAR_OFF


def _marginal(photos: Floats, noise: Noise) -> StudentT:
    """Of (photos, invariants) whitened statistics, taking the light for one more source of noise."""
    mean = photos.mean(axis=0)
    variances, factors = (part[0, ..., : len(mean)] for part in noise.of(np.zeros(1, int), MARGINAL))
    rows = np.vstack([(photos - mean) * (LIGHT_WEIGHT / len(photos)) ** 0.5, factors]) / np.sqrt(variances)
    largest = principal_factors(rows, MARGINAL_RANK) * np.sqrt(len(rows) * variances)
    return StudentT.of(mean[None], variances[None], largest[None])
