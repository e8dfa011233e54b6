"""A photo's brightness at the coarsest scale: how light it is, and where. The statistics discard both."""

from functools import lru_cache

import numpy as np

from sidelight.arrays import Floats
from sidelight.features.jet.cells import OFFSET
from sidelight.photo import LUMA, Photo

BLOCKS = 8
"""Along each side: enough to show shading and the lamp's fall-off, and too few to show a picture."""
MOST_ROWS, MOST_COLUMNS = 172, 512
"""A larger photo is read at every n-th pixel, where n is odd so as not to beat against a fine weave."""


def lightness_and_layout(photo: Photo) -> tuple[float, Floats]:
    """The log of the mean brightness as a share of white, and the (64,) log brightness of each block, less its mean."""
    every = np.s_[:: -(-photo.shape[0] // MOST_ROWS) | 1, :: -(-photo.shape[1] // MOST_COLUMNS) | 1]
    pixels = photo.channels[every].astype(np.float32)
    height, width, channels = pixels.shape
    down, across = _block_means(height), _block_means(width)
    cover: Floats = np.ones((BLOCKS, BLOCKS), np.float32)
    if photo.mask is not None:
        pixels *= photo.mask[every][..., None]
        cover = down @ photo.mask[every].astype(np.float32) @ across.T
    bands = (down @ pixels.reshape(height, -1)).reshape(BLOCKS, width, channels)
    blocks = (bands @ np.array(LUMA, np.float32) if photo.has_colour else bands[..., 0]) @ across.T
    mean = max(float(blocks.sum()), 1e-30) / max(float(cover.sum()), 1e-30)
    layout = np.log(blocks / mean + (1 - cover) + OFFSET).ravel()  # What a mask hides counts as the mean.
    return float(np.log(mean / photo.white)), layout - layout.mean()


@lru_cache(maxsize=64)
def _block_means(length: int) -> Floats:
    """The (BLOCKS, length) matrix that averages a line of pixels in blocks."""
    inside = np.arange(length) * BLOCKS // length == np.arange(BLOCKS)[:, None]
    return np.asarray(inside / inside.sum(axis=1, keepdims=True).clip(1), np.float32)
