"""The random patterns that procedural surfaces are made of. Lengths are in pixels."""

import colorsys
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
import scipy.fft

from sidelight.arrays import Floats, Ints
from sidelight.photo import GAMMA

Range = tuple[float, float]

# Cells and threads draw their own values from a table this long, which repeats too rarely to be seen.
_TABLE = 4093
# The step in number from one row of squares to the next: squares near each other never share a value.
_ROW_STRIDE = 157


class Relief(NamedTuple):
    """What a recipe makes: height in pixels, (H, W); linear albedo, (3, H, W); and gloss, 0 to 1."""

    height: Floats
    albedo: Floats
    gloss: float


@dataclass(frozen=True)
class Cells:
    """A Voronoi pattern, per pixel, in units of its spacing."""

    number: Ints
    across: Floats
    down: Floats
    """With `across`, the offset from the cell's centre."""
    radius: Floats
    border: Floats
    """0 on the border between two cells, growing inwards."""


class Canvas:
    """Draws the choices that define a material, and the patterns of one piece of it.

    The two come from separate streams, so a seed gives the same material at any size and on any piece.
    """

    def __init__(self, size: int, material: np.random.Generator, piece: np.random.Generator) -> None:
        self.size = size
        self.material = material
        self.piece = piece
        self.rows, self.columns = np.indices((size, size), np.float32)

    def between(self, low: float, high: float) -> float:
        """A choice that is uniform in its logarithm, as suits a length or a strength."""
        return float(low * (high / low) ** self.material.random())

    def chance(self, probability: float) -> bool:
        return bool(self.material.random() < probability)

    def colour(self, hue: Range = (0, 1), saturation: Range = (0.05, 0.7), value: Range = (0.45, 0.9)) -> Floats:
        """A choice of linear RGB, shaped (3, 1, 1) to multiply a pattern."""
        turn, purity, brightness = (self.material.uniform(*limits) for limits in (hue, saturation, value))
        return np.array(colorsys.hsv_to_rgb(turn % 1, purity, brightness), np.float32)[:, None, None] ** GAMMA

    def direction(self) -> float:
        """A choice of angle in radians. Most made things are photographed nearly square on."""
        if self.chance(0.75):
            return float(self.material.integers(2) * np.pi / 2 + self.material.normal(0, 0.03))
        return self.material.uniform(0, np.pi)

    def axes(self, angle: float = 0.0, *, warp: float = 0.0, wavelength: float = 64.0) -> tuple[Floats, Floats]:
        """Coordinates along and across `angle`, from a random origin, each wandering by about `warp`."""
        along, across = _rotate(self.columns, self.rows, angle)
        # The origin lies far enough away to keep every coordinate positive.
        along, across = (axis + self.piece.uniform(3, 4) * self.size for axis in (along, across))
        return along + warp * self.noise(wavelength), across + warp * self.noise(wavelength)

    def noise(self, wavelength: float, *, stretch: float = 1.0, angle: float = 0.0) -> Floats:
        """Smooth noise of unit variance, with blobs `stretch` times longer along `angle` than across it."""
        return self._filtered(np.exp(-np.minimum(self._frequencies(wavelength, stretch, angle), 50)))

    def fractal(self, wavelength: float, hurst: float, *, stretch: float = 1.0, angle: float = 0.0) -> Floats:
        """Noise of unit variance with detail at every scale below `wavelength`; more of it as `hurst` falls."""
        return self._filtered((1 + self._frequencies(wavelength, stretch, angle)) ** (-(hurst + 1) / 2))

    def each(self, numbers: Ints | Floats) -> Floats:
        """One value, uniform from −1 to 1, for each distinct whole number."""
        return self.piece.uniform(-1, 1, _TABLE).astype(np.float32)[numbers.astype(np.intp) % _TABLE]

    def cells(self, x: Floats, y: Floats) -> Cells:
        """Voronoi cells about one random point in each unit square of the coordinates."""
        across, down = fraction(x), fraction(y)
        square = grid_number(x, y) % _TABLE
        point_x, point_y = self.piece.random((2, _TABLE), np.float32)
        nearest, second = np.full((2, *x.shape), np.inf, np.float32)
        number = np.zeros_like(square)
        offset_x, offset_y = np.zeros((2, *x.shape), np.float32)
        for right, below in product((-1, 0, 1), repeat=2):
            neighbour = (np.arange(_TABLE) + right + _ROW_STRIDE * below) % _TABLE
            dx, dy = across - (point_x[neighbour] + right)[square], down - (point_y[neighbour] + below)[square]
            distance = dx * dx + dy * dy
            closer = distance < nearest
            second = np.minimum(second, np.maximum(distance, nearest))
            for best, candidate in ((nearest, distance), (offset_x, dx), (offset_y, dy), (number, neighbour[square])):
                np.copyto(best, candidate, where=closer)
        return Cells(number, offset_x, offset_y, np.sqrt(nearest), np.sqrt(second) - np.sqrt(nearest))

    def scatter(self, spacing: float, *, warp: float = 0.08, stretch: float = 1.0, angle: float = 0.0) -> Cells:
        """Voronoi cells about `spacing` apart, their borders bent by a share `warp` of it."""
        x, y = self.axes(angle, warp=warp * spacing, wavelength=1.5 * spacing)
        return self.cells(x / (spacing * stretch), y / spacing)

    def facets(self, cells: Cells) -> Floats:
        """A plane of its own slope through the centre of each cell."""
        return self.each(cells.number) * cells.across + self.each(cells.number) * cells.down

    def mottle(self, strength: float, wavelength: float = 48.0) -> Floats:
        """Stains and speckle about 1, to multiply an albedo by."""
        return np.asarray(np.exp(strength * self.fractal(wavelength, self.between(0.05, 0.5))))

    def _frequencies(self, wavelength: float, stretch: float, angle: float) -> Floats:
        """Squared frequency over the half spectrum, in cycles per `wavelength`."""
        x = scipy.fft.rfftfreq(self.size, 1 / wavelength).astype(np.float32)
        y = scipy.fft.fftfreq(self.size, 1 / wavelength).astype(np.float32)
        along, across = _rotate(x, y[:, None], angle)
        return (stretch * along) ** 2 + across**2

    def _filtered(self, amplitude: Floats) -> Floats:
        spectrum = self.piece.standard_normal((*amplitude.shape, 2), np.float32).view(np.complex64)[..., 0] * amplitude
        spectrum[0, 0] = 0
        # Dividing by the expected deviation, not the piece's own, keeps small pieces true to the material.
        deviation = 2 * float(np.sqrt(np.sum(amplitude**2)))
        return np.asarray(scipy.fft.irfft2(spectrum, (self.size, self.size), norm="forward") / deviation)


