"""Writing photos as PNG quickly. Noisy texture hardly repeats, so it is enough to look for runs."""

from typing import BinaryIO

import imagecodecs
import numpy as np
from PIL.PngImagePlugin import putchunk

from sidelight.arrays import Pixels

HEADER_BYTES = 33
"""The signature and the IHDR chunk, which must come first."""


def write_png(file: BinaryIO, pixels: Pixels, comment: str = "") -> None:
    """Grey or RGB pixels. Pillow takes 2.5 times as long, since it tries each filter on each row."""
    quickly = {"level": 1, "strategy": imagecodecs.PNG.STRATEGY.RLE, "filter": imagecodecs.PNG.FILTER.AVG}
    encoded = memoryview(imagecodecs.png_encode(np.ascontiguousarray(pixels), **quickly))
    file.write(encoded[:HEADER_BYTES])
    if comment:
        putchunk(file, b"tEXt", b"Comment\0", comment.encode("latin-1"))
    file.write(encoded[HEADER_BYTES:])
