"""Taking a new export in place of the last: what it changed, and keeping the decisions that were acted on."""

import datetime
from collections.abc import Sequence

import numpy as np

from ..notes import Note
from ..policies.base import Policy
from ..study.log import KeptDecision, LogEntry
from ..study.model import Study
from ..words import figure, fold, listed
from .clock import DayClock
from .history import History, follow
from .log_rows import date_of

_SAME_SHARE = 0.01  # nobody sets a split more finely


def with_log(study: Study, policy: Policy, log: Sequence[LogEntry], today: datetime.date) -> tuple[Study, list[str]]:
    """The study with this log in place of its own, and a note of any old days that now read otherwise.

    Where those would have changed a decision of an earlier day, the decision is kept in `decisions`.
    """
    new, timetable = study.model_copy(update={"log": tuple(log)}), study.schedule.timetable
    if not (timetable and study.log and all(row.date for row in (*study.log, *log))):
        return new, []
    read_on = timetable.day_of(study.export.read_on if study.export and study.export.read_on else today)
    before, after = ({(date_of(row), fold(row.arm)): row for row in each.log} for each in (study, new))
    settled = min(read_on, timetable.day_of(today)) - timetable.calendar.delay_days  # later days were bound to move
    changed = sorted(
        key
        for key, row in before.items()
        if timetable.day_of(key[0]) < settled and row.total is not None and _figures(row) != _figures(after.get(key))
    )
    if not changed:
        return new, []

    def history(each: Study, day: int) -> History:
        return follow(each, policy, DayClock(each, timetable, day))

    old = history(study, min(read_on, timetable.day_of(today) - 1))
    assert old.dates
    for index, (step, day) in enumerate(zip(old.steps, old.times, strict=True)):
        again, was = history(new, day), step.decision
        assert was
        now = again.steps[index].decision if len(again.steps) > index else None
        if now is None or np.abs(now.shares - was.shares).max() > _SAME_SHARE or now.items[0] != was.items[0]:
            until = timetable.change_after(timetable.starts[day] + int(was.items[0]))
            kept = KeptDecision(
                date=timetable.date(day),
                shares=tuple(was.shares[0].tolist()),
                dropped=tuple(np.flatnonzero(was.active[0] == 0).tolist()),
                until=None if until is None else timetable.date(until),
            )
            new = new.model_copy(
                update={"decisions": (*(each for each in new.decisions if each.date != kept.date), kept)}
            )
    examples = [
        f"“{before[key].arm}” on {timetable.text(timetable.day_of(key[0]))} was {_figures(before[key])} and is now "
        f"{_figures(after.get(key))}"
        for key in changed
    ]
    days = old.dates.spans({timetable.day_of(date) for date, _ in changed})
    return new, [Note("restated", "The results restate {days}: {examples}.", days=days, examples=listed(examples, 3))]


def _figures(row: LogEntry | None) -> str:
    return "missing" if row is None or row.total is None else f"{figure(row.total, 9)} of {row.items:,}"
