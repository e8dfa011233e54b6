"""What each later stage of the classifier buys."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from unittest.mock import patch

import numpy as np

from benchmarks import datasets, splits
from benchmarks.classification import CROP, Answers, fitted, mosaic_accuracy, percent
from benchmarks.harness import Table
from benchmarks.transfer import credit
from sidelight.models.hemisphere import explanation
from sidelight.models.identity.calibrator import Calibrator
from sidelight.rendering.rigs import RIGS

MOSAICS = 20


def ablations() -> dict[str, AbstractContextManager]:
    return {
        "nothing": nullcontext(),
        "the response to the light, among close classes": patch.object(
            explanation, "_contenders", lambda scores, *_, **__: scores.argmax(keepdims=True)
        ),
        "the layout, among close classes": patch.object(explanation, "LAYOUT_FREEDOM", 0),
        "crowding": patch.object(Calibrator, "narrowing", lambda *_: 1),
    }


def run() -> Iterator[Table]:
    (curet, others), tiles = datasets.curet().alternate(), datasets.realrti_tiles().alternate()
    crops = splits.altered(others, lambda image: image[:CROP, :CROP])
    sets = {
        "Other pieces": next(splits.other_pieces(1)),
        "RealRTI tiles": tiles,
        f"CUReT, {CROP}² crops": (curet, crops),
    }
    models = {name: fitted(trained) for name, (trained, _) in sets.items()}
    seen = np.unique(curet.labels)[::2]
    half, strangers = fitted(curet.select(np.isin(curet.labels, seen))), others.select(~np.isin(others.labels, seen))
    ring, mosaics, rows = fitted(datasets.rendered_set(RIGS["ring"])), datasets.mosaics(MOSAICS), []
    for name, ablation in ablations().items():
        with ablation:
            right = [Answers(models[key], tested).right() for key, (_, tested) in sets.items()]
            segmented = mosaic_accuracy(lambda image: ring.segment(image).labels, mosaics)
            rows.append([name, *right, segmented, percent(Answers(half, strangers).known)])
    method = (
        "Percent right, with one stage left out at a time. Other pieces are the first fold of KTH-TIPS2-b from one "
        f"piece, and the {MOSAICS} mosaics are renders. The last column is the percent of strangers accepted by a "
        "model of every second CUReT class. " + credit("kth_tips2", "realrti", "curet")
    )
    yield Table("One stage left out", method, ["Without", *sets, "Mosaics", "Strangers"], rows)
