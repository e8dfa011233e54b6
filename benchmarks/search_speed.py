"""The cost of describing a photo for search."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from PIL import Image

import sidelight as sl
from benchmarks.harness import Table, best_time, run_python
from benchmarks.peers import local_binary_patterns, plain_dino
from sidelight.rendering.shading import render
from sidelight.rendering.surfaces import procedural_surface

INDEX_AND_SEARCH = """
import sys, sidelight as sl
index = sl.Index(sys.argv[1])
index.add([sys.argv[2]], ["large"])
index.search(sys.argv[2])
"""


def run() -> Iterator[Table]:
    torch.set_num_threads(1)
    photo = render(procedural_surface("gravel", size=224, seed=77), 40, 50)
    jobs = {
        "DINOv2-small": partial(plain_dino(), photo),
        "`deep`": partial(sl.describe, photo, "deep"),
        "LBP": partial(local_binary_patterns, photo),
        "`signature`": partial(sl.describe, photo),
    }
    rounds = [[best_time(job, repeats=10) for job in jobs.values()] for _ in range(5)]
    seconds = np.min(rounds, axis=0)
    yield Table(
        "A 224² colour photo",
        "One thread, from an array, through `sl.describe`. DINOv2-small runs in the faster of float32 and bfloat16.",
        ["Method", "ms", "Times as fast as DINOv2-small"],
        [[name, 1000 * time, seconds[0] / time] for name, time in zip(jobs, seconds, strict=True)],
    )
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
