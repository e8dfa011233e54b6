"""The priors of the inspector's cues: how good parts differ as wholes, and how far another light moves them.

Each made-up product is learnt under one light, and then shown turned and under others. A cue's drift is how far that
moves it.
"""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from rich.progress import track

from sidelight.arrays import Floats, Pixels
from sidelight.errors import ImageError
from sidelight.models.inspection.good_photos import GoodPhoto, overview
from sidelight.models.inspection.product import PROMINENT, Framing
from sidelight.models.inspection.whole import AMOUNTS, CHANCES, CUES, GoodWholes, Overview, Priors
from sidelight.rendering.surfaces import Surface
from training.scenes import PIECE_SIDE, Camera, Random, family, log_uniform, photograph, rotation, sensor_noise

PRODUCTS, PIECES = 1200, 8
"""Each has so many pieces to learn from, and so many others."""
STYLES = ("plain", "printed", "plain", "on a belt", "printed")
"""The products take turns at these."""
OF_OUTLINE, OF_PRINT = ("shorter", "narrower", "larger", "shape"), ("faded", "misplaced")
SIDE, SLANTS, ZOOM, CASTS = 176, (20, 60), 0.025, (0.01, 0.02)
"""A turned photo of this side stays on its piece. The distance and the white balance vary with these deviations."""
LEVELS = 0.2, 0.8
"""Of exposure. At the top, a glossy part burns out in places."""
FLARE = 60
"""A part on a belt is nowhere darker than this. Where a part blends into its belt, its own photos show that."""
MOTTLE = 0.01, 0.2
"""The range, over products, of the deviation of a piece's broad shades, in log units."""


def _printed(random: Random, pieces: list[Surface]) -> list[Surface]:
    """The same few marks on each, near enough to the middle to stay in view."""
    ink = np.zeros((PIECE_SIDE, PIECE_SIDE), np.uint8)
    for x, y in PIECE_SIDE // 2 + random.integers((-55, -25), (15, 45), (random.integers(1, 4), 2)):
        letters = "".join(random.choice(list("ABEKOS2478"), 2))
        cv2.putText(ink, letters, (int(x), int(y)), cv2.FONT_HERSHEY_SIMPLEX, random.uniform(0.7, 1.1), 1, 3)
    level = np.float32(log_uniform(random, 0.02, 0.2) * pieces[0].albedo.mean())
    return [replace(piece, albedo=np.where(ink[..., None], level, piece.albedo)) for piece in pieces]


def _mottled(random: Random, piece: Surface, deviation: float) -> Surface:
    """Crops of one scan are more alike than real pieces, which differ in broad shades, as near lamps make them too."""
    shades = random.normal(0, deviation * np.exp(random.normal(0, 0.5)), (5, 5)).astype(np.float32)
    gains = np.exp(cv2.resize(shades, (PIECE_SIDE, PIECE_SIDE), interpolation=cv2.INTER_CUBIC))
    return replace(piece, albedo=piece.albedo * gains[..., None])


def _on_a_belt(random: Random, photo: Pixels, outline: Pixels, view: Floats) -> Pixels:
    middle = np.full(2, (SIDE - 1) / 2)
    warp = np.column_stack([view, middle - view @ middle + random.uniform(-1, 1, 2)])
    cover = cv2.warpAffine(outline, warp, (SIDE, SIDE), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)[..., None] / 255
    belt = random.normal(12, 1, photo.shape)
    return (belt + cover * (FLARE + photo * (1 - FLARE / 255) - belt)).round().clip(0, 255).astype(np.uint8)


def _product(seed: int, scans: Sequence[Surface], style: str) -> tuple[Overview, Overview]:
    """The parts to learn from, and the others."""
    random = np.random.default_rng(seed)
    camera, grain = replace(Camera.draw(random), side=SIDE, level=random.uniform(*LEVELS)), sensor_noise(random)
    pieces, light = family(random, scans, 2 * PIECES), random.uniform((0, SLANTS[0]), (360, SLANTS[1]))
    pieces = _printed(random, pieces) if style == "printed" else pieces
    outline, (across, down) = np.zeros((SIDE, SIDE), np.uint8), random.integers((50, 20), 58).tolist()
    if random.random() < 0.7:
        outline[SIDE // 2 - down : SIDE // 2 + down, SIDE // 2 - across : SIDE // 2 + across] = 255
    else:
        cv2.ellipse(outline, (SIDE // 2, SIDE // 2), (across + 20, down + 20), 0, 0, 360, 255, -1)
    framing, mottle, photos = Framing(style == "on a belt", np.inf, 0), log_uniform(random, *MOTTLE), []
    for number, piece in enumerate(pieces):
        view, own = np.eye(2), camera
        if number >= PIECES:
            view = rotation(random.uniform(0, 2 * np.pi)) * np.exp(random.normal(0, ZOOM))
            own = replace(camera, level=camera.level * log_uniform(random, 0.7, 1.3))
            light = random.uniform((0, SLANTS[0]), (360, SLANTS[1]))
        photo = photograph(random, _mottled(random, piece, mottle), own, view, grain, light, CASTS)
        photo = _on_a_belt(random, photo, outline, view) if framing.on_background else photo
        photos.append(GoodPhoto.of(photo, framing))
    if framing.on_background and not all(photo.on_background for photo in photos):
        raise ImageError("the parts do not stand out from the belt")
    if style == "printed" and min(photo.evenness.prominence for photo in photos[:PIECES]) <= PROMINENT:
        raise ImageError("the print does not stand out from the surface")
    return overview(photos[:PIECES], framing), overview(photos[PIECES:], framing)


def _fit(products: Sequence[tuple[Overview, Overview]], cue: int) -> tuple[float, float, Floats]:
    """One cue's `Priors`. Some products are grey, and so have no value for colour."""
    blank = Priors(np.zeros(len(CUES)), np.ones(len(CUES)), np.empty(0))
    held_out, moved = [], []
    for good, others in products:
        wholes = GoodWholes(good, blank)
        held_out.append(wholes.held_out[:, cue])
        moved += [(wholes.values(others.select([row])) - wholes.origins)[cue] for row in range(PIECES)]
    mean = 0 if cue < len(AMOUNTS) else np.nanmedian(np.mean(held_out, axis=1))
    return mean, np.sqrt(np.nanmean(np.var(held_out, axis=1, ddof=1))), np.nanquantile(moved, 1 - CHANCES)


def inspector(scans: Sequence[Surface]) -> dict[str, np.ndarray]:
    products: dict[str, list[tuple[Overview, Overview]]] = {style: [] for style in STYLES}
    for seed in track(range(PRODUCTS), "Shooting"):
        style = STYLES[seed % len(STYLES)]
        try:
            products[style].append(_product(seed, scans, style))
        except ImageError:
            continue
    tables = []
    for style in ("plain", "printed"):
        cues = (_fit(products["on a belt" if cue in OF_OUTLINE else style], column) for column, cue in enumerate(CUES))
        tables.append(Priors(*map(np.array, zip(*cues, strict=True))))
    for table in tables[0]:
        table[[CUES.index(cue) for cue in OF_PRINT]] = np.nan
    return {name: np.array(both, np.float32) for name, *both in zip(Priors._fields, *tables, strict=True)}
