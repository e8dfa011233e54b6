"""scikit-learn estimators. They only delegate: the work is done in `models` and `retrieval`.

`X` is a sequence of images (paths, Pillow images or arrays, of any sizes) or a stacked array, and `y` their labels.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from types import ModuleType
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import exceptions
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils import Tags

from sidelight.arrays import Floats
from sidelight.batch import Images, image_list, measure, run
from sidelight.errors import TrainingError
from sidelight.features.papers.filters import Filters
from sidelight.io.files import PathLike
from sidelight.io.images import ImageLike, load_photo
from sidelight.models import hemisphere, inspection, lissajous, segmentation
from sidelight.models.hemisphere import HemisphereModel
from sidelight.models.inspection import FALSE_ALARMS, Inspection, InspectorModel
from sidelight.models.kinds import Model
from sidelight.models.labels import Labels
from sidelight.models.lissajous import LissajousModel
from sidelight.models.results import STRICTNESS, Identification, Segmentation
from sidelight.models.storage import read_model, save_model
from sidelight.photo import Region
from sidelight.retrieval.methods import describe, get_method
from sidelight.wording import naming

Fitted = TypeVar("Fitted", bound=Model)
Classifying = TypeVar("Classifying", HemisphereModel, LissajousModel)

PROBE_SHAPE = (256, 256)
"""Large enough for every method. The length of a method's vector does not depend on the photo."""


class NotFittedError(TrainingError, exceptions.NotFittedError):  # type: ignore[misc]
    """Caught by handlers of either library's errors."""


class _TakesImages(BaseEstimator):  # type: ignore[misc]
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.one_d_array = tags.input_tags.three_d_array = tags.input_tags.string = True
        return tags


class _HoldsModel(_TakesImages, Generic[Fitted]):
    model_: Fitted

    @classmethod
    def _holding(cls, model: Fitted) -> Self:
        """A fitted estimator, with the parameters that would train `model` again."""
        estimator = cls(**model.options)
        estimator.model_ = model
        return estimator

    @property
    def classes_(self) -> Labels:
        """The labels, sorted."""
        return self._fitted().classes

    def save(self, path: PathLike) -> None:
        """Write the model to one file, for `load_model` or the command line."""
        save_model(self._fitted(), path)

    def _fitted(self) -> Fitted:
        if not hasattr(self, "model_"):
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit, or use load_model")
        return self.model_


class _Classifier(ClassifierMixin, _HoldsModel[Classifying]):  # type: ignore[misc]
    # Where metadata routing is on, lights reach `fit` without a call to `set_fit_request`.
    __metadata_request__fit: ClassVar = {"lights": True}
    __metadata_request__partial_fit: ClassVar = {"lights": True}

    _package: ClassVar[ModuleType]
    """Its `train` takes the estimator's parameters."""

    strictness: float

    def fit(self, X: Images, y: Iterable[Any], lights: ArrayLike | None = None) -> Self:
        """Learn the classes from their photos, forgetting any others.

        Args:
            X: Paths, Pillow images or arrays, of any sizes.
            y: The label of each: all text, or all numbers.
            lights: (n, 2), each photo's tilt and slant in degrees.
        """
        return self._learn(X, y, lights, base=None)

    def partial_fit(self, X: Images, y: Iterable[Any], lights: ArrayLike | None = None, classes: object = None) -> Self:
        """As `fit`, but add to what the classifier knows: new classes, or more photos of old ones.

        The old photos are not needed, so this also works after `load_model`. Nor are the `classes` to come, which
        scikit-learn passes.

        >>> import sidelight as sl
        >>> model = load_model("sidelight-demo/model.npz")
        >>> bricks = [sl.read_image("sidelight-demo/library/brick.png")[top : top + 128] for top in range(0, 129, 32)]
        >>> model.partial_fit(bricks, ["brick"] * 5).drop("sponge").classes_.tolist()
        ['brick', 'gravel', 'leather', 'rock', 'scales', 'weave']
        """
        return self._learn(X, y, lights, base=getattr(self, "model_", None))

    def drop(self, label: Any) -> Self:
        """Forget one class."""
        self.model_ = self._package.drop(self._fitted(), label)
        return self

    def identify(
        self, images: Images, *, region: Region | None = None, mask: ImageLike | None = None
    ) -> list[Identification]:
        """The surface in each image, whether it is one that the classifier knows, and its light.

        Args:
            images: Paths, Pillow images or arrays.
            region: X, Y, width and height in pixels from the top left: the part of each image to use.
            mask: An image or a boolean array of each image's size, true or white on the surface.

        >>> [found] = load_model("sidelight-demo/model.npz").identify(["sidelight-demo/test/rock.png"])
        >>> found.label, found.known, round(found.tilt, -1)
        ('rock', True, 150.0)
        """
        return [found for _, found in measure(self._fitted().identify, images, region=region, mask=mask)]

    def predict(self, X: Images) -> Labels:
        """The best class for each image, even where none fits; `identify` says whether it does."""
        return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])

    def predict_proba(self, X: Images) -> Floats:
        """The probability of each of `classes_`, (n_images, n_classes), given that the image is of one of them."""
        rows = [row for _, row in measure(self._fitted().probabilities, X)]
        return np.array(rows, float).reshape(-1, len(self.classes_))

    def _learn(self, images: Images, labels: Iterable[Any], lights: ArrayLike | None, base: Classifying | None) -> Self:
        if labels is None:
            raise TrainingError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        options = self.get_params(deep=False)
        self.model_ = self._package.train(image_list(images), labels, lights, base=base, **options)
        return self

    def _fitted(self) -> Classifying:
        model: Any = super()._fitted()
        return replace(model, strictness=self.strictness)  # type: ignore[no-any-return]