def grid_number(x: Floats, y: Floats) -> Ints:
    """A whole number that tells each unit square from those around it."""
    return np.floor(x).astype(np.intp) + _ROW_STRIDE * np.floor(y).astype(np.intp)


def _rotate(x: Floats, y: Floats, angle: float) -> tuple[Floats, Floats]:
    cosine, sine = float(np.cos(angle)), float(np.sin(angle))
    return cosine * x + sine * y, cosine * y - sine * x


def fraction(values: Floats) -> Floats:
    return values - np.floor(values)


def step(values: Floats, low: float, high: float) -> Floats:
    """0 below `low`, 1 above `high`, and smooth between."""
    share: Floats = np.clip((values - low) / (high - low), 0, 1)
    return share * share * (3 - 2 * share)


def dome(offsets: Floats) -> Floats:
    """A round profile: 1 at the centre, and 0 from an offset of ±1 outwards."""
    return np.sqrt(np.maximum(1 - offsets * offsets, 0))


def blend(first: Floats, second: Floats, share: Floats) -> Floats:
    """`first` where `share` is 0, and `second` where it is 1."""
    return first + (second - first) * share


def soften(plane: Floats) -> Floats:
    """Blur the last two axes by about a pixel, which takes the staircase off hard edges."""
    padded = np.pad(plane, [(0, 0)] * (plane.ndim - 2) + [(1, 1)] * 2, mode="edge")
    rows = padded[..., :-2, :] + 2 * padded[..., 1:-1, :] + padded[..., 2:, :]
    return (rows[..., :-2] + 2 * rows[..., 1:-1] + rows[..., 2:]) / 16
