"""The result of a real experiment: who won, by how much, and how sure that is."""

import datetime
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..analysis.json_values import plain
from ..solvers.inference import Inference, ratio_ends
from ..solvers.many_arms import LargestError
from ..study.metrics import Metric
from ..study.model import Study
from ..study.units import LEVEL, Units
from ..words import day_text, figure, listed, percent, rounded
from .accrual import Accrual
from .following import Following, Log, follow_study
from .history import History
from .lifts import Measured, joint_law, lift_of, plain_lift
from .metrics import Compared, Status, compared, p_value_of, status_of
from .record import Amended, amendments_of
from .standings import Standings, runner_up, standings_of
from .trend import inspection_of

_TILT_DOUBT = 1.25  # the late share and the lag are only roughly fitted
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


@dataclass(frozen=True)
class ArmFigures:
    """What a verdict's figures rest on: an arm's items and mean at the last look that compared it.

    >>> import kbandit
    >>> from kbandit.resources import SAMPLES
    >>> verdict = kbandit.conclude(kbandit.load_study(SAMPLES / "shop.toml"))
    >>> [(arm.name, arm.items, round(arm.mean, 4)) for arm in verdict.arms]
    [('old', 14103, 0.0295), ('new', 13897, 0.0377)]
    """

    name: str
    items: int
    mean: float | None
    """None without items. A known arm that is taken at its baseline has that."""
    chance_best: float | None = None
    """The chance that its true mean is the best, if nothing was known of the arms beforehand."""


@dataclass(frozen=True)
class Verdict:
    """What `kbandit conclude` prints.

    >>> import kbandit
    >>> from kbandit.resources import SAMPLES
    >>> verdict = kbandit.conclude(kbandit.load_study(SAMPLES / "shop.toml"))
    >>> verdict.winner, verdict.interim, verdict.followed
    ('new', False, True)
    """

    winner: str | None
    """None while the plan has not decided; the figures are then `interim`."""
    interim: bool
    answer: str
    holds: tuple[str, ...]
    """Why the decision that is due is held, if it is. There is then no winner."""
    first_level: float | None
    """The first arm's observed mean, or its baseline if it is known."""
    arms: tuple[ArmFigures, ...]
    lifts: tuple[Lift, ...]
    runner_up: Lift | None
    """With three or more arms, the winner's lift over the best of the others. Its interval holds by itself."""
    metrics: tuple[MetricLifts, ...]
    holdback: Lift | None
    """The winner against the first arm's holdback since the decision. It never enters `lifts`."""
    rule: str
    locked: bool
    followed: bool
    """Whether the log shows no departure from the plan, and the plan was not amended once there were results."""
    amendments: tuple[Amended, ...]
    warnings: tuple[str, ...]
    files: tuple[str, ...] | None
    """The results that were read, unless the study's own log was followed."""
    history: History = field(repr=False)

    def to_json(self) -> dict[str, Any]:
        """What `kbandit conclude --json` prints."""
        return plain(self)


def conclude(
    study: Study,
    log: Log | None = None,
    threads: int | None = None,
    *,
    today: datetime.date | None = None,
) -> Verdict:
    """The winner and each arm's lift over the first, allowing for the stopping rule and for drift.

    It takes what `advise` takes.

    >>> import kbandit
    >>> from kbandit.resources import SAMPLES
    >>> verdict = kbandit.conclude(kbandit.load_study(SAMPLES / "shop.toml"))
    >>> print(f"{verdict.winner} wins, by {verdict.lifts[0].relative.estimate:.0%}")
    new wins, by 28%
    """
    return verdict_of(follow_study(study, log, today, threads))


def verdict_of(following: Following) -> Verdict:
    """All its intervals hold together, 19 times in 20."""
    history = following.history
    study, units, winner = history.study, history.units, history.winner
    pairs = [history.as_compared(arm) for arm in range(1, len(study.arms))]
    law, standings = joint_law(history), standings_of(history)
    measured = [_over_first(history, arm, law, standings) for arm in range(1, len(study.arms))]
    lifts = tuple(_lift(pairs[arm - 1], arm, found) for arm, found in enumerate(measured, 1))
    longest = max(pairs, key=lambda each: each.latest.seen[0, 0])
    arms = tuple(_arm_figures(each, arm, standings) for arm, each in enumerate([longest, *pairs]))
    metrics = _metrics(history, pairs)
    return Verdict(
        None if winner is None else study.arms[winner].name,
        winner is None,
        answer_of(history, lifts, metrics),
        tuple(hold.note for hold in history.holds),
        units.baseline if arms[0].mean is None and study.arms[0].is_known else arms[0].mean,
        arms,
        lifts,
        _runner_up(history, measured, law, standings),
        metrics,
        _holdback(history),
        following.name,
        study.plan is not None,
        not (following.departures or history.holds or any(each.after_results for each in study.amendments)),
        amendments_of(study),
        following.warnings,
        following.files or None,
        history,
    )


