"""The cost of describing a photo for search."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from PIL import Image

import sidelight as sl
from benchmarks.harness import Table, best_time, run_python, wall_time
from benchmarks.peers import dino_means, local_binary_patterns
from sidelight.rendering.shading import render
from sidelight.rendering.surfaces import procedural_surface

INDEX_AND_SEARCH = """
import sys, sidelight as sl
index = sl.Index(sys.argv[1])
index.add([sys.argv[2]], ["large"])
index.search(sys.argv[2])
"""


BATCHES, MANY = (1, 2, 4, 8, 16), 64


def in_batches() -> Table:
    photos = [render(procedural_surface("gravel", size=224, seed=seed), 40, 50) for seed in range(MANY)]

    def peer(size: int) -> None:
        for start in range(0, MANY, size):
            dino_means(photos[start : start + size])

    jobs = [partial(peer, size) for size in BATCHES] + [
        lambda: sl.Index("deep").add(photos, list(map(str, range(MANY))))
    ]
    *peers, ours = 1000 / MANY * np.min([list(map(wall_time, jobs)) for _ in range(4)], axis=0)
    return Table(
        f"{MANY} such photos",
        f"On every core. DINOv2-small runs as above, in batches of 1 to {BATCHES[-1]}, and the best of those is shown.",
        ["Method", "ms a photo", "Over DINOv2-small"],
        [
            [f"DINOv2-small, {BATCHES[np.argmin(peers)]} at a time", min(peers), 1.0],
            ["`Index.add` with `deep`", ours, ours / min(peers)],
        ],
    )


def run() -> Iterator[Table]:
    batches = in_batches()
    torch.set_num_threads(1)
    photo = render(procedural_surface("gravel", size=224, seed=77), 40, 50)
    jobs = {
        "DINOv2-small": partial(dino_means, [photo]),
        "`deep`": partial(sl.describe, photo, "deep"),
        "LBP": partial(local_binary_patterns, photo),
        "`signature`": partial(sl.describe, photo),
    }
    rounds = [[best_time(job, repeats=10) for job in jobs.values()] for _ in range(5)]
    seconds = np.min(rounds, axis=0)
    yield Table(
        "A 224² colour photo",
        "One thread, from an array, through `sl.describe`. DINOv2-small runs in `transformers`, with the "
        "fastest of its precisions and kinds of attention.",
        ["Method", "ms", "Times as fast as DINOv2-small"],
        [[name, 1000 * time, seconds[0] / time] for name, time in zip(jobs, seconds, strict=True)],
    )
    yield batches
    with TemporaryDirectory() as folder:
        path = Path(folder) / "large.jpg"
        Image.fromarray(np.pad(photo, [(0, 4000 - 224), (0, 6000 - 224), (0, 0)], "symmetric")).save(path, quality=90)
        peaks = [[f"`{m}`", run_python(INDEX_AND_SEARCH, m, path).peak_megabytes] for m in ("signature", "deep")]
    yield Table(
        "A 24-megapixel colour JPEG",
        "Peak memory of a whole process that indexes the photo and then searches with it.",
        ["Method", "MB"],
        peaks,
    )
