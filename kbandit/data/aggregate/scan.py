"""Adding up one table: the engine groups its rows, and here each group is given to an arm or left out."""

import re
from collections.abc import Generator, Sequence
from dataclasses import replace

import numpy as np

from ...errors import InputError
from ...notes import Note, Option
from ...words import fold, listed, numbered
from ..checks.repeats import RepeatedRows, RowHashes
from ..checks.returning import SAMPLE, check_units, unit_columns
from ..checks.subtotals import Segments, subtotal_in
from ..checks.totals import total_arms, total_rows
from ..layout import Layout
from ..parse.dates import second_sql, zoned_sql
from ..parse.number_column import NumberColumn
from ..parse.numbers import is_missing
from ..parse.row_kinds import COUNTS, ITEM
from ..parse.row_reader import RowReader, unit_sql
from ..sources.engine import Engine, Piece, literal, text_of
from ..sources.table import Table
from ..titles import TIME_COLUMN
from .grouping import MOST_GROUPS, Group, Grouper, State, keys_in_sql
from .measuring import moments_by, sample_of
from .running_totals import Checkpoints, times_of
from .sections import Sections
from .selection import Selection
from .sums import Slot, Split, Sums
from .visits import Visits

_RATE_COLUMN = re.compile(r"%|\b(rate|ratio|percent|share|c[tv]?r)\b|_rate", re.IGNORECASE)
_WORDS_OF_A_NOTE = 3  # an arm's name is seldom so long, and a remark under a table seldom shorter
_NO_DATA = (State.BLANK, State.HEADER)

_Screen = Segments | RowHashes | RepeatedRows
"""A check that is shown every row as the table is added up."""


def add_up(
    engine: Engine, table: Table, layout: Layout, arms: list[str], by: Split | None, units: Visits | None
) -> Generator[float, None, Sums]:
    """Yields the share read. `arms` are a row's arms if no column names them; `units` is given the rows too."""

    def scanned(
        reader: RowReader, by: Split | None, units: Visits | None = None, screens: Sequence[_Screen] = ()
    ) -> Generator[float, None, Sums]:
        return _Scan(engine, reader, layout, arms, by, units, screens, bool(repeats)).run()

    reader, subtotals, repeats = RowReader(table, layout), {}, dict[int, str]()
    segments = Segments(engine, reader, layout, by)
    day = table.column(by.column) if by else 0
    hashes = [RowHashes(engine, reader, day)] if by and by.days and layout.count and not layout.cumulative else []
    units_wait = bool(units and (segments.columns or hashes))  # they cannot give rows back
    sums = yield from scanned(reader, by, None if units_wait else units, [segments, *hashes])
    filled = [slot for slot, tally in sums.tallies.items() if tally.rows]  # each has a row of its own, or of its day's
    if any(each.any_repeat(len(dict(filled) if layout.is_wide else filled)) for each in hashes):
        repeated = RepeatedRows(engine, reader, day, segments.indexes)
        yield from scanned(reader, by, None, [repeated])
        if repeats := repeated.found(sums.is_binary):
            numbers = literal(",".join(map(str, repeats)))  # far quicker to parse than a list
            engine.fetch(f"CREATE OR REPLACE TABLE repeats AS SELECT unnest(split({numbers}, ','))::BIGINT AS row")
            segments = Segments(engine, reader, layout, by)
            sums = yield from scanned(reader, by, None, [segments])
    for column in segments.suspects():
        try:
            split = yield from scanned(reader, Split(table.header[column]))
        except InputError:  # the column has too many values
            continue
        if found := subtotal_in(split, reader.kind, table.header[column]):
            subtotals[column] = found
    left_out = {column: found.value for column, found in subtotals.items() if found.is_sure}
    if left_out or units_wait:
        sums = yield from scanned(RowReader(table, layout, left_out), by, units)
    if not (units or layout.cumulative or reader.keeps_totals) and (rows := total_rows(sums.by_arm(), reader.kind)):
        sums = yield from scanned(RowReader(table, layout, left_out, rows), by)
    sums.notes += [found.note for found in subtotals.values()]
    sums.notes += [_repeats_note(repeats, sums)] if repeats else []
    sums.labels = segments.constant_labels() if by and by.days else {}
    return sums


