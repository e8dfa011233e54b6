"""The public photo sets and scanned materials, cut and lit as the benchmarks' protocols say.

Files are read with Pillow and shaded by one formula, so that no change to the library can move a protocol.
"""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from io import BytesIO
from itertools import product
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

import sidelight as sl
from sidelight.arrays import Floats, Ints, Pixels
from sidelight.light import to_angles, to_vectors
from sidelight.rendering.rigs import RIGS

DATA = Path(os.environ.get("SIDELIGHT_DATA", Path(__file__).parents[2] / "shared" / "data"))

CREDITS = {
    "realrti": "RealRTI: Dulecha, Fanni, Ponchio, Pellacini and Giachetti, 2020",
    "bonn": "Bonn BTF database: Sattler, Sarlette and Klein, University of Bonn",
    "curet": "CUReT, 24 of its 61 materials in 23 conditions: Dana, van Ginneken, Nayar and Koenderink; "
    "crops by Varma and Zisserman",
    "kth_tips": "KTH-TIPS: Fritz, Hayman, Caputo and Eklundh",
    "kth_tips2": "KTH-TIPS2-b: Mallikarjuna, Fritz, Tavakoli Targhi, Hayman, Caputo and Eklundh",
    "neu": "NEU steel surfaces: Song and Yan, Northeastern University",
    "walls": "Walls and ground: Alizadehsani and others; their grouping is model-labelled",
    "materials": "Scanned materials: ambientCG and Poly Haven, CC0",
}

RING = RIGS["ring"]
BONN = RIGS["bonn"]
FOUR_LAMPS = np.array([(tilt, 45.0) for tilt in range(0, 360, 90)])
TILT_SWEEP = np.array([(tilt, 45.0) for tilt in range(0, 181, 10)])

TILE, MOST_TILES = 128, 3
PIECE, TURNED_PIECE = 512, 360
AMBIENT, MEAN_ALBEDO_LEVEL, NOISE_LEVELS = 0.03, 115, 1.0
MOSAIC_REGIONS = 5
RELIT_SIDE, RELIT_AMBIENT = 400, 0.05

Piece = Literal["first", "other"]


@dataclass(frozen=True)
class PhotoSet:
    """Photos class by class. `conditions` numbers them within their class; `lights` is (n, 2), tilt and slant."""

    images: list[Pixels]
    labels: np.ndarray
    conditions: Ints
    lights: Floats | None = None

    def __len__(self) -> int:
        return len(self.images)

    def select(self, chosen: ArrayLike) -> "PhotoSet":
        """The photos at some positions, or where a mask is true."""
        rows = np.arange(len(self))[np.asarray(chosen)]
        lights = None if self.lights is None else self.lights[rows]
        return PhotoSet([self.images[row] for row in rows], self.labels[rows], self.conditions[rows], lights)

    def alternate(self) -> tuple["PhotoSet", "PhotoSet"]:
        """Photos 0, 2, 4, … of each class to train on, and the rest to test."""
        return self.select(self.conditions % 2 == 0), self.select(self.conditions % 2 == 1)


def _join(classes: dict[str, list[Pixels]], lights: Sequence[Floats] | None = None) -> PhotoSet:
    counts = [len(images) for images in classes.values()]
    return PhotoSet(
        [image for images in classes.values() for image in images],
        np.repeat(list(classes), counts),
        np.concatenate([np.arange(count) for count in counts]),
        None if lights is None else np.concatenate(lights),
    )


def _read(path: Path) -> Pixels:
    with Image.open(path) as image:
        return np.asarray(image)


def _subfolders(name: str) -> list[Path]:
    return sorted(path for path in (DATA / name).iterdir() if path.is_dir())


def _folder_per_class(name: str) -> PhotoSet:
    return _join({folder.name: [_read(path) for path in sorted(folder.rglob("*.*"))] for folder in _subfolders(name)})


