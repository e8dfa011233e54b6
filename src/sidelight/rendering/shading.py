"""Light a surface with one distant lamp, and photograph it from above."""

import numpy as np

from sidelight.arrays import Floats, Pixels
from sidelight.errors import OptionError
from sidelight.light import Y_PER_ROW, to_vectors
from sidelight.photo import GAMMA
from sidelight.rendering.bands import Map, Rows, bands, whole
from sidelight.rendering.surfaces import AnySurface

AMBIENT = 0.04
"""Stray light, as a share of the lamp's. It keeps shadows from being pure black."""

NOISE = 1.0
"""Sensor noise of a good 8-bit camera, as a deviation in levels."""

# A point this many pixels under a shadow's edge is fully dark. A hard edge would show the pixel grid.
_PENUMBRA = 0.75
# Blinn–Phong exponents at gloss 0 and 1, and the brightest highlight: a shinier surface has a tighter one.
_SHININESS, _HIGHLIGHT = (8.0, 60.0), 0.5


def lit_share(height: Map, tilt: float, slant: float) -> Floats:
    """How much of the lamp each pixel of a height map sees: 1 in the open, 0 in a cast shadow."""
    x, y, z = to_vectors((tilt, slant)).tolist()
    towards_light = y * Y_PER_ROW, x
    major = max(map(abs, towards_light))
    ceiling = whole(height)
    depth, reach = float(np.ptp(ceiling)), 1
    # `ceiling` is the top of the shadows cast from within `reach` rows or columns; each pass doubles that reach.
    while reach * z < depth * major and reach < min(ceiling.shape) - 1:
        _cast(ceiling, towards_light, reach, drop=reach * z / major)
        reach *= 2
    for band in bands(ceiling.shape):
        ceiling[band] = np.maximum(1 - (ceiling[band] - height[band]) / _PENUMBRA, 0)
    return ceiling


def _cast(ceiling: Floats, towards_light: tuple[float, float], reach: int, drop: float) -> None:
    """Raise each pixel to `drop` under the ceiling that lies `reach` rows or columns nearer the light."""
    minor, major = sorted(map(abs, towards_light))
    aside, share = divmod(reach * minor / major, 1)
    is_steep = abs(towards_light[0]) > abs(towards_light[1])
    # The ray passes between two pixels. These are the rows and columns from a pixel to each of them.
    signs = np.where(np.array(towards_light) >= 0, 1, -1)
    near, far = (signs * ((reach, step) if is_steep else (step, reach)) for step in (int(aside), int(aside) + 1))
    start, stop = np.maximum(-far, 0), ceiling.shape - np.maximum(far, 0)
    behind, first, second = (
        ceiling[start[0] + down : stop[0] + down, start[1] + along : stop[1] + along]
        for down, along in ((0, 0), near, far)
    )
    # Bands are taken towards the light, so that none is read after it was raised.
    for band in bands(behind.shape)[:: signs[0]] if behind.size else ():
        np.maximum(behind[band], first[band] * (1 - share) + second[band] * share - drop, out=behind[band])


def shade(
    surface: AnySurface,
    tilt: float,
    slant: float,
    *,
    shadows: bool = True,
    gloss: float | None = None,
    ambient: float = AMBIENT,
) -> Floats:
    """Linear light leaving the surface, shaped as its albedo: Lambert's law, with a white Blinn–Phong highlight.

    `gloss` replaces the surface's own.
    """
    return whole(_radiance(surface, tilt, slant, shadows, gloss, ambient))


