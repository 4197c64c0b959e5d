"""The lifts of the metrics that do not decide, and whether each guard is kept.

The test stops on another metric, with which these may move. So an interval holds at every look at once.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal

import numpy as np

from ..arrays import Counts
from ..moments import Moments
from ..notes import Note, Option
from ..policies.base import Policy
from ..policies.elimination import Elimination
from ..policies.strata import Scatter, Strata
from ..solvers.inference import ALPHA, MOST_LOOKS, from_normal, interval_edge, repeated_edge
from ..study.metrics import Metric, guards_of
from ..study.model import Study
from ..words import figure, listed
from .accrual import Accrual
from .clock import Clock, Look
from .holds import Hold
from .scatter import FEWEST_DAYS, scatter_of

Status = Literal["kept", "unclear", "broken"]
_FEWEST_UNITS = 30  # of each arm: with fewer, a mean's error is too roughly known to hold a decision by


@dataclass(frozen=True)
class Compared:
    """One arm's level of a metric against the first arm's."""

    levels: tuple[float, float]
    estimate: float
    error: float
    first_variance: float
    """Of the first arm's level."""
    scatter: Scatter | None = None
    """Set if the error comes from how the days scatter."""

    def reach(self, edge: float) -> float:
        """Half the width of the interval that goes to so many standard errors."""
        return self.error * (self.scatter.widened(edge) if self.scatter else edge)


def compared(metric: Metric, arm: int, clock: Clock, look: Look, accrual: Accrual) -> Compared | str:
    """Within the days or phases that the look sees and both arms shared. If there is no honest figure, the reason."""
    log = clock.as_seen_by(look)[: look.periods].whole()
    moments = log.metrics.get(metric.name)
    if moments is None or not moments.count.any():
        return "The log does not have this metric yet. It is read from the export."
    strata = np.arange(len(log))
    is_shared = (moments.count[:, [0, arm]] > 0).all(axis=1)
    if clock.is_late:
        phases = [each.periods.times for each in accrual.phases.within(look.periods) if each.counts]
        strata = np.array([next((at for at, times in enumerate(phases) if time in times), -1) for time in log.times])
        is_shared = (strata >= 0) & np.isin(strata, strata[is_shared])
    if not is_shared.any():
        return "The two arms have no period in common yet."
    moments, strata = moments[is_shared], np.unique(strata[is_shared], return_inverse=True)[1]
    basis = moments.sum()
    if metric.per and not basis.means[[0, arm], 1].all():
        return f"An arm has no “{metric.per}” yet."
    return _within(metric.form.reduced(moments, basis)[:, [0, arm]], strata, clock.is_late)


def _within(pair: Moments, places: Counts, is_late: bool) -> Compared | str:
    """`pair` is [period, 2], and `places` gives each period's stratum."""
    whole, scatter = pair.sum(), None
    if whole.count.min() < _FEWEST_UNITS:
        return "There are too few results yet."
    counts, totals = (
        np.column_stack([np.bincount(places, arm) for arm in each.T]).astype(float) for each in (pair.count, pair.total)
    )
    strata = Strata(counts, totals, np.nansum(pair.squares, axis=0), (pair.count - 1).clip(0).sum(axis=0))
    if np.isnan(pair.squares).any():
        if len(places) < FEWEST_DAYS:
            return f"Counts do not show how outcomes vary, so this needs {FEWEST_DAYS} days."
        usual = np.full(2, float(np.abs(whole.mean).max()) ** 2 or 1.0)
        scatter = scatter_of(pair.count, pair.total, usual, True, is_late)
        variances = usual * (scatter.ratio if scatter else 0)
    else:
        variances = strata.variances(whole.squares / (whole.count - 1))
    if not variances.max() > 1e-20 * float(whole.mean[0]) ** 2:
        return "It has not varied yet."
    effects, doubts = strata.effects(np.maximum(variances, 1e-9 * variances.max()))
    levels, lift = (float(whole.mean[0]), float(whole.mean[1])), float(effects[1] - effects[0])
    return Compared(levels, lift, math.sqrt(doubts[0, 1]), float(variances[0] / whole.count[0]), scatter)


