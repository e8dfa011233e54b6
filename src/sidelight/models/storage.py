"""Model files: the fields that a kind's schema declares, in one archive. docs/model-format.md describes the result."""

import logging

import numpy as np

from sidelight.errors import StorageError
from sidelight.io.archive import read_archive, write_archive
from sidelight.io.files import PathLike
from sidelight.models.kinds import KINDS, Model
from sidelight.wording import printable

FORMAT_VERSION = 3
"""The newest. A kind moves to a new one when an older release would misread its files, and goes on reading the old."""


def save_model(model: Model, path: PathLike) -> None:
    """Write `model` to one file, which appears whole or not at all."""
    version, schema = max(KINDS[model.method].package.SCHEMAS.items())
    stored = dict(schema.write(model))
    arrays = {key: value for key, value in stored.items() if isinstance(value, np.ndarray)}
    settings = {key: value for key, value in stored.items() if key not in arrays}
    write_archive(path, "model", version, {"method": model.method, "settings": settings}, arrays)


def read_model(path: PathLike) -> Model:
    """The model in a file written by `save_model`. Nothing in the file is run."""
    version, meta, arrays = read_archive(path, "model", FORMAT_VERSION)
    method, settings = meta.get("method"), meta.get("settings")
    try:
        if not isinstance(method, str) or not isinstance(settings, dict):
            raise ValueError("it does not say what kind of model it is")
        if method not in KINDS or version not in KINDS[method].package.SCHEMAS:
            raise ValueError(f"{method!r} is no method of format {version}")
        model: Model = KINDS[method].package.SCHEMAS[version].read(settings | arrays)
    except ValueError as error:
        raise StorageError(f"{printable(path)}: the model is damaged: {error}") from None
    if notice := getattr(model, "notice", None):
        logging.getLogger(__name__).warning("%s: %s", printable(path), notice)
    return model
