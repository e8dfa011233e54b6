"""Defects for a surface: dents, scratches and stains, each with the mask of where it lies."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sidelight.arrays import Bools, Floats, unit
from sidelight.errors import OptionError
from sidelight.rendering.bands import mean, patched
from sidelight.rendering.surfaces import AnySurface, BandedSurface, Surface, normals_of

SIZE = 40.0
"""The width of a dent or a stain, in pixels. A scratch is `SCRATCH_LENGTH` times as long."""
SCRATCH_LENGTH, SCRATCH_WIDTH = 2.5, 3.0
"""In sizes, and in pixels."""
DENT_DEPTH, SCRATCH_DEPTH = 0.2, 2.0
"""In sizes, and in pixels."""


class _Flaw(NamedTuple):
    cover: Floats
    """(H, W), from 0 where the surface is untouched to 1."""
    depth: Floats | float
    """In pixels."""
    flattening: float
    """How much of the surface's own relief is pressed out under full cover."""
    tint: tuple[float, float, float]
    """What the albedo is multiplied by under full cover."""


def _dent(along: Floats, across: Floats, size: float, rng: np.random.Generator) -> _Flaw:
    """The print of a blunt tool, which shows only by its shading."""
    bowl = np.clip(1 - (along**2 + (across * rng.uniform(1, 1.3)) ** 2) / (size / 2) ** 2, 0, 1)
    return _Flaw(np.minimum(3 * bowl, 1), DENT_DEPTH * size * bowl**1.5, 0.85, (1, 1, 1))


def _scratch(along: Floats, across: Floats, size: float, rng: np.random.Generator) -> _Flaw:
    """A bent groove that tapers at its ends, and bares paler material."""
    place = along / (SCRATCH_LENGTH * size / 2)
    off_line = across - rng.uniform(-0.2, 0.2) * size * (place**2 - 0.5)
    groove = np.exp(-((off_line / (SCRATCH_WIDTH / 2)) ** 2)) * np.clip(3 * (1 - place**2), 0, 1)
    return _Flaw(np.minimum(1.5 * groove, 1), SCRATCH_DEPTH * groove, 1, (2.2, 2.2, 2.2))


def _stain(along: Floats, across: Floats, size: float, rng: np.random.Generator) -> _Flaw:
    """A brown blot with a wavy edge, which leaves the relief as it was."""
    angle = np.arctan2(across, along)
    edge = size / 2 * (1 + sum(0.3 / lobes * np.cos(lobes * angle + rng.uniform(0, 7)) for lobes in (2, 3, 5)))
    return _Flaw(np.clip(4 * (1 - np.hypot(along, across) / edge) + 0.5, 0, 1), 0, 0, (0.5, 0.36, 0.22))


_FLAWS: dict[str, Callable[[Floats, Floats, float, np.random.Generator], _Flaw]] = {
    "dent": _dent,
    "scratch": _scratch,
    "stain": _stain,
}
FLAWS = tuple(_FLAWS)


def add_flaw(surface: Surface, kind: str, *, size: float = SIZE, seed: int = 0) -> tuple[Surface, Bools]:
    """Damage a surface in one place.

    Args:
        surface: From `procedural_surface` or `read_material`. It is left as it is.
        kind: One of `FLAWS`.
        size: The width of a dent or a stain in pixels, at least 2. A scratch is 2.5 times as long.
        seed: Picks the place, which is in the middle two thirds each way, and the direction and shape.

    Returns:
        The damaged surface, and an (H, W) mask that is true on the damage.

    Example:
        >>> from sidelight.rendering.surfaces import procedural_surface
        >>> dented, mask = add_flaw(procedural_surface("leather", size=128), "dent", size=20)
        >>> bool(200 < mask.sum() < 320)
        True
    """
    damaged, mask = overlay_flaw(surface, kind, size=size, seed=seed)
    return damaged.whole(), mask


def overlay_flaw(surface: AnySurface, kind: str, *, size: float = SIZE, seed: int = 0) -> tuple[BandedSurface, Bools]:
    """As `add_flaw`, but only the pixels around the damage are copied."""
    if kind not in _FLAWS:
        raise OptionError(f"{kind!r} is not a kind of defect; choose from {', '.join(FLAWS)}")
    if not 2 <= size < np.inf or seed < 0:
        raise OptionError(f"a defect needs a size of 2 pixels or more and a seed of 0 or more, not {size:g} and {seed}")
    rng, shape = np.random.default_rng([*kind.encode(), seed]), surface.normals.shape[:2]
    rows, columns = (np.arange(side, dtype=np.float32) - side * rng.uniform(1 / 6, 5 / 6) for side in shape)
    reach = SCRATCH_LENGTH * size + 3 * SCRATCH_WIDTH  # Well past where any flaw has faded out.
    down, along = (slice(*np.searchsorted(axis, [-reach, reach]).tolist()) for axis in (rows, columns))
    window = down, along
    offsets = (columns[along] + 1j * rows[down, None]) * np.complex64(np.exp(1j * rng.uniform(0, np.pi)))
    flaw = _FLAWS[kind](offsets.real, offsets.imag, size, rng)

    kept, depth = 1 - flaw.flattening * flaw.cover, np.broadcast_to(flaw.depth, offsets.shape).astype(np.float32)
    # Slopes add. Scaled by both normals' heights, their sum needs no division.
    own, pressed = surface.normals[down][:, along], normals_of(-depth)
    normals = own * pressed[..., 2:]
    normals[..., :2] = normals[..., :2] * kept[..., None] + pressed[..., :2] * own[..., 2:]
    height = surface.height
    if height is not None:
        relief = height[down][:, along]
        height = patched(height, window, relief + (kept - 1) * (relief - mean(height)) - depth)
    albedo, tint = surface.albedo[down][:, along], 1 + flaw.cover[..., None] * np.subtract(flaw.tint, 1)
    albedo = np.minimum(albedo * (tint if albedo.ndim == 3 else tint.mean(axis=-1)), 1)
    mask = np.zeros(shape, bool)
    mask[window] = flaw.cover >= 0.5
    damaged = BandedSurface(
        patched(surface.albedo, window, albedo), patched(surface.normals, window, unit(normals)), height, surface.gloss
    )
    return damaged, mask
