"""Clusters a block of photos into those that show one surface."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from sidelight.arrays import Floats, Ints
from sidelight.features.views import Method, Views
from sidelight.retrieval.closeness import close_limit, similarity
from sidelight.retrieval.distances import Entry, Gallery, scan

CLEARANCE = 1.75
"""A photo's nearest are of its own surface, and say nothing of its rivals. So those are taken to lie at this many times
the method's `close` distance, as they do in a crowded folder."""


class Surfaces:
    """Joins groups whose photos are close on average, so that one stray pair cannot chain two surfaces together."""

    def __init__(self, method: Method) -> None:
        self.method = method

    def __call__(self, entries: Sequence[Entry]) -> tuple[Ints, Floats]:
        gallery = Gallery.of([entry.views for entry in entries])
        scans = (scan(self.method, self._as_query(entry.views), gallery) for entry in entries)
        limit = close_limit(self.method, 1, np.full(2, CLEARANCE))
        distances = np.array([found / unit for found, unit in scans]) / limit
        distances = np.minimum(distances, distances.T)
        tree = linkage(squareform(distances, checks=False), "average")
        return fcluster(tree, 1, "distance"), similarity(distances, 1)

    def _as_query(self, views: Views) -> Views:
        """Each scale of the whole photo, as it lies and any way. Of a material, that is its last lit picture."""
        rows = np.arange(len(views.grey))
        if views.lightness is not None:  # Each picture starts with its one view of full length.
            rows = rows[np.flatnonzero(np.vecdot(views.grey, views.grey) > 0.99)[-1] :]
        if views.sides is not None:
            rows = rows[np.unique(views.sides[rows], return_index=True)[1]]
        whole = replace(
            views,
            grey=views.grey[rows],
            colour=None if views.colour is None else views.colour[rows],
            sides=None if views.sides is None else views.sides[rows],
        )
        return whole.also_any_way(np.asarray(self.method.any_way))
