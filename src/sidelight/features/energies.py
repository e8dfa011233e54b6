"""Filter energies: the variance of each filter's output, for a whole bank from one FFT.

By Parseval's theorem that variance is the power spectrum weighted by the filter's power gain.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import fft

from sidelight.arrays import Bools, Floats, Ints, Pixels
from sidelight.errors import NoTextureError, OptionError, TooSmallError
from sidelight.features.filters import Gabor, filter_names, parse_filter
from sidelight.features.planes import grey_plane
from sidelight.features.sample import require_size
from sidelight.jit import kernel
from sidelight.photo import Photo

FADE_SHARE = 1 / 8
"""How much of each side fades out at either end: three periods of an F25 filter, too slow a change for it to see."""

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
        if self.width < 1:
            raise OptionError(f"the width of a filter bank must be positive, not {self.width}")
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


def prepare_plane(photo: Photo, *, normalise: bool) -> tuple[Floats, float]:
    """The image that the filters are convolved with, as a float32 array and a factor to multiply it by.

    It is the brightness less its mean, faded out towards the borders and the mask's edge, so that a ramp does not wrap
    round into a step. Zeros then pad it to a size that the FFT is fast at. The factor makes up for the fade and the
    padding, and sets the unit: the mean brightness if `normalise`, else full scale.
    """
    brightness = grey_plane(photo) if photo.has_colour else photo.pixels
    feather = None if photo.mask is None else _feather(photo.mask)
    plane = np.empty([fft.next_fast_len(side, real=True) for side in photo.shape], np.float32)
    mean, area = _centre_and_fade(brightness, *map(_fade, photo.shape), feather, plane)
    if normalise and mean <= 0:
        raise NoTextureError("the mean brightness is not above zero, so exposure cannot be divided out")
    full_scale = 1 if photo.pixels.dtype.kind == "f" else np.iinfo(photo.pixels.dtype).max
    return plane, float(np.sqrt(plane.size / area)) / (mean if normalise else full_scale)


@kernel
def _centre_and_fade(
    brightness: Pixels, down: Floats, along: Floats, feather: Floats | None, plane: Floats
) -> tuple[float, float]:
    """Fill `plane`, and give the weighted mean and the sum of squared weights."""
    height, width = brightness.shape
    total, weights, area = 0.0, 0.0, 0.0
    for y in range(height):
        row_total = row_weights = row_area = np.float32(0)
        for x in range(width):
            weight = along[x] if feather is None else along[x] * feather[y, x]
            row_total += weight * np.float32(brightness[y, x])
            row_weights += weight
            row_area += weight * weight
        total += down[y] * row_total
        weights += down[y] * row_weights
        area += down[y] * down[y] * row_area
    mean = np.float32(total / weights)
    for y in range(height):
        fade = down[y]
        for x in range(width):
            weight = along[x] if feather is None else along[x] * feather[y, x]
            plane[y, x] = fade * weight * (np.float32(brightness[y, x]) - mean)
    plane[:, width:] = 0
    plane[height:] = 0
    return float(mean), area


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


@lru_cache(maxsize=64)
def _fade(length: int) -> Floats:
    """A Tukey window."""
    position = (np.arange(length) + 0.5) / length
    rise = np.minimum(np.minimum(position, 1 - position) / FADE_SHARE, 1)
    return np.asarray(np.sin(np.pi / 2 * rise) ** 2, np.float32)


def _feather(mask: Bools) -> Floats:
    """Weights that rise smoothly from about zero at the mask's edge."""
    from scipy.ndimage import uniform_filter  # Slow to import, and only masked photos need it.

    cover = uniform_filter(mask.astype(np.float32), size=max(3, round(FADE_SHARE * min(mask.shape))))
    # Half of the window is on the surface at a straight edge; the high power takes that near zero.
    return np.asarray(mask * np.square(np.square(cover * cover)))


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
