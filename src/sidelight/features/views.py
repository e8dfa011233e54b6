"""What a retrieval method makes of a photo, and what the index needs to know about a method."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from numpy.typing import NDArray

from sidelight.arrays import Floats
from sidelight.photo import Photo

Parameters = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Views:
    """A photo as float32 vectors, one row per view: the whole photo first, then any parts, scales or turns."""

    grey: Floats
    """From structure alone, so comparable between any two photos."""
    colour: Floats | None = None
    """From structure and colour, row for row. None for a grey photo."""


@dataclass(frozen=True)
class Method:
    """A way to compare photos. The distance between two photos is that of their nearest pair of views."""

    metric: Literal["l1", "dot"]
    """"dot" is 1 − a·b, of vectors no longer than 1: a method shortens the views that it trusts less."""
    describe: Callable[[Photo], Floats]
    """The whole photo as one vector."""
    entry_views: Callable[[Photo], Views]
    query_views: Callable[[Photo], Views]
    close_grey: float
    """Grey views nearer than this are likely the same surface."""
    close_colour: float
    parameters: Parameters = field(default_factory=dict)
    """All that fixes the vectors. An index stores these, and rebuilds the method from them when it opens."""
