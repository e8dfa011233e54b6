"""Finding a surface from one photo."""

import copy
from collections.abc import Callable, Iterator

import numpy as np
from PIL import Image
from sklearn.metrics.pairwise import additive_chi2_kernel

import sidelight as sl
from benchmarks import datasets
from benchmarks.datasets import CREDITS, PhotoSet, one_reference, search_distances, top_one
from benchmarks.harness import Table
from benchmarks.peers import chromaticities, dino_means, local_binary_patterns
from sidelight.arrays import Pixels
from sidelight.retrieval.closeness import close_limit
from sidelight.retrieval.methods import get_method

METHODS = ("signature", "deep")
COLOUR_WEIGHT = 0.15
"""Of the chromaticity histogram beside LBP's three: about the best on these very sets."""


def _enlarged(image: Pixels, factor: float) -> Pixels:
    side = round(len(image) * factor)
    return np.asarray(Image.fromarray(image).resize((side, side), Image.Resampling.BICUBIC))


def _alterations() -> dict[str, Callable[[Pixels], Pixels]]:
    random = np.random.default_rng(0)
    return {
        "turned, central 140²": lambda image: datasets.turn(image, random.uniform(0, 360), 140),
        "enlarged 1.3 to 2x": lambda image: _enlarged(image, random.uniform(1.3, 2)),
        "the same, cut to 200²": lambda image: datasets.turn(_enlarged(image, random.uniform(1.3, 2)), 0, 200),
        "enlarged 8x": lambda image: _enlarged(image, 8),
        "dimmed, with a cast": lambda image: (image * np.array([0.66, 0.6, 0.52])).round().astype(np.uint8),
        "white 15% border": lambda image: np.pad(image, [(30, 30), (30, 30), (0, 0)], constant_values=255),
    }


def _peer_row(name: str, distances: Callable[[PhotoSet], np.ndarray]) -> list[object]:
    scores = [top_one(distances(photos), photos) for photos in datasets.one_reference_sets().values()]
    return [name, *scores, float(np.mean(scores))]


def _dino_distances(photos: PhotoSet) -> np.ndarray:
    vectors = np.concatenate([dino_means(photos.images[n : n + 4]) for n in range(0, len(photos), 4)])
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return 1 - vectors @ vectors.T


def _pattern_distances(photos: PhotoSet) -> np.ndarray:
    histograms = np.array([np.r_[local_binary_patterns(i), COLOUR_WEIGHT * chromaticities(i)] for i in photos.images])
    return -additive_chi2_kernel(np.ascontiguousarray(histograms[:, histograms.any(axis=0)]))


def _first_results(index: sl.Index, photos: PhotoSet) -> list[sl.Match]:
    return [index.search(image, n=1)[0] for image in photos.images]


def _right_and_close(index: sl.Index, photos: PhotoSet) -> float:
    matches = _first_results(index, photos)
    return 100 * float(np.mean([m.close and m.name == label for m, label in zip(matches, photos.labels, strict=True)]))


def one_of_each(method: str, photos: PhotoSet, condition: int = 9) -> tuple[float, float]:
    """Percent of first results that are right and close; and close, with the query's own surface not indexed."""
    references, queries = (photos.select((photos.conditions == condition) == own) for own in (True, False))

    def index_of(some: PhotoSet) -> sl.Index:
        index = sl.Index(method)
        index.add(some.images, some.labels)
        return index

    absent = [
        match.close
        for label in references.labels
        for match in _first_results(
            index_of(references.select(references.labels != label)), queries.select(queries.labels == label)
        )
    ]
    return _right_and_close(index_of(references), queries), 100 * float(np.mean(absent))


def still_close_when_turned(library: sl.Index, photos: PhotoSet) -> float:
    """Percent of the close pairs of photos of one surface, with all the photos added to a library."""
    index, kept = copy.deepcopy(library), []
    index.add(photos.images, list(map(str, range(len(photos)))))
    for number, image in enumerate(photos.images):
        others = {str(other) for other in np.flatnonzero(photos.labels == photos.labels[number]) if other != number}
        upright, turned = ({m.name for m in index.search(np.rot90(image, turns)) if m.close} for turns in (0, 1))
        kept += [name in turned for name in others & upright]
    return 100 * float(np.mean(kept))


def _among_materials(method: str) -> dict[str, float]:
    """The figures of searches among the library's PBR sets."""
    folders, index = datasets.library(), sl.Index(method)
    index.add([folder / "albedo.jpg" for folder in folders], [folder.name for folder in folders])
    walls, curet = {"full size": datasets.walls(), "quarter size": datasets.walls(4)}, datasets.curet()
    strangers = {f"walls, {size}": photos for size, photos in walls.items()} | {"NEU": datasets.neu(), "CUReT": curet}
    figures = {
        f"Falsely close: {name}": 100 * float(np.mean([match.close for match in _first_results(index, photos)]))
        for name, photos in strangers.items()
    }
    relit = [index.search(photo, n=1)[0].name == folder.name for folder in folders for photo in datasets.relit(folder)]

    right, absent = one_of_each(method, curet)
    figures["Right and close: CUReT, photo 9 indexed"] = right
    figures["Falsely close: the same, without the query's material"] = absent
    for size, photos in walls.items():
        both, references = copy.deepcopy(index), photos.select(photos.conditions == 0)
        both.add(references.images, references.labels)
        others = photos.select(photos.conditions > 0)
        right = [match.name for match in _first_results(both, others)] == others.labels
        figures[f"Right: walls, {size}, photo 0 added"] = 100 * float(np.mean(right))
        figures[f"Right and close: walls, {size}"] = _right_and_close(both, others)
        figures[f"Still close when turned by 90°: walls, {size}"] = still_close_when_turned(index, photos)
    return figures | {"Right: relit": 100 * float(np.mean(relit))}


