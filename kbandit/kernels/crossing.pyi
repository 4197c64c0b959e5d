from ._arrays import Doubles

def crossing_chances(
    variances: Doubles, lower: Doubles, upper: Doubles, means: Doubles, shared_variance: float, resolution: float
) -> Doubles: ...
