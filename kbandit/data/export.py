"""An export as observations by day, or by batch, and arm, whatever its layout."""

import datetime
import math
from collections import defaultdict
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..moments import Moments
from ..notes import Note, Option
from ..observations import Observations
from ..study.model import Study
from ..study.sections import Export
from ..words import counted, figure, fold, ordinal_text
from .adding_up import sums_of
from .aggregate.cohorts import NEVER, Cohorts
from .aggregate.sums import Split, Sums
from .aggregate.tally import Tally
from .aggregate.visits import several_arms_note
from .arm_places import arm_places
from .batches import batch_split, with_arm
from .day_keys import ordinals
from .layout import Layout
from .layout_checks import check_has_arms
from .log_update import has_late_outcomes
from .parse.dates import Period
from .sources.table import Table
from .time_zones import key_sql
from .weeks import dated_by_last_day

_NEARLY_WHOLE = 0.01


@dataclass(frozen=True)
class Days:
    """What an export holds. The times are dates' ordinals or batches' numbers, and the arms are the study's."""

    rows: Observations
    """Running totals are not yet differenced, and rows not yet added up by unit."""
    measures: list[Moments]
    """Each metric's columns in the `rows`, the deciding one's first."""
    cohorts: Cohorts | None
    """Where rows are added up by unit."""
    layout: Layout
    delay: int
    today: int
    is_covered: NDArray[np.bool_]
    """[time] whether its units have all their outcomes in the export."""
    notes: tuple[str, ...]
    source: str

    @property
    def change_later(self) -> bool:
        """Whether an earlier day's figures were others at an earlier look."""
        moves = bool(self.cohorts and self.cohorts.change_later) or self.layout.deciding.width > 1
        return moves and not self.layout.batch  # whose looks have no dates

    def seen_on(self, day: int, changes: Sequence[int] = ()) -> Observations:
        """From the rows before this day; at NEVER, from all. The advised split changed on the `changes`."""
        rows, deciding = self.rows, self.layout.deciding
        own, *others = (
            self.cohorts.as_of(day, changes, rows.times, rows.given.shape[1]) if self.cohorts else self.measures
        )
        if deciding.width > 1:  # its coefficients come from the days that a look on that day sees
            basis = own[self.is_covered if self.layout.batch else rows.times < min(day, self.today) - self.delay].sum()
            own = deciding.reduced(own, basis if (basis.count > 1).sum() == own.count.any(axis=0).sum() else own.sum())
        given = own.count.astype(np.int64)
        metrics = {metric.name: each for metric, each in zip(self.layout.metrics, others, strict=True)}
        found = Observations(rows.times, given, own, rows.has_row | (given > 0), metrics)
        is_in = np.broadcast_to(self.is_covered[:, None], given.shape)
        return found if day < NEVER or is_in.all() else found.with_outcomes_of(is_in)


def read_days(
    tables: Sequence[Table], export: Export, study: Study, today: datetime.date
) -> Generator[float, None, Days]:
    """Yields the share read."""
    column, is_binary = export.date or export.batch, study.experiment.is_binary
    assert column
    layout, notes = _layout(export, study)
    layout = with_arm(layout, tables)
    check_has_arms(layout, len(tables))

    by = batch_split(column) if layout.batch else _day_split(tables[0], column, study, layout, today)
    sums = yield from sums_of(tables, layout, by)
    if sums.mixture:
        raise InputError(sums.mixture, source=sums.source)
    if is_binary and not (sums.is_binary or layout.count):
        reason = f"column {sums.outcome!r} holds values other than 0 and 1, but the study's outcome is yes or no"
        raise InputError(reason, source=sums.source)
    places = arm_places(sums, layout, study, notes)
    assert by.days
    days = _days(sums, by.days(sums, column), places, len(study.arms), layout, notes)
    cohorts = sums.cohorts and sums.cohorts.within(np.array([places.get(arm, -1) for arm in sums.arms]), days.times)
    if (timetable := study.schedule.timetable) and layout.count and not (layout.cumulative or layout.id):
        days, weekly = dated_by_last_day(days, column, timetable, today)
        notes += weekly
        if not len(days):
            raise InputError(Note("weeks", "has a row for each week, and no week is over yet"), source=sums.source)
    days, covered = _whole(days, notes) if is_binary else days, NEVER
    if layout.window is not None or sums.last_event is not None:
        last = min(int(days.times[-1]) if sums.last_event is None else sums.last_event, today.toordinal() - 1)
        covered = last - (layout.window or 0)
        notes += _stale_notes(last, covered, int(days.times[-1]), today)
    measures = [days.metrics.get("", days.outcomes) if layout.deciding.width > 1 else days.outcomes]
    measures += [days.metrics[each.name] for each in layout.metrics]
    delay = study.calendar.delay_days if study.calendar else 0
    is_in = (days.times <= covered) & ~np.isin(days.times, list(sums.awaited))
    if layout.batch and (crossed := cohorts and cohorts.left_out(())):
        notes.append(several_arms_note(crossed, layout.id or ""))
    return Days(days, measures, cohorts, layout, delay, today.toordinal(), is_in, (*notes, *sums.notes), sums.source)


def _day_split(table: Table, column: str, study: Study, layout: Layout, today: datetime.date) -> Split:
    def days_of(sums: Sums, column: str) -> dict[str, int]:
        return ordinals(sums, column, layout.date_order, period_of(study, today))

    is_clock = fold(layout.cumulative or "") == fold(column)  # running totals need each checkpoint apart, and are few
    zone = study.calendar.time_zone if study.calendar else None
    return Split(column, key_sql(table, column, study, layout, is_clock), days_of, zone)


