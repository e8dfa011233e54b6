"""Model files: any model's dataclass, field by field, in one archive. docs/model-format.md describes the result.

A field's annotation is also its check when a file is read. An array is `Annotated[Floats, "classes 3 filters"]`:
each word is an axis, and axes of one name have one length. A nested dataclass inherits the axes of the fields above it,
and keeps its new ones to itself. Whatever else must hold, a model checks in `__post_init__` by raising ValueError.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, fields, is_dataclass
from importlib import import_module
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias, Union, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

from sidelight.errors import StorageError
from sidelight.io.archive import read_archive, write_archive
from sidelight.io.files import PathLike
from sidelight.io.names import printable

if TYPE_CHECKING:
    from sidelight.models.hemisphere import HemisphereModel
    from sidelight.models.lissajous import LissajousModel

Model: TypeAlias = "HemisphereModel | LissajousModel"

FORMAT_VERSION = 1
"""Raise it when an older release would misread a new file, and go on reading every older version."""

# By name, so that reading one kind of model never imports the other's code.
_CLASS_NAMES = {"hemisphere": "HemisphereModel", "lissajous": "LissajousModel"}


def save_model(model: Model, path: PathLike) -> None:
    """Write `model` to one file, which appears whole or not at all."""
    values = dict(_flatten(model))
    arrays = {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
    settings = {name: value for name, value in values.items() if name not in arrays}
    write_archive(path, "model", FORMAT_VERSION, {"method": model.method, "settings": settings}, arrays)


def read_model(path: PathLike) -> Model:
    """The model in a file written by `save_model`. Nothing in the file is run."""
    _, meta, arrays = read_archive(path, "model", FORMAT_VERSION)
    method, settings = meta.get("method"), meta.get("settings")
    try:
        if not isinstance(method, str) or not isinstance(settings, dict):
            raise ValueError("it does not say what kind of model it is")
        if method not in _CLASS_NAMES:
            raise ValueError(f"{method!r} is no method of this release")
        model_class = getattr(import_module(f"sidelight.models.{method}"), _CLASS_NAMES[method])
        model: Model = _Reader(settings | arrays).build(model_class)
    except ValueError as error:
        raise StorageError(f"{printable(path)}: the model is damaged: {error}") from None
    return model


def _flatten(record: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Every field of a dataclass, with those of nested ones as "outer.inner"."""
    for member in fields(record):
        value = getattr(record, member.name)
        if is_dataclass(value):
            yield from _flatten(value, f"{prefix}{member.name}.")
        else:
            yield prefix + member.name, value.item() if isinstance(value, np.generic) else value


def _options(annotation: Any) -> tuple[Any, ...]:
    """The members of a union, or the type alone."""
    return get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)


@dataclass
class _Reader:
    """Rebuilds dataclasses from flattened values, raising ValueError at the first that belies its annotation."""

    values: dict[str, Any]
    lengths: dict[str, int] = field(default_factory=dict)

    def build(self, record_class: Any, prefix: str = "") -> Any:
        hints = get_type_hints(record_class, include_extras=True)
        names = [member.name for member in fields(record_class)]
        return record_class(**{name: self._read(prefix + name, hints[name]) for name in names})

    def _read(self, name: str, annotation: Any) -> Any:
        expected, *others = _options(annotation)
        if NoneType in others and name in self.values and self.values[name] is None:
            return None
        if is_dataclass(expected):
            return _Reader(self.values, dict(self.lengths)).build(expected, f"{name}.")
        if name not in self.values:
            raise ValueError(f"{name} is missing")
        if get_origin(expected) is Annotated:
            return self._array(name, self.values[name], *get_args(expected))
        return self._setting(name, self.values[name], expected)

    def _array(self, name: str, value: Any, alias: Any, axes: str) -> NDArray[Any]:
        (element,) = get_args(get_args(alias)[1])  # NDArray[T] is ndarray[shape, dtype[T]].
        allowed = [get_origin(option) or option for option in _options(element)]
        if not isinstance(value, np.ndarray) or not any(np.issubdtype(value.dtype, kind) for kind in allowed):
            raise ValueError(f"{name} is not an array of the right type")
        if value.ndim != len(axes.split()) or not all(map(self._has_length, axes.split(), value.shape)):
            raise ValueError(f"{name} has shape {value.shape}, which does not fit the rest")
        if value.dtype.kind == "f" and not np.isfinite(value).all():
            raise ValueError(f"{name} is not finite")
        return value

    def _has_length(self, axis: str, length: int) -> bool:
        return length == (int(axis) if axis.isdigit() else self.lengths.setdefault(axis, length))

    def _setting(self, name: str, value: Any, expected: Any) -> Any:
        if get_origin(expected) is tuple and isinstance(value, list):
            return tuple(self._setting(name, item, get_args(expected)[0]) for item in value)
        if type(value) is not expected and (type(value), expected) != (int, float):
            raise ValueError(f"{name} is of the wrong type")
        if expected is float and not abs(value) <= sys.float_info.max:
            raise ValueError(f"{name} is not finite")
        return value
