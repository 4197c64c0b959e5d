"""A plan's dates as an iCalendar file."""

import datetime
from bisect import bisect_right

from ...analysis.result import Result
from ...errors import InputError
from ...monitoring.following import Following
from ...sealing import BLANK_SEAL, sealed
from ...study.calendar import Calendar, Timetable
from ...study.experiment import Experiment
from ...study.file import Document, to_document
from ...study.locked_plan import MADE_FOR, checksum
from ...study.model import Study
from ...study.schedule import schedule_of
from .contents import plan_in


def timetable_in(study: Study) -> Timetable:
    """Raises an InputError if there is none."""
    if timetable := study.schedule.timetable:
        return timetable
    raise InputError("the study has no calendar, so there are no dates to write")


def calendar_file(result: Result, following: Following | None = None) -> bytes:
    """An all-day event for the start and for each look. Imported after an amendment, it updates the earlier events."""
    import icalendar  # slow to import

    study, lead = result.study, plan_in(result, following)
    timetable, title, revision = timetable_in(study), study.title or "Experiment", len(study.amendments)
    dates = [timetable.date(day) for day in timetable.days_of(lead.batch_sizes)]
    standing = _standing(study, dates)
    for plan in reversed(_earlier_plans(study)):  # a look that is gone is cancelled on its last date
        dates += _dates_of(plan)[len(dates) :]
    # Stamps count whole seconds, and each revision's must be later than the one before.
    stamp, mark = datetime.datetime.now(datetime.UTC) + datetime.timedelta(seconds=revision), _mark(study)
    calendar = icalendar.Calendar(prodid="-//kbandit//kbandit//EN", version="2.0")
    for place, date in enumerate(dates):
        event = icalendar.Event()
        event.add("uid", f"{mark}-{place}@kbandit")
        event.add("sequence", revision)
        event.add("dtstamp", stamp)
        event.add("dtstart", date)
        event.add("dtend", date + datetime.timedelta(1))
        event.add("status", "CONFIRMED" if place < standing else "CANCELLED")
        if place < standing:
            event.add("summary", f"{title}: {f'look {place} of {standing - 1}' if place else 'start'}")
            advice = " Load the latest results into kbandit for the day's advice." * bool(place)
            event.add("description", lead.instructions + advice)
        else:
            event.add("summary", f"{title}: look {place}, cancelled")
            event.add("description", "The plan was amended, and no longer has this look.")
        calendar.add_component(event)
    # The seal is a property of the last event, added by hand because folding its line would cut it in two.
    body, keyword, end = calendar.to_ical().rpartition(b"END:VEVENT")
    return sealed(body + b"X-SEAL:" + BLANK_SEAL + b"\r\n" + keyword + end)


def _earlier_plans(study: Study) -> list[Document]:
    return [each.replaced for each in study.amendments if each.replaced]


def _mark(study: Study) -> str:
    """Of the seed and all that the first plan was made for. Locking, amending and a new title leave it as it is."""
    plans = [*_earlier_plans(study), *([dict(study.plan)] if study.plan else [])]
    first = plans[0] if plans else to_document(study) | {"seed": study.analysis.seed}
    return checksum({key: first.get(key) for key in ("seed", *MADE_FOR)})


def _dates_of(plan: Document) -> list[datetime.date]:
    """The start and the looks of a [plan] table."""
    if not plan.get("calendar"):
        return []
    experiment, calendar = Experiment.model_validate(plan["experiment"]), Calendar.model_validate(plan["calendar"])
    timetable = schedule_of(experiment, calendar, (plan.get("guardrails") or {}).get("least_days", 0)).timetable
    assert timetable
    return [timetable.date(day) for day in timetable.days_of(tuple(plan["rule"]["bandit"]["sizes"]))]


def _standing(study: Study, dates: list[datetime.date]) -> int:
    """How many of the plan's events still hold. No look follows the withdrawal that leaves one arm."""
    if len(study.arms) - len(study.withdrawn) > 1:
        return len(dates)
    return max(bisect_right(dates, max(each.date for each in study.amendments if each.withdrawn)), 1)
