"""A CSV, TSV or spreadsheet file as a header and rows of cells."""

import csv
import io
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from ..errors import InputError
from ..files import StrPath, decode, read_bytes
from ..words import listed

Cell = str | float
"""Stripped text, or a number from a spreadsheet."""
Row = tuple[int, list[Cell]]
"""The row's number in the file, and its cells."""

MOST_BYTES = 500 * 10**6
_SPREADSHEETS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_SAMPLE_ROWS = 60
_DELIMITERS = [",", ";", "\t", "|"]


@dataclass(frozen=True)
class Table:
    source: str
    header: tuple[str, ...]
    header_row: int
    delimiter: str | None
    sheets: tuple[str, ...]
    _read: Callable[[], Iterator[Row]]

    def rows(self) -> Iterator[Row]:
        """The rows below the header, as wide as it is, without empty rows and repeats of the header."""
        width, header = len(self.header), [title.casefold() for title in self.header]
        for number, cells in self._read():
            if number <= self.header_row or cells.count("") == len(cells):
                continue
            if len(cells) != width:
                if any(cell != "" for cell in cells[width:]):
                    raise self.fault(
                        number,
                        f"has more cells than the header's {width}; quote any cell that holds {self.delimiter!r}",
                    )
                cells = (cells + [""] * width)[:width]
            if str(cells[-1]).casefold() != header[-1] or [str(cell).casefold() for cell in cells] != header:
                yield number, cells

    def column(self, name: str) -> int:
        """The column of this name, whatever its letter case and spacing."""
        found = [index for index, title in enumerate(self.header) if title == name] or [
            index for index, title in enumerate(self.header) if fold(title) == fold(name)
        ]
        if len(found) > 1:
            raise InputError(f"has {len(found)} columns called {name!r}; rename all but one", source=self.source)
        if not found:
            titles = listed([repr(title) for title in self.header if title], 20)
            raise InputError(f"has no column {name!r}; its columns are {titles}", source=self.source)
        return found[0]

    def fault(self, row: int, reason: str) -> InputError:
        return InputError(f"row {row}: {reason}", source=self.source)


def fold(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def cell_text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else f"{cell:.15g}"


def read_table(path: StrPath, sheet: str | None = None) -> Table:
    """`sheet` defaults to the first that holds a table."""
    data = read_bytes(path, MOST_BYTES)
    if Path(path).suffix.lower() in _SPREADSHEETS:
        return _spreadsheet_table(data, str(path), sheet)
    return text_table(decode(data, path), str(path))


def text_table(text: str, source: str) -> Table:
    import clevercsv  # slow to import

    lines = [line for line in text[:50_000].replace("\0", "").splitlines()[: _SAMPLE_ROWS + 1] if line.strip()]
    if lines and lines[0].lower().startswith("sep=") and len(lines[0]) == 5:  # Excel's own hint
        delimiter = lines[0][4]
    else:
        dialect = clevercsv.Detector().detect("\n".join(lines), delimiters=_DELIMITERS) if lines else None
        delimiter = (dialect and dialect.delimiter) or ","

    def read() -> Iterator[Row]:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=False)
        try:
            for cells in reader:
                yield reader.line_num, [cell.strip() for cell in cells]
        except csv.Error as error:
            raise InputError(f"row {reader.line_num}: {error}; is a quote left open?", source=source) from None

    return _with_header(source, read, delimiter, ())


def _spreadsheet_table(data: bytes, source: str, wanted: str | None) -> Table:
    import python_calamine

    try:
        book = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = tuple(book.sheet_names)
        if wanted is not None and wanted not in names:
            raise InputError(f"has no sheet {wanted!r}; it has {listed([repr(name) for name in names])}", source=source)
        for name in [wanted] if wanted else names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=Path(source).suffix.lower() != ".ods")
            if sheet.height > 1 and sheet.width > 1:
                break
        rows = sheet.to_python(skip_empty_area=False)
    except python_calamine.CalamineError as error:
        raise InputError(f"cannot be read as a spreadsheet ({error})", source=source) from None
    for (top, column), (bottom, last_column) in sheet.merged_cell_ranges or ():
        if column == last_column and top < len(rows) and column < len(rows[top]) and isinstance(rows[top][column], str):
            for row in rows[top + 1 : bottom + 1]:  # a label merged down its rows belongs to each of them
                row[column] = rows[top][column]

    def read() -> Iterator[Row]:
        for number, cells in enumerate(rows, 1):
            yield number, [float(cell) if isinstance(cell, int | float) else str(cell).strip() for cell in cells]

    return _with_header(source, read, None, (name, *(other for other in names if other != name)))


def _with_header(
    source: str, read: Callable[[], Iterator[Row]], delimiter: str | None, sheets: tuple[str, ...]
) -> Table:
    """The header is the first row about as full as the rows that follow; titles and notes above it are thinner."""
    rows = (row for row in read() if row[1].count("") < len(row[1]) and not cell_text(row[1][0]).startswith("# "))
    sample = list(islice(rows, _SAMPLE_ROWS))
    filled = [len(cells) - cells.count("") for _, cells in sample]
    if not sample or max(filled) < 2:
        reason = "has only one column; separate columns by commas, semicolons or tabs" if sample else "is empty"
        raise InputError(reason, source=source)
    usual = Counter(count for count in filled if count > 1).most_common(1)[0][0]
    # Row numbers exported by pandas or R have no title, so a header may lack its first cell.
    number, cells = next(
        row for row, count in zip(sample, filled, strict=True) if count > 1 and count + (row[1][0] == "") >= usual
    )
    return Table(source, tuple(map(cell_text, cells)), number, delimiter, sheets, read)
