"""The value at one pixel of each symbol that `products` defines.

Each plane is given by a pointer to that pixel, in a strip whose rows are `stride` values apart. A complex number is a
pair, x and y.
"""

from typing import Any

import numpy as np

from sidelight.features.jet.arithmetic import Pointer, address, f32, fast_log
from sidelight.light import Y_PER_ROW
from sidelight.runtime.jit import helper

FLOOR = 1e-3
"""The least strength of a jet, a little under what rounding to 8 bits leaves."""
TYPICAL_LOG_STRENGTH = -3.5
"""Taken off log strength, so that float32 sums of its powers keep their precision."""
CURVATURE_WEIGHT = 0.7
"""Gives the two second derivatives together about the gradient's weight in the strength."""


@helper
def grey_symbols(logs: Pointer, smooth: Pointer, coarse: Pointer, stride: int) -> tuple[Any, ...]:
    """In the order of `GREY_SYMBOLS`, from log brightness as it is, blurred once, and blurred twice."""
    v = smooth[0]
    f = logs[0] - v
    gx, gy, b, hx, hy = _jet(smooth, 1, stride)
    Gx, Gy, B, Hx, Hy = _jet(coarse, 2, 2 * stride)
    # The 3 × 3 ridge answers more along the axes than the diagonals; wider taps even that out.
    wide = smooth[-2] + smooth[2] - smooth[-2 * stride] - smooth[2 * stride]
    hx = hx * f32(2 / 3) + wide * f32(CURVATURE_WEIGHT / 12)

    n, s, pattern = _strength(gx, gy, b, hx, hy)
    _, S, coarse_pattern = _strength(Gx, Gy, B, Hx, Hy)
    return (f32(1), v, f, gx, gy, b, hx, hy, n, s, S, s - S) + pattern + coarse_pattern  # noqa: RUF005


@helper
def colour_symbols(linear: Pointer, logs: Pointer, stride: int, apart: int) -> tuple[Any, ...]:
    """In the order of `COLOUR_SYMBOLS`. `linear` and `logs` each hold the red, green and blue planes, `apart`."""
    red, green, blue = (
        _jet(logs, 1, stride),
        _jet(address(logs, apart), 1, stride),
        _jet(address(logs, 2 * apart), 1, stride),
    )
    w, r, y = _opponents(logs[0], logs[apart], logs[2 * apart])
    wx, rx, yx = _opponents(red[0], green[0], blue[0])
    wy, ry, yy = _opponents(red[1], green[1], blue[1])
    return f32(1), linear[0], linear[apart], linear[2 * apart], w, r, y, wx, wy, rx, ry, yx, yy


@helper
def _jet(plane: Pointer, right: int, down: int) -> tuple[Any, ...]:
    """Gradient, blob and ridge from 3 × 3 taps, weighted to be nearly the same in every direction."""
    up = Y_PER_ROW * down
    nw, north, ne = plane[up - right], plane[up], plane[up + right]
    west, centre, east = plane[-right], plane[0], plane[right]
    sw, south, se = plane[-up - right], plane[-up], plane[right - up]
    return (
        (east - west) * f32(10 / 32) + (ne - nw + se - sw) * f32(3 / 32),
        (north - south) * f32(10 / 32) + (ne - se + nw - sw) * f32(3 / 32),
        (centre * f32(20) - (north + south + east + west) * f32(4) - (ne + nw + se + sw)) * f32(CURVATURE_WEIGHT / 6),
        (east + west - north - south) * f32(CURVATURE_WEIGHT),
        (ne - nw - se + sw) * f32(CURVATURE_WEIGHT / 2),
    )


@helper
def _strength(gx: Any, gy: Any, b: Any, hx: Any, hy: Any) -> tuple[Any, Any, tuple[Any, ...]]:
    """n, log n, and the jet over n."""
    energy = gx * gx + gy * gy + b * b + hx * hx + hy * hy + f32(FLOOR**2)
    over_n = f32(1) / np.sqrt(energy)
    pattern = gx * over_n, gy * over_n, b * over_n, hx * over_n, hy * over_n
    return energy * over_n, f32(0.5) * fast_log(energy) - f32(TYPICAL_LOG_STRENGTH), pattern


@helper
def _opponents(red: Any, green: Any, blue: Any) -> tuple[Any, Any, Any]:
    """Brightness, red against green, and yellow against blue."""
    yellow = (red + green) * f32(0.5)
    return yellow, red - green, yellow - blue
