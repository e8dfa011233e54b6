"""What the good photos show about the part as a whole: its surface, colour, focus, evenness, print and outline.

Each cue is one number that is high for a bad part. Its limit is the tail of the good photos' own values, as a window's
is. But those photos may all share one light, so the limit is never under the drift that another one brings on renders.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import as_file, files
from typing import NamedTuple

import numpy as np

from sidelight.arrays import Floats, unit
from sidelight.features.foreground.outline import DIRECTIONS, Outline, aligned
from sidelight.features.local.blocks import Evenness
from sidelight.features.scales import LEVELS
from sidelight.features.signature.head import WEIGHTS_VERSION, Head, shipped_parameters
from sidelight.features.statistics import NAMES, at_levels, positions
from sidelight.io.archive import read_archive
from sidelight.models.inspection.tail import Tail, oddness

STATISTICS = at_levels(NAMES, range(LEVELS))
"""A model keeps these and not the signature, whose weights may change from release to release."""
UNEVEN = ("darker", "lighter", "smoother", "rougher", "tinted", "step", "split")
AMOUNTS = (*UNEVEN, "faded", "blur", "shorter", "narrower", "larger")
"""These cues are measured on the part alone."""
DISTANCES = ("misplaced", "colour", "structure", "shape")
"""These are its distance from the nearest good part, so a product may come in several colours or shapes."""
CUES = AMOUNTS + DISTANCES
CUE_SHARE = 0.1
"""The share of the false alarms that each cue may use."""
DRIFT_SHARE, KEEN_SHARES = 0.25, {"blur": 0.5, "faded": 1.5, "colour": 1.5, "structure": 2.5}
"""The same under a light that no good photo shows. Some get more, as faults lie close to what the light does."""
ENOUGH_PHOTOS, ENOUGH_AREA = 12, 176**2
"""Fewer photos, or less of a part than they and the renders show, leave more doubt, and get only part of the shares."""
LEAST_FALSE_ALARMS = 0.005
"""A lower rate would let any surface pass, so it applies to the windows alone."""
PLACED_PHOTOS, PLACED_RANGE = 3, 0.15
"""Print has a place of its own if so many good photos show it, within this range of distances from the middle."""
CHANCES = np.geomspace(0.001, 0.5, 28)
"""Drift is tabulated at these chances of being exceeded."""
UNKNOWN_COLOUR = 2.0
"""A colour that cannot be compared counts as about its limit, so that a grey product gains no advantage."""
OUTLINE = 2 + DIRECTIONS
"""An outline is kept as its size, then its profile."""

_TELLING = [CUES.index(cue) for cue in ("colour", "structure")]
_COLOUR = positions(["mean_r@0", "mean_y@0"])
_FINE, _COARSE = (positions(at_levels(["energy", "blob_energy", "grain_energy"], [level])) for level in (1, 3))
"""Each three add up to the log energy in a level's finest band. That of level 0 is mostly the sensor's noise."""


class Priors(NamedTuple):
    """For each of `CUES`, as `python -m training inspector` fits them on renders."""

    mean: Floats
    """Of a distance between two pieces; 0 for an amount."""
    deviation: Floats
    """Between pieces under one light."""
    drift: Floats
    """(CUES, CHANCES): what another light, exposure and turn add to an amount, or make of a distance."""


class Overview(NamedTuple):
    """Some parts, each as a whole. The first axis runs over them, and what is not known is NaN."""

    amounts: Floats
    ink_offset: Floats
    colour: Floats
    signature: Floats
    profile: Floats

    @classmethod
    def of(cls, statistics: Floats, has_colour: bool, evenness: Floats | None, outlines: Floats | None) -> "Overview":
        """From a row of each array for each part."""
        unknown = np.full((len(statistics), OUTLINE), np.nan, np.float32)
        even = Evenness(*(unknown[:, : len(Evenness._fields)] if evenness is None else evenness).T)
        blur = (statistics[:, _COARSE] - statistics[:, _FINE]).sum(axis=1) / 2
        head, outlines = _head(), unknown if outlines is None else outlines
        # A sheen dims print and a low light roughens the surface, but print that is missing loses on both counts.
        faded = -(even.ink + even.prominence) / 2
        # The weakest channel of a vivid colour swings with any sheen, so the colours are drawn into a unit disc.
        colour = statistics[:, _COLOUR] if has_colour else unknown[:, :2]
        length, width = outlines[:, :2].T
        return cls(
            np.array([*even[: len(UNEVEN)], faded, blur, -length, -width, length + width]).T,
            np.reshape(even.ink_offset, (-1, 1)),
            colour / np.sqrt(1 + np.square(colour).sum(axis=1, keepdims=True)),
            unit(head.vectors(statistics, False) * head.any_way),
            outlines[:, 2:],
        )

    @property
    def areas(self) -> Floats:
        """Those of the rectangles that have the parts' moments."""
        return np.asarray(np.exp(self.amounts[:, AMOUNTS.index("larger")]))

    def select(self, parts: list[int]) -> "Overview":
        return Overview(*(rows[parts] for rows in self))

    def distances(self, part: "Overview") -> Floats:
        """(DISTANCES, parts): how far each of these is from one other."""
        lengths = [np.linalg.norm(own - other, axis=1) for own, other in zip(self[1:-1], part[1:-1], strict=True)]
        if np.isnan(self.profile[0, 0] + part.profile[0, 0]):
            return np.array([*lengths, self.profile[:, 0] * np.nan])
        return np.array([*lengths, np.abs(aligned(self.profile, part.profile[0]) - part.profile).max(axis=1)])


