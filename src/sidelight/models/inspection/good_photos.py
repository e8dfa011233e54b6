"""What training keeps of each good photo, and the product that some of them add up to."""

from collections.abc import Sequence
from statistics import median, median_low
from typing import Any, NamedTuple, TypeVar

import numpy as np

from sidelight.arrays import Bools, Floats
from sidelight.features.foreground.sample import find_surface
from sidelight.features.local.blocks import Evenness
from sidelight.io.images import ImageLike, load_photo
from sidelight.models.inspection.evidence import GoodWindows, fit_scale
from sidelight.models.inspection.measured_part import MeasuredPart
from sidelight.models.inspection.product import Framing, Layout, Product
from sidelight.models.inspection.whole import GoodWholes, Overview, outline_row, shipped_priors
from sidelight.photo import Photo
from sidelight.wording import naming

Items = TypeVar("Items", Floats, Sequence[Any])

MOST_WHOLES = 64
"""Of one product. More would add to the file, and little to its limits."""
SAME_PIECE = 0.4
"""Two photos show one piece if they are this near, over the distance that a quarter of all pairs are within."""
BACKGROUND_SHARE = 0.25
"""A product lies on a background if more than this share of its photos show one. A board may fill some of them."""


class GoodPhoto(NamedTuple):
    statistics: Floats
    evenness: Evenness
    outline: Floats
    shape: tuple[int, int]
    area: int
    span: int
    has_colour: bool
    on_background: bool
    scales: list[GoodWindows]
    position: int = 0
    """Among the images that training was given."""
    piece: int = 0
    """Photos with one number show the same piece, as it lay."""

    @classmethod
    def of(cls, image: ImageLike, framing: Framing | None = None) -> "GoodPhoto":
        whole, part = find_part(image, framing)
        with naming(image):
            surface = MeasuredPart.of(whole, part)
        photo, windows = surface.photo, [GoodWindows.of(seen) for seen in surface.scales]
        measures = surface.statistics, surface.evenness, outline_row(surface.outline)
        return cls(*measures, photo.shape, photo.area, surface.span, photo.has_colour, part is not whole.mask, windows)


def find_part(image: ImageLike, framing: Framing | None) -> tuple[Photo, Bools | None]:
    """The whole photo and the part's pixels, as `framing` has it; without one, as the photo itself suggests."""
    photo = load_photo(image)
    found = find_surface(photo, expected=framing is not None and framing.on_background)
    return photo, found if framing is None else framing.part(photo, found)


def learn_framing(photos: Sequence[GoodPhoto]) -> Framing:
    on_background = sum(photo.on_background for photo in photos) > BACKGROUND_SHARE * len(photos)
    return Framing(
        on_background, float(median(photo.area for photo in photos)), float(median_low(photo.span for photo in photos))
    )


def in_pieces(photos: Sequence[GoodPhoto]) -> list[GoodPhoto]:
    """With their `piece`, and in an order that depends on the photos alone: each is followed by its nearest."""
    photos = sorted(photos, key=lambda photo: photo.statistics.tobytes())
    points = np.array([photo.statistics for photo in photos])
    points = (points - points.mean(axis=0)) / (points.std(axis=0) + 1e-6)
    lengths = np.square(points).sum(axis=1)
    chain = [int(lengths.argmax())]
    while len(chain) < len(photos):
        lengths[chain[-1]] = np.inf
        chain.append(int((lengths - 2 * points @ points[chain[-1]]).argmin()))
    some = at_most(points, MOST_WHOLES)
    pairs = np.linalg.norm(some[:, None] - some, axis=2)[np.triu_indices(len(some), 1)]
    links = np.linalg.norm(np.diff(points[chain], axis=0), axis=1)
    pieces = np.cumsum([0, *(links > SAME_PIECE * np.quantile(pairs, 0.25))]) if len(pairs) else [0]
    return [photos[place]._replace(piece=int(piece)) for place, piece in zip(chain, pieces, strict=True)]


def overview(photos: Sequence[GoodPhoto], framing: Framing) -> Overview:
    statistics, layout = _wholes(photos, framing)
    return layout.overview(statistics, all(photo.has_colour for photo in photos))


def summarise(photos: Sequence[GoodPhoto], framing: Framing) -> tuple[Product, Floats]:
    """Learn one product, at the scales that at least half of its photos have; and how odd each photo is in it."""
    scales, oddness = [], GoodWholes(overview(photos, framing), shipped_priors(printed=False)).oddness()
    for octave in range(median_low(len(photo.scales) for photo in photos)):
        rows = [row for row, photo in enumerate(photos) if len(photo.scales) > octave]
        scale, odd = fit_scale([photos[row].scales[octave] for row in rows], [photos[row].piece for row in rows])
        scales.append(scale)
        oddness[rows] = np.maximum(oddness[rows], odd)
    statistics, layout = _wholes(at_most(photos, MOST_WHOLES), framing)
    return Product(statistics, all(photo.has_colour for photo in photos), tuple(scales), layout), oddness


def at_most(items: Items, count: int) -> Items:
    """Evenly spaced."""
    return items[:: -(-len(items) // count)]


def _wholes(photos: Sequence[GoodPhoto], framing: Framing) -> tuple[Floats, Layout]:
    rows = zip(*((photo.statistics, photo.evenness, photo.outline) for photo in photos), strict=True)
    statistics, evenness, outlines = (np.array(column, np.float32) for column in rows)
    return statistics, Layout(framing, evenness, outlines)
