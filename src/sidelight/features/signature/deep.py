"""The signature with one more block: DINOv2-small's view of the photo, through a projection that discounts lighting.

The network runs once on the whole frame, and that pass serves every scale and both the grey and the colour vectors.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from sidelight.arrays import Floats
from sidelight.features.foreground.sample import solid_pixels
from sidelight.features.signature.dino import mean_tokens
from sidelight.features.signature.head import Head, shipped_parameters
from sidelight.features.signature.statistical import ADDITIONS, Parts, Signature
from sidelight.features.views import Method, Parameters
from sidelight.photo import Photo

MOST_PARTS = 12
"""Each part of a large photo is another pass of the network."""
DETAIL_POWER = 0.0
"""Most of every view is the network's, which never sees a photo's fine levels."""


def method(parameters: Parameters | None = None) -> Method:
    if parameters is None:
        return _shipped()
    layers, mean, projection = (parameters[f"token_{name}"] for name in ("layers", "mean", "projection"))
    tokens = {"layers": layers.tolist(), "mean": mean, "projection": projection.astype("f")}
    deep = Deep(Head.of(parameters), parameters, MOST_PARTS, DETAIL_POWER, **tokens)
    return replace(deep.as_method(), quarter_turns=None)  # The tokens of a turned photo would take another pass.


@cache
def _shipped() -> Method:
    return method({**shipped_parameters("signature"), **shipped_parameters("deep"), **ADDITIONS})


@dataclass(frozen=True, kw_only=True)
class Deep(Signature):
    layers: list[int]
    mean: Floats
    projection: Floats

    def vectors(self, photo: Photo, views: Floats, parts: Parts = ()) -> Floats:
        pieces = [Photo(photo.pixels[box], None if photo.mask is None else photo.mask[box]) for box in parts]
        whole, *rest = (mean_tokens(solid_pixels(piece), self.layers) for piece in (photo, *pieces))
        tokens = np.array([whole] * (len(views) - len(parts)) + rest)
        return self.head.vectors(views, photo.has_colour, (tokens - self.mean) @ self.projection)
