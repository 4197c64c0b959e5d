"""From a study and its log to a history: finding the rule, and checking the log on the way."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass

from ..notes import Note
from ..study.log import LogEntry
from ..study.model import Study
from .checks import departures_of
from .clock import clock_of
from .history import History, follow
from .restating import with_log
from .rule import FollowedRule

_NOT_LOCKED = (
    "This study stores no rule, so “{name}” was solved afresh, and another version or [analysis] could change it. "
    "Lock the plan to keep it."
)


@dataclass(frozen=True)
class Following:
    """What advice and verdicts are made from. The history's study holds the log that was followed."""

    name: str
    history: History
    departures: tuple[str, ...]
    """Warnings that the experiment did not go as planned."""
    remarks: tuple[str, ...]
    """All other warnings, such as about the choice of the rule."""

    @property
    def warnings(self) -> tuple[str, ...]:
        return *self.departures, *self.remarks


def rule_of(study: Study, threads: int | None = None) -> FollowedRule:
    """The locked rule; if there is none, the study's first strategy or else the recommended one."""
    if study.plan:
        return FollowedRule.stored_in(study.plan)
    from .lock import solved_rule  # a locked study's advice does not wait for the solvers to load

    return solved_rule(study, threads)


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
    clock = clock_of(logged, today)  # first, as a bad log should not wait for the plan
    rule = rule or rule_of(logged, threads)
    kept, restated = (study, []) if log is None else with_log(study, rule.policy, log, today)
    history = follow(kept, rule.policy, clock if kept.decisions == study.decisions else clock_of(kept, today))
    unlocked = [Note("not-locked", _NOT_LOCKED, name=rule.name)] if logged.log and not study.plan else []
    return Following(rule.name, history, (*restated, *clock.notes, *departures_of(history)), (*unlocked, *rule.notes))
