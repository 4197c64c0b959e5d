"""Opening a file of any format, or pasted cells, as a table."""

import io
from collections.abc import Sequence
from pathlib import Path

from ...files import StrPath, open_within
from . import folders, parquet, records, spreadsheet, text
from .grid import Grid
from .header import guessed_table
from .table import Table


def read_table(path: StrPath, sheet: str | None = None, encoding: str | None = None) -> Table:
    """Open CSV, TSV or JSON (gzipped or not), Parquet, a folder of Parquet parts, or a spreadsheet.

    `sheet` defaults to the first visible one that holds a table, and `encoding` to UTF-8, UTF-16 or Windows-1252.
    """
    return guessed_table(_grid(path, sheet, encoding))


def read_tables(path: StrPath | Sequence[StrPath], sheet: str | None, encoding: str | None) -> list[Table]:
    """Open one file or several. A folder stands for the tables in it."""
    paths = path if isinstance(path, Sequence) and not isinstance(path, str) else [path]
    files = [file for each in paths for file in (folders.tables_in(Path(each)) if folders.is_folder(each) else [each])]
    return [read_table(each, sheet, encoding) for each in files]


def pasted_table(cells: str) -> Table:
    """Open text from the clipboard."""
    data = cells.encode(errors="replace")
    return guessed_table(text.TextGrid(text.Text(lambda: io.BytesIO(data), "the pasted cells", "utf-8")))


def _grid(path: StrPath, sheet: str | None, encoding: str | None) -> Grid:
    if folders.is_folder(path):
        return parquet.ParquetGrid(folders.parts_in(Path(path)), str(path))
    if Path(path).suffix.lower() in spreadsheet.SUFFIXES:
        with open_within(path, spreadsheet.MOST_BYTES) as file:
            return spreadsheet.SheetGrid(file.read(), str(path), sheet)
    with open_within(path, text.MOST_BYTES) as file:
        if not file.seekable():  # a pipe can be read only once
            data = file.read(text.MOST_BYTES + 1)
            return _text_grid(text.Text(lambda: io.BytesIO(data), str(path), encoding))
        if parquet.is_parquet(file.read(parquet.START_BYTES)):
            return parquet.ParquetGrid([parquet.Part(Path(path))], str(path))
    return _text_grid(text.Text(lambda: open_within(path, text.MOST_BYTES), str(path), encoding))


def _text_grid(content: text.Text) -> Grid:
    return records.RecordGrid(content) if records.is_json(content) else text.TextGrid(content)
