"""Inspectors on a folder in the MVTec layout: each product is learnt from its good photos, and judged on the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil, sqrt
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sidelight.arrays import Bools, Floats, Ints
from sidelight.batch import OnSkip, run
from sidelight.errors import ImageError
from sidelight.io.collections.mvtec import Specimen
from sidelight.io.images import read_mask
from sidelight.models import inspection
from sidelight.models.inspection import Inspection, InspectorModel
from sidelight.pictures.tables import Cell, Table
from sidelight.runtime.cores import Progress
from sidelight.wording import printable

METHODS = ("inspector", "deep")
MOST_PIXELS = 2**18
"""Of one photo, for pixel AUROC. A larger one is sampled evenly."""
HEAT_BINS, HOTTEST = 4096, 4.0
"""Heat is counted in this many bins of its logarithm, from −HOTTEST to HOTTEST, so that no pixels are kept."""
SHOWN_MISTAKES = 20


class Verdict(NamedTuple):
    specimen: Specimen
    found: Inspection

    @property
    def is_wrong(self) -> bool:
        return self.found.passed == self.specimen.defective

    @property
    def mistake(self) -> str:
        return "miss" if self.specimen.defective else "false alarm"


@dataclass(frozen=True)
class ProductTrial:
    product: str
    method: str
    trained_on: int
    verdicts: list[Verdict]
    pixel_auroc: float | None

    def scores(self, defective: bool) -> Floats:
        return np.array([verdict.found.score for verdict in self.verdicts if verdict.specimen.defective == defective])

    @property
    def figures(self) -> list[float | None]:
        """Image AUROC, pixel AUROC, and the shares of good and of defective parts that failed."""
        good, defective = self.scores(False), self.scores(True)
        failed = [float(np.mean(scores > 1)) if len(scores) else None for scores in (good, defective)]
        return [auroc(good, defective), self.pixel_auroc, *failed]


def auroc(good: Floats, defective: Floats) -> float | None:
    """The chance that a defective score is above a good one, with ties as half. None without both.

    >>> auroc(np.array([1, 2, 3, 4]), np.array([4, 9]))
    0.9375
    """
    values, places = np.unique(np.concatenate([good, defective]), return_inverse=True)
    return _auroc_of_counts(*(np.bincount(part, minlength=len(values)) for part in np.split(places, [len(good)])))


def read_truth(path: Path, shape: tuple[int, int]) -> Bools:
    """Where a mask marks defects, in a photo of this shape."""
    truth = read_mask(path)
    if truth.shape != shape:
        raise ImageError(
            f"{printable(path)}: is {truth.shape[1]} × {truth.shape[0]}, but its photo is {shape[1]} × {shape[0]}"
        )
    return truth


def try_product(
    product: str,
    training: Sequence[Path],
    specimens: Sequence[Specimen],
    method: str,
    *,
    progress: Progress,
    on_skip: OnSkip,
) -> ProductTrial:
    """Train on one product and inspect its specimens. The callbacks count the training photos first."""
    unusable: set[int] = set()

    def skip(position: int, error: ImageError) -> None:
        unusable.add(position)
        on_skip(position, error)

    count, total = len(training), len(training) + len(specimens)
    model = inspection.train(
        training,
        [product] * count,
        deep=method == "deep",
        progress=lambda done, of: progress(done * count // of, total),
        on_skip=skip,
    )
    verdicts, pixels = [], np.zeros((2, HEAT_BINS))
    for position, (found, counts) in run(
        partial(_judge, model),
        specimens,
        progress=lambda done, _: progress(count + done, total),
        on_skip=lambda position, error: on_skip(count + position, error),
    ):
        verdicts.append(Verdict(specimens[position], found))
        pixels += counts
    return ProductTrial(product, method, count - len(unusable), verdicts, _auroc_of_counts(*pixels))


def _judge(model: InspectorModel, specimen: Specimen) -> tuple[Inspection, Floats]:
    """The verdict, and how many sound and how many defective pixels lie in each bin of heat."""
    found = model.inspect(specimen.path)
    if specimen.defective and specimen.mask is None:
        return found, np.zeros((2, HEAT_BINS))
    shape = found.heat_map.shape
    step = ceil(sqrt(shape[0] * shape[1] / MOST_PIXELS))
    logs = np.log(found.heat_map.at(*(np.arange(0, side, step) for side in shape)).clip(np.exp(-HOTTEST)))
    bins = ((logs / HOTTEST + 1) * HEAT_BINS / 2).astype(np.intp).clip(0, HEAT_BINS - 1)
    if specimen.mask is not None and specimen.defective:
        bins += HEAT_BINS * read_truth(specimen.mask, shape)[::step, ::step]
    return found, np.bincount(bins.ravel(), minlength=2 * HEAT_BINS).reshape(2, -1) * float(step**2)


def _auroc_of_counts(good: Floats | Ints, defective: Floats | Ints) -> float | None:
    """From how many of each kind have each score, lowest first."""
    pairs = float(good.sum()) * float(defective.sum())
    return float(defective @ (good.cumsum() - good / 2)) / pairs if pairs else None


def mean_figures(trials: Sequence[ProductTrial]) -> list[float | None]:
    """Each of the `figures`, as the mean over the products that have it."""
    columns = (
        [value for value in column if value is not None] for column in zip(*(t.figures for t in trials), strict=True)
    )
    return [float(np.mean(column)) if column else None for column in columns]


def tables(trials: Sequence[ProductTrial]) -> list[Table]:
    columns = {"product": "Product", "method": "Method", "trained_on": "Trained on", "good": "Good"}
    columns |= {"defective": "Defective", "auroc": "AUROC %", "pixel_auroc": "Pixel AUROC %"}
    columns |= {"false_alarms": "Good failed %", "caught": "Defective failed %"}
    note = "AUROC is the chance that a defective part scores higher than a good one. Pixel AUROC needs masks."
    figures = Table("defects", "Finding defects", columns, list(_rows(trials)), note)
    mistakes: list[list[Cell]] = [
        [
            trial.product,
            trial.method,
            verdict.mistake,
            verdict.specimen.name,
            round(verdict.found.score, 2),
            verdict.found.reason,
        ]
        for trial in trials
        for verdict in trial.verdicts
        if verdict.is_wrong
    ]
    columns = {"product": "Product", "method": "Method", "mistake": "Mistake", "photo": "Photo", "score": "Score"}
    columns |= {"reason": "Reason"}
    listed = Table(
        "wrong_verdicts", "Misses and false alarms", columns, mistakes, "A part fails above 1.", SHOWN_MISTAKES
    )
    return [figures, listed] if mistakes else [figures]


def _rows(trials: Sequence[ProductTrial]) -> Iterator[list[Cell]]:
    def percentages(figures: list[float | None]) -> list[Cell]:
        return [None if share is None else round(100 * share, 1) for share in figures]

    for method in METHODS:
        own = [trial for trial in trials if trial.method == method]
        for trial in own:
            counts = [len(trial.scores(defective)) for defective in (False, True)]
            yield [trial.product, method, trial.trained_on, *counts, *percentages(trial.figures)]
        if len(own) > 1:
            yield ["(mean)", method, None, None, None, *percentages(mean_figures(own))]
