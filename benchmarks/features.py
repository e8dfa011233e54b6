"""Every feature, at every size"""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image

import sidelight as sl
from benchmarks.harness import SIDELIGHT, Table, across, fft_time, run_process, wall_time
from benchmarks.indexing import write_jpegs
from benchmarks.server import RunningServer, serving
from sidelight.arrays import Pixels
from sidelight.evaluation.run import evaluate
from sidelight.io.collections.lights import write_lights
from sidelight.rendering.rigs import RIGS
from sidelight.rendering.series import render_folder
from sidelight.rendering.shading import render
from sidelight.rendering.surfaces import KINDS, procedural_surface
from sidelight.retrieval.methods import METHODS

Shape = tuple[int, int]

SHAPES = {"128²": (128, 128), "512²": (512, 512), "24 MP": (4000, 6000)}
DESCRIPTORS = [method for method in METHODS if method != "deep" or find_spec("torch")]
FFT_METHODS = ("gabor", "steerable", "lissajous")
CLASSES = ("rock", "weave")
LAMPS = ((0, 45), (60, 45), (120, 45), (270, 45))
LIBRARY_PHOTOS = 1000
REPEAT_SECONDS = 0.15
"""A quick call is repeated for about this long. A slow one is timed once."""


def run(shapes: dict[str, Shape] = SHAPES) -> Iterator[Table]:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        folders = {name: _write_collection(root / str(shape[0]), shape) for name, shape in shapes.items()}
        models = {"hemisphere": sl.HemisphereClassifier(), "lissajous": sl.LissajousClassifier(slant=60)}
        for name, model in models.items():
            model.fit(*_training_set(len(KINDS), 256)).save(root / f"{name}.npz")
        sl.Inspector().fit([_render("rock", lamp) for lamp in LAMPS]).save(root / "inspector.npz")
        write_jpegs(root / "library", LIBRARY_PHOTOS, 256)
        with serving(root / "library", "--model", root / "hemisphere.npz", "--model", root / "inspector.npz") as server:
            yield one_photo(root, {name: folder / "rock" / "1.jpg" for name, folder in folders.items()}, server)
        yield whole_folders(root, folders)
        yield more_pixels(root)
        yield more_photos_and_classes()


def _calls_on_one_photo(root: Path) -> dict[str, Callable[[Path | Pixels], object]]:
    hemisphere, lissajous, inspector = (
        sl.load_model(root / f"{name}.npz") for name in ("hemisphere", "lissajous", "inspector")
    )
    return {f"describe, {method}": partial(sl.describe, method=method) for method in DESCRIPTORS} | {
        "classify, hemisphere": lambda photo: hemisphere.identify([photo]),
        "classify, lissajous": lambda photo: lissajous.identify([photo]),
        "segment": hemisphere.segment,
        "inspect": lambda photo: inspector.inspect([photo]),
        "search": sl.Index.open(root / "library").search,
    }


def one_photo(root: Path, photos: dict[str, Path], server: RunningServer) -> Table:
    commands = {f"describe, {name}": ("features", "--method", name, "-o", root / "out.npz") for name in DESCRIPTORS} | {
        "classify, hemisphere": ("classify", root / "hemisphere.npz"),
        "classify, lissajous": ("classify", root / "lissajous.npz"),
        "segment": ("segment", root / "hemisphere.npz", "-o", root / "labels.png"),
        "inspect": ("inspect", root / "inspector.npz"),
        "search": ("search", root / "library"),
    }
    routes = {"classify, hemisphere": "classify", "segment": "segment", "inspect": "inspect", "search": "search"}
    floors = [_seconds(_decode, photo) for photo in photos.values()]
    rows = []
    for feature, call in _calls_on_one_photo(root).items():
        call(next(iter(photos.values())))  # Loads the compiled code, or the network.
        if feature in routes:
            server.ask(routes[feature], next(iter(photos.values())))
        in_python = [_seconds(call, photo) for photo in photos.values()]
        served = [_seconds(server.ask, routes[feature], photo) for photo in photos.values() if feature in routes]
        usages = [
            run_process(SIDELIGHT, *commands[feature], photo, check=feature != "inspect") for photo in photos.values()
        ]
        ratios = [across(np.divide(times, floors)) if times else None for times in (in_python, served)]
        rows.append((feature, *ratios, across([usage.seconds for usage in usages]), usages[-1].peak_megabytes))
    return Table(
        "One photo",
        f"From a colour JPEG file (quality 90) of a render, among {len(KINDS)} classes or {LIBRARY_PHOTOS:,} photos. "
        f"Each cell is for {' / '.join(photos)}, which Pillow decodes in {across(np.multiply(1e3, floors))} ms. The "
        "command's time and peak memory are those of its whole process. The server also draws an overlay for `segment` "
        "and `inspect`.",
        ["Feature", "Python, over decoding", "Server, over decoding", "Command, s", "Peak, MB"],
        rows,
    )


