from typing import Any

from numpy.typing import NDArray

from ._arrays import Doubles, Flag, Indices, Keys, Singles

class BatherRule:
    def __init__(
        self,
        slopes: Singles,
        offset: float,
        known: bool,
        freedom: Doubles,
        truth: Singles,
        floor: float,
        base_rate: float,
        rate_step: float,
        worthwhile: float,
    ) -> None: ...
    def simulate(
        self,
        sizes: Singles,
        batch_class: Indices,
        laws: NDArray[Any],
        opposed: int,
        tables: Singles,
        law_of: Indices,
        gaps: Singles,
        keys: Keys,
        first_pair: int,
        pairs: int,
        cancelled: Flag,
    ) -> Doubles: ...
