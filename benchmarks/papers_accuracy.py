"""Accuracy of the papers' methods."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.distance import pdist

import sidelight as sl
from benchmarks import datasets, splits
from benchmarks.datasets import CREDITS, PhotoSet
from benchmarks.harness import Table
from sidelight.arrays import Pixels
from sidelight.batch import measure, prepare
from sidelight.errors import TrainingError
from sidelight.features.papers.filters import FILTER_SETS
from sidelight.light import angle_between
from sidelight.models import lissajous
from sidelight.models.lissajous.rings import SLANT_TOLERANCE
from sidelight.rendering.materials import read_material
from sidelight.rendering.shading import render
from sidelight.retrieval.methods import get_method

METHODS = ("gmrf", "car", "gabor", "steerable")
WITHHELD_ERROR = 90.0
RINGS, FAR_OFF = (25, 40, 55, 70), 30
FALSE_CLOSE = 1 / 500
CROP, CROPS_PER_MATERIAL = 256, 10


def run() -> Iterator[Table]:
    yield _lissajous()
    yield _real_tilts()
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


def _real_tilts() -> Table:
    by_object = {
        str(halves[0].labels[0]): [
            pair for split in (halves, halves[::-1]) for slant in RINGS for pair in _ring_errors(*split, slant)
        ]
        for halves in splits.whole_objects(other_half=False)
    }
    by_object["all"] = [pair for pairs in by_object.values() for pair in pairs]
    rows = []
    for name, pairs in by_object.items():
        errors, given = map(np.array, zip(*pairs, strict=True))
        far = errors > FAR_OFF
        shares = far, given, given & far, far[given], given[~far], given[errors <= FAR_OFF / 3]
        rows.append([name, len(pairs), *(100 * share.mean() if len(share) else None for share in shares)])
    return Table(
        "The Lissajous classifier's tilts on real objects",
        f"Each object is a class by itself, trained on alternate photos with `slant=` each of {RINGS}, and tested on "
        f"its other photos within {SLANT_TOLERANCE:g}° of that slant; then the other way round. A tilt is wrong if it "
        f"is over {FAR_OFF}° off, modulo 180°. The paper's rule gives every tilt. {CREDITS['realrti']}.",
        [
            "",
            "photos",
            "wrong by the paper's rule %",
            "given %",
            "given and wrong %",
            "wrong, of those given %",
            f"given, of those within {FAR_OFF}° %",
            f"given, of those within {FAR_OFF // 3}° %",
        ],
        rows,
    )


def _ring_errors(train: PhotoSet, test: PhotoSet, slant: float) -> Iterator[tuple[float, bool]]:
    """For each test photo near a slant: the error of the likeliest tilt, and whether the model gives it."""
    try:
        model = lissajous.train(train.images, train.labels, train.lights, slant=slant)
    except TrainingError:  # The object has under three tilts there.
        return
    near = test.select(np.abs(test.lights[:, 1] - slant) <= SLANT_TOLERANCE)
    for image, (tilt, _) in zip(near.images, near.lights, strict=True):
        energies = model.bank.energies(prepare(image))
        [likeliest], _ = model.ellipses.nearest(energies)
        yield float(angle_between(likeliest, tilt, 180)), model.identify_energies(energies).tilt is not None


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
        for kind, threshold in (("grey", method.close_grey), ("colour", method.close_colour)):
            kept = [row for row, view in enumerate(views) if getattr(view, kind) is not None]
            distances = pdist([getattr(views[row], kind)[0] for row in kept], "cityblock")
            same = pdist([[crops[row][0]] for row in kept]) == 0
            shares = [100 * np.mean(distances[pairs] < threshold) for pairs in (same, ~same)]
            rows.append([name, kind, threshold, np.quantile(distances[~same], FALSE_CLOSE), *shares])
    return Table(
        "When Haindl and Vácha's methods call a match close",
        f"All pairs of {len(crops)} renders: overlapping {CROP}² crops of 30 materials under random lights, slant 0° "
        f"to 70°. The thresholds were set on these same renders. {CREDITS['materials']}.",
        ["", "compared in", "threshold", "1 in 500 different pairs is under", "same, close %", "different, close %"],
        rows,
    )


def _crops(material: str, seed: int) -> Iterator[Pixels]:
    surface = read_material(datasets.DATA / "materials" / material)
    corners = np.random.default_rng(seed).integers(0, CROP, (CROPS_PER_MATERIAL, 2))
    lights = datasets.random_lights(CROPS_PER_MATERIAL, slants=(0, 70), seed=seed + 1000)
    for number, ((left, top), light) in enumerate(zip(corners, lights, strict=True)):
        yield render(surface.crop(left, top, CROP, CROP), *light, seed=number)
