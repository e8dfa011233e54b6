import io
import struct
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tifffile
from PIL import Image

import sidelight as sl
from sidelight import batch
from sidelight.errors import ImageError, OptionError
from sidelight.features.foreground import sample
from sidelight.io.images import decode_photo
from sidelight.runtime import budget
from tests import studio

MB = 10**6


class Crowd:
    """Counts how many threads are in `visit` at once."""

    def __init__(self):
        self.inside, self.most = set(), 0

    def visit(self, photo=None):
        self.inside.add(threading.get_ident())
        time.sleep(0.02)
        self.most = max(self.most, len(self.inside))
        self.inside.remove(threading.get_ident())


@pytest.mark.parametrize(("megabytes", "at_once"), [(1, 1), (7, 2)])
def test_photos_share_one_budget_whatever_the_cores(tmp_path, monkeypatch, megabytes, at_once):
    path = studio.save(np.tile(studio.photo("rock"), (3, 3, 1))[:500, :500], tmp_path / "needs 2.75 MB.png")
    monkeypatch.setattr(batch, "count_cores", lambda: 8)
    monkeypatch.setenv(budget.VARIABLE, str(megabytes))
    crowd = Crowd()
    assert len(list(batch.measure(crowd.visit, [path] * 8))) == 8
    assert 1 <= crowd.most <= at_once


def test_small_shares_are_held_together():
    together = threading.Barrier(4, timeout=30)

    @budget.share()
    def work(_):
        budget.reserve(100 * MB)
        return together.wait()

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(work, range(4))) == [0, 1, 2, 3]


def test_threads_that_all_ask_for_more_take_turns():
    together, crowd = threading.Barrier(2, timeout=30), Crowd()

    @budget.share()
    def work(_):
        budget.reserve(300 * MB)
        together.wait()
        with budget.share():
            budget.reserve(600 * MB)
        crowd.visit()

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(work, range(2), timeout=30))
    assert crowd.most == 1


def test_the_limit_for_one_photo_rises_with_the_budget(monkeypatch):
    with pytest.raises(ImageError, match=r"needs 1,800 MB .* limit of 1,750; set SIDELIGHT_MEMORY_MB"):
        budget.reserve(1800 * MB)
    monkeypatch.setenv(budget.VARIABLE, "1800")
    budget.reserve(1800 * MB)
    monkeypatch.setenv(budget.VARIABLE, "2G")
    with pytest.raises(OptionError, match="SIDELIGHT_MEMORY_MB must be"):
        decode_photo(jpeg_declaring(192, "RGB"), "photo.jpg")


def jpeg_declaring(side, mode):
    Image.fromarray(studio.photo("rock")).convert(mode).save(file := io.BytesIO(), "JPEG")
    return file.getvalue().replace(struct.pack(">BHH", 8, studio.SIDE, studio.SIDE), struct.pack(">BHH", 8, side, side))


def float_tiff_declaring(side):
    tifffile.imwrite(file := io.BytesIO(), np.ones((8, 8), np.float32), compression="zlib")
    file.seek(0)
    with tifffile.TiffFile(file) as tiff:
        for tag in ("ImageWidth", "ImageLength", "RowsPerStrip"):
            tiff.pages[0].tags[tag].overwrite(side)
    return file.getvalue()


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda: jpeg_declaring(15_800, "L"), "too short for its size"),
        (lambda: jpeg_declaring(15_800, "RGB"), "too short for its size"),
        (lambda: jpeg_declaring(15_800, "RGB") + bytes(MB), "needs 2,747 MB"),
        (lambda: float_tiff_declaring(15_800), "needs 3,246 MB"),
    ],
)
def test_a_small_file_that_declares_a_huge_photo_is_refused_before_memory_is_taken(write, cause):
    content = write()
    tracemalloc.start()
    try:
        with pytest.raises(ImageError, match=f"huge: .*{cause}"):
            decode_photo(content, "huge")
        assert tracemalloc.get_traced_memory()[1] < 20 * MB
    finally:
        tracemalloc.stop()


def test_a_photo_that_exhausts_memory_after_decoding_is_named_and_skipped(tmp_path, monkeypatch):
    library = sl.Index.open(studio.write_library(tmp_path))
    studio.save(studio.pair("rock", "weave"), tmp_path / "wide.png")
    monkeypatch.setattr(sample, "find_surface", lambda photo: bytearray(1 << 60) if photo.shape[1] > 200 else None)
    errors = []
    assert library.update(on_skip=lambda _, error: errors.append(str(error))).total == 3
    assert errors == [f"{tmp_path}/wide.png: there is not enough memory for it"]
