"""Accuracy of the papers' methods."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.distance import pdist

import sidelight as sl
from benchmarks import datasets
from benchmarks.datasets import CREDITS, PhotoSet
from benchmarks.harness import Table
from sidelight.arrays import Pixels
from sidelight.batch import measure
from sidelight.features.papers.filters import FILTER_SETS
from sidelight.light import angle_between
from sidelight.rendering.materials import read_material
from sidelight.rendering.shading import render
from sidelight.retrieval.methods import get_method

METHODS = ("gmrf", "car", "gabor", "steerable")
WITHHELD_ERROR = 90.0
FALSE_CLOSE = 1 / 500
CROP, CROPS_PER_MATERIAL = 256, 10


def run() -> Iterator[Table]:
    yield _lissajous()
    yield _one_reference()
    yield _close_thresholds()


def _lissajous() -> Table:
    sweep = datasets.rendered_set(datasets.TILT_SWEEP).alternate()
    other_piece = datasets.other_pieces(slants=(45, 45))
    rows = [_score(f"Tilt sweep, {filters} filters", *sweep, filters=filters) for filters in reversed(FILTER_SETS)]
    rows += [
        _score("Tilt sweep, `normalise=False`", *sweep, normalise=False),
        _score("Tilt sweep, 10% more light", *sweep, gain=1.1),
        _score("Tilt sweep, 10% more light, `normalise=False`", *sweep, gain=1.1, normalise=False),
        _score("Tilt sweep, tested on another piece", sweep[0], other_piece),
        _score("RealRTI tiles, alternate lights, all slants", *datasets.realrti_tiles().alternate()),
    ]
    return Table(
        "The Lissajous classifier",
        "Six filters unless stated. The tilt sweep is on renders of 30 materials at slant 45°: trained at tilts 0°, "
        "20°, … 180° and tested between them. Tilt error is modulo 180°, for slants of 30° and more. The last two rows "
        f"break the model's assumptions of one piece and one slant. {CREDITS['materials']}. {CREDITS['realrti']}.",
        [
            "",
            "photos",
            "error %",
            "tilts within 5° %",
            "median tilt error °",
            "`known` %",
            "`known` and wrong %",
            "right at confidence ≥ 0.9 %",
        ],
        rows,
    )


def _score(title: str, train: PhotoSet, test: PhotoSet, gain: float = 1.0, **options: object) -> list[object]:
    model = sl.LissajousClassifier(**options).fit(train.images, train.labels, lights=train.lights)
    found = model.identify(test.images if gain == 1 else [image * np.float32(gain / 255) for image in test.images])
    right = np.array([answer.label for answer in found]) == test.labels
    sure = np.array([answer.confidence >= 0.9 for answer in found])
    errors = np.array(
        [
            WITHHELD_ERROR if answer.tilt is None else angle_between(answer.tilt, tilt, 180)
            for answer, (tilt, slant) in zip(found, test.lights, strict=True)
            if slant >= 30
        ]
    )
    known = np.array([answer.known for answer in found])
    tilts = [100 * np.mean(errors <= 5), np.median(errors)]
    claims = [100 * known.mean(), 100 * np.mean(known & ~right), 100 * right[sure].mean() if sure.any() else None]
    return [title, len(test), 100 * np.mean(~right), *tilts, *claims]


def _one_reference() -> Table:
    sets = datasets.one_reference_sets()
    scores = {method: [datasets.one_reference(method, photos) for photos in sets.values()] for method in METHODS}
    return Table(
        "Haindl and Vácha's methods, one reference photo per surface",
        "Top-1 %, through `Index.search` with its defaults: one condition is indexed, all other photos are queries, "
        f"and the result is the mean over conditions. {CREDITS['realrti']}. {CREDITS['curet']}. {CREDITS['kth_tips']}.",
        ["", *sets, "mean"],
        [[method, *row, np.mean(row)] for method, row in scores.items()],
    )


def _close_thresholds() -> Table:
    crops = [(number, crop) for number, name in enumerate(datasets.material_names()) for crop in _crops(name, number)]
    rows = []
    for name in METHODS:
        method = get_method(name)
        views = [view for _, view in measure(method.entry_views, [crop for _, crop in crops])]
        for form, threshold in (("grey", method.close_grey), ("colour", method.close_colour)):
            kept = [row for row, view in enumerate(views) if getattr(view, form) is not None]
            distances = pdist([getattr(views[row], form)[0] for row in kept], "cityblock")
            same = pdist([[crops[row][0]] for row in kept]) == 0
            shares = [100 * np.mean(distances[pairs] < threshold) for pairs in (same, ~same)]
            rows.append([name, form, threshold, np.quantile(distances[~same], FALSE_CLOSE), *shares])
    return Table(
        "When Haindl and Vácha's methods call a match close",
        f"All pairs of {len(crops)} renders: overlapping {CROP}² crops of 30 materials under random lights, slant 0° "
        f"to 70°. The thresholds were set on these same renders. {CREDITS['materials']}.",
        ["", "form", "threshold", "1 in 500 different pairs is under", "same, close %", "different, close %"],
        rows,
    )


def _crops(material: str, seed: int) -> Iterator[Pixels]:
    surface = read_material(datasets.DATA / "materials" / material)
    corners = np.random.default_rng(seed).integers(0, CROP, (CROPS_PER_MATERIAL, 2))
    lights = datasets.random_lights(CROPS_PER_MATERIAL, slants=(0, 70), seed=seed + 1000)
    for number, ((left, top), light) in enumerate(zip(corners, lights, strict=True)):
        yield render(surface.crop(left, top, CROP, CROP), *light, seed=number)
