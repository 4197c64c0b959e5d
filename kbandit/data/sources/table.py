"""A grid whose header is known."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, filterfalse, islice, repeat, zip_longest

from ...errors import InputError
from ...notes import Note
from ...words import fold, listed
from .engine import Engine, Piece, open_engine, text_of
from .grid import Cell, Grid


@dataclass(frozen=True)
class Table:
    """The rows of `grid` below `header_row`."""

    grid: Grid
    header: tuple[str, ...]
    header_row: int

    @property
    def source(self) -> str:
        """The file's name, for messages."""
        return self.grid.source

    @cached_property
    def width(self) -> int:
        """How many cells of a row are read: more than the header has, so that stray ones are noticed."""
        return max([len(self.header) + 1, *map(len, self.grid.head[self.header_row :])])

    @cached_property
    def first_rows(self) -> list[tuple[Cell, ...]]:
        """The first rows of data, as wide as the header, without empty rows and repeats of the header."""
        width, titles = len(self.header), list(map(fold, self.header))
        lines = self.grid.head[self.header_row :]
        columns = islice(chain(zip_longest(*lines, fillvalue=""), repeat([""] * len(lines))), width)
        headers = rows = list(zip(*map(_stripped, columns), strict=True))
        for place, title in enumerate(titles):  # a column at a time, as the first leaves hardly any
            headers = [row for row in headers if key_of(row[place]) == title]
        return list(filterfalse({("",) * width, *headers}.__contains__, rows))

    def pieces(self, engine: Engine, figures: Collection[int]) -> Iterator[Piece]:
        """All the rows, for the engine. `figures` are the columns to be added up."""
        for piece in self.grid.pieces(engine, self.width, figures):
            has_header = piece.first_row <= self.header_row
            yield replace(piece, sql=f"FROM ({piece.sql}) WHERE row > {self.header_row}") if has_header else piece

    def cells(self, engine: Engine, piece: Piece, clause: str) -> list[tuple[int, tuple[Cell, ...]]]:
        """The numbers and cells of those rows of a piece that an SQL clause picks."""
        pairs = ", ".join(f"{text_of(index)}, n{index}" for index in range(self.width))
        return [
            (row, tuple((text or "").strip() if number is None else number for text, number in _pairs(cells)))
            for row, *cells in engine.fetch(f"SELECT row, {pairs} FROM ({piece.sql}) {clause}")
        ]

    def rows(self, figures: Collection[int], most: int) -> list[tuple[int, tuple[Cell, ...]]]:
        """The first `most` rows that are not empty, with their numbers."""
        filled = f"trim(concat({', '.join(text_of(index) for index in range(self.width))})) <> ''"
        found: list[tuple[int, tuple[Cell, ...]]] = []
        with open_engine(self.source, self.grid.readable) as engine:
            for piece in self.pieces(engine, figures):
                found += self.cells(engine, piece, f"WHERE {filled} LIMIT {most - len(found)}")
                if len(found) == most:
                    break
        return found

    def check_width(self, row: int, cells: Sequence[Cell]) -> None:
        """Cells beyond the header mean that a delimiter within a cell has shifted the others."""
        if not is_empty(cells[len(self.header) :]):
            reason = f"has more cells than the header's {len(self.header)}"
            raise self.fault(row, f"{reason}; quote any cell that holds {self.grid.delimiter!r}, or name the column")

    def find(self, name: str) -> int | None:
        """The column of this name, whatever its letter case and spacing."""
        found = [index for index, title in enumerate(self.header) if title == name] or [
            index for index, title in enumerate(self.header) if fold(title) == fold(name)
        ]
        if len(found) > 1:
            raise InputError(f"has {len(found)} columns called {name!r}; rename all but one", source=self.source)
        return found[0] if found else None

    def column(self, name: str) -> int:
        """As `find`, but the column must be there."""
        if (index := self.find(name)) is not None:
            return index
        titles = [repr(title) for title in self.header if title]
        template = "has no column {name!r}; its columns are {titles}"
        if len(titles) == 1 and not self.grid.has_titles:
            template = "has only one column, {titles}, and no {name!r}; separate columns by commas, semicolons or tabs"
        if advice := self.grid.encoding_advice(self.header):
            template += ". {advice}"
        reason = Note("missing-column", template, name=name, titles=listed(titles, 20), advice=advice)
        raise InputError(reason, source=self.source)

    def fault(self, row: int, reason: str) -> InputError:
        """An error to raise about one row."""
        return InputError(reason, source=self.source, row=row)


def _pairs(cells: list[str | float | None]) -> Iterator[tuple[str | None, float | None]]:
    return zip(cells[::2], cells[1::2], strict=True)  # type: ignore[arg-type]


def is_empty(cells: Sequence[Cell]) -> bool:
    """Whether the cells hold nothing but spaces."""
    return not any(map(cell_text, cells))


def _stripped(cells: Iterable[Cell]) -> list[Cell]:
    return [cell.strip() if isinstance(cell, str) else cell for cell in cells]


def cell_text(cell: Cell) -> str:
    """The cell as a spreadsheet would show it."""
    return cell.strip() if isinstance(cell, str) else f"{cell:.15g}"


def key_of(cell: Cell) -> str:
    """The cell's text without its letter case and spacing, for comparing cells."""
    return fold(cell if isinstance(cell, str) else cell_text(cell))
