"""A sheet of an Excel or OpenDocument workbook. It is held in memory."""

import io
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ...errors import InputError
from ...notes import Note
from ...words import listed
from .engine import Engine, Piece
from .grid import HEAD_ROWS, Cell, Grid, csv_block, staged
from .table import cell_text

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

MOST_BYTES = 50 * 10**6
SUFFIXES = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_BLOCK_ROWS = 5_000


class SheetGrid(Grid):
    """`sheet` defaults to the first visible one that holds a table."""

    def __init__(self, data: bytes, source: str, sheet: str | None = None) -> None:
        import python_calamine

        self._data, self.source = data, source
        try:
            book = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
            names = book.sheet_names
            if sheet is not None and sheet not in names:
                raise InputError(f"has no sheet {sheet!r}; it has {listed(list(map(repr, names)))}", source=source)
            visible = python_calamine.SheetVisibleEnum.Visible
            shown = [each.name for each in book.sheets_metadata if each.visible == visible]
            self._offered = [sheet] if sheet is not None else shown or names
            has_merges = Path(source).suffix.lower() != ".ods"
            sheets = (book.get_sheet_by_name(name, load_merged_cells=has_merges) for name in self._offered)
            found = _first_table(sheets)
            rows = found.to_python(skip_empty_area=False, preserve_errors=True)
        except python_calamine.CalamineError as error:
            reason = Note("unreadable", "cannot be read as a spreadsheet ({cause})", cause=str(error))
            raise InputError(reason, source=source) from None
        self.sheets = (found.name, *(name for name in names if name != found.name))
        self._rows = [list(map(_cell, row)) for row in rows]
        self._merges = found.merged_cell_ranges if has_merges else []
        self.head = self._filled(())[:HEAD_ROWS]

    def pieces(self, engine: Engine, width: int, figures: Collection[int]) -> Iterator[Piece]:
        rows, numbers = self._filled(figures), sorted(figures)

        def written(row: list[Cell]) -> list[str]:
            cells = (row + [""] * width)[:width]
            return [*map(cell_text, cells), *("" if isinstance(cells[i], str) else repr(cells[i]) for i in numbers)]

        starts = range(0, len(rows), _BLOCK_ROWS)
        blocks = ((csv_block(map(written, rows[at : at + _BLOCK_ROWS]), ","), at / len(rows)) for at in starts)
        return staged(engine, blocks, ",", width, numbers)

    def alternatives(self) -> Iterator[Grid]:
        return (SheetGrid(self._data, self.source, name) for name in self._offered if name != self.sheets[0])

    def _filled(self, figures: Collection[int]) -> list[list[Cell]]:
        """A label merged down its rows belongs to each of them. A figure does not, or it would count again."""
        rows = list(self._rows)
        for (top, column), (bottom, _) in self._merges:
            if column not in figures and top < len(rows) and column < len(rows[top]):
                for place in range(top + 1, min(bottom + 1, len(rows))):
                    rows[place] = [*rows[place][:column], rows[top][column], *rows[place][column + 1 :]]
        return rows


def _first_table(sheets: Iterator["CalamineSheet"]) -> "CalamineSheet":
    """The first sheet with several rows and columns or, failing that, the longest."""
    passed = []
    for sheet in sheets:
        if sheet.height > 1 and sheet.width > 1:
            return sheet
        passed.append(sheet)
    return max(passed, key=lambda sheet: sheet.height)


def _cell(value: object) -> Cell:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return float(value)
    # An error has its code as its value. As text #N/A says "missing", but here a formula failed, like the others.
    return str(getattr(value, "value", value)).replace("#N/A", "#N/A!")
