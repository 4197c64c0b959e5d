"""Opening a CSV, TSV or spreadsheet file, or pasted cells, as a table. Text files are streamed, never held."""

import csv
import io
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any

from ..errors import InputError
from ..files import StrPath, encoding_of, open_within
from ..words import listed
from .table import Chunk, Table, cell_text

MOST_BYTES, MOST_SPREADSHEET_BYTES = 2 * 10**9, 50 * 10**6
_SPREADSHEETS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_SAMPLE_ROWS, _SAMPLE_BYTES, _CHUNK_CELLS = 60, 2**16, 15_000
_DELIMITERS = [",", ";", "\t", "|"]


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
    with opened() as (text, _):
        lines = [line for line in text.read(50_000).replace("\0", "").splitlines()[: _SAMPLE_ROWS + 1] if line.strip()]
    delimiter = _delimiter(lines)

    def chunks() -> Iterator[Chunk]:
        with opened() as (text, progress):
            reader, count = csv.reader(text, delimiter=delimiter, skipinitialspace=True), 4 * _SAMPLE_ROWS
            try:
                while rows := list(islice(reader, count)):
                    cell = rows[-1][-1] if rows[-1] else ""
                    # A quote that is never closed takes the rest of the file into one cell, line ends and all.
                    if cell.endswith("\n") and min(cell.count("\n"), cell.count(delimiter)) > 1:
                        row = reader.line_num - cell.count("\n") + 1
                        raise InputError(f"row {row}: a quote is never closed", source=source)
                    count = max(_CHUNK_CELLS // max(len(rows[-1]), 2), 1)
                    yield rows, progress()
            except csv.Error as error:
                raise InputError(f"row {reader.line_num}: {error}; is a quote left open?", source=source) from None

    return _with_header(source, chunks, delimiter, ())


def _delimiter(lines: list[str]) -> str:
    if lines and lines[0].lower().startswith("sep=") and len(lines[0]) == 5:  # Excel's own hint
        return lines[0][4]
    sample = "\n".join(lines)
    present = [each for each in _DELIMITERS if each in sample]
    if len(present) < 2:
        return next(iter(present), ",")
    import clevercsv  # takes longer to import than most files take to read

    dialect = clevercsv.Detector().detect(sample, delimiters=_DELIMITERS)
    return (dialect and dialect.delimiter) or ","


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
