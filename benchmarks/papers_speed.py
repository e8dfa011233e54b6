"""Speed of the papers' methods."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import skimage.filters

import sidelight as sl
from benchmarks.harness import Table, best_time, fft_time, run_python, wall_time
from sidelight.arrays import Pixels
from sidelight.batch import prepare
from sidelight.features.car import car_features
from sidelight.features.papers.filters import GABOR_SPREAD, LAWS_VECTORS
from sidelight.features.papers.moments import LAG, ORIENTATIONS
from sidelight.features.papers.steerable import SCALES
from sidelight.rendering.shading import render
from sidelight.rendering.surfaces import procedural_surface

CALLS: dict[str, Callable[[Pixels], object]] = {
    "six energies": sl.filter_energies,
    **{method: partial(sl.describe, method=method) for method in ("gmrf", "car", "gabor", "steerable")},
}

FREQUENCY = 25 / 512
ENVELOPE = 1 / (2 * np.pi * GABOR_SPREAD * FREQUENCY)
DIRECTIONS = np.radians([0, 45, 90, 135])

# Prints the seconds of the first call, which compiles if the cache is empty.
ONE_CALL = """
import sys, time, numpy, sidelight
from benchmarks.harness import wall_time
name, height, width = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
image = numpy.random.default_rng(0).integers(0, 256, (height, width, 3), numpy.uint8)
energies, describe = sidelight.filter_energies, sidelight.describe
print(wall_time(lambda: energies(image) if name == "six energies" else describe(image, name)))
"""


def run() -> Iterator[Table]:
    colour = render(procedural_surface("rock"), tilt=30, slant=50)
    grey = np.ascontiguousarray(colour[..., 1])
    yield _against_peers(grey, colour)
    if find_spec("plenoptic") and find_spec("pyrtools"):
        yield _steerable_peers(grey / np.float32(255))
    else:
        print("The bench extra is not installed, so the steerable method's peers are left out.", file=sys.stderr)
    yield _by_size(grey)
    yield _memory_and_compiling()


def _against_peers(grey: Pixels, colour: Pixels) -> Table:
    single = grey / np.float32(255)
    inputs = {"grey uint8": grey, "grey float32": single, "grey float64": grey / 255, "colour uint8": colour}
    rows: list[list[object]] = [
        [name, *(_in_ffts(partial(call, image)) for image in inputs.values())] for name, call in CALLS.items()
    ]
    recursive = _in_ffts(lambda: car_features(prepare(grey), recursive=True))
    rows.append(["car by Haindl and Vácha's recursion", recursive, None, None, None])
    cv2.setNumThreads(1)
    opencv = best_time(partial(_opencv_energies, single), repeats=3) / fft_time()
    scikit_image = wall_time(partial(_scikit_image_energies, single)) / fft_time()
    rows.append(["six energies by OpenCV's `filter2D`", None, opencv, None, None])
    rows.append(["the four Gabor energies by scikit-image's `gabor`", None, scikit_image, None, None])
    return Table(
        "One 512² photo, in FFTs",
        f"`sl.filter_energies` and `sl.describe` on one thread, input checks included; one FFT took "
        f"{1000 * fft_time():.2f} ms. The peers convolve with the same filters, cut off at three deviations.",
        ["", *inputs],
        rows,
    )


def _in_ffts(call: Callable[[], object], repeats: int = 5) -> float:
    """The best of each, timed in turns, so that both meet the same load."""
    seconds, unit = np.min([(best_time(call, repeats), fft_time()) for _ in range(3)], axis=0)
    return float(seconds / unit)


def _steerable_peers(image: Pixels) -> Table:
    import plenoptic
    import pyrtools
    import torch

    torch.set_num_threads(1)
    batch, bands = (
        torch.from_numpy(image)[None, None],
        {"height": SCALES, "order": ORIENTATIONS - 1, "is_complex": True},
    )
    statistics = plenoptic.models.PortillaSimoncelli(image.shape, SCALES, ORIENTATIONS, 2 * LAG + 1).eval()
    pyramid = plenoptic.process.SteerablePyramidFreq(image.shape, **bands)
    calls = {
        ("sidelight", "pyramid and statistics"): partial(sl.describe, image, "steerable"),
        ("plenoptic's `PortillaSimoncelli`", "pyramid and statistics"): partial(statistics, batch),
        ("plenoptic's `SteerablePyramidFreq`", "pyramid alone"): partial(pyramid, batch),
        ("pyrtools' `SteerablePyramidFreq`", "pyramid alone"): partial(
            pyrtools.pyramids.SteerablePyramidFreq, image, **bands
        ),
    }
    with torch.inference_mode():
        rows = [[*names, _in_ffts(call, repeats=2)] for names, call in calls.items()]
    return Table(
        "The steerable method and its peers",
        f"A 512² grey float32 photo, {SCALES} scales and {ORIENTATIONS} orientations, on one thread. plenoptic "
        f"{plenoptic.__version__} runs without gradients, and its filters are built beforehand. pyrtools "
        f"{pyrtools.__version__} builds its filters in each call, works in float64, and has no texture statistics. "
        "The `bench` extra installs both.",
        ["", "computes", "FFTs"],
        rows,
    )


def _opencv_energies(image: Pixels) -> list[float]:
    def variance(mask: Pixels) -> float:
        return float(cv2.meanStdDev(cv2.filter2D(image, -1, mask.astype(np.float32)))[1][0, 0] ** 2)

    size = (2 * int(3 * ENVELOPE) + 1,) * 2
    gabors = [
        sum(variance(cv2.getGaborKernel(size, ENVELOPE, angle, 1 / FREQUENCY, 1, phase)) for phase in (0, np.pi / 2))
        for angle in DIRECTIONS
    ]
    laws = np.outer(LAWS_VECTORS["L5"], LAWS_VECTORS["E5"])
    return [*gabors, variance(laws), variance(laws.T)]


def _scikit_image_energies(image: Pixels) -> list[float]:
    responses = (skimage.filters.gabor(image, FREQUENCY, angle, bandwidth=1) for angle in DIRECTIONS)
    return [real.var() + imaginary.var() for real, imaginary in responses]


def _by_size(grey: Pixels) -> Table:
    def seconds(call: Callable[[Pixels], object], side: int) -> float:
        image = np.tile(grey, (4, 4))[:side, :side].copy()
        return best_time(partial(call, image), repeats=5)

    fft_growth = fft_time((1620, 1620)) / fft_time()
    rows: list[list[object]] = [
        [
            name,
            seconds(call, 509) / seconds(call, 510),
            seconds(call, 1021) / seconds(call, 1024),
            seconds(call, 1620) / seconds(call, 512),
        ]
        for name, call in CALLS.items()
    ]
    rows.append(["an FFT of that size", None, None, fft_growth])
    return Table(
        "Prime sides, and ten times the pixels",
        "Ratios of times on square grey uint8 photos, one thread.",
        ["", "509 against 510", "1021 against 1024", "1620 against 512"],
        rows,
    )


def _memory_and_compiling() -> Table:
    rows = []
    for name in CALLS:
        with TemporaryDirectory() as cache:
            environment = {"NUMBA_CACHE_DIR": cache, "OPENBLAS_NUM_THREADS": "1"}
            first = run_python(ONE_CALL, name, "512", "512", env=environment)
            large = run_python(ONE_CALL, name, "4000", "6000", env=environment)
        rows.append([name, float(first.stdout), first.peak_megabytes, float(large.stdout), large.peak_megabytes])
    return Table(
        "The first call, and a 24-megapixel photo",
        "Colour uint8 noise in a fresh process. The first call compiles; the large one loads the compiled code. "
        "Peak memory is the whole process's, the 72 MB photo included.",
        ["", "first call, 512² (s)", "peak (MB)", "24 megapixels (s)", "peak (MB)"],
        rows,
    )
