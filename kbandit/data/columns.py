"""A table's column read as numbers."""

from functools import cached_property

from ..errors import InputError
from ..study import limits
from .numbers import Mark, decimal_mark, parse_number
from .table import Cell, Table


class NumberColumn:
    def __init__(self, table: Table, index: int, mark: Mark | None = None, whole: bool = False) -> None:
        self.table, self.index, self._stated, self._whole = table, index, mark, whole

    @cached_property
    def _mark(self) -> Mark:
        """Looked for only once a cell needs it, as that can take a pass through the file."""
        cells = (cells[0] for found, _ in self.table.distinct([self.index] * 2) for _, cells, _ in found)
        try:
            return self._stated or decimal_mark(cells, self.table.delimiter, self._whole)
        except InputError:
            raise
        except ValueError as error:
            reason = (
                f"in column {self.table.header[self.index]!r}, {error}; state the decimal mark "
                "(--decimal . or --decimal ,)"
            )
            raise InputError(reason, source=self.table.source) from None

    def read(self, row: int, cell: Cell) -> float | None:
        """None if the cell is empty or says so."""
        mark = self._mark if isinstance(cell, str) and ("." in cell or "," in cell) else "."
        try:
            plain = isinstance(cell, str) and mark == "." and cell.isascii() and cell.replace(".", "", 1).isdigit()
            value = float(cell) if plain else parse_number(cell, mark)
            if value is not None and not abs(value) <= limits.MAGNITUDE:
                raise ValueError(f"{value:g} is too large")
        except ValueError as error:
            raise self.table.fault(
                row, f"in column {self.table.header[self.index]!r}, {error}; correct or empty it"
            ) from None
        return value
