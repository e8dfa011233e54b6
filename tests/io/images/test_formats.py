import os
import struct
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps, PngImagePlugin

from sidelight.errors import ImageError
from sidelight.io.images import decode_photo, load_photo, read_image
from sidelight.pictures.screen import read_thumbnail
from tests.io.images import slow_png
from tests.io.samples import (
    as_heic,
    as_tiff,
    encoded,
    exif_with,
    mean_error,
    pixels_of,
    smooth_texture,
    texture,
    under_memory_cap,
)

LOSSLESS = ["PNG", "TIFF", "BMP", "PPM", "TGA"]
ALL_FORMATS = [*LOSSLESS, "JPEG", "WEBP", "GIF", "AVIF"]


def as_a_viewer_shows(pixels, orientation):
    image = Image.fromarray(pixels)
    image.getexif()[274] = orientation
    return np.asarray(ImageOps.exif_transpose(image))


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("format", [*LOSSLESS, "JPEG", "WEBP", "AVIF"])
def test_every_format_gives_the_same_photo_under_any_extension(tmp_path, format, channels):
    pixels = smooth_texture(channels)
    path = tmp_path / "photo.GIF"
    path.write_bytes(encoded(pixels, format, **({} if format in LOSSLESS else {"quality": 95})))
    assert mean_error(read_image(path) * 255, pixels) < (1e-4 if format in LOSSLESS else 3)


@pytest.mark.parametrize("channels", [1, 3])
def test_heic_gives_the_same_photo(channels):
    assert mean_error(pixels_of(as_heic(smooth_texture(channels))), smooth_texture(channels)) < 6


def test_heic_without_its_extra_names_the_extra_and_can_be_skipped(monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(ImageError, match=r'sample: .*"heic" extra'):
        pixels_of(b"\0\0\0\x18ftypheic" + bytes(20))


@pytest.mark.parametrize("format", ALL_FORMATS)
def test_grey_saved_as_rgb_is_grey(format):
    grey = smooth_texture(1)
    assert mean_error(pixels_of(encoded(np.dstack([grey] * 3), format)), grey) < 3


@pytest.mark.parametrize("shape", [(13, 31), (13, 31, 3)])
def test_16_bit_png_and_pnm_keep_every_bit(shape):
    pixels = texture(shape, np.uint16)
    pnm = b"P%d\n# a comment\n31 13\n65535\n" % (len(shape) + 3) + pixels.astype(">u2").tobytes()
    assert_array_equal(pixels_of(imagecodecs.png_encode(pixels)), pixels, strict=True)
    assert_array_equal(pixels_of(pnm), pixels, strict=True)


def test_a_pgm_is_scaled_to_its_own_white():
    assert pixels_of(b"P5 2 1 4095\n\x0f\xff\0\0").tolist() == [[65535, 0]]
    assert pixels_of(b"P2 3 1 15\n15 5 0").tolist() == [[255, 85, 0]]
    assert pixels_of(b"P2 2 1 65535\n65535 300").tolist() == [[65535, 300]]


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"byteorder": ">"},
        {"compression": "lzw"},
        {"tile": (16, 16)},
        {"bigtiff": True},
        {"planarconfig": "separate"},
    ],
)
def test_tiff_keeps_full_precision_in_any_layout(dtype, options):
    pixels = texture(dtype=dtype)
    stored = np.moveaxis(pixels, -1, 0) if "planarconfig" in options else pixels
    assert_array_equal(pixels_of(as_tiff(stored, photometric="rgb", **options)), pixels, strict=True)


@pytest.mark.parametrize("dtype", [np.int16, np.uint32, np.float16, np.float64])
def test_tiff_of_other_number_types_is_not_clipped(dtype):
    values = np.arange(0, 2000, 10).reshape(10, 20)
    assert_array_equal(pixels_of(as_tiff(values.astype(dtype))), values)


@pytest.mark.parametrize("format", ["PNG", "TIFF", "BMP", "GIF"])
@pytest.mark.parametrize("mode", ["P", "1"])
def test_palette_and_1_bit_files_give_the_colours_on_screen(format, mode):
    image = Image.fromarray(texture()).convert(mode)
    shown = np.asarray(image.convert("RGB" if mode == "P" else "L")) / 255
    for photo in (decode_photo(encoded(image, format), "sample"), load_photo(image)):
        assert_allclose(photo.pixels / np.iinfo(photo.pixels.dtype).max, shown, atol=1 / 255)


