"""Opening image files. Pillow reads the headers; imagecodecs decodes what Pillow would reduce to 8 bits, or copy.

Pillow's plugins are called directly, because `Image.open` applies a limit on pixels that is the host program's to set.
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

from sidelight.arrays import Pixels
from sidelight.errors import ImageError, MissingExtraError, SidelightError
from sidelight.io.files import PathLike, open_regular
from sidelight.io.images.jpeg import open_jpeg
from sidelight.photo.pixels import stretch
from sidelight.photo.raster import DEEP_BYTES, MAX_PIXELS, PILLOW_BYTES, Raster, pillow_samples
from sidelight.runtime.budget import reserve
from sidelight.wording import describe_error

# These log remarks on files that they read well, which Python would print for want of a handler.
for _library in ("imagecodecs", "tifffile"):
    logging.getLogger(_library).addHandler(logging.NullHandler())

SIGNATURE_BYTES = 32
PNG_SIGNATURE_BYTES, PNG_CHECKSUM_BYTES = 8, 4
PNG_METADATA = (b"acTL", b"iCCP", b"eXIf", b"iTXt", b"tEXt", b"zTXt")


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


def _open_png(file: BinaryIO) -> Raster:
    """Pillow's chunk reader alone: its image finds an orientation after the pixels only by decoding them."""
    chunks = import_module("PIL.PngImagePlugin").PngStream(file)
    file.seek(PNG_SIGNATURE_BYTES)
    with suppress(struct.error, SyntaxError):  # Whether the pixels are all there is for libpng to say.
        while (chunk := chunks.read())[0] != b"IEND":
            name, start, length = chunk
            if name in PNG_METADATA or (name == b"IHDR" and not any(chunks.im_size)):
                with suppress(ValueError, SyntaxError, OSError):  # A bulky or broken note does not spoil the picture.
                    chunks.call(*chunk)
            file.seek(start + length + PNG_CHECKSUM_BYTES)
    if not all(chunks.im_size):
        raise EOFError("its header is incomplete")
    file.seek(0)
    channels, _, bits = str(chunks.im_rawmode).replace("P", "RGBA").partition(";")  # As in "LA", or "RGB;16B".
    frames, pixel_bytes = chunks.im_n_frames or 1, len(channels) * (2 if "16" in bits else 1)
    return Raster(chunks.im_size, pixel_bytes, chunks.im_info, lambda: imagecodecs.png_decode(file.read()), frames > 1)


def _open_webp(file: BinaryIO) -> Raster:
    """Pillow's decoder object alone: this plugin applies the limit on pixels even when it is called directly."""
    data = file.read()
    decoder = import_module("PIL._webp").WebPAnimDecoder(data)
    size, _, _, frames, _ = decoder.get_info()
    info = {key: decoder.get_chunk(name) for key, name in (("icc_profile", "ICCP"), ("exif", "EXIF"), ("xmp", "XMP "))}
    return Raster(size, PILLOW_BYTES, info, lambda: imagecodecs.webp_decode(data, index=0), frames > 1)


def _open_avif(file: BinaryIO) -> Raster:
    """Pillow's header, then its decoder object: loading the image would pass that the host program's limit."""
    image = _header("Avif", file)

    def decode() -> Pixels:
        try:
            data, *_ = image._decoder.get_frame(0, MAX_PIXELS)
        except TypeError:  # Pillow 13.0 takes no limit.
            data, *_ = image._decoder.get_frame(0)
        return np.frombuffer(data, np.uint8).reshape(image.height, image.width, len(image.getbands()))

    return Raster(image.size, DEEP_BYTES, image.info, decode, image.is_animated)


def _open_binary_pnm(file: BinaryIO) -> Raster:
    image = _header("Ppm", file)
    [(_, _, start, layout)] = image.tile
    white = layout[-1] if isinstance(layout, tuple) else 65535 if image.mode == "I" else 255
    shape, depth = (image.height, image.width, len(image.getbands())), 1 if white <= 255 else 2
    length, kind = math.prod(shape) * depth, f">u{depth}"
    file.seek(start)
    return Raster(image.size, shape[2] * depth, {}, lambda: stretch(np.ndarray(shape, kind, file.read(length)), white))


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
    "PNG": (rb"\x89PNG", _open_png),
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
