"""A CSV, TSV or spreadsheet file, or pasted cells, as a header and rows. Text files are streamed, never held."""

import csv
import io
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import IO, Any

from ..errors import InputError
from ..files import StrPath, encoding_of, open_within
from ..words import listed

Cell = str | float
"""Text, or a number from a spreadsheet."""
Chunk = tuple[list[list[Any]], float]
"""Rows as they are in the file, and the share of it read so far."""

MOST_BYTES, MOST_SPREADSHEET_BYTES = 2 * 10**9, 50 * 10**6
_SPREADSHEETS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_SAMPLE_ROWS, _SAMPLE_BYTES, _CHUNK_CELLS = 60, 2**16, 40_000
_DELIMITERS = [",", ";", "\t", "|"]


@dataclass(frozen=True)
class Table:
    source: str
    header: tuple[str, ...]
    header_row: int
    delimiter: str | None
    sheets: tuple[str, ...]
    _chunks: Callable[[], Iterator[Chunk]]

    def distinct(self, columns: Sequence[int]) -> Iterator[tuple[list[tuple[int, tuple[Cell, ...], int]], float]]:
        """Chunk by chunk: (first row number, stripped cells of two or more columns, repeats), and the share read.

        Counting equal rows in C makes millions of them quick. Empty rows and repeats of the header are left out.
        """
        titles = tuple(fold(self.header[column]) for column in columns)
        for numbers, rows, fraction in self._body():
            keys = list(map(itemgetter(*columns), rows))
            firsts, found = dict(zip(reversed(keys), reversed(numbers), strict=True)), []
            for key, repeats in Counter(keys).items():
                cells = tuple([cell.strip() if isinstance(cell, str) else cell for cell in key])
                if cells.count("") == len(cells):
                    repeats = sum(own == key and not _is_empty(row) for own, row in zip(keys, rows, strict=True))
                if repeats and (
                    str(cells[0]).casefold() != titles[0] or tuple(fold(str(cell)) for cell in cells) != titles
                ):
                    found.append((firsts[key], cells, repeats))
            yield found, fraction

    def rows(self) -> Iterator[tuple[int, tuple[Cell, ...]]]:
        """Every row in order, with its number."""
        titles = tuple(map(fold, self.header))
        for numbers, rows, _ in self._body():
            for number, row in zip(numbers, rows, strict=True):
                cells = tuple(cell.strip() if isinstance(cell, str) else cell for cell in row[: len(titles)])
                if not _is_empty(row) and tuple(fold(cell_text(cell)) for cell in cells) != titles:
                    yield number, cells

    def find(self, name: str) -> int | None:
        """The column of this name, whatever its letter case and spacing."""
        found = [index for index, title in enumerate(self.header) if title == name] or [
            index for index, title in enumerate(self.header) if fold(title) == fold(name)
        ]
        if len(found) > 1:
            raise InputError(f"has {len(found)} columns called {name!r}; rename all but one", source=self.source)
        return found[0] if found else None

    def column(self, name: str) -> int:
        if (index := self.find(name)) is None:
            titles = listed([repr(title) for title in self.header if title], 20)
            raise InputError(f"has no column {name!r}; its columns are {titles}", source=self.source)
        return index

    def fault(self, row: int, reason: str) -> InputError:
        return InputError(f"row {row}: {reason}", source=self.source)

    def _body(self) -> Iterator[tuple[range, list[list[Any]], float]]:
        width, read = len(self.header), 0
        for rows, fraction in self._chunks():
            skip = max(self.header_row - read, 0)
            numbers, rows, read = range(read + skip + 1, read + len(rows) + 1), rows[skip:], read + len(rows)
            for index in range(len(rows) if set(map(len, rows)) != {width} else 0):
                if not _is_empty(rows[index][width:]):
                    reason = f"has more cells than the header's {width}; quote any cell that holds {self.delimiter!r}"
                    raise self.fault(numbers[index], reason)
                rows[index] = rows[index] + [""] * (width - len(rows[index]))
            yield numbers, rows, fraction


def _is_empty(cells: Sequence[Cell]) -> bool:
    return not any(str(cell).strip() for cell in cells)


