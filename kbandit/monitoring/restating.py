"""Taking a new export in place of the last: what it changed, and keeping the decisions that were acted on."""

import datetime
from itertools import pairwise

import numpy as np

from ..errors import InputError
from ..notes import Note
from ..policies.base import Policy
from ..study.log import KeptDecision, LogEntry
from ..study.model import Study
from ..words import figure, fold, listed
from .clock import SAME_SHARE
from .day_clock import DayClock, clock_of
from .follow import follow
from .history import History


def saved_on(study: Study) -> datetime.date | None:
    """The last date whose look had its results when the study's log was saved. None for a log that was typed."""
    if not (study.calendar and study.log and study.export and study.export.read_on):
        return None
    try:
        clock = clock_of(study, study.export.read_on)
    except InputError:  # new results may be about to replace the log that is at fault
        return None
    if not isinstance(clock, DayClock):
        return None
    days = range(min(clock.today, study.calendar.days + study.calendar.rollout_days), 0, -1)
    return clock.timetable.date(next((day for day in days if clock.on(day).is_due), 0))


def acted_on_until(study: Study, policy: Policy, seen_on: datetime.date) -> datetime.date:
    """`saved_on`, unless the saved results held a look: then the day before that look."""
    clock = clock_of(study, seen_on, seen_on)
    if clock.is_late and not policy.traits.keeps_proportions:
        return seen_on
    old = follow(study, policy, clock)
    return old.dates.timetable.date(old.looks[-1].planned - 1) if old.is_look_held and old.dates else seen_on


def could_be_missed(history: History) -> bool:
    """Whether some look would count as missed, had it not been saved. A held one hides its decision, so it could."""
    clock = history.dates and history.dates.unsaved()
    decisions = pairwise(step.decision for step in history.steps)
    return bool(history.holds) or any(
        clock and before and decision and clock.if_missed(look, before, decision)
        for look, (before, decision) in zip(history.looks[1:], decisions, strict=True)
    )


def with_log(study: Study, new: Study, policy: Policy, today: datetime.date) -> tuple[Study, list[Note]]:
    """The study with its `new` log, and a note of any old days that now read otherwise.

    Where those would have changed a decision of an earlier day, the decision is kept in `decisions`.
    """
    timetable, own = study.schedule.timetable, study.arm_places.keys()
    if not (timetable and study.log and all(row.date and fold(row.arm) in own for row in (*study.log, *new.log))):
        return new, []
    read_on = study.export.read_on if study.export and study.export.read_on else today
    before = {(row.day, fold(row.arm)): row for row in study.log}
    after = {(row.day, fold(row.arm)): row.as_of(read_on) for row in new.log}
    settled = min(read_on, today) - datetime.timedelta(timetable.calendar.delay_days)  # later days were bound to move
    changed = sorted(
        key
        for key, row in before.items()
        if key[0] < settled and row.total is not None and _differ(row.as_of(read_on), after.get(key))
    )
    if not changed:
        return new, []

    def history(each: Study, day: int) -> History:
        return follow(each, policy, DayClock(each, timetable, day, saved_on=day))

    if not policy.traits.keeps_proportions and DayClock(study, timetable, 0).is_late:
        return new, []  # the old log could not be followed, so nothing of it was acted on
    old = history(study, min(timetable.day_of(read_on), timetable.day_of(today) - 1))
    assert old.dates
    for index, (step, look) in enumerate(zip(old.steps, old.looks, strict=True)):
        if look.reason or look.resumes is not None or (old.is_look_held and step is old.steps[-1]):
            continue  # the record already keeps it, or it was held and so not acted on
        again, was = history(new, look.time), step.decision
        assert was
        now = again.steps[index].decision if len(again.steps) > index else None
        if now is None or np.abs(now.shares - was.shares).max() > SAME_SHARE or now.items[0] != was.items[0]:
            until = timetable.change_after(timetable.starts[look.planned] + int(was.items[0]))
            kept = KeptDecision(
                date=timetable.date(look.planned),
                taken_on=look.date if look.days_late else None,
                shares=tuple(was.shares[0].tolist()),
                dropped=tuple(np.flatnonzero(was.active[0] == 0).tolist()),
                until=None if until is None else timetable.date(until),
            )
            others = (each for each in new.decisions if each.date != kept.date)
            new = new.model_copy(update={"decisions": (*others, kept)})
    if new.export and (new.export.per or new.export.before):  # any new row moves every day's adjusted figures a little
        changed = [key for key in changed if key not in after or after[key].items != before[key].as_of(read_on).items]
    if not changed:
        return new, []
    examples = [
        f"“{before[key].arm}” on {timetable.text(timetable.day_of(key[0]))} was {_figures(before[key].as_of(read_on))} "
        f"and is now {_figures(after.get(key))}"
        for key in changed
    ]
    days = old.dates.spans({timetable.day_of(date) for date, _ in changed})
    return new, [Note("restated", "The results restate {days}: {examples}.", days=days, examples=listed(examples, 3))]


def _differ(old: LogEntry, new: LogEntry | None) -> bool:
    """To the digits that are shown."""
    return not (new and (old.items, old.total) == (new.items, new.total)) and _figures(old) != _figures(new)


def _figures(row: LogEntry | None) -> str:
    return "missing" if row is None or row.total is None else f"{figure(row.total, 9)} of {row.items:,}"
