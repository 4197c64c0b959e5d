"""Each arm's lift over the first, in standard units, by the sharpest method that the rule and its data allow."""

import math
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from ..arrays import Floats
from ..policies.statistics import Statistics
from ..policies.traits import Pooled, Simulated, Stagewise
from ..solvers.inference import Inference, from_mixture, from_normal, from_tail, stagewise_tail
from ..study.amendments import Amendment
from ..study.units import LEVEL
from .backward_image import Interim, amended_tail
from .history import History
from .ordering import simulated_tail

ALPHA = 0.05
"""For all of a verdict's intervals together."""
_AS_ADVISED = 0.1  # of each arm's items: it moves a standard error by at most a twentieth
_TUNED_FOR = 0.3  # of an even test on all the items: about what these plans see before they decide


@dataclass(frozen=True)
class Measured:
    """A lift, with the variances that its share of the first arm's mean needs."""

    inference: Inference
    method: str
    variance: float
    """Of the plain estimate."""
    first_mean: float
    first_variance: float
    """Of the first arm's mean."""


@dataclass(frozen=True)
class Estimator:
    """The lead of one arm over the first, and its variance, from any moment's statistics."""

    arm: int
    variances: Floats
    """The variance of one item on each arm, as observed by the deciding look."""
    against_baseline: bool

    def __call__(self, known: Statistics) -> tuple[float, float]:
        if self.against_baseline:
            seen = float(known.seen[0, self.arm])
            return float(known.mean[0, self.arm]), float(self.variances[self.arm]) / seen if seen else math.inf
        assert known.strata
        effects, doubts = known.strata.of_pair(self.arm).effects(self.variances[[0, self.arm]] * known.items)
        return float(effects[1] - effects[0]), float(doubts[0, 1])

    def pooled(self, known: Statistics) -> tuple[float, float]:
        """From the two arms' plain means, which a drift would mislead."""
        pair = [0, self.arm]
        return float(np.diff(known.mean[0, pair])[0]), float((self.variances[pair] / known.seen[0, pair]).sum())


def lift_of(history: History, arm: int) -> Measured | None:
    """As it stood at the look at which the arm and the first parted. None if the two cannot be compared."""
    history, study = history.as_compared(arm), history.study
    known = history.latest
    estimator = Estimator(arm, _variances(history, known), study.experiment.stable and study.arms[0].is_known)
    found = _by_best_method(history, estimator)
    return found and _measured(history, known, estimator, *found, tests=len(study.arms) - 1)


def plain_lift(history: History, known: Statistics, arm: int) -> Measured | None:
    """From outcomes that no decision rests on, and that so need no allowance for the rule."""
    estimator = Estimator(arm, _variances(history, known), against_baseline=False)
    estimate, variance = estimator(known)
    if math.isinf(variance):
        return None
    return _measured(history, known, estimator, from_normal(estimate, variance**0.5, ALPHA), "plain", variance, tests=1)


def _variances(history: History, known: Statistics) -> Floats:
    """Each arm's variance: from its rate, from the log's variances or its days' scatter, or else as planned."""
    study, units = history.study, history.units
    planned = np.array([study.variance_range(arm)[1] or units.variance for arm in study.arms]) / units.variance
    assert known.strata
    if not units.is_binary:
        return known.strata.variances(planned)
    # A success and a failure more (Agresti and Caffo) keep an arm without events from seeming certain.
    items = known.seen[0] * known.items
    rates = (items * np.clip(units.levels(known.mean[0]), 0, 1) + 1) / (items + 2)
    return rates * (1 - rates) / units.variance


def _measured(
    history: History,
    known: Statistics,
    estimator: Estimator,
    found: Inference,
    method: str,
    variance: float,
    tests: int,
) -> Measured:
    assert known.strata
    if scatter := known.strata.scatter:
        edge, score = (NormalDist().inv_cdf(1 - chance / tests / 2) for chance in (ALPHA, found.p_value))
        wider, p_value = (
            scatter.widened(edge) / edge,
            2 * tests * NormalDist().cdf(-float(scatter.narrowed(np.array(score)))),
        )
        low, high = (found.estimate + wider * (end - found.estimate) for end in (found.low, found.high))
        found = Inference(found.estimate, low, high, min(max(p_value, found.p_value), 1))
    if abs(found.estimate) < 10 * LEVEL * variance**0.5:
        found = replace(found, estimate=0.0)
    if estimator.against_baseline:
        return Measured(found, method, variance, 0.0, history.study.baseline_variance)
    return Measured(found, method, variance, float(known.mean[0, 0]), float(estimator.variances[0] / known.seen[0, 0]))


