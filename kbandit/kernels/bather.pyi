import numpy as np
from numpy.typing import NDArray

from ._arrays import Doubles, Flag, Keys, Singles
from .laws import BatchLaws
from .sobol import Layout

STEP: np.dtype[np.void]

class BatherRule:
    def __init__(
        self,
        steps: NDArray[np.void],
        dimensions: int,
        slopes: Singles,
        offset: float,
        freedom: Doubles,
        truth: Singles,
        floor: float,
        base_rate: float,
        rate_step: float,
        worthwhile: float,
    ) -> None: ...
    def simulate(
        self,
        laws: BatchLaws,
        gaps: Singles,
        stakes: Singles,
        keys: Keys,
        first: int,
        count: int,
        cancelled: Flag,
        layout: Layout,
    ) -> Doubles: ...
