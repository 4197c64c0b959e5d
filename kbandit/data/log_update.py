"""An export's days as rows of the log, beside those stored rows that the export does not replace."""

import datetime
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..moments import Moments
from ..notes import Note, Option
from ..observations import Observations
from ..study import limits
from ..study.log import ExportedDay, LogEntry, moments_of
from ..study.model import Study
from ..study.sections import Export
from ..words import counted, day_text, figure, fold, listed, rounded
from .aggregate.running_totals import differenced

_DIGITS = 12  # of a total or variance: all that survive the summing, so that an unchanged day reads the same again

_Stored = dict[tuple[int, int], list[LogEntry]]
"""A log's rows by their date's ordinal and their arm's place."""


def updated_log(
    study: Study, export: Export, days: Observations, earlier: Mapping[int, Moments]
) -> tuple[tuple[LogEntry, ...], list[str]]:
    """In order of date, with notes on what was merged or kept. `earlier` is how the `days` stood on some dates."""
    stored, arms = _stored_days(study, export), [arm.name for arm in study.arms]
    firsts = np.where(days.has_row, days.times[:, None], days.times[-1] + 1).min(axis=0)
    _check_start(study, export, stored, int(days.times[0]))
    notes: list[str] = []
    if export.cumulative:
        before = [
            [row for (day, own), rows in stored.items() if own == arm and day < first for row in rows]
            for arm, first in enumerate(firsts)
        ]
        start = Moments.stack([moments_of(rows, study.experiment.is_binary).sum() for rows in before])
        days, merged = differenced(days, start, arms, study.experiment.is_binary, has_late_outcomes(study, export))
        notes += merged
    is_whole = ~np.isin(days.times, partial := _partial_days(days, stored, bool(export.cumulative)))
    days, earlier = days[is_whole], {date: each[is_whole] for date, each in earlier.items()}
    lasts, places = (
        np.where(days.has_row, days.times[:, None], 0).max(axis=0, initial=0),
        dict(zip(days.times.tolist(), range(len(days)), strict=True)),
    )

    def is_kept(day: int, arm: int) -> bool:
        lacks_arm = day in places and not (days.has_row[places[day], arm] or export.cumulative)
        return lacks_arm or day in partial or not firsts[arm] <= day <= lasts[arm]

    kept = {cell: rows for cell, rows in stored.items() if is_kept(*cell)}
    if sum(map(len, kept.values())) + days.has_row.sum() > limits.LOG_ROWS:
        raise InputError(f"makes over {limits.LOG_ROWS:,} rows of a day and an arm; export only the experiment's days")
    cells = kept | _entries(study, export, days, earlier)
    if study.experiment.is_binary:
        _check_successes(cells, arms)
    log = tuple(row for cell in sorted(cells) for row in cells[cell])
    return log, [*notes, *_kept_notes(kept, list(places), partial, arms)]


def has_late_outcomes(study: Study, export: Export) -> bool:
    """Whether the export's rows date an outcome by the day that it happened, and not by its item's day."""
    return export.has_late_outcomes and not (study.calendar and study.calendar.by_exposure)


def is_same_measure(old: Export | None, new: Export) -> bool:
    """Whether the rows of two exports can stand in one log. A typed log is taken to fit any export."""
    keys = {"outcome", "count", "mean", "id", "where", "cap"}
    return not (old and old.date) or old.model_dump(include=keys) == new.model_dump(include=keys)


def _stored_days(study: Study, export: Export) -> _Stored:
    places, stored = {fold(arm.name): place for place, arm in enumerate(study.arms)}, _Stored()
    for row in study.log if is_same_measure(study.export, export) else ():
        if row.batch is None and fold(row.arm) in places:
            stored.setdefault((row.day.toordinal(), places[fold(row.arm)]), []).append(row)
    return stored


def _check_start(study: Study, export: Export, stored: _Stored, first: int) -> None:
    start = study.calendar.start.toordinal() if study.calendar else 0
    if export.id and (earlier := [day for day, _ in stored if start <= day < first]):
        text = (
            "starts on {first}, after the log's first day, so returning units would be counted again as new ones; "
            "with {option}, export every row from the start on {start}"
        )
        raise InputError(
            Note("rolling-units", text, first=_text(first), start=_text(min(earlier)), option=Option("id"))
        )