def _over_first(history: History, arm: int, law: LargestError | None, standings: Standings) -> Measured | None:
    found = lift_of(history, arm, law)
    return found and _less_luck(_with_earlier(history, arm, _with_tilt(history, arm, law, found)), standings, arm, 0)


def _less_luck(found: Measured, standings: Standings, arm: int, other: int) -> Measured:
    """With three or more arms, the estimate allows for the best-looking one's having been picked."""
    now, corrected = found.inference, float(standings.corrected[arm] - standings.corrected[other])
    if math.isnan(corrected):
        return found
    corrected *= abs(corrected) > LEVEL * found.variance**0.5
    return replace(found, inference=replace(now, estimate=min(max(corrected, now.low), now.high)))


def _runner_up(
    history: History, measured: Sequence[Measured | None], law: LargestError | None, standings: Standings
) -> Lift | None:
    winner, second, arms = history.winner, runner_up(history, standings), history.study.arms
    if winner is None or second is None or len(arms) < 3:
        return None
    if winner and second:
        found = lift_of(history, winner, law, second)
        found = found and _less_luck(found, standings, winner, second)
    elif (found := measured[max(winner, second) - 1]) and not winner:
        now = found.inference
        found = replace(found, inference=Inference(-now.estimate, -now.high, -now.low, now.p_value), plain=-found.plain)
    return replace(_lift(history, winner, found), relative=None, over=arms[second].name) if found else None


def _metrics(history: History, pairs: Sequence[History]) -> tuple[MetricLifts, ...]:
    accrual, edge = history.accrual(), history.metric_edge
    return tuple(
        MetricLifts(
            metric.name,
            tuple(_metric_lift(history, pair, metric, arm, accrual, edge) for arm, pair in enumerate(pairs, 1)),
        )
        for metric in history.study.metrics
    )


def _metric_lift(history: History, pair: History, metric: Metric, arm: int, accrual: Accrual, edge: float) -> Lift:
    """`pair` is the history up to where the arm and the first parted."""
    name, clock = history.study.arms[arm].name, history.clock
    assert clock
    look = clock.now(history.looks[-1]) if pair is history else pair.looks[-1]
    found = compared(metric, arm, clock, look, accrual)
    status = status_of(history.study, metric, found, edge)
    if not isinstance(found, Compared):
        return Lift(name, reason=found, status=status)
    lift, level = (
        (found.estimate, found.estimate - found.reach(edge), found.estimate + found.reach(edge)),
        found.levels[0],
    )
    ends = abs(level) > _CLEAR * found.first_variance**0.5 and ratio_ends(
        lift, found.error**2, level, found.first_variance
    )
    relative = Interval(found.estimate / abs(level), *ends) if ends else None
    return Lift(
        name, *lift, p_value_of(found, edge), relative=relative, method="repeated", status=status, levels=found.levels
    )


def _arm_figures(history: History, arm: int, standings: Standings) -> ArmFigures:
    own, known = history.study.arms[arm], history.latest
    chance = None if math.isnan(standings.chances[arm]) else float(standings.chances[arm])
    if history.trusts_baseline and not arm:
        return ArmFigures(own.name, own.known_from or 0, history.units.baseline, chance)
    items = round(known.seen[0, arm] * known.items)
    return ArmFigures(own.name, items, float(history.units.levels(known.mean[0])[arm]) if items else None, chance)


def _holdback(history: History) -> Lift | None:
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
    return replace(_lift(history, winner, found), worth=None) if found else None


def _with_tilt(history: History, arm: int, law: LargestError | None, found: Measured) -> Measured:
    """After a ramp with late outcomes, the interval also reaches to where the lift would be without their tilt."""
    if not (history.clock and history.clock.is_late):
        return found
    inspection = inspection_of(history, arm)
    carried = inspection.carryovers(history.accrual().phases.within(len(inspection.periods.times))).get(arm)
    if carried is None:
        return found
    now, shift = found.inference, -_TILT_DOUBT * history.units.sign * carried.tilt * found.variance**0.5
    low, high = now.low + min(shift, 0), now.high + max(shift, 0)
    p_value = max(now.p_value, (lift_of(history, arm, law, tested=-shift) or found).inference.p_value)
    is_reversed = now.estimate * (now.estimate + shift) <= 0
    return replace(found, inference=Inference(now.estimate, low, high, 1.0 if is_reversed else p_value))


