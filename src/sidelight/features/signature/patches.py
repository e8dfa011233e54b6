"""DINOv2-small's token for each patch of a photo, for the deep inspector."""

from itertools import pairwise, product

import numpy as np

from sidelight.arrays import Bools, Floats
from sidelight.features.signature.dino import standardised
from sidelight.features.signature.network import PATCH, WIDTH, layer_tokens
from sidelight.photo import Photo

LAYER = 9
"""The later layers tell more of what a patch is part of, and less of how it looks."""
BRIGHT_LEVEL = 0.75
"""Exposure is set so that two deviations above the mean comes out at this level."""
WIDEST = 32
"""The network sees at most this many patches each way at a time, since its cost grows with their square."""
MOST_PATCHES = 2**14
"""A photo that would have more is reduced further. They take about ten seconds on one core."""


def patch_tokens(photo: Photo, zoom: float) -> tuple[Floats, Bools]:
    """A unit vector for each patch on the surface, once enlarged by `zoom`, and the grid that is true at those."""
    height, width = photo.shape
    patches_per_pixel = min(zoom / PATCH, (MOST_PATCHES / (height * width)) ** 0.5)
    rows, columns = (max(1, round(side * patches_per_pixel)) for side in photo.shape)
    pixels, grid = photo.pixels, np.ones((rows, columns), bool)
    if photo.mask is not None:
        pixels = pixels.copy()
        pixels[~photo.mask] = pixels[photo.mask].mean(axis=0)
        tops, lefts = np.arange(rows) * height // rows, np.arange(columns) * width // columns
        whole = np.logical_and.reduceat(np.logical_and.reduceat(photo.mask, tops, axis=0), lefts, axis=1)
        grid = whole if whole.any() else grid
    planes = standardised(pixels, (columns * PATCH, rows * PATCH), BRIGHT_LEVEL)
    tokens = np.empty((rows, columns, WIDTH), np.float32)
    for (top, bottom), (left, right) in product(_pieces(rows), _pieces(columns)):
        piece = planes[:, top * PATCH : bottom * PATCH, left * PATCH : right * PATCH]
        tokens[top:bottom, left:right] = layer_tokens(piece, [LAYER]).reshape(bottom - top, right - left, WIDTH)
    return tokens[grid] / np.float32(WIDTH**0.5), grid


def _pieces(count: int) -> list[tuple[int, int]]:
    return list(pairwise(np.linspace(0, count, -(-count // WIDEST) + 1).round().astype(int).tolist()))
