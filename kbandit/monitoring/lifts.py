"""One arm's lift over another, in standard units, by the sharpest method that the rule and its data allow."""

import math
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from ..arrays import Floats
from ..policies.statistics import Statistics
from ..policies.strata import Scatter
from ..policies.traits import Joint, Pooled, Simulated, Stagewise
from ..solvers.inference import ALPHA, SMALLEST_P, Inference, from_mixture, from_normal, from_tail, stagewise_tail
from ..solvers.many_arms import LargestError
from ..study.amendments import Amendment
from ..study.units import LEVEL
from .backward_image import Interim, amended_tail
from .history import History
from .joint import simulated_law
from .ordering import simulated_tail

_AS_ADVISED = 0.1  # of each arm's items: it moves a standard error by at most a twentieth
_TUNED_FOR = 0.3  # of an even test on all the items: about what these plans see before they decide


@dataclass(frozen=True)
class Measured:
    """A lift, with the variances that its share of the other arm's mean needs. It is 0 where the two are equal."""

    inference: Inference
    method: str
    plain: float
    """The estimate that allows for nothing but drift."""
    variance: float
    """Of the plain estimate."""
    first_mean: float
    first_variance: float
    """Of the other arm's mean."""


@dataclass(frozen=True)
class Estimator:
    """The lead of one arm over another as the rule sees it, and its variance, from any moment's statistics."""

    arm: int
    other: int
    variances: Floats
    """The variance of one item on each arm, as observed by the deciding look."""
    against_baseline: bool
    equal: float
    """The lead that the rule sees where the two arms are equal."""
    null: float
    """The lead that the p-value tests."""

    @classmethod
    def of(cls, history: History, known: Statistics, arm: int, other: int = 0, tested: float = 0.0) -> "Estimator":
        equal = float(np.diff(when_equal(history)[[other, arm]])[0])
        variances = observed_variances(history, known)
        return cls(arm, other, variances, history.trusts_baseline and not other, equal, equal + tested)

    @property
    def pair(self) -> list[int]:
        return [self.other, self.arm]

    def __call__(self, known: Statistics) -> tuple[float, float]:
        if self.against_baseline:
            seen = float(known.seen[0, self.arm])
            return float(known.mean[0, self.arm]), float(self.variances[self.arm]) / seen if seen else math.inf
        assert known.strata
        effects, doubts = known.strata.of_pair(self.arm, self.other).effects(self.variances[self.pair] * known.items)
        return float(effects[1] - effects[0]), float(doubts[0, 1])

    def pooled(self, known: Statistics) -> tuple[float, float]:
        """From the two arms' plain means, which a drift would mislead."""
        pair = self.pair
        return float(np.diff(known.mean[0, pair])[0]), float((self.variances[pair] / known.seen[0, pair]).sum())


def when_equal(history: History) -> Floats:
    """Each arm's standard mean less the first's, as the rule sees them, where no arm has any lift."""
    return -history.policy.bandit.costs


def joint_law(history: History) -> LargestError | None:
    """For three or more arms: how far the worst of the plain lifts strays. None if the rule does not tell."""
    history = history.as_decided()
    known, policy = history.latest, history.policy
    method = next((each for each in policy.verdict_methods if isinstance(each, Joint)), None)
    if method is None or not known.seen.any():
        return None
    estimator = Estimator.of(history, known, 1)
    if method.seen:
        is_as_ruled = policy.bandit.has_known_arm == estimator.against_baseline
        return simulated_law(policy, method, estimator.variances / known.pace) if is_as_ruled else None
    doubts = np.array([replace(estimator, arm=arm)(known)[1] for arm in range(1, policy.bandit.arms)])
    if estimator.against_baseline:
        first = history.study.baseline_variance
        return LargestError.dunnett(first / (first + doubts))
    return LargestError.dunnett(estimator.variances[0] / max(known.seen[0, 0], 1e-100) / doubts)


