from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import Doubles, Flag, Keys, Singles
from .policies import Policy
from .sobol import Layout

STAGE: np.dtype[np.void]

class Experiment:
    def __init__(
        self,
        policy: Policy,
        stages: NDArray[Any],
        depth: int,
        variances: Singles,
        stated_spreads: Singles,
        known_spread: float,
        items: float,
        base_rate: float,
        rate_step: float,
        worthwhile: float,
    ) -> None: ...
    def losses(
        self,
        means: Doubles,
        gaps: Singles,
        by_winner: bool,
        keys: Keys,
        first: int,
        count: int,
        cancelled: Flag,
        layout: Layout,
    ) -> Doubles: ...
    def endings(self, means: Doubles, keys: Keys, runs: int, cancelled: Flag) -> tuple[Doubles, Doubles]: ...
