"""JPEG through libjpeg-turbo, which would fill in the rest of a partial file without a word."""

import re
import struct
from contextlib import suppress
from functools import partial
from io import SEEK_END
from typing import BinaryIO, cast

import numpy as np
from imagecodecs import Jpeg8Error, cms_profile, jpeg8_decode
from PIL.ExifTags import IFD
from PIL.JpegImagePlugin import MARKER, SOF, JpegImageFile

from sidelight.arrays import Pixels
from sidelight.photo.raster import MAX_PIXELS, Raster, from_pillow, make_room

END, SCAN, RESTART_INTERVAL = b"\xff\xd9", b"\xff\xda", b"\xff\xdd\0\4"
AFTER_PIXELS = rb"\xff[^\0\xff\xc4\xda\xdb\xdd%b]|\Z"
"""Any marker but those of further scans and their tables, and any others that are named."""
FILLER = b"\xff".join(bytes([0xD0 + restart, *range(255)]) for restart in [*range(8), 0])
"""Something to decode, also after whichever restart marker is due."""
FRAME_MARKERS = frozenset(bytes([marker & 0xFF]) for marker, (_, _, handler) in MARKER.items() if handler is SOF)
FRAME_START = struct.Struct(">BHH")
"""A frame header's bits per sample, height and width."""

BLOCK_PIXELS = 64
"""Each block takes at least one bit."""
USUAL_SCANS = {1: 6, 3: 10, 4: 18}
"""How many scans libjpeg gives a progressive file, by its channels. A file with fewer may have lost some."""


class _SizeHidden:
    """A file whose frame header reads as 1 × 1, since Pillow applies the host program's limit on pixels to it."""

    def __init__(self, file: BinaryIO) -> None:
        self._read, self.tell = file.read, file.tell
        self._before_last = self._last = b""
        self.size: tuple[int, int] | None = None

    def read(self, count: int) -> bytes:
        """Pillow reads a segment in three calls: the last byte of its marker, its length, and its body."""
        data = self._read(count)
        if self._before_last in FRAME_MARKERS and len(self._last) == 2 and len(data) >= FRAME_START.size:
            bits, height, width = FRAME_START.unpack_from(data)
            self.size, data = (width, height), FRAME_START.pack(bits, 1, 1) + data[FRAME_START.size :]
        self._before_last, self._last = self._last, data
        return data


class _Header(JpegImageFile):
    def _open(self) -> None:
        file = cast(BinaryIO, self.fp)
        self.fp = cast(BinaryIO, hidden := _SizeHidden(file))
        try:
            super()._open()
        except SyntaxError:  # Pillow gives up at a depth other than 8 bits, but by then it has the size and the EXIF.
            if self.bits in (0, 8):
                raise
            self._mode = "I"
        finally:
            self.fp, self._size = file, hidden.size or self._size
        # Pillow 13.0 has by now copied the false size into its tile.
        self.tile = [tile._replace(extents=tile.extents and (0, 0, *self.size)) for tile in self.tile]

    def _read_dpi_from_exif(self) -> None:
        """Not needed, and it would parse the EXIF block a second time."""


def open_jpeg(file: BinaryIO, preview: int | None = None) -> Raster:
    """With `preview`, the picture may come reduced, to no less than that many pixels a side."""
    image = _Header(file)
    # A camera that is set to Adobe RGB embeds no profile, but gives this interoperability index.
    with suppress(Exception):  # A broken EXIF block does not spoil the picture.
        if b"R03\0" in image.info.get("exif", b"") and image.getexif().get_ifd(IFD.Interop).get(1) == "R03":
            image.info.setdefault("icc_profile", cms_profile("adobergb"))
    size, pixel_bytes = image.size, image.layers * -(-image.bits // 8)
    decode = partial(_decode, file, image, file.tell())
    if 8 * file.seek(0, SEEK_END) * BLOCK_PIXELS < image.width * image.height <= MAX_PIXELS:
        raise EOFError("it is too short for its size")
    if preview and image.mode in ("L", "RGB"):
        if "progressive" in image.info or image.width * image.height > MAX_PIXELS:  # All its blocks are kept.
            make_room(*size, pixel_bytes)
        with suppress(OSError):  # A missing end is judged by `_decode`.
            image.draft(None, (preview, preview))
            return from_pillow(image)
    if image.mode == "CMYK":  # Inks are stored inverted, as Photoshop has them.
        return Raster(size, pixel_bytes, image.info, lambda: ~decode(), space="cmyk")
    return Raster(size, pixel_bytes, image.info, decode)


def _decode(file: BinaryIO, image: _Header, start: int) -> Pixels:
    size = file.seek(0, SEEK_END)  # Without a size, a buffered file is read and then copied.
    file.seek(0)
    data = file.read(size)
    lacks_scans = "progressive" in image.info and 1 + data.count(SCAN, start) < USUAL_SCANS[image.layers]
    if not lacks_scans and data.rfind(END, start) > 0:  # An earlier end is a thumbnail's.
        with suppress(Jpeg8Error):
            samples: Pixels = jpeg8_decode(data)
            # libjpeg paints what is missing mid-grey, so any other corner clears the file.
            if not set(samples[-1:, -1].ravel().tolist()) <= {2 ** (image.bits - 1) - 1, 2 ** (image.bits - 1)}:
                return samples
    # Only a partial picture changes when there is more to read before its end. Zeros there are a recovery tool's.
    markers = re.compile(AFTER_PIXELS % (rb"\xd0-\xd7" if RESTART_INTERVAL in data[:start] else b""))
    end = next(markers.finditer(data, start)).start()
    lost_scans = lacks_scans and not data.startswith(END, end)
    data = data[:end] if end < len(data) else data.rstrip(b"\0")
    samples = jpeg8_decode(data + END)
    if lost_scans or not np.array_equal(samples, jpeg8_decode(data + FILLER + END)):
        raise EOFError("its last rows are missing")
    return samples
