"""The looks of an experiment that is followed by its batches."""

import datetime
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ..arrays import Counts
from ..errors import InputError
from ..policies.statistics import Step
from ..solvers.bandit import Bandit
from ..study.log import ExportedDay
from ..study.model import Study
from ..words import numbered
from .clock import Clock, Look
from .log_rows import by_batch

_NEARLY_ALL = 0.9  # of the outcomes that a delay lets a look see: short of this, a longer row is taken in whole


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
