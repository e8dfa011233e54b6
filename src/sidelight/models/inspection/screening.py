"""Keeps defective parts from being learnt as good: a stray photo among the good ones, or a whole folder of them."""

import logging
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from sidelight.batch import run
from sidelight.errors import TrainingError
from sidelight.io.collections.grades import Grade, grade_of
from sidelight.io.images import ImageLike
from sidelight.models.inspection.findings import Inspection
from sidelight.models.inspection.good_photos import GoodPhoto, at_most, in_pieces, summarise
from sidelight.models.inspection.model import FALSE_ALARMS, InspectorModel
from sidelight.models.inspection.product import Framing, Product
from sidelight.wording import printable, summarised

logger = logging.getLogger(__name__)

SUSPECT = 3.0
"""A photo is tried against the others if it is this many robust deviations over their median, by any evidence."""
MOST_STRAYS = 0.25
"""The share of the photos that may be."""
STRAY_FALSE_ALARMS, STRAY_MARGIN, STRAY_MARGIN_LONE = 0.005, 0.2, 1.5
"""At this lenient limit, one of n is a stray if it is foreign, or scores over 1 + STRAY_MARGIN + STRAY_MARGIN_LONE / n.
To leave out a good photo would fail every part like it."""
REPEAT = 0.15
"""One mark, on two parts, measures the same to within this, in log units and in thirds of the part's radius."""
ONE_SURFACE = 0.9
"""The mean distance between two products' median windows, in spreads, under which they may be one surface."""
MOST_TRIED = 16
"""Photos of one product that are shown to another's inspector."""
DEFECTIVE_SHARE, LEAST_DEFECTIVE = 0.5, 3
"""Parts are defective if an inspector that knows their surface fails over this share of them, and this many."""


def without_strays(
    photos: list[GoodPhoto], framing: Framing, images: Sequence[ImageLike]
) -> tuple[Product, list[GoodPhoto]]:
    """One product, and the photos that it was learnt from. A notice names each photo that the others fail.

    Suspects set no limit while they are tried, so that one cannot hide another. But a mark or a face that two of them
    share is allowed.
    """
    everything, oddness = summarise(photos, framing)
    oddest = np.argsort(-oddness, kind="stable")[: round(MOST_STRAYS * len(photos))]
    suspects = [photos[row] for row in oddest if oddness[row] > SUSPECT]

    def without(left_out: Iterable[GoodPhoto]) -> tuple[Product, list[GoodPhoto]]:
        positions = {photo.position for photo in left_out}
        rest = in_pieces([photo for photo in photos if photo.position not in positions])
        return summarise(rest, framing)[0], rest

    others = everything, photos
    failing: dict[int, tuple[GoodPhoto, Inspection]] = {}
    worst = 1 + STRAY_MARGIN + STRAY_MARGIN_LONE / len(photos)
    while suspects:  # Those that are cleared rejoin the rest, whose limits were too tight without them.
        others = without(suspects)
        verdicts = run(_inspector(others[0], STRAY_FALSE_ALARMS).inspect, [images[one.position] for one in suspects])
        tried = [(suspects[row], found) for row, found in verdicts if not found.passed]
        failing |= {photo.position: (photo, found) for photo, found in tried}
        kept = [photo for photo, found in tried if found.label is None or found.score > worst]
        if len(kept) == len(suspects):
            break
        suspects = kept
    strays = [
        photo
        for photo in suspects
        if not any(
            other.piece != photo.piece and _is_repeated(failing[photo.position][1], failing[other.position][1])
            for other in suspects
        )
    ]
    left_out = {photo.position for photo in strays}
    _report([_notice(*failing[position], images, position in left_out) for position in sorted(failing)])
    if not strays:
        return everything, photos
    return others if len(strays) == len(suspects) else without(strays)


def without_odd_greys(photos: list[GoodPhoto], images: Sequence[ImageLike]) -> list[GoodPhoto]:
    """A few grey photos among colour ones would leave the whole product without its colour."""
    greys = [photo for photo in photos if not photo.has_colour]
    if len(greys) > MOST_STRAYS * len(photos):
        return photos
    _report([f"{_name(photo, images)}: left out, as it is grey and the other good photos are not" for photo in greys])
    return [photo for photo in photos if photo.has_colour]


