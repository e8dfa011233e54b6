"""What training takes from a photo: its observation, and how the statistics vary within it."""

from dataclasses import dataclass
from zlib import crc32

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from sidelight.arrays import Bools, Floats, Pixels
from sidelight.features.foreground.sample import require_size
from sidelight.features.jet.cells import cell_sums
from sidelight.features.scales import LEVELS, SMALLEST_SIDE
from sidelight.features.statistics import NAMES, areas, at_levels, orders, statistics, turned
from sidelight.models.identity.embedding import Embedding
from sidelight.models.identity.observation import Observation, pyramid_sums
from sidelight.photo import LUMA, Photo

WINDOW_SIDE = 64
"""Training looks at windows of this size, to learn how a small crop differs from the whole."""
MOST_WINDOWS = 16
AREA_POWER = 0.9
"""Variance falls with this power of the area: 1 if every pixel were new evidence, less since surfaces drift."""
AUGMENTED_SIDE = 256
"""An augmentation uses at most this much of the photo's centre."""
TRIM_WEIGHT = 3.0
"""The one trimmed augmentation counts for more than a turned one: every photo is cut anew, but few are resampled."""

_ORDERS = orders(at_levels(NAMES, range(LEVELS)))


@dataclass(frozen=True)
class Measurement:
    """A training photo's observation, and (n, values) deviations from it. Those are only noise, so float16 will do."""

    whole: Observation
    pieces: Floats
    """Of its quarters and sixteenths."""
    windows: Floats
    """Of small windows."""
    window_area_factor: float
    augmentations: Floats
    """Of the photo trimmed, or turned and resampled, with the statistics turned back."""


def measure_photo(photo: Photo, embedding: Embedding | None = None) -> Measurement:
    """All that training needs of a photo, in about 40 kB whatever its size. A deep `embedding` adds its tokens."""
    require_size(photo, SMALLEST_SIDE, "classifying")
    window = WINDOW_SIDE if min(photo.shape) >= 3 * WINDOW_SIDE else WINDOW_SIDE // 2
    cell = window if min(photo.shape) >= 8 * window else window // 2
    if cell > 2**LEVELS:
        sums = pyramid_sums(photo, cell)
        whole = Observation.of_sums(photo, sums.sum(axis=(0, 1), dtype=float).astype(np.float32))
        sums = sums[:, :, :LEVELS]
    else:  # These cells are too small for the last level.
        whole, sums = Observation.of(photo), cell_sums(photo, cell=cell, levels=LEVELS)
    values = whole.pyramid[:LEVELS].ravel()
    # Photos of one sample draw different windows and angles, and one photo draws the same at any bit depth.
    row = photo.pixels[len(photo.pixels) // 2]
    random = np.random.default_rng(crc32((row[1:] > row[:-1]).tobytes()))

    pieces = np.concatenate([_blocks(sums, parts, parts) for parts in (2, 4)])
    windows = _blocks(sums, *(max(2, length * cell // window) for length in sums.shape[:2]))
    windows = random.permutation(windows)[:MOST_WINDOWS]
    return Measurement(
        whole if embedding is None else embedding.with_tokens(whole, photo),
        pieces=(_flat_statistics(pieces) - values).astype(np.float16),
        windows=(_flat_statistics(windows) - values).astype(np.float16),
        window_area_factor=float(area_factor(areas(windows)).mean()),
        augmentations=_augmentation_deviations(photo, random).astype(np.float16),
    )


def _flat_statistics(sums: Floats) -> Floats:
    """(..., values) from sums (..., levels, slots)."""
    return statistics(sums).reshape(*sums.shape[:-2], LEVELS * len(NAMES))


def area_factor(area: ArrayLike) -> Floats:
    """How much the statistics of so many pixels vary by chance, next to those of a training window."""
    return np.asarray((WINDOW_SIDE**2 / np.maximum(area, 1.0)) ** AREA_POWER)


def _blocks(sums: Floats, rows: int, columns: int) -> Floats:
    """The sums (n, levels, slots) of an even grid of blocks, without those that a mask or the edge has half emptied."""
    for axis, parts in enumerate((rows, columns)):
        starts = np.unique(np.arange(parts) * sums.shape[axis] // parts)
        sums = np.add.reduceat(sums, starts, axis)
    return np.asarray(sums[areas(sums) >= areas(sums).max() / 2])


def _augmentation_deviations(photo: Photo, random: np.random.Generator) -> Floats:
    """How the statistics of the photo's centre change when only the camera's grid of pixels does."""
    side = min(*photo.shape, AUGMENTED_SIDE)
    centre = tuple(slice((length - side) // 2, (length + side) // 2) for length in photo.shape)
    pixels = _grey(photo.pixels[centre])
    mask = np.ones((side, side), bool) if photo.mask is None else photo.mask[centre]
    if mask.mean() < 1 / 4:
        return np.empty((0, len(_ORDERS)))

    def values(pixels: Pixels, mask: Bools) -> Floats:
        part = Photo(np.ascontiguousarray(pixels), None if mask.all() else np.ascontiguousarray(mask))
        return _flat_statistics(cell_sums(part, levels=LEVELS)[0, 0])

    # A fine weave beats against the pyramid's grid and its edges, so trimming a few pixels changes it.
    trimmed = tuple(slice(first, -last) for first, last in random.integers(1, 2 ** (LEVELS - 1), size=(2, 2)))
    deviations = [TRIM_WEIGHT * (values(pixels[trimmed], mask[trimmed]) - values(pixels, mask))]

    # One way of resampling roughens a photo, and the others blur it. A disc shows the same piece at every turn.
    offsets = np.arange(side) - (side - 1) / 2
    disc = mask & (np.hypot(offsets[:, None], offsets) < side / 2 - 2)
    original = values(pixels, disc)
    for resampling in (Image.Resampling.NEAREST, Image.Resampling.BILINEAR, Image.Resampling.BICUBIC):
        angle = random.uniform(0, 360)
        seen = values(_turn(pixels, angle, resampling), _turn(disc, angle, Image.Resampling.NEAREST))
        deviations.append(turned(seen, _ORDERS, -angle) - original)
    return np.array(deviations)


def _grey(pixels: Pixels) -> Pixels:
    """The response to the light is of brightness alone, and one plane is quicker to turn than three."""
    return pixels if pixels.ndim == 2 else _like(pixels @ np.array(LUMA, np.float32), pixels)


def _turn(pixels: Pixels, angle: float, resampling: Image.Resampling) -> Pixels:
    """Anticlockwise."""
    return _like(np.asarray(Image.fromarray(pixels.astype(np.float32)).rotate(angle, resampling)), pixels)


def _like(levels: Floats, pixels: Pixels) -> Pixels:
    """Rounded to the dtype of `pixels`."""
    if pixels.dtype.kind == "u":
        levels = np.rint(levels).clip(0, np.iinfo(pixels.dtype).max)
    return levels.astype(pixels.dtype)
