"""A table's cells as figures: the engine's query for them, and what is wrong with a row that it cannot read."""

from collections.abc import Iterable, Sequence

from ..errors import InputError
from ..study import limits
from .columns import NumberColumn
from .engine import Engine, Piece, literal, literals
from .grouping import State
from .layout import Layout
from .row_kinds import ITEM, row_kind
from .table import Table, cell_text
from .totals import SAYS_FOOTER, SAYS_TOTAL, says_total

NO_NAME = ("", "na", "n/a", "#n/a", "#n/a!", "nan", "null")
"""What stands where an arm or a unit is unknown."""
_MARK_SAMPLE = 50_000  # cells; if none of so many shows its decimal mark, none will


class RowReader:
    """`totals` are rows already known to be totals."""

    def __init__(self, table: Table, layout: Layout, totals: Sequence[int] = ()) -> None:
        self.table, self.kind, self._totals = table, row_kind(layout), totals
        self.groups = [self._columns(layout, names) for names in layout.groups]
        """The columns of each arm that a row has figures for."""
        self.figures = [column for group in self.groups for column in group]
        self.arm = table.column(layout.arm) if layout.arm else None
        self.unit = table.column(layout.id) if layout.id else None
        self.columns = [index for index in (self.arm, self.unit) if index is not None]
        self.columns += [column.index for column in self.figures]
        """All that are read."""
        filled = (
            index for index, title in enumerate(table.header) if title or any(row[index] for row in table.first_rows)
        )
        self.label = next(index for index, title in enumerate(table.header) if title) if self.arm is None else self.arm
        """The column that names the rows."""
        self.keeps_totals = any(table.column(name) == self.label and value == "*" for name, value in layout.where)
        self._says_total = {} if self.keeps_totals else self._total_patterns(layout, next(filled))

    def query(self, piece: Piece, keys: list[int]) -> str:
        """For row, the keys as k0, k1, …, state, unit, and place with the figures a, b, c: a row for each arm in it."""
        values = ", ".join(f"{column.sql()} AS f{column.index}" for column in self.figures)
        columns = [f"c{index} AS k{place}" for place, index in enumerate(keys)]
        columns.append(f"{self._unit_sql()} AS unit")
        places = [
            map(str, range(len(self.groups))),
            *((f"f{each.index}" for each in part) for part in zip(*self.groups, strict=True)),
        ]
        for name, parts in zip(("place", *self.kind.figures), map(", ".join, places), strict=True):
            columns.append(f"unnest([{parts}]) AS {name}" if len(self.groups) > 1 else f"{parts} AS {name}")
        return (
            f"SELECT row, {self._state()} AS state, {', '.join(columns)} FROM (SELECT *, {values} FROM ({piece.sql}))"
        )

    def settle_marks(self, engine: Engine, piece: Piece) -> bool:
        """Look in a piece for the decimal marks that are still unknown. True if one was found."""
        unsettled = [column for column in self.figures if column.mark is None]
        for column in reversed(unsettled):  # items before their successes, which follow their mark
            cell = f"c{column.index}"
            marked = f"n{column.index} IS NULL AND (contains({cell}, '.') OR contains({cell}, ','))"
            found = engine.fetch(f"SELECT {cell} FROM ({piece.sql}) WHERE {marked} LIMIT {_MARK_SAMPLE}")
            column.settle_mark([text for (text,) in found])
        return any(column.mark for column in unsettled)

    def fault(self, engine: Engine, piece: Piece, row: int) -> InputError:
        """Why a row's state is FAULT."""
        ((_, cells),) = self.table.cells(engine, piece, f"WHERE row = {row}")
        try:
            self.table.check_width(row, cells)
            groups = [[column.read(row, cells[column.index]) for column in group] for group in self.groups]
        except InputError as error:
            return error
        for values in (values for values in groups if None not in values):
            if engine.fetch(f"SELECT {self.kind.impossible.format(*map(literal, values))}")[0][0]:
                return self.table.fault(row, self.kind.complaint.format(*values))
        odd = [cell_text(cells[column.index]) for column in self.figures]
        return self.table.fault(row, f"write {', '.join(map(repr, odd))} in plain digits")

    def _columns(self, layout: Layout, names: tuple[str, ...]) -> list[NumberColumn]:
        def column(name: str, whole: bool = False, among: NumberColumn | None = None) -> NumberColumn:
            index = self.table.column(name)
            return NumberColumn(self.table, index, layout.decimal, whole=whole, among=among, skip=layout.skip)

        if layout.count and layout.outcome:
            items = column(names[1], whole=True)
            return [column(names[0], among=items), items]
        return [column(name, whole=name in layout.count) for name in names]

    def _total_patterns(self, layout: Layout, first: int) -> dict[int, str]:
        """For each column that may call its row a total: not a filter's, nor one that says so throughout."""
        table, filters = self.table, {self.table.column(name) for name, _ in layout.where}
        # Parsing every cell of millions of items would be slow, and among items a total's sum gives it away.
        others = () if self.kind is ITEM and not layout.is_wide else range(len(table.header))
        patterns = {index: SAYS_TOTAL for index in others if index not in self.columns}
        patterns |= {first: SAYS_FOOTER} if self.arm is None else {}
        return dict.fromkeys(range(len(table.header), table.width), SAYS_TOTAL) | {
            index: pattern
            for index, pattern in patterns.items()
            if index not in filters and not all(says_total(row[index]) for row in table.first_rows)
        }

    def _unit_sql(self) -> str:
        unit = "NULL" if self.unit is None else f"trim(c{self.unit})"
        return f"if(lower({unit}) IN ({literals(NO_NAME)}), NULL, {unit})"

    def _state(self) -> str:
        """Each test is made only of the rows that fail the one before, so a clean row costs little."""
        table, most = self.table, literal(limits.MAGNITUDE)
        beyond = [f"c{index}" for index in range(len(table.header), table.width)]
        named = (
            f"if(c{index} >= 'A', regexp_full_match(trim(c{index}), {literal(pattern)}), false)"
            for index, pattern in self._says_total.items()
        )
        is_total = _any([*named, f"row IN ({', '.join(map(str, self._totals))})" if self._totals else "false"])
        groups = [[f"f{column.index}" for column in group] for group in self.groups]
        is_fault = _any(
            [
                *(f"if({cell} IS NULL, false, trim({cell}) <> '')" for cell in beyond),
                *(f"abs(f{column.index}) > {most}" for column in self.figures),  # NaN is above everything
                *(f"{_filled(group)} AND ({self.kind.impossible.format(*group)})" for group in groups),
            ]
        )
        is_used = _any(map(_filled, groups)) + (f" AND {self._unit_sql()} IS NOT NULL" if self.unit is not None else "")
        # The header is looked for first, as a title can pass for a figure: y for yes.
        titles = " AND ".join(f"lower(trim(c{i})) = lower({literal(table.header[i])})" for i in self.columns)
        first = self.figures[0].index
        is_header = f"if(n{first} IS NOT NULL OR c{first} BETWEEN '0' AND '9~', false, {titles})"
        is_comment = "starts_with(c0, '# ')"
        is_blank = f"trim(concat({', '.join(f'c{index}' for index in (0, *self.columns))})) = ''"
        return f"""(CASE WHEN {is_header} THEN {State.HEADER:d} WHEN {is_total} THEN {State.TOTAL:d}
            WHEN {is_fault} THEN if({is_comment}, {State.BLANK:d}, {State.FAULT:d}) WHEN {is_used} THEN {State.USED:d}
            WHEN {is_comment} OR {is_blank} THEN {State.BLANK:d} ELSE {State.MISSING:d} END)::TINYINT"""


def _any(conditions: Iterable[str]) -> str:
    return "(" + " OR ".join(f"({each})" for each in conditions) + ")"


def _filled(names: list[str]) -> str:
    return " AND ".join(f"{name} IS NOT NULL" for name in names)
