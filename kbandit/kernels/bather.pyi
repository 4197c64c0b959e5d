import numpy as np
from numpy.typing import NDArray

from ._arrays import Doubles, Flag, Indices, Keys, Singles
from .laws import BatchLaws

STEP: np.dtype[np.void]

class BatherRule:
    def __init__(
        self,
        steps: NDArray[np.void],
        net: Indices,
        quantiles: Singles,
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
        replicate: int,
    ) -> Doubles: ...