def _close_shares(method: str, photos: PhotoSet, distances: np.ndarray) -> list[float]:
    """Each query against an index of one photo of each surface, over every condition that all surfaces have."""
    chosen = get_method(method)
    unit, same, other = chosen.close_colour if photos.images[0].ndim == 3 else chosen.close_grey, [], []
    for condition in np.flatnonzero(np.bincount(photos.conditions) == len(set(photos.labels))):
        indexed = photos.conditions == condition
        for row, label in zip(distances[np.ix_(~indexed, indexed)], photos.labels[~indexed], strict=True):
            close, own = row < close_limit(chosen, unit, np.sort(row)), photos.labels[indexed] == label
            same += close[own].tolist()
            other += close[~own].tolist()
    return [100 * float(np.mean(same)), 100 * float(np.mean(other))]


def _found_among_large(method: str) -> list[object]:
    """Top-1 among the materials' colour maps: from a crop of a large photo, and from a large photo of the whole."""
    maps = [
        Image.open(datasets.DATA / "materials" / name / "albedo.jpg").convert("RGB")
        for name in datasets.material_names()
    ]
    random, names = np.random.default_rng(0), [str(number) for number in range(len(maps))]
    small, large, crops, wholes = sl.Index(method), sl.Index(method), [], []
    small.add(maps, names)
    for name, picture in zip(names, maps, strict=True):
        whole = picture.resize((3464, 3464), Image.Resampling.BICUBIC)
        wholes.append(small.search(whole, n=1)[0].name == name)
        # Mirrored copies at twice the size make 24 megapixels in which a crop shows a sixteenth of the material.
        tiled = np.pad(
            picture.resize((2048, 2048), Image.Resampling.BICUBIC), [(0, 1952), (0, 3952), (0, 0)], "symmetric"
        )
        large.add([tiled], [name])
        top, left = random.integers(4000 - 512), random.integers(6000 - 512)
        crops.append(tiled[top : top + 512, left : left + 512].copy())
    found = [large.search(crop, n=1)[0].name == name for name, crop in zip(names, crops, strict=True)]
    return [f"`{method}`", 100 * float(np.mean(found)), 100 * float(np.mean(wholes))]


def run() -> Iterator[Table]:
    sets = datasets.one_reference_sets()
    scores, close = {}, {}
    for method in METHODS:
        distances = [search_distances(method, photos.images, photos.images) for photos in sets.values()]
        scores[method] = list(map(top_one, distances, sets.values()))
        close[method] = [
            share for pair in zip(sets.values(), distances, strict=True) for share in _close_shares(method, *pair)
        ]
    yield Table(
        "One reference",
        "Percent of queries whose nearest photo shows the same surface. The index holds one photo per surface, all "
        "from one condition, and every other photo is a query; the figure is the mean over conditions. Ours go through "
        "`Index.search` with its defaults. RealRTI is cut into 39 tiles of 128², under every third light. DINOv2-small "
        "is the mean of its last patch tokens at 224², by cosine; LBP is scikit-image's uniform patterns at radii 1, 2 "
        "and 3, with a histogram of chromaticity, by χ². "
        f"{CREDITS['realrti']}. {CREDITS['curet']}. {CREDITS['kth_tips']}.",
        ["Method", *sets, "Mean"],
        [
            *([f"`{method}`", *row, float(np.mean(row))] for method, row in scores.items()),
            _peer_row("DINOv2-small", _dino_distances),
            _peer_row("LBP", _pattern_distances),
        ],
    )
    yield Table(
        "What `close` means",
        "Percent of results called close in those searches, where they show the query's surface and where they do "
        "not. Many RealRTI tiles are neighbouring parts of one object.",
        ["Method", *(f"{name}, {kind}" for name in sets for kind in ("same", "other"))],
        [[f"`{method}`", *row] for method, row in close.items()],
    )
    figures = {method: _among_materials(method) for method in METHODS}
    yield Table(
        "A library of materials",
        "Percent of queries, by their first result. The library is 58 PBR sets of 640², none used in the fit, with "
        "none of the photographed surfaces. The 13 walls are hand-held photos of 16 megapixels. A relit query is a "
        "400² corner of a library material, rendered matt under a random light at a slant of 45° to 75°, as JPEG. "
        f"{CREDITS['materials']}. {CREDITS['walls']}. {CREDITS['neu']}.",
        ["First result", *(f"`{method}`" for method in METHODS)],
        [[name, *(figures[method][name] for method in METHODS)] for name in figures[METHODS[0]]],
    )
    curet = list(sets).index("CUReT")
    lost = {
        method: {
            name: scores[method][curet] - one_reference(method, sets["CUReT"], alter)
            for name, alter in _alterations().items()
        }
        for method in METHODS
    }
    yield Table(
        "Hand-held queries",
        "Points of the CUReT figure above that are lost when each query is altered and the references are not. The "
        "cast multiplies red, green and blue by 0.66, 0.60 and 0.52.",
        ["Query", *(f"`{method}`" for method in METHODS)],
        [[name, *(f"{lost[method][name]:z.1f}" for method in METHODS)] for name in _alterations()],
    )
    yield Table(
        "Large photos",
        "Percent of 30 materials found first. The large photos are the colour maps enlarged, since no set has photos "
        f"of that size; the materials were also used in the fit. {CREDITS['materials']}.",
        ["Method", "512² crop finds its 24-megapixel photo", "12-megapixel photo finds the 1K map"],
        [_found_among_large(method) for method in METHODS],
    )
