"""A daily export as a log: a row for each day and arm, whatever the layout."""

import datetime
import math
from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..errors import InputError
from ..moments import Moments
from ..notes import Note, Option
from ..observations import Observations
from ..study import limits
from ..study.log import LogEntry, moments_of
from ..study.model import Study
from ..study.sections import Export
from ..words import counted, day_text, figure, fold, listed, rounded
from .aggregate.running_totals import differenced
from .aggregate.sums import Split, Sums
from .checks.totals import is_footer
from .layout import Layout
from .parse.dates import Period, day_sql, naming_cells, read_dates
from .parse.numbers import is_missing
from .sources.table import Table
from .summarizing import sums_of

_DIGITS = 12  # of a total or variance: all that survive the summing, so that an unchanged day reads the same again
_NEARLY_WHOLE = 0.01


@dataclass(frozen=True)
class Results:
    """What an export or a log file holds."""

    log: tuple[LogEntry, ...]
    warnings: tuple[str, ...]
    export: Export
    """Where it was read, how and when."""

    def kept_in(self, study: Study) -> Study:
        """The study with this log, remembering the file. Give it `advice.history.study` to keep its decisions too."""
        return study.model_copy(update={"log": self.log, "export": self.export})

    def lost_rows(self, study: Study) -> int:
        """How many rows of the study's own log have no successor here."""

        def key(entry: LogEntry) -> object:
            return entry.date if entry.batch is None else (entry.batch, fold(entry.arm))

        kept, last = set(map(key, self.log)), max((entry.date or "" for entry in self.log), default="")
        merged = {entry.date for entry in study.log if self.export.cumulative and (entry.date or last) < last}
        return sum(key(entry) not in kept | merged for entry in study.log)


def read_days(
    tables: Sequence[Table], export: Export, study: Study, today: datetime.date
) -> Generator[float, None, Results]:
    """Yields the share read. Days of the study's log that lie before or after all of the export's are kept."""
    assert export.date
    column, is_binary = export.date, study.experiment.is_binary
    layout, notes = _layout(export, is_binary)

    def dates_of(sums: Sums) -> dict[str, datetime.date]:
        return _dates(sums, column, export, period_of(study, today))

    # Running totals need each checkpoint apart, and are few.
    is_clock = fold(layout.cumulative or "") == fold(column)
    sums = yield from sums_of(tables, layout, Split(column, str if is_clock else day_sql, dates_of))
    if sums.mixture:
        raise InputError(sums.mixture, source=sums.source)
    if is_binary and not (sums.is_binary or layout.count):
        reason = f"column {sums.outcome!r} holds values other than 0 and 1, but the study's outcome is yes or no"
        raise InputError(reason, source=sums.source)
    arms = [arm.name for arm in study.arms]
    days = _days(sums, dates_of(sums), _arm_places(sums, layout, study, notes), len(arms), layout, notes)
    if is_binary:
        days = _whole(days, notes)
    first, last = (datetime.date.fromordinal(each).isoformat() for each in days.times[[0, -1]])
    stored = [entry for entry in study.log if entry.batch is None and _is_same_measure(study.export, export)]
    before = [entry for entry in stored if (entry.date or "") < first]
    after = [entry for entry in stored if (entry.date or "") > last]
    if layout.cumulative:
        days, merged = differenced(days, _added_up(before, study), arms, is_binary)
        notes += merged
    if kept := len({entry.date for entry in before + after}):
        span = " to ".join(day_text(datetime.date.fromisoformat(each)) for each in dict.fromkeys([first, last]))
        text = "The export covers only {span}, so the log keeps its other {days}."
        notes.append(Note("days-kept", text, span=span, days=counted(kept, "day")))
    if len(before + after) + days.has_row.sum() > limits.LOG_ROWS:
        reason = f"makes over {limits.LOG_ROWS:,} rows of a day and an arm; export only the experiment's days"
        raise InputError(reason, source=sums.source)
    log = _entries(days, arms, is_binary)
    return Results((*before, *log, *after), (*notes, *sums.notes), export.model_copy(update={"read_on": today}))


def period_of(study: Study, today: datetime.date) -> Period:
    """When the study's results are expected to be from."""
    if not (calendar := study.calendar):
        return Period(today)
    return Period(today, (calendar.start, calendar.start + datetime.timedelta(calendar.days)))


