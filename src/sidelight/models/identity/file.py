"""The keys of a recogniser, within a model's file."""

from sidelight.features.layout import BLOCKS
from sidelight.features.scales import LEVELS
from sidelight.features.signature.head import Network
from sidelight.features.statistics import NAMES
from sidelight.models.identity.calibrator import Calibrator
from sidelight.models.identity.embedding import Embedding, Tokens
from sidelight.models.identity.observation import MemoryBank
from sidelight.models.identity.recogniser import Appearance, Recogniser
from sidelight.models.schema import BOOLEAN, FLOAT, INTEGER, Array, Part, Record, Setting

_NETWORK = Record(
    Network,
    mean=Array("mean", FLOAT, "inputs"),
    scale=Array("scale", FLOAT, "inputs"),
    pairs=Array("pairs", FLOAT, "inputs parts", halved=True),
    from_inputs=Array("from_inputs", FLOAT, "inputs units", halved=True),
    from_lengths=Array("from_lengths", FLOAT, "lengths units", halved=True),
    bias=Array("bias", FLOAT, "units"),
    from_hidden=Array("from_hidden", FLOAT, "hidden outputs", halved=True),
)
_TOKENS = Record(
    Tokens,
    layers=Setting("layers", int, many=True),
    mean=Array("mean", FLOAT, "inputs"),
    projection=Array("projection", FLOAT, "inputs tokens", halved=True),
)
_EMBEDDING = Record(
    Embedding,
    grey_names=Setting("grey_names", str, many=True),
    grey=Part("grey", _NETWORK),
    shares=Array("shares", FLOAT, "outputs"),
    colour_names=Setting("colour_names", str, many=True),
    colour_mean=Array("colour_mean", FLOAT, "colours"),
    colour_projection=Array("colour_projection", FLOAT, "colours colour_outputs"),
    tokens=Part("tokens", _TOKENS, optional=True),
)
_MEMORY = Record(
    MemoryBank,
    pyramids=Array("statistics", FLOAT, f"photos {LEVELS + 1} {len(NAMES)}"),
    areas=Array("areas", FLOAT, "photos"),
    has_colour=Array("has_colour", BOOLEAN, "photos"),
    reducible=Array("reducible", BOOLEAN, "photos"),
    lightness=Array("lightness", FLOAT, "photos"),
    layouts=Array("layouts", FLOAT, f"photos {BLOCKS**2}"),
    tokens=Array("tokens", FLOAT, "photos tokens"),
    lights=Array("lights", FLOAT, "photos 2"),
    lit=Array("lit", BOOLEAN, "photos"),
)
_APPEARANCE = Record(
    Appearance,
    memory=Part("photos", _MEMORY),
    counts=Array("counts", INTEGER, "classes"),
    spreads=Array("spreads", FLOAT, "classes 2"),
)
_CALIBRATOR = Record(
    Calibrator,
    least=Setting("least", float),
    sampling=Setting("sampling", float),
    sampling_power=Setting("sampling_power", float),
    spread_share=Setting("spread_share", float),
    scarcity=Setting("scarcity", float),
    most=Setting("most", float),
    clear=Setting("clear", float),
    narrowest=Setting("narrowest", float),
    crowding=Setting("crowding", float),
    alone=Setting("alone", float),
    steepness=Setting("steepness", float),
    area_power=Setting("area_power", float),
)
RECOGNISER = Record(
    Recogniser,
    embedding=Part("embedding", _EMBEDDING),
    appearance=Part("appearance", _APPEARANCE),
    calibrator=Part("tolerance", _CALIBRATOR),
)


def unstored_in_format_2(key: str) -> dict[str, float]:
    """The coefficients that every recogniser of format 2 had without storing them, for one that lies under `key`."""
    values = {"sampling_power": 0.5, "scarcity": 0, "clear": 0.75, "narrowest": 0.5, "crowding": 1, "alone": 1}
    values |= {"steepness": 8, "area_power": 0.5}
    return {f"{key}.tolerance.{name}": value for name, value in values.items()}
