"""Reads a file of format 1, which held a grey and a colour response to the light, and nothing of the photos.

The grey response goes on giving the angles. The photos that a recogniser needs are drawn from the responses.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from sidelight.arrays import Floats, Ints
from sidelight.features.scales import LEVELS
from sidelight.features.statistics import NAMES
from sidelight.models import stacks
from sidelight.models.hemisphere.file import MARGINALS
from sidelight.models.hemisphere.lighting.axes import Axes
from sidelight.models.hemisphere.lighting.light_model import LightModel, Responses
from sidelight.models.hemisphere.lighting.noise import FACTOR_WEIGHT, RANKS, SOURCES, Noise, Shares
from sidelight.models.hemisphere.lighting.response import HARMONICS, light_terms
from sidelight.models.hemisphere.measurement import AREA_POWER, WINDOW_SIDE
from sidelight.models.hemisphere.model import HemisphereModel
from sidelight.models.identity import recogniser
from sidelight.models.identity.embedding import shipped_embedding
from sidelight.models.identity.observation import MemoryBank, Observation
from sidelight.models.labels import Labels
from sidelight.models.schema import BOOLEAN, CLASSES, FLOAT, INTEGER, Array, Part, Record, Setting
from sidelight.models.student_t import StudentT

DRAWN = 24
"""Photos for each class: a spiral of lights over its range of slants."""
GOLDEN_ANGLE = 137.5


def _noise(variances: Floats, factors: Ints, sources: Ints) -> Noise:
    """Format 1 listed each factor's source, and kept fewer of them."""
    padded = np.zeros((len(factors), len(SOURCES), factors.shape[2]), np.int8)
    if not np.isin(sources, range(len(RANKS))).all():
        raise ValueError("the noise is impossible")
    for source, rank in enumerate(RANKS):
        own = factors[:, sources == source][:, :rank]
        padded[:, np.flatnonzero(source == SOURCES)[: own.shape[1]]] = own
    return Noise(variances, padded)


def _light_model(
    names: tuple[str, ...],
    centre: Floats,
    blocks: Floats,
    coefficients: Floats,
    noise: Noise,
    marginals: StudentT,
    **rest: Any,
) -> LightModel:
    if coefficients.shape[1] not in (1, len(HARMONICS)):
        raise ValueError("the responses do not fit the terms of a light")
    coefficients = np.pad(coefficients, [(0, 0), (0, len(HARMONICS) - coefficients.shape[1]), (0, 0)])
    responses = Responses(
        coefficients, noise=noise, marginals=marginals, tilt_carries=np.ones(len(coefficients), bool), **rest
    )
    return LightModel(Axes(names, centre, blocks, noise.variances.mean(axis=0)), responses)


def _model(classes: Labels, grey: LightModel, colour: LightModel | None) -> HemisphereModel:
    source, embedding = colour or grey, shipped_embedding()
    try:
        unwhiten = np.linalg.inv(source.axes.matrix)
    except np.linalg.LinAlgError:
        raise ValueError("the axes are impossible") from None
    photos = (_drawn(source, k, unwhiten, colour is not None) for k in range(len(classes)))
    whole = recogniser.Recogniser(embedding, stacks.join([recogniser.summarise(own, embedding) for own in photos]))
    return replace(HemisphereModel.of(classes, whole, grey), migrated=True)


def _drawn(lighting: LightModel, k: int, unwhiten: Floats, has_colour: bool) -> MemoryBank:
    """Statistics that the class's training photos might have had. Without lights, all their variety is in the noise."""
    own, random = lighting.responses, np.random.default_rng(0)
    lowest, highest = own.slants[k].tolist()
    lights = np.column_stack([np.arange(DRAWN) * GOLDEN_ANGLE, np.linspace(lowest, highest, DRAWN)])
    _, (factors,) = own.noise.of(np.array([k]), Shares(light=1 / FACTOR_WEIGHT))
    noise = random.standard_normal((DRAWN // 2, len(factors))) @ factors
    whitened = light_terms(lights) @ own.coefficients[k] + np.concatenate([noise, -noise])
    pyramids = np.zeros((DRAWN, (LEVELS + 1) * len(NAMES)), np.float32)
    pyramids[:, lighting.axes.columns] = whitened @ unwhiten + lighting.axes.centre
    area = float(WINDOW_SIDE**2 / max(own.area_factors[k], 1e-9) ** (1 / AREA_POWER))
    return MemoryBank.of(
        [Observation(row.reshape(LEVELS + 1, -1), area, has_colour, reducible=False) for row in pyramids]
    )


_NOISE = Record(
    _noise,
    variances=Array("variances", FLOAT, "classes 4 statistics"),
    factors=Array("factors", INTEGER, "classes factors statistics"),
    sources=Array("sources", INTEGER, "factors"),
)
_LIGHT_MODEL = Record(
    _light_model,
    names=Setting("axes.names", str, many=True),
    centre=Array("axes.centre", FLOAT, "statistics"),
    blocks=Array("axes.blocks", FLOAT, "entries"),
    coefficients=Array("responses", FLOAT, "classes terms statistics"),
    area_factors=Array("smallness", FLOAT, "classes"),
    shifts=Array("shifts", FLOAT, "classes statistics"),
    noise=Part("noise", _NOISE),
    marginals=Part("sketches", MARGINALS),
    slants=Array("slants", FLOAT, "classes 2"),
    tells_tilt=Array("tells_tilt", BOOLEAN, "classes"),
    tells_slant=Array("tells_slant", BOOLEAN, "classes"),
)
FORMAT_1 = Record(
    _model, classes=CLASSES, grey=Part("grey", _LIGHT_MODEL), colour=Part("colour", _LIGHT_MODEL, optional=True)
)