def _by_best_method(history: History, estimator: Estimator) -> tuple[Inference, str, float] | None:
    """With the method's name, and the variance of the plain estimate that it starts from."""
    study, latest, bandit, arm = history.study, history.latest, history.policy.bandit, estimator.arm
    tests, variances, seen = len(study.arms) - 1, estimator.variances[[0, arm]], latest.seen[0, [0, arm]]
    shared = study.baseline_variance if estimator.against_baseline else 0.0
    items, arms = study.first_plan  # the tuning must not follow the results
    tuning = _TUNED_FOR / 10 * items / bandit.items / (arms * variances.sum())
    estimate, variance = estimator(latest)
    can_pool = study.experiment.stable and not estimator.against_baseline and seen.all()
    for method in history.policy.verdict_methods:
        match method:
            case Simulated(is_pooled=is_pooled) if (can_pool or not is_pooled) and not _replans(history):
                plain = estimator.pooled(latest) if is_pooled else (estimate, variance)
                if found := _simulated(history, estimator, method, *plain):
                    return found, "simulated", plain[1]
            case Stagewise() if found := _stagewise(history, estimator, method, shared, tests):
                return found, "stage-wise", variance + shared
            case Pooled() if can_pool:
                estimate, variance = estimator.pooled(latest)
                return from_mixture(estimate, seen / variances, 2 * tuning, ALPHA, tests), "always-valid", variance
    if math.isinf(variance):
        return None
    return (
        from_mixture(estimate, np.array([1 / variance]), tuning, ALPHA, tests, shared),
        "always-valid",
        variance + shared,
    )


def _replans(history: History) -> list[tuple[Amendment, Statistics]]:
    """The amendments that changed the plan once there were results, each with what was known then."""
    steps = zip(history.looks, history.steps, strict=False)
    found = [(history.study.amendments[look.resumes], step.known) for look, step in steps if look.resumes is not None]
    return [(amendment, known) for amendment, known in found if amendment.after_results]


def _simulated(
    history: History, estimator: Estimator, method: Simulated, estimate: float, variance: float
) -> Inference | None:
    """None unless there are two unknown arms, and their splits were as advised."""
    policy, latest = history.policy, history.latest
    if policy.bandit.arms > 2 or policy.bandit.has_known_arm or estimator.against_baseline or math.isinf(variance):
        return None
    items, noise = (
        latest.seen.sum() * latest.items / latest.pace,
        estimator.variances.sum() / sum(policy.bandit.variances),
    )
    decided = [(step.known.handed[0], step.decision.shares[0]) for step in history.steps if step.decision]
    spans = np.diff(np.minimum([*(start for start, _ in decided), items], items))
    advised = spans @ np.array([shares for _, shares in decided])
    if not np.allclose(latest.seen[0] * latest.items / latest.pace, advised, rtol=_AS_ADVISED):
        return None
    until = latest.items if history.steps[-1].names_winner[0] else round(items)
    tail = simulated_tail(policy, method, until, estimate, math.sqrt(variance), math.sqrt(noise / latest.pace))
    return from_tail(tail, estimate, math.sqrt(variance), ALPHA)


def _stagewise(
    history: History, estimator: Estimator, method: Stagewise, shared: float, tests: int
) -> Inference | None:
    """None unless the rule judged by this same estimate."""
    estimate, variance = estimator(history.latest)
    if history.policy.bandit.has_known_arm != estimator.against_baseline or math.isinf(variance):
        return None
    looks: dict[float, tuple[float, float]] = {}  # of overdue looks that saw the same data, the last decided
    for step in history.steps:
        if step.decision is None:
            break
        if (region := method.continuation(step.known, step.decision)) is None:
            return None
        if np.isfinite(region).any() and variance < (doubt := estimator(step.known)[1]) < math.inf:
            looks = {earlier: each for earlier, each in looks.items() if earlier > doubt} | {doubt: region}
    lower, upper = np.array(list(looks.values())).reshape(-1, 2).T
    tail = stagewise_tail(np.array([*looks, variance]), lower, upper, estimate, shared)
    found, interims = from_tail(tail, estimate, math.sqrt(variance + shared), ALPHA, tests), []
    for amendment, known in _replans(history):
        lead, doubt = estimator(known)
        if math.isinf(doubt):
            continue
        # With nothing new since, the amendment itself may have ended the test, at a moment that no plan allowed for.
        is_ended = doubt <= variance and history.steps[-1].names_winner[0]
        if tests > 1 or amendment.withdrawn or is_ended or not amendment.looks_left:
            return None
        if doubt > variance:
            interims.append(
                Interim.of(lead, doubt, float(known.seen.sum() * known.items), np.array(amendment.looks_left))
            )
    if not (found and interims):
        return found
    taken = np.column_stack([[*looks, variance], [*lower, estimate], [*upper, estimate]])
    exact = from_tail(amended_tail(taken, interims, shared), estimate, math.sqrt(variance + shared), ALPHA)
    return exact and Inference(
        found.estimate, min(exact.low, found.estimate), max(exact.high, found.estimate), exact.p_value
    )