def whole_folders(root: Path, folders: dict[str, Path]) -> Table:
    out, lamps, methods = root / "out", root / "lamps.csv", ("hemisphere", "signature")
    write_lights(lamps, ["a.png"], LAMPS[:1])

    def train(model: sl.HemisphereClassifier | sl.LissajousClassifier, folder: Path) -> None:
        photos = sl.read_collection(folder)
        model.fit(photos.paths, photos.labels, photos.lights)

    def grouped(folder: Path) -> None:
        index = sl.Index.open(folder, path=out)
        index.update()
        index.groups()

    features = {
        "train, hemisphere": (partial(train, sl.HemisphereClassifier()), ("train", "-o", out / "model.npz")),
        "train, lissajous": (
            partial(train, sl.LissajousClassifier()),
            ("train", "--method", "lissajous", "-o", out / "model.npz"),
        ),
        "train, inspector": (
            lambda folder: sl.Inspector().fit((photos := sl.read_collection(folder)).paths, photos.labels),
            ("train", "--method", "inspector", "-o", out / "model.npz"),
        ),
        "index": (lambda folder: sl.Index.open(folder, path=out).update(), ("index", "--index", out)),
        "index, then groups": (grouped, ("groups", "--index", out)),
        "evaluate": (partial(evaluate, methods=methods), ("evaluate", *(f"--method={name}" for name in methods))),
        "render": (lambda maps: render_folder(maps, out, lamps), ("render", "--lights", lamps, "-o", out)),
    }

    def afresh(call: Callable[[Path], object], source: Path) -> None:
        shutil.rmtree(out, ignore_errors=True)
        call(source)

    rows = []
    decoding = {name: _seconds(_decode, *folder.glob("*/*.jpg")) for name, folder in folders.items()}
    for feature, (call, command) in features.items():
        ratios, usages = [], []
        for name, folder in folders.items():
            source = _write_maps(folder) if feature == "render" else folder
            seconds = _seconds(afresh, call, source)
            floor = _seconds(_recode, source / "color.jpg") if feature == "render" else decoding[name]
            shutil.rmtree(out, ignore_errors=True)
            ratios.append(seconds / floor)
            usages.append(run_process(SIDELIGHT, *command, source))
        rows.append((feature, across(ratios), across([usage.seconds for usage in usages]), usages[-1].peak_megabytes))
    return Table(
        "A small folder",
        f"{len(CLASSES)} classes under {len(LAMPS)} lamps, at the same sizes, on all cores; "
        f"`evaluate` runs {' and '.join(methods)}. The "
        "floor is Pillow decoding the photos on one thread. `render` draws one light from a colour and a height map, "
        "and its floor is decoding one map and encoding it as PNG.",
        ["Feature", "Python, over the floor", "Command, s", "Peak, MB"],
        rows,
    )


def more_pixels(root: Path) -> Table:
    small, large, even, prime = shapes = (512, 512), (1620, 1620), (1020, 1020), (1021, 1021)
    photos = [np.asarray(_picture("rock", LAMPS[1], shape).convert("L")) for shape in shapes]
    fft_growth = fft_time(large) / fft_time(small)
    rows = []
    for feature, call in _calls_on_one_photo(root).items():
        times = dict(zip(shapes, (_seconds(call, photo) for photo in photos), strict=True))
        growth = times[large] / times[small]
        against_fft = growth / fft_growth if feature.endswith(FFT_METHODS) else None
        rows.append((feature, 1e3 * times[small], growth, against_fft, times[prime] / times[even]))
    return Table(
        "Ten times the pixels, and a prime side",
        f"On grey arrays. From 512² to 1620², one FFT takes {fft_growth:.1f} times as long.",
        ["Feature", "512², ms", "1620² / 512²", "The same, over the FFT's", "1021² / 1020²"],
        rows,
    )