@pytest.mark.parametrize("format", ["JPEG", "TIFF"])
def test_cmyk_gives_the_colours_on_screen(format):
    image = Image.fromarray(smooth_texture()).convert("CMYK")
    inks = Image.merge("CMYK", [*image.split()[:3], Image.fromarray(smooth_texture(1) // 2)])
    assert mean_error(pixels_of(encoded(inks, format)), np.asarray(inks.convert("RGB"))) < 3


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_white_is_zero_tiff_is_not_a_negative(dtype):
    pixels = texture((9, 11), dtype)
    data = as_tiff(~pixels, photometric="miniswhite")
    assert_array_equal(pixels_of(data), pixels)
    assert_array_equal(load_photo(Image.open(BytesIO(data))).pixels, pixels)


def test_jpeg_ycbcr_and_lab_inside_tiff_give_rgb():
    pixels = smooth_texture()
    image = Image.fromarray(pixels)
    files = [as_tiff(pixels, compression="jpeg"), *(encoded(image.convert(mode), "TIFF") for mode in ("YCbCr", "LAB"))]
    assert max(mean_error(pixels_of(data), pixels) for data in files) < 4


@pytest.mark.parametrize("format", ["PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("channels", [2, 4])
def test_transparent_pixels_of_a_file_are_masked(format, channels):
    samples = texture((12, 20, channels))
    samples[..., -1] = 255
    samples[:, :5, -1] = 0
    photo = decode_photo(encoded(samples, format, lossless=True), "sample")
    assert_array_equal(photo.mask, samples[..., -1] > 0)
    assert_array_equal(photo.pixels[:, 5:], samples[:, 5:, :-1].squeeze())


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF"])
def test_exif_orientation_is_applied_once_to_files_and_pillow_images(tmp_path, format, orientation):
    pixels = smooth_texture()
    path = tmp_path / "photo"
    path.write_bytes(encoded(pixels, format, exif=exif_with(orientation)))
    shown = as_a_viewer_shows(pixels, orientation)
    with Image.open(path) as image:
        for argument in (path, image, image, ImageOps.exif_transpose(image), read_thumbnail(path, 96)):
            assert mean_error(load_photo(argument).pixels, shown) < 6


@pytest.mark.parametrize("orientation", range(1, 9))
def test_16_bit_files_are_turned_upright_too(orientation):
    pixels = texture((9, 14), np.uint16)
    tiff = as_tiff(pixels, extratags=[(274, "H", 1, orientation)])
    for data in (tiff, encoded(pixels, "PNG", exif=exif_with(orientation))):
        assert_array_equal(pixels_of(data), as_a_viewer_shows(pixels, orientation))


def png_chunk(name, body):
    return struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))


XMP = b'<x:xmpmeta><rdf:Description tiff:Orientation="6"/></x:xmpmeta>'


def with_last_chunk(name, body):
    data = encoded(smooth_texture(), "PNG")
    return data[:-12] + png_chunk(name, body) + data[-12:]


HIDDEN_ORIENTATIONS = {
    "EXIF after a PNG's pixels": lambda: with_last_chunk(b"eXIf", exif_with(6).tobytes()[6:]),
    "XMP after a PNG's pixels": lambda: with_last_chunk(b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + XMP),
    "ImageMagick's EXIF as text": lambda: with_last_chunk(
        b"tEXt", b"Raw profile type exif\0\nexif\n0\n" + exif_with(6).tobytes().hex().encode()
    ),
    "XMP in a JPEG": lambda: encoded(smooth_texture(), "JPEG", xmp=XMP),
    "XMP in a WebP": lambda: encoded(smooth_texture(), "WEBP", xmp=XMP),
    "XMP in a TIFF": lambda: as_tiff(smooth_texture(), extratags=[(700, "B", len(XMP), XMP)]),
}


@pytest.mark.parametrize("place", HIDDEN_ORIENTATIONS)
def test_an_orientation_counts_wherever_it_is_kept(tmp_path, place):
    path = tmp_path / "photo"
    path.write_bytes(HIDDEN_ORIENTATIONS[place]())
    with Image.open(path) as image:
        for argument in (path, image, image, ImageOps.exif_transpose(image), read_thumbnail(path, 96)):
            assert mean_error(load_photo(argument).pixels, as_a_viewer_shows(smooth_texture(), 6)) < 6


def test_exif_overrules_xmp():
    data = encoded(smooth_texture(), "JPEG", xmp=XMP, exif=exif_with(1))
    assert mean_error(pixels_of(data), smooth_texture()) < 6


def test_heic_is_turned_upright():
    data = as_heic(smooth_texture(), exif=exif_with(6).tobytes())
    assert mean_error(pixels_of(data), as_a_viewer_shows(smooth_texture(), 6)) < 6


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("exif", [exif_with(0).tobytes(), exif_with(9).tobytes(), b"Exif\0\0rubbish"])
def test_a_senseless_orientation_is_ignored(exif):
    assert mean_error(pixels_of(encoded(smooth_texture(), "JPEG", exif=exif)), smooth_texture()) < 6


def test_the_eight_published_orientations_give_one_upright_photo(data):
    first, *others = (read_image(data / "formats" / "exif" / f"Landscape_{number}.jpg") for number in range(1, 9))
    assert max(mean_error(other, first) for other in others) < 0.03  # Each shows its own number.


def test_pngsuite_agrees_with_an_independent_decoder(data, capfd):
    paths = sorted((data / "formats" / "pngsuite").glob("*.png"))
    assert len(paths) > 150
    for path in paths:
        colour, alpha = slow_png.decode(path.read_bytes())
        assert_allclose(np.broadcast_to(np.atleast_3d(read_image(path)), colour.shape), colour, atol=1e-6, err_msg=path)
        mask = load_photo(path).mask
        is_cut_out = len(np.unique(alpha)) <= 2  # The others are ramps.
        expected = alpha > alpha.max() / 2 if is_cut_out or mask is not None else True
        assert_array_equal(True if mask is None else mask, expected, err_msg=path)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("format", ["TIFF", "GIF", "PNG", "WEBP"])
def test_the_first_of_several_pages_is_used_with_a_notice(format, caplog):
    first, second = texture((12, 20)), Image.fromarray(texture((12, 20), seed=1))
    assert_array_equal(pixels_of(encoded(first, format, save_all=True, append_images=[second], lossless=True)), first)
    assert caplog.messages == ["sample: has several pages or frames; using the first"]


@pytest.mark.parametrize("thumbnail_first", [False, True])
def test_a_thumbnail_is_not_a_page(thumbnail_first, caplog):
    pixels, buffer = texture(), BytesIO()
    with tifffile.TiffWriter(buffer) as tiff:
        for is_thumbnail in (thumbnail_first, not thumbnail_first):
            tiff.write(pixels[::4, ::4] if is_thumbnail else pixels, subfiletype=int(is_thumbnail))
    assert_array_equal(pixels_of(buffer.getvalue()), pixels)
    assert not caplog.messages


def test_a_phone_jpeg_with_a_preview_or_a_video_after_it_is_one_photo(caplog):
    plain = encoded(smooth_texture(), "JPEG")
    with_preview = encoded(smooth_texture(), "MPO", save_all=True, append_images=[Image.fromarray(texture())])
    for data in (with_preview, plain + texture().tobytes()):
        assert_array_equal(pixels_of(data), pixels_of(plain))
    assert not caplog.messages


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("share", [0.01, 0.3, 0.6, 0.9])
@pytest.mark.parametrize("format", [*ALL_FORMATS, "progressive", "HEIC", "LZW"])
def test_a_truncated_file_is_refused_by_name(format, share, capfd):
    pixels = texture((64, 96, 3))
    special = {
        "progressive": lambda: encoded(pixels, "JPEG", progressive=True),
        "HEIC": lambda: as_heic(pixels[:16, :16]),
        "LZW": lambda: as_tiff(pixels, compression="lzw"),
    }
    data = special[format]() if format in special else encoded(pixels, format)
    with pytest.raises(ImageError, match=r"^sample: "):
        pixels_of(data[: int(len(data) * share)])
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("ending", [b"", b"\xff\xd9", bytes(5000)], ids=["cut", "repaired", "padded"])
def test_half_a_jpeg_is_refused_whatever_follows_and_despite_its_thumbnail(ending, channels):
    data = encoded(texture((128, 128, channels)).squeeze(), "JPEG", comment=encoded(texture((8, 8)), "JPEG"))
    with pytest.raises(ImageError, match="cut short"):
        pixels_of(data[: len(data) // 2] + ending)


JPEG_KINDS = {
    "grey": ("L", {}),
    "colour": ("RGB", {}),
    "restarts": ("RGB", {"restart_marker_rows": 1}),
    "CMYK": ("CMYK", {}),
    "progressive": ("RGB", {"progressive": True}),
    "progressive grey": ("L", {"progressive": True}),
    "progressive CMYK": ("CMYK", {"progressive": True}),
}


def jpeg_of(kind):
    mode, options = JPEG_KINDS[kind]
    return encoded(Image.fromarray(texture((128, 128, 3))).convert(mode), "JPEG", **options)


@pytest.mark.parametrize("trailer", [b"", bytes(500), b"\xff\xc1\0\1 a phone's notes"], ids=["", "zeros", "notes"])
@pytest.mark.parametrize("kind", JPEG_KINDS)
def test_a_jpeg_that_lacks_only_its_end_marker_is_whole(tmp_path, kind, trailer):
    (tmp_path / "a.jpg").write_bytes(jpeg_of(kind)[:-2] + trailer)
    assert_array_equal(load_photo(tmp_path / "a.jpg").pixels, pixels_of(jpeg_of(kind)))
    assert read_thumbnail(tmp_path / "a.jpg", 32).size == (32, 32)


@pytest.mark.parametrize("kind", JPEG_KINDS)
def test_a_jpeg_of_any_kind_that_was_cut_short_is_refused(kind):
    data = jpeg_of(kind)
    last_scan = data.rindex(b"\xff\xda")
    for length in range(700, len(data) - 20, len(data) // 23):
        # The last scan of a progressive file only refines a picture that is all there.
        for ending in (b"",) if "progressive" in kind and length > last_scan else (b"", b"\xff\xd9"):
            with pytest.raises(ImageError, match="cut short"):
                pixels_of(data[:length] + ending)


@pytest.mark.parametrize("options", [{}, {"restart_marker_blocks": 1}, {"progressive": True}])
def test_no_cut_passes_for_a_missing_end_marker_not_even_between_scans_or_restarts(options):
    data = encoded(texture((24, 40)), "JPEG", **options)
    for length in range(len(data) - 8):
        with pytest.raises(ImageError):
            pixels_of(data[:length])


def test_a_second_png_header_does_not_hide_the_size():
    huge = claiming(16000)["png"]
    with pytest.raises(ImageError, match="over the limit"):
        pixels_of(bytes(huge[:-12]) + encoded(texture((8, 8)), "PNG")[8:33] + bytes(huge[-12:]))


def test_a_sound_file_of_a_kind_that_is_not_read_is_not_called_damaged():
    bmp = bytearray(encoded(texture((8, 8, 4)), "BMP"))
    struct.pack_into("<I", bmp, 30, 4)  # Compressed as a JPEG, which only printers take.
    for data in (bytes(bmp), as_tiff(texture((8, 8), np.uint16), photometric="cfa")):
        with pytest.raises(ImageError, match="of an unsupported kind"):
            pixels_of(data)


@pytest.mark.parametrize("marker", [np.finfo(np.float32).min, -9999, 9.97e36])
def test_a_value_that_stands_for_no_data_is_masked(marker):
    heights = texture((16, 16), np.float32) * 100
    known = texture((16, 16), seed=1) > 40
    photo = decode_photo(as_tiff(np.where(known, heights, np.float32(marker))), "sample")
    assert_array_equal(photo.mask, known)
    assert_array_equal(photo.pixels[known], heights[known])
    assert_array_equal(load_photo(Image.fromarray(np.where(known, heights, np.float32(marker)))).mask, known)
    assert decode_photo(as_tiff(heights - 50), "sample").mask is None


def test_bulky_metadata_does_not_hide_the_picture():
    pixels = smooth_texture()
    assert mean_error(pixels_of(encoded(pixels, "JPEG", icc_profile=texture((700, 700)).tobytes())), pixels) < 6
    notes = PngImagePlugin.PngInfo()
    notes.add_text("history", "x" * 2**21, zip=True)
    assert_array_equal(pixels_of(encoded(pixels, "PNG", pnginfo=notes)), pixels)


def test_a_12_bit_jpeg_keeps_its_depth():
    pixels = smooth_texture(1).astype(np.uint16) * 16
    assert mean_error(pixels_of(imagecodecs.jpeg8_encode(pixels, level=95, bitspersample=12)), pixels) < 4


@pytest.mark.parametrize("marker", [b"\xff\xd3", b"\xff\xd9"])
def test_a_jpeg_that_damage_would_leave_half_grey_is_refused(marker):
    data = encoded(texture((128, 128, 3)), "JPEG")
    with pytest.raises(ImageError, match="last rows are missing"):
        pixels_of(data[:3000] + marker + data[3002:])


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}, {"optimize": True}])
@pytest.mark.parametrize("channels", [1, 3])
def test_a_jpeg_whose_lower_half_really_is_grey_is_read(channels, options):
    pixels = smooth_texture(channels).copy()
    pixels[32:] = 128
    assert mean_error(pixels_of(encoded(pixels, "JPEG", **options)), pixels) < 4


@pytest.mark.filterwarnings("error")
def test_infinities_beside_transparent_pixels_give_one_error_and_no_warning():
    samples = texture((8, 8, 4), np.float32)
    samples[0, :2] = [[np.inf, 0, 0, 1], [-np.inf, 0, 0, 1]]
    with pytest.raises(ImageError, match="NaN or infinite"):
        pixels_of(as_tiff(samples, photometric="rgb"))


@pytest.mark.parametrize(("content", "cause"), [(b"", "empty"), (b"<html>404</html>", "not an image")])
def test_what_is_not_an_image_is_named(tmp_path, content, cause):
    (tmp_path / "a.jpg").write_bytes(content)
    with pytest.raises(ImageError, match=rf"a\.jpg: .*{cause}"):
        read_image(tmp_path / "a.jpg")


def test_nan_in_a_float_file_is_named():
    pixels = texture((8, 8), np.float32)
    pixels[3, 3] = np.nan
    with pytest.raises(ImageError, match=r"sample: .*NaN"):
        pixels_of(as_tiff(pixels))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_path_that_is_not_a_file_is_an_error_and_never_a_wait(tmp_path):
    os.mkfifo(tmp_path / "pipe.png")
    causes = {"pipe.png": "Not a regular file", "": "folder", "gone.png": "No such file", "a\0b": "null"}
    for name, cause in causes.items():
        with pytest.raises(ImageError, match=cause):
            load_photo(f"{tmp_path}/{name}")


def claiming(side):
    """Tiny files whose headers say that they are `side` pixels square."""
    pixels = texture((8, 8))
    png, jpeg, bmp, gif = (bytearray(encoded(pixels, format)) for format in ("PNG", "JPEG", "BMP", "GIF"))
    struct.pack_into(">II", png, 16, side, side)
    struct.pack_into(">I", png, 29, zlib.crc32(png[12:29]))
    struct.pack_into(">HH", jpeg, jpeg.index(b"\xff\xc0") + 5, side, side)
    struct.pack_into("<ii", bmp, 18, side, side)
    struct.pack_into("<HH", gif, 6, side, side)
    tiff = BytesIO(as_tiff(pixels))
    with tifffile.TiffFile(tiff) as opened:
        for tag in ("ImageWidth", "ImageLength"):
            opened.pages[0].tags[tag].overwrite(side)
    webp = bytearray(encoded(pixels, "WEBP"))
    struct.pack_into("<HH", webp, 26, side, side)
    pgm = b"P5 %d %d 255\n" % (side, side)
    lossless = bytearray(encoded(pixels, "WEBP", lossless=True))
    struct.pack_into("<I", lossless, 21, (side - 1) * (1 + 2**14))
    tga = bytearray(encoded(pixels, "TGA"))
    struct.pack_into("<HH", tga, 12, side, side)
    others = {"webp": webp, "lossless.webp": lossless, "tga": tga}
    return {"png": png, "jpg": jpeg, "bmp": bmp, "gif": gif, "tif": tiff.getvalue(), "pgm": pgm, **others}


def test_over_250_megapixels_is_refused_before_any_memory_is_taken(tmp_path):
    for suffix, data in claiming(16000).items():
        (tmp_path / f"huge.{suffix}").write_bytes(data)
        if "webp" not in suffix:  # The format cannot go far enough over the limit for the file to be huge.
            os.truncate(tmp_path / f"huge.{suffix}", 2**30)
    paths = sorted(tmp_path.iterdir())
    cause = "16000 × 16000 pixels is over the limit of 250 megapixels"
    # libwebp reserves addresses for a canvas as it reads the header. It touches none, but the cap would count them.
    capped = [path for path in paths if path.suffix != ".webp"]
    assert under_memory_cap("load_photo(path)", capped) == [f"{path}: {cause}" for path in capped]
    for name in ("huge.webp", "huge.lossless.webp"):
        with pytest.raises(ImageError, match=cause):
            load_photo(tmp_path / name)


def test_a_24_megapixel_jpeg_takes_little_more_than_its_own_72_megabytes(tmp_path):
    Image.fromarray(texture()).resize((6000, 4000), Image.Resampling.NEAREST).save(tmp_path / "large.jpg")
    assert under_memory_cap("load_photo(path)", [tmp_path / "large.jpg"], megabytes=90) == ["accepted"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("format", [*LOSSLESS, "JPEG", "WEBP", "AVIF"])
def test_pillows_own_limit_neither_applies_nor_changes(monkeypatch, format):
    data = encoded(texture(), format)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    assert pixels_of(data).shape == (24, 40, 3)
    assert Image.MAX_IMAGE_PIXELS == 10


@pytest.mark.filterwarnings("error")
def test_a_jpeg_over_pillows_limit_still_has_a_preview(tmp_path, monkeypatch):
    (tmp_path / "a.jpg").write_bytes(encoded(smooth_texture(), "JPEG", exif=exif_with(6)))
    within = np.asarray(read_thumbnail(tmp_path / "a.jpg", 48))
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 4000)
    assert mean_error(np.asarray(read_thumbnail(tmp_path / "a.jpg", 48)), within) < 6


@pytest.mark.parametrize("bits", [8, 10, 12])
@pytest.mark.parametrize("channels", [1, 3])
def test_an_avif_is_the_same_on_either_side_of_pillows_limit(monkeypatch, channels, bits):
    pixels = smooth_texture(channels)
    data = imagecodecs.avif_encode(pixels.astype(np.uint16) << bits - 8 if bits > 8 else pixels, 90, bitspersample=bits)
    for limit in (None, 2 * 64 * 96, 2 * 64 * 96 - 1):
        monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", limit)
        assert mean_error(pixels_of(data), pixels) < 2
        with pytest.raises(ImageError, match="cut short"):
            pixels_of(data[:-20])


def test_the_first_frame_of_an_avif_animation_is_used(caplog):
    first = smooth_texture()
    data = encoded(first, "AVIF", save_all=True, append_images=[Image.fromarray(~first)])
    assert mean_error(pixels_of(data), first) < 3
    assert caplog.messages == ["sample: has several pages or frames; using the first"]


def test_stray_bytes_between_a_jpegs_segments_are_passed_over():
    data = encoded(smooth_texture(), "JPEG", exif=exif_with(6))
    padded = data.replace(b"\xff\xe1", b"\xff\xff\xff\xe1", 1).replace(b"\xff\xc0", b"\0\1\xff\0\xff\xc0", 1)
    assert_array_equal(pixels_of(padded), pixels_of(data))


@pytest.mark.parametrize("header", [b"P5\t2\r1 255\n", b"P5#a\n#b 7\r2 #c\n1\n255 ", b"P5 2 1 255#d\n"])
def test_a_pgm_header_may_hold_any_spaces_and_comments(header):
    assert pixels_of(header + b"\n#").tolist() == [[10, 35]]


@pytest.mark.parametrize("header", [b"P5 2 1 0\n", b"P5 2 1 65536\n", b"P5 2 -1 255\n", b"P5 0 0 255\n", b"P5 ####"])
def test_a_senseless_pgm_header_is_refused(header):
    with pytest.raises(ImageError, match=r"^sample: "):
        pixels_of(header + bytes(8))


def test_a_jpegs_preview_is_the_whole_picture_reduced(tmp_path):
    Image.linear_gradient("L").resize((320, 256)).save(tmp_path / "ramp.jpg")
    reduced = np.asarray(Image.open(tmp_path / "ramp.jpg").reduce(4))
    assert mean_error(load_photo(tmp_path / "ramp.jpg", preview=64).pixels, reduced) < 2


def test_threads_decode_alike():
    files = [encoded(texture(), format) for format in ALL_FORMATS] * 8
    with ThreadPoolExecutor(8) as pool:
        for pixels, data in zip(pool.map(pixels_of, files), files, strict=True):
            assert_array_equal(pixels, pixels_of(data))
