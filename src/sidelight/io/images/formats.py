"""Opening image files. imagecodecs decodes what Pillow would reduce to 8 bits, or copy.

Pillow's limit on pixels is the host program's to set, and must not decide what is read here. `Image.open` applies it,
so Pillow's plugins are called directly. Those for JPEG and WebP apply it themselves, so those headers are read here.
"""

import logging
import math
import re
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from io import SEEK_END
from typing import Any, BinaryIO

import imagecodecs
import numpy as np
from PIL import Image

from sidelight.arrays import Pixels
from sidelight.errors import ImageError, MissingExtraError, SidelightError
from sidelight.io.files import PathLike, open_regular
from sidelight.io.images.jpeg import open_jpeg
from sidelight.io.images.png import open_png
from sidelight.photo.pixels import stretch
from sidelight.photo.raster import DEEP_BYTES, PILLOW_BYTES, Raster, pillow_samples
from sidelight.runtime.budget import reserve
from sidelight.wording import describe_error

# These log remarks on files that they read well, which Python would print for want of a handler.
for _library in ("imagecodecs", "tifffile"):
    logging.getLogger(_library).addHandler(logging.NullHandler())

SIGNATURE_BYTES = 32
PNM_HEADER = re.compile(rb"P([56])" + 3 * rb"(?:\s|#[^\r\n]*+)++(\d{1,10})" + rb"(?:#[^\r\n]*+)?\s")
"""Grey or colour, then the width, the height and the value of white, among comments."""
PNM_HEADER_BYTES = 2**16
WEBP_METADATA = {b"ICCP": "icc_profile", b"EXIF": "exif", b"XMP ": "xmp"}
AVIF_12_BITS = re.compile(rb"av1C\x81.[\x60-\x7f\xe0-\xff]", re.DOTALL)
"""A codec configuration with the flags high_bitdepth and twelve_bit."""


def format_of(file: BinaryIO) -> str | None:
    """The key in `FORMATS` of a file, open at its start and left there. Its first bytes decide, never its name."""
    start = file.read(SIGNATURE_BYTES)
    file.seek(0)
    return next((name for name, (signature, _) in FORMATS.items() if re.match(signature, start, re.DOTALL)), None)


@contextmanager
def opened(file: BinaryIO, preview: int | None = None) -> Iterator[Raster]:
    """The first picture in a file. Whatever goes wrong in opening or decoding it becomes an `ImageError`."""
    if (name := format_of(file)) is None:
        raise ImageError("not an image in a format that sidelight reads" if file.read(1) else "the file is empty")
    try:
        if name != "TIFF":  # Any other file may be read whole.
            reserve(file.seek(0, SEEK_END))
            file.seek(0)
        yield open_jpeg(file, preview) if name == "JPEG" else FORMATS[name][1](file)
    except (SidelightError, MemoryError):
        raise
    except Exception as error:  # Each codec has classes of its own.
        is_sound = isinstance(error, NotImplementedError) or re.search("Unsupported BMP|not supported", str(error))
        verdict = "of an unsupported kind" if is_sound else "damaged or cut short"
        raise ImageError(f"the {name} file is {verdict} ({describe_error(error)})") from error


def read_orientation(path: PathLike) -> object:
    """A file's EXIF orientation, from its header alone. None if it has none; a fault is named when it is decoded."""
    with suppress(OSError, ImageError), open_regular(path) as file, opened(file) as raster:
        return raster.orientation
    return None


def _header(plugin: str, file: BinaryIO) -> Any:
    return getattr(import_module(f"PIL.{plugin}ImagePlugin"), f"{plugin}ImageFile")(file)


def _open_with_pillow(plugin: str, file: BinaryIO) -> Raster:
    image = _header(plugin, file)
    decode = partial(pillow_samples, image)
    return Raster(image.size, PILLOW_BYTES, image.info, decode, getattr(image, "is_animated", False))


def _open_webp(file: BinaryIO) -> Raster:
    data = file.read()
    info, frames, at = {}, 0, len(b"RIFF....WEBP")
    end = min(len(data), 8 + int.from_bytes(data[4:8], "little"))
    while at + 8 <= end:
        name, length = struct.unpack_from("<4sI", data, at)
        frames += name == b"ANMF"
        if name in WEBP_METADATA and WEBP_METADATA[name] not in info:
            info[WEBP_METADATA[name]] = data[at + 8 : at + 8 + length]
        at += 8 + length + length % 2
    return Raster(_webp_size(data), PILLOW_BYTES, info, lambda: imagecodecs.webp_decode(data, index=0), frames > 1)