def refuse_defective_products(model: InspectorModel, images: Sequence[Sequence[ImageLike]]) -> None:
    """Raise if the `images` of one product show the surface of another, with defects that differ from part to part."""
    for other, suspect in enumerate(model.products):
        if all(map(_is_filed_as_good, images[other])):
            continue
        for good, product in enumerate(model.products):
            if good == other or not _is_one_surface(product, suspect):
                continue
            share = _defective_share(product, images[other])
            if share <= DEFECTIVE_SHARE or _defective_share(suspect, images[good]) > share / 2:
                continue
            first, second = (printable(str(model.classes[index])) for index in (good, other))
            raise TrainingError(
                f"{second} looks like {first} with defects, and an inspector learns from good parts alone: train on "
                f"{first} without {second}. If both are good, put each one's photos in a subfolder named good"
            )


def _is_filed_as_good(image: ImageLike) -> bool:
    return isinstance(image, str | os.PathLike) and grade_of(Path(image).parent.name) is Grade.GOOD


def _is_one_surface(product: Product, other: Product) -> bool:
    """By their median windows, which defects leave as they are."""
    own, theirs = product.scales[0].whitening, other.scales[0].whitening
    shared = np.s_[: min(len(own.median), len(theirs.median))]
    return bool(np.mean(np.abs(own.median[shared] - theirs.median[shared]) / own.spread[shared]) < ONE_SURFACE)


def _defective_share(product: Product, images: Sequence[ImageLike]) -> float:
    """Of the `images`, those that are known as the product and have a defect, unless most share the same mark."""
    tried = at_most(images, MOST_TRIED)
    verdicts = [found for _, found in run(_inspector(product).inspect, tried, on_skip=lambda *_: None)]
    flawed = [one for one in verdicts if one.label and any(found.box != one.heat_map.box for found in one.defects)]
    shared = max((sum(_is_repeated(one, other) for other in flawed) for one in flawed), default=0)
    return 0 if shared > len(tried) / 2 or len(flawed) < LEAST_DEFECTIVE else len(flawed) / len(tried)


def _inspector(product: Product, false_alarms: float = FALSE_ALARMS) -> InspectorModel:
    return InspectorModel(np.array([True]), (product,), false_alarms)


def _is_repeated(first: Inspection, second: Inspection) -> bool:
    """Whether two parts fail by marks of the same strength, size and place, as print does and defects seldom do."""

    def measures(found: Inspection) -> list[float]:
        (x, y, width, height), part = found.defects[0].box if found.defects else found.heat_map.box, found.heat_map.box
        off_centre = np.hypot(2 * (x - part[0]) + width - part[2], 2 * (y - part[1]) + height - part[3])
        sizes = found.score, sum(defect.area for defect in found.defects) or 1, np.hypot(width, height)
        return [*np.log(sizes), 3 * off_centre / np.hypot(*part[2:])]

    return first.label == second.label and bool(np.ptp([measures(first), measures(second)], axis=0).max() < REPEAT)


def _report(notices: Sequence[str]) -> None:
    for notice in summarised(notices):
        logger.warning("%s", notice)


def _name(photo: GoodPhoto, images: Sequence[ImageLike]) -> str:
    image = images[photo.position]
    return printable(image) if isinstance(image, str | os.PathLike) else f"images[{photo.position}]"


def _notice(photo: GoodPhoto, found: Inspection, images: Sequence[ImageLike], is_left_out: bool) -> str:
    where = f", at {','.join(map(str, found.defects[0].box))}" if found.label and found.defects else ""
    why = f"the other good photos fail it ({found.reason}{where})"
    if is_left_out:
        return f"{_name(photo, images)}: left out, as {why}. If it is good, add more like it"
    return f"{_name(photo, images)}: kept, though {why}. If it is defective, remove it"
