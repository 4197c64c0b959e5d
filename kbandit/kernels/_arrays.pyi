"""The arrays that the kernels take and return. Only the other stubs import this."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Doubles: TypeAlias = NDArray[np.float64]
Singles: TypeAlias = NDArray[np.float32]
Indices: TypeAlias = NDArray[np.int32]
Keys: TypeAlias = NDArray[np.uint64]
Flag: TypeAlias = NDArray[np.uint8]
Longs: TypeAlias = NDArray[np.int64]
