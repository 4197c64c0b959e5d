from ._arrays import Doubles, Flag, Keys, Singles

def climb_staircase(
    differences: Singles,
    counts: Singles,
    widths: Singles,
    spreads: Singles,
    freedom: Doubles,
    truth: Singles,
    floor: float,
    is_symmetric: bool,
    keys: Keys,
    first_pair: int,
    pairs: int,
    cancelled: Flag,
) -> Doubles: ...
