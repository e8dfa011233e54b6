"""Seeded photo shoots of made-up specimens: what the search methods learn to see through.

A shoot is one camera and a few families of specimens. A family is one material; its specimens are pieces of it. Each
piece is photographed as a rig would (same pose, any light) and by hand (turned, moved and tilted as well).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from sidelight.arrays import Floats, Pixels
from sidelight.rendering.shading import shade
from sidelight.rendering.surfaces import KINDS, Surface, normals_of, procedural_surface

FAMILIES, PIECES, RIG_PHOTOS, HAND_PHOTOS = 8, 2, 3, 3
"""Families per shoot, pieces per family, and photos per piece."""
PHOTOS_PER_PIECE = RIG_PHOTOS + HAND_PHOTOS
PHOTOS_PER_FAMILY = PIECES * PHOTOS_PER_PIECE
PIECE_SIDE = 256
SCANNED_SHARE = 0.45

Random = np.random.Generator


def log_uniform(random: Random, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def _scanned_pieces(random: Random, scans: Sequence[Surface], count: int) -> list[Surface]:
    scan = scans[random.integers(len(scans))]
    side = int(min(log_uniform(random, 0.5, 4) * PIECE_SIDE, len(scan.albedo)))
    pieces = []
    for left, top in random.integers(len(scan.albedo) - side + 1, size=(count, 2)):
        crop = scan.crop(left, top, side, side)
        height = None if crop.height is None else _resize(crop.height) * (PIECE_SIDE / side)
        albedo = np.atleast_3d(_resize(crop.albedo).clip(0, 1)) * np.ones(3, np.float32)  # Some scans are grey.
        pieces.append(Surface(albedo, _resize(crop.normals), height))
    return pieces


def _resize(plane: Floats) -> Floats:
    blend = cv2.INTER_AREA if len(plane) > PIECE_SIDE else cv2.INTER_CUBIC
    return cv2.resize(plane, (PIECE_SIDE, PIECE_SIDE), interpolation=blend)


def _plain_pieces(random: Random, scans: Sequence[Surface], count: int) -> list[Surface]:
    if random.random() < SCANNED_SHARE:
        return _scanned_pieces(random, scans, count)
    kind, seed = KINDS[random.integers(len(KINDS))], int(random.integers(1 << 30))
    side = int(log_uniform(random, 0.4, 2) * PIECE_SIDE)
    pieces = []
    for piece in range(count):
        surface = procedural_surface(kind, size=side, seed=seed, piece=piece)
        height = _resize(surface.height) * (PIECE_SIDE / side)
        pieces.append(Surface(_resize(surface.albedo).clip(0, 1), normals_of(height), height, surface.gloss))
    return pieces


def family(random: Random, scans: Sequence[Surface], count: int = PIECES) -> list[Surface]:
    """Pieces of one material, with its relief, print and colour varied, and at times another material's print."""
    reliefs = _plain_pieces(random, scans, count)
    prints = _plain_pieces(random, scans, count) if random.random() < 0.25 else reliefs
    depth, contrast = log_uniform(random, 0.25, 2.0), log_uniform(random, 0.4, 1.6)
    saturation, tint = random.uniform(0.2, 1.2), random.normal(0, random.choice([0.05, 0.3]), 3)
    gloss = random.choice([reliefs[0].gloss, 0.0, random.random()], p=[0.5, 0.2, 0.3])
    lightness = log_uniform(random, 0.05, 0.6)
    pieces = []
    for relief, printed in zip(reliefs, prints, strict=True):
        logs = np.log(printed.albedo.reshape(-1, 3).T + np.float32(0.01), order="C")
        mean = logs.mean(axis=1, keepdims=True)
        logs = (logs - mean) * contrast + ((mean - mean.mean()) * saturation + tint[:, None]).astype(np.float32)
        albedo = cv2.merge(list(np.exp(logs).reshape(3, PIECE_SIDE, PIECE_SIDE) * np.float32(lightness)))
        x, y, z = cv2.split(relief.normals)
        x, y = x * depth, y * depth
        length = np.sqrt(x * x + y * y + z * z)
        height = None if relief.height is None else relief.height * depth
        pieces.append(Surface(albedo, cv2.merge([x / length, y / length, z / length]), height, float(gloss)))
    return pieces


@dataclass(frozen=True)
class Camera:
    side: int
    gamma: float
    blur: float
    sharpening: float
    fringe: float
    """How far red and blue are out of register, in pixels."""
    noise: float
    level: float
    """The mean of a photo lit from above, 0 to 1."""
    automatic: float
    """How far exposure makes up for a low light: 0 not at all, 1 fully."""
    ambient: float
    quality: int | None

    @classmethod
    def draw(cls, random: Random) -> "Camera":
        return cls(
            side=int(random.choice([112, 128, 160, 192])),
            gamma=random.choice([1.0, 2.2, random.uniform(1, 2.4)]),
            blur=random.uniform(0.2, 1.0),
            sharpening=random.choice([0, random.uniform(0, 0.8)]),
            fringe=random.choice([0, 0, random.uniform(0, 0.5)]),
            noise=log_uniform(random, 0.3, 2.5),
            level=random.uniform(0.2, 0.6),
            automatic=random.choice([0, 1, random.random()]),
            ambient=log_uniform(random, 0.01, 0.3),
            quality=random.choice([None, int(random.integers(70, 98))]),
        )

    def jittered(self, random: Random) -> "Camera":
        """The same camera on another day."""
        return replace(
            self,
            gamma=self.gamma * log_uniform(random, 0.9, 1.1),
            blur=self.blur * log_uniform(random, 0.7, 1.5) + random.choice([0, 0, 0, random.uniform(0, 0.6)]),
            level=self.level * log_uniform(random, 0.6, 1.3),
            ambient=self.ambient * log_uniform(random, 0.5, 2),
        )