def lift_of(
    history: History, arm: int, law: LargestError | None, other: int = 0, tested: float = 0.0
) -> Measured | None:
    """As it stood at the look at which the two arms parted. None if they cannot be compared.

    `law` is the `joint_law`, and the p-value is for a lift of `tested`.
    """
    history, arms = history.as_compared(arm, other), len(history.study.arms)
    known = history.latest
    estimator = Estimator.of(history, known, arm, other, tested)
    assert known.strata
    if law and _keeps_its_looks(history, estimator) and (plain := estimator(known))[1] < math.inf:
        variance = plain[1] + history.study.baseline_variance * estimator.against_baseline
        found = _joint(law, plain[0], variance**0.5, estimator.null, known.strata.scatter)
        is_fixed = any(isinstance(each, Joint) and not each.seen for each in history.policy.verdict_methods)
        return _measured(history, known, estimator, found, "dunnett" if is_fixed else "joint", plain[0], variance)
    tests = math.comb(arms, 2) if other else arms - 1  # two challengers are a pair picked from among all pairs
    if not (best := _by_best_method(history, estimator, tests)):
        return None
    return _measured(history, known, estimator, _widened(best[0], known.strata.scatter, tests), *best[1:])


def plain_lift(history: History, known: Statistics, arm: int) -> Measured | None:
    """From outcomes that no decision rests on, and that so need no allowance for the rule."""
    estimator = replace(Estimator.of(history, known, arm), against_baseline=False)
    estimate, variance = estimator(known)
    if math.isinf(variance):
        return None
    assert known.strata
    found = _widened(from_normal(estimate, variance**0.5, estimator.null), known.strata.scatter, tests=1)
    return _measured(history, known, estimator, found, "plain", estimate, variance)


def observed_variances(history: History, known: Statistics) -> Floats:
    """Each arm's variance: from its rate, from the log's variances or its days' scatter, or else as planned."""
    study, units = history.study, history.units
    planned = np.array([study.planned_variance(arm) for arm in study.arms]) / units.variance
    assert known.strata
    if not units.is_binary:
        return known.strata.variances(planned)
    # A success and a failure more (Agresti and Caffo) keep an arm without events from seeming certain.
    items = known.seen[0] * known.items
    rates = (items * np.clip(units.levels(known.mean[0]), 0, 1) + 1) / (items + 2)
    return rates * (1 - rates) / units.variance


def _joint(law: LargestError, estimate: float, error: float, null: float, scatter: Scatter | None) -> Inference:
    edge, score = law.edge, (estimate - null) / error
    if scatter:
        edge, score = scatter.widened(edge), float(scatter.narrowed(np.array(score)))
    return Inference(estimate, estimate - edge * error, estimate + edge * error, max(law.p_value(score), SMALLEST_P))


def _widened(found: Inference, scatter: Scatter | None, tests: int) -> Inference:
    """For a variance that only the days' scatter tells."""
    if not scatter:
        return found
    edge, score = (NormalDist().inv_cdf(1 - chance / tests / 2) for chance in (ALPHA, found.p_value))
    wider = scatter.widened(edge) / edge
    p_value = 2 * tests * NormalDist().cdf(-float(scatter.narrowed(np.array(score))))
    low, high = (found.estimate + wider * (end - found.estimate) for end in (found.low, found.high))
    return Inference(found.estimate, low, high, min(max(p_value, found.p_value), 1))


def _measured(
    history: History,
    known: Statistics,
    estimator: Estimator,
    found: Inference,
    method: str,
    plain: float,
    variance: float,
) -> Measured:
    """From leads as the rule sees them."""
    low, high, *middles = (each - estimator.equal for each in (found.low, found.high, found.estimate, plain))
    estimate, plain = (0.0 if abs(each) < 10 * LEVEL * variance**0.5 else each for each in middles)
    other, first = estimator.other, (0.0, history.study.baseline_variance)
    if not estimator.against_baseline:
        first = float(known.mean[0, other]), float(estimator.variances[other] / known.seen[0, other])
    return Measured(Inference(estimate, low, high, found.p_value), method, plain, variance, *first)


