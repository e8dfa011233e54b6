"""Whether two photos are copies of one image: once aligned, their pixels differ by no more than copying leaves.

The limits are what resampling and JPEG leave on renders and scanned materials, in the levels of an 8-bit photo.
"""

from functools import lru_cache
from math import ceil, prod, sqrt
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from sidelight.arrays import Bools, Floats, Pixels
from sidelight.errors import ImageError, NoTextureError
from sidelight.features.foreground.sample import cut_to_surface, find_surface, solid_pixels
from sidelight.features.jet.arithmetic import Pointer, address, f32, mirror
from sidelight.features.signature.miniature import miniature
from sidelight.features.views import Method, Miniature, Views
from sidelight.io.files import PathLike
from sidelight.io.images import ImageLike, load_photo
from sidelight.photo import LUMA, Photo
from sidelight.retrieval.copies import is_same_frame
from sidelight.retrieval.map_sets import lit_for_display
from sidelight.retrieval.registration import ACROSS, DOWN, TARGET, VALUE, register
from sidelight.runtime.jit import helper, kernel
from sidelight.runtime.photo_work import photo_work
from sidelight.wording import naming

KEPT_SIDE, READ_SIDE = 256, 1024
"""By area: the most that is kept of an array or a Pillow image, and that is compared of a file."""
COARSEST, NARROWEST = 32, 12
"""The least side of the first octave that is compared, by area and across. Miniatures align to a pixel there."""
JPEG_NOISE, BLOCK_NOISE = 0.46, 0.05
"""The deviations that JPEG leaves, as shares of its quantum: white noise, and the rounding of each block's mean."""
QUANTA, PLAIN_QUANTUM = np.arange(3, 25, dtype=np.float32), 12.0
"""Those of JPEG from quality 88 to 25; and that of quality 50, for a photo that is too plain to tell."""
ROUNDING, MOST_BIAS = 0.35, 1.0
"""The deviation that rounding to 8 bits leaves; and how far truncating or JPEG moves the mean."""
RESAMPLING = 0.05
"""What interpolation leaves, as a share of the gradient: an error of this many pixels."""
ALIASING = 1 / 6
"""The variance that resizing without a filter leaves, as a share of the squared steps between neighbouring pixels."""
MOST_STRETCH, MOST_SHEAR = 1.05, 0.01
"""An editor turns a picture, or stretches it along its sides. A second shot from another angle does both at once."""
WINDOW, WORST_WINDOW, WORST_GROWTH = 4, 2.0, 2.0
"""The side of the windows that are also judged alone; and by how many times one may exceed the limit, as a + b times
the share of it that the whole takes. A crack stands out sooner where all else is the same."""

_COSINE = np.cos(np.pi * (np.arange(8) + 0.5) / 8) / 2
_WAVES = [np.kron(np.kron(_COSINE, _COSINE), shares).astype(np.float32) for shares in ((1,), LUMA)]


class Proof(NamedTuple):
    """A whole photo in grey, with any surround."""

    grey: Pixels
    step: float
    """The unit of `grey`, in levels."""
    reduction: int
    cosines: Floats
    """The (1, 1) cosine of some of the photo's blocks of 8 × 8, in levels."""
    frame: Floats
    """The (3, 3) alignment of the photo's miniature on it."""


Source = PathLike | Proof | None
"""What an index in memory keeps to confirm a copy. None with a method that cannot find copies."""


