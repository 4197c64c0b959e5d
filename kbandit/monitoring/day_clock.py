"""The looks of an experiment that is followed by its calendar."""

import copy
import datetime
from collections.abc import Iterable
from dataclasses import replace
from itertools import count
from typing import Self

import numpy as np

from ..arrays import Counts, Floats
from ..data.weeks import are_weeks
from ..errors import InputError
from ..notes import Note
from ..observations import Observations
from ..policies.statistics import Decision, Step
from ..solvers.bandit import Bandit
from ..solvers.schedule import whole_items
from ..study.calendar import WEEK, Timetable
from ..study.log import KeptDecision
from ..study.model import Study
from ..words import numbered
from .clock import SAME_SHARE, Clock, Look
from .item_clock import ItemClock
from .log_rows import Timed
from .phases import is_other_split

_UNLIKELY = 3.3  # standard errors: once in 2,000 days


def clock_of(study: Study, today: datetime.date, saved_on: datetime.date | None = None) -> Clock:
    """A study with a calendar is followed by dates, unless its log has rows without one.

    The looks up to `saved_on` have been seen and saved, so none of them was missed.
    """
    timetable = study.schedule.timetable
    if timetable and all(entry.date for entry in study.log):
        return DayClock(study, timetable, timetable.day_of(today), timetable.day_of(saved_on) if saved_on else 0)
    return ItemClock(study)


