from ._arrays import Doubles

def worse_shares(
    lines: Doubles,
    means: Doubles,
    variance: float,
    shared_variance: float,
    two_sided: bool,
    holdback: float,
    own: float,
) -> tuple[Doubles, Doubles]: ...
