"""The local features, each in the most obvious way. Planes are padded, as `pyramid` gives them."""

import numpy as np
from scipy import ndimage

from sidelight.features.local import ridges
from sidelight.features.local.padding import MARGIN, OFFSET
from sidelight.photo import LUMA

INSIDE = np.s_[MARGIN:-MARGIN, MARGIN:-MARGIN]


def log_planes(pixels):
    pixels = np.atleast_3d(pixels).astype(float)
    pixels /= pixels[::3, ::3].mean()
    if pixels.shape[2] == 1:
        return np.log(pixels[None, ..., 0] + OFFSET)
    red, green, blue = np.moveaxis(np.log(pixels + OFFSET), 2, 0)
    return np.array([np.log(pixels @ LUMA + OFFSET), red - green, (red + green) / 2 - blue])


def halved(plane):
    blurred = ndimage.correlate(plane, np.outer([1, 3, 3, 1], [1, 3, 3, 1]) / 64, mode="reflect", origin=-1)
    return blurred[::2, ::2]


def by_cell(values, cell, join=np.sum):
    values = values[INSIDE]
    return join(values.reshape(len(values) // cell, cell, -1, cell), axis=(1, 3))


def grain(plane):
    return plane - ndimage.correlate(plane, np.outer([1, 2, 1], [1, 2, 1]) / 16)


def grey_sums(plane, weights, cell):
    plane, scharr = plane.astype(float), np.outer([3, 10, 3], [-1, 0, 1]) / 32
    g, b = ndimage.correlate(plane, scharr) - 1j * ndimage.correlate(plane, scharr.T), grain(plane)
    unit = g / (abs(g) + 1e-12)
    direction, grid = abs(g) * unit**2, abs(g) * unit**4
    terms = [1, plane, abs(g), abs(g) ** 2, direction.real, direction.imag, grid.real, grid.imag, abs(b)]
    return np.array([by_cell(weights * term, cell) for term in [*terms, b.clip(0) ** 2, b.clip(None, 0) ** 2]])


def chroma_sums(plane, brightness, weights, cell):
    c, b = grain(plane.astype(float)), grain(brightness.astype(float))
    return np.array([by_cell(weights * term, cell) for term in (plane, abs(c), c * np.sign(b))])


def ridge_strengths(plane, weights, cell):
    steep = _steep(plane.astype(float), weights, cell, ridges.SLOPES)
    flat = _steep(plane.T.astype(float), weights.T, cell, -ridges.SLOPES)
    return np.maximum(steep, flat.swapaxes(1, 2))


def _steep(plane, weights, cell, slopes):
    strongest = np.zeros((2, *plane.shape))
    for slope in slopes:
        reach, flank = range(-ridges.REACH, ridges.REACH + 1), round(ridges.FLANK * np.hypot(1, slope))
        lines = sum(np.roll(plane, (row, round(slope * row)), (0, 1)) for row in reach)
        one, other = (lines - np.roll(lines, shift, 1) for shift in (flank, -flank))
        rows = np.s_[MARGIN : -MARGIN : len(plane) // ridges.USUAL_ROWS | 1]
        usual = np.average(abs(one + other)[rows] / 2, weights=weights[rows]) + ridges.LEAST_CONTRAST
        strongest = np.maximum(strongest, np.array([np.minimum(one, other), -np.maximum(one, other)]) * weights / usual)
    strongest[:, np.arange(len(plane)) % ridges.ROW_STEP > 0] = 0
    return np.array([by_cell(values, cell, np.max) for values in strongest])
