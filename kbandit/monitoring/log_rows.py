"""A log's rows as observations, by batch or by day."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import chain, pairwise

import numpy as np

from ..errors import InputError
from ..moments import Moments
from ..notes import Note
from ..observations import Observations
from ..study.log import ExportedDay, LogEntry
from ..study.metrics import Metric
from ..study.model import Study
from ..words import figure, fold, listed

Timed = Sequence[tuple[int, LogEntry]]
"""Rows, each with its day or its batch's number."""


def has_late_rows(study: Study) -> bool:
    """Whether the log dates an outcome by the day that it happened, as an export of counts is taken to."""
    if (
        (study.calendar and study.calendar.by_exposure)
        or not study.log
        or any(row.batch is not None for row in study.log)
    ):
        return False
    exported = next((row for row in study.log if isinstance(row, ExportedDay)), None)
    return exported.is_late if exported else bool(study.export and study.export.has_late_outcomes)


def by_batch(log: Sequence[LogEntry]) -> tuple[Timed, list[Note]]:
    """Rows with only a date make a batch for each date. With a note of any batch that is missing."""
    if any(entry.batch is None for entry in log):
        if not all(entry.date for entry in log):
            raise InputError("some rows have only a batch, and others only a date; give all of them the same")
        numbers = {date: number for number, date in enumerate(sorted({entry.date or "" for entry in log}), 1)}
        return [(numbers[entry.date or ""], entry) for entry in log], []
    rows = [(entry.batch or 0, entry) for entry in log]
    missing = [str(low + 1) for low, high in pairwise(sorted(dict(rows))) if high > low + 1]
    return rows, [Note("missing-batches", "The log has no batch {numbers}.", numbers=listed(missing))] * bool(missing)


def observed(study: Study, rows: Timed, is_late: bool, named: Callable[..., str]) -> tuple[Observations, list[Note]]:
    """In order of time, whatever the order of the rows, and notes about odd rows. `named` is the clock's.

    If the log `is_late`, a row's outcomes may belong to earlier items, and need not fit its own.
    """
    places = study.arm_places | {arm.name: index for index, arm in enumerate(study.arms)}
    periods: dict[tuple[int, float, str], dict[int, LogEntry]] = defaultdict(dict)
    repeated = []
    for time, entry in rows:
        if (arm := places[entry.arm] if entry.arm in places else places.get(fold(entry.arm))) is None:
            names = listed([repr(each.name) for each in study.arms])
            raise InputError(f"{named([time])}: the study has no arm {entry.arm!r}; its arms are {names}")
        period = periods[time, entry.part or 1, entry.date or ""]
        if arm in period and period[arm].total is not None:
            if entry.total is None and study.is_delayed:  # the rest of a batch whose first outcomes are in
                period = periods[time, np.inf, ""]
            else:
                repeated.append((time, entry))
        period[arm] = entry
    # Dates that are not written year first keep the file's order.
    order = sorted(periods, key=lambda key: (*key[:2], key[2] if key[2][:4].isdecimal() else ""))
    is_binary = study.experiment.is_binary
    impossible = [(time, entry) for time, entry in rows if _is_impossible(entry, is_binary, is_late)]
    unusable = {id(entry) for _, entry in impossible}
    found = _observations(study, [key[0] for key in order], [periods[key] for key in order], unusable)
    return found, [*_repeats_note(repeated, named), *_impossible_note(study, impossible, named)]


def merged_log(old: Sequence[LogEntry], new: Sequence[LogEntry]) -> list[LogEntry]:
    """New rows take the place of awaited and identical ones. A conflicting row is kept, to be warned about."""
    same, parts = set(new), defaultdict(set)
    for entry in new:
        parts[entry.batch or entry.date, fold(entry.arm)].add(entry.part)

    def is_replaced(entry: LogEntry) -> bool:
        found = parts.get((entry.batch or entry.date, fold(entry.arm)), set())
        return entry in same or (entry.total is None and bool(found & {entry.part, None} if entry.part else found))

    return sorted([*(entry for entry in old if not is_replaced(entry)), *new], key=lambda entry: entry.batch or 0)


def _observations(
    study: Study, times: list[int], periods: list[dict[int, LogEntry]], unusable: set[int]
) -> Observations:
    """`unusable` has the ids of the rows whose outcomes cannot count."""
    shape, is_binary = (len(periods), len(study.arms)), study.experiment.is_binary
    given, has_row, figures = np.zeros(shape, np.int64), np.zeros(shape, bool), np.zeros((*shape, 3))
    rows = [entry for entries in periods for entry in entries.values()]
    cells = [place for place, entries in enumerate(periods) for _ in entries], list(chain.from_iterable(periods))
    if rows:
        given[cells], has_row[cells] = [row.items for row in rows], True
        figures[cells] = [
            (0, 0, 0)
            if row.total is None or id(row) in unusable
            else (row.items, row.total / max(row.items, 1), row.squares(is_binary))
            for row in rows
        ]
    outcomes = Moments.of(*np.moveaxis(figures, -1, 0).copy())
    metrics = {each.name: _metric(each, rows, cells, shape) for each in study.metrics}
    return Observations(np.array(times, np.int64), given, outcomes, has_row, metrics)


def _metric(
    metric: Metric, rows: list[LogEntry], cells: tuple[list[int], list[int]], shape: tuple[int, int]
) -> Moments:
    """Rows that lack it, or have it from when it had other columns, have no items."""
    width = metric.form.width
    size = width * (width + 3) // 2
    found, ends = np.zeros((*shape, 1 + size)), {width: (np.nan,) * (size - width), size: ()}
    if rows:
        found[cells] = [
            (row.items, *own, *ends[len(own)])
            if len(own := (row.metrics or {}).get(metric.name, ())) in ends
            else (0,) * (1 + size)
            for row in rows
        ]
    return Moments.unpacked(found[..., 0].copy(), found[..., 1:], width)


def _is_impossible(entry: LogEntry, is_binary: bool, is_late: bool) -> bool:
    if not entry.total:
        return False
    if is_binary:
        return entry.total < 0 or entry.total % 1 != 0 or (entry.total > entry.items and not is_late)
    return not (entry.items or is_late)


def _repeats_note(rows: Timed, named: Callable[..., str]) -> list[Note]:
    if not rows:
        return []
    text = "{which} entered twice for {arms}; only the later row counts. Rows with their own dates add up."
    arms = listed([f"“{name}”" for name in dict.fromkeys(entry.arm for _, entry in rows)])
    return [Note("entered-twice", text, which=named(dict(rows), ("is", "are"), capital=True), arms=arms)]


def _impossible_note(study: Study, rows: Timed, named: Callable[..., str]) -> list[Note]:
    if not rows:
        return []
    (time, first), *others = rows
    note = Note(
        "impossible-total",
        "{which} has an impossible total of {total} among {items} on “{arm}”; its outcome is left out until it "
        "is corrected.{others}",
        which=named([time], capital=True),
        total=figure(first.total or 0, 9),
        items=study.experiment.noun.counted(first.items),
        arm=first.arm,
        others=f" {named(dict(others), ('has', 'have'), capital=True)} such totals too." if others else "",
    )
    return [note]
