"""A sheet of an Excel or OpenDocument workbook. It is held in memory."""

import io
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ...errors import InputError
from ...notes import Note
from ...words import listed
from .engine import Engine, Piece
from .grid import HEAD_ROWS, Cell, Grid, csv_block, staged
from .table import cell_text
from .xlsx import Extent, extent_of, without_durations

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook

MOST_BYTES = 50 * 10**6
SUFFIXES = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_BLOCK_ROWS = 5_000
_MOST_GAPS, _GAPS_PER_CELL = 1_000_000, 50  # a sheet is held with all its empty cells, which may reach the greater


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
            found = _first_table(self._sheet(book, name, has_merges) for name in self._offered)
            rows = self._values(found)
        except (python_calamine.CalamineError, OverflowError) as error:
            reason = Note("unreadable", "cannot be read as a spreadsheet ({cause})", cause=str(error))
            raise InputError(reason, source=source) from None
        self.sheets = (found.name, *(name for name in names if name != found.name))
        columns = _kept_columns(rows)
        self._rows = [[_cell(row[index]) for index in columns] if row.count("") < len(row) else [] for row in rows]
        merges = found.merged_cell_ranges if has_merges else []
        self._merges = [(top, bottom, columns.index(left)) for (top, left), (bottom, _) in merges if left in columns]
        self.head = self._filled(())[:HEAD_ROWS]

    def pieces(self, engine: Engine, width: int, figures: Collection[int]) -> Iterator[Piece]:
        rows, numbers = self._filled(figures), sorted(figures)

        def written(row: list[Cell]) -> list[str]:
            if not row:
                return []
            cells = (row + [""] * width)[:width]
            texts = (cell if isinstance(cell, str) else cell_text(cell) for cell in cells)  # an id keeps its spaces
            return [*texts, *("" if isinstance(cells[i], str) else repr(cells[i]) for i in numbers)]

        starts = range(0, len(rows), _BLOCK_ROWS)
        blocks = ((csv_block(map(written, rows[at : at + _BLOCK_ROWS]), ","), at / len(rows)) for at in starts)
        return staged(engine, blocks, ",", width, numbers)

    def alternatives(self) -> Iterator[Grid]:
        for name in self._offered:
            if name != self.sheets[0]:
                with suppress(InputError):  # a fault in a sheet that nobody asked for
                    yield SheetGrid(self._data, self.source, name)

    def _sheet(self, book: "CalamineWorkbook", name: str, has_merges: bool) -> "CalamineSheet":
        """Loading a sheet takes memory for every empty cell, so XLSX, which can have billions, is measured first."""
        self._check_extent(name, extent := extent_of(self._data, name))
        sheet = book.get_sheet_by_name(name, load_merged_cells=has_merges)
        if sheet.end and not extent.filled:  # no format stores a cell in less than a byte or so
            self._check_extent(name, Extent(sheet.end[0] + 1, sheet.end[1] + 1, len(self._data)))
        return sheet

    def _check_extent(self, name: str, extent: Extent) -> None:
        if extent.rows * extent.columns > max(_MOST_GAPS, _GAPS_PER_CELL * extent.filled):
            reason = (
                f"sheet {name!r} reaches row {extent.rows:,} and column {extent.columns:,}, but is nearly all empty; "
                "delete the stray cells far from its table (Ctrl+End goes there), or copy the table to a new workbook"
            )
            raise InputError(reason, source=self.source)

    def _values(self, sheet: "CalamineSheet") -> Sequence[Sequence[object]]:
        import python_calamine

        try:
            return sheet.to_python(skip_empty_area=False, preserve_errors=True)
        except OverflowError:  # a duration longer than Python's longest, in whatever column
            book = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(without_durations(self._data)))
            sheet = book.get_sheet_by_name(sheet.name, load_merged_cells=False)
            return sheet.to_python(skip_empty_area=False, preserve_errors=True)

    def _filled(self, figures: Collection[int]) -> list[list[Cell]]:
        """A label merged down its rows belongs to each of them. A figure does not, or it would count again."""
        rows = list(self._rows)
        for top, bottom, column in self._merges:
            if column not in figures and top < len(rows) and column < len(rows[top]):
                for place in range(top + 1, min(bottom + 1, len(rows))):
                    cells = rows[place] or [""] * len(rows[top])
                    rows[place] = [*cells[:column], rows[top][column], *cells[column + 1 :]]
        return rows


def _first_table(sheets: Iterator["CalamineSheet"]) -> "CalamineSheet":
    """The first sheet with several rows and columns or, failing that, the longest."""
    passed = []
    for sheet in sheets:
        if sheet.height > 1 and sheet.width > 1:
            return sheet
        passed.append(sheet)
    return max(passed, key=lambda sheet: sheet.height)


def _kept_columns(rows: Sequence[Sequence[object]]) -> list[int]:
    """A run of empty columns becomes one, as every column lengthens the engine's queries."""
    is_filled = [any(row[index] != "" for row in rows) for index in range(len(rows[0]) if rows else 0)]
    return [index for index, filled in enumerate(is_filled) if filled or index == 0 or is_filled[index - 1]]


def _cell(value: object) -> Cell:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return float(value)
    # An error has its code as its value. As text #N/A says "missing", but here a formula failed, like the others.
    return str(getattr(value, "value", value)).replace("#N/A", "#N/A!")
