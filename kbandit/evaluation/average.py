"""A policy's mean regret over the study's prior."""

import numpy as np

from ..policies.base import Policy
from ..policies.exact.base import ExactRegret
from ..solvers.priors import Prior
from .context import Evaluation
from .figures import Average
from .priors import spread_over_arms
from .simulated import default_runs

_REPLICATES = 32  # independent designs, whose scatter is the error
_STREAMS = 16  # from here on, no search has used them
_POINTS = 128
_PLAYED_COST = 1500  # nanoseconds a run, beyond which so many points would take too long


def average_regret(evaluation: Evaluation, policy: Policy, method: ExactRegret | None) -> Average | None:
    """None without a prior. A simulation takes an unknown variance at its top."""
    if not (prior := evaluation.prior):
        return None
    if method and policy.bandit.arms == 2:
        coarse, regret = (_exact(policy, method, prior(1 + finer), method.resolutions[finer]) for finer in (0, 1))
        error = abs(regret - coarse) + method.relative_error * regret + method.tolerance
    else:
        nodes = prior(1 if policy.bandit.arms == 2 else 2)
        found = [_replicate(evaluation, policy, method, nodes, index) for index in range(_REPLICATES)]
        regret, error = float(np.mean(found)), float(np.std(found, ddof=1)) / _REPLICATES**0.5
    return Average(max(regret, 0) * evaluation.units.scale, error * evaluation.units.scale)


def _exact(policy: Policy, method: ExactRegret, prior: Prior, resolution: float) -> float:
    variances, total = np.clip(prior.variances, method.lowest_variance, 1), 0.0
    for variance in np.unique(variances).tolist():
        means = policy.bandit.along_curve(prior.means[variances == variance])
        total += float(prior.weights[variances == variance] @ method.regret(means, resolution, variance))
    return total


def _replicate(evaluation: Evaluation, policy: Policy, method: ExactRegret | None, prior: Prior, index: int) -> float:
    """Its points share their random numbers, so it is the replicates that must be many."""
    arms, probe = policy.bandit.arms, policy.simulation(evaluation.means[:1])
    if arms == 2 and probe.cost < _PLAYED_COST:
        means, places = np.unique(prior.means, return_inverse=True)
        rows, weights = policy.bandit.along_curve(means), np.bincount(places, prior.weights)
    else:
        count = _POINTS if method or probe.cost < _PLAYED_COST else _POINTS // 8
        rows = spread_over_arms(prior, arms, count, np.random.default_rng([evaluation.seed, 7, index]))
        weights = np.full(count, 1 / count)
    if method:
        return float(weights @ method.regret(rows, method.searching))
    runs = max(4 * default_runs(evaluation, probe) // (_REPLICATES * len(rows)), 64)
    found = policy.simulation(rows).estimate(runs, evaluation.seed, evaluation.workers, _STREAMS + index)
    return float(weights @ found.regret)