def proof(photo: Photo, surface: Bools | None, side: int) -> Proof:
    """Of at most `side`² pixels. `surface` is as from `find_surface`."""
    (height, width), reduction = photo.shape, min(ceil(sqrt(prod(photo.shape)) / side), *photo.shape)
    grey = np.empty((height // reduction, width // reduction), np.uint8)
    step = 1.0 if photo.white == 255 else max(float(photo.pixels.max()), 1e-30) / 255
    _reduce(photo.channels, reduction, step, np.empty((2, 3 * width + 2 * reduction), np.float32), grey)
    top = left = 0
    if surface is not None:  # The miniature is of the largest rectangle in it.
        columns = solid_pixels(Photo(np.broadcast_to(np.arange(width, dtype=np.uint32), photo.shape), surface))
        (height, width), left = columns.shape, int(columns[0, 0])
        top = surface[:, left : left + width].all(axis=1).tobytes().find(b"\1" * height)
    down, across = (1 / (length * reduction) for length in grey.shape)
    frame = [height * down, 0, (top + height / 2) * down - 0.5], [0, width * across, (left + width / 2) * across - 0.5]
    return Proof(grey, step * 255 / photo.white, reduction, _cosines(photo), np.array([*frame, (0, 0, 1)]))


def _cosines(photo: Photo) -> Floats:
    (height, width, count), wave = photo.channels.shape, _WAVES[photo.has_colour]
    blocks = photo.channels[: height // 8 * 8, : width // 8 * 8].reshape(height // 8, 8, width // 8, 8 * count)
    some = blocks[:: height // 72 + 1, :, :: width // 72 + 1].swapaxes(1, 2).reshape(-1, wave.size)
    return np.asarray(some.astype(np.float32) @ wave * (255 / photo.white))


def quantum(cosines: Floats) -> float:
    """The step to which JPEG has rounded them: the largest that most are multiples of."""
    if len(sizes := cosines[np.abs(cosines) > 2, None]) < 3:  # 0 is a multiple of anything.
        return PLAIN_QUANTUM
    fits = (np.abs(sizes - np.rint(sizes / QUANTA) * QUANTA) < 1).sum(axis=0)
    return float(QUANTA[fits > 0.7 * len(sizes)].max(initial=QUANTA[0]))


def describe(method: Method, image: ImageLike) -> tuple[Views, Source]:
    """An image as an entry, with the proof that must be kept of it since it has no file."""
    surface = find_surface(photo := load_photo(image))
    views = method.entry_views(cut_to_surface(photo, surface))
    return views, proof(photo, surface, KEPT_SIDE) if views.miniature else None


@photo_work()
def read_proof(path: PathLike, indexed: Miniature) -> Proof:
    """`ImageError` if the file cannot be read, or no longer has the miniature that it was indexed with."""
    photo = load_photo(path)
    try:
        with naming(path):
            now = miniature(cut_to_surface(photo, surface := find_surface(photo)))
            changes = np.append(255 * (now.tone - indexed.tone), now.detail - indexed.detail.astype(int))
            if np.abs(changes).max() > 1:
                raise ImageError("is not as it was when it was indexed")
    except NoTextureError:  # A PBR set with a flat colour map was indexed by its relief.
        if (lit := lit_for_display(path, READ_SIDE // 2)) is path:
            raise
        surface = find_surface(photo := load_photo(lit))
    return proof(photo, surface, READ_SIDE)


def are_copies(first: Proof, second: Proof, alignment: Floats) -> bool:
    """Whether they agree wherever they overlap, at each octave that both resolve. `alignment` is their miniatures'."""
    whole = first.frame @ np.vstack([alignment, (0, 0, 1)]) @ np.linalg.inv(second.frame)
    shapes = np.array([first.grey.shape, second.grey.shape])
    zoom = whole[:2, :2] * shapes[0][:, None] / shapes[1]
    grids = shapes / np.linalg.norm([zoom, np.linalg.inv(zoom)], axis=2).clip(1)  # The finer is brought to the coarser.
    mean = np.float32(second.grey.mean() * second.step)
    greys = [own.grey * np.float32(own.step) - mean for own in (first, second)]
    # Noise averages out over the photo's pixels in one of the grid's, and over 4π of those under the Gaussian.
    areas = shapes.prod(axis=1) * (first.reduction**2, second.reduction**2)
    pooled = 4 * np.pi * areas / grids.prod(axis=1)
    quanta = np.array([quantum(first.cosines), quantum(second.cosines)])
    floor, noise = ROUNDING**2 + (BLOCK_NOISE * quanta.max()) ** 2, ((JPEG_NOISE * quanta) ** 2 / pooled).max()
    if is_same_frame(alignment) and np.ptp(areas) > 0:  # A camera does not change its size between two shots.
        noise += ALIASING * sum(np.diff(greys[areas.argmax()], axis=axis).var() for axis in (0, 1)) / pooled.min()
    most = min(sqrt(grids.prod(axis=1).min()) / COARSEST, grids.min() / NARROWEST)
    for octave in range(max(int(np.log2(most)), 0), -1, -1):
        one, other = (
            _gaussians(grey.shape[0], height) @ (_gaussians(grey.shape[1], width) @ grey.T).T
            for grey, (height, width) in zip(greys, np.rint(grids / 2**octave).astype(int).tolist(), strict=True)
        )
        if not _agree(one, other, whole[:2], float(floor), float(noise) / 4**octave):
            return False
    zoom = whole[:2, :2] * shapes[0][:, None] / shapes[1]  # As refined.
    longest, shortest = np.linalg.svdvals(zoom)
    return bool(longest <= MOST_STRETCH * shortest or np.abs(zoom).min(axis=1).max() <= MOST_SHEAR * longest)


def _agree(first: Floats, second: Floats, alignment: Floats, floor: float, noise: float) -> bool:
    """Whether error² ≤ `floor` + (RESAMPLING · gradient)² + min(`noise`, gradient²), overall and in each window.

    JPEG drops faint detail but puts none in its place, hence the minimum: two plain surfaces still have to match.
    """
    loss, fit, terms = register(first, second, alignment)
    if loss >= 1:
        return False
    fit[VALUE], fit[TARGET], inside = 1, -1, terms[VALUE] != 0  # A copy keeps its contrast.
    errors = np.einsum("i,ijk", fit.astype(np.float32), terms)
    if abs(bias := errors.sum() / inside.sum(dtype=np.float32)) > MOST_BIAS:
        return False
    squares, counts = _windows((errors - bias) ** 2 * inside), _windows(inside.astype(np.float32))
    down, across = np.gradient(second)
    gradient = np.maximum(
        _windows((terms[DOWN] / first.shape[0]) ** 2 + (terms[ACROSS] / first.shape[1]) ** 2),
        _windows((down**2 + across**2) * inside),
    )
    allowed = floor * counts + RESAMPLING**2 * gradient + np.minimum(noise * counts, gradient)
    usual = sqrt(squares.sum() / allowed.sum())
    worst = (WORST_WINDOW + WORST_GROWTH * usual) ** 2 * allowed
    return usual <= 1 and not (squares > worst)[2 * counts >= WINDOW**2].any()


def _windows(plane: Floats) -> Floats:
    """The sum in each whole window."""
    rows, columns = (length // WINDOW for length in plane.shape)
    bands = plane[: rows * WINDOW, : columns * WINDOW].reshape(rows, WINDOW, -1).sum(axis=1)
    return np.asarray(bands.reshape(rows, columns, WINDOW) @ np.ones(WINDOW, np.float32))


@lru_cache(maxsize=64)
def _gaussians(length: int, count: int) -> csr_array:
    """The (count, length) weights that shrink a line, and blur it by one of the new pixels."""
    spacing = length / count
    centres, reach = (np.arange(count)[:, None] + 0.5) * spacing - 0.5, ceil(3.5 * spacing)
    places = np.rint(centres).astype(int) + np.arange(-reach, reach + 1)
    weights = np.exp(-(((places - centres) / spacing) ** 2) / 2) * ((places >= 0) & (places < length))
    weights = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32).ravel()
    starts = np.arange(count + 1) * places.shape[1]
    return csr_array((weights, places.clip(0, length - 1).ravel(), starts), (count, length))


@kernel
def _reduce(channels: Pixels, reduction: int, step: float, work: Floats, grey: Pixels) -> None:
    """Fill `grey` with the luma under a tent about each of its pixels, so that a fine weave averages out."""
    (height, width, count), columns, reach = channels.shape, grey.shape[1], reduction // 2
    sums, line = address(work, 0), address(work, work.shape[1] + reach)
    for row in range(grey.shape[0]):
        for at in range(width * count):
            sums[at] = 0
        for tap in range(-reach, reduction + reach):
            source = address(channels, mirror(row * reduction + tap, height) * width * count)
            share = f32(_tent(tap, reduction) / step)
            for at in range(width * count):
                sums[at] += share * f32(source[at])
        for at in range(width):
            if count == 1:
                line[at] = sums[at]
            else:
                pixel = address(sums, 3 * at)
                line[at] = f32(LUMA[0]) * pixel[0] + f32(LUMA[1]) * pixel[1] + f32(LUMA[2]) * pixel[2]
        for at in range(reach):
            line[-1 - at], line[width + at] = line[at], line[width - 1 - at]
        if reduction == 1:  # A constant stride can be vectorised.
            _reduce_line(line, 1, sums, columns)
        elif reduction == 2:
            _reduce_line(line, 2, sums, columns)
        else:
            _reduce_line(line, reduction, sums, columns)
        out = address(grey, row * columns)
        for at in range(columns):
            out[at] = np.int32(sums[at])


@helper
def _reduce_line(line: Pointer, reduction: int, sums: Pointer, count: int) -> None:
    for at in range(count):
        sums[at] = 0.5  # So that the cast rounds.
    for tap in range(-(reduction // 2), reduction + reduction // 2):
        share = f32(_tent(tap, reduction))
        for at in range(count):
            sums[at] += share * line[at * reduction + tap]


@helper
def _tent(tap: int, reduction: int) -> float:
    return (reduction - abs(tap - (reduction - 1) / 2)) / reduction**2