def more_photos_and_classes() -> Table:
    query, times = np.asarray(_picture("rock", LAMPS[1], (512, 512))), {}
    for factor in (1, 10):
        images, labels, lights = _training_set(10, 128)
        more_classes = _training_set(10 * factor, 128)
        names, index = [str(number) for number in range(factor * len(images))], sl.Index()
        index.add(factor * images, names)
        model = sl.HemisphereClassifier().fit(*more_classes)
        calls = {
            "train, 170 photos": (sl.HemisphereClassifier().fit, factor * images, factor * labels, factor * lights),
            "index, 170 photos": (lambda *photos: sl.Index().add(*photos), factor * images, names),
            "search, 170 photos": (index.search, query),
            "train, 10 classes": (sl.HemisphereClassifier().fit, *more_classes),
            "classify, 10 classes": (model.identify, [query]),
            "segment, 10 classes": (model.segment, query),
        }
        for name, call in calls.items():
            # The best of short runs is luckier than the best of long ones, so both sizes run equally long.
            times.setdefault(name, []).append(_seconds(_repeat, 10 // factor, *call) * factor / 10)
    return Table(
        "Ten times the photos or classes",
        "The default methods, on 128² colour arrays under 17 lights. The query is 512². The smaller "
        "job is timed over ten runs in a row.",
        ["Feature", "Time, ms", "At ten times as many, ms", "Ratio"],
        [(name, 1e3 * few, 1e3 * many, many / few) for name, (few, many) in times.items()],
    )


def _seconds(function: Callable[..., object], *arguments: object) -> float:
    """The best time."""
    call = partial(function, *arguments)
    times = [wall_time(call)]
    while sum(times[1:]) < REPEAT_SECONDS and times[0] < 1:
        times.append(wall_time(call))
    return min(times)


def _repeat(count: int, function: Callable[..., object], *arguments: object) -> None:
    for _ in range(count):
        function(*arguments)


def _decode(*paths: Path) -> None:
    for path in paths:
        with Image.open(path) as image:
            image.load()


def _recode(path: Path) -> None:
    with Image.open(path) as image:
        image.save(BytesIO(), "PNG", compress_level=1)


@cache
def _render(kind: str, light: tuple[float, float]) -> Pixels:
    return render(procedural_surface(kind, size=1024), *light)


def _picture(kind: str, light: tuple[float, float], shape: Shape) -> Image.Image:
    """A render, repeated where `shape` is larger."""
    pixels = _render(kind, light)
    repeats = -(-max(shape) // len(pixels))
    return Image.fromarray(np.tile(pixels, (repeats, repeats, 1))[: shape[0], : shape[1]])


def _write_collection(folder: Path, shape: Shape) -> Path:
    names = [f"{number}.jpg" for number in range(len(LAMPS))]
    for kind in CLASSES:
        write_lights(folder / kind / "lights.csv", names, LAMPS)
        for name, light in zip(names, LAMPS, strict=True):
            _picture(kind, light, shape).save(folder / kind / name, quality=90)
    return folder


def _write_maps(folder: Path) -> Path:
    """A material whose colour and relief are two of the folder's photos."""
    maps = folder.with_name(f"{folder.name}-maps")
    maps.mkdir()
    shutil.copy(folder / "rock" / "0.jpg", maps / "color.jpg")
    with Image.open(folder / "rock" / "1.jpg") as relief:
        relief.convert("L").save(maps / "height.jpg", quality=90)
    return maps


@cache
def _training_set(classes: int, side: int) -> tuple[list[Pixels], list[int], list[list[float]]]:
    ring = RIGS["ring"].tolist()
    surfaces = [procedural_surface(KINDS[seed % len(KINDS)], size=side, seed=seed) for seed in range(classes)]
    photos = [render(surface, *light) for surface in surfaces for light in ring]
    return photos, [label for label in range(classes) for _ in ring], ring * classes
