"""Speed and memory of the hemisphere model"""

import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image
from skimage.feature import multiscale_basic_features
from sklearn.ensemble import RandomForestClassifier

import sidelight as sl
from benchmarks import datasets
from benchmarks.classification import mosaic_accuracy
from benchmarks.datasets import CREDITS, FOUR_LAMPS, RING, PhotoSet
from benchmarks.harness import Table, best_time, fft_time, run_python, wall_time
from sidelight.rendering.shading import render
from sidelight.rendering.surfaces import KINDS, procedural_surface

MANY_CLASSES, FILLER_SIDE = 1000, 128
FILLER_LIGHTS = np.vstack([FOUR_LAMPS, (0, 0)])
MOSAICS = 8
PEER_CROP, PEER_PIXELS = 128, 60
"""The forest learns from so many pixels of a crop of each training photo."""
LARGE = (4000, 6000)

_SEGMENT = "import sys, sidelight as sl; sl.load_model(sys.argv[1]).segment(sys.argv[2])"
_TRAIN = """
import sys, numpy as np, sidelight as sl
count = int(sys.argv[2])
sl.HemisphereClassifier().fit([sys.argv[1]] * count, np.arange(count) % 4)
"""


def with_filler(ring: PhotoSet) -> PhotoSet:
    """The ring's classes, and procedural ones to make up `MANY_CLASSES`."""
    images, labels, count = list(ring.images), list(ring.labels), MANY_CLASSES - len(set(ring.labels))
    for seed, kind in list(product(range(count), KINDS))[:count]:
        surface = procedural_surface(kind, size=FILLER_SIDE, seed=seed)
        images += [render(surface, *light, shadows=False)[..., 1] for light in FILLER_LIGHTS]
        labels += [f"{kind} {seed}"] * len(FILLER_LIGHTS)
    lights = np.vstack([ring.lights, np.tile(FILLER_LIGHTS, (count, 1))])
    return PhotoSet(images, np.array(labels), np.zeros(len(labels), int), lights)


def identifying(ring: PhotoSet, folder: Path) -> Table:
    others = datasets.other_pieces(1)
    angles = np.random.default_rng(0).uniform(0, 360, len(others))
    # Mirrored out first, so that the turned photo is still 512².
    turned = [
        datasets.turn(np.pad(image, 110, "symmetric"), angle, 512)
        for image, angle in zip(others.images, angles, strict=True)
    ]
    rows = []
    for photos in (with_filler(ring), ring):
        model = sl.HemisphereClassifier()
        seconds = wall_time(partial(model.fit, photos.images, photos.labels, lights=photos.lights))
        model.save(folder / "model.npz")
        megabytes = (folder / "model.npz").stat().st_size / 1e6
        for name, images in (("unturned", others.images), ("turned", turned)):
            ffts = [best_time(partial(model.identify, [image])) / fft_time() for image in images]
            right = 100 * model.score(images, others.labels)
            rows.append((f"{len(model.classes_):,}", name, np.mean(ffts), max(ffts), right, seconds, megabytes))
    header = "Classes", "Photo", "FFTs, mean", "FFTs, slowest", "Right, %", "Training, s", "File, MB"
    method = (
        "`HemisphereClassifier.identify` on one thread, for a 512² grey render of another piece of each material. "
        f"The larger model adds procedural surfaces. Training uses every core. {CREDITS['materials']}."
    )
    return Table("Identifying a photo", method, header, rows[2:] + rows[:2])


def segmenting(ring: PhotoSet, model: sl.HemisphereClassifier) -> Table:
    random, features = np.random.default_rng(0), partial(multiscale_basic_features, workers=1)
    samples = []
    for image in ring.images:
        top, left = random.integers(len(image) - PEER_CROP, size=2)
        crop = features(image[top : top + PEER_CROP, left : left + PEER_CROP])
        samples.append(random.choice(crop.reshape(PEER_CROP**2, -1), PEER_PIXELS))
    classes = np.searchsorted(model.classes_, ring.labels).repeat(PEER_PIXELS)
    forest = RandomForestClassifier(50, max_depth=10, random_state=0).fit(np.concatenate(samples), classes)

    def peer(image: np.ndarray) -> np.ndarray:
        return forest.predict(features(image).reshape(image.size, -1)).reshape(image.shape)

    def ours(image: np.ndarray) -> np.ndarray:
        return model.segment(image).labels

    mosaics = datasets.mosaics(MOSAICS)
    peer_ffts = best_time(partial(peer, mosaics[0].image), repeats=2) / fft_time()
    ffts = np.mean([best_time(partial(ours, mosaic.image)) / fft_time() for mosaic in mosaics])
    rows = [
        ("sidelight", ffts, peer_ffts / ffts, mosaic_accuracy(ours, mosaics)),
        ("scikit-image and a random forest", peer_ffts, 1.0, mosaic_accuracy(peer, mosaics)),
    ]
    method = (
        f"{MOSAICS} mosaics of 512² renders, 30 classes, one thread. The peer is `multiscale_basic_features` with "
        f"50 trees of depth 10, trained on {len(classes):,} pixels of the same photos."
    )
    return Table("Segmenting", method, ("Method", "FFTs", "Times as fast", "Pixels right, %"), rows)


def memory(folder: Path) -> Table:
    tiles = np.block([[mosaic.image for mosaic in datasets.mosaics(3, seed=seed)] for seed in range(2)])
    grey = np.pad(tiles, [(0, large - small) for large, small in zip(LARGE, tiles.shape, strict=True)], "symmetric")
    Image.fromarray(np.dstack([grey, grey, grey // 2])).save(folder / "large.bmp")
    Image.fromarray(tiles[:1024, :1024]).save(folder / "photo.bmp")
    large = run_python(_SEGMENT, folder / "model.npz", folder / "large.bmp")
    rows = [("Segment a 24-megapixel colour mosaic", large.peak_megabytes, large.seconds)]
    for count in (40, 400):
        usage = run_python(_TRAIN, folder / "photo.bmp", str(count))
        rows.append((f"Train on {count} photos of one megapixel", usage.peak_megabytes, usage.seconds))
    method = "Each job in a fresh process, with its imports. Training keeps statistics, and drops each photo's pixels."
    return Table("Memory", method, ("Job", "Peak, MB", "Seconds"), rows)


def run() -> Iterator[Table]:
    ring = datasets.rendered_set(RING)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield identifying(ring, folder)
        yield segmenting(ring, sl.load_model(folder / "model.npz"))
        yield memory(folder)
