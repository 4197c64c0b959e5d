"""From a study and its log to a history: finding the rule, and checking the log on the way."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass

from ..policies.base import Policy
from ..study.log import LogEntry
from ..study.model import Study
from .batches import batches_of
from .days import days_of, follow_days, is_dated
from .history import History, follow
from .log_checks import batch_warnings, day_warnings
from .restating import with_log

_NOT_LOCKED = (
    "This study stores no rule, so “{name}” was solved afresh, and another version or [analysis] could change it. "
    "Lock the plan to keep it."
)


@dataclass(frozen=True)
class FollowedRule:
    """The policy that an experiment follows, with anything to be said about that choice."""

    name: str
    policy: Policy
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, study: Study, threads: int | None = None) -> "FollowedRule":
        """The locked rule; if there is none, the study's first strategy or else the recommended one."""
        if study.plan:
            return cls(study.plan.name, Policy.from_dict(study.plan.rule))
        from .lock import solved_rule  # a locked study's advice does not wait for the solvers to load

        return solved_rule(study, threads)


@dataclass(frozen=True)
class Following:
    """What advice and verdicts are made from. The history's study holds the log that was followed."""

    name: str
    history: History
    warnings: tuple[str, ...]
    departures: tuple[str, ...]
    """Those warnings that are about the experiment itself, and not about the choice of its rule."""
    last_batch: int = 0


def follow_study(
    study: Study,
    log: Sequence[LogEntry] | None = None,
    today: datetime.date | None = None,
    threads: int | None = None,
    rule: FollowedRule | None = None,
) -> Following:
    """`log` takes the place of the study's own."""
    today = today or datetime.date.today()
    logged = study if log is None else study.model_copy(update={"log": tuple(log)})
    timetable = study.schedule.timetable if is_dated(logged) else None
    if not timetable:
        batches, warnings = batches_of(logged, logged.log)  # first, as a bad log should not wait for the plan
    rule = rule or FollowedRule.of(logged, threads)
    if timetable:
        logged, restated = (study, []) if log is None else with_log(study, rule.policy, log, today)
        days, warnings = days_of(logged, timetable, timetable.day_of(today))
        history = follow_days(logged, rule.policy, days, timetable.day_of(today))
        warnings, last = [*restated, *warnings, *day_warnings(history, days.outcomes)], 0
    else:
        history = follow(logged, rule.policy, batches)
        warnings, last = warnings + batch_warnings(history, batches), batches[-1].number if batches else 0
    unlocked = [_NOT_LOCKED.format(name=rule.name)] if logged.log and not study.plan else []
    return Following(rule.name, history, (*warnings, *unlocked, *rule.notes), tuple(warnings), last)
