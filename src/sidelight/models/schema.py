"""How a model's fields are stored: each under a declared key, so that renaming a field never changes a file.

A declaration is also the check on a file that is read. Whatever else must hold, a model checks in `__post_init__`. Both
raise ValueError.
"""

import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

Stored = Mapping[str, Any]
"""A file's arrays and JSON values, by key."""

FLOAT, INTEGER, BOOLEAN, LABEL = "f", "iu", "b", "Uiufb"
"""The kinds of dtype that an array may have."""


@dataclass(frozen=True)
class Array:
    key: str
    kinds: str
    axes: str
    """A word or a number for each axis, as in "classes 3 filters". Axes of one name have one length."""
    halved: bool = False
    """Whether it is float16 in the file and float32 in memory, as weights are that were rounded so when fitted."""

    def read(self, key: str, value: Any, lengths: dict[str, int]) -> Any:
        if not isinstance(value, np.ndarray) or value.dtype.kind not in self.kinds:
            raise ValueError(f"{key} is not an array of the right type")
        wanted = tuple(
            int(axis) if axis.isdigit() else lengths.setdefault(axis, length)
            for axis, length in zip(self.axes.split(), value.shape, strict=False)
        )
        if value.ndim != len(self.axes.split()) or value.shape != wanted:
            raise ValueError(f"{key} has shape {value.shape}, which does not fit the rest")
        if value.dtype.kind == FLOAT and not np.isfinite(value).all():
            raise ValueError(f"{key} is not finite")
        return value.astype(np.float32) if self.halved else value


@dataclass(frozen=True)
class Setting:
    """A JSON value of one type or, with `many`, a list of them that is read as a tuple."""

    key: str
    kind: type
    many: bool = False

    def read(self, key: str, value: Any, lengths: dict[str, int]) -> Any:
        items = value if self.many and isinstance(value, list) else [value]
        allowed = (int, float) if self.kind is float else (self.kind,)
        if isinstance(value, list) != self.many or any(type(item) not in allowed for item in items):
            raise ValueError(f"{key} is of the wrong type")
        if self.kind is float and not all(abs(item) <= sys.float_info.max for item in items):
            raise ValueError(f"{key} is not finite")
        return tuple(items) if self.many else value


class Record:
    """An object that `build` makes from its `fields`, each declared under its name in Python."""

    def __init__(self, build: Callable[..., Any], /, **fields: "Array | Setting | Part") -> None:
        self.build, self.fields = build, fields

    def write(self, record: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
        """The key and the value of every field, with those of parts as "outer.inner"."""
        for name, field in self.fields.items():
            value = getattr(record, name)
            if isinstance(field, Part) and value is not None:
                yield from field.record.write(value, f"{prefix}{field.key}.")
            elif isinstance(field, Array) and field.halved:
                yield prefix + field.key, value.astype(np.float16)
            else:
                yield prefix + field.key, value.item() if isinstance(value, np.generic) else value

    def read(self, stored: Stored, prefix: str = "", lengths: Mapping[str, int] | None = None) -> Any:
        """A part shares the axes of the fields declared before it, and keeps its new ones to itself."""
        values, lengths = {}, dict(lengths or {})
        for name, field in self.fields.items():
            key = prefix + field.key
            if isinstance(field, Part):
                absent = field.optional and key in stored and stored[key] is None
                values[name] = None if absent else field.record.read(stored, f"{key}.", lengths)
            elif key in stored:
                values[name] = field.read(key, stored[key], lengths)
            else:
                raise ValueError(f"{key} is missing")
        return self.build(**values)


class Completed(Record):
    """An older format of a `record`, which lacks some keys. `values` are what it meant by their absence."""

    def __init__(self, record: Record, values: Stored) -> None:
        super().__init__(record.build, **record.fields)
        self.values = values

    def read(self, stored: Stored, prefix: str = "", lengths: Mapping[str, int] | None = None) -> Any:
        return super().read({**self.values, **stored}, prefix, lengths)


@dataclass(frozen=True)
class Part:
    """A record within a record. An optional one that is None is stored as a null under its key."""

    key: str
    record: Record
    optional: bool = False


CLASSES = Array("classes", LABEL, "classes")
"""The first field of every model."""
