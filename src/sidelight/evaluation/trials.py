"""The photos that a protocol works on, and the answers that it collects."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sidelight.arrays import Bools, Floats, Ints
from sidelight.errors import TrainingError
from sidelight.light import angle_between
from sidelight.models.results import Identification

WITHHELD_ERROR = 90.0
"""What an angle that the model withholds counts as, so that silence cannot improve a score."""


@dataclass(frozen=True)
class Photos:
    """Some of a collection's photos."""

    positions: Ints
    """Where they are in the collection."""
    labels: NDArray[np.str_]
    lights: Floats | None

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, chosen: Ints | Bools) -> "Photos":
        return Photos(self.positions[chosen], self.labels[chosen], None if self.lights is None else self.lights[chosen])

    @property
    def angles(self) -> Floats:
        """The lights, for a protocol that cannot do without them."""
        if self.lights is None:
            raise TrainingError("it needs the light of each photo")
        return self.lights

    def by_class(self) -> list["Photos"]:
        return [self[self.labels == label] for label in np.unique(self.labels)]

    def among(self, others: Sequence["Photos"]) -> Bools:
        """Which of these photos are in any of `others`."""
        return np.isin(self.positions, np.concatenate([photos.positions for photos in others]))

    def alternate(self) -> Bools:
        """True for the first, third, fifth, … light of each class. Repeated shots of one light stay together."""
        evens = []
        for own in self.by_class():
            if own.lights is None:
                evens.append(own[np.arange(len(own)) % 2 == 0])
            else:
                _, first, light = np.unique(own.lights, axis=0, return_index=True, return_inverse=True)
                evens.append(own[np.argsort(np.argsort(first))[light] % 2 == 0])
        return self.among(evens)


@dataclass(frozen=True)
class Trial:
    """What one method, shown the `trained` photos, said of each `tested` one."""

    method: str
    trained: Photos
    tested: Photos
    guesses: NDArray[np.str_]
    answers: Sequence[Identification] = ()
    """A classifier's whole answers. A search gives only the guesses."""
    tilt_period: float = 360.0

    @classmethod
    def of_answers(
        cls, method: str, trained: Photos, tested: Photos, answers: Sequence[Identification], tilt_period: float
    ) -> "Trial":
        return cls(method, trained, tested, np.array([answer.label for answer in answers]), answers, tilt_period)

    @property
    def has_rivals(self) -> bool:
        """With one class, being right means nothing."""
        return len(np.unique(self.trained.labels)) > 1

    @property
    def right(self) -> Bools:
        return np.asarray(self.guesses == self.tested.labels)

    @property
    def known(self) -> Bools:
        return np.array([answer.known for answer in self.answers])

    @property
    def tilt_errors(self) -> Floats | None:
        """None if the model told no tilt at all."""
        return self._errors([answer.tilt for answer in self.answers], 0, self.tilt_period)

    @property
    def slant_errors(self) -> Floats | None:
        return self._errors([answer.slant for answer in self.answers], 1, 360.0)

    def _errors(self, told: list[Any], column: int, period: float) -> Floats | None:
        angles = np.array(told, dtype=float)
        if np.isnan(angles).all():
            return None
        return np.nan_to_num(angle_between(angles, self.tested.angles[:, column], period), nan=WITHHELD_ERROR)
