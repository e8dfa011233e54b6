"""The planes of each pyramid level: a photo's brightness and colours, halved in place from one level to the next."""

from typing import Any

from sidelight.arrays import Floats, Pixels
from sidelight.features.jet.arithmetic import Pointer, address, f32, least, mirror, most
from sidelight.photo import LUMA
from sidelight.runtime.jit import helper, kernel, routine


@kernel
def split(channels: Pixels, brightness: Floats, colours: Floats, spare: Floats) -> None:
    """Fill `brightness`, (H, W), and for a colour photo `colours`: red, green and blue at half that resolution."""
    height, width, count = channels.shape
    pair, half_width, apart = address(spare, 0), colours.shape[2], colours.size // 3
    for row in range(height):
        line = address(channels, row * width * count)
        to_grey(line, width, count, address(brightness, row * width))
        if count == 3 and row & 1 == 0:
            below = address(line, 3 * width * (row + 1 < height))
            for x in range(3 * width):
                pair[x] = (f32(line[x]) + f32(below[x])) * f32(0.25)
            end = address(pair, 3 * width)
            end[0], end[1], end[2] = end[-3], end[-2], end[-1]
            reds = address(colours, (row >> 1) * half_width)
            _deal(pair, half_width, reds, address(reds, apart), address(reds, 2 * apart))


@routine
def to_grey(line: Pointer, width: int, count: int, grey: Pointer) -> None:
    """One row of pixels, each of `count` samples."""
    if count == 1:
        for x in range(width):
            grey[x] = line[x]
    else:
        for x in range(width):
            red, green, blue = f32(line[3 * x]), f32(line[3 * x + 1]), f32(line[3 * x + 2])
            grey[x] = f32(LUMA[0]) * red + f32(LUMA[1]) * green + f32(LUMA[2]) * blue


@routine
def _deal(pixels: Pointer, pairs: int, reds: Pointer, greens: Pointer, blues: Pointer) -> None:
    for x in range(pairs):
        at = address(pixels, 6 * x)
        reds[x], greens[x], blues[x] = at[0] + at[3], at[1] + at[4], at[2] + at[5]


@routine
def fill_masked(plane: Pointer, coverage: Pointer, is_masked: bool, height: int, width: int) -> Any:
    """The mean of the surface. Masked pixels are set to it, so that the mask's edge makes no step."""
    total, weight = 0.0, 0.0
    for row in range(height):
        line_total, line_weight = f32(0), f32(0)
        for at in range(row * width, (row + 1) * width):
            covered = f32(coverage[at] == f32(1)) if is_masked else f32(1)
            line_total += covered * abs(plane[at])
            line_weight += covered
        total, weight = total + line_total, weight + line_weight
    mean = f32(most(total / most(weight, 1.0), 1e-30))
    for at in range(height * width * is_masked):
        plane[at] = plane[at] if coverage[at] == f32(1) else mean
    return mean


@routine
def halve(
    plane: Pointer, stride: int, height: int, width: int, half: Pointer, half_stride: int, spare: Pointer
) -> None:
    """The next level, which may be written over this one. The even kernel, (1 3 3 1) / 8, keeps cells aligned."""
    blend = address(spare, 1)
    for row in range((height + 1) >> 1):
        a, b = address(plane, most(2 * row - 1, 0) * stride), address(plane, 2 * row * stride)
        c, d = (
            address(plane, least(2 * row + 1, height - 1) * stride),
            address(plane, least(2 * row + 2, height - 1) * stride),
        )
        for x in range(width):
            blend[x] = _taps(a[x], b[x], c[x], d[x])
        blend[-1], blend[width], blend[width + 1] = blend[0], blend[width - 1], blend[width - 1]
        out = address(half, row * half_stride)
        for x in range((width + 1) >> 1):
            out[x] = _taps(blend[2 * x - 1], blend[2 * x], blend[2 * x + 1], blend[2 * x + 2])


@helper
def _taps(a: Any, b: Any, c: Any, d: Any) -> Any:
    return (a + d) * f32(1 / 8) + (b + c) * f32(3 / 8)


@routine
def mirror_ends(line: Pointer, width: int, before: int, length: int) -> None:
    """Carry a row on as its mirror image: for `before` values to its left, and up to `length` on its right."""
    for x in range(-before, 0):
        line[x] = line[mirror(x, width)]
    for x in range(width, length):
        line[x] = line[mirror(x, width)]
