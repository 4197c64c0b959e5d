"""A table's column read as numbers, and which decimal mark it uses."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

from ...errors import InputError
from ...notes import Note, Option
from ...study import limits
from ..sources.engine import literal, literals, text_of
from ..sources.grid import Cell
from ..sources.table import Table, key_of
from .numbers import Mark, bare, fits, number_sql, parse_number

_AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_ADVICE = Note("decimal-mark", "state the decimal mark ({option})", option=Option("decimal", ".", ","))


class NumberColumn:
    """`whole` says that it counts items. `among` is the column of items, if this one counts their successes.

    Cells that hold one of `skip` count as empty.
    """

    def __init__(
        self,
        table: Table,
        index: int,
        mark: Mark | None = None,
        *,
        whole: bool = False,
        among: "NumberColumn | None" = None,
        skip: Sequence[str] = (),
    ) -> None:
        self.table, self.index, self.title = table, index, table.header[index]
        self._whole, self._among, self._skip = whole, among, skip
        self._head = [row[index] for row in table.first_rows]
        self.mark = mark or _shown_mark(self._head)
        """The decimal mark; None until a cell has shown it."""
        self.doubt: str | None = None
        """A warning, if the mark was only the likelier one."""
        self.is_hopeful = True
        """Whether every cell is still expected to be as plain as the first ones."""

    def settle_mark(self, cells: Sequence[Cell]) -> None:
        """Find the decimal mark from more cells. If all read two ways, go by the table's habits, or raise an error."""
        self.mark = self.mark or _shown_mark(cells)
        if self.mark or not any(isinstance(cell, str) and ("." in cell or "," in cell) for cell in cells):
            return
        texts = [bare(cell)[0] for cell in (*cells, *self._head) if isinstance(cell, str)]
        if doubtful := list(filter(_AMBIGUOUS.fullmatch, texts)):
            unmarked = [abs(float(text)) for text in texts if text.removeprefix("-").isdecimal()]
            self.mark = self._likely_mark(doubtful, max(unmarked, default=None))
            if self.mark is None:
                template = "in column {column!r}, {cell!r} could have a decimal mark or a thousands separator; {advice}"
                reason = Note("ambiguous-mark", template, column=self.title, cell=doubtful[0], advice=_ADVICE)
                raise InputError(reason, source=self.table.source)

    def read(self, row: int, cell: Cell) -> float | None:
        """The cell's number; None if it is empty, skipped or a word such as NA."""
        if key_of(cell) in map(key_of, self._skip):
            return None
        try:
            value = parse_number(cell, self.mark or ".")
            if value is not None and not abs(value) <= limits.MAGNITUDE:
                raise ValueError(f"{value:g} is too large")
        except ValueError as error:
            raise self.table.fault(row, f"in column {self.title!r}, {error}; correct or empty it") from None
        return value

    def sql(self, thorough: bool) -> str:
        """The engine's reading of the column: NULL where missing, and NaN where unreadable, surely so if `thorough`."""
        value = self._value_sql(thorough)
        return f"CASE WHEN {self.holds_sql(self._skip, thorough)} THEN NULL ELSE {value} END" if self._skip else value

    def holds_sql(self, codes: Sequence[str], thorough: bool) -> str:
        """Whether a cell holds one of these codes."""
        texts, numbers = literals(code.strip().lower() for code in codes), ["NULL"]
        for code in codes:
            with suppress(ValueError):  # as a number, -999 is -999.0 too
                numbers.append(literal(parse_number(code, self.mark or ".")))
        return (
            f"lower(trim({text_of(self.index)})) IN ({texts}) OR {self._value_sql(thorough)} IN ({', '.join(numbers)})"
        )

    def _value_sql(self, thorough: bool) -> str:
        grid, stored = self.table.grid, f"n{self.index}"
        parsed = number_sql(text_of(self.index), self.mark, () if thorough else self._head, self.is_hopeful)
        return parsed if grid.delimiter else stored if self.index in grid.numeric else f"coalesce({stored}, {parsed})"

    def _likely_mark(self, doubtful: list[str], unmarked: float | None) -> Mark | None:
        """Every marked cell is like 1.234 or 1,234; `unmarked` is the largest whole number beside them."""
        delimiter, has_points = self.table.grid.delimiter, "." in doubtful[0]
        if self._whole:
            is_padded = delimiter == "," and unmarked is None and all(text.endswith(".000") for text in doubtful)
            return None if is_padded else "," if has_points else "."
        if self._among and self._among.mark:
            return self._among.mark
        # Spreadsheets pair decimal commas with semicolons, and decimal points with every other delimiter.
        if delimiter == ";":
            return None if has_points else ","
        if not has_points:
            return "." if delimiter == "," and (unmarked is not None or self._among) else None
        if unmarked:
            # No format writes the decimals 1.700 and 259 side by side, and 1.734 beside 259 is likelier to be 1,734.
            is_lopsided = unmarked > 10 * min(abs(float(text.replace(",", "."))) for text in doubtful)
            if any(text.endswith("0") for text in doubtful) or (is_lopsided and delimiter != ","):
                return None
        if unmarked or delimiter != ",":
            template = "In column {column!r}, {cell} was read with a decimal point. If not, {advice}."
            self.doubt = Note("guessed-mark", template, column=self.title, cell=doubtful[0], advice=_ADVICE)
        return "."


class Constant(NumberColumn):
    """The same figure for every row. It takes the place of the column at `index`, which is not read as a number."""

    def __init__(self, table: Table, index: int, value: float) -> None:
        super().__init__(table, index, ".")
        self._value = value

    def read(self, row: int, cell: Cell) -> float:
        return self._value

    def _value_sql(self, thorough: bool) -> str:
        return literal(self._value)

    def holds_sql(self, codes: Sequence[str], thorough: bool) -> str:
        return "false"


def _shown_mark(cells: Iterable[Cell]) -> Mark | None:
    """The decimal mark of the first cell that can be read only one way."""
    for cell in cells:
        if isinstance(cell, str) and ("." in cell or "," in cell) and fits(cell, ".") != fits(cell, ","):
            return "." if fits(cell, ".") else ","
    return None
