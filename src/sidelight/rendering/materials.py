"""A scanned or authored material: a colour map with a normal map, a height map, or both."""

import logging
import math
from pathlib import Path

import numpy as np
import scipy  # It loads `fft` at the first use, which indexing seldom comes to.
from PIL import Image

from sidelight.arrays import Floats, Pixels
from sidelight.errors import CollectionError, ImageError, TooSmallError
from sidelight.io.collections.folders import find_photos
from sidelight.io.collections.pbr import parse_map
from sidelight.io.files import PathLike
from sidelight.io.images import load_photo, read_pixels
from sidelight.light import Y_PER_ROW
from sidelight.photo import GAMMA, Photo
from sidelight.photo.pixels import to_float
from sidelight.rendering.bands import Map, Rows, bands, derived, mean, whole
from sidelight.rendering.surfaces import SIZES, BandedSurface, Surface, normals_of, slopes
from sidelight.wording import printable

logger = logging.getLogger(__name__)

TYPICAL_SLOPE = 0.35
"""A height map has no unit. Alone, it is scaled to this root mean square slope, about 20°."""

# Normals nearer the horizon than this would give slopes that swamp all the others.
_LEAST_Z = 0.2
# A surface's slopes have no curl. Read with green the wrong way up, scanned maps have 1.4 to 17 times as much.
_CURL_RATIO = 1.25
# A mid-grey pixel of a normal map has no direction.
_LEAST_LENGTH = 5e-7
# How many pixels away the bicubic filter reaches.
_BICUBIC_SUPPORT = 2
# Resizing is slow, so a result of up to this many pixels is kept, not made again for each light.
_MOST_KEPT = 2**22
_RIGHTWARDS, _UPWARDS = 0, 1


def read_material(folder: PathLike) -> Surface:
    """The surface whose maps are in `folder` under the usual names, such as `albedo.jpg` and `rock_nor_gl_1k.png`.

    The colour map sets the size. Cast shadows come from the height map, or else from the normals.
    """
    return open_material(folder).whole()


def open_material(folder: PathLike, *, shadows: bool = True) -> BandedSurface:
    """As `read_material`, but colour and normals stay as their files store them. Only `shadows` need a height."""
    files = _find_maps(Path(folder))
    colour = _read(files["colour"], is_colour=True)
    normals, height = _read_relief(files.get("normal"), files.get("height"), colour.shape[:2])
    if shadows and height is None:
        height = _integrate(normals)
    return BandedSurface(_linear(colour), normals, height if shadows else None)


