"""What every format has in common: rows of cells, of which one may be a header."""

import csv
import glob
import io
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from .engine import Engine, Piece, literal, text_of

Cell = str | float
"""Text, or a number that the file stores as one."""

HEAD_ROWS = 2_000  # enough to find the header and to guess the columns, and read in an instant
LONGEST_CELL = 1_000_000  # in characters; a longer one is surely a quote left open
PIECE_BYTES = 32 * 2**20  # a quarter of a second's work: Cancel is prompt, and planning a query is a small part of it
FIRST_PIECE = 32  # times smaller, so that a wrong column is refused at once
FIRST_RECORD = 2  # where a format names its columns, the names count as row 1, as in any other table
_LONGEST_LINE = 8 * LONGEST_CELL  # in bytes: two such cells, in any script


class Grid(ABC):
    """A file, or one sheet of it. Rows are numbered from 1, as a spreadsheet would show them."""

    source: str
    head: Sequence[Sequence[Cell]]
    """The first rows."""
    delimiter: str | None = None
    sheets: tuple[str, ...] = ()
    """The workbook's sheets, this one first."""
    readable: tuple[str, ...] = ()
    """The paths that the engine must open itself."""
    numeric: Collection[int] = ()
    """The columns that can hold nothing but numbers."""
    has_titles = False
    """Whether the format names its columns, so that the first row is surely the header."""
    quotes_names = False
    """Whether every line begins with a quote, as R writes them."""

    @abstractmethod
    def pieces(self, engine: Engine, width: int, figures: Collection[int]) -> Iterator[Piece]:
        """Every row, cut or padded to `width`; `figures` are the columns to add up. A piece ends the one before."""

    def alternatives(self) -> Iterator["Grid"]:
        """Other ways to read the file, for when this one lacks the columns asked for."""
        yield from ()

    def encoding_advice(self, names: Iterable[str]) -> str:
        """A sentence if these names, read from the file, may be garbled."""
        return ""


def head_of(engine: Engine, titles: Sequence[str], rows: str) -> list[Sequence[Cell]]:
    """The titles, and below them the `rows` of a query like a piece's."""
    width = len(titles)
    columns = ", ".join([*map(text_of, range(width)), *(f"n{index}" for index in range(width))])
    cells = (zip(row[:width], row[width:], strict=True) for row in engine.fetch(f"SELECT {columns} FROM ({rows})"))
    return [titles, *([text or "" if number is None else number for text, number in row] for row in cells)]


def label_sql(number: str) -> str:
    """A stored number's text as a label, in which 1.0 is 1."""
    return rf"regexp_replace({number}, '\.0+$', '')"


class Block(NamedTuple):
    """CSV in UTF-8. Every line is one row, and none is empty."""

    data: bytes
    rows: int
    broken: Sequence[tuple[int, int]] = ()
    """The row and the column, both from 0, of each cell in which a line end became a space."""


def csv_block(rows: Iterable[Iterable[str]], delimiter: str) -> Block:
    """The rows as CSV. Line ends within cells become spaces."""
    text, one_line = io.StringIO(), [list(row) or [""] for row in rows]
    broken = [
        (place, column)
        for place, row in enumerate(one_line)
        for column, cell in enumerate(row)
        if "\n" in cell or "\r" in cell
    ]
    for place, column in broken:
        one_line[place][column] = one_line[place][column].replace("\n", " ").replace("\r", " ")
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(one_line)
    return Block(text.getvalue().encode(errors="replace"), len(one_line), broken)


def staged(
    engine: Engine, blocks: Iterable[tuple[Block, float]], delimiter: str, width: int, numbers: Sequence[int] = ()
) -> Iterator[Piece]:
    """Pieces from blocks, each with the progress so far. They pass through one scratch file.

    After its `width` cells, a row repeats the columns in `numbers`, wherever their cells are stored as numbers.
    """
    path, blocks, first_row = engine.folder / "piece.csv", iter(blocks), 1
    names = [f"c{index}" for index in range(width)] + [f"n{index}" for index in numbers]
    types = ", ".join(f"{name}: '{'VARCHAR' if name[0] == 'c' else 'DOUBLE'}'" for name in names)
    absent = "".join(f", NULL::DOUBLE AS n{index}" for index in range(width) if index not in numbers)
    reader = f"""read_csv(
        {literal(glob.escape(str(path)))}, columns = {{{types}}}, delim = {literal(delimiter)}, quote = '"',
        escape = '"', header = false, auto_detect = false, hive_partitioning = false, null_padding = true,
        strict_mode = false, parallel = false, max_line_size = {_LONGEST_LINE}, buffer_size = {_LONGEST_LINE})"""
    path.touch()
    while True:
        rows, progress, broken = 0, 0.0, dict[int, int]()
        with path.open("r+b") as file:  # writing over the last piece is quicker than starting afresh
            for block, progress in blocks:  # noqa: B007
                file.write(block.data)
                broken |= {column: first_row + rows + place for place, column in block.broken}
                rows += block.rows
                if file.tell() >= PIECE_BYTES // (FIRST_PIECE if first_row == 1 else 1):
                    break
            file.truncate()
        if not rows:
            return
        sql = f"SELECT row_number() OVER () + {first_row - 1} AS row, *{absent} FROM {reader}"
        yield Piece(sql, first_row, progress, broken)
        first_row += rows
