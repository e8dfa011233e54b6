"""Identifies each region from its own pixels, and joins the neighbours that are one surface."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from sidelight.arrays import Ints
from sidelight.features.jet.cells import REGION_STEPS, cell_sums
from sidelight.features.scales import LEVELS, SMALLEST_SIDE
from sidelight.features.statistics import areas
from sidelight.models.hemisphere import HemisphereModel
from sidelight.models.hemisphere.explanation import Explanation
from sidelight.models.identity.observation import Observation
from sidelight.models.segmentation.borders import PATCH
from sidelight.models.segmentation.smoothing import enlarged, interior
from sidelight.photo import Photo

LARGEST_SAMPLE = 256
"""A larger region is identified from a square of so many patches at its heart: more would only take longer."""
FOREIGN = 0.1
"""A region whose `fit` is under this joins no neighbour that fits, though they are nearest to one class."""
RIM_LEVEL = 3
"""A region's area is counted at this level of the pyramid."""

Box = tuple[slice, ...]


class _Outline(NamedTuple):
    box: Box
    depth: Ints
    """For each patch in the box: 1 on the region's border, more inside, and 0 outside."""


class Segment(NamedTuple):
    observation: Observation
    found: Explanation

    @property
    def is_sliver(self) -> bool:
        """Too small to identify: anything would fit it."""
        return self.observation.area < SMALLEST_SIDE**2 / 2

    @property
    def is_foreign(self) -> bool:
        return self.found.fit < FOREIGN


def identify_parts(
    model: HemisphereModel, photo: Photo, patches: Ints, plausible: list[Ints]
) -> tuple[Ints, list[Segment]]:
    """From each patch's region and each region's likely classes: the part that each region joins, and the parts."""

    def identify(outline: _Outline, classes: Ints) -> Segment:
        observation = _read(photo, *outline)
        return Segment(observation, model.explain(observation, classes))

    regions = list(map(identify, _outlines(patches, len(plausible)), plausible))
    groups = _join_neighbours(regions, patches)
    joined = cache(lambda: _outlines(groups[patches], groups.max() + 1))
    parts = []
    for group in range(groups.max() + 1):
        members = [regions[n] for n in np.flatnonzero(groups == group) if not regions[n].is_sliver]
        classes = np.array([each.found.best for each in members], int)
        whole = members[0] if len(members) == 1 else identify(joined()[group], classes)
        # A wrong join can spoil the statistics of the whole, and must not cost a large region its class.
        largest = max(members, key=lambda part: part.observation.area, default=whole)
        parts.append(largest if largest.found.novelty <= 1 < whole.found.novelty else whole)
    return groups, parts


def _outlines(patches: Ints, count: int) -> list[_Outline]:
    inner = interior(patches)
    inner[[0, -1]] = inner[:, [0, -1]] = False
    depths = ndimage.distance_transform_cdt(inner) + 1
    # The neighbours of a region may have taken all of it.
    boxes = [box or np.s_[0:1, 0:1] for box in ndimage.find_objects(patches + 1, count)]
    return [_Outline(box, depths[box] * (patches[box] == number)) for number, box in enumerate(boxes)]


def _read(photo: Photo, box: Box, depth: Ints) -> Observation:
    """Of one region. The windows will not do: their filters reached into the neighbours."""
    heart = np.unravel_index(depth.argmax(), depth.shape)
    rim = int(depth[heart] > 1)  # The outer patches are mixed.
    kept = [
        slice(max(rim, at - LARGEST_SAMPLE // 2), min(length - rim, at + LARGEST_SAMPLE // 2))
        for at, length in zip(heart, depth.shape, strict=True)
    ]
    window = [
        slice(PATCH * (side.start + part.start), PATCH * (side.start + part.stop))
        for side, part in zip(box, kept, strict=True)
    ]
    pixels = np.ascontiguousarray(photo.pixels[*window])
    mask = enlarged(depth[*kept] > rim, PATCH)[: pixels.shape[0], : pixels.shape[1]].copy()
    if photo.mask is not None:
        mask &= photo.mask[*window]
    region = Photo(pixels, mask)
    sums = cell_sums(region, levels=LEVELS + 1, steps=REGION_STEPS)[0, 0]
    # The mask's rim takes much more from the coarse levels than from the finest.
    return replace(Observation.of_sums(region, sums, step=7), area=float(areas(sums[RIM_LEVEL:])) * 4**RIM_LEVEL)


def _join_neighbours(regions: list[Segment], patches: Ints) -> Ints:
    """A group number for each region. Neighbours of one class join, and a sliver joins its main neighbour."""
    borders = np.zeros((len(regions), len(regions)), np.float32)
    for first, second in ((patches[1:], patches[:-1]), (patches[:, 1:], patches[:, :-1])):
        differ = first != second
        np.add.at(borders, (first[differ], second[differ]), 1)
    borders += borders.T
    slivers = np.flatnonzero([region.is_sliver for region in regions])
    hosts = borders[slivers].argmax(axis=1)
    foreign = np.array([region.is_foreign for region in regions])
    borders *= foreign[:, None] == foreign
    borders[slivers] = borders[:, slivers] = 0
    labels = np.array([region.found.best for region in regions])
    links = (borders > 0) & (labels[:, None] == labels)
    links[slivers, hosts] = True
    return np.asarray(connected_components(csr_array(links, dtype=float))[1]) if links.any() else np.arange(len(links))
