"""The multiscale texture gradient of Haindl and Vácha: a Gaussian pyramid, and the gradient at each level.

Sources: Haindl and Vácha, "Illumination Invariant Texture Retrieval", ICPR 2006.
Burt and Adelson, "The Laplacian Pyramid as a Compact Image Code", 1983.
"""

from collections.abc import Iterator

import numpy as np

from sidelight.arrays import Bools, Floats, Pixels, read_only
from sidelight.features.papers.planes import filled_plane
from sidelight.photo import Photo
from sidelight.runtime.jit import helper, kernel

LEAST_COVER = 0.9
"""A pixel of a coarser level is on the surface if this share of its weight was, so pinholes in a mask heal."""


def gaussian_pyramid(photo: Photo, levels: int) -> Iterator[tuple[Pixels, Bools | None]]:
    """The photo's brightness and mask, then each at half the size, `levels` in all. Sides must stay at least 3.

    Planes are float32, but 8-bit grey pixels that need no filling serve as the first.
    """
    is_ready = photo.pixels.dtype == np.uint8 and not photo.has_colour and photo.mask is None
    plane, mask = photo.pixels if is_ready else filled_plane(photo), photo.mask
    yield plane, mask
    for _ in range(levels - 1):
        plane = halve(plane)
        if mask is not None:
            mask = halve(mask.view(np.uint8)) > LEAST_COVER
        yield plane, mask


def halve(plane: Pixels) -> Floats:
    """Blur by Burt and Adelson's binomial (1 4 6 4 1) / 16, mirrored at the borders, and keep the even pixels."""
    height, width = plane.shape
    half = np.empty(((height + 1) // 2, (width + 1) // 2), np.float32)
    line, even, odd = (np.empty(count * (half.shape[1] + 2), np.float32) for count in (2, 1, 1))
    _halve(read_only(plane), line, even, odd, half)
    return half


@kernel
def _halve(plane: Pixels, line: Floats, even: Floats, odd: Floats, half: Floats) -> None:
    last, width = len(plane) - 1, plane.shape[1]
    for row in range(len(half)):
        y = 2 * row
        a, b, d, e = abs(y - 2), abs(y - 1), last - abs(last - y - 1), last - abs(last - y - 2)
        for x in range(width):
            line[x + 2] = _binomial(plane[a, x], plane[b, x], plane[y, x], plane[d, x], plane[e, x])
        _halve_line(line, width, even, odd, half[row])


@helper
def _halve_line(line: Floats, width: int, even: Floats, odd: Floats, half: Floats) -> None:
    """`line` has room for two mirrored pixels at each end."""
    line[0], line[1], line[width + 2], line[width + 3] = line[4], line[3], line[width], line[width - 1]
    for x in range(len(even)):  # Parted once here, the five taps below read side by side.
        even[x], odd[x] = line[2 * x], line[2 * x + 1]
    for x in range(len(half)):
        half[x] = _binomial(even[x], odd[x], even[x + 1], odd[x + 1], even[x + 2]) / np.float32(256)


@helper
def _binomial(a: float, b: float, c: float, d: float, e: float) -> np.float32:
    outer, inner = np.float32(a) + np.float32(e), np.float32(b) + np.float32(d)
    return outer + np.float32(4) * inner + np.float32(6) * np.float32(c)


def gradient(plane: Pixels) -> list[Floats]:
    """Central differences down the rows, then along them. Values in the outermost rows and columns mean nothing."""
    return list(np.gradient(plane.astype(np.float32), 0.5))
