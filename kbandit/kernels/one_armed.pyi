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
def read_table(
    score: Singles, table_means: Doubles, table_estimates: Doubles, means: Doubles, estimates: Doubles
) -> NDArray[np.bool_]: ...
def keep_going(
    sheet: Doubles,
    spacing: float,
    first: float,
    score: Singles,
    means: Doubles,
    estimates: Doubles,
    slices: Doubles,
    scale: float,
    slice_weights: Doubles,
) -> Doubles: ...
def add_income(sheet: Doubles, centres: Doubles, weights: Doubles, incomes: Doubles, spread: float) -> Doubles: ...
def cast_vote(
    sheet: Doubles,
    evidence: Doubles,
    columns: Doubles,
    rows: Doubles,
    row_logs: Doubles,
    centres: Doubles,
    log_weights: Doubles,
    spread: float,
    ballot: Doubles,
) -> None: ...
def count_votes(ballots: Doubles, means: Doubles, one_boundary: bool) -> Singles: ...