def _by_best_method(history: History, estimator: Estimator, tests: int) -> tuple[Inference, str, float, float] | None:
    """With the method's name, and the plain estimate that it starts from and that one's variance."""
    study, latest, bandit, null = history.study, history.latest, history.policy.bandit, estimator.null
    variances, seen = estimator.variances[estimator.pair], latest.seen[0, estimator.pair]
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
                    return found, "simulated", *plain
            case Stagewise() if found := _stagewise(history, estimator, method, shared):
                return found, "stage-wise", estimate, variance + shared
            case Pooled() if can_pool:
                plain = estimator.pooled(latest)
                return from_mixture(plain[0], seen / variances, 2 * tuning, null, tests), "always-valid", *plain
    if math.isinf(variance):
        return None
    found = from_mixture(estimate, np.array([1 / variance]), tuning, null, tests, shared)
    return found, "always-valid", estimate, variance + shared


def _keeps_its_looks(history: History, estimator: Estimator) -> bool:
    """Whether the plan, and nobody who had seen results, chose when this comparison ends. Other arms may come or go."""
    replans = [amendment for amendment, _ in _replans(history)]
    if any(
        each.may_reopen or each.reached or (each.replaced and each.items_before != history.study.items)
        for each in replans
    ):
        return False
    last = history.steps[-1]
    has_ended = last.names_winner[0] or not last.active[0, estimator.pair].all()
    return not (replans and has_ended and history.looks[-1].resumes is not None)


def _replans(history: History) -> list[tuple[Amendment, Statistics]]:
    """The amendments that changed the plan once there were results, each with what was known then."""
    steps = zip(history.looks, history.steps, strict=False)
    found = [(history.study.amendments[look.resumes], step.known) for look, step in steps if look.resumes is not None]
    return [(amendment, known) for amendment, known in found if amendment.after_results]


def _simulated(
    history: History, estimator: Estimator, method: Simulated, estimate: float, variance: float
) -> Inference | None:
    """None unless both arms are unknown, and their splits were as advised."""
    policy, latest = history.policy, history.latest
    if policy.bandit.has_known_arm or estimator.against_baseline or math.isinf(variance):
        return None
    items = latest.seen.sum() * latest.items / latest.pace
    noise = estimator.variances.sum() / sum(policy.bandit.variances)
    decided = [(step.known.handed[0], step.decision.shares[0]) for step in history.steps if step.decision]
    spans = np.diff(np.minimum([*(start for start, _ in decided), items], items))
    advised = spans @ np.array([shares for _, shares in decided])
    if not np.allclose(latest.seen[0] * latest.items / latest.pace, advised, rtol=_AS_ADVISED):
        return None
    until = latest.items if history.steps[-1].names_winner[0] else round(items)
    tail = simulated_tail(policy, method, until, estimate, math.sqrt(variance), math.sqrt(noise / latest.pace))
    return from_tail(tail, estimate, math.sqrt(variance), estimator.null)


def _stagewise(history: History, estimator: Estimator, method: Stagewise, shared: float) -> Inference | None:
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
    found, interims = from_tail(tail, estimate, math.sqrt(variance + shared), estimator.null), []
    for amendment, known in _replans(history):
        lead, doubt = estimator(known)
        if math.isinf(doubt):
            continue
        # With nothing new since, the amendment itself may have ended the test, at a moment that no plan allowed for.
        is_ended = doubt <= variance and history.steps[-1].names_winner[0]
        if amendment.withdrawn or is_ended or not amendment.looks_left:
            return None
        if doubt > variance:
            interims.append(
                Interim.of(lead, doubt, float(known.seen.sum() * known.items), np.array(amendment.looks_left))
            )
    if not (found and interims):
        return found
    taken = np.column_stack([[*looks, variance], [*lower, estimate], [*upper, estimate]])
    exact = from_tail(amended_tail(taken, interims, shared), estimate, math.sqrt(variance + shared), estimator.null)
    return exact and Inference(
        found.estimate, min(exact.low, found.estimate), max(exact.high, found.estimate), exact.p_value
    )
