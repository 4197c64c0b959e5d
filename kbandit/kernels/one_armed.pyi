import numpy as np
from numpy.typing import NDArray

from ._arrays import Doubles, Singles

def carry(
    early: Doubles,
    early_rows: tuple[float, float],
    late: Doubles,
    late_rows: tuple[float, float],
    stride: int,
    shift: int,
    spread: float,
    forward: bool,
) -> None: ...
def row_mixing(roots: Doubles, added: Doubles, weights: Doubles, first: float, step: float, count: int) -> Doubles: ...
def turning_columns(score: Singles) -> NDArray[np.intp]: ...
def read_table(
    score: Singles, table_means: Doubles, table_estimates: Doubles, means: Doubles, estimates: Doubles, high: float
) -> NDArray[np.bool_]: ...
def keep_going(
    sheet: Doubles,
    spacing: float,
    first: float,
    score: Singles,
    means: Doubles,
    estimates: Doubles,
    turns: NDArray[np.intp],
    slices: Doubles,
    scale: float,
    blend: Doubles,
) -> Doubles: ...
def update_chances(chances: Doubles, sums: Doubles, centres: Doubles, spread: float, last_whole: float) -> None: ...
def cast_vote(
    sheet: Doubles,
    columns: tuple[float, int, float],
    rows: tuple[float, float],
    points: Doubles,
    share: float,
    variance: float,
    freedom: float,
    means: Doubles,
    estimates: Doubles,
    advantages: Doubles,
    row_logs: Doubles,
    column_logs: Doubles,
) -> None: ...
def count_votes(
    advantages: Doubles, row_logs: Doubles, column_logs: Doubles, means: Doubles, one_boundary: bool
) -> Singles: ...
