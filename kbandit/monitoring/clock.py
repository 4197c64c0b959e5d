"""When an experiment's looks come, and what each can see: by the items given out, or by the calendar."""

import copy
import datetime
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import count
from typing import Self

import numpy as np

from ..arrays import Counts, Floats
from ..errors import InputError
from ..notes import Note
from ..observations import Observations
from ..policies.statistics import Decision, Step
from ..solvers.bandit import Bandit
from ..solvers.schedule import whole_items
from ..study.calendar import Timetable
from ..study.log import ExportedDay, KeptDecision
from ..study.model import Study
from ..words import listed, numbered
from .log_rows import Timed, by_batch, has_late_rows, observed
from .phases import is_other_split

_NEARLY_ALL = 0.9  # of the outcomes that a delay lets a look see: short of this, a longer row is taken in whole
_WEEK, _DAYS_IN_A_ROW = 7, 1.5  # a row with this many days' forecast items is not a single day's
_UNLIKELY = 3.3  # standard errors: once in 2,000 days
SAME_SHARE = 0.01
"""Nobody sets a split more finely."""


@dataclass(frozen=True)
class Look:
    """A moment at which the rule is asked."""

    time: int
    """Its day, or the number of the batch that it decides."""
    periods: int
    """How many of the observations' periods it sees."""
    given: Counts | None = None
    """[arm] the items given out since the look before."""
    awaited: int = 0
    """The outcomes that it should see, and that are not in."""
    forecast: int | None = None
    """On a calendar, the items that were forecast for the days that it sees."""
    is_due: bool = True
    """Whether its time has come, and the results that it needs are in."""
    date: datetime.date | None = None
    """Outcomes from this date on are not seen, even those of earlier items."""
    days_late: int = 0
    """The days by which the look is taken after its planned date."""
    resumes: int | None = None
    """The amendment, from 0, whose new plan takes over at this moment."""
    reason: str = ""
    """For a look on an amendment's record: why it decided as it did."""

    @property
    def planned(self) -> int:
        """The time for which the look was planned."""
        return self.time - self.days_late


class Clock(ABC):
    """Holds the log as it was `logged`, the `observations` of it that count, and `notes` about its rows."""

    preposition: str
    _nouns: tuple[str, str]

    def __init__(self, study: Study, rows: Timed) -> None:
        self._study, self._rows = study, rows
        self.is_late, self.is_dated = has_late_rows(study), all(entry.batch is None for _, entry in rows)
        self.left_out = {time for each in study.amendments for time in each.leave_out}
        """The periods that count for no arm."""
        self.logged, self.notes = self._observed(rows)
        earlier = [each for _, entry in rows for each in entry.earlier or ()]
        self._dates = sorted({each.on for each in earlier if each.on})
        self._batches = sorted({each.batch for each in earlier if each.batch is not None})
        self._leave_out(set())

    def _leave_out(self, times: set[int]) -> None:
        self.left_out = self.left_out | times
        self.observations = self.logged.without(self.left_out)
        self._views = {(len(self._dates), len(self._batches)): self.observations}

    def without(self, times: set[int]) -> Self:
        """The same clock, with these periods left out too."""
        other = copy.copy(self)
        other._leave_out(times)
        return other

    def _observed(self, rows: Timed) -> tuple[Observations, list[Note]]:
        return observed(self._study, rows, self.is_late, self.named)

    def as_seen_by(self, look: Look) -> Observations:
        """The observations as they stood at the look, before any unit came back or any late outcome came in."""
        batch = look.time if look.forecast is None and self._batches else None
        place = (
            bisect_left(self._dates, look.date) if look.date else len(self._dates),
            len(self._batches) if batch is None else bisect_left(self._batches, batch),
        )
        if place not in self._views:
            rows = [(time, row.as_of(look.date or batch)) for time, row in self._rows]
            self._views[place] = self._observed(rows)[0].without(self.left_out)
        return self._views[place]

    @abstractmethod
    def first(self) -> Look:
        """The look that sets the first split."""

    @abstractmethod
    def after(self, look: Look, step: Step, bandit: Bandit) -> Look | None:
        """The next look, if there is to be one."""

    @abstractmethod
    def recorded(self, look: Look, step: Step, bandit: Bandit, time: int, days_late: int) -> Look:
        """The look after `look` that an amendment records at this time."""

    @abstractmethod
    def items_by(self, time: int) -> int:
        """The items that are out before this time; on a calendar, as forecast."""

    def is_future(self, time: int) -> bool:
        """Whether this time is after today."""
        return False

    def is_kept(self, look: Look) -> bool:
        """Whether the study keeps this look's decision, as it was acted on."""
        return False

    @abstractmethod
    def now(self, last: Look) -> Look:
        """What a look would see at this moment, when `last` has been taken."""

    def if_missed(self, look: Look, before: Decision, decision: Decision) -> Look | None:
        """The same look taken later, if nobody saw that its decision drops an arm."""
        return None

    def as_acted_on(self, look: Look, decision: Decision) -> Decision:
        """The rule's decision, unless the study keeps another that was acted on."""
        return decision

    @abstractmethod
    def planned_items(self, times: Counts, bandit: Bandit) -> Counts:
        """For the first days or batches that have results."""

    @abstractmethod
    def named(self, times: Iterable[int], verbs: tuple[str, str] = ("", ""), capital: bool = False) -> str:
        """Such as "batches 2 and 3 are", or "Mon 11 Jan is"."""

    @abstractmethod
    def typed(self, time: int) -> str:
        """A period as `amend` takes it."""

    @abstractmethod
    def time_of(self, period: datetime.date | int) -> int:
        """Of a period that the user names."""

    def these(self, number: int) -> str:
        """Such as "that day" or "those days"."""
        return f"those {self._nouns[1]}" if number > 1 else f"that {self._nouns[0]}"

    def spans(self, times: set[int], most: int = 6) -> str:
        """Such as "Mon 11 Jan to Wed 13 Jan and Fri 15 Jan"."""
        firsts, lasts = (sorted(time for time in times if time + step not in times) for step in (-1, 1))
        spans = zip(firsts, lasts, strict=True)
        return listed([" to ".join(self.named([time]) for time in dict.fromkeys(span)) for span in spans], most)


