"""Which class a photo belongs to: kernel ridge regression on the nearest training photos of the nearest classes.

A kernel machine learns what parts the classes, which no model of one class can. Solving it for each photo, on a hundred
neighbours, needs no training: classes come and go at once, and a thousand of them cost little more than ten.
"""

import numpy as np

from sidelight.arrays import Floats, Ints

NEIGHBOURS = (24, 24, 24, 12, 12, 8, 8, 8)
"""How many come from the nearest class, from the next, and so on."""
DEEP_NEIGHBOURS = (36,) * 12
"""Beside the network's time, many more cost little."""
UNCONTESTED, NEAR = 4.0, 0.045
"""There is nothing to solve if every other class is beyond UNCONTESTED × max(the nearest's distance, NEAR)."""
WIDTH = 3.0
"""The kernel is exp(−d² / WIDTH): wider than the distance between unrelated surfaces."""
RIDGE = 0.05
"""Added to the kernel's diagonal, so that one odd training photo cannot decide."""


def squared_distances(first: Floats, second: Floats) -> Floats:
    """(len(first), len(second)), between rows."""
    return np.asarray(np.vecdot(first, first)[:, None] + np.vecdot(second, second) - 2 * first @ second.T)


def class_scores(query: Floats, vectors: Floats, owners: Ints) -> Floats:
    """For each owner from 0 on: about 1 where the rows of `query` lie among its vectors, and 0 among another's."""
    kernel = np.exp(squared_distances(np.concatenate([vectors, query]), vectors) / -WIDTH)
    gram, reach = kernel[: len(vectors)], kernel[len(vectors) :].mean(axis=0)
    gram.flat[:: len(vectors) + 1] += RIDGE
    return np.asarray(np.bincount(owners, np.linalg.solve(gram, reach)), float)
