"""A header and its rows, read a block at a time and worked on by column, which makes millions of rows quick."""

import unicodedata
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats
from ..errors import InputError
from ..words import listed

Cell = str | float
"""Text, or a number from a spreadsheet."""
Chunk = tuple[list[list[Any]], float]
"""Rows as they are in the file, and the share of it read so far."""


@dataclass(frozen=True)
class Block:
    numbers: NDArray[np.int64]
    """Of the rows, in the file."""
    rows: list[list[Any]]

    def cells(self, column: int) -> list[Cell]:
        """Not yet stripped."""
        return list(map(itemgetter(column), self.rows))

    def translated(self, column: int, translate: Callable[[Cell], float]) -> Floats:
        """Each distinct cell is translated once, in order of first appearance."""
        cells = self.cells(column)
        meanings = {cell: translate(cell) for cell in dict.fromkeys(cells)}
        if len(set(meanings.values())) == 1:
            return np.full(len(cells), float(meanings[cells[0]]))
        return np.fromiter(map(meanings.__getitem__, cells), float, len(cells))

    def matching(self, column: int, keys: Container[str]) -> NDArray[np.bool_]:
        """Whatever the letter case and spacing."""
        return self.translated(column, lambda cell: key_of(cell) in keys) > 0

    def only(self, kept: NDArray[np.bool_]) -> "Block":
        return self if kept.all() else Block(self.numbers[kept], list(compress(self.rows, kept.tolist())))


@dataclass(frozen=True)
class Table:
    source: str
    header: tuple[str, ...]
    header_row: int
    delimiter: str | None
    sheets: tuple[str, ...]
    _chunks: Callable[[], Iterator[Chunk]]

    def blocks(self, columns: Sequence[int]) -> Iterator[tuple[Block, float]]:
        """With the share of the file read. Empty rows, and those that repeat these columns' titles, are left out."""
        titles = [fold(self.header[column]) for column in columns]
        for block, fraction in self._body():
            doubtful = block.matching(columns[0], ("", titles[0]))
            for index in np.flatnonzero(doubtful):
                row = block.rows[index]
                doubtful[index] = _is_empty(row) or [key_of(row[column]) for column in columns] == titles
            yield block.only(~doubtful), fraction

    def rows(self) -> Iterator[tuple[int, tuple[Cell, ...]]]:
        """Every row in order, with its number."""
        for block, _ in self.blocks(range(len(self.header))):
            for number, row in zip(block.numbers.tolist(), block.rows, strict=True):
                yield number, tuple(map(stripped, row[: len(self.header)]))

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

    def _body(self) -> Iterator[tuple[Block, float]]:
        """Every row is at least as wide as the header."""
        width, read = len(self.header), 0
        for rows, fraction in self._chunks():
            skip = max(self.header_row - read, 0)
            block = Block(np.arange(read + skip, read + len(rows)) + 1, rows[skip:])
            read += len(rows)
            for index in np.flatnonzero(np.fromiter(map(len, block.rows), int) != width):
                row = block.rows[index]
                if not _is_empty(row[width:]):
                    reason = f"has more cells than the header's {width}; quote any cell that holds {self.delimiter!r}"
                    raise self.fault(block.numbers[index], reason)
                row += [""] * (width - len(row))
            yield block, fraction


def _is_empty(cells: Sequence[Cell]) -> bool:
    return not any(str(cell).strip() for cell in cells)


def fold(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def cell_text(cell: Cell) -> str:
    return cell.strip() if isinstance(cell, str) else f"{cell:.15g}"


def stripped(cell: Cell) -> Cell:
    return cell.strip() if isinstance(cell, str) else cell


def key_of(cell: Cell) -> str:
    return fold(cell_text(cell))
