"""A table's cells as figures: the engine's query for them, and what is wrong with a row that it cannot read."""

from collections.abc import Iterable, Mapping, Sequence

from ...errors import InputError
from ...metric_form import ROWS
from ...study import limits
from ...words import fold
from ..aggregate.grouping import State
from ..checks.totals import SAYS_FOOTER, SAYS_TOTAL, says_total
from ..layout import NOTHING, Layout
from ..sources.engine import Engine, Piece, literal, literals, text_of
from ..sources.table import Table, cell_text
from .number_column import Constant, NumberColumn
from .numbers import is_number
from .row_kinds import ITEM, row_kind
from .terms import Term, Terms, matching_sql

NO_NAME = ("", "na", "n/a", "#n/a", "#n/a!", "nan", "null")
"""What stands where an arm or a unit is unknown."""
_MARK_SAMPLE = 50_000  # cells; if none of so many shows its decimal mark, none will


class RowReader:
    """Reads one table. It leaves out the rows numbered in `totals`, and those with a column's value in `subtotals`."""

    def __init__(
        self, table: Table, layout: Layout, subtotals: Mapping[int, str] | None = None, totals: Sequence[int] = ()
    ) -> None:
        self.table, self.kind, self._totals = table, row_kind(layout), totals
        self._subtotals, self._blank_is_zero = subtotals or {}, layout.blank == "zero" and bool(layout.outcome)
        self._item = layout.item
        self.groups = [self._columns(layout, names) for names in layout.groups]
        """The columns of each arm that a row has figures for."""
        self.figures = [column for group in self.groups for column in group]
        self.terms, self._outcome_where = Terms(layout), layout.outcome_where
        self._further = {
            place: self._column(layout, term.column)
            for place, term in enumerate(self.terms.all)
            if place not in layout.elsewhere
        }
        self.numbers = [each for each in (*self.figures, *self._further.values()) if not isinstance(each, Constant)]
        """Every column that is read as numbers."""
        self.arm = table.column(layout.arm) if layout.arm else None
        self.unit = table.column(layout.id) if layout.id else None
        self.columns = [index for index in (self.arm, self.unit) if index is not None]
        self.columns += [column.index for column in self.figures]
        """The index of every column that is read."""
        filled = (
            index for index, title in enumerate(table.header) if title or any(row[index] for row in table.first_rows)
        )
        self.label = next(index for index, title in enumerate(table.header) if title) if self.arm is None else self.arm
        """The column that names the rows."""
        self.keeps_totals = any(table.column(name) == self.label and value == "*" for name, value in layout.where)
        self._says_total = {} if self.keeps_totals else self._total_patterns(layout, next(filled))

    def query(self, piece: Piece, keys: list[str], more: Mapping[str, str], thorough: bool) -> str:
        """For row, the keys as k0, k1, …, state, unit, and place with the figures a, b, c: a row for each arm in it.

        `more` is the SQL of further columns, by name. Only a `thorough` query parses every column, to tell an empty row
        or a comment from missing figures.
        """
        values = ", ".join(f"{self._figure_sql(column, thorough)} AS f{column.index}" for column in self.figures)
        values += "".join(f", {column.sql(thorough)} AS e{place}" for place, column in self._further.items())
        values += f", {'NULL' if self.unit is None else unit_sql(text_of(self.unit))} AS unit"
        columns = [f"{key} AS k{place}" for place, key in enumerate(keys)]
        columns += [*(f"{sql} AS {name}" for name, sql in more.items()), "unit"]
        places = [
            map(str, range(len(self.groups))),
            *((f"f{each.index}" for each in part) for part in zip(*self.groups, strict=True)),
        ]
        for name, parts in zip(("place", *self.kind.figures), map(", ".join, places), strict=True):
            columns.append(f"unnest([{parts}]) AS {name}" if len(self.groups) > 1 else f"{parts} AS {name}")
        for place, term in enumerate(self.terms.all):
            own = f"if({self._counts_sql(term)}, e{place}, NULL)" if place in self._further else "NULL::DOUBLE"
            columns.append(f"{own} AS x{place}")
        columns.append(f"{self._state(thorough)} AS state")
        return f"SELECT row, {', '.join(columns)} FROM (SELECT *, {values} FROM ({piece.sql}))"

    def _counts_sql(self, term: Term) -> str:
        """Whether a row adds to a term. The export's filter on a column holds unless the term has its own."""
        own = {fold(name) for name, _ in term.where}
        others = [each for each in self._outcome_where if not (term.is_before or fold(each[0]) in own)]
        return matching_sql(self.table, [*term.where, *others])

    def _figure_sql(self, column: NumberColumn, thorough: bool) -> str:
        """An empty outcome can be 0 only in a row that has something else, unless the table has no other column."""
        if self._outcome_where:
            value = f"coalesce({column.sql(thorough)}, 0)" if self._blank_is_zero else column.sql(thorough)
            return f"if({matching_sql(self.table, self._outcome_where)}, {value}, 0)"
        if not (self._blank_is_zero and any(column is group[0] for group in self.groups)):
            return column.sql(thorough)
        seen = self.columns if self.arm is not None else range(len(self.table.header))
        is_row = f"trim(concat({', '.join(map(text_of, seen))})) <> ''" if len(seen) > 1 else "true"
        return f"coalesce({column.sql(thorough)}, if({is_row}, 0, NULL))"

    def gives_up_hope(self) -> bool:
        """From now on, figures need not be as plain as the first rows' are. Returns whether any had to be."""
        hopeful = [column for column in self.numbers if column.is_hopeful]
        for column in hopeful:
            column.is_hopeful = False
        return bool(hopeful)

    def settle_marks(self, engine: Engine, piece: Piece) -> None:
        """Look in a piece for the decimal marks that are still unknown."""
        unsettled = [column for column in self.numbers if column.mark is None]
        for column in reversed(unsettled):  # items before their successes, which follow their mark
            cell = text_of(column.index)
            marked = f"n{column.index} IS NULL AND (contains({cell}, '.') OR contains({cell}, ','))"
            found = engine.fetch(f"SELECT {cell} FROM ({piece.sql}) WHERE {marked} LIMIT {_MARK_SAMPLE}")
            column.settle_mark([text for (text,) in found])

    def fault(self, engine: Engine, piece: Piece, row: int) -> InputError:
        """The error for a row that the query found faulty."""
        ((_, cells),) = self.table.cells(engine, piece, f"WHERE row = {row}")
        try:
            self.table.check_width(row, cells)
            groups = [[column.read(row, cells[column.index]) for column in group] for group in self.groups]
            for column in self._further.values():
                column.read(row, cells[column.index])
        except InputError as error:
            return error
        for values in (values for values in groups if None not in values):
            if engine.fetch(f"SELECT {self.kind.impossible.format(*map(literal, values))}")[0][0]:
                return self.table.fault(row, self._item.put_in(self.kind.complaint.format(*values)))
        odd = [cell_text(cells[column.index]) for column in self.numbers]
        return self.table.fault(row, f"write {', '.join(map(repr, odd))} in plain digits")

    def _column(
        self, layout: Layout, name: str, whole: bool = False, among: NumberColumn | None = None
    ) -> NumberColumn:
        if name in (ROWS, NOTHING):
            return Constant(self.table, self.table.column(layout.id) if layout.id else 0, float(name == ROWS))
        return NumberColumn(
            self.table, self.table.column(name), layout.decimal, whole=whole, among=among, skip=layout.skip
        )

    def _columns(self, layout: Layout, names: tuple[str, ...]) -> list[NumberColumn]:
        if layout.count and layout.outcome:
            items = self._column(layout, names[1], whole=True)
            return [self._column(layout, names[0], among=None if layout.totals_only else items), items]
        return [self._column(layout, name, whole=name in layout.count) for name in names]

    def _total_patterns(self, layout: Layout, first: int) -> dict[int, str]:
        """For each column that may call its row a total: not a filter's, nor one that says so throughout."""
        table, filters = self.table, {self.table.column(name) for name, _ in layout.where}
        # Parsing every cell of millions of items would be slow, and among items a total's sum gives it away.
        others = () if self.kind is ITEM and not layout.is_wide else range(len(table.header))
        patterns = {index: SAYS_TOTAL for index in others if index not in self.columns}
        patterns |= {first: SAYS_FOOTER} if self.arm is None else {}
        return {
            index: pattern
            for index, pattern in patterns.items()
            if index not in filters and not all(says_total(row[index]) for row in table.first_rows)
        }

    def _state(self, thorough: bool) -> str:
        """Each test is made only of the rows that fail the ones before, so a clean row costs little."""
        table, most = self.table, literal(limits.MAGNITUDE)
        beyond = list(map(text_of, range(len(table.header), table.width)))
        groups = [[f"f{column.index}" for column in group] for group in self.groups]
        impossible = [f"({self.kind.impossible.format(*group)})" for group in groups]
        has_unit = [] if self.unit is None else ["unit IS NOT NULL"]
        is_clean = [
            *(f"{cell} IS NULL" for cell in beyond),
            *(f"abs(f{column.index}) <= {most}" for column in self.figures),
            *(f"coalesce(abs(e{place}) <= {most}, true)" for place in self._further),
            *(f"NOT {each}" for each in impossible),
        ]
        is_fault = [
            *(f"trim({cell}) <> ''" for cell in beyond),
            *(f"abs(f{column.index}) > {most}" for column in self.figures),  # NaN is above everything
            *(f"abs(e{place}) > {most}" for place in self._further),
            *(f"{_filled(group)} AND {each}" for group, each in zip(groups, impossible, strict=True)),
        ]
        is_total = [_says(text_of(index), pattern) for index, pattern in self._says_total.items()]
        is_total += [f"row IN ({', '.join(map(str, self._totals))})"] if self._totals else []
        is_subtotal = [
            f"lower(trim(coalesce({text_of(index)}, ''))) = lower({literal(value)})"
            for index, value in self._subtotals.items()
        ]
        is_header = _all(f"lower(trim({text_of(i)})) = lower({literal(table.header[i])})" for i in self.columns)
        # A title can pass for a figure, as y does for yes. Then it takes the arm's title to tell the header by.
        can_pass = self.arm is not None and all(is_number(column.title) for column in self.numbers)
        arm = text_of(self.arm or 0)
        may_be_header = (
            f"if({arm} = {literal(table.header[self.arm or 0])}, {is_header}, false)" if can_pass else "false"
        )
        seen = range(len(table.header)) if thorough else self.columns
        has_comments = thorough and not any(
            cell_text(row[0]).startswith("# ") and is_number(row[self.figures[0].index]) for row in table.first_rows
        )
        is_comment = f"starts_with({text_of(0)}, '# ')" if has_comments else "false"
        tests = [
            (may_be_header, State.HEADER),
            (_any(is_total), State.TOTAL),
            (_any(is_subtotal), State.SUBTOTAL),
            (_all([*is_clean, *has_unit]), State.USED),
            (is_header, State.HEADER),
            (_any(_says(cell, SAYS_TOTAL) for cell in beyond), State.TOTAL),
            (is_comment, State.BLANK),
            (_any(is_fault), State.FAULT),
            (_all([_any(map(_filled, groups)), *has_unit]), State.USED),
            (f"trim(concat({', '.join(map(text_of, seen))})) = ''", State.BLANK),
        ]
        cases = " ".join(f"WHEN {test} THEN {state:d}" for test, state in tests if test.strip("()") != "false")
        return f"CASE {cases} ELSE {State.MISSING:d} END"


def unit_sql(cell: str) -> str:
    """The id in a cell, or NULL. Trimming is slow, so one in ASCII with no space that is no `NO_NAME` is spared it."""
    is_name = f"(strlen({cell}) > {max(map(len, NO_NAME))} OR {cell} BETWEEN '0' AND ':')"
    return f"""CASE WHEN {is_name} AND strlen({cell}) = length({cell}) AND NOT contains({cell}, ' ') THEN {cell}
        WHEN lower(trim({cell})) NOT IN ({literals(NO_NAME)}) THEN trim({cell}) END"""


def _says(cell: str, pattern: str) -> str:
    return f"if({cell} >= 'A', regexp_full_match(trim({cell}), {literal(pattern)}), false)"


def _all(conditions: Iterable[str]) -> str:
    return "(" + " AND ".join(f"({each})" for each in conditions) + ")"


def _any(conditions: Iterable[str]) -> str:
    return "(" + (" OR ".join(f"({each})" for each in conditions) or "false") + ")"


def _filled(names: list[str]) -> str:
    return " AND ".join(f"{name} IS NOT NULL" for name in names)
