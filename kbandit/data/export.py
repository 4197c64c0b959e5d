"""A daily export as observations by day and arm, whatever its layout."""

import datetime
import math
from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..errors import InputError
from ..moments import Moments
from ..notes import Note
from ..observations import Observations
from ..study.model import Study
from ..study.sections import Export
from ..words import counted, figure, fold
from .aggregate.cohorts import Cohorts
from .aggregate.sums import Split, Sums
from .arm_places import arm_places
from .checks.totals import is_footer
from .layout import Layout
from .log_update import has_late_outcomes
from .parse.dates import Period, naming_cells, read_dates
from .parse.numbers import is_missing
from .sources.table import Table
from .summarizing import check_has_arms, sums_of
from .time_zones import key_sql
from .weeks import dated_by_last_day

_NEARLY_WHOLE = 0.01


@dataclass(frozen=True)
class Days:
    """What a dated export holds. The times are dates' ordinals, and the arms are the study's."""

    observations: Observations
    """Running totals are not yet differenced."""
    cohorts: Cohorts | None
    """Where rows are added up by unit."""
    notes: tuple[str, ...]
    source: str


def read_days(
    tables: Sequence[Table], export: Export, study: Study, today: datetime.date
) -> Generator[float, None, Days]:
    """Yields the share read."""
    assert export.date
    column, is_binary = export.date, study.experiment.is_binary
    layout, notes = _layout(export, study)

    check_has_arms(layout, len(tables))

    def days_of(sums: Sums) -> dict[str, int]:
        return _ordinals(sums, column, export, period_of(study, today))

    # Running totals need each checkpoint apart, and are few.
    is_clock = fold(layout.cumulative or "") == fold(column)
    sums = yield from sums_of(
        tables, layout, Split(column, key_sql(tables[0], column, study, layout, is_clock), days_of)
    )
    if sums.mixture:
        raise InputError(sums.mixture, source=sums.source)
    if is_binary and not (sums.is_binary or layout.count):
        reason = f"column {sums.outcome!r} holds values other than 0 and 1, but the study's outcome is yes or no"
        raise InputError(reason, source=sums.source)
    places = arm_places(sums, layout, study, notes)
    days = _days(sums, days_of(sums), places, len(study.arms), layout, notes)
    if cohorts := sums.cohorts:
        cohorts = cohorts.within(np.array([places.get(arm, -1) for arm in sums.arms]), days.times)
        days = cohorts.in_place_of(days, [])
    if (timetable := study.schedule.timetable) and layout.count and not (layout.cumulative or layout.id):
        days, weekly = dated_by_last_day(days, column, timetable, today)
        notes += weekly
        if not len(days):
            raise InputError(Note("weeks", "has a row for each week, and no week is over yet"), source=sums.source)
    return Days(_whole(days, notes) if is_binary else days, cohorts, (*notes, *sums.notes), sums.source)


def period_of(study: Study, today: datetime.date) -> Period:
    """When the study's results are expected to be from."""
    if not (calendar := study.calendar):
        return Period(today)
    return Period(today, (calendar.start, calendar.start + datetime.timedelta(calendar.days)))


def layout_in(export: Export) -> Layout:
    """The columns that it remembers."""
    return Layout.of(**export.model_dump(include=set(Layout().options)))


def _layout(export: Export, study: Study) -> tuple[Layout, list[str]]:
    layout, notes, is_binary = layout_in(export), list[str](), study.experiment.is_binary
    layout = replace(layout, has_late_outcomes=has_late_outcomes(study, export) and not layout.cumulative)
    if layout.count:
        if layout.cap is not None:
            text = (
                "The plan is for values capped at {cap}, but these rows are sums of several items. Apply that cap "
                "where the export is made."
            )
            notes.append(Note("cap-on-sums", text, cap=figure(layout.cap, 9)))
        is_bare = bool(layout.mean) and not (layout.variance or layout.sd)
        layout = replace(layout, cap=None, totals_only=is_bare or bool(layout.outcome and not is_binary))
    elif is_binary and layout.id:  # a unit that succeeds twice has still said yes once
        layout = replace(layout, cap=1.0)
    return layout, notes


def _ordinals(sums: Sums, column: str, export: Export, period: Period) -> dict[str, int]:
    """The date of each key that has figures and is meant as a date."""
    rows: dict[str, int] = {}
    for (key, _), tally in sums.tallies.items():
        if tally.rows and not (is_missing(key) or is_footer(key)):
            rows.setdefault(sums.keys[key], tally.first.row if tally.first else 0)
    if not rows:
        raise InputError(f"has no row with a date in column {column!r}", source=sums.source)
    with naming_cells(rows, column, sums.source):
        return {fold(label): date.toordinal() for label, date in read_dates(rows, period, export.date_order).items()}


def _days(
    sums: Sums, dates: dict[str, int], places: dict[str, int], arms: int, layout: Layout, notes: list[str]
) -> Observations:
    """A day may be spelt in several ways; its largest running total is its last."""
    times = sorted(set(dates.values()))
    cells: dict[tuple[int, int], Moments] = {}
    for (key, arm), tally in sums.tallies.items():
        if key in dates and tally.rows:
            cell, found = (dates[key], places[arm]), tally.moments
            if earlier := cells.get(cell):
                latest = max(found, earlier, key=lambda each: (each.count, each.total))
                found = latest if layout.cumulative else found + earlier
            cells[cell] = found
    if undated := sum(tally.rows for (key, _), tally in sums.tallies.items() if key not in dates):
        notes.append(Note("undated", "{rows} without a date had to be skipped.", rows=counted(undated, "row")))
    nothing = Moments.of(0, 0, 0)
    outcomes = Moments.stack(
        [Moments.stack([cells.get((time, arm), nothing) for arm in range(arms)]) for time in times]
    )
    if layout.totals_only:
        outcomes = replace(outcomes, products=outcomes.products * math.nan)
    has_row = np.array([[(time, arm) in cells for arm in range(arms)] for time in times])
    return Observations(np.array(times), outcomes.count.astype(np.int64), outcomes, has_row)


def _whole(days: Observations, notes: list[str]) -> Observations:
    excess = days.outcomes.total - days.outcomes.total.round()
    if np.abs(excess).max() > _NEARLY_WHOLE:
        notes.append(Note("rounded", "Each day's successes were rounded to a whole number."))
    return replace(days, outcomes=replace(days.outcomes, sums=days.outcomes.sums - excess[..., None]))
