"""The classifier of Penirschke, Chantler and Petrou."""

from sidelight.models.lissajous.file import FORMAT_1, FORMAT_2, SCHEMA
from sidelight.models.lissajous.model import LissajousModel, filter_energies
from sidelight.models.lissajous.training import Measured, drop, fit, fit_ellipses, measure_photos, train

SCHEMAS = {1: FORMAT_1, 2: FORMAT_2, 3: SCHEMA}

__all__ = [
    "SCHEMAS",
    "LissajousModel",
    "Measured",
    "drop",
    "filter_energies",
    "fit",
    "fit_ellipses",
    "measure_photos",
    "train",
]
