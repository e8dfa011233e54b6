"""What a model says about a photo."""

from dataclasses import dataclass
from typing import Any

from sidelight.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Identification:
    """The surface in a photo, and its light. Angles are in degrees; what the model cannot tell is None."""

    label: Any
    """The best class, even where none fits."""
    tilt: float | None
    """The light's direction in the photo's frame, anticlockwise from image right."""
    slant: float | None
    """The light's angle from the camera axis."""
    turn: float | None
    """How far the sample is turned anticlockwise from its training pose."""
    confidence: float
    """The probability of `label` among the model's classes."""
    known: bool
    """Whether the photo fits `label` as well as that class's own photos do."""


@dataclass(frozen=True)
class Segmentation:
    """The surface at each pixel, as (H, W) arrays, and the one light that all of them share."""

    labels: Ints
    """Indices into the model's classes."""
    confidence: Floats
    known: Bools
    tilt: float | None
    slant: float | None