class DayClock(Clock):
    """The dates stay whatever the traffic. So the rule keeps time by the forecast, and sees the real outcomes."""

    preposition, _nouns = "on", ("day", "days")

    def __init__(self, study: Study, timetable: Timetable, today: int, saved_on: int = 0) -> None:
        self.timetable, self.today, self._saved_on, calendar = timetable, today, saved_on, timetable.calendar
        self.delay, self._kept = calendar.delay_days, {timetable.day_of(each.date): each for each in study.decisions}
        last = min(calendar.days + calendar.rollout_days - 1, today)
        dated = [(timetable.day_of(entry.day), entry) for entry in study.log]
        rows = [
            (day, row.model_copy(update={"part": None}) if row.part else row) for day, row in dated if 0 <= day <= last
        ]
        super().__init__(study, rows)
        self.is_dated, log = True, self.observations
        lacks_outcomes = (log.outcomes.count < log.given)[:, int(study.arms[0].is_known) :].any(axis=1)
        awaited = {day for day, entry in rows if entry.total is None} & set(log.times[lacks_outcomes].tolist())
        end = next(day for day in count(int(log.times.max(initial=-1)) + 1) if day not in self.left_out or day >= today)
        self.complete: int = min([end, *awaited])
        """The days before this are in. Those after the last row, or from one whose totals are awaited, are not."""
        if outside := {day for day, _ in dated if not 0 <= day <= last}:
            text = "These days are outside the calendar or after today, and are left out: {days}."
            self.notes.append(Note("days-outside", text, days=self.spans(outside)))
        unlogged = set(range(min(self.complete, calendar.days))) - set(log.times.tolist()) - self.left_out
        filled, is_counted = log.times[self.logged.given.sum(axis=1) > 0], bool(study.export and study.export.count)
        self._is_weekly = is_counted and are_weeks(filled, self.logged.given.sum(), self.forecast(filled))
        if self._is_weekly:
            unlogged -= {day - back for day in filled for back in range(WEEK)}
        self._gaps = {day for day in unlogged if self._has_traffic(day, day + 1)}
        if self._gaps:
            self.notes.append(Note("missing-days", "The results have no rows for {days}.", days=self.spans(self._gaps)))

    def lacking(self) -> list[int]:
        """The days whose outcomes should be in by today, and are not."""
        needed, export = min(self.today - self.delay, self.timetable.calendar.days), self._study.export
        awaited = {day for day, row in self._rows if row.total is None}
        is_in = set(self.observations.times.tolist()) - awaited | self.left_out
        late = [day for day in range(self.complete, needed) if day not in is_in and self._has_traffic(day, day + 1)]
        if self._is_weekly and needed < min(self.complete + WEEK, self.timetable.calendar.days):
            late = late if any(self.complete < day - self.delay <= needed for day in self.timetable.change_days) else []
        gaps = () if export and export.cumulative else self._gaps  # the next running total holds a day that has none
        return sorted(day for day in {*gaps, *late} if day < needed)

    def _observed(self, rows: Timed) -> tuple[Observations, list[Note]]:
        parts, notes = super()._observed(rows)
        return parts.whole(), notes

    def first(self) -> Look:
        return self.on(0)

    def after(self, look: Look, step: Step, bandit: Bandit) -> Look | None:
        timetable, decision = self.timetable, step.decision
        assert decision
        day = timetable.change_after(timetable.starts[look.planned] + int(decision.items[0]))
        if decision.is_final[0]:  # only a holdback is still to end
            day = timetable.calendar.days if timetable.rollout and decision.shares.max() < 1 else None
        if day is None:
            return None
        kept = self._kept.get(day)
        taken_on = timetable.day_of(kept.taken_on) if kept and kept.taken_on else day
        return self._following(look, decision, day, max(taken_on, look.time))

    def recorded(self, look: Look, step: Step, bandit: Bandit, time: int, days_late: int) -> Look:
        assert step.decision
        found = self._following(look, step.decision, time - days_late, time)
        # A new plan takes over between two looks, with no items given out by the rule's own time.
        return replace(found, given=None, forecast=self.on(time).forecast) if found.planned == look.planned else found

    def _following(self, look: Look, decision: Decision, planned: int, day: int) -> Look:
        given = whole_items(decision.shares[0], self.items_by(planned) - self.items_by(look.planned), 0.5)
        return self._moved(self.on(planned, given), day)

    def items_by(self, time: int) -> int:
        return self.timetable.starts[min(max(time, 0), self.timetable.calendar.days)]

    def is_future(self, time: int) -> bool:
        return time > max(self.today, 0)

    def is_kept(self, look: Look) -> bool:
        return bool((kept := self._kept.get(look.planned)) and kept.shares)

    def now(self, last: Look) -> Look:
        look = replace(self.on(self.today), date=None)
        return last if last.periods > look.periods else look

    def on(self, day: int, given: Counts | None = None) -> Look:
        """A look on any day. It sees the experiment's days that are outside the delay."""
        needed = min(max(day - self.delay, 0), self.timetable.calendar.days)
        end = min(needed, self.complete)
        is_due = day <= max(self.today, 0) and not self._has_traffic(end, needed)
        forecast, date = self.timetable.starts[end], self.timetable.date(day)
        return Look(day, self.observations.before(end), given, forecast=forecast, is_due=is_due, date=date)

    def _moved(self, look: Look, day: int) -> Look:
        """The look keeps its forecast, and so its own boundary."""
        if day <= look.time:
            return look
        periods, date = self.observations.before(min(day - self.delay, self.complete)), self.timetable.date(day)
        is_due = look.is_due and day <= self.today
        return replace(look, time=day, periods=periods, is_due=is_due, date=date, days_late=day - look.planned)

    def if_missed(self, look: Look, before: Decision, decision: Decision) -> Look | None:
        (dropped,) = (before.active[0] > decision.active[0]).nonzero()
        if not len(dropped) or look.time <= self._saved_on or self.is_kept(look):
            return None
        later = self.observations[self.observations.before(look.time) :]
        later, old = later[later.given.any(axis=1)], before.shares[0]
        if not (
            len(later)
            and all(_kept_share(later.given, arm, old[arm], decision.shares[0, arm]) for arm in dropped.tolist())
        ):
            return None
        day = min(self.today, self.complete + self.delay)
        # If the split has since been changed for good, the look was acted on then, though it was not saved.
        for time, items in zip(later.times[::-1].tolist(), later.given[::-1], strict=True):
            if not is_other_split(items.astype(float), old):
                break
            day = min(day, time)
        return self._moved(look, day) if day > look.time else None

    def unsaved(self) -> Self:
        """The same clock, had no look been seen and saved."""
        (other := copy.copy(self))._saved_on = 0
        return other

    def decisions_with(self, looks: Iterable[Look]) -> tuple[KeptDecision, ...]:
        """The study's kept decisions, and the dates of those of the `looks` that were taken late."""
        kept = dict(self._kept)
        for look in (look for look in looks if look.days_late and look.resumes is None and not look.reason):
            due = kept.get(look.planned) or KeptDecision(date=self.timetable.date(look.planned))
            kept[look.planned] = due.model_copy(update={"taken_on": look.date})
        return tuple(kept.values())

    def as_acted_on(self, look: Look, decision: Decision) -> Decision:
        if not ((kept := self._kept.get(look.planned)) and kept.shares):
            return decision
        timetable = self.timetable
        end = timetable.starts[timetable.day_of(kept.until)] if kept.until else timetable.items + timetable.rollout
        active = np.array([[arm not in kept.dropped for arm in range(len(kept.shares))]], float)
        items = np.array([end - timetable.starts[look.planned]])
        return replace(decision, items=items, shares=np.array([kept.shares]), active=active)

    def planned_items(self, times: Counts, bandit: Bandit) -> Counts:
        return np.diff(self.timetable.starts)[times]

    def named(self, times: Iterable[int], verbs: tuple[str, str] = ("", ""), capital: bool = False) -> str:
        return numbered("", "", [self.timetable.text(int(day)) for day in times], verbs)

    def forecast(self, days: Counts) -> Floats:
        """The items of each of these days; 0 after the experiment's end."""
        return np.append(np.diff(self.timetable.starts), 0.0)[np.minimum(days, self.timetable.calendar.days)]

    def counted_forecast(self) -> int:
        """The items that were forecast for the days that count by today."""
        left_out = [day for day in self.left_out if day < min(self.complete, self.today - self.delay)]
        whole = self.on(self.today).forecast or 0
        return whole and whole - int(self.forecast(np.array(left_out, int)).sum())

    def typed(self, time: int) -> str:
        return self.timetable.date(time).isoformat()

    def time_of(self, period: datetime.date | int) -> int:
        if not isinstance(period, datetime.date):
            raise InputError(f"is followed by dates, so name a day like {self.typed(0)}, not {period}")
        if not 0 <= (day := self.timetable.day_of(period)) < (days := self.timetable.calendar.days):
            raise InputError(f"{period.isoformat()} is outside the test, {self.typed(0)} to {self.typed(days - 1)}")
        return day

    def _has_traffic(self, first: int, end: int) -> bool:
        return self.timetable.starts[end] > self.timetable.starts[first]


def _kept_share(given: Counts, arm: int, old: float, new: float) -> bool:
    """Whether the arm's share stayed nearer the old one than the new on every day, as far as its items can tell."""
    own, items, middle = given[:, arm], given.sum(axis=1), (old + new) / 2
    could_be_old = own >= items * old - _UNLIKELY * np.sqrt(items * old * (1 - old))
    return bool(
        old - new > SAME_SHARE and own.sum() >= middle * items.sum() and ((own >= middle * items) | could_be_old).all()
    )
