import numpy as np
import pytest

from kbandit.evaluation.context import Evaluation
from kbandit.policies.base import Policy
from kbandit.policies.branching import Branching
from kbandit.solvers.plans import search
from tests.helpers import binary_study, dated_study, study

STUDIES = {
    "steady": study((1.0, 0.3), batches=5, stable=True, delay=1),
    "waiting": study((1.0, 1.0), batches=4, delay=2, rollout_items=10_000, trend=1.0),
    "rates": binary_study(batches=4, delay=1, baseline=0.01, worthwhile=0.001),
    "calendar": dated_study(calendar={"delay_days": 3, "traffic": [900, 900, 900, 900, 900, 200, 200]}),
}


@pytest.mark.parametrize("name", STUDIES)
def test_the_kernel_agrees_with_playing_a_plan_whose_outcomes_are_late(name, workers):
    evaluation = Evaluation(STUDIES[name], workers)
    grid = search.coarse_grid(evaluation.bandit, evaluation.sizing, name == "steady")
    tree = grid.best(np.exp(-(grid.differences**2) / 30), workers).pruned()
    policy, means = Branching.of(evaluation.bandit, tree, grid.is_steady), np.array([[0, -3.0], [0, 5.0]])
    assert len(policy.bandit.sizes) > 2
    quick, played = policy.simulation(means), Policy.simulation(policy, means)
    quick, played = quick.estimate(100_000, 1, workers), played.estimate(30_000, 1, workers)
    assert (abs(quick.regret - played.regret) <= 4 * np.hypot(quick.error, played.error)).all()
