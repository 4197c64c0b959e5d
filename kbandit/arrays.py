"""The kinds of array in use."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Counts = NDArray[np.int64]
Mask = NDArray[np.bool_]


def singles(values: ArrayLike) -> NDArray[np.float32]:
    """The values in single precision and C order, as the simulation kernels take them."""
    return np.array(values, np.float32, order="C")
