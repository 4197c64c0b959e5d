"""All that the kernels offer to Python, from the build that the package chose."""

from .bather import STEP, BatherRule
from .crossing import crossing_chances
from .grid import NARROWEST_SPREAD, column_spacings, expectations
from .lanes import RUNS_PER_BLOCK
from .laws import LARGEST_TABULATED_VARIANCE, BatchLaws
from .lone_look import chances_of_highest
from .one_armed import (
    carry,
    cast_vote,
    count_votes,
    keep_going,
    read_table,
    row_mixing,
    turning_columns,
    update_chances,
)
from .one_of_many import LoneArm
from .outcomes import split_counts
from .plans import CELLS, FARTHEST_Z, NODE, arrival_chances, plan_items, solve_plans, splits_between
from .policies import (
    EliminationPolicy,
    IndexPolicy,
    LatticePolicy,
    LeaningPolicy,
    PeriodPolicy,
    Policy,
    StoppingPolicy,
    decide,
)
from .pooling import arm_effects, pooled_outcomes
from .quadratics import least_within
from .race import Race
from .simulation import STAGE, Experiment
from .slopes import worse_shares
from .sobol import Layout, Tally
from .staircase import climb_staircase
from .trees import TreeExperiment
from .two_armed import diffuse, solve_lattice, walk_lattice
from .variates import sample

__all__ = [
    "CELLS",
    "FARTHEST_Z",
    "LARGEST_TABULATED_VARIANCE",
    "NARROWEST_SPREAD",
    "NODE",
    "RUNS_PER_BLOCK",
    "STAGE",
    "STEP",
    "BatchLaws",
    "BatherRule",
    "EliminationPolicy",
    "Experiment",
    "IndexPolicy",
    "LatticePolicy",
    "Layout",
    "LeaningPolicy",
    "LoneArm",
    "PeriodPolicy",
    "Policy",
    "Race",
    "StoppingPolicy",
    "Tally",
    "TreeExperiment",
    "arm_effects",
    "arrival_chances",
    "carry",
    "cast_vote",
    "chances_of_highest",
    "climb_staircase",
    "column_spacings",
    "count_votes",
    "crossing_chances",
    "decide",
    "diffuse",
    "expectations",
    "keep_going",
    "least_within",
    "plan_items",
    "pooled_outcomes",
    "read_table",
    "row_mixing",
    "sample",
    "solve_lattice",
    "solve_plans",
    "split_counts",
    "splits_between",
    "turning_columns",
    "update_chances",
    "walk_lattice",
    "worse_shares",
]
