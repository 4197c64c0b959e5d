"""Looking only at whole weeks: what that costs, and what a look at part of a week risks."""

from dataclasses import dataclass, replace

import numpy as np

from ..analysis.assess import assess
from ..analysis.strategy_result import StrategyResult
from ..errors import InputError
from ..evaluation.context import Evaluation
from ..generators import last
from ..policies.base import Policy
from ..policies.elimination import Elimination
from ..strategies.base import Strategy
from ..strategies.split_then_commit import SplitThenCommit
from ..study.calendar import WEEK, Calendar, Timetable
from ..study.file import parse_study, to_document
from ..study.model import Study
from ..words import WEEKDAYS, rounded
from ..workers import Workers

_SATURDAY = 5
_CHEAP = 0.05  # of the loss: a new study pays this much for whole weeks without being asked
_CLEAR = 2.8  # standard errors of the whole test: what the usual test detects four times in five
_RUNS = 40_000  # chances to a quarter of a point


@dataclass(frozen=True)
class WeekendRisk:
    """The chance that a challenger wins which is worse by `harm` over a week, all of it on `days`."""

    harm: float
    days: str
    """Either "weekends" or "weekdays", whichever misleads the plan more."""
    chance: float
    chance_on_whole_weeks: float


@dataclass(frozen=True)
class WholeWeeks:
    """A study whose looks see whole weeks, beside the one that it was made from.

    >>> import kbandit
    >>> calendar = {"start": "2027-01-11", "days": 28, "traffic": 1000}
    >>> arms = [{"name": name, "variance": 1.0} for name in "AB"]
    >>> study = kbandit.parse_study({"experiment": {"batches": 4}, "calendar": calendar, "arms": arms})
    >>> found = kbandit.whole_weeks(study)
    >>> found.study.calendar.change_on, found.loss > found.loss_before, found.risk.days
    (('mon',), True, 'weekends')
    """

    study: Study
    loss: float
    """The worst expected loss or, if that is the study's goal, the average."""
    loss_before: float
    risk: WeekendRisk | None
    """None where it is not worked out: for a rule without fixed looks, or without traffic on both kinds of day."""


def whole_weeks(study: Study, workers: Workers | None = None, plan: StrategyResult | None = None) -> WholeWeeks | None:
    """What whole weeks would do to a `plan` of this study, by default split-then-commit.

    None if its looks see whole weeks already, or the study has under two weeks, listed dates or a lock.

    >>> import kbandit
    >>> calendar = {"start": "2027-01-11", "days": 28, "traffic": 1000}
    >>> arms = [{"name": name, "variance": 1.0} for name in "AB"]
    >>> study = kbandit.parse_study({"experiment": {"batches": 3}, "calendar": calendar, "arms": arms})
    >>> weekly = kbandit.whole_weeks(study).study
    >>> weekly.calendar.change_on, kbandit.whole_weeks(weekly)
    (('mon',), None)
    """
    if workers is None:
        with Workers() as own:
            return whole_weeks(study, own, plan)
    strategy, timetable = plan.settings if plan else SplitThenCommit.suggested(study), study.schedule.timetable
    if not (strategy and timetable and (weekly := on_whole_weeks(study))):
        return None
    before = plan if plan and plan.worst else _assessed(study, strategy, workers)
    if _sees_whole_weeks(timetable, before):
        return None
    after = _assessed(weekly, strategy, workers)
    if after.change_dates == before.change_dates:  # as for a rule that updates daily by itself
        return None
    loss, loss_before = (_loss(study, each) for each in (after, before))
    return WholeWeeks(
        weekly, loss, loss_before, _risk(Evaluation(study, workers), timetable, before.policy, after.policy)
    )


def weekday_of(calendar: Calendar) -> str:
    """The one weekday on which another whole week's outcomes are in, such as "Monday"."""
    return WEEKDAYS[(calendar.start.weekday() + calendar.delay_days) % WEEK]


