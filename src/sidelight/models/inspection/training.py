"""From photos of good parts to an inspector."""

from collections.abc import Iterable, Sequence
from functools import partial
from statistics import median_low
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sidelight.arrays import Floats
from sidelight.batch import Images, OnSkip, image_list, measure
from sidelight.cores import Progress
from sidelight.errors import TrainingError
from sidelight.models.inspection.evidence import GoodWindows, fit_scale
from sidelight.models.inspection.model import FALSE_ALARMS, InspectorModel, Product, Surface, check_false_alarms
from sidelight.models.inspection.second_opinion import GoodPatches, Patches, choose_zoom, fit_patches
from sidelight.models.labels import encode_labels
from sidelight.photo import Photo
from sidelight.wording import printable

ONLY_PRODUCT = "part"
"""The label where none is given."""
MOST_SIGNATURES = 64
"""Of one product. More would add to the file, and little to its recognition."""


class GoodPhoto(NamedTuple):
    statistics: Floats
    shape: tuple[int, int]
    has_colour: bool
    scales: list[GoodWindows]

    @classmethod
    def of(cls, photo: Photo) -> "GoodPhoto":
        surface = Surface.of(photo)
        return cls(surface.statistics, photo.shape, photo.has_colour, [GoodWindows.of(seen) for seen in surface.scales])


def train(
    images: Images,
    labels: Iterable[Any] | None = None,
    lights: ArrayLike | None = None,
    *,
    deep: bool = False,
    false_alarms: float = FALSE_ALARMS,
    progress: Progress | None = None,
    on_skip: OnSkip | None = None,
) -> InspectorModel:
    """Fit an inspector to photos of good parts. `labels` name their products; it has no use for `lights`."""
    false_alarms, images = check_false_alarms(false_alarms), image_list(images)
    classes, indices = encode_labels([ONLY_PRODUCT] * len(images) if labels is None else labels, len(images))
    passes = 2 if deep else 1  # The network's scale depends on the size of all a product's photos.

    def advance(before: int, done: int, _: int) -> None:
        if progress is not None:
            progress(before + done, passes * len(images))

    # A copy of a photo would vouch for it when it is held out, so each is kept once.
    distinct: list[dict[bytes, tuple[int, GoodPhoto]]] = [{} for _ in classes]
    for position, photo in measure(GoodPhoto.of, images, progress=partial(advance, 0), on_skip=on_skip):
        distinct[indices[position]].setdefault(photo.statistics.tobytes(), (position, photo))
    products, done = [], len(images)
    for label, own in zip(classes, distinct, strict=True):
        if not own:
            raise TrainingError(f"none of the photos of {printable(str(label))} can be used")
        positions, photos = zip(*own.values(), strict=True)
        patches = None
        if deep:
            zoom, again = choose_zoom([photo.shape for photo in photos]), [images[p] for p in positions]
            seen = measure(partial(Patches.of, zoom=zoom), again, progress=partial(advance, done))
            patches, done = fit_patches([found for _, found in seen], zoom), done + len(again)
        products.append(summarise(photos, patches))
    return InspectorModel(classes, tuple(products), false_alarms)


def summarise(photos: Sequence[GoodPhoto], patches: GoodPatches | None) -> Product:
    """Learn one product, at the scales that at least half of its photos have."""
    count = median_low(len(photo.scales) for photo in photos)
    scales = (fit_scale([photo.scales[k] for photo in photos if len(photo.scales) > k]) for k in range(count))
    statistics = np.array([photo.statistics for photo in photos[:: -(-len(photos) // MOST_SIGNATURES)]])
    return Product(statistics, all(photo.has_colour for photo in photos), tuple(scales), patches)
