"""Lifts as a verdict states them, in the user's units: the deciding metric's, the other metrics' and a holdback's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..solvers.inference import ratio_ends
from ..study.metrics import Metric
from .accrual import Accrual
from .history import History
from .lifts import Measured, plain_lift
from .metrics import Compared, Status, compared, p_value_of, status_of

_CLEAR = 5  # standard errors: a ratio means nothing if its denominator could be near zero


@dataclass(frozen=True)
class Interval:
    """An estimate, and its 95% interval."""

    estimate: float
    low: float
    high: float

    def times(self, factor: float) -> "Interval":
        low, high = sorted((self.low * factor, self.high * factor))
        return Interval(self.estimate * factor + 0.0, low, high)


@dataclass(frozen=True)
class Lift:
    """One arm's mean less the first's. If the data cannot give an honest figure, there is only a `reason`.

    >>> import kbandit
    >>> from kbandit.resources import SAMPLES
    >>> verdict = kbandit.conclude(kbandit.load_study(SAMPLES / "shop.toml"))
    >>> lift = verdict.lifts[0]
    >>> lift.arm, round(lift.estimate, 4), round(lift.low, 4), round(lift.high, 4), lift.method
    ('new', 0.0082, 0.004, 0.0124, 'stage-wise')
    """

    arm: str
    estimate: float | None = None
    low: float | None = None
    high: float | None = None
    p_value: float | None = None
    plain: float | None = None
    """The difference within the periods that both arms ran, before the `estimate` allows for stopping and picking."""
    relative: Interval | None = None
    """As a share of the first arm's mean, where that is well clear of zero."""
    worth: Interval | None = None
    """In money, if the arm served the roll-out or, without one, as many items as the experiment has."""
    method: str | None = None
    reason: str | None = None
    status: Status | None = None
    """Of a guard: kept, unclear or broken."""
    levels: tuple[float, float] | None = None
    """Of a metric that does not decide: the first arm's and this arm's."""
    over: str | None = None
    """In a verdict's `runner_up`, the arm that takes the first's place."""


@dataclass(frozen=True)
class MetricLifts:
    """One of the study's other metrics.

    >>> import kbandit
    >>> from kbandit.resources import SAMPLES
    >>> verdict = kbandit.conclude(kbandit.load_study(SAMPLES / "shop.toml"))
    >>> [(metric.name, metric.lifts[0].status) for metric in verdict.metrics]
    [('refunds', 'kept')]
    """

    name: str
    lifts: tuple[Lift, ...]


def stated_lift(history: History, arm: int, found: Measured | None) -> Lift:
    """The arm's lift over the first, or the reason why none was `found`."""
    study, units = history.study, history.units
    if found is None:
        pair = f"{units.arms[arm]} and {units.arms[0]}"
        reason = f"There are no outcomes yet to compare {pair} by."
        if history.latest.seen[0, arm] and (history.latest.seen[0, 0] or study.arms[0].is_known):
            reason = (
                f"{pair} never ran side by side, so a drift would pass for a lift, and no honest interval can be "
                "given. If conditions really were stable, say so in the study (stable = true)."
            )
        return Lift(study.arms[arm].name, reason=reason)
    inference, items = found.inference, study.rollout or study.items
    gain = Interval(inference.estimate, inference.low, inference.high).times(units.difference)
    lift = gain.times(units.sign)
    return Lift(
        study.arms[arm].name,
        lift.estimate,
        lift.low,
        lift.high,
        inference.p_value,
        found.plain * units.difference * units.sign + 0.0,
        _relative(history, lift, found),
        gain.times(items * units.value_per_unit) if units.value_per_unit else None,
        found.method,
    )


def _relative(history: History, lift: Interval, found: Measured) -> Interval | None:
    units = history.units
    level, doubt = float(units.levels(np.array(found.first_mean), 0)), found.first_variance * units.difference**2
    if abs(level) <= _CLEAR * doubt**0.5:
        return None
    # With three or more arms the estimate allows for luck, and so lies off the interval's centre.
    middle = lift.estimate if len(history.study.arms) == 2 else (lift.low + lift.high) / 2
    ends = ratio_ends((middle, lift.low, lift.high), found.variance * units.difference**2, level, doubt)
    # Outcomes that are never negative cannot fall by more than all of their mean.
    is_positive = level > 0 and all((row.total or 0) >= 0 for row in history.study.log)
    least = -1.0 if units.is_binary or is_positive else -np.inf
    return ends and Interval(*(max(each, least) for each in (float(np.clip(lift.estimate / abs(level), *ends)), *ends)))


def metric_lifts(history: History, pairs: Sequence[History]) -> tuple[MetricLifts, ...]:
    """`pairs` has the history of each challenger, up to where it and the first arm parted."""
    accrual, edge = history.accrual(), history.metric_edge
    return tuple(
        MetricLifts(
            metric.name,
            tuple(_metric_lift(history, pair, metric, arm, accrual, edge) for arm, pair in enumerate(pairs, 1)),
        )
        for metric in history.study.metrics
    )


def _metric_lift(history: History, pair: History, metric: Metric, arm: int, accrual: Accrual, edge: float) -> Lift:
    name, clock = history.study.arms[arm].name, history.clock
    assert clock
    look = clock.now(history.looks[-1]) if pair is history else pair.looks[-1]
    found = compared(metric, arm, clock, look, accrual)
    status = status_of(history.study, metric, found, edge)
    if not isinstance(found, Compared):
        return Lift(name, reason=found, status=status)
    reach, level = found.reach(edge), found.levels[0]
    lift = found.estimate, found.estimate - reach, found.estimate + reach
    is_clear = abs(level) > _CLEAR * found.first_variance**0.5
    ends = ratio_ends(lift, found.error**2, level, found.first_variance) if is_clear else None
    relative = Interval(found.estimate / abs(level), *ends) if ends else None
    return Lift(
        name, *lift, p_value_of(found, edge), relative=relative, method="repeated", status=status, levels=found.levels
    )


def holdback_lift(history: History) -> Lift | None:
    """The winner against the first arm since the decision."""
    clock, winner = history.clock, history.winner
    if not (clock and winner and history.deciding is not None and history.study.guardrails.control_share):
        return None
    periods = clock.observations[
        clock.observations.before(history.times[history.deciding]) : clock.now(history.looks[-1]).periods
    ]
    if not periods.outcomes.count[:, 0].any():
        return None
    if clock.is_late:
        reason = (
            "The holdback gives no comparison of its own: in counts by day, late outcomes of earlier "
            f"{history.units.item.many} would swamp those of its few new ones. "
            "That takes single units, or outcomes that are dated by exposure."
        )
        return Lift(history.study.arms[winner].name, reason=reason)
    found = plain_lift(history, history.accrual().of(periods), winner)
    return replace(stated_lift(history, winner, found), worth=None) if found else None
