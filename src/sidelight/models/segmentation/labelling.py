"""Segments in three steps: find regions on a coarse grid, move their borders onto the edges, and identify each."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.sparse.csgraph import connected_components

from sidelight.arrays import Bools, Floats, Ints
from sidelight.errors import OptionError
from sidelight.features.cells import cell_sums
from sidelight.features.sample import find_surface, isolate, require_size
from sidelight.models.hemisphere import HemisphereModel
from sidelight.models.hemisphere.form import Form
from sidelight.models.hemisphere.matching import Match, match
from sidelight.models.hemisphere.measurement import LEVELS, SMALLEST_SIDE, Reading
from sidelight.models.results import Segmentation
from sidelight.models.segmentation.borders import PATCH, refine_borders
from sidelight.models.segmentation.regions import find_regions, shared_light
from sidelight.models.segmentation.smoothing import enlarged, interior
from sidelight.models.segmentation.windows import Windows
from sidelight.models.storage import Model
from sidelight.photo import Photo

LARGEST_SAMPLE = 256
"""A larger region is identified from a square of so many patches at its heart: more would only take longer."""
BORDER_COST = 0.07
"""In log-probability, per patch of border between two classes."""
MOST_PULL = 25.0
"""However long their border, neighbours cannot overturn more log-probability than this."""
FOREIGN = 2.0
"""A region that misfits by this many times its class's limit joins no known neighbour."""
BORDER_DOUBT = 1.5
"""Confidence halves at a border, and recovers over about so many patches."""


class _Region(NamedTuple):
    reading: Reading
    match: Match


def segment(model: Model, photo: Photo) -> Segmentation:
    """The class of each pixel, under one light. A plain surround, and whatever the photo's mask hides, is unknown."""
    if not isinstance(model, HemisphereModel):
        raise OptionError("segmenting needs a hemisphere model; train one with the default method")
    photo = replace(photo, mask=find_surface(photo))
    require_size(isolate(photo), SMALLEST_SIDE, "segmenting")
    form = model.form_for(photo.has_colour)
    windows = Windows.of(photo, form)
    numbers = refine_borders(photo, find_regions(windows), windows.cell)

    patches = numbers[::PATCH, ::PATCH]
    parts = [_identify(form, photo, patches == number) for number in range(numbers.max() + 1)]
    groups = _join_neighbours(form, parts, patches)
    patches = groups[patches]
    regions = [
        parts[members[0]] if len(members) == 1 else _identify(form, photo, patches == group)
        for group in range(groups.max() + 1)
        for members in [np.flatnonzero(groups == group)]
    ]
    matches = [regions[group].match for group in groups]
    labels = np.array([found.best for found in matches], np.int32)
    confidence = np.array([found.probabilities[found.best] for found in matches], np.float32).take(numbers)
    confidence *= enlarged(_sureness(patches), PATCH)[: photo.shape[0], : photo.shape[1]]
    known = np.array([found.known for found in matches]).take(numbers)
    if photo.mask is not None:
        confidence *= photo.mask
        known &= photo.mask
    return Segmentation(labels.take(numbers), confidence, known, *_light(regions))


def _identify(form: Form, photo: Photo, patches: Bools) -> _Region:
    """From the region's pixels alone: the wide filters of the windows reached into its neighbours."""
    inner = patches & interior(patches.view(np.uint8))
    patches = inner if inner.any() else patches
    box = ndimage.find_objects(patches.view(np.uint8), 1)[0] or (slice(1), slice(1))
    if max(patches[box].shape) > LARGEST_SAMPLE:
        depth = ndimage.distance_transform_cdt(np.pad(patches[box], 1))
        starts = np.unravel_index(depth.argmax(), depth.shape) + np.array([side.start for side in box])
        box = tuple(slice(max(at - LARGEST_SAMPLE // 2, 0), at + LARGEST_SAMPLE // 2) for at in starts)
    window = [slice(PATCH * (side.start or 0), PATCH * side.stop) for side in box]
    pixels = np.ascontiguousarray(photo.pixels[*window])
    mask = enlarged(patches[box], PATCH)[: pixels.shape[0], : pixels.shape[1]]
    mask = mask if photo.mask is None else mask & photo.mask[*window]
    reading = Reading.of_sums(
        cell_sums(Photo(pixels, np.ascontiguousarray(mask)), levels=LEVELS)[0, 0], photo.has_colour
    )
    return _Region(reading, match(form, reading))


def _join_neighbours(form: Form, parts: list[_Region], patches: Ints) -> Ints:
    """A group number for each part. A part goes over to its neighbours' class unless it speaks clearly against that."""
    borders = np.zeros((len(parts), len(parts)))
    for first, second in ((patches[1:], patches[:-1]), (patches[:, 1:], patches[:, :-1])):
        differ = first != second
        np.add.at(borders, (first[differ], second[differ]), 1)
    borders += borders.T
    labels = np.array([part.match.best for part in parts])
    foreign = np.array([part.match.strangeness > FOREIGN for part in parts])
    borders *= foreign[:, None] == foreign
    for number in np.tile(np.argsort([part.reading.area for part in parts]), 2):
        pull = np.minimum(BORDER_COST * np.bincount(labels, borders[number], len(form.limits)), MOST_PULL)
        labels[number] = (parts[number].match.probabilities * np.exp(pull)).argmax()
    return np.asarray(connected_components(borders * (labels[:, None] == labels))[1])


def _sureness(patches: Ints) -> Floats:
    inner = interior(patches)
    if inner.all():
        return np.ones(patches.shape, np.float32)
    return np.asarray(1 - np.exp(-(ndimage.distance_transform_cdt(inner) + 0.5) / BORDER_DOUBT) / 2, np.float32)


def _light(regions: list[_Region]) -> tuple[float | None, float | None]:
    """Each angle from the known regions that show it."""

    def angle(which: int) -> float | None:
        showing = [region for region in regions if region.match.known and region.match.angles[which] is not None]
        return (
            shared_light([each.match for each in showing], [each.reading for each in showing])[which]
            if showing
            else None
        )

    return angle(0), angle(1)
