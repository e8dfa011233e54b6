import threading
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from threadpoolctl import threadpool_info, threadpool_limits

from sidelight import batch
from sidelight.batch import measure, prepare, run
from sidelight.errors import ImageError, NoTextureError, OptionError, TooSmallError

IMAGES = np.random.default_rng(0).integers(0, 256, (200, 8, 8), np.uint8)


def total(photo):
    return int(photo.pixels.sum())


def test_results_and_progress_come_in_order():
    reports = []
    results = list(measure(total, IMAGES, progress=lambda *report: reports.append(report)))
    assert results == list(enumerate(IMAGES.sum(axis=(1, 2))))
    assert reports == [(done, 200) for done in range(1, 201)]


def test_no_images_give_no_results():
    assert list(measure(total, [])) == []


@pytest.mark.parametrize("one", ["a.png", Path("a.png"), IMAGES[0], IMAGES[..., :3], Image.fromarray(IMAGES[0])])
def test_one_image_is_not_taken_for_many(one):
    with pytest.raises(OptionError, match="put a single one in a list"):
        measure(total, one)


def test_a_region_applies_to_every_image():
    assert dict(measure(total, IMAGES[:2], region=(1, 2, 3, 4))) == dict(
        enumerate(IMAGES[:2, 2:6, 1:4].sum(axis=(1, 2)))
    )


def test_each_bad_file_is_named_once_and_the_rest_finishes(tmp_path):
    def refuse_small(photo):
        if photo.shape[0] < 8:
            raise TooSmallError("too small")
        return total(photo)

    for name, pixels in {"good.png": IMAGES[0], "plain.png": IMAGES[0] * 0, "small.png": IMAGES[0, :4]}.items():
        Image.fromarray(pixels).save(tmp_path / name)
    paths, errors = [tmp_path / f"{name}.png" for name in ("missing", "plain", "good", "small")], {}
    assert list(measure(refuse_small, paths, on_skip=errors.__setitem__)) == [(2, IMAGES[0].sum())]
    assert [type(error) for error in errors.values()] == [ImageError, NoTextureError, TooSmallError]
    assert all(str(error).count(str(paths[position])) == 1 for position, error in errors.items())
    with pytest.raises(NoTextureError, match=r"plain\.png: no texture"):
        prepare(paths[1])


def test_a_bad_array_among_many_is_named_by_its_place():
    with pytest.raises(NoTextureError, match=r"^images\[1\]: no texture"):
        list(measure(total, [IMAGES[0], IMAGES[1] * 0, IMAGES[2]]))


def test_without_on_skip_a_bad_image_raises():
    with pytest.raises(NoTextureError):
        list(measure(total, [IMAGES[0], IMAGES[0] * 0]))


def test_a_bug_is_never_taken_for_a_bad_image():
    with pytest.raises(ZeroDivisionError):
        list(measure(lambda photo: 1 / 0, IMAGES, on_skip=print))


def test_every_core_works_at_once():
    cores = batch.count_cores()
    meeting = threading.Barrier(cores, timeout=60)
    assert {place for _, place in run(lambda _: meeting.wait(), range(cores))} == set(range(cores))


def test_work_runs_only_a_bounded_way_ahead():
    started, bound = [], batch.count_cores() * batch.BATCHES_PER_WORKER * batch.LARGEST_BATCH
    assert max(len(started) - position for position, _ in run(started.append, range(10 * bound))) <= bound


def test_stopping_waits_for_no_photo_and_starts_no_more():
    release, started = threading.Event(), []

    def work(item):
        started.append(item)
        assert item == 0 or release.wait(60)

    results = run(work, range(1000))
    next(results)
    results.close()
    release.set()
    for thread in threading.enumerate():
        if thread.name.startswith("sidelight_"):
            thread.join(60)
    assert len(started) <= 1 + batch.count_cores()


def test_blas_is_serial_for_one_photo_and_restored_after_an_error():
    def threads(_=None):
        return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}

    with threadpool_limits(2, user_api="blas"):
        before = threads()
        assert batch.apply(threads, np.eye(8)) == next(run(threads, [0]))[1] == {1}
        with pytest.raises(ImageError):
            batch.apply(threads, np.zeros((8, 8)))
        assert threads() == before


def test_blas_is_serial_until_the_last_of_overlapping_pools_ends():
    def threads():
        return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}

    with threadpool_limits(2, user_api="blas"):
        before, first, second = threads(), run(abs, range(2)), run(abs, range(2))
        next(first), next(second)
        first.close()
        assert threads() == {1}
        second.close()
        assert threads() == before