def _partial_days(days: Observations, stored: _Stored, is_cumulative: bool) -> list[int]:
    """The export's first or last day, if the log goes on past that end and has more of the day."""
    if not (stored and len(days)):
        return []
    is_cut = [min(stored)[0] < days.times[0] and not is_cumulative, max(stored)[0] > days.times[-1]]

    def is_short(end: int) -> bool:
        rows = (row for arm in days.has_row[end].nonzero()[0] for row in stored.get((days.times[end], arm), ()))
        return bool(days.given[end].sum() < sum(row.items for row in rows))

    return sorted({int(days.times[end]) for end in (0, -1) if is_cut[end] and is_short(end)})


def _entries(study: Study, export: Export, days: Observations, earlier: Mapping[int, Moments]) -> _Stored:
    is_binary, is_late, cells = study.experiment.is_binary, has_late_outcomes(study, export), _Stored()
    dates = sorted(earlier, reverse=True)
    views = [
        np.array([each.count, each.total, each.squares]) for each in (days.outcomes, *map(earlier.__getitem__, dates))
    ]
    for place, arm in zip(*days.has_row.nonzero(), strict=True):
        day, name = int(days.times[place]), study.arms[arm].name
        figures = [_figures(view[:, place, arm], is_binary, is_late) for view in views]
        # An entry also serves the dates before it, so one that equals the next is not needed.
        stood = [
            {"on": datetime.date.fromordinal(date), **then}
            for date, then, later in zip(dates, figures[1:], figures, strict=False)
            if date > day and then != later
        ]
        entry = {"date": datetime.date.fromordinal(day), "arm": name, **figures[0], "is_late": is_late}
        try:
            cells[day, arm] = [ExportedDay.model_validate(entry | ({"earlier": stood[::-1]} if stood else {}))]
        except ValueError:
            raise InputError(f"the figures of “{name}” on {_text(day)} are too large") from None
    return cells


def _figures(cell: Floats, is_binary: bool, is_late: bool) -> dict[str, Any]:
    items, total, squares = cell.tolist()
    found = {"items": int(items), "total": float(round(total)) if is_binary else rounded(total, _DIGITS)}
    if is_binary or math.isnan(squares):
        return found
    if is_late and (items < 2 or squares < 0):
        return found | {"sum_of_squares": rounded(squares + total**2 / max(items, 1), _DIGITS)}
    return found | ({"variance": rounded(max(squares, 0) / (items - 1), _DIGITS)} if items > 1 else {})


def _check_successes(cells: _Stored, arms: list[str]) -> None:
    """A day's successes need not fit its new items, but an arm's must fit all of its items."""
    items, totals = Counter[int](), Counter[int]()
    for (_, arm), rows in cells.items():
        items[arm] += sum(row.items for row in rows)
        totals[arm] += round(sum(row.total or 0 for row in rows))
    for arm in (arm for arm in items if totals[arm] > items[arm]):
        text = "“{arm}” cannot have {total} successes among {items:,} items in all; check the outcome and count columns"
        raise InputError(
            Note("too-many-successes", text, arm=arms[arm], total=figure(totals[arm], 12), items=items[arm])
        )


def _kept_notes(kept: _Stored, days: Sequence[int], partial: Sequence[int], arms: list[str]) -> list[Note]:
    notes, covered = [], set(days)
    if others := {day for day, _ in kept} - covered - set(partial):
        span = " to ".join(map(_text, dict.fromkeys([*days[:1], *days[-1:]]))) or "no whole day"
        text = "The export covers only {span}, so the log keeps its other {days}."
        notes.append(Note("days-kept", text, span=span, days=counted(len(others), "day")))
    if partial:
        text = "The export has only a part of {days}, so the log's rows are kept for that."
        notes.append(Note("part-day", text, days=listed(list(map(_text, partial)))))
    if lacking := [(day, arm) for day, arm in kept if day in covered]:
        text = "The export lacks {arms} on {days}, so the log's rows are kept for that."
        names = listed([f"“{arms[arm]}”" for arm in sorted({arm for _, arm in lacking})])
        notes.append(Note("arm-kept", text, arms=names, days=counted(len(dict(lacking)), "day")))
    return notes


def _text(day: int) -> str:
    return day_text(datetime.date.fromordinal(day))
