"""Names for the kinds of array that pass between modules, and the few operations on them that several need."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Pixels = NDArray[Any]
"""(H, W) or (H, W, 3), of uint8, uint16 or float32."""


def unit(vectors: Floats) -> Floats:
    """Each vector along the last axis at a length of 1. One of zeros stays as it is."""
    lengths = np.sqrt(np.vecdot(vectors, vectors))[..., None]
    return np.asarray(vectors / np.maximum(lengths, np.finfo(lengths.dtype).tiny))


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """A view that cannot be written to. A kernel compiles once for it, whether or not a user's array can be."""
    view = array.view()
    view.flags.writeable = False
    return view