def _radiance(
    surface: AnySurface, tilt: float, slant: float, shadows: bool, gloss: float | None, ambient: float
) -> Rows:
    gloss = surface.gloss if gloss is None else gloss
    if not (np.isfinite(tilt) and 0 <= slant <= 90):
        raise OptionError(f"a light needs a finite tilt and a slant from 0° to 90°, not {tilt:g} and {slant:g}")
    if not 0 <= gloss <= 1:
        raise OptionError(f"gloss must be from 0 to 1, not {gloss:g}")
    light, halfway = to_vectors([(tilt, slant), (tilt, slant / 2)]).astype(np.float32)
    lit = lit_share(surface.height, tilt, slant) if shadows and surface.height is not None else None
    strength, shininess = float(_HIGHLIGHT * gloss), float(np.interp(gloss, (0, 1), _SHININESS))

    def make(band: slice) -> Floats:
        albedo, normals = surface.albedo[band], surface.normals[band].reshape(-1, 3)
        direct = np.maximum(normals @ light, 0)
        if lit is not None:
            direct *= lit[band].ravel()
        # Channels go first here, since NumPy is slow along an axis of length 3.
        radiance = np.multiply(albedo.reshape(len(direct), -1).T, direct + np.float32(ambient), order="C")
        if gloss:
            # The floor keeps the power clear of subnormal numbers, which are very slow.
            radiance += strength * direct * _raise(np.maximum(normals @ halfway, 0.3), shininess)
        return np.stack(list(radiance), axis=-1).reshape(albedo.shape)

    return Rows(surface.albedo.shape, make)


def photograph(
    radiance: Map, *, exposure: float = 1.0, gamma: float = GAMMA, noise: float = NOISE, seed: int = 0
) -> Pixels:
    """The 8-bit photo of linear light. `noise` is a deviation in levels, and `gamma=1` gives a linear camera."""
    if not 0 <= noise < np.inf:
        raise OptionError(f"noise must be 0 or more, not {noise:g}")
    photo, rng = np.empty(radiance.shape, np.uint8), np.random.default_rng(seed)
    for band in bands(photo.shape):
        levels = _raise(radiance[band] * float(exposure), float(1 / gamma))
        levels *= 255
        if noise:
            grain = rng.standard_normal(levels.shape, np.float32)
            grain *= float(noise)
            levels += grain
        levels += 0.5
        photo[band] = np.clip(levels, 0, 255, out=levels)
    return photo


@np.errstate(divide="ignore")  # The logarithm of zero is −∞, which comes back as zero.
def _raise(values: Floats, exponent: float) -> Floats:
    """To a power, in place. NumPy has vector instructions for these steps on more processors than for its own power."""
    np.log(values, out=values)
    values *= exponent
    return np.exp(values, out=values)


def render(
    surface: AnySurface,
    tilt: float,
    slant: float,
    *,
    shadows: bool = True,
    gloss: float | None = None,
    ambient: float = AMBIENT,
    exposure: float = 1.0,
    gamma: float = GAMMA,
    noise: float = NOISE,
    seed: int = 0,
) -> Pixels:
    """Photograph a surface under one distant light: `shade`, then `photograph`.

    Args:
        surface: From `procedural_surface` or `read_material`.
        tilt: Of the light, in degrees anticlockwise from image right.
        slant: Of the light, in degrees from the camera axis, 0 to 90.
        shadows: Whether the height map casts shadows.
        gloss: From 0 for matt to 1 for foil, in place of the surface's own.
        ambient: Stray light, as a share of the lamp's.
        exposure: Multiplies the linear light. At 1, a white surface that faces the lamp reaches full scale.
        gamma: Of the camera; 1 is linear.
        noise: The sensor's deviation, in 8-bit levels.
        seed: Picks the noise.

    Returns:
        uint8 pixels: (H, W, 3), or (H, W) for a grey surface.

    Example:
        >>> from sidelight.rendering.surfaces import procedural_surface
        >>> render(procedural_surface("knit", size=64), tilt=120, slant=65).shape
        (64, 64, 3)
    """
    radiance = _radiance(surface, tilt, slant, shadows, gloss, ambient)
    return photograph(radiance, exposure=exposure, gamma=gamma, noise=noise, seed=seed)
