import numpy as np
from numpy.typing import NDArray

from ._arrays import Doubles, Flag, Indices, Singles

CELLS: int
FARTHEST_Z: float
NODE: np.dtype[np.void]

def splits_between(sources: NDArray[np.void], targets: NDArray[np.void], first: float, second: float) -> Doubles: ...
def solve_plans(
    nodes: NDArray[np.void],
    firsts: NDArray[np.int64],
    stakes: Singles,
    looks: int,
    first: float,
    second: float,
    shortest: float,
    with_choices: bool,
    cancelled: Flag,
) -> tuple[float, Singles]: ...
def plan_items(
    nodes: NDArray[np.void],
    firsts: NDArray[np.int64],
    choices: Singles,
    favours_second: NDArray[np.uint8],
    first: float,
    second: float,
) -> Doubles: ...
def arrival_chances(informations: Doubles, targets: Indices) -> Doubles: ...
