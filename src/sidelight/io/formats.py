"""Decoding. A file's first bytes decide its format, never its name.

Pillow reads the headers. libjpeg-turbo and libpng, through imagecodecs, decode straight into an array, which is
faster than Pillow, takes no second copy and keeps 16-bit colour.
"""

import logging
import re
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import BinaryIO

import imagecodecs
import numpy as np
from PIL import Image

from sidelight.arrays import Pixels
from sidelight.errors import ImageError, MissingExtraError
from sidelight.io.names import describe_error
from sidelight.io.raster import Raster, check_size, orientation_of, stretch, upright
from sidelight.io.webp import decode_webp

# These log remarks on files that they read well, which Python would print for want of a handler.
for _library in ("imagecodecs", "tifffile"):
    logging.getLogger(_library).addHandler(logging.NullHandler())

PHOTOMETRIC_TAG, WHITE_IS_ZERO = 262, 0

END_OF_JPEG = b"\xff\xd9"
JPEG_FILL = 128
"""The grey that libjpeg paints where the data have run out."""

_GAP = rb"(?:\s|#[^\r\n]*[\r\n])+"
PNM_HEADER = re.compile(rb"P([56])%b(\d+)%b(\d+)%b(\d+)\s" % (_GAP, _GAP, _GAP))
PNM_HEADER_BYTES = 2**16


def decode(file: BinaryIO, enough: int | None = None) -> Raster:
    """The first picture in an open image file. A JPEG may come reduced, to no less than `enough` pixels a side."""
    start = file.read(16)
    file.seek(0)
    for signature, name, decoder in FORMATS:
        if re.match(signature, start, re.DOTALL):
            try:
                return _draft_jpeg(file, enough) if enough and name == "JPEG" else decoder(file)
            except ImageError:
                raise
            except MemoryError:
                raise ImageError("there is not enough memory to decode it") from None
            except Exception as error:  # Each codec has classes of its own.
                raise ImageError(f"the {name} file is damaged or cut short ({describe_error(error)})") from error
    raise ImageError("not an image in a format that sidelight reads" if start else "the file is empty")


def from_pillow(image: Image.Image) -> Pixels:
    """The upright samples of a Pillow image's current frame, in the colours that a viewer shows."""
    check_size(*image.size)
    image.load()  # Pillow turns a TIFF upright as it loads, and then drops the tag.
    orientation = orientation_of(image)
    if image.mode.startswith(("I", "F")):
        samples = np.asarray(image)
        if samples.dtype.kind == "u" and getattr(image, "tag_v2", {}).get(PHOTOMETRIC_TAG) == WHITE_IS_ZERO:
            samples = ~samples  # Pillow does this for 8 bits only.
        if samples.dtype.kind == "i":
            fits = samples.size and samples.min() >= 0 and samples.max() <= np.iinfo(np.uint16).max
            samples = samples.astype(np.uint16 if fits else np.float32)
    else:
        mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
        mode += "A" if image.has_transparency_data else ""
        samples = np.asarray(image if image.mode == mode else image.convert(mode))
    return upright(samples, orientation)


def _open(plugin: str, file: BinaryIO) -> Image.Image:
    """Read a header. `Image.open` would apply Pillow's limit on pixels, a global that is the host program's to set."""
    image: Image.Image = getattr(import_module(f"PIL.{plugin}ImagePlugin"), f"{plugin}ImageFile")(file)
    check_size(*image.size)
    return image


def _decode_with_pillow(plugin: str, file: BinaryIO) -> Raster:
    image = _open(plugin, file)
    return Raster(from_pillow(image), getattr(image, "is_animated", False))


def _decode_jpeg(file: BinaryIO) -> Raster:
    image = _open("Jpeg", file)
    first_scan = file.tell()
    file.seek(0)
    data = file.read()
    # libjpeg makes up what is missing. An end marker before the first scan is a thumbnail's.
    end = data.rfind(END_OF_JPEG, first_scan)
    if end < 0:
        raise EOFError("its end is missing")
    if image.mode == "CMYK":
        return Raster(from_pillow(image))
    samples = imagecodecs.jpeg8_decode(data)
    if samples[-1:, -1].tobytes().count(JPEG_FILL) == len(image.mode):
        # Either the corner is grey, or a repair tool closed a partial file. Only a partial one reads on if it can.
        longer = data[:end] + bytes(range(255)) + END_OF_JPEG
        if not np.array_equal(samples, imagecodecs.jpeg8_decode(longer)):
            raise EOFError("its last rows are missing")
    return Raster(upright(samples, orientation_of(image)))


def _draft_jpeg(file: BinaryIO, enough: int) -> Raster:
    image = _open("Jpeg", file)
    image.draft(None, (enough, enough))
    return Raster(from_pillow(image))


def _decode_png(file: BinaryIO) -> Raster:
    image = _open("Png", file)
    file.seek(0)
    samples = imagecodecs.png_decode(file.read())
    return Raster(upright(samples, orientation_of(image)), getattr(image, "is_animated", False))


def _decode_pnm(file: BinaryIO) -> Raster:
    """Binary PGM and PPM. Pillow would reduce deep colour to 8 bits, a pixel at a time."""
    header = PNM_HEADER.match(file.read(PNM_HEADER_BYTES))
    if header is None:
        raise ValueError("its header is incomplete")
    variant, width, height, white = map(int, header.groups())
    check_size(width, height)
    if not 0 < white < 2**16:
        raise ValueError(f"its white level is {white}")
    samples = np.empty((height, width, 1 if variant == 5 else 3), np.uint8 if white <= 255 else ">u2")
    file.seek(header.end())
    if file.readinto(samples) < samples.nbytes:  # type: ignore[attr-defined]
        raise EOFError("its last rows are missing")
    return Raster(stretch(samples, white))


def _decode_tiff(file: BinaryIO) -> Raster:
    from sidelight.io.tiff import decode_tiff  # tifffile is slow to import.

    return decode_tiff(file) or _decode_with_pillow("Tiff", file)


def _decode_heic(file: BinaryIO) -> Raster:
    try:
        import pillow_heif
    except ImportError:
        # An ImageError, so that one such photo does not stop a batch.
        raise ImageError(str(MissingExtraError.needed_for("reading HEIC", "heic"))) from None
    pictures = pillow_heif.open_heif(file, convert_hdr_to_8bit=False)  # libheif turns them upright.
    check_size(*pictures.size)
    return Raster(np.array(pictures), len(pictures) > 1)


FORMATS: list[tuple[bytes, str, Callable[[BinaryIO], Raster]]] = [
    (rb"\xff\xd8\xff", "JPEG", _decode_jpeg),
    (rb"\x89PNG", "PNG", _decode_png),
    (rb"II[*+]\0|MM\0[*+]", "TIFF", _decode_tiff),
    (rb"BM", "BMP", partial(_decode_with_pillow, "Bmp")),
    (rb"P[56]\s", "PGM or PPM", _decode_pnm),
    (rb"P[1-4]\s", "PGM or PPM", partial(_decode_with_pillow, "Ppm")),
    (rb"RIFF....WEBP", "WebP", decode_webp),
    (rb"GIF8", "GIF", partial(_decode_with_pillow, "Gif")),
    (rb"....ftyp(hei[cxms]|hev[cxms]|mif1|msf1)", "HEIC", _decode_heic),
]
