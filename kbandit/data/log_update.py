"""An export's days, or batches, as rows of the log, beside those stored rows that the export does not replace."""

import datetime
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Counts
from ..errors import InputError
from ..moments import Moments
from ..notes import Note, Option
from ..observations import Observations
from ..study import limits
from ..study.log import ExportedDay, LogEntry, moments_of
from ..study.model import Study
from ..study.sections import Export
from ..words import Noun, counted, figure, fold, listed, numbered, ordinal_text, rounded
from .aggregate.running_totals import differenced
from .layout import Layout

_DIGITS = 12  # of a total or variance: all that survive the summing, so that an unchanged day reads the same again
_MOST_OF_A_DAY = 0.9

_Stored = dict[tuple[int, int], list[LogEntry]]
"""A log's rows by their date's ordinal or their batch, and their arm's place."""


def updated_log(
    study: Study, export: Export, days: Observations, earlier: Mapping[int, Observations]
) -> tuple[tuple[LogEntry, ...], list[Note]]:
    """In order of date, with notes on what was merged or kept. `earlier` is how the `days` stood on some dates."""
    stored, arms, is_binary = _stored_days(study, export), [arm.name for arm in study.arms], study.experiment.is_binary
    first_days, merged, layout = _first_days(days), list[Note](), Layout(batch=export.batch, item=study.experiment.noun)
    if export.cumulative:
        days, start = _with_stored_checkpoints(days, stored, is_binary)
        first_days = _first_days(days)
        days, merged = differenced(days, start, arms, is_binary, has_late_outcomes(study, export), layout)
    partial = _lacking_batches(days, stored) if export.batch else _partial_days(days, stored, bool(export.cumulative))
    if export.id and not export.batch:
        _check_start(study, stored, int(days.times[0]), partial)
    is_whole = ~np.isin(days.times, partial)
    days, earlier = days[is_whole], {date: each[is_whole] for date, each in earlier.items()}
    last_days = np.where(days.has_row, days.times[:, None], 0).max(axis=0, initial=0)
    has_row = dict(zip(days.times.tolist(), days.has_row, strict=True))

    def is_kept(day: int, arm: int) -> bool:
        lacks_arm = day in has_row and not (has_row[day][arm] or export.cumulative)
        return lacks_arm or day in partial or not first_days[arm] <= day <= last_days[arm]

    kept = {cell: rows for cell, rows in stored.items() if is_kept(*cell)}
    if sum(map(len, kept.values())) + days.has_row.sum() > limits.LOG_ROWS:
        raise InputError(f"makes over {limits.LOG_ROWS:,} rows of a day and an arm; export only the experiment's days")
    cells = kept | _entries(study, export, days, earlier)
    if is_binary:
        _check_successes(cells, arms, layout.item)
    log = tuple(row for cell in sorted(cells) for row in cells[cell])
    restated = _fallen_notes(stored, cells) if export.batch and is_binary else []
    return log, [*merged, *_kept_notes(kept, list(has_row), partial, arms, layout), *restated]


def has_late_outcomes(study: Study, export: Export) -> bool:
    """Whether the export's rows date an outcome by the day that it happened, and not by its item's day."""
    return export.has_late_outcomes and not (study.calendar and study.calendar.by_exposure)


def is_same_measure(old: Export | None, new: Export) -> bool:
    """Whether the rows of two exports can stand in one log. A typed log is taken to fit any export."""
    keys = {"outcome", "count", "mean", "id", "where", "cap", "per", "before"}
    return not (old and (old.date or old.batch)) or old.model_dump(include=keys) == new.model_dump(include=keys)


def _stored_days(study: Study, export: Export) -> _Stored:
    places, stored = study.arm_places, _Stored()
    for row in study.log if is_same_measure(study.export, export) else ():
        if (row.batch is None) == (export.batch is None) and fold(row.arm) in places:
            time = row.day.toordinal() if row.batch is None else row.batch
            stored.setdefault((time, places[fold(row.arm)]), []).append(row)
    return stored


def _first_days(days: Observations) -> Counts:
    """[arm] The day of its first row, or else one after all the days."""
    return np.where(days.has_row, days.times[:, None], days.times[-1] + 1).min(axis=0)


