"""A plan's dates as an iCalendar file."""

import datetime
import zlib

from ...analysis.result import Result
from ...errors import InputError
from ...monitoring.following import Following
from ...sealing import BLANK_SEAL, sealed
from ...study.calendar import Timetable
from ...study.model import Study
from .contents import plan_in


def timetable_in(study: Study) -> Timetable:
    """Raises an InputError if there is none."""
    if timetable := study.schedule.timetable:
        return timetable
    raise InputError("the study has no calendar, so there are no dates to write")


def calendar_file(result: Result, following: Following | None = None) -> bytes:
    """An all-day event for the start and for each change of the plan."""
    import icalendar  # slow to import

    timetable, lead = timetable_in(result.study), plan_in(result, following)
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
    # The seal is a property of the last event, added by hand because folding its line would cut it in two.
    body, keyword, end = calendar.to_ical().rpartition(b"END:VEVENT")
    return sealed(body + b"X-SEAL:" + BLANK_SEAL + b"\r\n" + keyword + end)
