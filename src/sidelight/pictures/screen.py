"""Photos as 8-bit pictures for a screen."""

import numpy as np
from PIL import Image

from sidelight.arrays import Pixels
from sidelight.io.images import ImageLike, load_photo
from sidelight.photo import Photo
from sidelight.photo.pixels import by_bands

HOT_SHARE = 0.001
"""This share of a deep photo may be shown clipped, so that a sensor's hot pixels do not turn the rest black."""
SAMPLED_SIDE = 512
"""Enough rows and columns to find that level."""


def to_display(photo: Photo, longest: int | None = None) -> Image.Image:
    """An 8-bit RGB picture of the photo, reduced if need be so that no side exceeds `longest` pixels."""
    picture = Image.fromarray(_to_bytes(photo.pixels))
    if longest is not None and max(picture.size) > longest:
        # Pillow's `thumbnail` may round a thin strip's width down to nothing.
        width, height = (max(1, round(side * longest / max(picture.size))) for side in picture.size)
        picture = picture.resize((width, height), Image.Resampling.LANCZOS, reducing_gap=2)
    return picture.convert("RGB")


def read_thumbnail(image: ImageLike, longest: int) -> Image.Image:
    """As `to_display` of any image argument, but a large JPEG file is decoded at a fraction of its size."""
    return to_display(load_photo(image, preview=longest), longest)


def _to_bytes(pixels: Pixels) -> Pixels:
    """10- or 12-bit data in a 16-bit file fill the range."""
    if pixels.dtype == np.uint8:
        return pixels
    down, along = (side // SAMPLED_SIDE + 1 for side in pixels.shape[:2])
    peak = np.quantile(pixels[::down, ::along], 1 - HOT_SHARE, method="higher")
    white = max(float(peak), 1.0) if pixels.dtype.kind == "f" else 2 ** max(int(peak).bit_length(), 8) - 1
    return by_bands(lambda band: np.rint((band * np.float32(255 / white)).clip(max=255)).astype(np.uint8), pixels)
