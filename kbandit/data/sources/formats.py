"""Opening a file of any format, or pasted cells, as a table."""

import io
from collections.abc import Sequence
from pathlib import Path

from ...files import StrPath, open_within
from . import parquet, spreadsheet, text
from .grid import Grid
from .header import guessed_table
from .table import Table


def read_table(path: StrPath, sheet: str | None = None, encoding: str | None = None) -> Table:
    """Open CSV or TSV (gzipped or not), Parquet or a spreadsheet. Only a spreadsheet is read to its end.

    `sheet` defaults to the first visible one that holds a table, and `encoding` to UTF-8, UTF-16 or Windows-1252.
    """
    return guessed_table(_grid(path, sheet, encoding))


def read_tables(path: StrPath | Sequence[StrPath], sheet: str | None, encoding: str | None) -> list[Table]:
    """Open one file or several."""
    paths = path if isinstance(path, Sequence) and not isinstance(path, str) else [path]
    return [read_table(each, sheet, encoding) for each in paths]


def pasted_table(cells: str) -> Table:
    """Open text from the clipboard."""
    data = cells.encode(errors="replace")
    return guessed_table(text.TextGrid(text.Text(lambda: io.BytesIO(data), "the pasted cells", "utf-8")))


def _grid(path: StrPath, sheet: str | None, encoding: str | None) -> Grid:
    if Path(path).suffix.lower() in spreadsheet.SUFFIXES:
        with open_within(path, spreadsheet.MOST_BYTES) as file:
            return spreadsheet.SheetGrid(file.read(), str(path), sheet)
    with open_within(path, text.MOST_BYTES) as file:
        if not file.seekable():  # a pipe can be read only once
            data = file.read(text.MOST_BYTES + 1)
            return text.TextGrid(text.Text(lambda: io.BytesIO(data), str(path), encoding))
        start = file.read(len(parquet.MAGIC) + 1)
    if start.startswith(parquet.MAGIC) and start[-1] < ord(" ") and not start[-1:].isspace():  # not a column PAR1
        return parquet.ParquetGrid(Path(path), str(path))
    return text.TextGrid(text.Text(lambda: open_within(path, text.MOST_BYTES), str(path), encoding))
