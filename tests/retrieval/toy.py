"""A method that costs nothing to compile or run, and photos for it, so that the index can be tested alone."""

from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from sidelight.features.views import Method, Views
from sidelight.retrieval.index import Index

ROOT = Path(__file__).parents[2]
"""Where another process must start, to import this module."""
SIDE = 8
WIDTH = 16
described = []
"""One item for each photo that was described as an entry."""


def method(parameters=None):
    parameters = parameters or {"seed": np.array(0)}
    projection = np.random.default_rng(int(parameters["seed"])).standard_normal((3 * SIDE * SIDE // 2, WIDTH))
    views = partial(_views, projection)
    return Method("dot", lambda photo: views(photo).grey[0], partial(_entry_views, views), views, 0.3, 0.25, parameters)


def _entry_views(views, photo):
    described.append(photo.shape)
    return views(photo)


def _views(projection, photo):
    """The top and the bottom half, projected."""
    pixels = photo.channels[:SIDE, :SIDE].astype(float)

    def project(planes):
        halves = (planes - planes.mean()).reshape(2, -1)
        vectors = halves @ projection[: halves.shape[1]]
        return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)

    return Views(project(pixels.mean(axis=2)), project(pixels) if photo.has_colour else None)


def pixels(seed, colour=True):
    image = np.random.default_rng(seed).integers(0, 256, (SIDE, SIDE, 3), np.uint8)
    return image if colour else image.mean(axis=2).round().astype(np.uint8)


def save(path, seed, colour=True):
    """As BMP, so that all photos have one size and only their content tells them apart."""
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels(seed, colour)).save(path, "BMP")
    return path


def fill(folder, count):
    for seed in range(count):
        save(folder / f"{seed:03}.bmp", seed)
    return folder


def updated(folder, **options):
    index = Index.open(folder, "toy", **options)
    index.update()
    return index


def answers(index, n=1000):
    """All that a user can see of an index."""
    return index.names, [index.search(pixels(1, colour), n) for colour in (True, False)]


def agree(first, second):
    """Whether two indexes hold the same photos at the same distances, up to rounding."""

    def distances(index):
        return [
            [match.distance for match in sorted(found, key=lambda match: match.name)] for found in answers(index)[1]
        ]

    return first.names == second.names and np.allclose(distances(first), distances(second), atol=1e-5)
