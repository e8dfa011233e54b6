"""A tour that needs no photos: render some surfaces, then train, classify, search, segment and inspect."""

import hashlib
import shlex
import tempfile
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np

from sidelight.arrays import Pixels
from sidelight.batch import prepare
from sidelight.errors import StorageError
from sidelight.io.collections.collection import read_collection
from sidelight.io.collections.mvtec import ProductFolder
from sidelight.io.files import UNWRITABLE, PathLike, atomic_write, require_fresh_folder
from sidelight.io.images import load_photo
from sidelight.models import hemisphere, inspection
from sidelight.models.segmentation import segment
from sidelight.models.storage import save_model
from sidelight.photo import Photo
from sidelight.pictures.overlays import overlay
from sidelight.pictures.showcase import Classified, Inspected, Searched, showcase
from sidelight.pictures.tables import Cell, Table
from sidelight.rendering.rigs import RIGS
from sidelight.rendering.series import save_png, write_parts, write_renders
from sidelight.rendering.shading import render
from sidelight.rendering.surfaces import procedural_surface
from sidelight.retrieval.index import Index
from sidelight.runtime.cores import Progress
from sidelight.wording import blaming, printable

SEEDS = {"rock": 0, "weave": 20, "gravel": 5, "scales": 0, "leather": 0, "sponge": 6}
"""The classes, with seeds picked for their looks. On plaster or grain, bumps mirror dents, which hides tilt."""
TEST_LIGHTS = ((150.0, 52.0), (20.0, 42.0), (250.0, 48.0), (335.0, 55.0), (70.0, 64.0), (205.0, 38.0))
"""One for each class, none of them in the ring that it is trained under."""
OTHER_KINDS = ("bark", "brick", "concrete", "fibres", "grain", "knit", "mud", "plaster")
LOOK_ALIKES = 2
"""The library holds this many more surfaces of each class's kind."""
PICTURED_SEARCHES = ("weave", "gravel")

SIDE, MOSAIC_SIDE, MOSAIC_LIGHT = 256, 512, (120.0, 50.0)
MOSAIC_CENTRES = {
    "rock": (90, 110),
    "weave": (110, 400),
    "gravel": (270, 250),
    "scales": (430, 90),
    "sponge": (420, 420),
}
"""The row and column about which each class's region lies."""

PRODUCT = "leather"
PART_LIGHTS = np.array([(tilt * 101 % 360, slant) for tilt, slant in enumerate([30, 55, 45, 40, 60, 50] * 2)], float)
"""Pieces of the product are lit by turns for training and for testing, each from a side of its own."""
PICTURED_PARTS = ("good/001", "good/003", "good/005", "dent/007", "scratch/009", "stain/011")

RECORD = ".sidelight-demo"
"""Lists a digest of every file that the demo has written, which are the only ones that it may replace."""


@dataclass(frozen=True)
class Demo:
    tables: list[Table]
    picture: Path
    commands: list[str]
    """Shell commands to try on the demo's files."""


def run_demo(folder: PathLike = "sidelight-demo", *, progress: Progress | None = None) -> Demo:
    """Fill `folder`, which is new, empty or an earlier demo's, with photos, two models and a picture."""
    folder = Path(folder)
    with blaming(folder, verdict=UNWRITABLE):
        if not (folder / RECORD).is_file():
            require_fresh_folder(folder)
        with tempfile.TemporaryDirectory(prefix="sidelight-") as draft:
            tables = _make(Path(draft), progress)
            _publish(Path(draft), folder)
    return Demo(tables, folder / "result.png", _commands(folder))


def _make(folder: Path, progress: Progress | None) -> list[Table]:
    steps = count(1)

    def advance() -> None:
        if progress is not None:
            progress(next(steps), len(SEEDS) + 5)

    for kind, seed in SEEDS.items():
        write_renders(procedural_surface(kind, size=SIDE, seed=seed), RIGS["ring"], folder / "train" / kind)
        advance()
    lights = dict(zip(SEEDS, TEST_LIGHTS, strict=True))
    tests = {kind: _photo(kind, SEEDS[kind], lights[kind], piece=1) for kind in SEEDS}
    library, mosaic = _library(), _mosaic()
    _save(tests | {"mosaic": mosaic}, folder / "test")
    _save(library, folder / "library")
    advance()

    collection = read_collection(folder / "train")
    model = hemisphere.train(collection.paths, collection.labels, collection.lights)
    save_model(model, folder / "model.npz")
    classified = [
        Classified(photo, kind, lights[kind], model.identify(prepare(photo))) for kind, photo in tests.items()
    ]
    advance()

    index = Index()
    index.add(list(library.values()), list(library))
    searched = [
        Searched(photo, kind, [(library[match.name], match.name, match.similarity) for match in index.search(photo, 3)])
        for kind, photo in tests.items()
    ]
    advance()

    inspected = _inspect(folder)
    advance()

    segmented = overlay(Photo(mosaic), segment(model, Photo(mosaic)), model.classes, legend=False, letter=23)
    pictured = [search for search in searched if search.name in PICTURED_SEARCHES]
    showcase(classified, pictured, mosaic, segmented, inspected).save(folder / "result.png")
    advance()
    return [_classified_table(classified), _searched_table(searched, len(library)), _inspected_table(inspected)]


