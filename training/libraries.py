"""Seeded libraries of made-up materials, each photographed as a user's collection would be, for the calibrator."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from sidelight.arrays import Floats, Ints, Pixels
from sidelight.rendering.surfaces import Surface
from training import scenes
from training.classifier import another_camera
from training.scenes import Camera, Random

MATERIALS, PIECES, PHOTOS = 16, 3, 5
"""Of a library; of each material; and of each piece."""
PER_MATERIAL = PIECES * PHOTOS
SIDES = 128, 160, 200


def library(seed: int, scans: Sequence[Surface]) -> Iterator[Pixels]:
    """Material by material, and piece by piece. Libraries differ in how many photos are hand-held."""
    random = np.random.default_rng([seed, 3])
    camera = replace(Camera.draw(random), side=int(random.choice(SIDES)))
    grain, by_hand = scenes.sensor_noise(random), random.choice([0, 0.5, 1])
    for _ in range(MATERIALS):
        pose = scenes.rotation(random.uniform(0, 2 * np.pi))
        for piece in scenes.family(random, scans, PIECES):
            for _ in range(PHOTOS):
                view = scenes.hand_held(random) if random.random() < by_hand else pose
                used = another_camera(random, camera) if random.random() < 0.1 else camera
                yield scenes.photograph(random, piece, used.jittered(random), view, grain, casts=(0.01, 0.03))


def neighbourhood(random: Random, centres: Floats, count: int) -> Ints:
    """Some `count` materials, and spare ones, in random order. A user's materials are often all of a kind.

    So they are the nearest to one of the `centres`, two times in three.
    """
    distances = np.square(centres - random.choice(centres)).sum(axis=1)
    return random.permutation(np.argsort(distances)[: random.choice([2 * count + 8, 2 * count + 40, len(centres)])])
