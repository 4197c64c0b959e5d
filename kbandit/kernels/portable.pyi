"""Types of the kernels. The .pxi files document them."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Doubles: TypeAlias = NDArray[np.float64]
Singles: TypeAlias = NDArray[np.float32]
Indices: TypeAlias = NDArray[np.int32]
Keys: TypeAlias = NDArray[np.uint64]
Flag: TypeAlias = NDArray[np.uint8]

RUNS_PER_BLOCK: int
LAW: np.dtype[np.void]
LAW_KINDS: dict[str, int]
CELL_EDGES: Doubles

class Rule: ...

class BatherRule(Rule):
    def __init__(
        self,
        slopes: Singles,
        known: bool,
        offset: float,
        freedom: Doubles,
        truth: Singles,
        floor: float,
        base_rate: float,
        rate_step: float,
    ) -> None: ...

def sample(law: str, key: int, draws: int, freedom: float = 1) -> Singles: ...
def batch_totals(laws: NDArray[Any], tables: Singles, z: Singles) -> Singles: ...
def simulate(
    rule: Rule,
    sizes: Singles,
    size_class: Indices,
    laws: NDArray[Any],
    tables: Singles,
    law_of: Indices,
    gaps: Doubles,
    keys: Keys,
    first_run: int,
    runs: int,
    cancelled: Flag,
) -> Doubles: ...
def climb_staircase(
    differences: Singles,
    counts: Singles,
    widths: Singles,
    spreads: Singles,
    freedom: Doubles,
    truth: Singles,
    floor: float,
    keys: Keys,
    first_run: int,
    runs: int,
    cancelled: Flag,
) -> Doubles: ...
