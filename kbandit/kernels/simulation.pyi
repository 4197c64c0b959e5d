from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import Doubles, Flag, Keys, Singles
from .policies import Policy

STAGE: np.dtype[np.void]

def simulate_splits(
    policy: Policy,
    stages: NDArray[Any],
    depth: int,
    means: Doubles,
    gaps: Doubles,
    variances: Singles,
    stated_spreads: Singles,
    known_spread: float,
    items: float,
    base_rate: float,
    rate_step: float,
    by_winner: bool,
    keys: Keys,
    first_run: int,
    runs: int,
    cancelled: Flag,
) -> Doubles: ...
