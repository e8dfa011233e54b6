"""What a retrieval method makes of a photo, and what the index needs to know about a method."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sidelight.arrays import Floats, unit
from sidelight.photo import Photo

Parameters = Mapping[str, NDArray[Any]]


class Miniature(NamedTuple):
    """What lies where in a photo's frame. The views say what the surface is; this says which piece of it."""

    layout: Floats
    """A unit vector. The dot product of two is high only for the same piece in the same frame, under any light."""
    tone: Floats
    """The mean red, green and blue, 0 to 1."""
    aspect: float
    """Width over height."""
    step: float
    detail: NDArray[np.int8]
    """A small square of log brightness less its mean, in units of `step`."""


@dataclass(frozen=True)
class Views:
    """A photo as float32 vectors, one row per view: the whole photo first, then any parts, scales or turns."""

    grey: Floats
    """From structure alone, so comparable between any two photos."""
    colour: Floats | None = None
    """From structure and colour, row for row. None for a grey photo."""
    sides: Floats | None = None
    """For each row, the whole photo's side at that view's scale, in pixels by area. None where size is ignored."""
    miniature: Miniature | None = None
    lightness: float | None = None
    """Of a material's colour map, 0 to 1 in sRGB. None for a photo, whose exposure is unknown."""

    def without_colour(self) -> "Views":
        """Structure alone."""
        return replace(self, colour=None, lightness=None)

    def also_any_way(self, any_way: Floats, gain: float = 1) -> "Views":
        """These views, then each again with its columns weighted by `any_way`, and `gain` times as long as it was."""

        def twice(vectors: Floats) -> Floats:
            lengths = gain * np.sqrt(np.vecdot(vectors, vectors))
            return np.concatenate([vectors, unit(vectors * any_way[: vectors.shape[1]]) * lengths[:, None]])

        return Views(
            twice(self.grey),
            None if self.colour is None else twice(self.colour),
            None if self.sides is None else np.concatenate([self.sides, self.sides]),
            self.miniature,
            self.lightness,
        )


@dataclass(frozen=True)
class Method:
    """A way to compare photos. The distance between two photos is that of their nearest pair of views."""

    metric: Literal["l1", "dot"]
    """"dot" is 1 − a·b, of vectors about 1 long: a method shortens the views that it trusts less."""
    describe: Callable[[Photo], Floats]
    """The whole photo as one vector."""
    entry_views: Callable[[Photo], Views]
    query_views: Callable[[Photo], Views]
    close_grey: float
    """Grey views nearer than this are likely the same surface."""
    close_colour: float
    parameters: Parameters = field(default_factory=dict)
    """All that fixes the vectors. An index stores these, and rebuilds the method from them when it opens."""
    any_way: Floats | None = None
    """For each column, how much of it still holds when the sample is turned. None if turns are not allowed for."""
    quarter_turns: Callable[[Floats], Floats] | None = None
    """From (views, columns) to (3, views, columns): as if the photo were turned by 90°, 180° and 270°."""
    material_lights: Floats | None = None
    """The (tilt, slant) of each light under which a PBR set is described. None describes its colour map alone."""
    both_views: Callable[[Photo], tuple[Views, Views]] | None = None
    """As an entry and as a query, from one reading of the photo. None where the two are the same."""
    detail_power: float = 0.0
    """A view's distances grow by this power of its side, since a large photo's fine levels tell of the camera."""