def layout_in(export: Export) -> Layout:
    """The columns that it remembers."""
    return Layout.of(**export.model_dump(include=set(Layout().options)))


def _layout(export: Export, is_binary: bool) -> tuple[Layout, list[str]]:
    layout, notes = layout_in(export), list[str]()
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


def _is_same_measure(old: Export | None, new: Export) -> bool:
    keys = {"outcome", "count", "mean", "id", "where", "cap"}
    return not (old and old.date) or old.model_dump(include=keys) == new.model_dump(include=keys)


def _dates(sums: Sums, column: str, export: Export, period: Period) -> dict[str, datetime.date]:
    """By key, for the keys that have items and are meant as dates."""
    rows: dict[str, int] = {}
    for (key, _), tally in sums.tallies.items():
        if tally.first and not (is_missing(key) or is_footer(key)):
            rows.setdefault(sums.keys[key], tally.first.row)
    if not rows:
        raise InputError(f"has no row with a date in column {column!r}", source=sums.source)
    with naming_cells(rows, column, sums.source):
        return {fold(label): date for label, date in read_dates(rows, period, export.date_order).items()}


def _arm_places(sums: Sums, layout: Layout, study: Study, notes: list[str]) -> dict[str, int]:
    """The place in the study of each of the file's arms."""
    own = {fold(arm.name): place for place, arm in enumerate(study.arms)}
    filled = {arm for (_, arm), tally in sums.tallies.items() if tally.rows}
    if not (strange := [name for arm, name in sums.arms.items() if arm in filled and arm not in own]):
        return own
    if not layout.arm and len(sums.arms) == len(own) and not own.keys() & sums.arms.keys():
        order = dict.fromkeys(fold(layout.renamed(name)) for name in layout.arm_names) if layout.is_wide else sums.arms
        pairs = [f"{sums.arms[key]!r} is “{arm.name}”" for key, arm in zip(order, study.arms, strict=True)]
        notes.append(Note("arms-by-order", "The arms were matched in the order given: {pairs}.", pairs=listed(pairs)))
        return {key: place for place, key in enumerate(order)}
    text = "has {strange}, but the study's arms are {own}; give the study's arms the file's names"
    names = {"strange": listed(list(map(repr, strange)), 4), "own": listed([repr(arm.name) for arm in study.arms])}
    if layout.arm and own.keys() & filled:
        note = Note("strange-arm", text + ", or leave it out ({skip})", **names, skip=Option("skip", repr(strange[0])))
        raise InputError(note, source=sums.source)
    raise InputError(Note("strange-arm", text, **names), source=sums.source)


def _days(
    sums: Sums, dates: dict[str, datetime.date], places: dict[str, int], arms: int, layout: Layout, notes: list[str]
) -> Observations:
    """Its times are the dates' ordinals. A day may be spelt in several ways; its largest running total is its last."""
    times = sorted({date.toordinal() for date in dates.values()})
    cells: dict[tuple[int, int], Moments] = {}
    for (key, arm), tally in sums.tallies.items():
        if key in dates and tally.rows:
            cell, found = (dates[key].toordinal(), places[arm]), tally.moments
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


def _added_up(log: Sequence[LogEntry], study: Study) -> Moments:
    """[arm]"""
    own = [[entry for entry in log if fold(entry.arm) == fold(arm.name)] for arm in study.arms]
    return Moments.stack([moments_of(rows).sum() if rows else Moments.of(0, 0, 0) for rows in own])


def _entries(days: Observations, arms: list[str], is_binary: bool) -> list[LogEntry]:
    totals, squares, log = days.outcomes.total, days.outcomes.squares, []
    for place, arm in zip(*days.has_row.nonzero(), strict=True):
        date, items, total = (
            datetime.date.fromordinal(days.times[place]),
            int(days.given[place, arm]),
            totals[place, arm],
        )
        entry = {
            "date": date,
            "arm": arms[arm],
            "items": items,
            "total": rounded(total.round() if is_binary else total, _DIGITS),
        }
        if not (is_binary or items < 2 or math.isnan(squares[place, arm])):
            entry["variance"] = rounded(max(squares[place, arm], 0) / (items - 1), _DIGITS)
        try:
            log.append(LogEntry.model_validate(entry))
        except ValueError:
            raise InputError(f"the figures of “{arms[arm]}” on {day_text(date)} are too large") from None
    return log
