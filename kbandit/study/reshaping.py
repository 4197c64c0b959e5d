"""Edits that change a study's shape: its arms, its outcome or its timing. Each alters the document it is given."""

import datetime
from itertools import count

from ..words import rounded
from .file import Document
from .model import Study

USUAL_DAYS = 28
PER_ARM_KEYS = ("a", "assumed_variances")


def _per_arm_lists(document: Document) -> list[list[float]]:
    found = (strategy.get(key) for strategy in document.get("strategies", []) for key in PER_ARM_KEYS)
    return [values for values in found if isinstance(values, list) and len(values) == len(document["arms"])]


def unused_name(stem: str, tables: list[Document], first: int = 1) -> str:
    taken = [table.get("name") for table in tables]
    return next(name for number in count(first) if (name := f"{stem} {number}") not in taken)


def add_arm(document: Document) -> None:
    arms = document["arms"]
    for values in _per_arm_lists(document):
        values.append(values[-1])
    arms.append({**arms[-1], "name": unused_name("arm", arms, len(arms) + 1)})


def remove_arm(document: Document, index: int) -> None:
    for values in _per_arm_lists(document):
        del values[index]
    del document["arms"][index]


def set_outcome(document: Document, outcome: str) -> None:
    """Fills in what the new kind of outcome needs, so that the study stays valid."""
    experiment = document["experiment"]
    experiment["outcome"] = outcome
    baseline = experiment.get("baseline")
    rate = baseline if isinstance(baseline, float) and 0 < baseline < 1 else None
    if outcome == "binary" and rate is None:
        experiment["baseline"] = 0.05
        for key in ("largest_difference", "worthwhile"):
            experiment.pop(key, None)
    for arm in document["arms"]:
        if outcome == "binary":
            arm.pop("variance", None)
        else:
            arm.setdefault("variance", rounded(rate * (1 - rate), 6) if rate else 1.0)


def next_monday() -> datetime.date:
    today = datetime.date.today()
    return today + datetime.timedelta(7 - today.weekday())


def to_calendar(document: Document, study: Study) -> None:
    """Give the study a calendar with about as many items, batches and roll-out as it has now."""
    experiment, traffic = document["experiment"], max(round(study.items / USUAL_DAYS), 1)
    for key in ("items", "rollout_items", "delay", "smallest_batch", "batch_unit", "weeks"):
        experiment.pop(key, None)
    experiment["batches"] = len(study.sizes)
    document["calendar"] = {"start": next_monday().isoformat(), "days": USUAL_DAYS, "traffic": traffic}
    if study.rollout:
        document["calendar"]["rollout_days"] = round(study.rollout / traffic)


def to_items(document: Document, study: Study) -> None:
    """Replace the calendar by the number of items that it held."""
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
    """Give the traffic as seven numbers in place of one, or as their mean in place of seven."""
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
