"""The result of a real experiment: who won, by how much, and how sure that is."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..analysis.json_values import plain
from ..solvers.inference import Inference
from ..study.log import LogEntry
from ..study.model import Study
from ..study.units import Units
from ..words import figure, listed, percent, rounded
from .following import Following, follow_study
from .history import History
from .lifts import lift_of, observed_variances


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
    """One arm's mean less the first's. If the data cannot give an honest figure, there is only a `reason`."""

    arm: str
    estimate: float | None = None
    low: float | None = None
    high: float | None = None
    p_value: float | None = None
    relative: Interval | None = None
    """As a share of the first arm's mean, where that is well clear of zero."""
    worth: Interval | None = None
    """In money, if the arm served the roll-out or, without one, as many items as the experiment has."""
    method: str | None = None
    reason: str | None = None


@dataclass(frozen=True)
class Verdict:
    """What `kbandit conclude` prints."""

    winner: str | None
    """None while the plan has not decided; the figures are then `interim`."""
    interim: bool
    answer: str
    first_level: float | None
    """The first arm's observed mean, or its baseline if it is known."""
    lifts: tuple[Lift, ...]
    rule: str
    locked: bool
    followed: bool
    """Whether the log shows no departure from the plan."""
    warnings: tuple[str, ...]
    history: History = field(repr=False)

    def to_json(self) -> dict[str, Any]:
        """What `kbandit conclude --json` prints."""
        return plain(self)


def conclude(
    study: Study,
    log: Sequence[LogEntry] | None = None,
    threads: int | None = None,
    *,
    today: datetime.date | None = None,
) -> Verdict:
    """The winner and each arm's lift over the first, allowing for the stopping rule and for drift.

    It takes what `advise` takes.
    """
    return verdict_of(follow_study(study, log, today, threads))


def verdict_of(following: Following) -> Verdict:
    """All its intervals hold together, 19 times in 20."""
    history = following.history
    study, units, known, variances = history.study, history.units, history.latest, observed_variances(history)
    seen = 0 if study.arms[0].is_known and study.experiment.stable else known.seen[0, 0]
    level = float(units.levels(known.mean[0])[0]) if seen else units.baseline if study.arms[0].is_known else None
    # A ratio means nothing if its denominator could be near zero.
    is_clear = level and (not seen or abs(level) > 5 * units.difference * np.sqrt(variances[0] / seen))
    lifts = tuple(
        _lift(history, arm, lift_of(history, arm, variances), level if is_clear else None)
        for arm in range(1, len(study.arms))
    )
    winner = history.winner
    return Verdict(
        None if winner is None else study.arms[winner].name,
        winner is None,
        _answer(units, winner, lifts),
        level,
        lifts,
        following.name,
        study.plan is not None,
        not following.departures,
        following.warnings,
        history,
    )


def _lift(history: History, arm: int, found: tuple[Inference, str] | None, level: float | None) -> Lift:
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
    (inference, method), items = found, study.rollout or study.items
    gain = Interval(inference.estimate, inference.low, inference.high).times(units.difference)
    lift = gain.times(units.sign)
    return Lift(
        study.arms[arm].name,
        lift.estimate,
        lift.low,
        lift.high,
        inference.p_value,
        lift.times(1 / abs(level)) if level else None,
        gain.times(items * units.value_per_unit) if units.value_per_unit else None,
        method,
    )


def _answer(units: Units, winner: int | None, lifts: Sequence[Lift]) -> str:
    measured = [arm for arm, lift in enumerate(lifts, 1) if lift.estimate is not None]
    shown = winner or max(measured, key=lambda arm: units.sign * (lifts[arm - 1].estimate or 0), default=1)
    lift, first = lifts[shown - 1], units.arms[0]
    opening = "The plan has not decided yet, so these figures are interim."
    if winner is not None:
        opening = f"{units.arms[winner]} is the winner."
    if lift.estimate is None or lift.low is None or lift.high is None:
        return f"{opening} {lift.reason}"
    size, side = units.difference_text(rounded(abs(lift.estimate), 2)), "higher" if lift.estimate > 0 else "lower"
    relative = f" ({percent(abs(lift.relative.estimate), 2)})" if lift.relative else ""
    ends = " to ".join(f"{'+' * (end > 0)}{figure(end * units.shown_per_unit, 2)}" for end in (lift.low, lift.high))
    parts = [
        opening,
        f"The {units.level_name} of {units.arms[shown]} is {size}{relative} {side} than that of {first}, with a 95% "
        f"interval of {ends}.",
    ]
    rivals = [units.arms[arm] for arm in ([winner] if winner else measured) if _spans_zero(lifts[arm - 1])]
    if winner is not None and rivals:
        which = "its interval includes" if winner or len(lifts) == 1 else f"the intervals of {listed(rivals)} include"
        parts.append(
            f"{units.arms[winner]} is the best bet, but {which} zero: these plans are made to lose little, not to "
            "reach significance."
        )
    return " ".join(parts)


def _spans_zero(lift: Lift) -> bool:
    return (lift.low or 0) <= 0 <= (lift.high or 0)
