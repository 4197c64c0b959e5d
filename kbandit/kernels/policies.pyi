from ._arrays import Doubles, Flag, Indices, Singles

class Policy: ...

class IndexPolicy(Policy):
    def __init__(
        self,
        boldness: Singles,
        noise: str,
        by_chance: bool,
        whole_opening: bool,
        offset: float,
        floor: float,
        rollout: Flag,
    ) -> None: ...

class PeriodPolicy(IndexPolicy):
    def __init__(
        self,
        boldness: Singles,
        floors: Singles,
        rollout: Flag,
        items: int,
        base_rate: float,
        rate_step: float,
        worthwhile: float,
    ) -> None: ...

class EliminationPolicy(Policy):
    def __init__(
        self,
        bounds: Singles,
        shifts: Singles,
        holdbacks: Singles,
        first_weight: float,
        base_rate: float,
        rate_step: float,
        worthwhile: float,
    ) -> None: ...

class LeaningPolicy(EliminationPolicy):
    def __init__(self, lean: float, *settings: object) -> None: ...

class StoppingPolicy(Policy):
    def __init__(self, bounds: Singles, start: float, resolve: float) -> None: ...

class LatticePolicy(Policy):
    def __init__(self, spans: Indices, parts: Singles, bounds: Singles) -> None: ...

def decide(policy: Policy, update: int, state: Doubles, key: int) -> Doubles: ...
