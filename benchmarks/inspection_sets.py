"""The products that inspection is measured on: real defects, and planted ones under changing light."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from benchmarks import datasets
from sidelight.arrays import Bools, Pixels
from sidelight.pictures.lettering import font
from sidelight.rendering.flaws import FLAWS, add_flaw
from sidelight.rendering.shading import render
from sidelight.rendering.surfaces import Surface, procedural_surface

REAL = {
    "Fabric": "defects/fabric",
    "Kolektor": "defects/kolektor",
    "Magnetic tile": "defects/magnetic_tile",
    "Paper": "defects/paper",
    "Glass": "more_defects/glass",
    "Wood": "more_defects/wood",
}
CREDITS = (
    "Fabric: AITEX. Kolektor: Tabernik and others. Magnetic tile: Huang and others. Paper: PIPED, Bianconi and others. "
    "Glass: AGDD, Li, Yao, Wen and Liu. Wood: cemlevent54/wood-anomaly-detection, probably from Kodytek and others"
)
TRAINING_CONDITIONS = (3, 9, 14, 20)
DISC, DISC_EDGE, DONOR = 32, 3, 7
"""The planted disc's diameter, the width of its blended edge, and how many materials on it is cut from."""

KINDS = ("leather", "weave", "plaster", "metal", "concrete", "grain")
STYLES = ("plain", "printed", "printed, varied in training", "on a background")
PIECE, FRAME, PIECES = 256, 384, 8


@dataclass(frozen=True)
class Parts:
    """The photos of one product."""

    name: str
    train: list[Pixels]
    good: list[Pixels]
    defective: list[Pixels]
    masks: list[Bools]
    """Of `defective`, or empty."""


def _read(folder: Path, good: bool) -> list[Pixels]:
    """The photos in the subfolder of good parts, or in all the others."""
    return [np.asarray(Image.open(path)) for path in sorted(folder.glob("*/*")) if (path.parent.name == "good") == good]


def real(name: str) -> list[Parts]:
    """The products of one of the `REAL` sets."""
    return [
        Parts(
            f"{name} {folder.name}",
            _read(folder / "train", good=True),
            _read(folder / "test", good=True),
            _read(folder / "test", good=False),
            [mask > 0 for mask in _read(folder / "ground_truth", good=False)],
        )
        for folder in sorted((datasets.DATA / REAL[name]).glob("*/"))
    ]


def any_light(first: int = 0) -> list[Parts]:
    """Every second CUReT material: four conditions to train on, and the other 19 with and without a foreign disc."""
    photos, rng = datasets.curet(), np.random.default_rng(0)
    names = sorted(set(photos.labels))
    materials = [photos.select(photos.labels == name).images for name in names]
    products = []
    for index in range(first, len(names), 2):
        own, donor = materials[index], materials[(index + DONOR) % len(names)]
        tested = [condition for condition in range(len(own)) if condition not in TRAINING_CONDITIONS]
        planted, masks = zip(*(_plant(own[condition], donor[condition], rng) for condition in tested), strict=True)
        train, good = ([own[condition] for condition in chosen] for chosen in (TRAINING_CONDITIONS, tested))
        products.append(Parts(str(names[index]), train, good, list(planted), list(masks)))
    return products


def _plant(photo: Pixels, donor: Pixels, rng: np.random.Generator) -> tuple[Pixels, Bools]:
    middle = rng.integers(DISC // 2 + DISC_EDGE, np.subtract(photo.shape[:2], DISC // 2 + DISC_EDGE))
    distance = np.hypot(*(np.indices(photo.shape[:2]) - middle[:, None, None]))
    share = np.clip((DISC / 2 - distance) / DISC_EDGE + 0.5, 0, 1)[..., None]
    foreign = donor * (photo.mean(axis=(0, 1)) / donor.mean(axis=(0, 1)))
    return np.rint(photo + share * (foreign - photo)).clip(0, 255).astype(np.uint8), distance < DISC / 2


def steel() -> list[Parts]:
    """Each kind of NEU surface as a product that has only good parts: every second piece is for training."""
    photos = datasets.neu()
    kinds = {str(name): photos.select(photos.labels == name).images for name in sorted(set(photos.labels))}
    return [Parts(name, images[::2], images[1::2], [], []) for name, images in kinds.items()]


def rendered(style: str) -> list[Parts]:
    """Pieces under one light to train on; others turned, under any light, to test on. See `STYLES`."""
    rng = np.random.default_rng(0)

    def photo(surface: Surface, tilt: float, slant: float, angle: float) -> Pixels:
        exposure = rng.uniform(0.6, 1) / np.cos(np.radians(slant))
        picture = Image.fromarray(render(surface, tilt, slant, exposure=exposure, seed=int(rng.integers(2**31))))
        if style == "on a background":
            picture = ImageOps.expand(picture, (FRAME - PIECE) // 2, (20, 20, 20))
            return np.asarray(picture.rotate(angle, Image.Resampling.BICUBIC, fillcolor=(20, 20, 20)))
        return np.asarray(ImageOps.crop(picture.rotate(angle, Image.Resampling.BICUBIC), (FRAME - PIECE) // 2))

    def middle(surface: Surface) -> Surface:
        margin = (FRAME - PIECE) // 2
        return surface.crop(margin, margin, PIECE, PIECE) if style == "on a background" else surface

    def tested(surface: Surface) -> Pixels:
        return photo(middle(surface), *rng.uniform((0, 20, 0), (360, 60, 360)))

    products = []
    for kind in KINDS:
        pieces = [_printed(piece) if style.startswith("printed") else piece for piece in _pieces(kind)]
        train, others = [photo(middle(piece), 45, 45, 0) for piece in pieces[:PIECES]], pieces[PIECES:]
        if style.endswith("varied in training"):
            train = list(map(tested, pieces[:PIECES]))
        defective = [tested(_damaged(piece, FLAWS[n % len(FLAWS)], rng)) for n, piece in enumerate(others)]
        products.append(Parts(kind, train, list(map(tested, others)), defective, []))
    return products


@cache
def _pieces(kind: str) -> list[Surface]:
    return [procedural_surface(kind, size=FRAME, seed=1, piece=piece) for piece in range(2 * PIECES + 1)]


def _printed(surface: Surface) -> Surface:
    draw = ImageDraw.Draw(ink := Image.new("1", (FRAME, FRAME)))
    draw.text((105, 110), "PART 42", 1, font(36, bold=True))
    draw.ellipse((200, 200, 270, 270), outline=1, width=5)
    return replace(surface, albedo=np.where(np.asarray(ink)[..., None], np.float32(0.02), surface.albedo))


def _damaged(surface: Surface, kind: str, rng: np.random.Generator) -> Surface:
    """With a defect that stays in the photo however it is turned."""
    while True:
        damaged, mask = add_flaw(surface, kind, size=28, seed=int(rng.integers(2**31)))
        if np.hypot(*np.argwhere(mask).mean(axis=0) - FRAME / 2) < 0.4 * PIECE:
            return damaged
