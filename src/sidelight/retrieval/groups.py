"""Groups of photos that show one surface, or that are copies of one image.

A large index is cut into blocks of similar photos by k-means, and pairs are compared only within a block. Each group
found there is then stood for by its leader, and the leaders are cut into other blocks, so that what one cut parted
another can join. Time and memory grow in step with the number of photos.
"""

import logging
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.cluster.vq import kmeans, vq
from scipy.spatial.distance import cdist

from sidelight.arrays import Floats, Ints, unit
from sidelight.errors import ImageError
from sidelight.features.views import Method, Views
from sidelight.retrieval.copies import TONE_TOLERANCE, Comparer
from sidelight.retrieval.distances import Entry
from sidelight.retrieval.memory import MemoryStore
from sidelight.retrieval.proofs import Proof, are_copies, read_proof
from sidelight.retrieval.same_surface import Surfaces
from sidelight.retrieval.store.folder_store import FolderStore
from sidelight.runtime.blas import serial_blas
from sidelight.runtime.cores import Progress
from sidelight.wording import natural_order

ONE_BLOCK = 1500
"""Up to this many photos are not cut up: comparing them all takes about a second."""
BLOCK, LARGEST_BLOCK = 128, 512
"""The usual and the most photos in a block."""
SAMPLES_PER_BLOCK, SETTLED = 24, 2e-3
"""k-means sees this many photos a block, and stops when their mean distance from a centre falls by less than this."""
ROUNDS = 3
"""Of cutting into blocks. A pair is missed only if every cut parts it."""
SUSPECTS = 2
"""Each photo is aligned with this many others that have the nearest vectors, and as many with the nearest waves."""
PROOFS_IN_HAND = 64
"""Files that are not read again for their next pair, at up to 1 MB each."""
TONE_WEIGHT = 8
"""In the key of a copy. Tone is what copying changes least, so blocks are cut by it first."""


class Member(NamedTuple):
    name: str
    similarity: float
    """To the most alike other in its group: as a search gives it, or for copies the share of detail that agrees."""


Clusters = tuple[Ints, Floats]
"""The cluster of each photo in a block, and how alike each pair is, 0 to 1. The row with the largest sum leads."""


