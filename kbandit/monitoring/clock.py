"""When an experiment's looks come, and what each can see: by the items given out, or by the calendar."""

import datetime
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Counts
from ..notes import Note
from ..observations import Observations
from ..policies.statistics import Decision, Step
from ..solvers.bandit import Bandit
from ..solvers.schedule import whole_items
from ..study.calendar import Timetable
from ..study.model import Study
from ..words import listed, numbered
from .log_rows import by_batch, date_of, observed

_NEARLY_ALL = 0.9  # of the outcomes that a delay lets a look see: short of this, a longer row is taken in whole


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


class Clock(ABC):
    """Holds the log as observations, with `notes` about its rows."""

    observations: Observations
    notes: list[Note]
    preposition: str

    @abstractmethod
    def first(self) -> Look:
        """The look that sets the first split."""

    @abstractmethod
    def after(self, look: Look, step: Step, bandit: Bandit) -> Look | None:
        """The next look, if there is to be one."""

    @abstractmethod
    def now(self, last: Look) -> Look:
        """What a look would see at this moment, when `last` has been taken."""

    def as_acted_on(self, look: Look, decision: Decision) -> Decision:
        """The rule's decision, unless the study keeps another that was acted on."""
        return decision

    @abstractmethod
    def planned_items(self, times: Counts, bandit: Bandit) -> Counts:
        """For the first days or batches that have results."""

    @abstractmethod
    def named(self, times: Iterable[int], verbs: tuple[str, str] = ("", ""), capital: bool = False) -> str:
        """Such as "batches 2 and 3 are", or "Mon 11 Jan is"."""


def clock_of(study: Study, today: datetime.date) -> Clock:
    """A study with a calendar is followed by dates, unless its log has rows without one."""
    timetable = study.schedule.timetable
    if timetable and all(entry.date for entry in study.log):
        return DayClock(study, timetable, timetable.day_of(today))
    return ItemClock(study)


class ItemClock(Clock):
    """A look before each logged batch, and one after the last.

    Each sees only the outcomes that the plan's delay lets it, so totals that are typed in later never rewrite it.
    """

    preposition = "in"

    def __init__(self, study: Study) -> None:
        rows, gaps = by_batch(study.log)
        self.observations, odd = observed(study, rows, self.named)
        self.notes = odd + gaps
        self._passed = np.cumsum([0, *self.observations.given.sum(axis=1)])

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
        missing = int((log.given[:seen] - log.outcomes.count[:seen])[:, int(bandit.has_known_arm) :].sum())
        awaited = max(min(missing, until - int(passed[seen]) + missing), 0)
        time = int(log.times[end]) if end < len(log) else look.time + 1
        return Look(time, seen, log.given[start:end].sum(axis=0), awaited)

    def now(self, last: Look) -> Look:
        return last

    def planned_items(self, times: Counts, bandit: Bandit) -> Counts:
        return np.resize(bandit.sizes, len(times))

    def named(self, times: Iterable[int], verbs: tuple[str, str] = ("", ""), capital: bool = False) -> str:
        return numbered(*("Batch", "Batches") if capital else ("batch", "batches"), list(times), verbs)


class DayClock(Clock):
    """The dates stay whatever the traffic. So the rule keeps time by the forecast, and sees the real outcomes."""

    preposition = "on"

    def __init__(self, study: Study, timetable: Timetable, today: int) -> None:
        self.timetable, self.today, calendar = timetable, today, timetable.calendar
        self.delay, self._kept = calendar.delay_days, {timetable.day_of(each.date): each for each in study.decisions}
        dated = [(timetable.day_of(date_of(entry)), entry) for entry in study.log]
        rows = [(day, entry.model_copy(update={"part": None}) if entry.part else entry) for day, entry in dated]
        rows = [(day, entry) for day, entry in rows if 0 <= day < min(calendar.days, today + 1)]
        parts, self.notes = observed(study, rows, self.named)
        self.observations = log = parts.whole()
        lacks_outcomes = (log.outcomes.count < log.given)[:, int(study.arms[0].is_known) :].any(axis=1)
        awaited = {day for day, entry in rows if entry.total is None} & set(log.times[lacks_outcomes].tolist())
        self.complete: int = min([int(log.times.max(initial=-1)) + 1, *awaited])
        """The days before this are in. Those after the last row, or from one whose totals are awaited, are not."""
        last = min(calendar.days + calendar.rollout_days - 1, today)
        if outside := {day for day, _ in dated if not 0 <= day <= last}:
            text = "These days are outside the calendar or after today, and are left out: {days}."
            self.notes.append(Note("days-outside", text, days=self.spans(outside)))
        if missing := {day for day in set(range(self.complete)) - set(log.times) if self._has_traffic(day, day + 1)}:
            self.notes.append(Note("missing-days", "The results have no rows for {days}.", days=self.spans(missing)))

    def first(self) -> Look:
        return self.on(0)

    def after(self, look: Look, step: Step, bandit: Bandit) -> Look | None:
        timetable, decision = self.timetable, step.decision
        assert decision
        day = timetable.change_after(timetable.starts[look.time] + int(decision.items[0]))
        if decision.is_final[0]:  # only a holdback is still to end
            day = timetable.calendar.days if timetable.rollout and decision.shares.max() < 1 else None
        if day is None:
            return None
        return self.on(day, whole_items(decision.shares[0], timetable.starts[day] - timetable.starts[look.time], 0.5))

    def now(self, last: Look) -> Look:
        return self.on(self.today)

    def on(self, day: int, given: Counts | None = None) -> Look:
        """A look on any day."""
        needed = min(max(day - self.delay, 0), self.timetable.calendar.days)
        end, is_in = min(needed, self.complete), not self._has_traffic(self.complete, needed)
        is_due = is_in and day <= max(self.today, 0)
        return Look(day, self.observations.before(end), given, forecast=self.timetable.starts[end], is_due=is_due)

    def as_acted_on(self, look: Look, decision: Decision) -> Decision:
        if not (kept := self._kept.get(look.time)):
            return decision
        timetable = self.timetable
        end = timetable.starts[timetable.day_of(kept.until)] if kept.until else timetable.items + timetable.rollout
        active = np.array([[arm not in kept.dropped for arm in range(len(kept.shares))]], float)
        items = np.array([end - timetable.starts[look.time]])
        return replace(decision, items=items, shares=np.array([kept.shares]), active=active)

    def planned_items(self, times: Counts, bandit: Bandit) -> Counts:
        return np.diff(self.timetable.starts)[times]

    def named(self, times: Iterable[int], verbs: tuple[str, str] = ("", ""), capital: bool = False) -> str:
        return numbered("", "", [self.timetable.text(int(day)) for day in times], verbs)

    def spans(self, days: set[int]) -> str:
        """Such as "Mon 11 Jan to Wed 13 Jan and Fri 15 Jan"."""
        firsts, lasts = (sorted(day for day in days if day + step not in days) for step in (-1, 1))
        spans = zip(firsts, lasts, strict=True)
        return listed([" to ".join(map(self.timetable.text, dict.fromkeys(span))) for span in spans])

    def _has_traffic(self, first: int, end: int) -> bool:
        return self.timetable.starts[end] > self.timetable.starts[first]