def allows_whole_weeks(calendar: Calendar) -> bool:
    """Whether that weekday is among those on which the split can change."""
    return not calendar.change_on or weekday_of(calendar).lower().startswith(calendar.change_on)


def on_whole_weeks(study: Study) -> Study | None:
    """The study with changes only on its `weekday_of`, whether or not it allowed that day. None if it cannot be."""
    calendar = study.calendar
    if not calendar or calendar.days < 2 * WEEK or calendar.changes is not None or study.plan:
        return None
    document = to_document(study)
    document["calendar"]["change_on"] = [weekday_of(calendar)]
    try:
        return parse_study(document)
    except InputError:
        return None


def as_new(study: Study, workers: Workers) -> Study:
    """A study as it is first made: on whole weeks where that is cheap, and its own weekdays allow it."""
    weekly, strategy = on_whole_weeks(study), SplitThenCommit.suggested(study)
    if not (weekly and study.calendar and strategy) or len(study.sizes) == 1:
        return study
    if not allows_whole_weeks(study.calendar) or len(study.calendar.change_on or WEEKDAYS) == 1:
        return study
    before, after = (_loss(study, _assessed(each, strategy, workers)) for each in (study, weekly))
    return weekly if after < before * (1 + _CHEAP) else study


def _assessed(study: Study, strategy: Strategy, workers: Workers) -> StrategyResult:
    wanted = study.model_copy(update={"analysis": study.analysis.model_copy(update={"worst_case": True})})
    return last(assess(strategy, Evaluation(wanted, workers, effort=1 / 8, brief=True))).result.followable


def _loss(study: Study, plan: StrategyResult) -> float:
    found = plan.figure_for(study.experiment.goal)
    return found.regret if found else 0.0


def _sees_whole_weeks(timetable: Timetable, plan: StrategyResult) -> bool:
    """A look at the very end sees all that there is, so nothing is gained by moving it."""
    calendar, days = timetable.calendar, map(timetable.day_of, plan.change_dates or ())
    return all(day == calendar.days or (day - calendar.delay_days) % WEEK == 0 for day in days)


def _risk(evaluation: Evaluation, timetable: Timetable, policy: Policy, weekly: Policy) -> WeekendRisk | None:
    """To a rule, a lift that is uneven over the week is a steady one with another head start at each look."""
    rule, weekly_rule = Elimination.matching(policy), Elimination.matching(weekly)
    if not (rule and weekly_rule and rule.leaves_one_arm):
        return None
    bandit, daily = rule.bandit, np.diff(timetable.starts)
    is_weekend = (timetable.calendar.start.weekday() + np.arange(len(daily))) % WEEK >= _SATURDAY
    if not 0 < (share := float((daily * is_weekend)[:WEEK].sum() / daily[:WEEK].sum())) < 1:
        return None
    variance = rule.noisiest_pair.variance
    room = -bandit.possible_means[0] * min(share, 1 - share)  # no day's rate may fall below zero
    harm = rounded(min(_CLEAR * (variance / bandit.own) ** 0.5, -bandit.span[0], room) * evaluation.units.difference, 2)
    means = evaluation.means_at(-harm)[-1] * (np.arange(bandit.arms) > 0)
    weekends = np.append(0, np.cumsum(daily * is_weekend))

    def chance(each: Elimination, days: str) -> float:
        seen = np.maximum(each.timeline.looks, 1 / bandit.items)
        excess = np.interp(seen * bandit.items, timetable.starts, weekends) / (seen * bandit.items) - share
        flattery = harm / evaluation.units.difference * excess / (-share if days == "weekends" else 1 - share)
        shifts = (0 if each.shifts is None else each.shifts) - each.looks * flattery / np.sqrt(variance / seen)
        random = np.random.default_rng([evaluation.seed, 8])
        ended = replace(each, shifts=shifts).ending_at(means, _RUNS, random, evaluation.workers.flag)
        return float((ended.winners > 0).mean())

    found, days = max((chance(rule, days), days) for days in ("weekends", "weekdays"))
    return WeekendRisk(harm, days, found, chance(weekly_rule, days))