@serial_blas
def find_groups(
    store: MemoryStore | FolderStore, method: Method, *, duplicates: bool, progress: Progress | None = None
) -> list[list[Member]]:
    """Groups of two or more, the largest first. Each starts with its leader, and goes on in order of name."""
    ids = store.ids()
    names, keys = {}, {}
    for start in range(0, len(ids), LARGEST_BLOCK):
        for entry in store.entries(ids[start : start + LARGEST_BLOCK]):
            names[entry.id], keys[entry.id] = entry.name, _key(method, entry.views, duplicates)
    order = {id: place for place, id in enumerate(sorted(names, key=lambda id: natural_order(names[id])))}
    groups, alike = {id: [id] for id in order}, dict.fromkeys(order, 0.0)
    cluster: Callable[[Sequence[Entry]], Clusters] = _Copies(store, keys) if duplicates else Surfaces(method)

    for number in range(ROUNDS if groups else 0):
        leaders, done = np.array(list(groups)), 0
        for block in _blocks(leaders, keys, seed=number):
            if len(entries := store.entries(block.tolist())) > 1:
                _merge(groups, alike, np.array([entry.id for entry in entries]), *cluster(entries))
            done += len(block)
            if progress is not None:
                progress((number * len(leaders) + done) * len(ids) // (ROUNDS * len(leaders)), len(ids))
        if len(leaders) <= ONE_BLOCK:
            break
    found = [[leader, *sorted(rest, key=order.__getitem__)] for leader, *rest in groups.values() if rest]
    found.sort(key=lambda group: (-len(group), order[group[0]]))
    return [[Member(names[id], alike[id]) for id in group] for group in found]


def _merge(groups: dict[int, list[int]], alike: dict[int, float], ids: Ints, labels: Ints, pairs: Floats) -> None:
    """Join the groups whose leaders `ids` share a label, under the one that is most like the rest."""
    np.fill_diagonal(pairs, 0)
    for label in np.flatnonzero(np.bincount(labels) > 1):
        members = np.flatnonzero(labels == label)
        within = pairs[np.ix_(members, members)]
        leader = int(ids[members[within.sum(axis=1).round(4).argmax()]])
        for id, most in zip(ids[members].tolist(), np.maximum(within, within.T).max(axis=1).tolist(), strict=True):
            alike[id] = round(max(alike[id], most), 4)
            if id != leader:
                groups[leader] += groups.pop(id)


def _key(method: Method, views: Views, duplicates: bool) -> Floats:
    """One vector by which to cut blocks: of the two coarsest views, which resizing changes least, lying any way."""
    rows = views.grey if views.colour is None else views.colour
    total = (rows if views.sides is None else rows[views.sides.argsort(kind="stable")[:2]]).sum(axis=0)
    key = np.array(method.any_way, np.float32)
    key[: len(total)] *= total
    key[len(total) :] = 0
    key = unit(key)
    return np.append(key, TONE_WEIGHT * views.miniature.tone) if duplicates and views.miniature else key


def _blocks(ids: Ints, keys: dict[int, Floats], seed: int) -> Iterator[Ints]:
    if len(ids) <= ONE_BLOCK:
        yield ids
        return
    random, points = np.random.default_rng(seed), np.array([keys[id] for id in ids.tolist()])
    sample = points[random.permutation(len(ids))[: len(ids) // BLOCK * SAMPLES_PER_BLOCK]]
    centres, _ = kmeans(sample, sample[: len(ids) // BLOCK], thresh=SETTLED)
    cells = np.concatenate([vq(some, centres)[0] for some in np.array_split(points, len(ids) // ONE_BLOCK)])
    # A crowded cell is sliced along a random direction, which still keeps near photos together.
    order = np.lexsort((points @ random.standard_normal(points.shape[1], np.float32), cells))
    for cell in np.split(ids[order], np.flatnonzero(np.diff(cells[order])) + 1):
        yield from np.array_split(cell, -(-len(cell) // LARGEST_BLOCK))


class _Copies:
    """Aligns each photo with its few likeliest copies, and joins the pairs that their pixels confirm.

    A group is judged by its leader, which shows the most of the image. A trimmed or reduced copy can pass for either
    of two versions, and must not join them.
    """

    def __init__(self, store: MemoryStore | FolderStore, keys: dict[int, Floats]) -> None:
        self.store, self.keys = store, keys
        self.judged: set[tuple[int, int]] = set()
        self.proofs: dict[int, Proof] = {}
        self.unread: set[int] = set()

    def __call__(self, entries: Sequence[Entry]) -> Clusters:
        comparer = Comparer([entry.views.miniature for entry in entries if entry.views.miniature])
        sides = [entry.views.sides.max() for entry in entries if entry.views.sides is not None]
        leaders, agreements = np.arange(len(entries)), np.zeros(len(entries))
        for suspects in self._suspects(entries, comparer):
            a, b = sorted(int(leaders[photo]) for photo in suspects)
            if a == b or (ids := (entries[a].id, entries[b].id)) in self.judged:
                continue
            self.judged |= {ids, ids[::-1]}
            for alignment, agreement in comparer.alignments(a, b):
                first, second = self._proof(entries[a]), self._proof(entries[b])
                if first and second and are_copies(first, second, alignment):
                    area = round(abs(np.linalg.det(alignment[:, :2])), 2)  # Of the second frame, within the first.
                    leader, led = (b, a) if (area, sides[b]) > (1, sides[a]) else (a, b)
                    leaders[leaders == led], agreements[led] = leader, agreement
                    break
        alike = np.zeros((len(entries), len(entries)))
        alike[leaders, np.arange(len(entries))] = agreements
        return leaders, alike

    def _proof(self, entry: Entry) -> Proof | None:
        (id, name, views), store = entry, self.store
        source = store.folder / name if isinstance(store, FolderStore) else store.sources[id]
        if isinstance(source, Proof):
            return source
        if source and views.miniature and id not in self.proofs and id not in self.unread:
            try:
                self.proofs[id] = read_proof(source, views.miniature)
            except ImageError as error:
                self.unread.add(id)
                logging.getLogger(__name__).warning("%s; it may be a copy, but that cannot be confirmed", error)
            if len(self.proofs) > PROOFS_IN_HAND:
                del self.proofs[next(iter(self.proofs))]
        return self.proofs.get(id)

    def _suspects(self, entries: Sequence[Entry], comparer: Comparer) -> list[tuple[int, int]]:
        keys = np.array([self.keys[entry.id] for entry in entries])
        apart = cdist(comparer.tones, comparer.tones, "chebyshev") > TONE_TOLERANCE
        np.fill_diagonal(apart, True)
        pairs = set()
        for distances in (np.vecdot(keys, keys) - 2 * keys @ keys.T, -comparer.resemblance()):
            nearest = np.where(apart, np.inf, distances).argpartition(min(SUSPECTS, len(keys) - 1))[:, :SUSPECTS]
            pairs |= {(min(a, b), max(a, b)) for a, own in enumerate(nearest.tolist()) for b in own if not apart[a, b]}
        return sorted(pairs)
