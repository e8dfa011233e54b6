"""Lambertian photos of three rough surfaces, from formulas alone: the stored model's answers depend on every pixel."""

import numpy as np

SIDE = 128
ROUGHNESS = {"chalk": 0.15, "grit": 0.3, "slate": 0.6}


def photo(surface, tilt, slant=45, side=SIDE):
    rows, x = np.mgrid[:side, :side]
    y, slopes = -rows, np.zeros((2, side, side))
    for wave in range(48):
        angle, frequency = 2.399963 * wave, 0.7 + 0.37 * (wave % 4)
        direction = np.array([np.cos(angle), np.sin(angle)])
        slopes += direction[:, None, None] * np.cos(frequency * (x * direction[0] + y * direction[1]) + wave**2)
    slopes *= ROUGHNESS[surface] / 6
    tilt, slant = np.radians([tilt, slant])
    facing = np.cos(slant) - np.sin(slant) * (slopes[0] * np.cos(tilt) + slopes[1] * np.sin(tilt))
    return np.rint(200 * facing.clip(0) / np.sqrt(1 + (slopes**2).sum(axis=0))).astype(np.uint8)


def collection(tilts, slants=(45,)):
    """Images, labels and lights of every surface under every light."""
    rows = [(photo(s, tilt, slant), s, (tilt, slant)) for s in ROUGHNESS for slant in slants for tilt in tilts]
    return tuple(map(list, zip(*rows, strict=True)))
