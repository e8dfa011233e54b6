"""Reading and writing PNG through libpng."""

import struct
import zlib
from contextlib import suppress
from io import SEEK_END, BytesIO
from typing import Any, BinaryIO

import imagecodecs
import numpy as np
from PIL.PngImagePlugin import PngImageFile

from sidelight.arrays import Pixels
from sidelight.photo.raster import EXIF_KEYS, Raster

SIGNATURE = b"\x89PNG\r\n\x1a\n"
HEADER_BYTES = 33
"""The signature and the IHDR chunk, which must come first."""
HEADER = struct.Struct(">IIBB3x")
"""That chunk: the width, the height, the bits per sample and the colour type."""
CHANNELS = {0: 1, 2: 3, 3: 4, 4: 2, 6: 4}
"""By colour type. A palette may hold alpha."""
METADATA = (b"iCCP", b"eXIf", b"iTXt", b"tEXt", b"zTXt")
FRAME_BYTES = 12
"""A chunk's length, name and checksum."""


def open_png(file: BinaryIO) -> Raster:
    """Pillow's image would find an orientation after the pixels only by decoding them."""
    start = file.read(HEADER_BYTES)
    if len(start) < HEADER_BYTES or start[12:16] != b"IHDR":
        raise EOFError("its header is incomplete")
    width, height, bits, colour_type = HEADER.unpack_from(start, 16)
    info: dict[str, Any] = {}
    frames, at, end = 1, HEADER_BYTES, file.seek(0, SEEK_END)
    while at + FRAME_BYTES <= end:  # Whether the pixels are all there is for libpng to say.
        file.seek(at)
        length, name = struct.unpack(">I4s", file.read(8))
        at += length + FRAME_BYTES
        if name == b"IEND" or not name.isalpha() or at > end:
            break
        if name in METADATA:
            info |= _metadata(name, file.read(length))
        elif name == b"acTL":
            frames = int.from_bytes(file.read(4))
    file.seek(0)
    pixel_bytes = CHANNELS.get(colour_type, 4) * (2 if bits == 16 else 1)
    return Raster((width, height), pixel_bytes, info, lambda: imagecodecs.png_decode(file.read()), frames > 1)


def write_png(file: BinaryIO, pixels: Pixels, comment: str = "") -> None:
    """Grey or RGB pixels. Noisy texture hardly repeats, so it is enough to look for runs.

    Pillow takes 2.5 times as long, since it tries each filter on each row.
    """
    quickly = {"level": 1, "strategy": imagecodecs.PNG.STRATEGY.RLE, "filter": imagecodecs.PNG.FILTER.AVG}
    encoded = memoryview(imagecodecs.png_encode(np.ascontiguousarray(pixels), **quickly))
    file.write(encoded[:HEADER_BYTES])
    if comment:
        file.write(_chunk(b"tEXt", b"Comment\0" + comment.encode("latin-1")))
    file.write(encoded[HEADER_BYTES:])


def _metadata(name: bytes, body: bytes) -> dict[str, Any]:
    """What one chunk says of orientation or colour, as Pillow reads it in a file of one pixel."""
    with suppress(ValueError, SyntaxError, OSError):  # A bulky or broken note does not spoil the picture.
        chunks = _chunk(b"IHDR", HEADER.pack(1, 1, 8, 2)), _chunk(name, body), _chunk(b"IDAT", b"")
        info = PngImageFile(BytesIO(b"".join([SIGNATURE, *chunks]))).info
        return {key: info[key] for key in (*EXIF_KEYS, "icc_profile") if key in info}
    return {}


def _chunk(name: bytes, body: bytes) -> bytes:
    return struct.pack(">I4s", len(body), name) + body + struct.pack(">I", zlib.crc32(body, zlib.crc32(name)))
