"""Keeps defective parts from being learnt as good: a stray photo among the good ones, or a whole folder of them."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sidelight.batch import run
from sidelight.errors import TrainingError
from sidelight.io.collections.grades import Grade, grade_of
from sidelight.io.images import ImageLike
from sidelight.models.inspection.findings import Inspection
from sidelight.models.inspection.good_photos import GoodPhoto, summarise
from sidelight.models.inspection.model import FALSE_ALARMS, InspectorModel
from sidelight.models.inspection.product import Framing, Product
from sidelight.wording import printable, summarised

SUSPECT = 3.0
"""A photo is tried against the others if it is this many robust deviations over their median, by any evidence."""
MOST_STRAYS = 0.25
"""The share of the photos that may be."""
STRAY_FALSE_ALARMS, STRAY_MARGIN, STRAY_MARGIN_LONE = 0.004, 0.2, 1.5
"""At this lenient limit, one of n is a stray if it is foreign, or scores over 1 + STRAY_MARGIN + STRAY_MARGIN_LONE / n.
To leave out a good photo would fail every part like it."""
REPEAT = 0.15
"""One mark, on two parts, measures the same to within this, in log units."""
MOST_TRIED = 16
"""Photos of one product that are shown to another's inspector."""
DEFECTIVE_SHARE = 0.4
"""Parts are defective if an inspector that knows their surface fails over this share. It misses some defects."""


def without_strays(
    photos: list[GoodPhoto], framing: Framing, images: Sequence[ImageLike]
) -> tuple[Product, list[GoodPhoto]]:
    """One product, and the photos that it was learnt from. Each of the others is named in a notice.

    Suspects set no limit while they are tried, so that one cannot hide another. But a mark or a face that two of them
    share is allowed.
    """
    everything, oddness = summarise(photos, framing)
    oddest = np.argsort(-oddness, kind="stable")[: int(MOST_STRAYS * len(photos))]
    suspects = [photos[row] for row in oddest if oddness[row] > SUSPECT]
    worst = 1 + STRAY_MARGIN + STRAY_MARGIN_LONE / len(photos)
    while suspects:
        trusted = [photo for photo in photos if all(photo is not suspect for suspect in suspects)]
        product, _ = summarise(trusted, framing)
        trial = _inspector(product, STRAY_FALSE_ALARMS)
        tried = [(suspects[row], found) for row, found in run(trial.inspect, [images[s.position] for s in suspects])]
        failed = [
            (photo, found)
            for photo, found in tried
            if (found.label is None or found.score > worst)
            and not any(_is_repeated(found, theirs) for other, theirs in tried if other is not photo)
        ]
        if len(failed) == len(suspects):
            failed.sort(key=lambda pair: pair[0].position)
            for notice in summarised([_notice(photo, found, images) for photo, found in failed]):
                logging.getLogger(__name__).warning("%s", notice)
            return product, trusted
        suspects = [suspect for suspect, _ in failed]
    return everything, photos


def refuse_defective_products(model: InspectorModel, images: Sequence[Sequence[ImageLike]]) -> None:
    """Raise if the `images` of one product show the surface of another, with defects that differ from part to part."""
    for other, suspect in enumerate(model.products):
        if all(map(_is_filed_as_good, images[other])):
            continue
        for good in _nearest_products(model, other):
            share = _defective_share(model.products[good], images[other])
            if share <= DEFECTIVE_SHARE or _defective_share(suspect, images[good]) > share / 2:
                continue
            first, second = (printable(str(model.classes[index])) for index in (good, other))
            raise TrainingError(
                f"{second} looks like {first} with defects, and an inspector learns from good parts alone: train on "
                f"{first} without {second}. If both are good, put each one's photos in a subfolder named good"
            )


def _is_filed_as_good(image: ImageLike) -> bool:
    return isinstance(image, str | os.PathLike) and grade_of(Path(image).parent.name) is Grade.GOOD


def _nearest_products(model: InspectorModel, index: int) -> list[int]:
    """The two others whose good parts come nearest to some of this one's."""
    parts = model.products[index].wholes.parts
    some = [parts.select([row]) for row in range(len(parts.amounts))[::4]]
    others = [other for other in range(len(model.products)) if other != index]
    return sorted(others, key=lambda other: min(map(model.products[other].wholes.distance, some)))[:2]


def _defective_share(product: Product, images: Sequence[ImageLike]) -> float:
    """Of the `images`, those that are known as the product and have a defect, unless most share the same mark."""
    tried = images[:: -(-len(images) // MOST_TRIED)]
    verdicts = [found for _, found in run(_inspector(product, FALSE_ALARMS).inspect, tried, on_skip=lambda *_: None)]
    flawed = [one for one in verdicts if one.label and any(found.box != one.heat_map.box for found in one.defects)]
    shared = max((sum(_is_repeated(one, other) for other in flawed) for one in flawed), default=0)
    return 0 if shared > len(tried) / 2 else len(flawed) / len(tried)


def _inspector(product: Product, false_alarms: float) -> InspectorModel:
    return InspectorModel(np.array([True]), (product,), false_alarms)


def _is_repeated(first: Inspection, second: Inspection) -> bool:
    """Whether two parts fail by marks of the same strength, area and reach, as print does and defects seldom do."""

    def measures(found: Inspection) -> list[float]:
        reach = max((np.hypot(*defect.box[2:]) for defect in found.defects), default=1)
        return [found.score, sum(defect.area for defect in found.defects) or 1, reach]

    return first.label == second.label and bool(
        np.ptp(np.log([measures(first), measures(second)]), axis=0).max() < REPEAT
    )


def _notice(photo: GoodPhoto, found: Inspection, images: Sequence[ImageLike]) -> str:
    image = images[photo.position]
    name = printable(image) if isinstance(image, str | os.PathLike) else f"images[{photo.position}]"
    where = f", at {','.join(map(str, found.defects[0].box))}" if found.label and found.defects else ""
    return (
        f"{name}: left out, as the other good photos fail it ({found.reason}{where}). If it is good, add more like it"
    )
