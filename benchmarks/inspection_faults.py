"""Parts that anyone would reject, and mistakes in training."""

import logging
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from logging.handlers import BufferingHandler

import numpy as np
from scipy.ndimage import gaussian_filter

import sidelight as sl
from benchmarks import datasets, inspection_sets
from benchmarks.harness import Table
from benchmarks.inspection_sets import Parts
from sidelight.arrays import Bools, Floats, Pixels
from sidelight.features.foreground.surround import bounds

Shares = dict[str, float]
"""One product's figures, from 0 to 1."""

PHOTOS = 4
"""Of each product's good test photos are spoilt."""
DARK, LIGHT = 12, 200
BELT_ROOM = 1.5
"""A belt's photo is this many times as wide and high as the largest part."""
SPARE = 30
"""Pixels around a defect, in a region."""


def _painted(level: float, where: Callable[[Floats, Floats], Bools]) -> Callable[[Floats], Floats]:
    """`where` takes each pixel's distance from the top and from the left, as shares of the photo."""
    return lambda photo: np.where(where(*_places(photo)), level, photo)


def _places(photo: Floats) -> tuple[Floats, Floats]:
    down, across = ((np.arange(side) + 0.5) / side for side in photo.shape[:2])
    return down[:, None, None], across[:, None]


def _shaded(photo: Floats) -> Floats:
    down, across = _places(photo)
    return np.where(np.pi * ((down - 0.5) ** 2 + (across - 0.5) ** 2) < 0.5, photo / 2, photo)


FAULTS: dict[str, Callable[[Floats], Floats]] = {
    "The right 35% missing": _painted(DARK, lambda down, across: across > 0.65),
    "The top 40% covered": _painted(LIGHT, lambda down, across: down < 0.4),
    "The last 15% of the rows black": _painted(0, lambda down, across: down > 0.85),
    "A corner of an eighth gone": _painted(DARK, lambda down, across: down + across < 0.5),
    "Half the brightness over half the area": _shaded,
    "Blurred by 4 pixels": lambda photo: gaussian_filter(photo, (4, 4, 0)),
    "Colour × (0.45, 0.7, 1.1)": lambda photo: photo * (0.45, 0.7, 1.1),
}


def _noisy(photo: Floats, rng: np.random.Generator) -> Pixels:
    return np.rint(photo + rng.normal(size=photo.shape)).clip(0, 255).astype(np.uint8).squeeze()


def spoilt(parts: Parts, fault: str) -> list[Pixels]:
    """Some good photos with one fault. Clear glass shows no blur, and a grey photo no colour."""
    if ("Blurred" in fault and "Glass" in parts.name) or ("Colour" in fault and parts.good[0].ndim == 2):
        return []
    rng = np.random.default_rng(0)
    return [_noisy(FAULTS[fault](np.atleast_3d(photo).astype(float)), rng) for photo in parts.good[:PHOTOS]]


def on_a_belt(parts: Parts) -> Parts:
    """Each part laid anywhere on a dark belt. The defective ones are good parts that lack 40% of their width."""
    rng = np.random.default_rng(0)
    frame = (BELT_ROOM * np.max([photo.shape[:2] for photo in parts.train + parts.good], axis=0)).astype(int)

    def laid(photo: Pixels) -> Pixels:
        room = frame - photo.shape[:2]
        before = rng.integers(room + 1)
        margins = [*zip(before, room - before, strict=True), (0, 0)]
        return _noisy(np.pad(np.atleast_3d(photo), margins, constant_values=DARK), rng)

    short = [photo[:, : round(0.6 * photo.shape[1])] for photo in parts.good[:PHOTOS]]
    return Parts(parts.name, *([*map(laid, photos)] for photos in (parts.train, parts.good, short)), [])


def _passed(inspector: sl.Inspector, photos: Sequence[Pixels]) -> float:
    return float(np.mean([found.passed for found in inspector.inspect(photos)])) if photos else np.nan


def gross_faults(parts: Parts) -> Shares:
    inspector, belt = sl.Inspector().fit(parts.train), on_a_belt(parts)
    shares = {f"{fault}: passed": _passed(inspector, spoilt(parts, fault)) for fault in FAULTS}
    inspector.fit(belt.train)
    shares["On a belt, 40% of the width missing: passed"] = _passed(inspector, belt.defective)
    return shares | {"On a belt, whole and good: failed": 1 - _passed(inspector, belt.good)}


