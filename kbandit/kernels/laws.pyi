from ._arrays import Doubles, Singles

LARGEST_TABULATED_VARIANCE: int

class BatchLaws:
    def __init__(
        self,
        batches: Doubles,
        means: Doubles,
        variances: Doubles,
        known_spread: float,
        items: float,
        base_rate: float,
        rate_step: float,
        worthwhile: float,
    ) -> None: ...
    def totals(self, z: Singles) -> Singles: ...
