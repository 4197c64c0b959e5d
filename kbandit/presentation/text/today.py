"""What each test needs today, in a line."""

import datetime
from collections import Counter
from collections.abc import Sequence

from ...monitoring.advice import Advice
from ...monitoring.today import Standing, State
from ...words import counted, day_text, listed
from .advice import shares_text

LABELS: dict[State, str] = {
    "change": "Change",
    "held": "Held",
    "stale": "Stale",
    "unreadable": "Unreadable",
    "running": "Running",
    "planned": "Planned",
    "done": "Done",
}
"""The most urgent first."""
_COUNTED: dict[State, str] = {"change": "to change", "held": "held", "stale": "stale", "unreadable": "unreadable"}


def by_urgency(standings: Sequence[Standing]) -> list[Standing]:
    """What can be done at once comes first, and then the tests with the nearest look."""
    order = list(LABELS)
    return sorted(standings, key=lambda each: (order.index(each.state), each.next_date or datetime.date.max))


def summary_text(standings: Sequence[Standing], today: datetime.date) -> str:
    """Such as "Mon 18 Jan, 6 tests: 1 to change and 2 stale."."""
    states = Counter(each.state for each in standings)
    needs = listed([f"{states[state]} {words}" for state, words in _COUNTED.items() if states[state]])
    return f"{day_text(today)}, {counted(len(standings), 'test')}: {needs or 'nothing to change'}."


def need_text(standing: Standing) -> str:
    """What to do. For a fault or a lone hold it is a Note, whose options the window can word as its own."""
    if not (advice := standing.advice):
        return standing.fault
    history, dates = advice.history, advice.history.dates
    if standing.state == "held":
        return advice.holds[0]
    if standing.state == "stale":
        return _lack_text(standing, advice) + f" Give {shares_text(advice)}." * standing.needs_change
    if standing.state == "done":
        return "No winner." if history.winner is None else f"“{history.study.arms[history.winner].name}” won."
    if not dates:
        if history.looks[-1].awaited or advice.finished:
            return "Log the totals that are awaited."
        items = history.units.item.counted(sum(advice.next.values()))
        return f"Give out batch {advice.batch}, {items}: {shares_text(advice)}."
    if standing.state == "change":
        return f"Give {shares_text(advice)}."
    return f"{'Start with' if dates.today <= 0 else 'No change:'} {shares_text(advice)}."


def _lack_text(standing: Standing, advice: Advice) -> str:
    dates, export = advice.history.dates, advice.history.study.export
    assert dates
    if not len(dates.logged):
        return "There are no results yet."
    source, last = "The export" if export and export.file else "The log", int(dates.logged.times[-1])
    days = {dates.timetable.day_of(date) for date in standing.lacking}
    if min(days) > last or (min(days) >= dates.complete and advice.files and last < dates.today - 1):
        return f"{source} ends on {dates.timetable.text(last)}."
    return f"{source} lacks the outcomes of {dates.spans(days, 3)}."


def when_text(standing: Standing) -> str:
    """The next look, or the last. Empty without a calendar."""
    if not (standing.advice and (dates := standing.advice.history.dates)):
        return ""
    history, timetable, days = standing.advice.history, dates.timetable, dates.timetable.calendar.days

    def on(day: int) -> str:
        date = timetable.date(day)
        return "today" if day == dates.today else day_text(date, date.year != timetable.date(dates.today).year)

    if dates.today < 0:
        return f"starts {on(0)}"
    if history.upcoming is not None:
        return f"{'next look' if history.upcoming > dates.today else 'look was due'} {on(history.upcoming)}"
    if history.deciding:
        return f"decided {on(history.times[history.deciding])}"
    return f"{'ends' if dates.today < days else 'ended'} {on(days - 1)}"
