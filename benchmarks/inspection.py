"""Finding defects."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

import sidelight as sl
from benchmarks import datasets, inspection_peers, inspection_sets
from benchmarks.harness import Table
from benchmarks.inspection_peers import PEERS, PIXEL_STEP
from benchmarks.inspection_sets import Parts
from sidelight.arrays import Floats
from sidelight.evaluation.defects import auroc

METHODS = ("Inspector", "Inspector, deep", *PEERS)
MOST_DRAWS = 4
"""How many separate sets of 1 or 4 training photos are tried for each product."""


class Figures(NamedTuple):
    """In percent. NaN where a product has no such photos, or no masks."""

    auroc: float
    pixel_auroc: float
    good_failed: float
    defective_failed: float


def _inspect(method: str, parts: Parts) -> tuple[Floats, list[Floats]]:
    if method in PEERS:
        return inspection_peers.inspect_with(method, parts)
    found = sl.Inspector(deep=method.endswith("deep")).fit(parts.train).inspect(parts.good + parts.defective)
    heats = [one.heat_map.at(*(np.arange(0, side, PIXEL_STEP) for side in one.heat_map.shape)) for one in found]
    return np.array([one.score for one in found]), heats


def measure(method: str, parts: Parts) -> Figures:
    scores, heats = _inspect(method, parts)
    good, defective = np.split(scores, [len(parts.good)])
    by_pixel = None
    if parts.masks:
        marked = [np.zeros(heat.shape, bool) for heat in heats[: len(good)]]
        marked += [mask[::PIXEL_STEP, ::PIXEL_STEP] for mask in parts.masks]
        heat, truth = (np.concatenate(arrays, axis=None) for arrays in (heats, marked))
        by_pixel = auroc(heat[~truth], heat[truth])
    caught = np.mean(defective > 1) if len(defective) else None
    return Figures(*100 * np.array([auroc(good, defective), by_pixel, np.mean(good > 1), caught], float))


def _summary(sets: Sequence[Sequence[Figures]], columns: Sequence[str] = Figures._fields) -> list[str | None]:
    """For each figure: the mean over each set's products and then over the sets, and the worst product's."""
    cells: list[str | None] = []
    for name in columns:
        values = [[getattr(figures, name) for figures in products] for products in sets]
        values = [products for products in values if not np.isnan(products).any()]
        worst: Callable[..., float] = max if name == "good_failed" else min
        mean = np.mean([np.mean(products) for products in values]) if values else None
        cells.append(None if mean is None else f"{mean:.1f} ({worst(map(worst, values)):.1f})")
    return cells


HEADINGS = ["AUROC", "Pixel AUROC", "Good failed", "Defective failed"]
READING = "In percent, under defaults; in brackets, the worst product."


def real_defects(sets: dict[str, list[Parts]]) -> Iterator[Table]:
    results = {method: [[measure(method, parts) for parts in set_] for set_ in sets.values()] for method in METHODS}
    yield Table(
        "Real defects",
        f"{READING} Each product is learnt from its 8 to 24 good training photos. A figure is the mean over a set's "
        f"products, then over the six sets; the fabrics have no masks. Pixels are pooled over all test photos, at "
        f"every {PIXEL_STEP}th each way. PatchCore uses ResNet-18 and 2,000 patches. DINOv2 patches is the distance to "
        "the nearest good patch of DINOv2-small, at 224 to 448 pixels, averaged over the worst 1%. Their limit is the "
        f"largest held-out training score. The inspector's settings were chosen by looking at these photos. "
        f"{inspection_sets.CREDITS}.",
        ["Method", *HEADINGS],
        [[method, *_summary(figures)] for method, figures in results.items()],
    )
    yield Table(
        "Real defects, by set",
        "AUROC; and after the slash, pixel AUROC.",
        ["Method", *sets],
        [
            [method, *(" / ".join(f"{x:.1f}" for x in np.mean(set_, axis=0)[:2] if np.isfinite(x)) for set_ in figures)]
            for method, figures in results.items()
        ],
    )


def any_light(products: list[Parts]) -> Table:
    return Table(
        "Any light",
        f"{READING} Every second material is learnt from four photos. Its other 19, each under another light and view, "
        f"are inspected as they are, and with a disc of {inspection_sets.DISC} pixels blended in from another "
        f"material, at the photo's mean colour. {datasets.CREDITS['curet']}.",
        ["Method", *HEADINGS],
        [[method, *_summary([[measure(method, parts) for parts in products]])] for method in METHODS],
    )


def _from_a_few(parts: Parts, count: int) -> Figures:
    starts = range(0, max(1, len(parts.train) - count + 1), count)[:MOST_DRAWS]
    draws = [replace(parts, train=parts.train[start : start + count], masks=[]) for start in starts]
    return Figures(*np.mean([measure("Inspector", draw) for draw in draws], axis=0))


def few_photos(groups: dict[str, list[list[Parts]]]) -> Table:
    rows = []
    for name, sets in groups.items():
        most = max(len(parts.train) for set_ in sets for parts in set_)
        for count in sorted({1, 4, min(20, most)}):
            figures = [[_from_a_few(parts, count) for parts in set_] for set_ in sets]
            rows.append([name, count, *_summary(figures, ["good_failed", "defective_failed"])])
    return Table(
        "The limit, from a few good photos",
        f"{READING} The default asks that 2% of good parts fail. A figure is the mean of up to {MOST_DRAWS} separate "
        "draws of the training photos; a product with fewer than 20 gives all that it has. Steel has no defective "
        "photos: each kind of surface counts as a good product. The renders are of six built-in surfaces, learnt under "
        "one light (or varied) and tested on other pieces, turned by any angle, under random lights and exposures; "
        f"the defects are dents, scratches and stains. {datasets.CREDITS['neu']}.",
        ["Photos", "Trained on", *HEADINGS[2:]],
        rows,
    )


def run() -> Iterator[Table]:
    real, lit = {name: inspection_sets.real(name) for name in inspection_sets.REAL}, inspection_sets.any_light()
    yield from real_defects(real)
    yield any_light(lit)
    groups = {"Real defects": list(real.values()), "Steel": [inspection_sets.steel()], "Any light": [lit]}
    yield few_photos(
        groups | {f"Renders, {style}": [inspection_sets.rendered(style)] for style in inspection_sets.STYLES}
    )