def _repeats_note(repeats: dict[int, str], sums: Sums) -> Note:
    text = "Rows that were loaded twice count once: {rows} earlier ones, for {days}."
    rows = numbered("row", "rows", list(repeats), ("repeats", "repeat"))
    days = listed([sums.keys[key] for key in dict.fromkeys(repeats.values())], 5)
    return Note("repeated-rows", text, rows=rows, days=days)


class _Scan:
    def __init__(
        self,
        engine: Engine,
        reader: RowReader,
        layout: Layout,
        arms: list[str],
        by: Split | None,
        units: Visits | None,
        screens: Sequence[_Screen],
        has_repeats: bool,
    ) -> None:
        table = reader.table
        self._engine, self._table, self._layout, self._units = engine, table, layout, units
        self._reader, self._sums, self._screens, self._has_repeats = reader, Sums(table.source), screens, has_repeats
        self._by = table.column(by.column) if by else None
        self._second = "NULL::DOUBLE"
        if by and by.days and layout.events and not layout.batch:
            moment = text_of(table.column(by.column))
            self._second = second_sql(f"coalesce({zoned_sql(moment, by.zone, False)}, {moment})" if by.zone else moment)
        clock = table.column(layout.cumulative) if layout.cumulative else None
        self._clock = None if clock is None else NumberColumn(table, clock, layout.decimal)
        extra = {} if clock is None else {clock: text_of(clock)}
        extra |= {self._by: by.sql(text_of(self._by))} if by and self._by is not None else {}
        self._selection = Selection(self._reader, layout, arms, extra)
        self._grouper = Grouper(engine, self._reader.kind, layout.is_wide, singly=bool(self._clock), cap=layout.cap)
        self._sections = Sections(table, layout)
        self._checkpoints: dict[Slot, Checkpoints] = {}
        self._spans: dict[str, tuple[int, int]] = {}  # the first and last row with figures, of each arm
        self._first_rows: dict[str, int] = {}  # with figures or without
        self._totals: dict[str, None] = {}
        self._several_arms: dict[str, None] = {}
        self._unit_columns = unit_columns(table, layout)
        self._most_successes = 0.0

    def run(self) -> Generator[float, None, Sums]:
        for piece in self._table.pieces(self._engine, [column.index for column in self._reader.numbers]):
            others = f"FROM ({piece.sql}) WHERE row NOT IN (FROM repeats)"
            self._take(replace(piece, sql=others) if self._has_repeats else piece)
            yield piece.progress
        self._check_sections()
        if self._reader.kind == COUNTS and not self._sums.is_binary:
            self._accept_fractions()
        if self._clock:
            self._end_checkpoints(self._clock)
        self._drop_notes()
        self._drop_totals()
        if self._several_arms:
            text = "Left out, as the units that saw multiple arms: {arms}."
            self._sums.notes.append(Note("several-arms", text, arms=listed(list(self._several_arms))))
        grid = self._table.grid
        self._sums.notes += filter(None, dict.fromkeys(column.doubt for column in self._reader.numbers))
        self._sums.notes += filter(None, [grid.encoding_advice([*self._sums.arms.values(), *self._sums.keys.values()])])
        self._sums.mixture = self._selection.mixture(sum(tally.rows for tally in self._sums.tallies.values()))
        return self._sums

    def _take(self, piece: Piece) -> None:
        keys = self._selection.choose_keys()
        groups = self._grouper.groups(rows := self._rows(piece, keys, thorough=False), len(keys))
        if _has(groups, State.FAULT) and self._reader.gives_up_hope():
            groups = self._grouper.groups(rows := self._rows(piece, keys, thorough=False), len(keys))
        if _has(groups, State.FAULT):
            self._reader.settle_marks(self._engine, piece)
        if _has(groups, State.FAULT, State.BLANK, State.HEADER):
            groups = self._grouper.groups(rows := self._rows(piece, keys, thorough=True), len(keys))
        if (kept := self._sections.kept(self._engine, rows, groups)) != rows:
            groups = self._grouper.groups(rows := kept, len(keys))
        slots = {group.keys: slot for group in groups if (slot := self._place(piece, group))}
        if len(groups) == MOST_GROUPS:
            raise InputError(f"splits into over {MOST_GROUPS:,} groups of rows", source=self._table.source)
        self._find_skips(piece, groups)
        while slots and self._unit_columns:
            column, top = self._unit_columns.pop(), replace(piece, sql=f"FROM ({piece.sql}) LIMIT {SAMPLE}")
            sample = self._reader.query(top, keys, {"candidate": unit_sql(text_of(column))}, thorough=False)
            check_units(self._engine, self._table, column, sample, slots, bool(self._layout.arm))
        if self._units:
            self._units.add(rows, slots)
        elif self._reader.terms and not self._layout.id:
            self._measure(f"FROM ({rows}) WHERE state = {State.USED:d}", len(keys), slots)
        for screen in self._screens:
            screen.add(rows, len(keys), slots)

    def _measure(self, rows: str, keys: int, slots: dict[tuple[str | None, ...], Slot]) -> None:
        reader, names = self._reader, [f"k{index}" for index in range(keys)]
        for cells, measures in moments_by(self._engine, rows, names, reader.terms, reader.kind):
            if cells in slots:
                self._sums.tallies[slots[cells]].add_measures(measures)
        if slots and self._by is None and self._layout.deciding.width > 1:
            self._sums.samples.append(sample_of(self._engine, f"{rows} AND {keys_in_sql(slots)}", reader.terms))

    def _find_skips(self, piece: Piece, groups: Sequence[Group]) -> None:
        reader, found = self._reader, self._sums.skips_found
        for code in set(self._layout.skip) - found:
            if reader.arm is not None and any(
                fold(self._selection.cell(each, reader.arm)) == fold(code) for each in groups
            ):
                found.add(code)
            elif self._layout.is_wide or any(each.state != State.USED for each in groups):
                holds = " OR ".join(column.holds_sql([code], thorough=True) for column in reader.figures)
                found.update(code for _ in self._engine.fetch(f"SELECT 1 FROM ({piece.sql}) WHERE {holds} LIMIT 1"))

    def _rows(self, piece: Piece, keys: list[str], thorough: bool) -> str:
        """A query for the piece's rows. Those that screens or units will read again are parsed only once."""
        more = {name: sql for screen in self._screens for name, sql in screen.columns.items()}
        if self._units:
            more["second"] = self._second
        rows = self._reader.query(piece, keys, more, thorough)
        if not (more or self._reader.terms):
            return rows
        self._engine.fetch(f"CREATE OR REPLACE TABLE parsed AS {rows}")
        return "FROM parsed"

    def _place(self, piece: Piece, group: Group) -> Slot | None:
        """Adds a group's rows to their arm's tally, and returns its slot. None if the rows belong to no arm."""
        selection, sums = self._selection, self._sums
        if group.state in _NO_DATA or not selection.is_wanted(group):
            return None
        (arm, is_total, is_several), slot, is_used = selection.label_of(group), None, False
        if is_total or group.state == State.TOTAL:
            self._totals[f"row {group.first_row}" if group.state == State.TOTAL else f"“{arm}”"] = None
        elif is_several:
            self._several_arms[repr(arm)] = None
            return None
        elif arm is not None and group.state != State.SUBTOTAL:
            if group.state == State.FAULT:
                raise self._reader.fault(self._engine, piece, group.first_row)
            slot = sums.slot("" if self._by is None else selection.cell(group, self._by), arm)
            self._first_rows.setdefault(slot[1], group.first_row)
            is_used = group.state == State.USED and self._add(slot, group)
            sums.blank_rows += group.rows * (group.state == State.MISSING)
        sums.skipped_rows += group.rows if group.place == 0 and not is_used else 0
        return slot

    def _add(self, slot: Slot, group: Group) -> bool:
        """Returns whether the rows count, which checkpoints without a time do not."""
        tally, bins = self._sums.tallies[slot], group.bins
        if self._clock:
            if is_missing(time := self._selection.cell(group, self._clock.index)):
                return False
            self._checkpoints.setdefault(slot, Checkpoints(tally.name, self._clock)).add(time, bins)
        else:
            tally.add(bins)
        first, last = self._spans.get(slot[1], (group.first_row, 0))
        # A remark under the table has an empty outcome too, and must not pass for an arm's only zero.
        if not (self._layout.blank == "zero" and not last and group.rows == 1 and not bins.mean.any()):
            self._spans[slot[1]] = first, max(last, group.last_row)
        self._sums.has_zero = self._sums.has_zero or 0 in bins.mean.tolist()
        self._selection.note_studies(group)
        self._sums.is_binary = self._sums.is_binary and bins.are_binary(self._reader.kind)
        if self._most_successes < 1:  # all that is asked of it
            self._most_successes = max(self._most_successes, np.max(bins.mean * bins.items, initial=0))
        return True

    def _end_checkpoints(self, clock: NumberColumn) -> None:
        """Only each slot's last checkpoint counts, as it includes all the others."""
        sums, notes = self._sums, list[Note]()
        rows = {
            label: int(row.first_row[0]) for each in self._checkpoints.values() for label, row in each.by_label.items()
        }
        # Where the clock is also the key, a slot has one checkpoint, and its label need not be read here.
        times = dict.fromkeys(rows, 0) if clock.index == self._by else times_of(rows, clock, self._layout.date_order)
        for slot, checkpoints in self._checkpoints.items():
            *_, last = (ordered := checkpoints.in_order(times)).values()
            sums.tallies[slot].add(last)
            for note in checkpoints.impossible_steps(ordered, sums.is_binary, self._layout.item):
                notes.append(
                    Note(note.code, "In “{key}”, {note}", key=sums.keys[slot[0]], note=note) if slot[0] else note
                )
        if len(sums.keys) > 1 and notes[1:]:
            notes = [Note(notes[0].code, "{note} The same holds for {more} more.", note=notes[0], more=len(notes) - 1)]
        sums.notes += notes

    def _check_sections(self) -> None:
        """A header straight after data is a page break, unless all above it is a whole table: a row for each arm."""
        sections, table = self._sections, self._table
        starts = sections.set_apart
        if sections.headers and self._reader.kind is not ITEM and not any(map(TIME_COLUMN.search, table.header)):
            rows_above = sections.headers[0] - table.header_row - 1
            starts = sections.headers if rows_above <= len(self._spans) + len(self._totals) else starts
        self._sums.notes += sections.check(starts, self._spans.values())

    def _accept_fractions(self) -> None:
        """Ad platforms share a conversion among clicks. But a column of rates has fractions too."""
        title = self._reader.figures[0].title
        if self._most_successes < 1 or _RATE_COLUMN.search(title):
            reason = f"column {title!r} holds fractions that look like rates; name the column of successes instead"
            raise InputError(reason, source=self._table.source)
        self._sums.is_binary = True
        text = "Column {title!r} holds fractions, which were taken as shares of a success."
        self._sums.notes.append(Note("fractions", text, title=title))

    def _drop_notes(self) -> None:
        """Text in the arm's column without any figure is a remark, if it is marked or set below the table like one."""
        end = max((last for _, last in self._spans.values()), default=0)

        def is_note(arm: str, row: int) -> bool:
            return arm.startswith(("#", "```")) or row > end + (len(arm.split()) < _WORDS_OF_A_NOTE)

        if self._layout.arm:
            self._sums.drop(
                arm for arm, row in self._first_rows.items() if arm not in self._spans and is_note(arm, row)
            )

    def _drop_totals(self) -> None:
        option = Option.where(self._table.header[self._reader.label], "*")
        if self._layout.arm and not self._units:
            arms = self._sums.by_arm()
            meant = {fold(arm.name) for arm in arms if self._selection.is_given_as_arm(arm.name)}
            names = [arm.name for arm in total_arms(arms, meant, self._reader.kind, self._table.source, option)]
            self._sums.drop(names)
            self._totals |= dict.fromkeys(f"“{name}”" for name in names)
        if self._totals:
            text = "Left out as a total: {rows}. To keep such rows, give {option}."
            self._sums.notes.append(Note("totals", text, rows=listed(list(self._totals)), option=option))


def _has(groups: list[Group], *states: State) -> bool:
    return any(group.state in states for group in groups)