def _stale_notes(last: int, covered: int, last_exposed: int, today: datetime.date) -> list[Note]:
    """If the clock says that more days' windows are over than the export covers."""
    if covered >= last_exposed or last >= today.toordinal() - 1:
        return []
    text = "The outcomes go only up to {last}, so the units from {first} on do not count yet. Export them again."
    last_day, first = (ordinal_text(max(each, 1)) for each in (last, covered + 1))
    return [Note("stale-export", text, last=last_day, first=first)]


def check_fit(study: Study, export: Export) -> None:
    """Refuse an export that cannot give what the study asks for."""
    calendar = study.calendar
    if export.batch and (calendar or export.date):
        why = "the study has a calendar" if calendar else "the dates are named too"
        text = "{batch} takes the place of {date} for a study without a calendar, but " + why
        raise InputError(Note("batch-or-date", text, batch=Option("batch"), date=Option("date")))
    if calendar and calendar.window_days is not None and export.date and not (export.id or calendar.by_exposure):
        text = (
            "cannot be applied to this export, whose rows do not show when each unit was first seen. Export dated rows "
            "of units ({option}); or, if the window was applied as the export was made, set by_exposure"
        )
        raise InputError(Note("window", text, option=Option("id", "COL")), ("calendar", "window_days"))
    if study.experiment.is_binary and (name := "per" if export.per else export.before and "before"):
        text = "is yes or no, but {option} makes it an amount; plan the study with that option too"
        raise InputError(Note("binary-metric", text, option=Option(name)), ("experiment", "outcome"))


def period_of(study: Study, today: datetime.date) -> Period:
    """When the study's results are expected to be from."""
    if not (calendar := study.calendar):
        return Period(today)
    return Period(today, (calendar.start, calendar.start + datetime.timedelta(calendar.days)))


def layout_in(export: Export) -> Layout:
    """The columns that it remembers."""
    return Layout.of(**export.model_dump(include={*Layout().options, "batch"}))


def _layout(export: Export, study: Study) -> tuple[Layout, list[str]]:
    layout, notes, is_binary = layout_in(export), list[str](), study.experiment.is_binary
    is_late = has_late_outcomes(study, export) and not layout.cumulative
    layout = replace(layout, has_late_outcomes=is_late, item=study.experiment.noun)
    layout = replace(
        layout, metrics=study.metrics, window=study.calendar.window_days if study.calendar and layout.id else None
    )
    if layout.count:
        if layout.cap is not None:
            text = (
                "The plan is for values capped at {cap}, but these rows are sums of several {items}. Apply that cap "
                "where the export is made."
            )
            notes.append(Note("cap-on-sums", text, cap=figure(layout.cap, 9), items=layout.item.many))
        is_bare = bool(layout.mean) and not (layout.variance or layout.sd)
        layout = replace(layout, cap=None, totals_only=is_bare or bool(layout.outcome and not is_binary))
    elif is_binary and layout.id:  # a unit that succeeds twice has still said yes once
        layout = replace(layout, cap=1.0)
    return layout, notes


def _days(
    sums: Sums, dates: Mapping[str, int], places: dict[str, int], arms: int, layout: Layout, notes: list[str]
) -> Observations:
    """A day may be spelt in several ways; its largest running total is its last."""
    times = sorted(set(dates.values()))
    cells: dict[tuple[int, int], Tally] = {}
    measured: dict[tuple[int, int], Tally] = defaultdict(lambda: Tally(""))
    for (key, arm), tally in sums.tallies.items():
        if key in dates and tally.rows:
            if (cell := (dates[key], places[arm])) not in cells:
                cells[cell] = tally
            elif layout.cumulative:
                cells[cell] = max(tally, cells[cell], key=lambda each: (each.moments.count, each.total))
            else:
                cells[cell] = Tally.joined("", [tally, cells[cell]])
            if tally.measures:
                measured[cell].add_measures(tally.measures)
    if undated := sum(tally.rows for (key, _), tally in sums.tallies.items() if key not in dates):
        text = "{rows} without a {time} had to be skipped."
        notes.append(Note("undated", text, rows=counted(undated, "row"), time="batch" if layout.batch else "date"))
    nothing, grid = Tally(""), [(time, arm) for time in times for arm in range(arms)]
    by_time = np.arange(len(grid)).reshape(-1, arms)
    outcomes = Tally.stacked([cells.get(cell, nothing) for cell in grid])[by_time]
    if layout.totals_only:
        outcomes = replace(outcomes, products=outcomes.products * math.nan)
    has_row = np.array([[(time, arm) in cells for arm in range(arms)] for time in times])
    metrics, measures = {}, [measured[at].measures if at in measured else [] for at in grid]
    for place, metric in enumerate(layout.forms if layout.metrics or layout.deciding.width > 1 else ()):
        empty = Moments.unpacked(0, np.zeros(metric.width * (metric.width + 3) // 2), metric.width)
        metrics[metric.name] = Moments.stack([own[place] if place < len(own) else empty for own in measures])[by_time]
    return Observations(np.array(times), outcomes.count.astype(np.int64), outcomes, has_row, metrics)


def _whole(days: Observations, notes: list[str]) -> Observations:
    excess = days.outcomes.total - days.outcomes.total.round()
    if np.abs(excess).max() > _NEARLY_WHOLE:
        notes.append(Note("rounded", "Each day's successes were rounded to a whole number."))
    return replace(days, outcomes=replace(days.outcomes, sums=days.outcomes.sums - excess[..., None]))
