"""Each arm's lift over the first, in standard units, by the sharpest method that the rule and its data allow."""

import math
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..policies.statistics import Statistics
from ..policies.traits import Pooled, Simulated, Stagewise
from ..solvers.inference import Inference, from_mixture, from_tail, stagewise_tail
from .history import History
from .ordering import simulated_tail

ALPHA = 0.05
"""For all of a verdict's intervals together."""
_AS_ADVISED = 0.1  # of each arm's items: it moves a standard error by at most a twentieth
_TUNED_FOR = 0.3  # of an even test on all the items: about what these plans see before they decide


@dataclass(frozen=True)
class Estimator:
    """The lead of one arm over the first, and its variance, from any moment's statistics."""

    arm: int
    variances: Floats
    """The variance of one item on each arm, as observed by the end."""
    against_baseline: bool

    def __call__(self, known: Statistics) -> tuple[float, float]:
        if self.against_baseline:
            seen = float(known.seen[0, self.arm])
            return float(known.mean[0, self.arm]), float(self.variances[self.arm]) / seen if seen else math.inf
        assert known.strata
        effects, doubts = known.strata.of_pair(self.arm).effects(self.variances[[0, self.arm]] * known.items)
        return float(effects[1] - effects[0]), float(doubts[0, 1])


def observed_variances(history: History) -> Floats:
    """Each arm's variance: from its rate, or from the log's variances where there are enough, or else as planned."""
    known, study, units = history.latest, history.study, history.units
    planned = np.array([study.variance_range(arm)[1] or units.variance for arm in study.arms]) / units.variance
    assert known.strata
    if not units.is_binary:
        return known.strata.variances(planned)
    # A success and a failure more (Agresti and Caffo) keep an arm without events from seeming certain.
    items = known.seen[0] * known.items
    rates = (items * units.levels(known.mean[0]) + 1) / (items + 2)
    return rates * (1 - rates) / units.variance


def lift_of(history: History, arm: int, variances: Floats) -> tuple[Inference, str] | None:
    """The arm's lift, and the name of the method that gave it. None if the arm cannot be compared with the first."""
    study, latest, bandit = history.study, history.latest, history.policy.bandit
    is_stable, tests = study.experiment.stable, len(study.arms) - 1
    estimator = Estimator(arm, variances, is_stable and study.arms[0].is_known)
    shared = study.baseline_variance if estimator.against_baseline else 0.0
    tuning = _TUNED_FOR / 10 * bandit.own / (bandit.arms * (variances[0] + variances[arm]))
    seen = latest.seen[0, [0, arm]]
    for method in history.policy.verdict_methods:
        match method:
            case Simulated() if found := _simulated(history, estimator, method):
                return found, "simulated"
            case Stagewise() if found := _stagewise(history, estimator, method, shared, tests):
                return found, "stage-wise"
            case Pooled() if is_stable and not estimator.against_baseline and seen.all():
                pooled = float(latest.mean[0, arm] - latest.mean[0, 0])
                return from_mixture(pooled, seen / variances[[0, arm]], 2 * tuning, ALPHA, tests), "always-valid"
    estimate, variance = estimator(latest)
    if math.isinf(variance):
        return None
    return from_mixture(estimate, np.array([1 / variance]), tuning, ALPHA, tests, shared), "always-valid"


def _simulated(history: History, estimator: Estimator, method: Simulated) -> Inference | None:
    """None unless there are two unknown arms, and their splits were as advised."""
    policy, latest, variances = history.policy, history.latest, estimator.variances
    if policy.bandit.arms > 2 or policy.bandit.has_known_arm or estimator.against_baseline:
        return None
    if method.is_pooled and not history.study.experiment.stable:
        return None
    estimate, variance = estimator(latest)
    if method.is_pooled and latest.seen.all():
        estimate, variance = float(np.diff(latest.mean[0])[0]), float((variances / latest.seen[0]).sum())
    if math.isinf(variance):
        return None
    items, noise = latest.seen.sum() * latest.items / latest.pace, variances.sum() / sum(policy.bandit.variances)
    decided = [(step.known.handed[0], step.decision.shares[0]) for step in history.steps if step.decision]
    spans = np.diff(np.minimum([*(start for start, _ in decided), items], items))
    advised = spans @ np.array([shares for _, shares in decided])
    if not np.allclose(latest.seen[0] * latest.items / latest.pace, advised, rtol=_AS_ADVISED):
        return None
    tail = simulated_tail(policy, method, round(items), estimate, math.sqrt(variance), math.sqrt(noise / latest.pace))
    return from_tail(tail, estimate, math.sqrt(variance), ALPHA)


def _stagewise(
    history: History, estimator: Estimator, method: Stagewise, shared: float, tests: int
) -> Inference | None:
    """What follows the look that ended the test is left out. None unless the rule judged by this same estimate."""
    if history.policy.bandit.has_known_arm != estimator.against_baseline:
        return None
    looks, last = [], history.latest
    for step in history.steps:
        if step.decision is None:
            break
        if (region := method.continuation(step.known, step.decision)) is None:
            return None
        if (step.active < step.known.active).any():
            last = step.known
            break
        if np.isfinite(region).any():
            looks.append((estimator(step.known)[1], *region))
    estimate, variance = estimator(last)
    if math.isinf(variance):
        return None
    rows = np.array([look for look in looks if variance < look[0] < math.inf]).reshape(-1, 3)
    tail = stagewise_tail(np.append(rows[:, 0], variance), rows[:, 1], rows[:, 2], estimate, shared)
    return from_tail(tail, estimate, math.sqrt(variance + shared), ALPHA, tests)
