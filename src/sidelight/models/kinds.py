"""What every kind of model offers, and the table of the kinds."""

from collections.abc import Iterable
from dataclasses import dataclass
from importlib import import_module
from typing import Any, ClassVar, Literal, Protocol

from numpy.typing import ArrayLike

from sidelight.arrays import Floats
from sidelight.batch import Images, OnSkip
from sidelight.errors import OptionError
from sidelight.models.labels import Labels
from sidelight.models.results import Identification
from sidelight.models.schema import Record
from sidelight.photo import Photo
from sidelight.runtime.cores import Progress

Task = Literal["classify", "segment", "inspect", "extend"]
"""A kind that can "extend" takes a `base` model in `train`, and its package has `drop(model, label)`."""


class Model(Protocol):
    """A frozen dataclass of arrays."""

    method: ClassVar[str]
    """Its key in `KINDS`."""

    @property
    def classes(self) -> Labels:
        """The labels, sorted."""

    @property
    def options(self) -> dict[str, Any]:
        """The keywords that `train` was given, as far as the model keeps them."""


class Classifier(Model, Protocol):
    """A model of a kind that can "classify"."""

    tilt_period: ClassVar[float]
    """In degrees: 360, or 180 for a model that cannot tell a light from the one opposite."""

    @property
    def strictness(self) -> float:
        """The least `fit` of a known photo."""

    def identify(self, photo: Photo) -> Identification:
        """The likeliest class, with the angles that the photo and the training show."""

    def probabilities(self, photo: Photo) -> Floats:
        """The probability of each of `classes`."""


class Package(Protocol):
    """What `sidelight.models.METHOD` exports."""

    SCHEMAS: dict[int, Record]
    """By format version. That of an older format builds today's model from it."""

    def train(
        self,
        images: Images,
        labels: Iterable[Any],
        lights: ArrayLike | None,
        *,
        progress: Progress | None = None,
        on_skip: OnSkip | None = None,
        **options: Any,
    ) -> Model:
        """Measure each photo, `summarise` each class, and `combine` the summaries."""

    def drop(self, model: Any, label: Any) -> Model:
        """Only for a kind that can "extend"."""


@dataclass(frozen=True)
class Kind:
    method: str
    tasks: tuple[Task, ...]
    options: tuple[str, ...] = ()
    """The keywords of its `train` that the command line offers."""
    folder: str | None = None
    """Of its package in `models`, if that is not named after the method."""

    @property
    def package(self) -> Package:
        """Imported on first use, so that one kind of model never loads another's code."""
        return import_module(f"sidelight.models.{self.folder or self.method}")


KINDS = {
    kind.method: kind
    for kind in (
        Kind("hemisphere", tasks=("classify", "segment", "extend"), options=("deep",)),
        Kind("lissajous", tasks=("classify", "extend"), options=("filters", "slant")),
        Kind("inspector", tasks=("inspect",), options=("deep", "false_alarms"), folder="inspection"),
    )
}


def can(model: Model, task: Task) -> bool:
    return task in KINDS[model.method].tasks


def require(model: Model, task: Task) -> Any:
    """The model, if its kind can do `task`."""
    if not can(model, task):
        able = " or ".join(kind.method for kind in KINDS.values() if task in kind.tasks)
        raise OptionError(f"a model trained with --method {model.method} cannot {task}; that needs --method {able}")
    return model
