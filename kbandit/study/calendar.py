"""The [calendar] table of a study, and the items that its days hold."""

import datetime
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from ..errors import InputError
from ..words import WEEKDAYS, day_text
from . import limits
from .fields import BY_SHAPE, MANY, ONE, Date, Flag, Real, Section, Text, Whole

WEEK = len(WEEKDAYS)


def _weekday(value: Any) -> Any:
    """Any usual spelling of an English weekday, such as Mon or Monday."""
    names = [
        day for day in WEEKDAYS if isinstance(value, str) and len(value) > 1 and day.lower().startswith(value.lower())
    ]
    return names[0][:3].lower() if names else value


Weekday = Annotated[Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"], BeforeValidator(_weekday)]
Daily = Annotated[Real, Field(ge=0, le=limits.ITEMS)]
Week = Annotated[tuple[Daily, ...], Field(min_length=7, max_length=7)]


class Calendar(Section):
    """An experiment in days. The start is day 0, and a change takes effect as its day starts."""

    start: Date = Field(title="Start", description="The experiment's first day")
    days: Whole = Field(ge=1, le=limits.DAYS, title="Length in days", description="How long the experiment may run")
    traffic: Annotated[Annotated[Daily, ONE] | Annotated[Week, MANY], BY_SHAPE] | None = Field(
        None, title="Items a day", description="One number, or seven from Monday to Sunday"
    )
    change_on: Annotated[tuple[Weekday, ...], Field(min_length=1)] | None = Field(
        None, title="Change on", description="The weekdays on which the split can change. Empty is any day"
    )
    changes: Annotated[tuple[Date, ...], Field(max_length=limits.DAYS)] | None = Field(
        None, title="Change dates", description="The very dates on which the split can change, if they are fixed"
    )
    window_days: Annotated[Whole, Field(ge=0, le=limits.DAYS)] | None = Field(
        None,
        title="Outcomes count for (days)",
        description="A unit's outcomes count until the end of this many days after its first. Empty is for ever",
    )
    delay_days: Whole = Field(
        0, ge=0, le=limits.DAYS, title="Delay in days", description="How many days a day's outcomes take to come in"
    )
    rollout_days: Whole = Field(
        0,
        ge=0,
        le=limits.DAYS,
        title="Winner kept for (days)",
        description="How long the winner is used after the experiment's end. Its loss counts too",
    )
    by_exposure: Flag = Field(
        False,
        title="Outcomes are dated by exposure",
        description="Each exported row of counts holds its own items' outcomes, and no late ones of earlier days. "
        "Plans with uneven splits need that",
    )
    time_zone: Text | None = Field(
        None,
        title="Time zone",
        description="Such as Europe/Berlin. Moments that an export writes with a zone or an offset fall on its days",
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.window_days or 0) > self.delay_days:
            if "delay_days" in self.model_fields_set:
                reason = f"cannot be less than the window of {self.window_days} days; remove it"
                raise InputError(reason, ("delay_days",))
            self.__dict__["delay_days"] = self.window_days  # a default, so it is not written to the file
        if self.changes is not None and self.change_on:
            raise InputError("is not needed when the dates are listed in changes; remove one of them", ("change_on",))
        for before, date in pairwise([self.start, *(self.changes or ())]):
            if not before < date <= (end := self.start + datetime.timedelta(self.days)):
                span = f"after {self.start.isoformat()} and by {end.isoformat()}"
                raise InputError(f"must be in order, {span}, but has {date.isoformat()}", ("changes",))
        return self

    @property
    def on_any_day(self) -> Self:
        """The same calendar, with no limit on the days of changes."""
        return self.model_copy(update={"change_on": None, "changes": None})


@dataclass(frozen=True)
class Timetable:
    """A calendar worked out. Days are counted from 0, and items by the forecast."""

    calendar: Calendar
    starts: tuple[int, ...]
    """The items given out before each day, up to the day after the last."""
    rollout: int
    change_days: tuple[int, ...]
    """When the split may change. Of days with no traffic between them only the last is kept, as it sees most."""

    @property
    def items(self) -> int:
        return self.starts[-1]

    def date(self, day: int) -> datetime.date:
        return self.calendar.start + datetime.timedelta(day)

    def day_of(self, date: datetime.date) -> int:
        return (date - self.calendar.start).days

    def text(self, day: int) -> str:
        """Such as "Mon 11 Jan", with the year if that is not the start's."""
        return day_text(date := self.date(day), with_year=date.year != self.calendar.start.year)

    def seen(self, day: int) -> int:
        """The items whose outcomes a change on this day sees."""
        return self.starts[min(max(day - self.calendar.delay_days, 0), self.calendar.days)]

    def change_after(self, items: int) -> int | None:
        """The first day on which the split may change once so many items are out. None if no such day is left."""
        place = bisect_left(self.change_days, items, key=self.starts.__getitem__)
        return self.change_days[place] if place < len(self.change_days) else None

    def days_of(self, sizes: tuple[int, ...]) -> list[int]:
        """The day on which each batch starts. A rule that updates by itself needs no day that is allowed."""

        def day_after(end: int) -> int:
            allowed, day = self.change_after(end) or self.calendar.days, bisect_right(self.starts, end) - 1
            return day if self.starts[day] == end < self.starts[allowed] else allowed

        return [0, *map(day_after, accumulate(sizes[:-1]))]


@lru_cache(maxsize=16)
def timetable_of(calendar: Calendar, items: int | None, rollout_items: int, least_days: int = 0) -> Timetable:
    """`items` stands in for a missing traffic. Errors have their keys in the whole study."""
    days, first, traffic = calendar.days, calendar.start.weekday(), calendar.traffic
    if traffic is None and items is None:
        raise InputError("is missing; give the items a day, as one number or seven", ("calendar", "traffic"))
    week = traffic if isinstance(traffic, tuple) else ((items or 0) / days if traffic is None else traffic,) * WEEK
    daily = (week[(first + day) % WEEK] for day in range(days + calendar.rollout_days))
    starts = [round(total) for total in accumulate(daily, initial=0.0)]
    if not 1 <= starts[days] <= starts[-1] <= limits.ITEMS:
        raise InputError(f"must come to between 1 and {limits.ITEMS:,} items in all", ("calendar", "traffic"))
    if items not in (None, starts[days]):
        raise InputError(f"is not the {starts[days]:,} that the calendar holds; remove it", ("experiment", "items"))
    rollout, weekdays = starts[-1] - starts[days] + rollout_items, [day[:3].lower() for day in WEEKDAYS]
    allowed = [
        day
        for day in range(max(calendar.delay_days + 1, least_days), days + 1)
        if weekdays[(first + day) % WEEK] in (calendar.change_on or weekdays) and starts[day - calendar.delay_days]
    ]
    if calendar.changes is not None:
        allowed = [(date - calendar.start).days for date in calendar.changes]
    kept = {starts[day]: day for day in allowed if 0 < starts[day] < starts[days] + rollout}
    if calendar.changes and (idle := [day for day in allowed if day not in kept.values()]):
        date = (calendar.start + datetime.timedelta(idle[0])).isoformat()
        raise InputError(f"has {date}, but a batch that starts or ends then has no items", ("calendar", "changes"))
    return Timetable(calendar, tuple(starts[: days + 1]), rollout, tuple(kept.values()))
