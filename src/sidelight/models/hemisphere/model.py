"""The hemisphere model, and what it says about a photo."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

from sidelight.arrays import Floats
from sidelight.models.hemisphere.form import Form
from sidelight.models.hemisphere.matching import match
from sidelight.models.hemisphere.measurement import Measurement, Reading, read_photo
from sidelight.models.labels import Labels
from sidelight.models.results import Identification
from sidelight.photo import Photo


@dataclass(frozen=True)
class HemisphereModel:
    """Each class's statistics under every light."""

    method: ClassVar[str] = "hemisphere"
    tilt_period: ClassVar[float] = 360.0

    classes: Annotated[Labels, "classes"]
    """The labels, sorted."""
    grey: Form
    """For grey photos, and for all photos if there is no colour form."""
    colour: Form | None
    """None unless every class was photographed in colour."""

    def identify(self, photo: Photo) -> Identification:
        """The likeliest class, with its light and turn as far as the photo and the training show them."""
        return self._identify(read_photo(photo))

    def identify_measurement(self, measurement: Measurement) -> Identification:
        """`identify`, for a photo that `measure_photo` has read."""
        return self._identify(measurement.whole)

    def probabilities(self, photo: Photo) -> Floats:
        """The probability of each class, (n_classes,)."""
        reading = read_photo(photo)
        return match(self.form_for(reading.has_colour), reading).probabilities

    def form_for(self, has_colour: bool) -> Form:
        """Colour counts where both the photo and the model have it."""
        return self.colour if has_colour and self.colour is not None else self.grey

    def _identify(self, reading: Reading) -> Identification:
        found = match(self.form_for(reading.has_colour), reading)
        return Identification(
            label=self.classes[found.best].item(),
            tilt=found.angles.tilt,
            slant=found.angles.slant,
            turn=found.angles.turn,
            confidence=float(found.probabilities[found.best]),
            known=found.known,
        )
