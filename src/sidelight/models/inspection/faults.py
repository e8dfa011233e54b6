"""From the cues that a whole part fails, to where the fault lies and what an operator should be told."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from sidelight.arrays import Bools
from sidelight.features.foreground.outline import aligned
from sidelight.features.local.blocks import odd_patches
from sidelight.features.local.cells import CELL
from sidelight.models.inspection.measured_part import MeasuredPart
from sidelight.models.inspection.whole import UNEVEN, Overview
from sidelight.photo import Photo, Region

HUES = {"redder": (1, 0.5), "yellower": (0, 1), "greener": (-1, 0.5), "bluer": (-0.5, -1)}
"""Their directions, as log red over green, and log yellow over blue."""
BURNT_SHARE = 0.25
"""A failed part is called over-exposed if more than this share of it is white."""
CHIP = 0.2
"""An outline that lacks more than this share cannot be fitted to a good one, so the piece gets no box."""
SOFT = 0.75
"""Where a part is foreign, this much heat in its blur is worth a mention."""
GAP = 1.0
"""A patch is called a gap if it is this much darker, lighter or smoother than the rest, in log units."""
_PATCHES = {
    "darker": "darker than the rest",
    "lighter": "lighter than the rest",
    "smoother": "smoother than the rest",
    "rougher": "rougher than the rest",
    "tinted": "of another colour than the rest",
}


class Fault(NamedTuple):
    """Something that is wrong with the part as a whole."""

    reason: str
    heat: float
    cells: Bools
    box: Region | None = None
    area: int = 0
    """Of a piece that the outline lacks or has gained, in the surface's pixels."""


def uneven(surface: MeasuredPart, heat: Mapping[str, float]) -> Iterator[Fault]:
    """If the part is uneven, the patches that may be to blame: the likelier first."""
    if heat[cue := max(UNEVEN, key=heat.__getitem__)] <= 1:
        return
    even = surface.evenness
    is_gap = max(even.darker, even.lighter, even.smoother * (heat["smoother"] > 1)) > GAP
    for word, cells in odd_patches(surface.cells, cue if cue in _PATCHES else "darker"):
        share = cells.sum() / np.count_nonzero(surface.cells.sums[0])
        words = "missing or covered" if is_gap and word != "rougher" else _PATCHES[word]
        yield Fault(f"{share:.0%} of the part is {words}", heat[cue], cells)


def all_over(surface: MeasuredPart, part: Overview, good: Overview, heat: Mapping[str, float]) -> Iterator[Fault]:
    """Those of a part that is of its product."""
    everywhere = surface.scales[0].cells
    if heat["blur"] > 1:
        yield Fault("out of focus", heat["blur"], everywhere)
    elif heat["faded"] > 1:
        yield Fault("its print is missing or faint", heat["faded"], everywhere)
    elif heat["misplaced"] > 1:
        yield Fault("its print is out of place, or partly missing", heat["misplaced"], everywhere)
    short = max(heat["shorter"], heat["narrower"])
    if max(short, heat["shape"]) <= 1:
        return
    lost = 1 - part.areas[0] / np.median(good.areas)
    if short > 1 and surface.outline.pieces > 1:
        yield Fault(f"broken into {surface.outline.pieces} pieces", short, everywhere)
    elif heat["shape"] > 1 and (short <= 1 or lost < CHIP):
        yield _misshapen(surface, good, max(short, heat["shape"]))
    elif lost > 0:
        yield Fault(f"{lost:.0%} of the part is missing", max(short, heat["shape"]), everywhere)
    else:
        yield Fault("of other proportions than good parts", short, everywhere)


def burnt_out(photo: Photo) -> str | None:
    """A remark on a part that is largely white in its photo, which may be why it failed."""
    step = 1 + min(photo.shape) // 64
    white = (photo.channels[::step, ::step] == photo.white).any(axis=2)
    if photo.mask is not None:
        white = white[photo.mask[::step, ::step]]
    share = white.sum() / max(1, white.size)
    return f"{share:.0%} of it is over-exposed" if share > BURNT_SHARE else None


def foreignness(heat: Mapping[str, float]) -> float:
    """The heat of the cues that tell one product from another."""
    return max(heat["structure"], heat["colour"], heat["larger"])


def difference(part: Overview, good: Overview, heat: Mapping[str, float]) -> str:
    """How a foreign part differs from the good ones, in words that lead up to their name."""
    if heat["colour"] > max(1, heat["structure"]):
        return f"{_hue(part, good)} than"
    if heat["blur"] > SOFT:
        return "out of focus, or a smoother surface than"
    if heat["faded"] > 1:
        return "its print is missing or faint, or its surface is unlike"
    return "its surface as a whole is unlike" if heat["structure"] > 1 else "larger than"


def _hue(part: Overview, good: Overview) -> str:
    usual, own = good.colour[np.linalg.norm(good.colour - part.colour, axis=1).argmin()], part.colour[0]
    if own @ usual > 0 and (own - usual) @ usual < -0.9 * np.linalg.norm(own - usual) * np.linalg.norm(usual):
        return "paler"
    return max(HUES, key=lambda hue: (own - usual) @ HUES[hue] / np.hypot(*HUES[hue]))


def _misshapen(surface: MeasuredPart, good: Overview, heat: float) -> Fault:
    outline = surface.outline
    fitted = aligned(good.profile, outline.profile)
    wanted = fitted[np.abs(fitted - outline.profile).max(axis=1).argmin()]
    steps = wanted - outline.profile
    worst = np.abs(steps).argmax()
    # The rays around the worst one, for as long as they err the same way.
    runs = ndimage.label(np.roll(steps / steps[worst] > 0.2, shift := len(steps) // 2 - worst))[0]
    rays = np.roll(runs == runs[len(steps) // 2], -shift)
    points = np.hstack([outline.points(radii)[:, rays] for radii in (wanted, outline.profile)])
    last = np.subtract(surface.photo.shape, 1)
    (top, left), (bottom, right) = (
        np.clip(end, 0, last).astype(int).tolist() for end in (points.min(1), points.max(1))
    )
    cells = np.zeros_like(surface.scales[0].cells)
    cells[top // CELL : bottom // CELL + 1, left // CELL : right // CELL + 1] = True
    share = np.abs(wanted**2 - outline.profile**2)[rays].sum() / np.square(outline.profile).sum()
    reason = "a piece is missing from its edge" if steps[worst] > 0 else "something sticks out from its edge"
    box = left, top, right + 1 - left, bottom + 1 - top
    return Fault(reason, heat, cells, box, min(int(share * surface.photo.area), box[2] * box[3]))
