from ._arrays import Doubles

NARROWEST_SPREAD: float

def expectations(values: Doubles, centres: Doubles, spread: float) -> Doubles: ...
