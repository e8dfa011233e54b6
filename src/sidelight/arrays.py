"""Names for the kinds of array that pass between modules."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Pixels = NDArray[Any]
"""(H, W) or (H, W, 3), of uint8, uint16 or float32."""
