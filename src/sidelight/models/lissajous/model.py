"""As the tilt turns, a surface's filter energies trace an ellipse, and a photo lies on that of its class.

Penirschke, Chantler and Petrou, "Illuminant Rotation Invariant Classification of 3D Surface Textures using Lissajous's
Ellipses". docs/papers.md lists where this departs from it.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from sidelight.arrays import Bools, Floats
from sidelight.batch import apply
from sidelight.features.papers.energies import FilterBank
from sidelight.features.papers.filters import Filters, filter_names
from sidelight.io.images import ImageLike
from sidelight.models.identity.calibrator import shipped_calibrator
from sidelight.models.identity.observation import Observation
from sidelight.models.identity.reasons import reason
from sidelight.models.identity.recogniser import Recogniser
from sidelight.models.labels import Labels
from sidelight.models.lissajous.ellipses import TILT_PERIOD, Ellipses
from sidelight.models.results import STRICTNESS, Identification, check_strictness
from sidelight.photo import Photo

KNOWN_DEVIATIONS = 4.0
"""Where there is no recogniser: how far a known photo may lie from its ellipse, as an RMS over the filters."""


@dataclass(frozen=True)
class KeptPhotos:
    """What the model keeps of its training photos. A few energies cannot tell a stranger, so a recogniser does."""

    recogniser: Recogniser
    energies: Floats
    """(photos, filters), row for row with the recogniser's memory bank."""

    def __post_init__(self) -> None:
        if len(self.energies) != len(self.recogniser.appearance.memory):
            raise ValueError("the energies do not fit the photos")


@dataclass(frozen=True)
class LissajousModel:
    """One ellipse per class, at one slant."""

    method: ClassVar[str] = "lissajous"
    tilt_period: ClassVar[float] = TILT_PERIOD

    classes: Labels
    bank: FilterBank
    ellipses: Ellipses
    directional: Bools
    """Whether the class's ellipse predicted its held-out photos. If not, each photo must show its tilt clearly."""
    photos: KeptPhotos | None = None
    """None for a model that was fitted to energies alone, as those of format 1 were."""
    strictness: float = STRICTNESS

    def __post_init__(self) -> None:
        check_strictness(self.strictness)
        widths = {self.ellipses.variance.shape[1], *([self.photos.energies.shape[1]] if self.photos else [])}
        if widths != {len(self.bank.names)}:
            raise ValueError("the ellipses do not fit the filters")

    @property
    def options(self) -> dict[str, Any]:
        return {"filters": self.bank.names, "normalise": self.bank.normalise, "strictness": self.strictness}

    def identify(self, photo: Photo) -> Identification:
        """The likeliest class and its tilt, modulo 180°. The model knows neither slant, turn nor scale."""
        return self.identify_energies(self.bank.energies(photo), Observation.of(photo) if self.photos else None)

    def identify_energies(self, energies: Floats, observation: Observation | None = None) -> Identification:
        """`identify`, for a photo that has been measured."""
        tilts, distances = self.ellipses.nearest(energies)
        probabilities = self._probabilities(distances)
        best = int(np.argmax(probabilities))
        if self.photos and observation:
            fit, why = self._recognised(self.photos.recogniser, observation, best)
        else:
            fit = shipped_calibrator("classes").probability(distances[best] / (KNOWN_DEVIATIONS**2 * len(energies)))
            why = None if fit >= self.strictness else f"far from the ellipse of {self.classes[best]}"
        tilt = float(tilts[best])
        return Identification(
            self.classes[best].item(),
            tilt=tilt if self.directional[best] or self.ellipses.is_clear(energies, best, tilt) else None,
            slant=None,
            turn=None,
            confidence=fit * float(probabilities[best]),
            known=fit >= self.strictness,
            fit=fit,
            reason=why,
        )

    def _recognised(self, recogniser: Recogniser, observation: Observation, k: int) -> tuple[float, str | None]:
        """The fit of the class that the ellipses chose; and why it is too low, if it is."""
        query, label = recogniser.query(observation), self.classes[k].item()
        novelty = recogniser.compare(query, k).novelty / recogniser.calibrator.alone
        alone = recogniser.calibrator.probability(novelty, observation.area)
        # A photo may lie within the limits of two like classes, and a few energies often choose the wrong one.
        scores = recogniser.scores(query).clip(0)
        rival = int(scores.argmax())
        fit = alone * float(scores[k] / scores[rival]) if scores[rival] else alone
        if fit >= self.strictness:
            return fit, None
        if alone >= self.strictness:
            return fit, f"more like {self.classes[rival]} than {label}"
        return fit, reason(observation, recogniser.appearance.memory_of(k), label)

    def probabilities(self, photo: Photo) -> Floats:
        """The probability of each class, (n_classes,)."""
        return self._probabilities(self.ellipses.nearest(self.bank.energies(photo))[1])

    def _probabilities(self, distances: Floats) -> Floats:
        # The paper's likelihood takes the filters for independent and the noise for Gaussian, and so is
        # nearly always certain. Tempering keeps its ranking, but doubts more as even the best class fits worse.
        log_likelihoods = self.ellipses.log_likelihoods(distances)
        best = np.argmax(log_likelihoods)
        temperature = 1 + distances[best] / 2
        odds = np.exp((log_likelihoods - log_likelihoods[best]) / temperature)
        return np.asarray(odds / odds.sum())


def filter_energies(image: ImageLike, filters: Filters = "six", *, normalise: bool = True) -> Floats:
    """The variance of each filter's output on an image's brightness.

    Args:
        image: A path, a Pillow image or an array.
        filters: "four", "five" or "six", or names such as "comF25A45", "realF25A45" and "L5E5".
        normalise: Divide by the squared mean brightness, so that exposure cancels. Otherwise the energies are those
            of the image scaled to [0, 1], as in Penirschke, Chantler and Petrou.

    Returns:
        (n_filters,) energies.

    >>> filter_energies("sidelight-demo/test/rock.png", ["comF25A45", "L5E5"]).shape
    (2,)
    """
    names = filter_names(filters)
    return apply(lambda photo: FilterBank(names, photo.shape[1], normalise).energies(photo), image)
