"""A plan's dates as an iCalendar file."""

import datetime
import zlib

from ..analysis.result import Result
from ..errors import InputError


def calendar_file(result: Result) -> bytes:
    """An all-day event for the start and for each change of the leading plan."""
    import icalendar  # slow to import

    timetable, lead = result.units.timetable, result.lead
    if timetable is None:
        raise InputError("has no calendar, so there are no dates to write")
    title, days = result.study.title or "Experiment", timetable.days_of(lead.batch_sizes)
    # The same plan gives the same identifiers, so that importing it twice doubles no event.
    mark = zlib.crc32(f"{title}{timetable.calendar.start}".encode())
    calendar = icalendar.Calendar(prodid="-//kbandit//kbandit//EN", version="2.0")
    for place, day in enumerate(days):
        event = icalendar.Event()
        event.add("uid", f"{mark:08x}-{place}@kbandit")
        event.add("dtstamp", datetime.datetime.combine(timetable.calendar.start, datetime.time(), datetime.UTC))
        event.add("dtstart", timetable.date(day))
        event.add("dtend", timetable.date(day + 1))
        event.add("summary", f"{title}: {f'look {place} of {len(days) - 1}' if place else 'start'}")
        event.add(
            "description",
            lead.instructions + " Load the latest results into kbandit for the day's advice." * bool(place),
        )
        calendar.add_component(event)
    return calendar.to_ical()
