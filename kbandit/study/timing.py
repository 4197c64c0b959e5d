"""Moving a study between a count of items and a calendar. Each function alters the document that it is given."""

import datetime

from .file import Document
from .model import Study

USUAL_DAYS = 28


def next_monday() -> datetime.date:
    today = datetime.date.today()
    return today + datetime.timedelta(7 - today.weekday())


def to_calendar(document: Document, study: Study) -> None:
    """About as many items, batches and roll-out as the study has."""
    experiment, traffic = document["experiment"], max(round(study.items / USUAL_DAYS), 1)
    for key in ("items", "rollout_items", "delay", "smallest_batch", "batch_unit", "weeks"):
        experiment.pop(key, None)
    experiment["batches"] = len(study.sizes)
    document["calendar"] = {"start": next_monday().isoformat(), "days": USUAL_DAYS, "traffic": traffic}
    if study.rollout:
        document["calendar"]["rollout_days"] = round(study.rollout / traffic)


def to_items(document: Document, study: Study) -> None:
    """The items that the calendar held."""
    del document["calendar"]
    document.get("guardrails", {}).pop("least_days", None)
    document["experiment"] |= {"items": study.items, "batches": len(study.sizes)}
    if study.rollout:
        document["experiment"]["rollout_items"] = study.rollout


def set_changes(document: Document, study: Study, key: str | None) -> None:
    """Allow changes on any day, on weekdays (`change_on`) or on listed dates (`changes`), starting from weekly."""
    calendar, experiment, timetable = document["calendar"], document["experiment"], study.schedule.timetable
    assert timetable
    calendar.pop("change_on", None)
    calendar.pop("changes", None)
    if key == "changes":
        weekly = range(7, timetable.calendar.days, 7)
        calendar[key] = [timetable.date(day).isoformat() for day in weekly]
        experiment.pop("batches", None)
        return
    experiment.setdefault("batches", len(study.sizes))
    if key:
        calendar[key] = ["mon"]


def set_weekly_traffic(document: Document, study: Study, is_weekly: bool) -> None:
    """Seven numbers in place of one, or their mean in place of seven."""
    assert study.calendar
    traffic = study.calendar.traffic or study.items / study.calendar.days
    daily = round(sum(traffic) / 7) if isinstance(traffic, tuple) else traffic
    document["calendar"]["traffic"] = [daily] * 7 if is_weekly else daily
    document["experiment"].pop("items", None)


def keep_timing(document: Document, old: Document) -> None:
    """Give a study from data the items, batches, calendar and roll-out of another."""
    timing = ("items", "batches", "rollout_items")
    document["experiment"] |= {key: old["experiment"][key] for key in timing if key in old["experiment"]}
    if "calendar" in old:
        document["calendar"] = old["calendar"]
