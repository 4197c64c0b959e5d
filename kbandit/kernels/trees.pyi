import numpy as np
from numpy.typing import NDArray

from ._arrays import Doubles, Flag, Keys

class TreeExperiment:
    def __init__(
        self,
        targets: NDArray[np.int64],
        shares: Doubles,
        starts: NDArray[np.int64],
        ends: NDArray[np.int64],
        columns: int,
        farthest: float,
        bias: float,
        is_steady: bool,
        complete: float,
        stated: Doubles,
        real: Doubles,
        items: float,
        lags: Doubles,
        sliver: float,
        base_rate: float,
        rate_step: float,
        worthwhile: float,
    ) -> None: ...
    def losses(self, means: Doubles, keys: Keys, first_pair: int, pairs: int, cancelled: Flag) -> Doubles: ...