def _with_earlier(history: History, arm: int, found: Measured) -> Measured:
    """A reopened test's interval takes in those that it had given, or a second try could replace an unwelcome one."""
    units, looks = history.units, history.as_compared(arm).looks
    reopened = [look.resumes for look in looks if look.resumes is not None]
    for reached in (history.study.amendments[number].reached for number in reopened):
        if reached and arm <= len(reached.lifts) and (old := reached.lifts[arm - 1]):
            now, ends = found.inference, [end * units.sign / units.difference for end in old[:2]]
            wider = replace(now, low=min(now.low, *ends), high=max(now.high, *ends), p_value=max(now.p_value, old[2]))
            found = replace(found, inference=wider)
    return found


def _lift(history: History, arm: int, found: Measured | None) -> Lift:
    """In the user's units."""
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
    middle = (
        lift.estimate if len(history.study.arms) == 2 else (lift.low + lift.high) / 2
    )  # a corrected one is off-centre
    ends = ratio_ends((middle, lift.low, lift.high), found.variance * units.difference**2, level, doubt)
    # Outcomes that are never negative cannot fall by more than all of their mean.
    is_positive = level > 0 and all((row.total or 0) >= 0 for row in history.study.log)
    least = -1.0 if units.is_binary or is_positive else -np.inf
    return ends and Interval(*(max(each, least) for each in (float(np.clip(lift.estimate / abs(level), *ends)), *ends)))


def headline_lift(units: Units, winner: int | None, lifts: Sequence[Lift]) -> Lift:
    """The lift that the answer is about: the winner's, or else that of the best challenger that has one."""
    measured = [lift for lift in lifts if lift.estimate is not None]
    return (
        lifts[winner - 1]
        if winner
        else max(measured, key=lambda lift: units.sign * (lift.estimate or 0), default=lifts[0])
    )


def _opening(history: History, metrics: Sequence[MetricLifts]) -> str:
    units, winner, amendments = history.units, history.winner, history.study.amendments
    opening = "The plan has not decided yet, so these figures are interim."
    if history.holds:
        opening = f"{history.held_text} These figures are interim."
    elif winner is not None and history.deciding is not None:
        resumes = history.looks[history.deciding].resumes if history.looks else None
        gone = listed([units.arms[arm] for arm in amendments[resumes].withdrawn]) if resumes is not None else ""
        opening = f"{units.arms[winner]} is the winner{f', by the withdrawal of {gone}' * bool(gone)}."
    elif winner is not None:
        opening = f"{units.arms[winner]} is the winner."
    doubts = [
        f"“{each.name}” is {status}"
        for each in metrics
        if winner and (status := each.lifts[winner - 1].status) in ("unclear", "broken")
    ]
    if doubts:
        opening = f"{opening.removesuffix('.')}, but the guard on {listed(doubts)}."
    if earlier := next((each for each in amendments if each.reached and each.reached.winner != winner), None):
        assert earlier.reached
        named = units.arms[earlier.reached.winner]
        opening += f" Before the amendment of {day_text(earlier.date)}, the plan had named {named}."
    return opening


def answer_of(history: History, lifts: Sequence[Lift], metrics: Sequence[MetricLifts], has_lift: bool = True) -> str:
    """The verdict in a few sentences, one of which gives the lift if it `has_lift`."""
    units, winner, opening = history.units, history.winner, _opening(history, metrics)
    measured = [arm for arm, lift in enumerate(lifts, 1) if lift.estimate is not None]
    lift, first = headline_lift(units, winner, lifts), units.arms[0]
    if lift.estimate is None or lift.low is None or lift.high is None:
        return f"{opening} {lift.reason}"
    size, side = units.difference_text(rounded(abs(lift.estimate), 2)), "higher" if lift.estimate > 0 else "lower"
    relative = f" ({percent(abs(lift.relative.estimate), 2)})" if lift.relative else ""
    compared = f"{size}{relative} {side} than" if lift.estimate else "the same as"
    ends = " to ".join(f"{'+' * (end > 0)}{figure(end * units.shown_per_unit, 2)}" for end in (lift.low, lift.high))
    figures = f"The {units.level_name} of “{lift.arm}” is {compared} that of {first}, with a 95% interval of {ends}."
    parts = [opening, figures] if has_lift else [opening]
    parts += [f"A change pays from a lift of {units.worthwhile_text}."] * bool(units.worthwhile)
    even = units.sign * units.worthwhile
    rivals = [units.arms[arm] for arm in ([winner] if winner else measured) if _spans(lifts[arm - 1], even)]
    if winner is not None and rivals:
        which = "its interval includes" if winner or len(lifts) == 1 else f"the intervals of {listed(rivals)} include"
        which = "the interval includes" if even and len(lifts) == 1 else which
        parts.append(
            f"{units.arms[winner]} is the best bet, but {which} {'that' if even else 'zero'}: these plans are made to "
            "lose little, not to reach significance."
        )
    return " ".join(parts)


def _spans(lift: Lift, value: float) -> bool:
    return (lift.low or 0) <= value <= (lift.high or 0)
