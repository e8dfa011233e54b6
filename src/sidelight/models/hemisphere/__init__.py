"""The default classifier: each class's statistics are a smooth function of the light, and turn with the sample."""

from sidelight.models.hemisphere.file import FORMAT_2, SCHEMA
from sidelight.models.hemisphere.measurement import Measurement, measure_photo
from sidelight.models.hemisphere.migration import FORMAT_1
from sidelight.models.hemisphere.model import HemisphereModel
from sidelight.models.hemisphere.training import drop, fit, train

SCHEMAS = {1: FORMAT_1, 2: FORMAT_2, 3: SCHEMA}

__all__ = ["SCHEMAS", "HemisphereModel", "Measurement", "drop", "fit", "measure_photo", "train"]