def _inspect(folder: Path) -> list[Inspected]:
    parts = ProductFolder(PRODUCT, folder / "parts" / PRODUCT)
    write_parts(
        lambda piece: procedural_surface(PRODUCT, size=SIDE, seed=SEEDS[PRODUCT], piece=piece),
        PART_LIGHTS,
        parts.folder,
        exposure=1.2,
    )
    good = parts.training_photos()
    save_model(inspector := inspection.train(good, [PRODUCT] * len(good)), folder / "inspector.npz")
    photos = {specimen.name.partition("_")[0]: specimen.path for specimen in parts.specimens()}
    pictured = {name: load_photo(photos[name]) for name in PICTURED_PARTS}
    return [Inspected(photo, name.partition("/")[0], inspector.inspect(photo)) for name, photo in pictured.items()]


def _photo(kind: str, seed: int, light: tuple[float, float], *, piece: int = 0, side: int = SIDE) -> Pixels:
    # Exposed for the light, as a camera would.
    exposure = 0.85 / np.cos(np.radians(light[1]))
    return render(procedural_surface(kind, size=side, seed=seed, piece=piece), *light, exposure=exposure)


def _library() -> dict[str, Pixels]:
    surfaces = {kind: (kind, SEEDS.get(kind, 0)) for kind in (*SEEDS, *OTHER_KINDS)}
    surfaces |= {f"{kind}-{n + 1}": (kind, seed + n) for kind, seed in SEEDS.items() for n in range(1, LOOK_ALIKES + 1)}
    lights = np.random.default_rng(0).uniform((0, 20), (360, 60), (len(surfaces), 2))
    return {name: _photo(*surface, light) for (name, surface), light in zip(surfaces.items(), lights, strict=True)}


def _mosaic() -> Pixels:
    rows, columns = np.ogrid[:MOSAIC_SIDE, :MOSAIC_SIDE]
    region = np.argmin([np.hypot(rows - row, columns - column) for row, column in MOSAIC_CENTRES.values()], axis=0)
    pieces = [_photo(kind, SEEDS[kind], MOSAIC_LIGHT, piece=2, side=MOSAIC_SIDE) for kind in MOSAIC_CENTRES]
    return np.asarray(np.choose(region[..., None], pieces))


def _save(photos: dict[str, Pixels], folder: Path) -> None:
    folder.mkdir()
    for name, photo in photos.items():
        save_png(photo, folder / f"{name}.png")


def _publish(draft: Path, folder: Path) -> None:
    """Copy the draft into place, unless that would replace a file that the demo did not write."""
    made = {folder / path.relative_to(draft): path.read_bytes() for path in draft.rglob("*") if path.is_file()}
    record = folder / RECORD
    ours = {*map(_digest, made.values()), *(record.read_bytes().split() if record.is_file() else ())}
    present = {path: path.read_bytes() for path in made if path.is_file()}
    for path, data in present.items():
        if _digest(data) not in ours:
            raise StorageError(f"{printable(path)}: was not written by the demo; move it, or name another folder")
    # The record goes first, so that a run that is cut short can be repeated.
    for path, data in ({record: b"\n".join(sorted(ours))} | made).items():
        if present.get(path) != data:
            with atomic_write(path) as file:
                file.write(data)


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).hexdigest().encode()


def _whole(angle: float | None) -> int | None:
    return None if angle is None else round(angle)


def _classified_table(classified: list[Classified]) -> Table:
    rows: list[list[Cell]] = [
        [
            f"{item.label}.png",
            item.answer.label,
            *map(_whole, (item.answer.tilt, item.light[0], item.answer.slant, item.light[1])),
        ]
        for item in classified
    ]
    columns = {"photo": "Photo", "label": "Class", "tilt": "Tilt °", "true_tilt": "True tilt °"}
    columns |= {"slant": "Slant °", "true_slant": "True slant °"}
    note = f"Trained on {len(RIGS['ring'])} renders of each surface; these are other pieces, under other lights."
    return Table("classify", "Classify", columns, rows, note)


def _searched_table(searched: list[Searched], library_size: int) -> Table:
    rows: list[list[Cell]] = []
    for search in searched:
        rows.append([f"{search.name}.png"])
        for _, name, similarity in search.matches[:2]:
            rows[-1] += [f"{name}.png", round(similarity, 2)]
    columns = {"query": "Query", "nearest": "Nearest", "similarity": "Similarity"}
    columns |= {"second": "Second", "second_similarity": "Similarity"}
    note = f"The library has one render of each of {library_size} surfaces; rock-2 is a different rock."
    return Table("search", "Search", columns, rows, note)


def _inspected_table(inspected: list[Inspected]) -> Table:
    rows: list[list[Cell]] = [
        [item.truth, item.found.passed, round(item.found.score, 2), len(item.found.defects)] for item in inspected
    ]
    columns = {"part": "Part", "passed": "Passed", "score": "Score", "defects": "Defects"}
    note = f"Trained on {len(PART_LIGHTS[::2])} good pieces of {PRODUCT}; these are others, under other lights."
    return Table("inspect", "Inspect", columns, rows, note)


def _commands(folder: Path) -> list[str]:
    folder = folder.absolute() if str(folder).startswith("-") else folder  # Else it would read as an option.
    model, train, test, library = (folder / name for name in ("model.npz", "train", "test", "library"))
    commands: list[tuple[str | Path, ...]] = [
        ("classify", model, test / "rock.png", test / "weave.png"),
        ("search", library, test / "weave.png", "--sheet", folder / "matches.png"),
        ("segment", model, test / "mosaic.png", "-o", folder / "labels.png", "--overlay", folder / "overlay.png"),
        ("inspect", folder / "inspector.npz", folder / "parts" / PRODUCT / "test", "--overlays", folder / "overlays"),
        ("evaluate", train, "--report", folder / "report.html"),
        ("serve", library, "--model", model),
    ]
    return [shlex.join(["sidelight", *map(str, command)]) for command in commands]
