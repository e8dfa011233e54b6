"""The keys of a Lissajous model's file."""

from sidelight.features.papers.energies import FilterBank
from sidelight.models.identity.file import RECOGNISER, unstored_in_format_2
from sidelight.models.lissajous.ellipses import Ellipses
from sidelight.models.lissajous.model import KeptPhotos, LissajousModel
from sidelight.models.schema import BOOLEAN, CLASSES, FLOAT, Array, Completed, Part, Record, Setting

_BANK = Record(
    FilterBank,
    names=Setting("names", str, many=True),
    width=Setting("width", int),
    normalise=Setting("normalise", bool),
)
_ELLIPSES = Record(
    Ellipses,
    coefficients=Array("coefficients", FLOAT, "classes 3 filters"),
    variance=Array("variance", FLOAT, "classes filters"),
)
_PHOTOS = Record(
    KeptPhotos, recogniser=Part("recogniser", RECOGNISER), energies=Array("energies", FLOAT, "photos filters")
)
FORMAT_1 = Record(
    LissajousModel,
    classes=CLASSES,
    bank=Part("bank", _BANK),
    ellipses=Part("ellipses", _ELLIPSES),
    directional=Array("directional", BOOLEAN, "classes"),
)
SCHEMA = Record(
    LissajousModel,
    **FORMAT_1.fields,
    photos=Part("kept", _PHOTOS, optional=True),
    strictness=Setting("strictness", float),
)
FORMAT_2 = Completed(SCHEMA, unstored_in_format_2("kept.recogniser"))
