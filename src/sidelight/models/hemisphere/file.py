"""The keys of a hemisphere model's file."""

from sidelight.models.hemisphere.lighting.axes import Axes
from sidelight.models.hemisphere.lighting.light_model import LightModel, Responses
from sidelight.models.hemisphere.lighting.noise import SOURCES, Noise
from sidelight.models.hemisphere.lighting.response import HARMONICS
from sidelight.models.hemisphere.model import HemisphereModel
from sidelight.models.hemisphere.shades import Shades
from sidelight.models.identity.file import RECOGNISER, unstored_in_format_2
from sidelight.models.schema import BOOLEAN, CLASSES, FLOAT, INTEGER, Array, Completed, Part, Record, Setting
from sidelight.models.student_t import StudentT

_AXES = Record(
    Axes,
    names=Setting("names", str, many=True),
    centre=Array("centre", FLOAT, "statistics"),
    blocks=Array("blocks", FLOAT, "entries"),
    typical=Array("typical", FLOAT, "4 statistics"),
)
_NOISE = Record(
    Noise,
    variances=Array("variances", FLOAT, "classes 4 statistics"),
    factors=Array("factors", INTEGER, f"classes {len(SOURCES)} statistics"),
)
MARGINALS = Record(
    StudentT,
    means=Array("means", FLOAT, "classes invariants"),
    variances=Array("variances", FLOAT, "classes invariants"),
    directions=Array("directions", FLOAT, "classes directions invariants"),
    log_determinants=Array("log_determinants", FLOAT, "classes"),
)
_RESPONSES = Record(
    Responses,
    coefficients=Array("coefficients", FLOAT, f"classes {len(HARMONICS)} statistics"),
    area_factors=Array("area_factors", FLOAT, "classes"),
    shifts=Array("shifts", FLOAT, "classes statistics"),
    noise=Part("noise", _NOISE),
    marginals=Part("marginals", MARGINALS),
    slants=Array("slants", FLOAT, "classes 2"),
    tells_tilt=Array("tells_tilt", BOOLEAN, "classes"),
    tells_slant=Array("tells_slant", BOOLEAN, "classes"),
    tilt_carries=Array("tilt_carries", BOOLEAN, "classes"),
)
_SHADES = Record(
    Shades,
    groups=Array("groups", INTEGER, "classes"),
    means=Array("means", FLOAT, "classes"),
    deviations=Array("deviations", FLOAT, "classes"),
)
SCHEMA = Record(
    HemisphereModel,
    classes=CLASSES,
    recogniser=Part("recogniser", RECOGNISER),
    lighting=Part("lighting", Record(LightModel, axes=Part("axes", _AXES), responses=Part("responses", _RESPONSES))),
    shades=Part("shades", _SHADES),
    separation=Setting("separation", float),
    strictness=Setting("strictness", float),
    migrated=Setting("migrated", bool),
)
FORMAT_2 = Completed(SCHEMA, unstored_in_format_2("recogniser"))
