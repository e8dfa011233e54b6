"""A PBR set as one material: how it looks when lit, and how light its colour map is."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from math import prod
from pathlib import Path

import numpy as np

from sidelight.arrays import Floats
from sidelight.errors import ImageError, NoTextureError, TooSmallError
from sidelight.features.foreground.sample import isolate
from sidelight.features.views import Method, Views
from sidelight.io.collections.folders import PHOTO_SUFFIXES
from sidelight.io.collections.pbr import find_maps, parse_map
from sidelight.io.images import ImageLike, load_photo
from sidelight.photo import LUMA, Photo, WholeFile
from sidelight.photo.pixels import to_float
from sidelight.rendering.materials import read_surface
from sidelight.rendering.shading import photograph, shade
from sidelight.rendering.surfaces import Surface
from sidelight.runtime.budget import reserve
from sidelight.wording import naming

LONGEST_LIT = 2048
"""Larger maps are reduced before they are lit. Shading an 8K set whole would take gigabytes."""
BYTES_PER_PIXEL, BYTES_PER_LIT_PIXEL = 22, 60
"""The memory that it takes to read a set, and to light it."""
MID_GREY = 0.18
"""The mean linear light of a lit material, as a camera would expose it."""
DISPLAY_LIGHT = 135.0, 55.0
"""From the top left, where the eye expects it: under any other, bumps can look like dents."""


@dataclass(frozen=True)
class MapSet:
    """The files that decide a material's look."""

    colour: Path
    normal: Path | None = None
    height: Path | None = None

    @property
    def files(self) -> list[Path]:
        return [path for path in (self.colour, self.normal, self.height) if path is not None]

    def surface(self, colour: Photo, longest: int) -> Surface | None:
        """None without a relief that can be read: the colour map is still worth having."""
        if not (self.normal or self.height):
            return None
        try:
            with naming(self.colour):
                reserve(
                    BYTES_PER_PIXEL * prod(colour.shape) + BYTES_PER_LIT_PIXEL * min(prod(colour.shape), longest**2)
                )
            return read_surface(colour, self.normal, self.height, longest)
        except ImageError as error:
            logging.getLogger(__name__).warning("%s; using the colour map without its relief", error)
            return None


def find_sets(folder: Path, photos: Iterable[str], maps: Iterable[str]) -> dict[str, MapSet]:
    """The set of each of `photos` that is the colour map of some of `maps`. Names are relative to `folder`."""
    roles: dict[tuple[str, str], dict[str, Path]] = defaultdict(dict)
    for name in sorted(maps):
        subfolder, _, own_name = name.rpartition("/")
        if named := parse_map(own_name):
            roles[subfolder, named[0]].setdefault(named[1].role, folder / name)
    sets, subfolders = {}, {subfolder for subfolder, _ in roles}
    for name in photos if roles else ():
        subfolder, _, own_name = name.rpartition("/")
        named = parse_map(own_name) if subfolder in subfolders else None
        if named and named[1].role == "colour" and (found := roles.get((subfolder, named[0]))):
            sets[name] = MapSet(folder / name, found.get("normal"), found.get("height"))
    return sets


def set_of(image: ImageLike) -> MapSet | None:
    """The set whose colour map `image` names, if it is such a path. One from `keep_background` stays a photo."""
    if not isinstance(image, str | os.PathLike) or isinstance(image, WholeFile):
        return None
    path = Path(image)
    if (named := parse_map(path.name)) and named[1].role == "colour":
        with suppress(OSError):  # Reading the image will name the cause.
            names = [name for name in os.listdir(path.parent) if name.lower().startswith(named[0])]  # noqa: PTH208
            names = [name for name in names if name.lower().endswith(PHOTO_SUFFIXES)]
            return find_sets(path.parent, [path.name], find_maps(names)).get(path.name)
    return None


def entry_views(method: Method, maps: MapSet) -> Views:
    """The colour map, unless it is flat, and then the material under each of the method's lights."""
    colour = load_photo(maps.colour)
    views, faults = [], []
    for photo in (colour, *_lit(maps, colour, method.material_lights)):
        try:
            with naming(maps.colour):
                views.append(method.entry_views(isolate(photo)))
        except (NoTextureError, TooSmallError) as error:
            faults.append(error)
    if not views:
        raise faults[0]
    return replace(_joined(views), lightness=_lightness(colour))


def query_views(method: Method, maps: MapSet) -> Views:
    """The material under the first light. Its bare colour map would match that map on any relief."""
    colour, lights = load_photo(maps.colour), method.material_lights
    photo = next(_lit(maps, colour, lights), colour)
    with naming(maps.colour):
        return replace(method.query_views(isolate(photo)), lightness=_lightness(colour))


def lit_for_display(image: ImageLike, longest: int) -> ImageLike:
    """The lit material, for a picture of `longest` pixels, if `image` names a set's colour map. Otherwise `image`."""
    maps = set_of(image)
    surface = None if maps is None else maps.surface(load_photo(image, preview=longest), 2 * longest)
    if surface is None:
        return image
    radiance = shade(surface, *DISPLAY_LIGHT)
    return photograph(radiance, exposure=_ratio(float(surface.albedo.mean()), radiance), noise=0)


def _lit(maps: MapSet, colour: Photo, lights: Floats | None) -> Iterator[Photo]:
    if lights is None or (surface := maps.surface(colour, LONGEST_LIT)) is None:
        return
    mask = None
    if colour.mask is not None:
        rows, columns = (np.arange(n) * old // n for n, old in zip(surface.normals.shape, colour.shape, strict=False))
        mask = colour.mask[np.ix_(rows, columns)]
    for tilt, slant in lights.tolist():
        radiance = shade(surface, tilt, slant)
        yield Photo(photograph(radiance, exposure=_ratio(MID_GREY, radiance), noise=0), mask)


def _ratio(wanted: float, radiance: Floats) -> float:
    return wanted / max(float(radiance.mean()), 1e-9)


def _joined(views: list[Views]) -> Views:
    colours, sides = (
        [rows for own in views if (rows := getattr(own, kind)) is not None] for kind in ("colour", "sides")
    )
    return Views(
        np.concatenate([own.grey for own in views]),
        np.concatenate(colours) if colours else None,
        np.concatenate(sides) if sides else None,
        views[0].miniature,
    )


def _lightness(colour: Photo) -> float:
    step = max(colour.shape) // 256 + 1  # Plenty of pixels for a mean.
    levels = to_float(colour.pixels[::step, ::step])
    levels = levels @ np.array(LUMA) if colour.has_colour else levels
    return float(np.average(levels, weights=None if colour.mask is None else colour.mask[::step, ::step] + 1e-9))
