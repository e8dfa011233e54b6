"""Sends rays in from a photo's frame. Each goes on for as long as it stays on a plain background.

A pixel's contrast is its distance from the background's colour, in the channel where that is largest. On the
background it is only noise. On a sample it is large, whether the sample is darker, of another hue, or merely rough.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from sidelight.arrays import Floats, Ints, Pixels
from sidelight.features.jet.arithmetic import Pointer, address, least, most
from sidelight.runtime.jit import helper, kernel, routine

DISTINCT = 4.0
"""A sample's contrast is at least this many times the background's noise."""
CAMERA_NOISE = 0.015
"""Noise over this share of the brightness is a grain of the background's own, which may be part of the surface."""
DISTINCT_FROM_GRAIN = 18.0
"""A sample must then dwarf it."""
ROUNDING = 0.6
"""The least noise of a photo in whole levels. Without it, the last levels before black would stand out."""
TAPS = 16
"""The noise at a corner is read from this many pixels, along the first twelfth of a side."""
PROBES = 11
"""The photo's contrast is read from this many pixels squared."""
MEMORY = 8
"""A ray expects the mean colour of about this many last steps, since a background may be unevenly lit."""
TOLERANCE = 1 / 4
"""Less than this share of the sample's contrast is still background: a soft shadow, or the bleeding of a JPEG."""
PATIENCE = 3
"""A ray passes over this many steps of dust, or of JPEG's ringing."""
EDGE, RIM = 2, 6
"""A sharp edge is spread over this many steps, and the sample's contrast is read from this many after it."""


Colour = tuple[float, float, float]
BLACK = 0.0, 0.0, 0.0


class _Line(NamedTuple):
    """Evenly spaced pixels, in a photo whose last channel is `last`."""

    start: Pointer
    step: int
    last: int


def cast_rays(
    channels: Pixels, rays: int, stride: int, rounding: float, expected: bool = False
) -> tuple[bool, Ints, Floats, Colour, float]:
    """Cast `rays` from each side of (H, W, 1 or 3), in steps of `stride` pixels.

    A background that is `expected` may have a grain of its own, as a belt has.

    Returns:
        Whether most rays leave a plain background at a sharp edge. For each ray from the top, bottom, left and right,
        (4, rays): the steps that it takes, and the contrast of the rim that it meets, or -1. The background's colour.
        The contrast that ends a ray.
    """
    depths, rims, corners = np.zeros((4, rays), np.int64), np.empty((4, rays)), np.empty((4, 2, 4))
    rims.fill(-1)
    clear, background, tolerance = _cast(
        channels, _sides(*channels.shape), stride, rounding, 1.0 if expected else CAMERA_NOISE, corners, depths, rims
    )
    has_edge = clear >= 0 and 2 * np.count_nonzero(rims > clear) > np.count_nonzero(rims >= 0)
    return bool(has_edge), depths, rims, background, tolerance


@lru_cache(maxsize=16)
def _sides(height: int, width: int, count: int) -> Ints:
    """Top, bottom, left and right, in samples: its start; a step along it, and how many; the same inwards."""
    row = width * count
    return np.array(
        [
            (0, count, width, row, height),
            ((height - 1) * row, count, width, -row, height),
            (0, row, height, count, width),
            (row - count, row, height, -count, width),
        ]
    )


