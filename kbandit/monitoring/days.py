"""An experiment on a calendar: its log as days, and the policy's decisions on the planned dates.

The dates stay whatever the traffic. So the policy's clock is the forecast, and its statistics are the real ones.
"""

import datetime
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from ..errors import InputError
from ..policies.base import Policy
from ..policies.statistics import Statistics, Step
from ..solvers.schedule import whole_items
from ..study.calendar import Timetable
from ..study.model import Study
from ..study.units import Units
from ..words import listed
from .batches import Outcomes, batches_of
from .history import Dates, History, coin_key, receiving


@dataclass(frozen=True)
class Days:
    """What the log holds for each day of the calendar, from 0."""

    outcomes: dict[int, Outcomes]
    complete: int
    """The days before this are in. Those after the last row, or from one whose totals are awaited, are not."""


def is_dated(study: Study) -> bool:
    """Whether the experiment is followed by dates, and not by the numbers of its batches."""
    return study.calendar is not None and all(entry.date for entry in study.log)


def date_in(text: str) -> datetime.date:
    """A log's date."""
    try:
        return datetime.date.fromisoformat(text)
    except ValueError:
        raise InputError(f"the log's date {text!r} is not written like 2027-01-31") from None


def days_of(study: Study, timetable: Timetable, today: int) -> tuple[Days, list[str]]:
    """The log's rows by day, and warnings about days that are missing or cannot count."""
    calendar, rows, outside = timetable.calendar, defaultdict(list), set()
    for entry in study.log:
        day = timetable.day_of(date_in(entry.date or ""))
        if 0 <= day < min(calendar.days, today + 1):
            rows[day].append(entry.model_copy(update={"batch": day, "part": None}))
        elif not calendar.days <= day <= min(calendar.days + calendar.rollout_days - 1, today):
            outside.add(day)
    batches, warnings = batches_of(study, [entry for day in rows.values() for entry in day], timetable.text)
    outcomes, first = {batch.number: batch.whole for batch in batches}, int(study.arms[0].is_known)
    unlogged = {day for day, entries in rows.items() if any(entry.total is None for entry in entries)}
    awaited = [
        day for day in unlogged & outcomes.keys() if (outcomes[day].observed < outcomes[day].items)[first:].any()
    ]
    complete = min([max(outcomes, default=-1) + 1, *awaited])
    if outside:
        warnings.append(
            f"These days are outside the calendar or after today, and are left out: {spans_text(timetable, outside)}."
        )
    if missing := {day for day in range(complete) if day not in outcomes and _has_traffic(timetable, day, day + 1)}:
        warnings.append(f"The results have no rows for {spans_text(timetable, missing)}.")
    return Days(outcomes, complete), warnings


def _has_traffic(timetable: Timetable, first: int, end: int) -> bool:
    return timetable.starts[min(max(end, 0), timetable.calendar.days)] > timetable.starts[first]


def spans_text(timetable: Timetable, days: set[int]) -> str:
    """Such as "Mon 11 Jan to Wed 13 Jan and Fri 15 Jan"."""
    firsts, lasts = (sorted(day for day in days if day + step not in days) for step in (-1, 1))
    return listed([" to ".join(map(timetable.text, dict.fromkeys(span))) for span in zip(firsts, lasts, strict=True)])


def follow_days(study: Study, policy: Policy, days: Days, today: int) -> History:
    """Every decision up to today for which the log has the days that it needs. Each day is a stratum of its own."""
    units, known, day = Units.of(study), policy.start(), 0
    timetable, delay = units.timetable, study.calendar.delay_days if study.calendar else 0
    assert timetable
    steps: list[Step] = []
    dates: list[int] = []
    daily, acted = [known], {timetable.day_of(each.date): each for each in study.decisions}

    def through(known: Statistics, end: int) -> Statistics:
        for past in range(len(daily) - 1, min(end, timetable.calendar.days, days.complete)):
            if past in days.outcomes:
                known = receiving(known, timetable.text(past), days.outcomes[past], units)
            pace = (known.seen.sum() + known.unneeded) * policy.bandit.items / max(timetable.starts[past + 1], 1)
            daily.append(known := replace(known, pace=float(pace) or 1.0))
        return known

    following: int | None = 0
    while following is not None and following <= max(today, 0):
        if following and _has_traffic(timetable, min(days.complete, timetable.calendar.days), following - delay):
            break
        if steps and (last := steps[-1].decision):
            items = timetable.starts[following] - timetable.starts[day]
            known = known.after(last, whole_items(last.shares, items, 0.5))
        day, known = following, through(known, following - delay)
        decision = policy.decide(known, coin_key(study.coin_seed, len(steps)))
        if kept := acted.get(day):
            items = timetable.starts[timetable.day_of(kept.until)] if kept.until else policy.bandit.items
            active = np.array([[index not in kept.dropped for index in range(len(kept.shares))]], float)
            size = np.array([items - timetable.starts[day]])
            decision = replace(decision, items=size, shares=np.array([kept.shares]), active=active)
        steps.append(Step(known, decision))
        dates.append(day)
        following = timetable.change_after(timetable.starts[day] + int(decision.items[0]))
        if decision.is_final[0]:  # only a holdback is still to end
            following = timetable.calendar.days if timetable.rollout and decision.shares.max() < 1 else None
    latest = through(known, today - delay)
    return History(study, policy, tuple(steps), dates=Dates(tuple(dates), following, today, tuple(daily), latest))
