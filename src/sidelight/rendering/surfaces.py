"""A surface to light, and seeded procedural ones."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sidelight.arrays import Floats
from sidelight.errors import OptionError
from sidelight.light import Y_PER_ROW
from sidelight.rendering.bands import Map, whole
from sidelight.rendering.procedural import minerals, organics, sheets, textiles
from sidelight.rendering.procedural.canvas import Canvas, Relief

_RECIPES: dict[str, Callable[[Canvas], Relief]] = {
    "bark": organics.bark,
    "brick": minerals.brick,
    "carpet": textiles.carpet,
    "concrete": minerals.concrete,
    "corduroy": textiles.corduroy,
    "fibres": textiles.fibres,
    "foil": sheets.foil,
    "grain": organics.grain,
    "gravel": minerals.gravel,
    "knit": textiles.knit,
    "leather": organics.leather,
    "metal": sheets.metal,
    "mud": minerals.mud,
    "plaster": minerals.plaster,
    "print": sheets.flat_print,
    "rock": minerals.rock,
    "sand": minerals.sand,
    "scales": organics.scales,
    "sponge": organics.sponge,
    "tiles": minerals.tiles,
    "weave": textiles.weave,
}
KINDS = tuple(_RECIPES)

SIZES = range(32, 4097)
"""The sides that a procedural surface may have. The largest needs about 3 GB."""


@dataclass(frozen=True)
class Surface:
    """Float32 maps of a surface seen from above."""

    albedo: Floats
    """Linear, 0 to 1: (H, W, 3), or (H, W) for a grey surface."""
    normals: Floats
    """(H, W, 3) unit vectors: x right, y up, z to the camera."""
    height: Floats | None = None
    """(H, W), in pixels. Without it the surface casts no shadows."""
    gloss: float = 0.0
    """0 is matt, and 1 is as shiny as foil."""

    def crop(self, left: int, top: int, width: int, height: int) -> "Surface":
        window = np.s_[top : top + height, left : left + width]
        relief = None if self.height is None else self.height[window]
        return Surface(self.albedo[window], self.normals[window], relief, self.gloss)


@dataclass(frozen=True)
class BandedSurface:
    """As `Surface`, but a map may be worked out a band at a time, as it is lit."""

    albedo: Map
    normals: Map
    height: Map | None = None
    gloss: float = 0.0

    def whole(self) -> Surface:
        height = None if self.height is None else whole(self.height)
        return Surface(whole(self.albedo), whole(self.normals), height, self.gloss)


AnySurface = Surface | BandedSurface


def slopes(height: Floats) -> tuple[Floats, Floats]:
    """The rise of a height map per pixel to the right, and per pixel up."""
    per_row, per_column = map(np.asarray, np.gradient(height))
    return per_column, per_row * Y_PER_ROW


def normals_of(height: Floats) -> Floats:
    """The (H, W, 3) unit normals of a height map in pixels."""
    rightwards, upwards = slopes(height)
    z = 1 / np.sqrt(1 + rightwards**2 + upwards**2)
    return np.stack([-rightwards * z, -upwards * z, z], axis=-1)


def procedural_surface(kind: str, *, size: int = 512, seed: int = 0, piece: int = 0) -> Surface:
    """Make up a square surface. The same arguments always give the same one.

    Args:
        kind: One of `KINDS`.
        size: The side in pixels, 32 to 4096. A larger one shows more of the material, at the same scale.
        seed: Picks the material: its scale, relief and colours.
        piece: Picks another piece of that same material.

    Returns:
        Its albedo, normals, height and gloss.

    Example:
        >>> procedural_surface("knit", size=64, seed=1, piece=2).height.shape
        (64, 64)
    """
    if kind not in _RECIPES:
        raise OptionError(f"{kind!r} is not a kind of surface; choose from {', '.join(KINDS)}")
    if size not in SIZES:
        raise OptionError(f"the size must be from {SIZES[0]} to {SIZES[-1]} pixels, not {size}")
    if min(seed, piece) < 0:
        raise OptionError("the seed and the piece cannot be negative")
    material = [*kind.encode(), seed]
    canvas = Canvas(size, np.random.default_rng(material), np.random.default_rng([*material, piece + 1]))
    height, albedo, gloss = _RECIPES[kind](canvas)
    height = height.astype(np.float32, copy=False)
    return Surface(np.stack(list(np.clip(albedo, 0, 1)), axis=-1, dtype=np.float32), normals_of(height), height, gloss)