def fold(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def cell_text(cell: Cell) -> str:
    return cell.strip() if isinstance(cell, str) else f"{cell:.15g}"


def read_table(path: StrPath, sheet: str | None = None) -> Table:
    """`sheet` defaults to the first that holds a table."""
    if Path(path).suffix.lower() in _SPREADSHEETS:
        with open_within(path, MOST_SPREADSHEET_BYTES) as file:
            return _spreadsheet_table(file, str(path), sheet)
    with open_within(path, MOST_BYTES) as file:
        sample = file.read(_SAMPLE_BYTES)
        if not file.seekable():  # a pipe can be read only once
            return pasted_table(
                (sample := sample + file.read(MOST_BYTES)).decode(encoding_of(sample, path), "replace"), str(path)
            )
        if sample.isascii():  # which says nothing yet about the encoding
            blocks = iter(lambda: file.read(_SAMPLE_BYTES) + file.readline(_SAMPLE_BYTES), b"")
            sample = next((block for block in blocks if not block.isascii()), sample)
    encoding = encoding_of(sample, path)

    @contextmanager
    def opened() -> Iterator[tuple[IO[str], Callable[[], float]]]:
        with open_within(path, MOST_BYTES) as file, io.TextIOWrapper(file, encoding, "replace", newline="") as text:
            yield text, lambda: file.tell() / max(Path(path).stat().st_size, 1)

    return _text_table(opened, str(path))


def pasted_table(text: str, source: str = "the pasted cells") -> Table:
    @contextmanager
    def opened() -> Iterator[tuple[IO[str], Callable[[], float]]]:
        yield (stream := io.StringIO(text, newline="")), lambda: stream.tell() / max(len(text), 1)

    return _text_table(opened, source)


def _text_table(opened: Callable[[], Any], source: str) -> Table:
    import clevercsv  # slow to import

    with opened() as (text, _):
        lines = [line for line in text.read(50_000).replace("\0", "").splitlines()[: _SAMPLE_ROWS + 1] if line.strip()]
    if lines and lines[0].lower().startswith("sep=") and len(lines[0]) == 5:  # Excel's own hint
        delimiter = lines[0][4]
    else:
        dialect = clevercsv.Detector().detect("\n".join(lines), delimiters=_DELIMITERS) if lines else None
        delimiter = (dialect and dialect.delimiter) or ","

    def chunks() -> Iterator[Chunk]:
        with opened() as (text, progress):
            reader, count = csv.reader(text, delimiter=delimiter, skipinitialspace=True), 4 * _SAMPLE_ROWS
            try:
                while rows := list(islice(reader, count)):
                    # A quote that is never closed takes the rest of the file into one cell, line ends and all.
                    if (
                        rows[-1]
                        and rows[-1][-1].count("\n") > 1
                        and rows[-1][-1].count(delimiter) > 1
                        and rows[-1][-1].endswith("\n")
                    ):
                        row = reader.line_num - rows[-1][-1].count("\n") + 1
                        raise InputError(f"row {row}: a quote is never closed", source=source)
                    count = max(_CHUNK_CELLS // max(len(rows[-1]), 2), 1)
                    yield rows, progress()
            except csv.Error as error:
                raise InputError(f"row {reader.line_num}: {error}; is a quote left open?", source=source) from None

    return _with_header(source, chunks, delimiter, ())


def _spreadsheet_table(file: IO[bytes], source: str, wanted: str | None) -> Table:
    import python_calamine

    try:
        book = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(file.read()))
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

    def chunks() -> Iterator[Chunk]:
        for first in range(0, len(rows), 5000):
            part = rows[first : first + 5000]
            yield [[float(x) if isinstance(x, int | float) else str(x) for x in row] for row in part], first / len(rows)

    return _with_header(source, chunks, None, (name, *(other for other in names if other != name)))


def _with_header(
    source: str, chunks: Callable[[], Iterator[Chunk]], delimiter: str | None, sheets: tuple[str, ...]
) -> Table:
    """The header is the first row about as full as the rows that follow; titles and notes above it are thinner."""
    rows = enumerate((list(map(cell_text, row)) for rows, _ in chunks() for row in rows), 1)
    sample = list(islice((row for row in rows if any(row[1]) and not row[1][0].startswith("# ")), _SAMPLE_ROWS))
    filled = [len(cells) - cells.count("") for _, cells in sample]
    if not sample or max(filled) < 2:
        reason = "has only one column; separate columns by commas, semicolons or tabs" if sample else "is empty"
        raise InputError(reason, source=source)
    usual = max(Counter(count for count in filled if count > 1).items(), key=lambda pair: pair[::-1])[0]
    # Row numbers exported by pandas or R have no title, so a header may lack its first cell.
    number, cells = next(
        row for row, count in zip(sample, filled, strict=True) if count > 1 and count + (row[1][0] == "") >= usual
    )
    return Table(source, tuple(cells), number, delimiter, sheets, chunks)