@kernel
def _cast(
    channels: Pixels,
    sides: Ints,
    stride: int,
    rounding: float,
    grain: float,
    corners: Floats,
    depths: Ints,
    rims: Floats,
) -> tuple[float, Colour, float]:
    """Fill the last three. Gives the least contrast of a clear rim, or -1; the background; and what ends a ray."""
    (height, width, count), rays = channels.shape, depths.shape[1]
    plainest = address(corners, 0)
    for corner in range(8):
        side, reading = address(sides, 5 * (corner >> 1)), address(corners, 4 * corner)
        _read_corner(_from_corner(channels, side, corner & 1, most(1, side[2] // (12 * TAPS))), reading)
        if reading[3] < plainest[3]:
            plainest = reading
    background, noise = (plainest[0], plainest[1], plainest[2]), most(plainest[3], rounding)
    contrast, brightness = _probe(_Line(address(channels, 0), count, count - 1), height, width, background)
    tolerance = most(DISTINCT * noise / 2, TOLERANCE * contrast)
    if contrast <= _clear_step(noise, grain * brightness):
        return -1.0, background, tolerance

    total, steps, started = 0.0, 0, 0
    for number in range(4):
        side, first, last = address(sides, 5 * number), 0, 0
        length = side[2]
        # Rays start where the frame itself is background: as far along it as a ray gets from each plain corner.
        for end in range(2):
            reading, crossed = address(corners, 8 * number + 4 * end), 0
            if reading[3] < tolerance / 2 and _apart((reading[0], reading[1], reading[2]), background) < 2 * tolerance:
                crossed, noise, _ = _ray(_from_corner(channels, side, end, stride), (length - 1) // stride, tolerance)
                total, steps = total + noise, steps + crossed
            first, last = last, crossed * stride
        own_depths, own_rims = address(depths, number * rays), address(rims, number * rays)
        for ray in range(rays):
            place = (2 * ray + 1) * length // (2 * rays)
            if place < first or place >= length - last:
                inwards = _Line(address(channels, side[0] + place * side[1]), stride * side[3], count - 1)
                own_depths[ray], noise, own_rims[ray] = _ray(inwards, (side[4] - 1) // stride, tolerance)
                total, steps, started = total + noise, steps + own_depths[ray], started + 1
    # The less of the frame is plain, the likelier that is chance, and the clearer the edge has to be.
    doubt = np.sqrt(4 * rays / most(started, 1))
    return _clear_step(most(total / most(steps, 1), rounding), grain * brightness) * doubt, background, tolerance


@helper
def _clear_step(noise: float, grain: float) -> float:
    """The least contrast that sets a sample apart from a background with so much noise, plain if under `grain`."""
    return noise * (DISTINCT if noise < grain else DISTINCT_FROM_GRAIN)


@routine
def _ray(line: _Line, end: int, tolerance: float) -> tuple[int, float, float]:
    """A cumulative sum (CUSUM) finds where the contrast begins to exceed `tolerance` for good, by step `end`.

    Gives the steps on the background, the sum of their contrasts, and the rim's contrast, or -1 if there is no rim.
    """
    expected, crossed, noise, excess = _colour(line, 0), 1, 0.0, 0.0
    for step in range(1, end + 1):
        seen = _colour(line, step)
        contrast = _apart(seen, expected)
        excess = most(0.0, excess + least(contrast - tolerance, tolerance))
        if excess > PATIENCE * tolerance:
            rim = 0.0
            for beyond in range(crossed + EDGE, crossed + EDGE + RIM):
                rim += _apart(_colour(line, least(beyond, end)), expected) / RIM
            return crossed, noise, rim
        if excess == 0:
            crossed, noise, expected = step + 1, noise + contrast, _towards(expected, seen, 1 / MEMORY)
    return end + 1, noise, -1.0


@routine
def _read_corner(line: _Line, reading: Pointer) -> None:
    """Write the mean red, green and blue at the start of a line, and then the noise."""
    mean, noise = (0.0, 0.0, 0.0), 0.0
    for tap in range(TAPS):
        mean = _towards(mean, _colour(line, tap), 1 / (tap + 1))
    for tap in range(TAPS):
        noise += _apart(_colour(line, tap), mean) / TAPS
    reading[0], reading[1], reading[2] = mean
    reading[3] = noise


@routine
def _probe(pixels: _Line, height: int, width: int, background: Colour) -> tuple[float, float]:
    """The sample's contrast, and its brightness or the background's if that is more.

    Each probe is weighted by its own contrast, so that those on the background hardly count.
    """
    total, squares, light = 1e-30, 0.0, 0.0
    for i in range(1, 2 * PROBES, 2):
        for j in range(1, 2 * PROBES, 2):
            seen = _colour(pixels, height * i // (2 * PROBES) * width + width * j // (2 * PROBES))
            contrast = _apart(seen, background)
            total, squares, light = (
                total + contrast,
                squares + contrast * contrast,
                light + contrast * _apart(seen, BLACK),
            )
    return squares / total, most(light / total, _apart(background, BLACK))


@helper
def _from_corner(channels: Pixels, side: Pointer, end: int, spacing: int) -> _Line:
    """Along a side, from its start or from its end."""
    start = address(channels, side[0] + end * (side[2] - 1) * side[1])
    return _Line(start, (1 - 2 * end) * spacing * side[1], channels.shape[2] - 1)


@helper
def _colour(line: _Line, place: int) -> Any:
    """Red, green and blue; or grey, three times."""
    pixel = address(line.start, place * line.step)
    return np.float64(pixel[0]), np.float64(pixel[line.last >> 1]), np.float64(pixel[line.last])


@helper
def _apart(first: Colour, second: Colour) -> Any:
    return most(most(abs(first[0] - second[0]), abs(first[1] - second[1])), abs(first[2] - second[2]))


@helper
def _towards(old: Colour, new: Colour, share: float) -> Colour:
    return old[0] + share * (new[0] - old[0]), old[1] + share * (new[1] - old[1]), old[2] + share * (new[2] - old[2])
