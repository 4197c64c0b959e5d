from ._arrays import Doubles, Flag, Longs

def walk_lattice(
    variances: Doubles,
    children: Longs,
    windows: Longs,
    choices: Doubles,
    times: Doubles,
    last_share: float,
    final_variance: float,
    cancelled: Flag,
) -> Doubles: ...
def solve_lattice(
    variances: Doubles,
    children: Longs,
    windows: Longs,
    layers: Longs,
    shares: Doubles,
    myopic: Doubles,
    centres: Doubles,
    stakes: Doubles,
    cancelled: Flag,
) -> tuple[float, Doubles]: ...
def diffuse(
    arm_variances: Doubles, widths: Doubles, start: Doubles, spacing: float, farthest: float, cancelled: Flag
) -> Doubles: ...