def _with_stored_checkpoints(days: Observations, stored: _Stored, is_binary: bool) -> tuple[Observations, Moments]:
    """Running totals with the log's in place of any that an arm lacks before its last, and what came before them."""

    def through(last: int, arm: int) -> Moments:
        rows = [row for (day, own), rows in stored.items() if own == arm and day <= last for row in rows]
        return moments_of(rows, is_binary).sum()

    comes_again = np.logical_or.accumulate(days.has_row[::-1])[::-1]
    is_stored = np.array([[(day, arm) in stored for arm in range(days.has_row.shape[1])] for day in days.times])
    if (is_filled := is_stored & comes_again & ~days.has_row).any():
        cells = [
            [through(day, arm) if is_filled[at, arm] else days.outcomes[at, arm] for arm in range(len(is_filled[at]))]
            for at, day in enumerate(days.times)
        ]
        days = replace(days, outcomes=Moments.stack(list(map(Moments.stack, cells))), has_row=days.has_row | is_filled)
    return days, Moments.stack([through(first - 1, arm) for arm, first in enumerate(_first_days(days))])


def _check_start(study: Study, stored: _Stored, first: int, partial: Sequence[int]) -> None:
    """An export of units must reach back as far as the log does."""
    start = study.calendar.start.toordinal() if study.calendar else 0
    if missed := [day for day, _ in stored if start <= day < first + (first in partial)]:
        text = (
            "starts on {first}, later than the log does, so returning units would be counted again as new ones; "
            "with {option}, export every row from the start of {start}"
        )
        raise InputError(
            Note("rolling-units", text, first=ordinal_text(first), start=ordinal_text(min(missed)), option=Option("id"))
        )


def _lacking_batches(days: Observations, stored: _Stored) -> list[int]:
    """Those whose results the export awaits, and the log has."""
    logged = {time for (time, _), rows in stored.items() if any(row.total is not None for row in rows)}
    return sorted(logged.intersection(days.times[(days.outcomes.count < days.given).any(axis=1)].tolist()))


def _fallen_notes(old: _Stored, new: _Stored) -> list[Note]:
    """Successes only ever come in, so fewer mean that the export holds only the latest."""

    def total(cells: _Stored, batch: int) -> float:
        return sum(row.total or 0 for (own, _), rows in cells.items() if own == batch for row in rows)

    fallen = [batch for batch in sorted(dict(old.keys())) if total(new, batch) < total(old, batch)]
    text = "The export has fewer successes than the log for {which}. It must hold all since the first batch."
    return [Note("restated", text, which=numbered("batch", "batches", fallen))] if fallen else []


def _partial_days(days: Observations, stored: _Stored, is_cumulative: bool) -> list[int]:
    """The export's first or last day, if the export seems to be cut within it and the log has more of it."""
    if not (stored and len(days)):
        return []
    logged = np.zeros_like(days.given)
    for place, arm in zip(*days.has_row.nonzero(), strict=True):
        logged[place, arm] = sum(row.items for row in stored.get((days.times[place], arm), ()))

    def is_partial(end: int, neighbour: int, log_goes_on: bool) -> bool:
        if days.given[end].sum() >= logged[end].sum():
            return False
        if log_goes_on:
            return True
        # Where the log stops on the same day, a cut must be told from a restatement, which moves other days alike.
        shares = np.divide(days.given, logged, out=np.ones(logged.shape), where=logged > 0)
        return len(days) > 1 and bool((shares[end] < _MOST_OF_A_DAY * shares[neighbour])[logged[end] > 0].all())

    starts_late = not is_cumulative and is_partial(0, 1, min(stored)[0] < days.times[0])
    ends_early = is_partial(-1, -2, max(stored)[0] > days.times[-1])
    return sorted({int(days.times[end]) for end, is_cut in ((0, starts_late), (-1, ends_early)) if is_cut})


