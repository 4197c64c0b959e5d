"""A table's column read as numbers."""

import math
from functools import cached_property

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..study import limits
from .numbers import Mark, decimal_mark, parse_number, plain_numbers
from .table import Block, Cell, Table, stripped


class NumberColumn:
    def __init__(self, table: Table, index: int, mark: Mark | None = None, whole: bool = False) -> None:
        self.table, self.index, self._stated, self._whole = table, index, mark, whole
        self.title = table.header[index]

    @cached_property
    def _mark(self) -> Mark:
        """Looked for only once a cell needs it, as that can take a pass through the file."""
        cells = (stripped(cell) for block, _ in self.table.blocks([self.index]) for cell in block.cells(self.index))
        try:
            return self._stated or decimal_mark(cells, self.table.delimiter, self._whole)
        except InputError:
            raise
        except ValueError as error:
            reason = f"in column {self.title!r}, {error}; state the decimal mark (--decimal . or --decimal ,)"
            raise InputError(reason, source=self.table.source) from None

    def read(self, row: int, cell: Cell) -> float | None:
        """None if the cell is empty or says so."""
        mark = self._mark_for(cell) if isinstance(cell, str) else "."
        try:
            value = parse_number(stripped(cell), mark)
            if value is not None and not abs(value) <= limits.MAGNITUDE:
                raise ValueError(f"{value:g} is too large")
        except ValueError as error:
            raise self.table.fault(row, f"in column {self.title!r}, {error}; correct or empty it") from None
        return value

    def read_all(self, block: Block) -> Floats:
        """NaN where `read` gives None."""
        cells = block.cells(self.index)
        if self.table.delimiter:  # so every cell is text
            lines = "\n".join(cells)  # type: ignore[arg-type]
            values = plain_numbers(lines, self._mark_for(lines))
            if values is not None and len(values) == len(cells) and not (np.abs(values) > limits.MAGNITUDE).any():
                return values
        first_rows = dict(zip(reversed(cells), reversed(block.numbers.tolist()), strict=True))
        return block.translated(self.index, lambda cell: _or_nan(self.read(first_rows[cell], cell)))

    def _mark_for(self, text: str) -> Mark:
        return self._mark if "." in text or "," in text else "."


def _or_nan(value: float | None) -> float:
    return math.nan if value is None else value