class HemisphereClassifier(_Classifier[HemisphereModel]):
    """Recognises any piece of a surface, turned any way, under any light, and tells the light's tilt and slant.

    It allows for another camera, and for half to double the distance. Fitted without `lights`, it tells no light.

    Args:
        deep: Also look through DINOv2-small, which needs the `deep` extra. It is much better on other varieties of a
            material, and takes about a hundred times as long.
        strictness: The least `fit` of a photo that is `known`, from 0 to 1. It may be changed after fitting.

    >>> import sidelight as sl
    >>> photos = sl.read_collection("sidelight-demo/train")
    >>> model = HemisphereClassifier().fit(photos.paths, photos.labels, lights=photos.lights)
    >>> model.predict(["sidelight-demo/test/weave.png"]).tolist()
    ['weave']
    """

    _package: ClassVar = hemisphere

    def __init__(self, deep: bool = False, strictness: float = STRICTNESS) -> None:
        self.deep = deep
        self.strictness = strictness

    def segment(self, image: ImageLike) -> Segmentation:
        """The class at each pixel of one image, as indices into `classes_`."""
        model, photo = self._fitted(), load_photo(image)
        with naming(image):
            return segmentation.segment(model, photo)


class LissajousClassifier(_Classifier[LissajousModel]):
    """The classifier of Penirschke, Chantler and Petrou: the class, and the tilt modulo 180°, at one slant.

    Args:
        filters: As for `filter_energies`.
        normalise: As for `filter_energies`.
        slant: In degrees. If given, it learns only from lights within 7° of it.
        strictness: The least `fit` of a photo that is `known`, from 0 to 1.

    >>> import sidelight as sl
    >>> photos = sl.read_collection("sidelight-demo/train")
    >>> model = LissajousClassifier(slant=60).fit(photos.paths, photos.labels, lights=photos.lights)
    >>> model.predict(photos.paths[-1:]).tolist()
    ['weave']
    """

    _package: ClassVar = lissajous

    def __init__(
        self,
        filters: Filters = "six",
        *,
        normalise: bool = True,
        slant: float | None = None,
        strictness: float = STRICTNESS,
    ) -> None:
        self.filters = filters
        self.normalise = normalise
        self.slant = slant
        self.strictness = strictness


class Inspector(_HoldsModel[InspectorModel]):
    """Finds defects in parts that it has seen only good ones of, under any light and turned any way.

    Args:
        deep: Also ask DINOv2-small about each patch. It needs the "deep" extra, and takes far longer.
        false_alarms: The share of good parts that may fail. It can be changed after `fit`, with `set_params`.

    Example:
        >>> inspector = Inspector().fit(["sidelight-demo/test/leather.png"])
        >>> photos = ["sidelight-demo/test/leather.png", "sidelight-demo/test/weave.png"]
        >>> [found.passed for found in inspector.inspect(photos)]
        [True, False]
    """

    def __init__(self, deep: bool = False, false_alarms: float = FALSE_ALARMS) -> None:
        self.deep = deep
        self.false_alarms = false_alarms

    def fit(self, X: Images, y: Iterable[Any] | None = None) -> Self:
        """Learn from the images `X` of good parts. `y` names the product of each, if there are several.

        An image that the others fail is left out, and named in a logged warning. A product that is another one with
        defects raises `TrainingError`.
        """
        self.model_ = inspection.train(X, y, **self.get_params())
        return self

    def inspect(self, images: Images, region: Region | None = None, mask: ImageLike | None = None) -> list[Inspection]:
        """The verdict on each image. Only what lies in the `mask` is inspected.

        A `region` (X, Y, width, height) picks among the defects of the whole part. Where the image as a whole is no
        known part, as on a cluttered bench, the region is taken for the part.

        An image that is blank, too small or unreadable raises `ImageError`, which names it.
        """
        work = partial(self._fitted().inspect, region=region, mask=mask)
        return [found for _, found in run(work, image_list(images))]

    def _fitted(self) -> InspectorModel:
        model = super()._fitted()
        return model if model.false_alarms == self.false_alarms else replace(model, false_alarms=self.false_alarms)


_ESTIMATORS: dict[str, Any] = {
    "hemisphere": HemisphereClassifier,
    "lissajous": LissajousClassifier,
    "inspector": Inspector,
}


def load_model(path: PathLike) -> HemisphereClassifier | LissajousClassifier | Inspector:
    """The estimator that `save` or `sidelight train` wrote to `path`. Nothing in the file is run.

    >>> load_model("sidelight-demo/model.npz")
    HemisphereClassifier()
    """
    model: Any = read_model(path)
    return _ESTIMATORS[model.method]._holding(model)  # type: ignore[no-any-return]


class TextureFeatures(TransformerMixin, _TakesImages):  # type: ignore[misc]
    """Turns each image into the vector that `describe` gives. It learns nothing, so it needs no `fit`.

    Args:
        method: As for `describe`.

    >>> TextureFeatures("gmrf").transform(["sidelight-demo/test/rock.png"]).shape
    (1, 144)
    """

    def __init__(self, method: str = "signature") -> None:
        self.method = method

    def fit(self, X: Images, y: object = None) -> Self:
        get_method(self.method)
        return self

    def transform(self, X: Images) -> Floats:
        """(n_images, n_features) float32."""
        rows = [row for _, row in measure(get_method(self.method).describe, X)]
        return np.stack(rows) if rows else np.empty((0, self._length()), np.float32)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """The method's name and the column's number, as in "signature0"."""
        return np.array([f"{self.method}{column}" for column in range(self._length())], object)

    def _length(self) -> int:
        return len(describe(np.random.default_rng(0).integers(256, size=PROBE_SHAPE, dtype=np.uint8), self.method))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.transformer_tags.preserves_dtype = []
        return tags
