"""DINOv2-small as a texture descriptor: the mean of its patch tokens at several layers.

Source: Oquab et al., "DINOv2: Learning Robust Visual Features without Supervision", arXiv:2304.07193.
"""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from sidelight.arrays import Floats, Pixels
from sidelight.features.signature.network import PATCH, layer_tokens

PATCHES = 16
"""The network sees about 16 × 16 patches of 14 pixels, the 224² that it was trained on."""
MOST_ASPECT = 2
"""A longer photo is cut to its middle."""
BRIGHT_LEVEL = 0.5
"""Exposure is set so that two deviations above the mean comes out at this level."""
IMAGENET_MEAN, IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def mean_tokens(pixels: Pixels, layers: Sequence[int]) -> Floats:
    """The mean over the photo's patches at each of `layers`, end to end. Exposure and bit depth cancel."""
    return np.asarray(layer_tokens(_prepare(pixels), layers).mean(axis=1).ravel())


def _prepare(pixels: Pixels) -> Floats:
    """(3, rows, columns), in whole patches."""
    height, width = pixels.shape[:2]
    aspect = min(max(width / height, 1 / MOST_ASPECT), MOST_ASPECT)
    cut_width, cut_height = min(width, round(height * aspect)), min(height, round(width / aspect))
    middle = pixels[(height - cut_height) // 2 :][:cut_height, (width - cut_width) // 2 :][:, :cut_width]
    size = round(PATCHES * aspect**0.5) * PATCH, round(PATCHES / aspect**0.5) * PATCH
    return standardised(middle, size, BRIGHT_LEVEL)


def standardised(pixels: Pixels, size: tuple[int, int], bright_level: float) -> Floats:
    """The network's (3, rows, columns) input, resized to a width and height, and exposed as `BRIGHT_LEVEL` says."""
    planes = np.array(
        [
            Image.fromarray(plane.astype(np.float32)).resize(size, Image.Resampling.BICUBIC, reducing_gap=3)
            for plane in np.moveaxis(np.atleast_3d(pixels), 2, 0)
        ]
    )
    planes = (planes * (bright_level / max(planes.mean() + 2 * planes.std(), 1e-30))).clip(0, 1)
    mean, deviation = np.array([IMAGENET_MEAN, IMAGENET_DEVIATION], np.float32)[..., None, None]
    return np.asarray((planes - mean) / deviation, np.float32)
