"""All that the kernels offer to Python, from the build that the package chose."""

from .bather import BatherRule, Rule, climb_staircase, simulate
from .crossing import crossing_chances
from .grid import NARROWEST_SPREAD, expectations
from .lanes import RUNS_PER_BLOCK
from .one_armed import add_income, carry, cast_vote, count_votes, keep_going, row_mixing
from .outcomes import CELL_EDGES, LAW, LAW_KINDS, batch_totals, split_counts
from .policies import EliminationPolicy, IndexPolicy, LatticePolicy, PeriodPolicy, Policy, StoppingPolicy, decide
from .simulation import STAGE, simulate_splits
from .two_armed import diffuse, solve_lattice, walk_lattice
from .variates import sample

__all__ = [
    "CELL_EDGES",
    "LAW",
    "LAW_KINDS",
    "NARROWEST_SPREAD",
    "RUNS_PER_BLOCK",
    "STAGE",
    "BatherRule",
    "EliminationPolicy",
    "IndexPolicy",
    "LatticePolicy",
    "PeriodPolicy",
    "Policy",
    "Rule",
    "StoppingPolicy",
    "add_income",
    "batch_totals",
    "carry",
    "cast_vote",
    "climb_staircase",
    "count_votes",
    "crossing_chances",
    "decide",
    "diffuse",
    "expectations",
    "keep_going",
    "row_mixing",
    "sample",
    "simulate",
    "simulate_splits",
    "solve_lattice",
    "split_counts",
    "walk_lattice",
]
