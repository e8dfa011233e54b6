"""Image files, Pillow images and arrays, as upright photos."""

from sidelight.io.images.loading import (
    ImageLike,
    decode_photo,
    keep_background,
    load_photo,
    read_image,
    read_mask,
    read_pixels,
)

__all__ = [
    "ImageLike",
    "decode_photo",
    "keep_background",
    "load_photo",
    "read_image",
    "read_mask",
    "read_pixels",
]
