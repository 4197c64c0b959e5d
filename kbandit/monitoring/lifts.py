"""Each arm's lift over the first, in standard units, by the sharpest method that the rule and its data allow."""

import math
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..policies.statistics import Statistics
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
    """Of one item on each arm, as observed by the end."""
    against_baseline: bool

    def __call__(self, known: Statistics) -> tuple[float, float]:
        if self.against_baseline:
            seen = float(known.seen[0, self.arm])
            return float(known.mean[0, self.arm]), float(self.variances[self.arm]) / seen if seen else math.inf
        assert known.strata
        effects, doubts = known.strata.of_pair(self.arm).effects(self.variances[[0, self.arm]] * known.items)
        return float(effects[1] - effects[0]), float(doubts[0, 1])


def observed_variances(history: History) -> Floats:
    """From the rates, or from the log's variances where there are enough; otherwise as planned."""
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
    """With the name of the method. None if the arm cannot be compared with the first."""
    study, policy, latest = history.study, history.policy, history.latest
    is_stable, tests, bandit = study.experiment.stable, len(study.arms) - 1, policy.bandit
    estimator = Estimator(arm, variances, is_stable and study.arms[0].is_known)
    shared = study.baseline_variance if estimator.against_baseline else 0.0
    if found := _simulated(history, estimator):
        return found, "simulated"
    if bandit.has_known_arm == estimator.against_baseline and (found := _stagewise(history, estimator, shared, tests)):
        return found, "stage-wise"
    tuning = _TUNED_FOR / 10 * bandit.own / (bandit.arms * (variances[0] + variances[arm]))
    seen = latest.seen[0, [0, arm]]
    if is_stable and policy.opening_shares.any() and not estimator.against_baseline and seen.all():
        pooled = float(latest.mean[0, arm] - latest.mean[0, 0])  # whole batches leave nothing to compare within them
        return from_mixture(pooled, seen / variances[[0, arm]], 2 * tuning, ALPHA, tests), "always-valid"
    estimate, variance = estimator(latest)
    if math.isinf(variance):
        return None
    return from_mixture(estimate, np.array([1 / variance]), tuning, ALPHA, tests, shared), "always-valid"


def _simulated(history: History, estimator: Estimator) -> Inference | None:
    """For two-armed rules with uneven splits, a holdback among them. The splits must have been as advised."""
    policy, latest, variances = history.policy, history.latest, estimator.variances
    if (
        not policy.splits_unevenly
        or policy.bandit.arms > 2
        or policy.bandit.has_known_arm
        or estimator.against_baseline
    ):
        return None
    if not (policy.is_drift_proof or history.study.experiment.stable):
        return None
    estimate, variance = estimator(latest)
    if not policy.is_drift_proof and latest.seen.all():
        estimate, variance = float(np.diff(latest.mean[0])[0]), float((variances / latest.seen[0]).sum())
    if math.isinf(variance):
        return None
    items, noise = latest.seen.sum() * latest.items / latest.pace, variances.sum() / sum(policy.bandit.variances)
    decided = [(step.known.handed[0], step.decision.shares[0]) for step in history.steps if step.decision]
    spans = np.diff(np.minimum([*(start for start, _ in decided), items], items))
    advised = spans @ np.array([shares for _, shares in decided])
    if not np.allclose(latest.seen[0] * latest.items / latest.pace, advised, rtol=_AS_ADVISED):
        return None
    tail = simulated_tail(policy, round(items), estimate, math.sqrt(variance), math.sqrt(noise / latest.pace))
    return from_tail(tail, estimate, math.sqrt(variance), ALPHA)


def _stagewise(history: History, estimator: Estimator, shared: float, tests: int) -> Inference | None:
    """For rules that go on between two bounds. What follows the look that ended the test is left out."""
    looks, last = [], history.latest
    for step in history.steps:
        if step.decision is None:
            break
        if (region := history.policy.continuation(step.known, step.decision)) is None:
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
