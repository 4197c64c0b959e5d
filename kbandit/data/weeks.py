"""Exports with a row for each week."""

import datetime
import re
from dataclasses import replace

import numpy as np

from ..arrays import Counts, Floats
from ..notes import Note
from ..observations import Observations
from ..study.calendar import WEEK, Timetable
from ..words import ordinal_text

_SAYS_WEEK = re.compile(r"week(?!day)|woche|semaine|semana", re.IGNORECASE)
_SAYS_END = re.compile(r"end|last", re.IGNORECASE)
_DAYS_WORTH = 2.5  # of the forecast for one day: a row with more items, and six days from any other, holds a week
_STORED_DAYS_WORTH = 1.5  # the same for a log, whose last week may be cut short


def dated_by_last_day(
    rows: Observations, column: str, timetable: Timetable, today: datetime.date
) -> tuple[Observations, list[Note]]:
    """Weekly rows move to their weeks' last days, so that no look sees a week before it is over."""
    days, week = rows.times - timetable.calendar.start.toordinal(), np.diff(timetable.starts[: WEEK + 1])
    is_large = rows.given.sum(axis=1).max() > _DAYS_WORTH * week.max() and (
        len(rows) > 1 or rows.times[0] + WEEK <= today.toordinal()
    )
    # A first week that began before the test may be dated by the test's first day.
    is_spaced = not (np.diff(days[int(days[0] == 0 and len(days) > 2) :]) % WEEK).any()
    if not (is_spaced and np.count_nonzero(week) > 1 and (is_large or _SAYS_WEEK.search(column))):
        return rows, []
    is_by_end = _SAYS_END.search(column) or (days[0] > 0 and days[0] % WEEK == WEEK - 1)
    ends = (
        rows.times if is_by_end else np.minimum(rows.times + WEEK, np.append(rows.times[1:], rows.times[-1] + WEEK)) - 1
    )
    last_day = timetable.calendar.start.toordinal() + timetable.calendar.days - 1
    ends = np.where((ends > last_day) & (ends - WEEK < last_day) & (not timetable.rollout), last_day, ends)
    text = "The rows are weeks. Each counts from its last day, the first from {day}; an unfinished week is left out."
    note = Note("weeks", text, day=ordinal_text(int(ends[0])))
    return replace(rows, times=ends)[ends < today.toordinal()], [note]


def are_weeks(days: Counts, items: float, forecast: Floats) -> bool:
    """Whether a log's rows, on these days of the test, are weeks dated by their last days. A study does not store that.

    `items` are those of all the rows, and `forecast` is for each of the days alone.
    """
    is_spaced = len(days) and days[0] > 0 and (np.diff(days[:-1]) % WEEK == 0).all() and (np.diff(days) > 1).all()
    return bool(is_spaced and items > _STORED_DAYS_WORTH * forecast.sum())