def foreign(sets: dict[str, list[Parts]], parts: Parts) -> Shares:
    inspector = sl.Inspector().fit(parts.train)
    others = [products[0].good[0] for name, products in sets.items() if not parts.name.startswith(name)]
    return {
        "Steel: passed": _passed(inspector, datasets.neu().images),
        "A good photo of each other set: passed": _passed(inspector, others),
    }


def stray(parts: Parts) -> Shares:
    scores = np.array([found.score for found in sl.Inspector().fit(parts.train).inspect(parts.defective)])
    others = list(parts.defective)
    worst = others.pop(int(scores.argmax()))
    logging.getLogger("sidelight").addHandler(notices := BufferingHandler(1000))
    inspector = sl.Inspector().fit([*parts.train, worst])
    logging.getLogger("sidelight").removeHandler(notices)
    named = any(f"images[{len(parts.train)}]: left out" in notice.getMessage() for notice in notices.buffer)
    lost = np.mean(np.delete(scores, scores.argmax()) > 1) - (1 - _passed(inspector, others))
    return {"Catch lost to a stray": float(lost), "The stray is not named and left out": float(not named)}


def caught(parts: Parts) -> Shares:
    inspector = sl.Inspector().fit(parts.train)
    failed = [(n, found) for n, found in enumerate(inspector.inspect(parts.defective)) if not found.passed]
    shares = {"Keep their product's label": float(np.mean([found.label is not None for _, found in failed]))}
    regions, covered, overlaps = [], [], []
    for n, found in failed:
        photo, boxed = parts.defective[n], np.zeros(parts.defective[n].shape[:2], bool)
        for x, y, width, height in (defect.box for defect in found.defects):
            boxed[y : y + height, x : x + width] = True
        if found.defects:
            x, y, width, height = found.defects[0].box
            left, top = max(0, x - SPARE), max(0, y - SPARE)
            right, bottom = min(photo.shape[1], x + width + SPARE), min(len(photo), y + height + SPARE)
            regions.append(not inspector.inspect([photo], region=(left, top, right - left, bottom - top))[0].passed)
        if parts.masks and (marked := parts.masks[n]).any():
            covered.append(boxed[marked].mean() >= 0.5)
            around = np.zeros_like(marked)
            around[bounds(marked)] = True
            overlaps.append([(boxed & truth).sum() / (boxed | truth).sum() for truth in (marked, around)])
    shares["Still fail in a region round the worst defect"] = float(np.mean(regions))
    shares["Boxes cover half the mask"] = float(np.mean(covered)) if covered else np.nan
    with_mask, with_bounds = np.mean(overlaps, axis=0) if overlaps else (np.nan, np.nan)
    return shares | {"Overlap with the mask": with_mask, "Overlap with the mask's own box": with_bounds}


def _table(
    title: str, method: str, measure: Callable[[Parts], Shares], sets: dict[str, list[Parts]], worst: Callable = max
) -> Table:
    measured = [[measure(parts) for parts in products] for products in sets.values()]
    rows = []
    for name in measured[0][0]:
        values = [[100 * shares[name] for shares in products if np.isfinite(shares[name])] for products in measured]
        means = [np.mean(products) if products else None for products in values]
        figures = [
            np.mean([mean for mean in means if mean is not None]),
            worst(map(worst, filter(None, values))),
            *means,
        ]
        rows.append([name, *(None if figure is None else f"{figure:z.1f}" for figure in figures)])
    return Table(title, method, ["Percent", "Mean", "Worst product", *sets], rows)


def run() -> Iterator[Table]:
    sets = {name: inspection_sets.real(name) for name in inspection_sets.REAL}
    yield _table(
        "Gross faults",
        f"{PHOTOS} good test photos of each product, each spoilt in one way, with noise of one level. A gap is at "
        f"level {DARK}, and a cover at {LIGHT}. For the belt, which is at level {DARK}, every photo is laid anywhere "
        f"in a frame {BELT_ROOM} times the largest part's size, also for training. The mean is over a set's products, "
        f"then over the sets. {inspection_sets.CREDITS}.",
        gross_faults,
        sets,
    )
    yield _table(
        "Foreign surfaces",
        f"Shown to each product's inspector. {datasets.CREDITS['neu']}.",
        partial(foreign, sets),
        sets,
    )
    yield _table(
        "A defective photo among the good ones",
        "The one with the highest score is added to the training photos. The catch is that on the others, in points.",
        stray,
        sets,
    )
    yield _table(
        "Defective parts that were caught",
        f"The region has {SPARE} pixels to spare. Overlap is intersection over union, of all of a photo's boxes. The "
        "glass's masks are boxes themselves, and Kolektor's are thin lines.",
        caught,
        sets,
        min,
    )
