"""The class at each pixel of a photo, from a hemisphere model."""

from sidelight.models.segmentation.labelling import segment

__all__ = ["segment"]