def _entries(study: Study, export: Export, days: Observations, earlier: Mapping[int, Observations]) -> _Stored:
    is_binary, is_late, cells = study.experiment.is_binary, has_late_outcomes(study, export), _Stored()
    dates = sorted(earlier, reverse=True)
    seen = [days, *(earlier[date] for date in dates)]
    at = days.has_row.nonzero()
    views = zip(*(_figures_of(each, at, is_binary, is_late) for each in seen), strict=True)
    is_awaited = (days.given > days.outcomes.count)[at] & (not export.cumulative)
    model = LogEntry if export.batch else ExportedDay
    for day, arm, given, awaits, figures in zip(
        days.times[at[0]].tolist(), at[1].tolist(), days.given[at].tolist(), is_awaited.tolist(), views, strict=True
    ):
        entry = {"arm": (name := study.arms[arm].name), **({"items": given} if awaits else figures[0])}
        if dates and not awaits:  # one that equals the next is not needed, as that also serves the dates before it
            stood = [
                {"on": datetime.date.fromordinal(date), **then}
                for date, then, later in zip(dates, figures[1:], figures, strict=False)
                if date > day and then != later
            ]
            entry |= {"earlier": stood[::-1]} if stood else {}
        entry |= (
            {"batch": day} if export.batch else {"date": datetime.date.fromordinal(day).isoformat(), "is_late": is_late}
        )
        try:
            cells[day, arm] = [model.model_validate(entry)]
        except ValueError:
            when = f"in batch {day}" if export.batch else f"on {ordinal_text(day)}"
            raise InputError(f"the figures of “{name}” {when} are too large") from None
    return cells


def _figures_of(days: Observations, at: tuple[Counts, ...], is_binary: bool, is_late: bool) -> Iterator[dict[str, Any]]:
    """Of each of these cells, as a row of the log has them."""
    outcomes, packed = days.outcomes[at], {name: each.packed()[at].tolist() for name, each in days.metrics.items()}
    for place, cell in enumerate(np.transpose([outcomes.count, outcomes.total, outcomes.squares]).tolist()):
        found = _figures(cell, is_binary, is_late)
        if packed:
            found["metrics"] = {
                name: [rounded(each, _DIGITS) for each in own[place] if not math.isnan(each)]
                for name, own in packed.items()
            }
        yield found


def _figures(cell: list[float], is_binary: bool, is_late: bool) -> dict[str, Any]:
    items, total, squares = cell
    found = {"items": int(items), "total": float(round(total)) if is_binary else rounded(total, _DIGITS)}
    if is_binary or math.isnan(squares):
        return found
    if is_late and (items < 2 or squares < 0):  # earlier items' outcomes can leave a day no variance of its own
        return found | {"sum_of_squares": rounded(squares + (total**2 / items if items else 0), _DIGITS)}
    return found | ({"variance": rounded(max(squares, 0) / (items - 1), _DIGITS)} if items > 1 else {})


def _check_successes(cells: _Stored, arms: list[str], item: Noun) -> None:
    """A day's successes need not fit its new items, but an arm's must fit all of its items."""
    items, totals = defaultdict[int, int](int), defaultdict[int, int](int)
    for (_, arm), rows in cells.items():
        total = 0.0
        for row in rows:
            items[arm] += row.items
            total += row.total or 0
        totals[arm] += round(total)
    for arm in (arm for arm in items if totals[arm] > items[arm]):
        text = (
            "“{arm}” cannot have {total} successes among {items:,} {word} in all; check the outcome and count columns"
        )
        raise InputError(
            Note(
                "too-many-successes",
                text,
                arm=arms[arm],
                total=figure(totals[arm], 12),
                items=items[arm],
                word=item.many,
            )
        )


def _kept_notes(
    kept: _Stored, days: Sequence[int], partial: Sequence[int], arms: list[str], layout: Layout
) -> list[Note]:
    notes, covered, nouns = [], set(days), ("batch", "batches") if layout.batch else ("day", "days")
    if others := {day for day, _ in kept} - covered - set(partial):
        span = " to ".join(map(layout.time_text, dict.fromkeys([*days[:1], *days[-1:]]))) or f"no whole {nouns[0]}"
        text = "The export covers only {span}, so the log keeps its other {days}."
        notes.append(Note("days-kept", text, span=span, days=counted(len(others), *nouns)))
    if partial:
        text = "The export has only a part of {days}, so the log's rows are kept for that."
        notes.append(Note("part-day", text, days=listed(list(map(layout.time_text, partial)))))
    if lacking := [(day, arm) for day, arm in kept if day in covered]:
        text = "The export lacks {arms} on {days}, so the log's rows are kept for that."
        names = listed([f"“{arms[arm]}”" for arm in sorted({arm for _, arm in lacking})])
        notes.append(Note("arm-kept", text, arms=names, days=counted(len(dict(lacking)), *nouns)))
    return notes