def _daily_looks(study: Study) -> int:
    """How many times a guard can be checked."""
    return min(study.calendar.days if study.calendar else MOST_LOOKS, MOST_LOOKS)


def daily_edge(study: Study) -> float:
    """In standard errors, for an interval that holds on every day at once."""
    return interval_edge(_daily_looks(study))


def planned_edge(study: Study, policy: Policy) -> float:
    """The same for the looks at which the plan could have ended. Unless those were fixed in advance, it is any day."""
    if not (bounded := Elimination.matching(policy)):
        return daily_edge(study)
    seen = bounded.timeline.looks[bounded.looks]
    edge = interval_edge(len(seen), max(float(seen[-1] / seen[0]) / len(seen), 1)) if len(seen) else interval_edge(1)
    return max(edge, daily_edge(study)) if any(each.after_results for each in study.amendments) else edge


def status_of(study: Study, metric: Metric, found: Compared | str, edge: float) -> Status | None:
    """None for a metric that is no guard. `edge` is that of its interval."""
    if metric.tolerance is None:
        return None
    if isinstance(found, str):
        return "unclear"
    worse = -metric.sign * found.estimate
    if worse + found.reach(edge) <= metric.tolerance:
        return "kept"
    comparisons = len(guards_of(study.metrics)) * (len(study.arms) - 1)
    return "broken" if worse > found.reach(repeated_edge(ALPHA / comparisons, _daily_looks(study))) else "unclear"


def guard_holds(study: Study, clock: Clock, look: Look, accrual: Accrual, arms: list[int], edge: float) -> list[Hold]:
    """For each guard that one of these challengers has broken, unless that was accepted."""
    holds = []
    for metric, arm in ((metric, arm) for metric in guards_of(study.metrics) for arm in arms):
        found = compared(metric, arm, clock, look, accrual)
        if isinstance(found, str) or status_of(study, metric, found, edge) != "broken":
            continue
        text = (
            "The decision is held: “{arm}” breaks the guard on “{metric}”, with {own} against {first} for “{control}”, "
            "where {tolerance} worse is tolerated. Withdraw it (amend {drop}), or accept that (amend {accept})."
        )
        first, own = (figure(each) for each in found.levels)
        names = {"arm": study.arms[arm].name, "control": study.arms[0].name, "metric": metric.name}
        options = {"drop": Option("drop", repr(study.arms[arm].name)), "accept": Option("accept")}
        note = Note(
            "guard-broken", text, **names, own=own, first=first, tolerance=figure(metric.tolerance or 0), **options
        )
        if (hold := Hold(note, about=f"{arm} {metric.name}")).kind not in study.lifted:
            holds.append(hold)
    return holds


def guard_changes(study: Study) -> str:
    """How the guards differ from those that the results were first read under. Empty if they do not."""
    if not (study.log and study.export and study.export.read_on):
        return ""
    old, new = (
        {each.name: each for each in guards} for guards in (study.export.guards or (), guards_of(study.metrics))
    )

    def change(name: str) -> str:
        if name not in old or name not in new:
            return "added" if name in new else "removed"
        was, now = (figure(each[name].tolerance or 0) for each in (old, new))
        return "changed" + f" from a tolerance of {was} to {now}" * (was != now)

    return listed([f"the guard on “{name}” was {change(name)}" for name in old | new if old.get(name) != new.get(name)])


def guard_notes(study: Study) -> list[Note]:
    """Of guards that were changed once there were results, and are not on the record yet."""
    text = "Since there were results, {changes}. Put that on the record with its reason (amend {option})."
    changes = guard_changes(study)
    return [Note("guards-changed", text, changes=changes, option=Option("reason", "TEXT"))] * bool(changes)


def p_value_of(found: Compared, edge: float) -> float:
    """Two-sided, and under 0.05 just where the interval excludes zero."""
    return from_normal(found.estimate, found.reach(edge) / NormalDist().inv_cdf(1 - ALPHA / 2), 0).p_value
