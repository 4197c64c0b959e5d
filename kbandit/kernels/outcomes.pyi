from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import Doubles, Singles

LAW: np.dtype[np.void]

LAW_KINDS: dict[str, int]

CELL_EDGES: Doubles

def batch_totals(laws: NDArray[Any], tables: Singles, z: Singles) -> Singles: ...
def split_counts(items: Singles, rate: float, z: Singles) -> Doubles: ...
