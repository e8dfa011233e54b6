"""Filter energies: the variance of each filter's output, for a whole bank from one FFT.

By Parseval's theorem that variance is the power spectrum weighted by the filter's power gain.

Source: Penirschke, Chantler and Petrou, "Illuminant Rotation Invariant Classification of 3D Surface Textures using
Lissajous's Ellipses".
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import fft

from sidelight.arrays import Floats, Ints
from sidelight.errors import OptionError, TooSmallError
from sidelight.features.foreground.sample import require_size
from sidelight.features.papers.filters import Gabor, filter_names, parse_filter
from sidelight.features.papers.windowing import prepare_plane
from sidelight.photo import Photo
from sidelight.runtime.jit import kernel

SMALLEST_SIDE = 16

# Gains below this are under the rounding of a float32 FFT. Dropping them saves work, and avoids slow denormals.
_NEGLIGIBLE_GAIN = 1e-12


@dataclass(frozen=True)
class FilterBank:
    """Named filters, fixed in cycles per pixel, so that a crop meets the same filters as the whole photo."""

    names: tuple[str, ...]
    width: int
    """The image width, in pixels, that "cycles per image width" refers to."""
    normalise: bool = True
    """Whether energies are divided by the squared mean brightness, so that exposure cancels."""

    def __post_init__(self) -> None:
        if not 0 < self.width < 2**31:
            raise OptionError("the width of a filter bank must be that of an image")
        filter_names(self.names)

    def energies(self, photo: Photo) -> Floats:
        """The output variance of each filter on the photo's brightness, (n_filters,)."""
        self._check_size(photo)
        image, scale = prepare_plane(photo, normalise=self.normalise)
        spectrum = fft.rfft2(image)
        spectrum[0, 0] = 0  # A variance leaves out the mean.
        down, along, owners = _half_spectrum_gains(self, image.shape)
        terms = np.zeros(len(owners))
        _weigh_power(spectrum.view(np.float32), down, along, np.empty(along.shape[1], np.float32), terms)
        return np.bincount(owners, terms) * (scale / image.size) ** 2

    def _check_size(self, photo: Photo) -> None:
        require_size(photo, SMALLEST_SIDE, "measuring filter energies")
        for name in self.names:
            if not isinstance(gabor := parse_filter(name), Gabor):
                continue
            if self.width <= 2 * gabor.cycles:
                raise TooSmallError(f"{name} needs photos over {2 * gabor.cycles:g} pixels wide, not {self.width}")
            if max(photo.shape) < (period := self.width / gabor.cycles):
                raise TooSmallError(f"{name} needs a photo of at least one period, {np.ceil(period):g} pixels")


@kernel
def _weigh_power(spectrum: Floats, down: Floats, along: Floats, power: Floats, terms: Floats) -> None:
    """Add up power × down × along for each term. `spectrum` holds real and imaginary parts side by side."""
    for y in range(len(spectrum)):
        row = spectrum[y]
        for x in range(len(power)):
            power[x] = row[2 * x] * row[2 * x] + row[2 * x + 1] * row[2 * x + 1]
        for term in range(len(terms)):
            if down[term, y] > 0:  # Most rows lie outside a Gabor filter's band.
                total = np.float32(0)
                for x in range(len(power)):
                    total += power[x] * along[term, x]
                terms[term] += down[term, y] * total


@lru_cache(maxsize=16)
def _half_spectrum_gains(bank: FilterBank, shape: tuple[int, int]) -> tuple[Floats, Floats, Ints]:
    """Each term's gains down and along a real FFT's output, and the filter that it belongs to."""
    down, along = fft.fftfreq(shape[0]), fft.rfftfreq(shape[1])
    # The half that a real FFT leaves out mirrors the other: a column counts once at +ω and once at −ω, unless it is
    # its own mirror image.
    share = np.where((along == 0) | (along == 0.5), 0.5, 1)
    terms = [
        (gain_down, share * gain_along, owner)
        for owner, name in enumerate(bank.names)
        for sign in (1, -1)
        for gain_down, gain_along in parse_filter(name).power_gain(sign * down, sign * along, bank.width)
    ]
    gains_down, gains_along, owners = map(np.array, zip(*terms, strict=True))
    for gains in (gains_down, gains_along):
        gains[gains < _NEGLIGIBLE_GAIN] = 0
    return gains_down, gains_along.astype(np.float32), owners