@dataclass(frozen=True)
class GoodWholes:
    """The limit on each cue, for one product."""

    parts: Overview
    priors: Priors
    area: float = ENOUGH_AREA
    """Of a typical good part."""

    def values(self, part: Overview) -> Floats:
        """Of each of `CUES`, for one part."""
        return np.concatenate([part.amounts[0], self.parts.distances(part).min(axis=1)])

    def heat(self, part: Overview, false_alarms: float, area: float, seen: float = 1) -> dict[str, float]:
        """Each cue of one part, on a scale from 0 for a usual good part to 1 at the limit. 0 if it is not known.

        Where defects let only a share of its `area` be `seen`, its structure is that much less certain.
        """
        values = self.values(part)
        values[CUES.index("structure")] *= np.sqrt(seen)
        if len(self.parts.ink_offset) < PLACED_PHOTOS or np.ptp(self.parts.ink_offset) > PLACED_RANGE:
            values[CUES.index("misplaced")] = np.nan
        heat = (values - self.tail.mean) / self.margins(false_alarms, area)
        return dict(zip(CUES, np.fmax(heat, 0).tolist(), strict=True))

    def distance(self, part: Overview) -> float:
        """From the good parts, in surface and in colour: squared, in units that are the same for every product."""
        steps = self.values(part) / _drift(self.priors, np.full(len(CUES), 0.05))
        return float(np.square(np.nan_to_num(steps[_TELLING], nan=UNKNOWN_COLOUR)).sum())

    def margins(self, false_alarms: float, area: float = np.inf) -> Floats:
        """How far over its mean each cue may go. That is always further than a good part has gone."""
        false_alarms = max(false_alarms, LEAST_FALSE_ALARMS)
        limits = self.tail.limits(1, CUE_SHARE * false_alarms)
        shares = np.array([KEEN_SHARES.get(cue, DRIFT_SHARE) for cue in CUES])
        shares *= (min(1, self.tail.photos / ENOUGH_PHOTOS) * min(1, area / min(self.area, ENOUGH_AREA))) ** 1.5
        limits = np.maximum(limits, self.origins + _drift(self.priors, shares * false_alarms))
        own = np.s_[: len(AMOUNTS)]
        limits[own] = np.maximum(limits[own], self.parts.amounts.max(axis=0) + self.priors.deviation[own])
        return np.asarray(limits - self.tail.mean)

    def oddness(self) -> Floats:
        """Of each good part, by its oddest cue."""
        return oddness(self.held_out, self.priors.deviation)

    @cached_property
    def tail(self) -> Tail:
        return Tail.of_peaks(self.held_out, self.priors.deviation)

    @cached_property
    def held_out(self) -> Floats:
        """(parts, CUES), of each good part against the others."""
        count = len(self.parts.amounts)
        distances = np.array([self.parts.distances(self.parts.select([part])) for part in range(count)])
        distances[range(count), :, range(count)] += np.inf
        nearest = distances.min(axis=2)
        return np.hstack([self.parts.amounts, np.where(np.isinf(nearest), self.priors.mean[len(AMOUNTS) :], nearest)])

    @property
    def origins(self) -> Floats:
        """What each cue's drift is measured from."""
        return np.where(np.arange(len(CUES)) < len(AMOUNTS), self.tail.mean, 0)


def outline_row(outline: Outline) -> Floats:
    return np.concatenate([outline.size, outline.profile])


def _drift(priors: Priors, chances: Floats) -> Floats:
    return np.array([np.interp(chance, CHANCES, row) for chance, row in zip(chances, priors.drift, strict=True)])


@cache
def shipped_priors(printed: bool) -> Priors:
    """The light changes how far print stands out, so printed parts have their own. Others have NaN for its cues."""
    with as_file(files(__package__) / "priors.npz") as path:
        tables = read_archive(path, "weights", WEIGHTS_VERSION)[2]
    return Priors(*(tables[name][int(printed)] for name in Priors._fields))


@cache
def _head() -> Head:
    return Head.of(shipped_parameters("signature"))
