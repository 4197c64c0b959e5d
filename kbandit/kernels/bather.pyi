from typing import Any

from numpy.typing import NDArray

from ._arrays import Doubles, Flag, Indices, Keys, Singles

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
