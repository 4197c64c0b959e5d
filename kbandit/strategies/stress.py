"""The worst case under a common trend, by which strategies are ranked."""

from dataclasses import replace

from ..solvers.corridor import Elimination
from ..solvers.policy import Policy
from .by_simulation import default_runs, find_worst_means
from .evaluation import Evaluation
from .result import Worst

_LARGEST_STRESS = 1000.0


def stress_trend(evaluation: Evaluation) -> float:
    size = max(0.1 * abs(evaluation.units.baseline) / evaluation.units.difference, 5)
    return min(size, max(_LARGEST_STRESS, min(10 * evaluation.bandit.reach, 10 * _LARGEST_STRESS)))


def worst_with_drift(evaluation: Evaluation, policy: Policy, still: Worst) -> Worst | None:
    """The worse of a common trend up and down, of 10% of the baseline but at least 5 standard units."""
    bandit = policy.bandit
    if not evaluation.with_drift:
        return None
    if isinstance(policy, Elimination) and (not policy.can_stop or not (bandit.rates or bandit.has_known_arm)):
        return still  # arms that share every batch share every drift
    found = []
    for sign in (1, -1):
        moved = policy.in_world(replace(bandit.world, trend=bandit.world.trend + sign * stress_trend(evaluation)))
        means = find_worst_means(evaluation, moved, 1 / 16, 0.25)
        simulation = moved.simulation(means[None])
        estimate = simulation.estimate(default_runs(evaluation, simulation), evaluation.seed, evaluation.workers)
        found.append(evaluation.worst(moved, means, float(estimate.regret[0]), float(estimate.error[0])))
    return max(found, key=lambda worst: worst.regret)