def rotation(radians: float) -> Floats:
    return np.array([[np.cos(radians), -np.sin(radians)], [np.sin(radians), np.cos(radians)]])


def hand_held(random: Random) -> Floats:
    """Photo pixels to surface pixels: a turn, a zoom of up to a third of an octave, and a view up to 55° off axis."""
    foreshortening = np.diag([1, 1 / np.cos(np.radians(55 * random.random() ** 1.2))])
    first, second = random.uniform(0, 2 * np.pi, 2)
    return rotation(first) @ foreshortening @ rotation(second) * 2 ** random.uniform(-0.45, 0.2)


def sensor_noise(random: Random) -> Floats:
    """Drawn once for a shoot. Each photo cuts its `grain` from another place in it."""
    return random.standard_normal((PIECE_SIDE, PIECE_SIDE, 3), np.float32)


def photograph(
    random: Random,
    piece: Surface,
    camera: Camera,
    view: Floats,
    grain: Floats,
    light: Sequence[float] | None = None,
    casts: Sequence[float] = (0.01, 0.03, 0.1),
) -> Pixels:
    """The piece under a `light`'s tilt and slant, or a random one. `view` maps the photo's pixels to the surface's.

    The white balance errs with one of the deviations in `casts`.
    """
    slant = np.degrees(np.arccos(random.uniform(np.cos(np.radians(78)), 1)))
    radiance = shade(piece, *((random.uniform(0, 360), slant) if light is None else light), ambient=camera.ambient)
    offset = (PIECE_SIDE - 1) / 2 - view @ np.full(2, (camera.side - 1) / 2)
    warp, flags = np.column_stack([view, offset]), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    radiance = cv2.warpAffine(radiance, warp, (camera.side,) * 2, flags=flags, borderMode=cv2.BORDER_REFLECT)
    red, green, blue = cv2.split(cv2.GaussianBlur(radiance, (0, 0), camera.blur))
    red, blue = (
        plane + camera.fringe * (np.roll(plane, shift, axis=1) - plane) for plane, shift in ((red, 1), (blue, -1))
    )
    planes = np.stack([red, green, blue], dtype=np.float32)

    from_above = cv2.mean(piece.albedo)[1] * (1 + camera.ambient)
    metered = planes.mean() ** camera.automatic * from_above ** (1 - camera.automatic)
    ramp = np.linspace(-1, 1, camera.side, dtype=np.float32)
    across, down = random.normal(0, 0.06, 2).astype(np.float32)
    planes *= np.exp(across * ramp + down * ramp[:, None]) * np.float32(camera.level**camera.gamma / metered)
    cast = np.exp(random.normal(0, random.choice(casts), (3, 1, 1)))
    levels = cv2.merge(list((planes + np.float32(1e-6)) ** np.float32(1 / camera.gamma) * (255 * cast).astype("f")))
    if camera.sharpening:
        levels += np.float32(camera.sharpening) * (levels - cv2.GaussianBlur(levels, (0, 0), 1))
    top, left = random.integers(len(grain) - camera.side, size=2)
    levels += grain[top : top + camera.side, left : left + camera.side] * np.float32(camera.noise)
    pixels = (levels + 0.5).clip(0, 255).astype(np.uint8)
    if camera.quality is None:
        return pixels
    _, encoded = cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, camera.quality])
    return np.ascontiguousarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR)[..., ::-1])


def shoot(seed: int, scans: Sequence[Surface], *, zoom: bool) -> Iterator[tuple[Pixels, int]]:
    """The photos of one shoot: family by family, piece by piece, the rig's photos before the hand-held ones.

    With `zoom`, some hand-held photos are taken closer. Each photo comes with how much closer, in half octaves.
    """
    random = np.random.default_rng(seed)
    camera = Camera.draw(random)
    grain = sensor_noise(random)
    for _ in range(FAMILIES):
        pose = rotation(random.choice([random.uniform(0, 2 * np.pi), random.integers(4) * np.pi / 2]))
        for piece in family(random, scans):
            for photo in range(PHOTOS_PER_PIECE):
                view = pose if photo < RIG_PHOTOS else hand_held(random)
                closer = int(random.choice([0, 0, 0, 0, 1, 2])) if zoom and photo >= RIG_PHOTOS else 0
                yield photograph(random, piece, camera.jittered(random), view / 2 ** (closer / 2), grain), closer


def recoloured(pixels: Pixels, position: int) -> Pixels:
    """One photo in five in grey and one with its channels swapped, which a search that ignores colour must match."""
    if position % 5 == 0:
        return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    return np.ascontiguousarray(pixels[..., np.roll([2, 1, 0], position % 3)]) if position % 5 == 1 else pixels
