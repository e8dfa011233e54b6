"""Segments in three steps: find regions on a coarse grid, move their borders onto the edges, and identify each."""

from dataclasses import replace
from statistics import median_low

import numpy as np
from scipy import ndimage

from sidelight.arrays import Floats, Ints
from sidelight.features.foreground.sample import cut_to_surface, find_surface, require_size
from sidelight.features.scales import SMALLEST_SIDE
from sidelight.models.hemisphere import HemisphereModel
from sidelight.models.kinds import Model, require
from sidelight.models.results import Segmentation
from sidelight.models.segmentation.borders import PATCH, refine_borders
from sidelight.models.segmentation.parts import Segment, identify_parts
from sidelight.models.segmentation.regions import LIGHT_REGIONS, RegionLight, find_regions, shared_light
from sidelight.models.segmentation.smoothing import enlarged, interior
from sidelight.models.segmentation.windows import Windows
from sidelight.photo import Photo
from sidelight.runtime.blas import serial_blas
from sidelight.runtime.budget import reserve

PIXEL_BYTES = 24
"""The memory that segmenting takes."""
BAND = 128
"""Rows of the result that are filled at a time, which bounds the memory."""
BORDER_DOUBT = 1.5
"""Confidence halves at a border, and recovers over about so many patches."""


@serial_blas
def segment(model: Model, photo: Photo) -> Segmentation:
    """The class of each pixel, under one light. A plain surround, and whatever the photo's mask hides, is unknown."""
    hemisphere: HemisphereModel = require(model, "segment")
    reserve(PIXEL_BYTES * photo.shape[0] * photo.shape[1])
    photo = replace(photo, mask=find_surface(photo))
    require_size(cut_to_surface(photo, photo.mask), SMALLEST_SIDE, "segmenting")
    numbers, groups, parts = _divide(hemisphere, photo, zoom=0)
    if zoom := _shared_zoom(parts):
        numbers, groups, parts = _divide(hemisphere, photo, zoom)

    fitting = np.array([part.found.fit >= hemisphere.strictness and not part.is_sliver for part in parts])
    tables = (
        np.array([part.found.best for part in parts], np.int32)[groups],
        np.array([part.found.confidence for part in parts], np.float32)[groups],
        fitting[groups],
    )
    labels, confidence, known = planes = [np.empty(photo.shape, table.dtype) for table in tables]
    sureness = _sureness(groups[numbers[::PATCH, ::PATCH]])
    for top in range(0, len(numbers), BAND):
        owners = numbers[top : top + BAND].astype(np.intp)
        for table, plane in zip(tables, planes, strict=True):
            table.take(owners, out=plane[top : top + BAND], mode="clip")
        shares = enlarged(sureness[top // PATCH : (top + BAND) // PATCH], PATCH)
        confidence[top : top + BAND] *= shares[: len(owners), : photo.shape[1]]
    if photo.mask is not None:
        confidence *= photo.mask
        known &= photo.mask
    sure = [part for part, fits in zip(parts, fitting, strict=True) if fits]
    return Segmentation(labels, confidence, known, *_light(sure), _scale(sure))


def _divide(model: HemisphereModel, photo: Photo, zoom: float) -> tuple[Ints, Ints, list[Segment]]:
    """Each pixel's region, each region's part, and the parts, for surfaces `zoom` octaves larger than in training."""
    windows = Windows.of(photo, model, zoom)
    regions = find_regions(windows)
    numbers = refine_borders(photo, regions.numbers, regions.cell)
    return numbers, *identify_parts(model, photo, numbers[::PATCH, ::PATCH].astype(np.intp), regions.plausible)


def _shared_zoom(parts: list[Segment]) -> float:
    """One camera saw all the parts, so the median of their zooms holds for each."""
    zooms = [part.found.nearness.zoom for part in parts]
    weights = [part.observation.area * part.found.fit + 1 for part in parts]
    return float(np.quantile(zooms, 0.5, weights=weights, method="inverted_cdf"))


def _sureness(patches: Ints) -> Floats:
    inner = interior(patches)
    if inner.all():
        return np.ones(patches.shape, np.float32)
    return np.asarray(1 - np.exp(-(ndimage.distance_transform_cdt(inner).astype(np.float32) + 0.5) / BORDER_DOUBT) / 2)


def _light(parts: list[Segment]) -> tuple[float | None, float | None]:
    """The tilt and the slant, each from those of the largest parts that show it."""
    tilts: list[RegionLight] = []
    slants: list[RegionLight] = []
    for part in sorted(parts, key=lambda part: -part.observation.area):
        pose, angles = part.found.pose()
        estimate = RegionLight(pose, part.observation.area, angles.tilt is None)
        tilts, slants = tilts + [estimate] * (angles.tilt is not None), slants + [estimate] * (angles.slant is not None)
        if len(tilts) == LIGHT_REGIONS:
            break
    return shared_light(tilts)[0] if tilts else None, shared_light(slants)[1] if slants else None


def _scale(parts: list[Segment]) -> float | None:
    scales = [part.found.nearness.scale for part in parts if part.found.nearness.scale is not None]
    return median_low(scales) if scales else None
