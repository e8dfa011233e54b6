"""Rendered parts, good and damaged."""

from functools import cache

import numpy as np

from sidelight.features.foreground.surround import bounds
from sidelight.rendering.flaws import add_flaw
from sidelight.rendering.shading import render
from sidelight.rendering.surfaces import procedural_surface

SIDE = 192
LIGHTS = [(45, 45), (170, 25), (300, 60)]


@cache
def piece(number, kind="leather"):
    return procedural_surface(kind, size=SIDE, piece=number)


def good(count=6, kind="leather"):
    return [render(piece(number, kind), *LIGHTS[0], seed=number) for number in range(count)]


def damaged(kind="stain", light=LIGHTS[0]):
    surface, mask = add_flaw(piece(10), kind, size=28, seed=1)
    return render(surface, *light), mask


def touches(defect, mask):
    x, y, width, height = defect.box
    return mask[y : y + height, x : x + width].sum() > mask.sum() / 2


def sound():
    """A good piece that is never trained on."""
    return render(piece(10), *LIGHTS[0])


def noisy(levels, seed=0):
    levels = np.asarray(levels)
    return np.rint(levels + np.random.default_rng(seed).normal(size=levels.shape)).clip(0, 255).astype(np.uint8)


def overlap(box, mask):
    """Intersection over union, of a box and that of a mask."""
    x, y, width, height = box
    found, wanted = np.zeros((2, *mask.shape), bool)
    found[y : y + height, x : x + width] = wanted[bounds(mask)] = True
    return (found & wanted).sum() / (found | wanted).sum()