def _centred_tiles(length: int) -> range:
    span = min(length // TILE, MOST_TILES) * TILE
    return range((length - span) // 2, (length + span) // 2, TILE)


@cache
def realrti() -> PhotoSet:
    """Six objects in colour, each under 47 to 72 measured lights."""
    classes, lights = {}, []
    for folder in _subfolders("realrti"):
        rows = np.reshape((folder / "dirs.lp").read_text().split()[1:], (-1, 4))
        classes[folder.name] = [_read(folder / name) for name in rows[:, 0]]
        lights.append(to_angles(rows[:, 1:].astype(float)))
    return _join(classes, lights)


@cache
def realrti_tiles() -> PhotoSet:
    """The centre of each RealRTI object in 128² colour tiles, at most 3 × 3. Each tile is a class: 39 in all."""
    objects, classes, lights = realrti(), {}, []
    for name in np.unique(objects.labels):
        own = objects.select(objects.labels == name)
        for top, left in product(*map(_centred_tiles, own.images[0].shape[:2])):
            tiles = [photo[top : top + TILE, left : left + TILE].copy() for photo in own.images]
            classes[f"{name}-{left:03}-{top:03}"] = tiles
            lights.append(own.lights)
    return _join(classes, lights)


@cache
def kth_tips2() -> PhotoSet:
    """11 materials in colour: four pieces of each, one after another, in 36 photos a piece."""
    return _folder_per_class("kth_tips2")


@cache
def neu() -> PhotoSet:
    """Six kinds of rolled steel surface in grey, 40 pieces of each."""
    return _folder_per_class("neu")


@cache
def curet() -> PhotoSet:
    """24 materials in colour, each under the same 23 conditions of light and view."""
    return _folder_per_class("curet")


@cache
def kth_tips() -> PhotoSet:
    """10 materials in grey, each under the same 45 conditions of scale, pose and light."""
    return _folder_per_class("kth_tips")


@cache
def bonn() -> PhotoSet:
    """One wallpaper from above, under 81 lights."""
    names = " ".join(sorted(path.name for path in (DATA / "bonn" / "wallpaper").iterdir()))
    lights = [(tilt, slant) for slant, tilt in re.findall(r"tl(\d+) pl(\d+)", names)]
    return replace(_folder_per_class("bonn"), lights=np.array(lights, dtype=float))


def one_reference_sets() -> dict[str, PhotoSet]:
    """The three sets that search is scored on. RealRTI gives every third light."""
    tiles = realrti_tiles()
    return {"RealRTI": tiles.select(tiles.conditions % 3 == 0), "CUReT": curet(), "KTH-TIPS": kth_tips()}


def material_names() -> list[str]:
    return [folder.name for folder in _subfolders("materials")]


@lru_cache(maxsize=2)
def _exposed_maps(material: str) -> tuple[Floats, Floats]:
    """Linear albedo in grey levels, (H, W), and unit normals, (3, H, W)."""
    with Image.open(DATA / "materials" / material / "albedo.jpg") as image:
        albedo = (np.asarray(image.convert("L"), dtype=np.float32) / 255) ** 2.2
    normals = _read(DATA / "materials" / material / "normal.jpg").transpose(2, 0, 1).astype(np.float32, "C") - 127.5
    return albedo * (MEAN_ALBEDO_LEVEL / albedo.mean()), normals / np.linalg.norm(normals, axis=0)


def rendered_photos(material: str, lights: ArrayLike, piece: Piece = "first", *, seed: int = 0) -> Pixels:
    """(n, 512, 512) grey, 8-bit, linear photos of a material's top-left ("first") or bottom-right ("other") piece."""
    window = slice(PIECE) if piece == "first" else slice(-PIECE, None)
    albedo, normals = (np.ascontiguousarray(plane[..., window, window]) for plane in _exposed_maps(material))
    random = np.random.default_rng([seed, piece == "other", *material.encode()])
    vectors = to_vectors(np.reshape(lights, (-1, 2))).astype(np.float32)
    photos = np.empty((len(vectors), PIECE, PIECE), np.uint8)
    for photo, vector in zip(photos, vectors, strict=True):
        levels = albedo * (np.maximum(np.tensordot(vector, normals, 1), 0) + AMBIENT)
        levels += NOISE_LEVELS * random.standard_normal(levels.shape, np.float32)
        photo[:] = np.clip(np.rint(levels), 0, 255)
    return photos


def rendered_set(lights: ArrayLike, piece: Piece = "first", materials: Sequence[str] | None = None) -> PhotoSet:
    """Each material, by default all 30, under the same lights. A photo takes 256 kB."""
    classes = {name: list(rendered_photos(name, lights, piece)) for name in materials or material_names()}
    return _join(classes, [np.asarray(lights, dtype=float)] * len(classes))


def library() -> list[Path]:
    """The folders of maps that searches are made among: every second one of `more_materials`."""
    return _subfolders("more_materials")[::2]


def walls(reduction: int = 1) -> PhotoSet:
    """Four surfaces, each in three or four hand-held photos of 16 megapixels, their sides divided by `reduction`."""

    def read(path: Path) -> Pixels:
        with Image.open(path) as image:
            return np.asarray(image.resize([side // reduction for side in image.size], Image.Resampling.LANCZOS))

    return _join({folder.name: list(map(read, sorted(folder.iterdir()))) for folder in _subfolders("walls")})


def relit(folder: Path, *, seed: int = 0) -> list[Pixels]:
    """A corner of a material under four random low lights: matt, with gamma 2.2 and one mean exposure, through JPEG."""
    corner = np.s_[:RELIT_SIDE, :RELIT_SIDE]
    with Image.open(folder / "albedo.jpg") as image:
        albedo = (np.asarray(image.convert("RGB"), np.float32)[corner] / 255) ** 2.2
    normals = _read(next(folder.glob("normal*")))[corner] - 127.5
    normals /= np.linalg.norm(normals, axis=-1, keepdims=True)
    lights = np.random.default_rng([seed, *folder.name.encode()]).uniform((0, 45), (360, 75), (4, 2))
    photos = []
    for vector in to_vectors(lights):
        levels = (albedo * (np.maximum(normals @ vector, 0) + RELIT_AMBIENT)[..., None]) ** (1 / 2.2)
        photos.append(recompressed((levels * (MEAN_ALBEDO_LEVEL / levels.mean())).clip(0, 255).astype(np.uint8), 90))
    return photos


def recompressed(image: Pixels, quality: int) -> Pixels:
    Image.fromarray(image).save(stream := BytesIO(), "JPEG", quality=quality)
    return np.asarray(Image.open(stream))


def copies(picture: Image.Image, random: np.random.Generator) -> dict[str, Pixels]:
    """A picture as it comes back from editors and web sites, by what was done to it."""

    def resized(picture: Image.Image) -> Image.Image:
        factor = random.uniform(0.3, 1.5)
        return picture.resize([round(side * factor) for side in picture.size], Image.Resampling.BICUBIC)

    def trimmed(picture: Image.Image) -> Image.Image:
        left, top, right, bottom = (random.uniform(0, 0.12, 4) * np.tile(picture.size, 2)).astype(int).tolist()
        return picture.crop((left, top, picture.width - right, picture.height - bottom))

    def flipped(picture: Image.Image) -> Image.Image:
        return picture.transpose(Image.Transpose(random.integers(7)))

    return {
        "resized 0.3 to 1.5x": np.asarray(resized(picture)),
        "turned by quarters or mirrored": np.asarray(flipped(picture)),
        "each edge trimmed by up to 12%": np.asarray(trimmed(picture)),
        "JPEG at quality 60": recompressed(np.asarray(picture), 60),
        "all four, at quality 75": recompressed(np.asarray(resized(flipped(trimmed(picture)))), 75),
        "turned by any angle, central 70%": turn(
            np.asarray(picture), random.uniform(0, 360), min(picture.size) * 7 // 10
        ),
    }


def random_lights(count: int, *, slants: tuple[float, float] = (30, 70), seed: int = 0) -> Floats:
    """(count, 2) lights, uniform in tilt and in slant."""
    return np.random.default_rng(seed).uniform((0, slants[0]), (360, slants[1]), (count, 2))


def other_pieces(
    per_material: int = 10,
    *,
    slants: tuple[float, float] = (30, 70),
    materials: Sequence[str] | None = None,
    seed: int = 0,
) -> PhotoSet:
    """The other piece of each material, every photo under its own random light."""
    names = materials or material_names()
    lights = np.split(random_lights(len(names) * per_material, slants=slants, seed=seed), len(names))
    classes = {
        name: list(rendered_photos(name, own, "other", seed=seed)) for name, own in zip(names, lights, strict=True)
    }
    return _join(classes, lights)


def turn(image: Pixels, angle: float, side: int = TURNED_PIECE) -> Pixels:
    """The central side² of an 8-bit image after turning it anticlockwise by `angle` degrees."""
    top, left = ((length - side) // 2 for length in image.shape[:2])
    rotated = Image.fromarray(image).rotate(angle, Image.Resampling.BICUBIC)
    return np.asarray(rotated.crop((left, top, left + side, top + side)))


def turned(photos: PhotoSet, side: int = TURNED_PIECE, *, seed: int = 0) -> tuple[PhotoSet, Floats]:
    """Each photo turned by a random angle, its tilt now in the turned photo's frame; and the angles."""
    angles = np.random.default_rng([seed, side]).uniform(0, 360, len(photos))
    images = [turn(image, angle, side) for image, angle in zip(photos.images, angles, strict=True)]
    lights = None if photos.lights is None else (photos.lights + np.outer(angles, (1, 0))) % 360
    return replace(photos, images=images, lights=lights), angles


@dataclass(frozen=True)
class Mosaic:
    image: Pixels
    truth: Ints
    """(H, W) indices into `material_names()`, which is sorted as a model's classes are."""
    light: Floats


def mosaics(count: int = 20, *, seed: int = 0) -> list[Mosaic]:
    """512² images of five Voronoi regions, cut from the other pieces of five materials under one random light."""
    random = np.random.default_rng([seed, MOSAIC_REGIONS])
    names = material_names()
    rows, columns = np.ogrid[:PIECE, :PIECE]
    made = []
    for light in random_lights(count, seed=seed):
        chosen = random.choice(len(names), MOSAIC_REGIONS, replace=False)
        centres = random.uniform(0, PIECE, (MOSAIC_REGIONS, 2))
        region = np.argmin([np.hypot(rows - row, columns - column) for row, column in centres], axis=0)
        pieces = [rendered_photos(names[number], light, "other", seed=seed)[0] for number in chosen]
        made.append(Mosaic(np.choose(region, pieces), chosen[region], light))
    return made


def search_distances(method: str, entries: Sequence[Pixels], queries: Sequence[Pixels]) -> Floats:
    """(queries, entries) distances, as `Index.search` gives them under its defaults."""
    index = sl.Index(method)
    index.add(entries, [str(number) for number in range(len(entries))])
    distances = np.full((len(queries), len(entries)), np.inf)
    for row, query in zip(distances, queries, strict=True):
        for match in index.search(query, n=len(entries)):
            row[int(match.name)] = match.distance
    return distances


def top_one(distances: Floats, photos: PhotoSet) -> float:
    """Percent right with one condition as the references and all other photos as queries; the mean over conditions.

    `distances` is (n, n), queries by references. A condition that some class lacks only gives queries.
    """
    scores = []
    for condition in np.flatnonzero(np.bincount(photos.conditions) == len(set(photos.labels))):
        reference = photos.conditions == condition
        nearest = distances[np.ix_(~reference, reference)].argmin(axis=1)
        scores.append(np.mean(photos.labels[reference][nearest] == photos.labels[~reference]))
    return 100 * float(np.mean(scores))


def one_reference(method: str, photos: PhotoSet, alter: Callable[[Pixels], Pixels] = np.asarray) -> float:
    """`top_one` through `Index.search`, with each query first passed through `alter`.

    A distance depends on its two photos alone, so one search of all the photos serves every condition.
    """
    return top_one(search_distances(method, photos.images, [alter(image) for image in photos.images]), photos)
