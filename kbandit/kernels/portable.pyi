"""Types of the kernels. The .pxi files document them."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Doubles: TypeAlias = NDArray[np.float64]
Singles: TypeAlias = NDArray[np.float32]
Indices: TypeAlias = NDArray[np.int32]
Keys: TypeAlias = NDArray[np.uint64]
Flag: TypeAlias = NDArray[np.uint8]
Longs: TypeAlias = NDArray[np.int64]

RUNS_PER_BLOCK: int
LAW: np.dtype[np.void]
LAW_KINDS: dict[str, int]
CELL_EDGES: Doubles
STAGE: np.dtype[np.void]
NARROWEST_SPREAD: float

class Rule: ...

class BatherRule(Rule):
    def __init__(
        self,
        slopes: Singles,
        known: bool,
        offset: float,
        freedom: Doubles,
        truth: Singles,
        floor: float,
        base_rate: float,
        rate_step: float,
    ) -> None: ...

def sample(law: str, key: int, draws: int, freedom: float = 1) -> Singles: ...
def batch_totals(laws: NDArray[Any], tables: Singles, z: Singles) -> Singles: ...
def simulate(
    rule: Rule,
    sizes: Singles,
    size_class: Indices,
    laws: NDArray[Any],
    tables: Singles,
    law_of: Indices,
    gaps: Doubles,
    keys: Keys,
    first_run: int,
    runs: int,
    cancelled: Flag,
) -> Doubles: ...
def climb_staircase(
    differences: Singles,
    counts: Singles,
    widths: Singles,
    spreads: Singles,
    freedom: Doubles,
    truth: Singles,
    floor: float,
    keys: Keys,
    first_run: int,
    runs: int,
    cancelled: Flag,
) -> Doubles: ...

class Policy: ...

class IndexPolicy(Policy):
    def __init__(
        self, boldness: Singles, noise: str, by_chance: bool, whole_opening: bool, offset: float = 0, floor: float = 0
    ) -> None: ...

class EliminationPolicy(Policy):
    def __init__(self, bounds: Singles) -> None: ...

class StoppingPolicy(Policy):
    def __init__(self, bounds: Singles, start: float, resolve: float) -> None: ...

class LatticePolicy(Policy):
    def __init__(self, spans: Indices, parts: Singles, bounds: Singles) -> None: ...

def decide(policy: Policy, update: int, state: Doubles, key: int) -> Doubles: ...
def split_counts(items: Singles, rate: float, z: Singles) -> Doubles: ...
def simulate_splits(
    policy: Policy,
    stages: NDArray[Any],
    depth: int,
    means: Doubles,
    gaps: Doubles,
    variances: Singles,
    stated_spreads: Singles,
    known_spread: float,
    items: float,
    base_rate: float,
    rate_step: float,
    keys: Keys,
    first_run: int,
    runs: int,
    cancelled: Flag,
) -> Doubles: ...
def expectations(values: Doubles, centres: Doubles, spread: float) -> Doubles: ...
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
def keep_going(sheet: Doubles, score: Singles, columns: Doubles, slices: Doubles, slice_weights: Doubles) -> None: ...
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
def count_votes(ballots: Doubles) -> Singles: ...
def row_mixing(roots: Doubles, added: Doubles, weights: Doubles, first: float, step: float, count: int) -> Doubles: ...
def corridor(
    spreads: Doubles, steps: Doubles, spacings: Doubles, strides: Longs, lower: Doubles, upper: Doubles, means: Doubles
) -> Doubles: ...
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
