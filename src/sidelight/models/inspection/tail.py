"""How high the worst window of a good photo may go: the limit, from a few good photos and a false-alarm rate.

The largest score of n photos is no limit, since the next photo beats it once in n + 1. So the log of each photo's peak
is taken as Gaussian, with a prior on its variance, and the limit is a quantile of Student's predictive distribution.
That widens by itself when the photos are few. A peak also grows with the log of the area searched.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from sidelight.arrays import Floats

PRIOR_PHOTOS = 4
"""The prior on the variance counts as much as this many photos."""
MOST_FREEDOM = 8
"""The t keeps tails this heavy however many photos there are, since the peaks of real parts are not quite Gaussian."""
BANDS = 8
"""A photo is cut into this many parts, to see how the peak of the whole exceeds theirs."""


@dataclass(frozen=True)
class Tail:
    """The peaks of several channels of log evidence, in photos that were held out."""

    mean: Floats
    """(channels,), for a photo of one window."""
    growth: Floats
    """(channels,): how much a peak rises with the log of the number of windows."""
    deviation: Floats
    """(channels,): the scale of the predictive distribution."""
    photos: int

    def __post_init__(self) -> None:
        if self.photos < 1 or (self.deviation <= 0).any():
            raise ValueError("a limit rests on no photos")

    @classmethod
    def fit(cls, evidence: Sequence[Floats], windows: Sequence[int], prior: Floats) -> "Tail":
        """From each photo's (channels, n) evidence in reading order, which stands for that many `windows`.

        `prior` is the standard deviation of each channel's peak, as expected before any photo is seen.
        """
        peaks = np.array([photo.max(axis=1) for photo in evidence])
        bands = [
            np.mean([band.max(axis=1) for band in np.array_split(photo, min(BANDS, photo.shape[1]), axis=1)], axis=0)
            for photo in evidence
        ]
        growth = np.median(peaks - bands, axis=0) / np.log(BANDS)
        return replace(cls.of_peaks(peaks - growth * np.log(windows)[:, None], prior), growth=growth)

    @classmethod
    def of_peaks(cls, peaks: Floats, prior: Floats) -> "Tail":
        """From (photos, channels) values that do not grow with the area."""
        count = len(peaks)
        return cls(peaks.mean(axis=0), np.zeros_like(prior), _deviation(peaks.var(axis=0), prior, count), count)

    def limits(self, windows: int, chance: float) -> Floats:
        """(channels,): what a good photo of this many windows exceeds with this chance, in each channel."""
        quantile = -stdtrit(min(PRIOR_PHOTOS + self.photos - 1, MOST_FREEDOM), chance)
        return np.asarray(self.mean + self.growth * np.log(windows) + quantile * self.deviation, np.float32)


def oddness(peaks: Floats, prior: Floats) -> Floats:
    """How many deviations each of (photos, channels) `peaks` lies over the rest, in its worst channel that is not NaN.

    It rests on medians, so a few strays cannot hide one another.
    """
    over = peaks - np.median(peaks, axis=0)
    variance = np.square(1.48 * np.median(np.abs(over), axis=0))
    return np.asarray(np.fmax.reduce(over / _deviation(variance, prior, len(peaks)), axis=1))


def _deviation(variance: Floats, prior: Floats, count: int) -> Floats:
    pooled = (PRIOR_PHOTOS * prior**2 + count * variance) / (PRIOR_PHOTOS + count - 1)
    return np.asarray(np.sqrt(pooled * (1 + 1 / count)))
