"""The keys of an inspector's file."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from math import prod
from typing import Any

import numpy as np

from sidelight.features.local.blocks import Evenness
from sidelight.features.statistics import positions
from sidelight.models.inspection.evidence import CHANNELS, Scale, Whitening
from sidelight.models.inspection.model import InspectorModel
from sidelight.models.inspection.patch_distance import GoodPatches
from sidelight.models.inspection.product import Framing, Layout, Product
from sidelight.models.inspection.tail import Tail
from sidelight.models.inspection.whole import OUTLINE, STATISTICS
from sidelight.models.labels import Labels
from sidelight.models.schema import CLASSES, FLOAT, Array, Part, Record, Setting, Stored


class Several(Record):
    """A tuple of records. Their arrays differ in shape, and each key's are stored end to end, so the keys are few.

    A setting becomes a list, with a value for each record. The arrays' shapes are listed under "KEY:PART".
    """

    def write(self, record: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
        items = [dict(Record.write(self, item, prefix)) for item in record]
        for key, first in items[0].items():
            values = [item[key] for item in items]
            if isinstance(first, np.ndarray):
                yield key, np.concatenate(values, axis=None)
                yield _shapes_key(key, prefix), [value.shape for value in values]
            else:
                yield key, values

    def read(self, stored: Stored, prefix: str = "", lengths: Mapping[str, int] | None = None) -> Any:
        own = {key: value for key, value in stored.items() if key.startswith(prefix)}
        try:
            for key in [key for key, value in own.items() if isinstance(value, np.ndarray)]:
                shapes = own.pop(_shapes_key(key, prefix))
                parts = np.split(own[key], np.cumsum([prod(shape) for shape in shapes])[:-1])
                own[key] = [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]
            items = [dict(zip(own, values, strict=True)) for values in zip(*own.values(), strict=True)]
        except (KeyError, TypeError, OverflowError):
            raise ValueError(f"the lists under {prefix[:-1]} do not fit each other") from None
        return tuple(Record.read(self, item, prefix, lengths) for item in items)


def _shapes_key(key: str, prefix: str) -> str:
    return f"{key}:{prefix.split('.')[-2]}"


def _tail(channels: int) -> Record:
    return Record(
        Tail,
        mean=Array("mean", FLOAT, f"{channels}"),
        growth=Array("growth", FLOAT, f"{channels}"),
        deviation=Array("deviation", FLOAT, f"{channels}"),
        photos=Setting("photos", int),
    )


_WHITENING = Record(
    Whitening,
    median=Array("median", FLOAT, "features"),
    spread=Array("spread", FLOAT, "features"),
    matrix=Array("matrix", FLOAT, "features features"),
)
_SCALES = Several(
    Scale,
    whitening=Part("whitening", _WHITENING),
    bank=Array("exemplars", FLOAT, "exemplars dimensions"),
    inner=Part("inner", _tail(CHANNELS)),
    whole=Part("whole", _tail(CHANNELS)),
    print_gain=Setting("relit", float),
)
_PATCHES = Record(
    GoodPatches,
    zoom=Setting("zoom", float),
    bank=Array("exemplars", FLOAT, "exemplars 384"),
    tail=Part("tail", _tail(1)),
)
_LAYOUT = Record(
    Layout,
    framing=Part(
        "framing",
        Record(
            Framing,
            on_background=Setting("on_background", bool),
            area=Setting("area", float),
            span=Setting("span", float),
        ),
    ),
    evenness=Array("evenness", FLOAT, f"photos {len(Evenness._fields)}"),
    outlines=Array("outlines", FLOAT, f"photos {OUTLINE}"),
)


def _model(
    classes: Labels, products: tuple[Product, ...], false_alarms: float, statistic_names: tuple[str, ...]
) -> InspectorModel:
    """With the stored statistics in today's order, which may have gained some since."""

    def in_order(product: Product) -> Product:
        if product.statistics.shape[1] != len(statistic_names):
            raise ValueError("its statistics do not fit their names")
        rows = np.zeros((len(product.statistics), len(STATISTICS)), np.float32)
        rows[:, positions(statistic_names)] = product.statistics
        return replace(product, statistics=rows)

    return InspectorModel(classes, tuple(map(in_order, products)), false_alarms)


def _schema(**newer: Part) -> Record:
    products = Several(
        Product,
        statistics=Array("statistics", FLOAT, "photos statistics"),
        has_colour=Setting("has_colour", bool),
        scales=Part("scales", _SCALES),
        patches=Part("patches", _PATCHES, optional=True),
        **newer,
    )
    return Record(
        _model,
        classes=CLASSES,
        products=Part("products", products),
        false_alarms=Setting("false_alarms", float),
        statistic_names=Setting("statistic_names", str, many=True),
    )


SCHEMAS = {2: _schema(), 3: _schema(layout=Part("layout", _LAYOUT, optional=True))}