def clock_of(study: Study, today: datetime.date, saved_on: datetime.date | None = None) -> Clock:
    """A study with a calendar is followed by dates, unless its log has rows without one.

    The looks up to `saved_on` have been seen and saved, so none of them was missed.
    """
    timetable = study.schedule.timetable
    if timetable and all(entry.date for entry in study.log):
        return DayClock(study, timetable, timetable.day_of(today), timetable.day_of(saved_on) if saved_on else 0)
    return ItemClock(study)


class ItemClock(Clock):
    """A look before each logged batch, and one after the last.

    Each sees only the outcomes that the plan's delay lets it, so totals that are typed in later never rewrite it.
    """

    preposition, _nouns = "in", ("batch", "batches")

    def __init__(self, study: Study) -> None:
        rows, gaps = by_batch(study.log)
        logged = {time for time, entry in rows if entry.items or entry.total}
        super().__init__(study, [(time, entry) for time, entry in rows if time in logged])
        self.notes += gaps
        self._days = (
            {time: entry.day for time, entry in self._rows if isinstance(entry, ExportedDay) or study.export}
            if self.is_dated
            else {}
        )
        # Units that are later left out, for crossing to another arm, must not move a look that was taken.
        first_seen = [(time, row.as_of(datetime.date.min if self._dates else 0)) for time, row in self._rows]
        self._given = (self._observed(first_seen)[0] if self._dates or self._batches else self.logged).given
        self._passed = np.cumsum([0, *self._given.sum(axis=1)])

    def first(self) -> Look:
        return Look(int(self.observations.times[0]) if len(self.observations) else 1, 0)

    def after(self, look: Look, step: Step, bandit: Bandit) -> Look | None:
        log, passed, seen = self.observations, self._passed, look.periods
        start, end = log.before(look.time), log.before(look.time + 1)
        if start == end:
            return None
        until = int(bandit.world.seen(passed[end]) if passed[end] < bandit.items else passed[end])
        while seen < end and (passed[seen] + passed[seen + 1] <= 2 * until or passed[seen] < _NEARLY_ALL * until):
            seen += 1
        time = int(log.times[end]) if end < len(log) else look.time + 1
        log = self.as_seen_by(Look(time, seen))
        missing = int((log.given[:seen] - log.outcomes.count[:seen])[:, int(bandit.has_known_arm) :].sum())
        awaited = max(min(missing, until - int(passed[seen]) + missing), 0)
        return Look(time, seen, self._given[start:end].sum(axis=0), awaited, date=self._days.get(time))

    def recorded(self, look: Look, step: Step, bandit: Bandit, time: int, days_late: int) -> Look:
        look = replace(look, given=None, resumes=None, reason="")
        while look.time < time and (later := self.after(look, step, bandit)) and later.given is not None:
            look = later if look.given is None else replace(later, given=look.given + later.given)
        return look

    def items_by(self, time: int) -> int:
        return int(self._passed[self.observations.before(time)])

    def now(self, last: Look) -> Look:
        return last

    def typed(self, time: int) -> str:
        return str(time)

    def time_of(self, period: datetime.date | int) -> int:
        if isinstance(period, datetime.date):
            batches = {time for time, row in self._rows if row.date == period.isoformat()}
            if len(batches) != 1:
                raise InputError(f"its log has no one batch of {period.isoformat()}; name the batch by its number")
            return batches.pop()
        if period not in self.observations.times:
            raise InputError(f"its log has no batch {period}")
        return period

    def planned_items(self, times: Counts, bandit: Bandit) -> Counts:
        return np.resize(bandit.sizes, len(times))

    def named(self, times: Iterable[int], verbs: tuple[str, str] = ("", ""), capital: bool = False) -> str:
        return numbered(*("Batch", "Batches") if capital else ("batch", "batches"), list(times), verbs)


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
        unlogged = set(range(min(self.complete, calendar.days))) - set(log.times) - self.left_out
        # A row for each week is dated by its last day, and holds the six before.
        weeks = log.times[self.logged.given.sum(axis=1) > 0] if study.export and study.export.count else []
        self._is_weekly = False
        if len(weeks) and weeks[0] > 0 and (np.diff(weeks[:-1]) % _WEEK == 0).all() and (np.diff(weeks) > 1).all():
            self._is_weekly = self.logged.given.sum() > _DAYS_IN_A_ROW * self.forecast(np.array(weeks)).sum()
            unlogged -= {day - back for day in weeks for back in range(_WEEK)} if self._is_weekly else set()
        self._gaps = {day for day in unlogged if self._has_traffic(day, day + 1)}
        if self._gaps:
            self.notes.append(Note("missing-days", "The results have no rows for {days}.", days=self.spans(self._gaps)))

    def lacking(self) -> list[int]:
        """The days whose outcomes should be in by today, and are not."""
        needed, export = min(self.today - self.delay, self.timetable.calendar.days), self._study.export
        awaited = {day for day, row in self._rows if row.total is None}
        is_in = set(self.observations.times.tolist()) - awaited | self.left_out
        late = [day for day in range(self.complete, needed) if day not in is_in and self._has_traffic(day, day + 1)]
        if self._is_weekly and needed < min(self.complete + _WEEK, self.timetable.calendar.days):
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
        return self._moved(replace(self.on(planned), given=given), day)

    def items_by(self, time: int) -> int:
        return self.timetable.starts[min(max(time, 0), self.timetable.calendar.days)]

    def is_future(self, time: int) -> bool:
        return time > max(self.today, 0)

    def is_kept(self, look: Look) -> bool:
        return bool((kept := self._kept.get(look.planned)) and kept.shares)

    def now(self, last: Look) -> Look:
        look = replace(self.on(self.today), date=None)
        return last if last.periods > look.periods else look

    def on(self, day: int) -> Look:
        """A look on any day. It sees the experiment's days that are outside the delay."""
        needed = min(max(day - self.delay, 0), self.timetable.calendar.days)
        end = min(needed, self.complete)
        is_due = day <= max(self.today, 0) and not self._has_traffic(end, needed)
        forecast, date = self.timetable.starts[end], self.timetable.date(day)
        return Look(day, self.observations.before(end), forecast=forecast, is_due=is_due, date=date)

    def _moved(self, look: Look, day: int) -> Look:
        """The look keeps its forecast, and so its own boundary."""
        if day <= look.time:
            return look
        periods, date = self.observations.before(min(day - self.delay, self.complete)), self.timetable.date(day)
        is_due = look.is_due and day <= self.today
        return replace(look, time=day, periods=periods, is_due=is_due, date=date, days_late=day - look.planned)

    def if_missed(self, look: Look, before: Decision, decision: Decision) -> Look | None:
        dropped = np.flatnonzero(before.active[0] > decision.active[0])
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
