"""JPEG through libjpeg-turbo, which would fill in the rest of a partial file without a word."""

import math
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from io import SEEK_END
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from imagecodecs import Jpeg8Error, cms_profile, jpeg8_decode
from PIL import Image
from PIL.ExifTags import IFD
from PIL.JpegImagePlugin import JpegImageFile

from sidelight.arrays import Pixels
from sidelight.photo.raster import MAX_PIXELS, Raster, from_pillow, make_room, read_exif

END, SCAN, RESTART_INTERVAL = b"\xff\xd9", b"\xff\xda", b"\xff\xdd\0\4"
AFTER_PIXELS = rb"\xff[^\0\xff\xc4\xda\xdb\xdd%b]|\Z"
"""Any marker but those of further scans and their tables, and any others that are named."""
FILLER = b"\xff".join(bytes([0xD0 + restart, *range(255)]) for restart in [*range(8), 0])
"""Something to decode, also after whichever restart marker is due."""
FRAMES = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
"""The markers of a frame header (ITU-T T.81, table B.1)."""
PROGRESSIVE = {0xC2, 0xC6, 0xCA, 0xCE}
WITHOUT_BODY = {0x00, 0x01, *range(0xD0, 0xDA)}
FRAME_START = struct.Struct(">BHHB")
"""A frame header's bits per sample, height, width and channels."""
APP1, APP2 = 0xE1, 0xE2
EXIF, XMP, ICC = b"Exif\0\0", b"http://ns.adobe.com/xap/1.0/\0", b"ICC_PROFILE\0"
"""How those segments start. A part of a profile goes on with its number and the count of parts, a byte each."""

BLOCK_PIXELS = 64
"""Each block takes at least one bit."""
USUAL_SCANS = {1: 6, 3: 10, 4: 18}
"""How many scans libjpeg gives a progressive file, by its channels. A file with fewer may have lost some."""


class _Header(NamedTuple):
    bits: int
    height: int
    width: int
    channels: int
    is_progressive: bool
    info: dict[str, Any]


def open_jpeg(file: BinaryIO, preview: int | None = None) -> Raster:
    """With `preview`, the picture may come reduced, to no less than that many pixels a side."""
    header = _read_header(file)
    size, pixel_bytes = (header.width, header.height), header.channels * -(-header.bits // 8)
    decode, pixels = partial(_decode, file, header, file.tell()), math.prod(size)
    if 8 * file.seek(0, SEEK_END) * BLOCK_PIXELS < pixels <= MAX_PIXELS:
        raise EOFError("it is too short for its size")
    if header.channels == 4:  # Inks are stored inverted, as Photoshop has them.
        return Raster(size, pixel_bytes, header.info, lambda: ~decode(), space="cmyk")
    # Only Pillow reduces as it decodes, and only within its limit.
    if preview and header.bits == 8 and pixels <= min(Image.MAX_IMAGE_PIXELS or MAX_PIXELS, MAX_PIXELS):
        if header.is_progressive:  # All its blocks are kept.
            make_room(*size, pixel_bytes)
        file.seek(0)
        with suppress(OSError, SyntaxError):  # A missing end is judged by `_decode`.
            image = JpegImageFile(file)
            image.draft(None, (preview, preview))
            return from_pillow(image)._replace(info=header.info)
    return Raster(size, pixel_bytes, header.info, decode)


def _segments(file: BinaryIO) -> Iterator[tuple[int, bytes]]:
    """Each marker with its body, up to the pixels of the first scan. Stray bytes are passed over, as in libjpeg."""
    last = b""
    while byte := file.read(1):
        if last == b"\xff" != byte and byte[0] not in WITHOUT_BODY:
            (length,) = struct.unpack(">H", file.read(2))
            body = file.read(max(length - 2, 0))
            if last + byte == SCAN:
                return
            yield byte[0], body
        last = byte
    raise EOFError("its header is incomplete")


def _read_header(file: BinaryIO) -> _Header:
    frames, exif, profile = [], [], []
    info: dict[str, Any] = {}
    for marker, body in _segments(file):
        if marker in FRAMES:
            frames.append((*FRAME_START.unpack_from(body), marker in PROGRESSIVE))
        elif marker == APP1 and body.startswith(EXIF):
            exif.append(body.removeprefix(EXIF))
        elif marker == APP1 and body.startswith(XMP):
            info["xmp"] = body.removeprefix(XMP)
        elif marker == APP2 and body.startswith(ICC):
            profile.append(body.removeprefix(ICC))
    if len(frames) != 1:
        raise ValueError(f"it has {len(frames)} frame headers")
    header = _Header._make((*frames[0], info))
    if header.channels not in USUAL_SCANS:
        raise NotImplementedError(f"it has {header.channels} channels")
    if exif:
        info["exif"] = b"".join([EXIF, *exif])
    if header.bits == 8:  # Deeper samples do not fill their dtype, which a profile would take them to.
        if profile and all(list(part[1:2]) == [len(profile)] for part in profile):
            info["icc_profile"] = b"".join(part[2:] for part in sorted(profile))
        elif not profile and _is_adobe_rgb(info):
            info["icc_profile"] = cms_profile("adobergb")
    return header


def _is_adobe_rgb(info: dict[str, Any]) -> bool:
    """A camera that is set to Adobe RGB embeds no profile, but gives this interoperability index."""
    with suppress(Exception):  # A broken EXIF block does not spoil the picture.
        return b"R03\0" in info.get("exif", b"") and read_exif(info).get_ifd(IFD.Interop).get(1) == "R03"
    return False


def _decode(file: BinaryIO, header: _Header, start: int) -> Pixels:
    size = file.seek(0, SEEK_END)  # Without a size, a buffered file is read and then copied.
    file.seek(0)
    data = file.read(size)
    lacks_scans = header.is_progressive and 1 + data.count(SCAN, start) < USUAL_SCANS[header.channels]
    if not lacks_scans and data.rfind(END, start) > 0:  # An earlier end is a thumbnail's.
        with suppress(Jpeg8Error):
            samples: Pixels = jpeg8_decode(data)
            # libjpeg paints what is missing mid-grey, so any other corner clears the file.
            if not set(samples[-1:, -1].ravel().tolist()) <= {2 ** (header.bits - 1) - 1, 2 ** (header.bits - 1)}:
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
