"""When an experiment's items go out: its batches, from the [experiment] table or from a calendar."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ..errors import InputError
from ..solvers.schedule import DatedSizing, Sizing
from ..words import counted
from . import limits
from .calendar import Calendar, Timetable, timetable_of
from .experiment import Experiment, split_evenly


@dataclass(frozen=True)
class Schedule:
    """The batches of a study. A roll-out is part of the last one."""

    items: int
    """In the experiment itself, without the roll-out."""
    sizes: tuple[int, ...]
    """Of the batches as the study gives them, before any strategy chooses its own."""
    sizing: Sizing
    """The sizes that a strategy may choose from."""
    is_listed: bool
    """Whether the user has fixed the sizes or dates, and not only their number."""
    timetable: Timetable | None = None


@lru_cache(maxsize=16)
def schedule_of(
    experiment: Experiment, calendar: Calendar | None, least_days: int = 0, is_daily: bool = False
) -> Schedule:
    """The study's batches. An error's key starts from the top of the study, not from one table.

    If the locked rule `is_daily`, its looks come every day, though other strategies keep to the allowed days.
    """
    schedule = _by_days(experiment, calendar, least_days) if calendar else _by_items(experiment)
    if schedule.sizing.rollout > limits.ROLLOUT_RATIO * schedule.items or schedule.sizing.items > limits.ITEMS:
        key = ("calendar", "rollout_days") if calendar and calendar.rollout_days else ("experiment", "rollout_items")
        most = f"{limits.ROLLOUT_RATIO:,} times the experiment, and {limits.ITEMS:,} items with it"
        raise InputError(f"may be at most {most}", key)
    if is_daily and calendar:
        return replace(schedule, timetable=daily_timetable(experiment, calendar, least_days))
    return schedule


def daily_timetable(experiment: Experiment, calendar: Calendar, least_days: int) -> Timetable:
    """The timetable of a rule that updates every day by itself."""
    return timetable_of(calendar.on_any_day, experiment.items, experiment.rollout_items, least_days)


def _by_items(experiment: Experiment) -> Schedule:
    items, batches, rollout = experiment.items, experiment.batches, experiment.rollout_items
    if items is None or batches is None:
        raise InputError("is missing", ("experiment", "items" if items is None else "batches"))
    if isinstance(batches, tuple) and sum(batches) != items:
        raise InputError(
            f"the sizes add up to {sum(batches):,}, not to {experiment.noun.counted(items)}", ("experiment", "batches")
        )
    if isinstance(batches, int) and batches > items:
        raise InputError(
            f"has more looks than {experiment.noun.counted(items)} allow; use fewer", ("experiment", "batches")
        )
    sizes = batches if isinstance(batches, tuple) else split_evenly(items, batches)
    sizing = Sizing(items + rollout, experiment.smallest_batch, experiment.batch_unit, rollout)
    if len(sizes) > sizing.most_batches:
        key = "smallest_batch" if sizing.smallest > sizing.unit else "batch_unit"
        reason = f"{len(sizes):,} batches of at least {sizing.least:,} need more than {experiment.noun.counted(items)}"
        raise InputError(reason, ("experiment", key))
    if experiment.delay > (most := max(len(sizes) - 2, 0)):
        reason = f"no outcome would arrive in time; with {counted(len(sizes) - 1, 'look')} use at most {most}"
        raise InputError(reason, ("experiment", "delay"))
    return Schedule(items, (*sizes[:-1], sizes[-1] + rollout), sizing, isinstance(batches, tuple))


def _by_days(experiment: Experiment, calendar: Calendar, least_days: int) -> Schedule:
    for name, instead in (("delay", "delay_days"), ("smallest_batch", "change_on"), ("batch_unit", "change_on")):
        if getattr(experiment, name) != Experiment.model_fields[name].default:
            raise InputError(f"does not go with a calendar; use the calendar's {instead}", ("experiment", name))
    batches, key = experiment.batches, ("experiment", "batches")
    if isinstance(batches, tuple):
        raise InputError("must be a number on a calendar; list the dates in the calendar's changes", key)
    timetable = timetable_of(calendar, experiment.items, experiment.rollout_items, least_days)
    ends = tuple(timetable.starts[day] for day in timetable.change_days)
    sizing = DatedSizing(timetable.items + timetable.rollout, rollout=timetable.rollout, ends=ends)
    if calendar.changes is None and batches is None:
        raise InputError("is missing; give it, or the dates of the looks in the calendar's changes", key)
    if not ends and batches != 1 and calendar.changes is None:
        reason = "leaves no day on which the split could change with outcomes to go by"
        if least_days and timetable_of(calendar, experiment.items, experiment.rollout_items).change_days:
            raise InputError(f"{reason}; loosen it", ("guardrails", "least_days"))
        raise InputError(reason, ("calendar", "days"))
    count = min(batches or len(ends) + 1, len(ends) + 1)
    sizes = sizing.sizes(np.arange(1, count) / count * sizing.own)
    return Schedule(timetable.items, sizes, sizing, calendar.changes is not None and count > len(ends), timetable)
