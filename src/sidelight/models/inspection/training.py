"""From photos of good parts to an inspector."""

import logging
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any

from numpy.typing import ArrayLike

from sidelight.batch import Images, OnSkip, image_list, run
from sidelight.errors import TrainingError
from sidelight.features.foreground.sample import cut_to_surface
from sidelight.io.images import ImageLike
from sidelight.models.inspection.good_photos import GoodPhoto, find_part, in_pieces, learn_framing
from sidelight.models.inspection.model import FALSE_ALARMS, InspectorModel, check_false_alarms
from sidelight.models.inspection.patch_distance import Patches, choose_zoom, fit_patches
from sidelight.models.inspection.product import Framing, Product
from sidelight.models.inspection.screening import refuse_defective_products, without_odd_greys, without_strays
from sidelight.models.inspection.whole import CUES
from sidelight.models.labels import encode_labels
from sidelight.runtime.cores import Progress
from sidelight.wording import printable

ONLY_PRODUCT = "part"
"""The label where none is given."""
GLARING_LOSS = 1 / 3
"""Training says so if a part could lose this share of its length, and pass."""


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
    steps, passes = count(1), 2 if deep else 1  # The network's scale depends on the size of all a product's photos.

    def advance(*_: int) -> None:
        if progress is not None:
            progress(next(steps), passes * len(images))

    # A copy of a photo would vouch for it when it is held out, so each is kept once.
    distinct: list[dict[bytes, GoodPhoto]] = [{} for _ in classes]
    for position, photo in run(GoodPhoto.of, images, progress=advance, on_skip=on_skip):
        distinct[indices[position]].setdefault(photo.statistics.tobytes(), photo._replace(position=position))
    learnt = []
    for label, own in zip(classes, distinct, strict=True):
        if not own:
            raise TrainingError(f"none of the photos of {printable(str(label))} can be used")
        framing, photos = _framed_alike(without_odd_greys(list(own.values()), images), images)
        learnt.append(without_strays(in_pieces(photos), framing, images))
    model = InspectorModel(classes, tuple(product for product, _ in learnt), false_alarms)
    for label, product in zip(classes, model.products, strict=True):
        _remark_on_sizes(str(label), product, false_alarms)
    refuse_defective_products(model, [[images[photo.position] for photo in photos] for _, photos in learnt])
    if deep:
        model = replace(model, products=tuple(_with_patches(*pair, images, advance) for pair in learnt))
        for _ in range(len(images) - sum(len(photos) for _, photos in learnt)):  # Those that were left out.
            advance()
    return model


def _framed_alike(photos: list[GoodPhoto], images: Sequence[ImageLike]) -> tuple[Framing, list[GoodPhoto]]:
    """Each photo was first read by itself. Those that the rest contradict about the background are read again."""
    framing = learn_framing(photos)
    odd = [index for index, photo in enumerate(photos) if photo.on_background != framing.on_background]
    for row, again in run(partial(GoodPhoto.of, framing=framing), [images[photos[index].position] for index in odd]):
        photos[odd[row]] = again._replace(position=photos[odd[row]].position)
    return framing, photos


def _remark_on_sizes(label: str, product: Product, false_alarms: float) -> None:
    if product.wholes.margins(false_alarms)[CUES.index("shorter")] > -math.log(1 - GLARING_LOSS):
        logging.getLogger(__name__).warning(
            "%s: the good parts differ so much in size that one cut short by a straight edge may pass; if they come "
            "in a few sizes, make each size a product",
            printable(label),
        )


def _with_patches(
    product: Product, photos: Sequence[GoodPhoto], images: Sequence[ImageLike], advance: Callable[..., None]
) -> Product:
    zoom, framing = choose_zoom([photo.shape for photo in photos]), product.layout.framing if product.layout else None

    def patches(image: ImageLike) -> Patches:
        return Patches.of(cut_to_surface(*find_part(image, framing)), zoom)

    seen = run(patches, [images[photo.position] for photo in photos], progress=advance)
    return replace(product, patches=fit_patches([found for _, found in seen], [photo.piece for photo in photos], zoom))
