"""The hemisphere model, and what it says about a photo."""

from dataclasses import dataclass
from typing import Any, ClassVar

from sidelight.arrays import Floats, Ints
from sidelight.models.hemisphere.explanation import Explanation, explain
from sidelight.models.hemisphere.lighting.angles import Angles
from sidelight.models.hemisphere.lighting.light_model import LightModel
from sidelight.models.hemisphere.shades import Shades
from sidelight.models.identity.lookalikes import find_rivals, separation
from sidelight.models.identity.observation import Observation
from sidelight.models.identity.reasons import reason
from sidelight.models.identity.recogniser import Recogniser
from sidelight.models.labels import Labels
from sidelight.models.results import STRICTNESS, Identification, check_strictness
from sidelight.photo import Photo


@dataclass(frozen=True)
class HemisphereModel:
    """What each class looks like on any piece, and how its statistics follow the light."""

    method: ClassVar[str] = "hemisphere"
    tilt_period: ClassVar[float] = 360.0

    classes: Labels
    """The labels, sorted."""
    recogniser: Recogniser
    lighting: LightModel
    shades: Shades
    separation: float
    """How far the more crowded classes are from their nearest others, as a share of those others' limits."""
    strictness: float = STRICTNESS
    migrated: bool = False
    """Whether it came from a file of format 1, so that its memory bank is not of real photos."""

    def __post_init__(self) -> None:
        check_strictness(self.strictness)

    @classmethod
    def of(cls, classes: Labels, recogniser: Recogniser, lighting: LightModel) -> "HemisphereModel":
        """With the shades and the separation that comparing the classes shows."""
        rivals = find_rivals(recogniser)
        shades = Shades.of(recogniser.appearance, rivals)
        return cls(classes, recogniser, lighting, shades, separation(rivals, len(classes)))

    @property
    def options(self) -> dict[str, Any]:
        return {"deep": self.recogniser.embedding.tokens is not None, "strictness": self.strictness}

    def identify(self, photo: Photo) -> Identification:
        """The likeliest class and, if the photo fits it, its light, turn and scale as far as they show."""
        return self.identify_observation(self.observe(photo))

    def probabilities(self, photo: Photo) -> Floats:
        """The probability of each class, (n_classes,), given that the photo is of one."""
        return self.explain(self.observe(photo)).probabilities

    def observe(self, photo: Photo) -> Observation:
        return self.recogniser.embedding.with_tokens(Observation.of(photo), photo)

    def explain(self, observation: Observation, plausible: Ints | None = None) -> Explanation:
        return explain(observation, self.recogniser, self.lighting, self.shades, self.separation, plausible)

    def identify_observation(self, observation: Observation) -> Identification:
        found = self.explain(observation)
        label, known = self.classes[found.best].item(), found.fit >= self.strictness
        return Identification(
            label,
            *(found.pose()[1] if known else Angles()),
            confidence=found.confidence,
            known=known,
            scale=found.nearness.scale if known else None,
            fit=found.fit,
            reason=None if known else self._reason(observation, found.best),
        )

    def _reason(self, observation: Observation, k: int) -> str:
        if abs(lighter := self.shades.offset(k, observation.lightness)) > 1:
            return f"{'lighter' if lighter > 0 else 'darker'} than {self.classes[k]}"
        return reason(observation, self.recogniser.appearance.memory_of(k), self.classes[k])