def _webp_size(data: bytes) -> tuple[int, int]:
    """From the first chunk, of an extended, a lossless or a lossy file (RFC 9649)."""
    match data[12:16]:
        case b"VP8X":
            return 1 + int.from_bytes(data[24:27], "little"), 1 + int.from_bytes(data[27:30], "little")
        case b"VP8L":
            height, width = divmod(int.from_bytes(data[21:25], "little") % 2**28, 2**14)
            return 1 + width, 1 + height
        case b"VP8 ":
            width, height = struct.unpack_from("<HH", data, 26)
            return width % 2**14, height % 2**14
    raise EOFError("its header is incomplete")


def _open_avif(file: BinaryIO) -> Raster:
    image = _header("Avif", file)

    def decode() -> Pixels:
        # Pillow decodes up to half of its limit. imagecodecs has none, but crashes on a frame of an animation.
        if image.is_animated or 2 * image.width * image.height <= (Image.MAX_IMAGE_PIXELS or math.inf):
            return pillow_samples(image)
        file.seek(0)
        samples: Pixels = imagecodecs.avif_decode(data := file.read())
        if samples.dtype != np.uint8:
            samples >>= 4 if AVIF_12_BITS.search(data) else 2
        return samples.astype(np.uint8, copy=False)

    return Raster(image.size, DEEP_BYTES, image.info, decode, image.is_animated)


def _open_binary_pnm(file: BinaryIO) -> Raster:
    header = PNM_HEADER.match(file.read(PNM_HEADER_BYTES))
    if not header or not 0 < int(header[4]) < 2**16:
        raise ValueError("its header is incomplete or invalid")
    magic, width, height, white = map(int, header.groups())
    shape, depth = (height, width, 1 if magic == 5 else 3), 1 if white <= 255 else 2
    length, kind = math.prod(shape) * depth, f">u{depth}"

    def decode() -> Pixels:
        file.seek(header.end())
        return stretch(np.ndarray(shape, kind, file.read(length)), white)

    return Raster((width, height), shape[2] * depth, {}, decode)


def _open_heic(file: BinaryIO) -> Raster:
    try:
        import pillow_heif
    except ImportError:  # An ImageError, so that one such photo does not stop a batch.
        raise ImageError(str(MissingExtraError.needed_for("reading HEIC", "heic"))) from None
    pictures = pillow_heif.open_heif(file, convert_hdr_to_8bit=False)
    info = {"icc_profile": pictures.info.get("icc_profile")}  # No EXIF: libheif turns the picture upright itself.
    return Raster(pictures.size, DEEP_BYTES, info, lambda: np.array(pictures), len(pictures) > 1)


FORMATS: dict[str, tuple[bytes, Callable[[BinaryIO], Raster]]] = {
    "JPEG": (rb"\xff\xd8\xff", open_jpeg),
    "PNG": (rb"\x89PNG", open_png),
    # tifffile is slow to import.
    "TIFF": (rb"II[*+]\0|MM\0[*+]", lambda file: import_module("sidelight.io.images.tiff").open_tiff(file)),
    "BMP": (rb"BM", partial(_open_with_pillow, "Bmp")),
    "PGM or PPM": (rb"P[56][\s#]", _open_binary_pnm),
    "PNM": (rb"P[1-4][\s#]", partial(_open_with_pillow, "Ppm")),
    "WebP": (rb"RIFF....WEBP", _open_webp),
    "GIF": (rb"GIF8", partial(_open_with_pillow, "Gif")),
    "AVIF": (rb"....ftyp(....)*avi[fs]", _open_avif),
    "HEIC": (rb"....ftyp(hei[cxms]|hev[cxms]|mif1|msf1)", _open_heic),
    # TGA has no signature, but few values are valid for its palette, kind and depth.
    "TGA": (rb".[\0\1][\1-\3\x09-\x0b].{13}[\1\x08\x10\x18\x20]", partial(_open_with_pillow, "Tga")),
}
