"""A header that comes again: a page break within one table, or the start of another table."""

from collections.abc import Collection, Iterable

from ...errors import InputError
from ...notes import Note, Option
from ..layout import Layout
from ..sources.engine import Engine
from ..sources.table import Table
from .grouping import Group, State


class Sections:
    """Finds each repeated header, and the notes that lead up to it from an empty row or a comment."""

    def __init__(self, table: Table, layout: Layout) -> None:
        self._table, self._wanted = table, layout.table
        # Among single items a missing figure is common, so only among counts can such a row be a title.
        self._openers = {State.BLANK, State.MISSING} if layout.count else {State.BLANK}
        self.headers: list[int] = []
        self.set_apart: list[int] = []
        """The headers that have an empty row, a comment or a title above them."""
        self._previous, self._notes_from = 0, 0

    def kept(self, engine: Engine, rows: str, groups: list[Group]) -> str:
        """A query for a piece's `rows` without the notes above a header, and only in the table that the user chose."""
        last_rows = {group.state: group.last_row for group in sorted(groups, key=lambda group: group.last_row)}
        notes = []
        if State.HEADER in last_rows:
            notes = self._follow(
                engine.fetch(f"SELECT row, state FROM ({rows}) WHERE state <> {State.USED:d} AND place = 0")
            )
        elif last_rows.get(State.BLANK, 0) > last_rows.get(State.USED, 0):  # the next piece may begin with a header
            self._previous, self._notes_from = max(last_rows.values()), last_rows[State.BLANK]
        conditions = [f"row NOT IN ({', '.join(map(str, notes))})"] if notes else []
        if isinstance(self._wanted, int):
            bounds = [0, *self.headers][self._wanted - 1 : self._wanted + 1]
            conditions += [f"row {sign} {row}" for sign, row in zip("><", bounds, strict=False)] or ["false"]
        return f"FROM ({rows}) WHERE {' AND '.join(conditions)}" if conditions else rows

    def check(self, starts: list[int], spans: Collection[tuple[int, int]]) -> list[str]:
        """Unless the user has chosen, no arm may be on both sides of a table's start. `spans` are the arms' rows.

        Returns a warning if tables of different arms were taken together.
        """
        if isinstance(self._wanted, int) and self._wanted > len(self.headers) + 1:
            reason = f"has no table {self._wanted}; the last is table {len(self.headers) + 1}"
            raise InputError(reason, source=self._table.source)
        for first, last in spans if self._wanted is None else ():
            if row := next((row for row in starts if first < row < last), None):
                template = "a second table begins, with the same arms; choose one ({one}), or add them up ({both})"
                reason = Note("second-table", template, one=Option("table", "1", "2"), both=Option("table", "all"))
                raise self._table.fault(row, reason)
        if self._wanted is None and starts and sum(last < starts[0] for _, last in spans) > 1:
            template = "A second table begins in row {row}, and was read too. For the first alone, give {option}."
            return [Note("second-table", template, row=starts[0], option=Option("table", "1"))]
        return []

    def _follow(self, rows: Iterable[tuple[int, int]]) -> list[int]:
        """Takes the number and State of each row without figures, and returns those that are notes above a header."""
        notes: list[int] = []
        for row, state in rows:
            if row != self._previous + 1:
                self._notes_from = 0
            self._previous = row
            if state in self._openers:
                self._notes_from = self._notes_from or row
            elif state == State.HEADER:
                self.headers.append(row)
                if self._notes_from:
                    self.set_apart.append(row)
                    notes += range(self._notes_from, row)
                self._notes_from = 0
        return notes