def read_surface(colour: Photo, normal: Path | None, height: Path | None, longest: int) -> Surface:
    """A colour map on the relief in one or both of two files. Only a height map casts shadows.

    The colour map sets the size, unless it is a mere swatch, and is halved until no side exceeds `longest` pixels.
    """
    shape = colour.shape
    if min(shape) < SIZES[0] and (relief := normal or height):
        shape = load_photo(relief).shape
    while max(shape) > longest:
        shape = max(shape[0] // 2, 2), max(shape[1] // 2, 2)
    albedo = whole(_resized(_in_range(colour.pixels), shape)).clip(0, 1) ** GAMMA
    normals, heights = _read_relief(normal, height, shape)
    return Surface(albedo, whole(normals), heights)


def _read_relief(normal: Path | None, height: Path | None, shape: tuple[int, ...]) -> tuple[Rows, Floats | None]:
    """The normals, and the height in pixels if there is a map of it. One of the two files must be given."""
    heights = None if height is None else whole(_resized(np.atleast_3d(_read(height))[..., 0], shape))
    if normal is None:
        assert heights is not None
        heights *= TYPICAL_SLOPE / (math.sqrt(mean(derived(_squared_slope, heights))) or 1)
        return derived(normals_of, heights, channels=(3,)), heights
    normals = _read_normals(normal, shape)
    if heights is not None:
        heights *= mean(derived(_product_of_slopes, heights, normals)) / (mean(derived(_squared_slope, heights)) or 1)
    return normals, heights


def _squared_slope(heights: Floats) -> Floats:
    rightwards, upwards = slopes(heights)
    return rightwards * rightwards + upwards * upwards


def _product_of_slopes(heights: Floats, normals: Floats) -> Floats:
    rightwards, upwards = slopes(heights)
    return rightwards * _slope(normals, _RIGHTWARDS) + upwards * _slope(normals, _UPWARDS)


def _find_maps(folder: Path) -> dict[str, Path]:
    """The colour map, and the normal or height map or both."""
    found: dict[str, Path] = {}
    materials = set()
    for name in find_photos(folder, all_files=True).names:
        if "/" not in name and (named := parse_map(name)):
            material, (role, _, _) = named
            if role != "other":
                found.setdefault(role, folder / name)
            if role == "colour":
                materials.add(material)
    if len(materials) > 1:
        raise CollectionError(f"{printable(folder)}: holds {len(materials)} materials; give each a folder of its own")
    if "colour" not in found:
        raise CollectionError(f"{printable(folder)}: has no colour map, such as albedo.jpg or name_Color.png")
    if len(found) == 1:
        raise CollectionError(f"{printable(folder)}: has no normal or height map, such as normal.jpg or height.png")
    return found


def _read(path: Path, is_colour: bool = False) -> Pixels:
    # Editors tag normal and height maps with a profile too, but their numbers are geometry.
    pixels = read_pixels(path, apply_profile=is_colour)
    if min(pixels.shape[:2]) < SIZES[0]:
        raise TooSmallError(f"{printable(path)}: a map needs at least {SIZES[0]} pixels a side")
    return _in_range(pixels)


def _in_range(pixels: Pixels) -> Pixels:
    """Pixels that `to_float` scales alike in every band, which floats above 1 are not."""
    return to_float(pixels) if pixels.dtype.kind == "f" and pixels.max() > 1 else pixels


def _linear(colour: Pixels) -> Rows:
    if colour.dtype.kind == "f":
        return Rows(colour.shape, lambda band: colour[band] ** GAMMA, colour.nbytes)
    table = to_float(np.arange(np.iinfo(colour.dtype).max + 1, dtype=colour.dtype)) ** GAMMA
    return Rows(colour.shape, lambda band: table.take(colour[band], mode="clip"), colour.nbytes)


def _resized(pixels: Pixels, shape: tuple[int, ...]) -> Map:
    """Pixels as floats from 0 to 1, at another size."""
    if pixels.shape[:2] == shape:
        return Rows(pixels.shape, lambda band: to_float(pixels[band]), pixels.nbytes)
    scale = len(pixels) / shape[0]
    support = math.ceil(_BICUBIC_SUPPORT * max(scale, 1))

    def make(band: slice) -> Floats:
        top = max(int(band.start * scale) - support, 0)
        source = np.atleast_3d(pixels[top : math.ceil(band.stop * scale) + support])
        size = shape[1], band.stop - band.start
        box = 0, band.start * scale - top, source.shape[1], min(band.stop * scale - top, len(source))
        planes = [
            np.asarray(Image.fromarray(to_float(plane)).resize(size, Image.Resampling.BICUBIC, box))
            for plane in np.moveaxis(source, 2, 0)
        ]
        return np.stack(planes, axis=-1) if pixels.ndim == 3 else planes[0]

    rows = Rows((*shape, *pixels.shape[2:]), make, pixels.nbytes)
    return whole(rows) if math.prod(shape) <= _MOST_KEPT else rows


def _read_normals(path: Path, shape: tuple[int, ...]) -> Rows:
    pixels = _read(path)
    if pixels.ndim == 2:
        raise ImageError(f"{printable(path)}: a normal map has colour; if this is a height map, name it height")
    levels = _resized(pixels, shape)
    green_up = named[1].green_up if (named := parse_map(path.name)) else None
    if green_up is None:
        green_up = mean(derived(_excess_curl, _decoded(levels, green_up=True))) <= 0
        if not green_up:
            logger.info("%s: green points down, as in DirectX; reading it so", printable(path))
    return _decoded(levels, green_up=green_up)


def _decoded(levels: Map, *, green_up: bool) -> Rows:
    """The unit normals that a normal map stands for."""

    def make(band: slice) -> Floats:
        # Channels go first in memory, since NumPy is slow along an axis of length 3.
        x, y, z = vectors = np.subtract(np.moveaxis(levels[band], 2, 0), np.float32(0.5), order="C")
        vectors /= np.maximum(np.sqrt(x * x + y * y + z * z), _LEAST_LENGTH)
        if not green_up:
            y *= -1
        return np.moveaxis(vectors, 0, 2)

    return Rows(levels.shape, make, levels.nbytes)


def _slope(normals: Floats, direction: int) -> Floats:
    return np.asarray(-normals[..., direction] / np.maximum(normals[..., 2], _LEAST_Z))


def _excess_curl(normals: Floats) -> Floats:
    """Above zero on the whole if the slopes have clearly more curl than they would with green the other way up."""
    one_way, other_way = slopes(_slope(normals, _RIGHTWARDS))[1], slopes(_slope(normals, _UPWARDS))[0]
    return (one_way - other_way) ** 2 - _CURL_RATIO * (one_way + other_way) ** 2


def _integrate(normals: Rows) -> Floats:
    """The height whose slopes are nearest to the normals', taking the map to tile (Frankot and Chellappa, 1988)."""
    shape = normals.shape[:2]
    x = 2 * np.pi * scipy.fft.rfftfreq(shape[1]).astype(np.float32)
    y = 2 * np.pi * Y_PER_ROW * scipy.fft.fftfreq(shape[0]).astype(np.float32)[:, None]
    # Rows and columns are transformed apart, so that only these two arrays are ever whole.
    rightwards, upwards = (np.empty((len(y), len(x)), np.complex64) for _ in range(2))
    for band in bands(shape):
        rows = normals[band]
        rightwards[band], upwards[band] = (scipy.fft.rfft(_slope(rows, way)) for way in (_RIGHTWARDS, _UPWARDS))
    spectrum, upwards = (scipy.fft.fft(part, axis=0, overwrite_x=True) for part in (rightwards, upwards))
    for band in bands(shape):
        squared = x * x + y[band] * y[band]
        squared[squared == 0] = 1
        spectrum[band] = spectrum[band] * (-1j * (x / squared)) + upwards[band] * (-1j * (y[band] / squared))
    del upwards
    return np.asarray(scipy.fft.irfft(scipy.fft.ifft(spectrum, axis=0, overwrite_x=True), shape[1]))
