"""Procedural photos and the models trained on them, made once for all the hemisphere and segmentation tests."""

from functools import cache

import numpy as np
from PIL import Image

from sidelight.batch import prepare
from sidelight.models import hemisphere
from sidelight.rendering.rigs import RIGS
from sidelight.rendering.shading import render
from sidelight.rendering.surfaces import Surface, procedural_surface

KINDS = ("gravel", "knit", "plaster", "rock", "sponge")
RING = tuple(map(tuple, RIGS["ring"].tolist()))
SIDE = 256

surface = cache(procedural_surface)


def photo(kind, tilt=100, slant=50, *, piece=1, side=SIDE, grey=False, **options):
    """Piece 0 is the one that models are trained on."""
    pixels = render(surface(kind, size=side, piece=piece), tilt, slant, seed=round(tilt + 360 * slant), **options)
    return np.asarray(Image.fromarray(pixels).convert("L")) if grey else pixels


def turned_photo(kind, angle, tilt=100, resampling=Image.Resampling.BICUBIC):
    """A sample turned anticlockwise, under a light at `tilt` in the photo's frame."""
    whole = Image.fromarray(photo(kind, (tilt - angle) % 360, side=384))
    return np.asarray(whole.rotate(angle, resampling))[64:-64, 64:-64]


def zoomed(image, scale):
    size = [round(side * scale) for side in image.shape[1::-1]]
    return np.asarray(Image.fromarray(image).resize(size, Image.Resampling.LANCZOS))


@cache
def measurement(kind, light, grey=False):
    return hemisphere.measure_photo(prepare(photo(kind, *light, piece=0, grey=grey)))


@cache
def trained(kinds=KINDS, lights=RING, *, grey=False, told=True):
    measurements = [measurement(kind, light, grey) for kind in kinds for light in lights]
    return hemisphere.fit(measurements, np.repeat(kinds, len(lights)), lights * len(kinds) if told else None)


def identify(model, image, **options):
    return model.identify(prepare(image, **options))


def painting(tilt, slant, *, side=128):
    """A varnished print that is nearly flat and lies a little askew, so that it glints under high lamps on one side."""
    slopes = 0.15 * surface("plaster", size=side, piece=0).normals * (1, 1, 0) + (0.04, 0.02, 1)
    normals = (slopes / np.linalg.norm(slopes, axis=-1, keepdims=True)).astype(np.float32)
    varnished = Surface(surface("print", size=side, piece=0).albedo / 3, normals, gloss=1)
    return render(varnished, tilt, slant, seed=round(tilt + 360 * slant))


def uneven_ring(slant):
    """Twelve lamps whose slants stray by a few degrees, as on a real dome."""
    return [(tilt, slant + 3 * np.cos(np.radians(tilt)) + 2 * np.sin(tilt)) for tilt in range(0, 360, 30)]
