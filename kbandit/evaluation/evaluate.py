"""All of a policy's figures, the most wanted first: its curve and worst case, then its average and its drift."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..policies.base import Policy
from ..policies.exact.base import ExactRegret
from ..solvers.priors import Prior
from . import exact, simulated
from .context import Evaluation
from .distribution import distribution_at, telling_means
from .endings import ROUGH_HARM, false_win_chance, harm_chance
from .figures import Average, Figures, Worst
from .method import exact_method
from .priors import spread_over_arms
from .simulated import default_runs, worst_at, worst_means

_SHARE_OF_BASELINE, _SMALLEST = 0.1, 5.0  # a usual seasonal swing, and in standard units one that can mislead a rule
_LARGEST = 1000.0  # beyond this, or ten times the range, a trend confuses no rule further
_REPLICATES = 32  # independent designs, whose scatter is the error
_STREAMS = 16  # from here on, no search has used them
_POINTS = 128
_PLAYED_COST = 1500  # nanoseconds a run, beyond which so many points would take too long


def evaluate(
    evaluation: Evaluation, policy: Policy, relative: bool, with_drift: bool
) -> Iterator[tuple[Figures, float]]:
    """Ever fuller figures, each with the share of the work that is done."""
    # A misstated variance is a surprise, so it enters only here, after the rule has been made.
    policy = policy.in_world(variance_ratio=evaluation.study.analysis.true_variance_ratio)
    method = exact_method(evaluation, policy)
    stages = [(exact.figures(evaluation, policy, method, relative), 1.0)] if method else None
    for figures, fraction in stages or simulated.figures(evaluation, policy):
        yield figures, 0.8 * fraction
    harm = harm_chance(evaluation, policy, *((simulated.SEARCH_STREAM, ROUGH_HARM) if evaluation.is_rough else ()))
    figures = replace(figures, average=_average_regret(evaluation, policy, method), harm=harm)
    if (worst := figures.worst) and with_drift:
        figures = replace(figures, worst_with_drift=_worst_with_drift(evaluation, policy, worst))
    if worst and worst.at_limit and not evaluation.brief:
        doubled = 2 * evaluation.units.standard_means(np.array([worst.means])) + policy.bandit.costs
        means = np.clip(doubled, *policy.bandit.possible_means)
        wider = simulated.probe(evaluation, policy, 1 / 16)(means).regret[0] * evaluation.units.scale
        figures = replace(figures, worst=replace(worst, if_wider=float(wider)))
    if worst and not evaluation.brief:
        found = distribution_at(evaluation, policy, telling_means(evaluation, worst), worst.variance)
        figures = replace(figures, false_win=false_win_chance(evaluation, policy))
        figures = replace(figures, outlook=found, when_worse=simulated.loss_when_worse(evaluation, policy, 1 / 256))
    yield figures, 1.0


def stress_trend(evaluation: Evaluation) -> float:
    """The common trend that every rule is tried under: over the experiment's own items, in standard units."""
    units = evaluation.units
    size = (
        max(_SHARE_OF_BASELINE * abs(units.baseline), _SMALLEST * evaluation.study.standard_difference)
        / units.difference
    )
    return min(size, max(_LARGEST, 10 * min(evaluation.bandit.largest_gap, _LARGEST)))


def _worst_with_drift(evaluation: Evaluation, policy: Policy, still: Worst) -> Worst:
    """The worst case under the `stress_trend`, up or down."""
    if policy.traits.ignores_drift:
        return still
    found, rates = [], policy.bandit.rates
    # All that a drift can do to a drift-proof rule is to move a rate toward a half, and so make it noisier.
    for sign in (1 if rates.base < 0.5 else -1,) if rates and policy.traits.is_drift_proof else (1, -1):
        moved = policy.in_world(
            trend=policy.bandit.world.trend + sign * stress_trend(evaluation) / evaluation.sizing.own
        )
        means = evaluation.units.standard_means(np.array(still.means))
        means = means if policy.traits.is_drift_proof else worst_means(evaluation, moved, 1 / 32, 0.25)
        found.append(worst_at(evaluation, moved, means))
    return max(found, key=lambda worst: worst.regret)


def _average_regret(evaluation: Evaluation, policy: Policy, method: ExactRegret | None) -> Average | None:
    """The mean regret over the study's prior, if it has one. A simulation takes an unknown variance at its top."""
    if not (prior := evaluation.prior) or (evaluation.brief and not evaluation.goal_prior):
        return None
    if method and policy.bandit.arms == 2:
        coarse, regret = (
            _exact_average(policy, method, prior(1 + finer), method.resolutions[finer]) for finer in (0, 1)
        )
        error = abs(regret - coarse) + method.relative_error * regret + method.tolerance
    else:
        nodes = prior(1 if policy.bandit.arms == 2 else 2)
        found = list(_replicates(evaluation, policy, method, nodes))
        regret, error = float(np.mean(found)), float(np.std(found, ddof=1)) / _REPLICATES**0.5
    return Average(max(regret, 0) * evaluation.units.scale, error * evaluation.units.scale)


def _exact_average(policy: Policy, method: ExactRegret, prior: Prior, resolution: float) -> float:
    variances, total = np.clip(prior.variances, method.lowest_variance, 1), 0.0
    for variance in np.unique(variances).tolist():
        means = policy.bandit.along_curve(prior.means[variances == variance])
        total += float(prior.weights[variances == variance] @ method.regret(means, resolution, variance))
    return total


def _replicates(evaluation: Evaluation, policy: Policy, method: ExactRegret | None, prior: Prior) -> Iterator[float]:
    """Estimates of the average. The points of one share their random numbers, so it is these that must be many."""
    arms, probe = policy.bandit.arms, policy.simulation(evaluation.means[:1])
    for index in range(_REPLICATES):
        if arms == 2 and probe.cost < _PLAYED_COST:
            means, places = np.unique(prior.means, return_inverse=True)
            rows, weights = policy.bandit.along_curve(means), np.bincount(places, prior.weights)
        else:
            count = _POINTS if method or probe.cost < _PLAYED_COST else _POINTS // 8
            rows = spread_over_arms(prior, arms, count, np.random.default_rng([evaluation.seed, 7, index]))
            weights = np.full(count, 1 / count)
        if method:
            yield float(weights @ method.regret(rows, method.rough))
        else:
            runs = max(4 * default_runs(evaluation, probe) // (_REPLICATES * len(rows)), 64)
            found = policy.simulation(rows).estimate(runs, evaluation.seed, evaluation.workers, _STREAMS + index)
            yield float(weights @ found.regret)
