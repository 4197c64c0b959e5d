"""The one path by which tables of every layout and format are added up."""

from collections.abc import Generator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from ..errors import InputError
from ..metric_form import ROWS
from ..notes import Note, Option
from ..words import counted, fold, listed
from .aggregate.scan import add_up
from .aggregate.sums import Split, Sums
from .aggregate.visits import EVENTS, Visits
from .batches import await_batches
from .checks.blanks import all_zero_notes, check_blanks
from .checks.many_tests import tests_column
from .checks.outliers import outlier_notes
from .checks.overlaps import drop_overlaps
from .events import last_covered, split_layout, take_in_events
from .layout import Layout
from .layout_checks import check_layout
from .parse.row_kinds import ITEM, row_kind
from .sources.engine import open_engine
from .sources.formats import read_table
from .sources.header import with_columns
from .sources.table import Table

Value = TypeVar("Value")


def sums_of(
    tables: Sequence[Table], layout: Layout, by: Split | None, events: Table | None = None
) -> Generator[float, None, Sums]:
    """Yields the share read. `events` spares opening the layout's file of events again."""
    check_layout(layout, len(tables))
    if not tables or len({Path(table.source).resolve() for table in tables}) < len(tables):
        raise InputError("give at least one file, and each only once")
    if layout.events and not layout.outcome:  # a unit with any event is a yes
        layout = replace(layout, cap=1.0)
    own, of_events, events_by = layout, layout, by
    if layout.events:
        own, of_events, events, events_by = split_layout(layout, tables, events or read_table(layout.events), by)
    tables = [with_columns(table, [(name,) for name in (*own.columns, by and by.column) if name]) for table in tables]
    sums, kind = Sums(listed([table.source for table in tables], 4)), row_kind(layout)
    sums.tests_column = None if by else tests_column(tables[0], own)
    if not layout.is_wide:
        source, named = events or tables[0], layout.mean or layout.outcome
        sums.outcome = source.header[source.column(named[0])] if named and named[0] != ROWS else "events"
    steps = len(tables) + bool(layout.id) + bool(events)
    with open_engine(
        sums.source, [path for table in (*tables, events) if table for path in table.grid.readable]
    ) as engine:
        units = Visits(engine, layout) if layout.id else None
        parts, names = [], _file_names(tables)
        for step, (table, name) in enumerate(zip(tables, names, strict=True)):
            arms = [] if layout.arm else layout.arm_names if layout.is_wide else [name]
            if units:
                units.file = step
            parts.append((yield from _as_step(add_up(engine, table, own, arms, by, units), step, steps)))
            _check_filled(parts[-1], own)
        if by and by.days and parts[1:]:
            sums.notes += drop_overlaps(parts, by.days(_merged(parts), by.column), units, layout)
        for part, name in zip(parts, names, strict=True):
            notes = [Note(getattr(note, "code", ""), "{name}: {note}", name=name, note=note) for note in part.notes]
            sums.merge(replace(part, notes=list(notes)) if parts[1:] else part)
        check_blanks(sums, own)
        outcomes = sums
        if units and events:
            units.file = len(tables)
            outcomes = yield from _as_step(
                add_up(engine, events, of_events, [EVENTS], events_by, units), steps - 2, steps
            )
            take_in_events(sums, outcomes, units, layout)
        has_events = outcomes is not sums and any(each.rows for each in outcomes.tallies.values())
        sums.notes += all_zero_notes(outcomes) if has_events or not (events and layout.batch) else []
        if units and by and by.days:
            days = by.days(sums, by.column)
            event_days = by.days(outcomes, events_by.column) if events_by and has_events else {}
            if events and layout.batch:
                await_batches(sums, units, days)
                event_days = {"": max(days.values())}  # after every exposure
            elif events:
                sums.last_event = last_covered(outcomes, event_days, days)
            if by.only_orders:
                days = {key: time for key, time in days.items() if time not in sums.awaited} or days
                sums.is_binary |= bool(events)
                yield from _as_step(units.replace_rows(sums, layout.id or "", days, event_days), steps - 1, steps)
            else:
                sums.cohorts = yield from _as_step(units.cohorts(sums, days, event_days), steps - 1, steps)
        elif units:
            sums.is_binary |= bool(events)
            yield from _as_step(units.replace_rows(sums, layout.id or ""), steps - 1, steps)
    if sums.skipped_rows:
        text = "{rows} with no arm, a missing figure or a total had to be skipped."
        sums.notes.append(Note("skipped-rows", text, rows=counted(sums.skipped_rows, "row")))
    if unmatched := [repr(code) for code in layout.skip if code not in sums.skips_found]:
        text = "No arm or figure is {values}, so {option} left nothing out for that.{days}"
        hint = Note("leave-out", " To leave out days, amend the plan (amend {option}).", option=Option("leave-out"))
        values = {
            "values": listed(unmatched),
            "option": Option("skip"),
            "days": hint if by and by.days and not by.only_orders else "",
        }
        sums.notes.append(Note("skip-unmatched", text, **values))
    if kind is ITEM and not sums.is_binary and layout.cap is None:
        sums.notes += outlier_notes(sums.by_arm(), layout.item)
    _put_control_first(sums, layout.control)
    return sums


def _merged(files: Sequence[Sums]) -> Sums:
    """To read the files' dates together, as one file's may not show their order of day and month."""
    every = Sums(files[0].source)
    for sums in files:
        every.merge(sums)
    return every


def _as_step(work: Generator[float, None, Value], step: int, steps: int) -> Generator[float, None, Value]:
    while True:
        try:
            share = next(work)
        except StopIteration as end:
            return end.value
        yield (step + share) / steps


def _file_names(tables: Sequence[Table]) -> list[str]:
    """The shortest that tell them apart: without the extension, their folders', with the extension, or whole."""
    paths = [Path(table.source) for table in tables]
    stems = [Path(path.name.removesuffix(".gz")).stem for path in paths]
    choices = (stems, [path.resolve().parent.name for path in paths], [path.name for path in paths])
    return next((names for names in choices if len(set(map(fold, names))) == len(paths)), list(map(str, paths)))


def _check_filled(sums: Sums, layout: Layout) -> None:
    if not any(tally.items for tally in sums.tallies.values()):
        needed = listed([repr(name) for name in (layout.arm, layout.id, *layout.groups[0]) if name])
        filtered = " that passes the filter" if layout.where else ""
        if any(tally.rows for tally in sums.tallies.values()):
            raise InputError(f"has no {layout.item.many} yet: every row{filtered} counts 0", source=sums.source)
        raise InputError(f"has no row with {needed}{filtered}", source=sums.source)


def _put_control_first(sums: Sums, control: str | None) -> None:
    if control is None:
        return
    if fold(control) not in sums.arms:
        arms = listed(list(map(repr, sums.arms.values())))
        raise InputError(f"has no arm {control!r} to take as the control; its arms are {arms}", source=sums.source)
    sums.arms = {fold(control): ""} | sums.arms
