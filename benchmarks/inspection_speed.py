"""Speed and memory of the inspector."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from timeit import repeat

import numpy as np
import torch
from PIL import Image
from threadpoolctl import threadpool_limits

import sidelight as sl
from benchmarks import datasets
from benchmarks.harness import Table, best_time, fft_time, run_python
from benchmarks.inspection_peers import PEERS
from sidelight.arrays import Pixels
from sidelight.rendering.shading import render
from sidelight.rendering.surfaces import procedural_surface

PHOTOS, NETWORK_PHOTOS = 20, 2
LARGE = {"4096 × 256 grey": (256, 4096, "L"), "6000 × 4000 colour": (4000, 6000, "RGB")}
COMMAND = "import sys; from sidelight.cli.app import run; sys.exit(run(sys.argv[1:]))"


def _pieces() -> list[Pixels]:
    lights = enumerate(datasets.random_lights(PHOTOS + 1))
    return [render(procedural_surface("leather", piece=piece), *light, seed=piece) for piece, light in lights]


def one_photo(colour: list[Pixels], folder: Path) -> Table:
    torch.set_num_threads(1)
    grey = [np.asarray(Image.fromarray(photo).convert("L")) for photo in colour]
    rows: list[list[object]] = []
    for name, (photo, *good) in {"Inspector, grey": grey, "Inspector, colour": colour}.items():
        inspector = sl.Inspector()
        training = best_time(partial(inspector.fit, good), 2)
        inspector.save(file := folder / "inspector.npz")
        spotted = photo.copy()
        spotted[100:112, 100:112] = 0
        with threadpool_limits(1):  # Processor time, since other work interrupts a long call more than a short one.
            passing, failing = (
                min(repeat(partial(inspector.inspect, [one]), timer=process_time, number=1, repeat=30))
                for one in (photo, spotted)
            )
        rows.append([name, passing / fft_time(), training, file.stat().st_size / 1e6])
        rows.append([f"{name}, with a defect to trace", failing / fft_time(), None, None])
    photo, *good = grey[: NETWORK_PHOTOS + 1]
    deep = sl.Inspector(deep=True).fit(good)
    rows.append(["Inspector, deep", best_time(partial(deep.inspect, [photo]), 2) / fft_time(), None, None])
    with torch.inference_mode():
        for name, peer in PEERS.items():
            bank, _ = peer.bank([peer.patches(image) for image in good])
            seconds = best_time(lambda peer=peer, bank=bank: peer.judge(peer.patches(photo), bank), 2)  # type: ignore[misc]
            rows.append([name, seconds / fft_time(), None, None])
    return Table(
        "One 512² photo",
        f"Renders of leather. A photo is timed on one thread, from its array to its verdict; one FFT took "
        f"{fft_time() * 1e3:.2f} ms. Training is on {PHOTOS} photos. The networks see grey photos, and are trained on "
        f"{NETWORK_PHOTOS}.",
        ["Method", "FFTs", "Training, s", "File, MB"],
        rows,
    )


def large_photos(pieces: list[Pixels], folder: Path) -> Table:
    rows = []
    for name, (height, width, mode) in LARGE.items():
        for photo, piece in zip(("good/part.jpg", "part.jpg"), pieces, strict=False):
            (folder / photo).parent.mkdir(exist_ok=True)
            tiled = np.pad(
                piece[:height], ((0, max(0, height - len(piece))), (0, width - len(piece)), (0, 0)), "symmetric"
            )
            Image.fromarray(tiled).convert(mode).save(folder / photo, quality=92)
        model = folder / "large.npz"
        trained = run_python(COMMAND, "train", folder / "good", "-o", model, "--method", "inspector")
        inspected = run_python(COMMAND, "inspect", model, folder / "part.jpg")
        rows.append([name, *(x for usage in (trained, inspected) for x in (usage.cpu_seconds, usage.peak_megabytes))])
    return Table(
        "One large photo",
        "Whole commands on one JPEG, at full resolution: processor time with start-up, and peak memory.",
        ["Photo", "`train`, s", "`train`, MB", "`inspect`, s", "`inspect`, MB"],
        rows,
    )


def run() -> Iterator[Table]:
    pieces = _pieces()
    with TemporaryDirectory() as folder:
        yield one_photo(pieces, Path(folder))
        yield large_photos(pieces, Path(folder))
