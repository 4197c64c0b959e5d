"""When an experiment's looks come, and what each can see."""

import copy
import datetime
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from ..arrays import Counts
from ..notes import Note
from ..observations import Observations
from ..policies.statistics import Decision, Step
from ..solvers.bandit import Bandit
from ..study.model import Study
from ..words import listed
from .log_rows import Timed, has_late_rows, observed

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
