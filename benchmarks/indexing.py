"""Indexing a folder, and batches of small photos"""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from threadpoolctl import threadpool_limits

from benchmarks.harness import SIDELIGHT, Table, run_process, run_python, wall_time
from sidelight import HemisphereClassifier, Index, Inspector
from sidelight.rendering.shading import render
from sidelight.rendering.surfaces import KINDS, procedural_surface
from sidelight.runtime.cores import count_cores

PHOTOS, SIDE = 10_000, 512
SMALL_PHOTOS, SMALL_SIDES = 5000, (128, 200)
FILES = 100_000
FILES_PER_FOLDER = 100

DECODE_ONLY = """
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from PIL import Image

def decode(folder):
    for path in folder.iterdir():
        with Image.open(path) as image:
            image.load()

with ThreadPoolExecutor(int(sys.argv[2])) as pool:
    list(pool.map(decode, Path(sys.argv[1]).iterdir()))
"""


def run() -> Iterator[Table]:
    with tempfile.TemporaryDirectory() as scratch:
        yield first_index(Path(scratch) / "first")
        yield unchanged_index(Path(scratch) / "again")
        yield small_photos(Path(scratch) / "small")


def first_index(root: Path, photos: int = PHOTOS) -> Table:
    write_jpegs(root / "photos", photos, SIDE)
    run_process(SIDELIGHT, "index", root / "photos" / "0", "--index", root / "warm-up")
    rows, seconds = [], []
    for cores in sorted({1, min(2, count_cores()), count_cores()}):
        with _pinned_to(cores):
            floor = run_python(DECODE_ONLY, root / "photos", str(cores))
            usage = run_process(SIDELIGHT, "index", root / "photos", "--index", root / f"index-{cores}")
        seconds.append(usage.seconds)
        ratios = usage.seconds / floor.seconds, seconds[0] / usage.seconds
        rows.append((cores, usage.seconds, floor.seconds, *ratios, usage.peak_megabytes))
    return Table(
        f"{photos:,} new photos",
        f"`sidelight index` with the default method, start-up included, on {SIDE}² colour JPEGs of rendered surfaces "
        "(quality 90, 4:2:0). The floor is a process that only decodes them with Pillow, on the same cores.",
        ["Cores", "Index, s", "Decoding only, s", "Index / decoding", "Speed-up over one core", "Peak memory, MB"],
        rows,
    )


def unchanged_index(root: Path, method: str = "signature") -> Table:
    write_jpegs(root / "0", FILES_PER_FOLDER, 96)
    for copy in range(1, FILES // FILES_PER_FOLDER):
        shutil.copytree(root / "0" / "0", root / str(copy))
    (root / "broken.jpg").touch()
    Index.open(root, method).update()

    def update() -> None:
        Index.open(root, method).update()

    def update_after_a_change() -> None:
        (root / "1" / "0.jpg").touch()
        update()

    floor, *times = best_in_turn(lambda: _walk(root), update, update_after_a_change)
    labels = ("Nothing changed", "One file changed")
    return Table(
        f"Updating the index of {FILES:,} files",
        f"`Index.open(folder).update()` after start-up, on copies of {FILES_PER_FOLDER} small photos and one broken "
        "file, in the system's cache. The floor is a bare `os.scandir` walk with a `stat` of each file.",
        ["Folder", "Update, s", "Walk, s", "Update / walk"],
        [(label, seconds, floor, seconds / floor) for label, seconds in zip(labels, times, strict=True)],
    )


def small_photos(root: Path, photos: int = SMALL_PHOTOS) -> Table:
    rows = []
    for side in SMALL_SIDES:
        write_jpegs(folder := root / str(side), photos, side)
        paths = sorted(folder.glob("*/*.jpg"))
        few = [path for path in paths if int(path.parent.name) < len(KINDS) and int(path.stem) < 8]
        classifier, inspector = (
            kind().fit(few, [path.parent.name for path in few]) for kind in (HemisphereClassifier, Inspector)
        )
        jobs = {
            "index": partial(_index_afresh, folder),
            "classify": partial(classifier.identify, paths[::2]),
            "inspect": partial(inspector.inspect, paths[::2]),
        }
        for name, job in jobs.items():
            one, two = best_in_turn(*(partial(_on_cores, cores, job) for cores in (1, 2)), rounds=3)
            rows.append((name, f"{side}²", 1e3 * one / (photos if name == "index" else photos // 2), one / two))
    return Table(
        "Small photos on two cores",
        f"Through Python, on {photos:,} colour JPEGs for the index and half as many for the models, which know "
        f"{len(KINDS)} surfaces. The best of three runs.",
        ["Job", "Photos", "On one core, ms a photo", "Speed-up on two"],
        rows,
    )


def _index_afresh(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        Index.open(folder, path=scratch).update()


def _on_cores(cores: int, job: Callable[[], object]) -> None:
    with _pinned_to(cores), threadpool_limits(1):
        job()


def write_jpegs(root: Path, count: int, side: int) -> None:
    """A folder for each render, holding different crops of it."""
    random = np.random.default_rng(0)
    for seed in range(count // FILES_PER_FOLDER):
        surface = procedural_surface(KINDS[seed % len(KINDS)], size=side + FILES_PER_FOLDER, seed=seed)
        whole = Image.fromarray(render(surface, random.uniform(0, 360), random.uniform(10, 70)))
        (root / str(seed)).mkdir(parents=True)
        for left, top in enumerate(random.permutation(FILES_PER_FOLDER).tolist()):
            crop = whole.crop((left, top, left + side, top + side))
            crop.save(root / str(seed) / f"{left}.jpg", quality=90, subsampling="4:2:0")


def _walk(folder: str | Path) -> None:
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir():
                _walk(entry.path)
            else:
                entry.stat()


def best_in_turn(*functions: Callable[[], object], rounds: int = 5) -> list[float]:
    """The best time of each, taking turns so that all meet the same load."""
    return np.min([[wall_time(function) for function in functions] for _ in range(rounds)], axis=0).tolist()


@contextmanager
def _pinned_to(cores: int) -> Iterator[None]:
    """Child processes inherit the cores."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:cores])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)
