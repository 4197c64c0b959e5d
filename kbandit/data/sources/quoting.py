"""Quotes in delimited text. A quoted cell may span lines, but a stray quote must not swallow the rows below it."""

import csv
import re
from collections import deque
from collections.abc import Iterator

import numpy as np

from ...errors import InputError
from ..parse.numbers import is_missing, is_number
from .grid import LONGEST_CELL, Block, csv_block

_QUOTE, _LINE_END = b'"\n'
_EMPTY_LINE = re.compile(rb"^\n", re.MULTILINE)


class _Lines:
    """The lines of some text, for the csv module, which asks for them only until its row is complete."""

    def __init__(self, blocks: Iterator[str]) -> None:
        self._blocks = blocks
        self.waiting: deque[str] = deque()
        self.taken: list[str] = []

    def add(self, text: str) -> None:
        self.waiting.extend(text.split("\n")[:-1])

    def has_more(self) -> bool:
        if not self.waiting:
            self.add(next(self._blocks, ""))
        return bool(self.waiting)

    def take(self) -> str:
        if not self.has_more():
            raise csv.Error
        self.taken.append(self.waiting.popleft())
        return self.taken[-1] + "\n"


class Rows:
    """The rows of some text, which arrives in blocks of whole lines."""

    def __init__(self, blocks: Iterator[str], delimiter: str, source: str) -> None:
        self._blocks, self._delimiter, self._source = blocks, delimiter, source
        self._lines, self._count = _Lines(blocks), 0
        self._reader = csv.reader(iter(self._lines.take, None), delimiter=delimiter, skipinitialspace=delimiter != " ")
        other = f"[^{re.escape(delimiter)}]*"
        self._cell = re.compile(f'(?: *"(?:[^"]|"")*+"|( *)){other}.?', re.DOTALL)
        csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))

    def __iter__(self) -> Iterator[list[str]]:
        while self._lines.has_more():
            yield self._row()

    def regular_blocks(self) -> Iterator[Block]:
        """The same rows in UTF-8, one to a line and none empty, quoted so that every parser agrees on them."""
        waiting = self._lines.waiting
        for text in self._blocks:
            if block := _regular(text.encode(errors="replace"), self._delimiter):
                self._count += block.rows
                yield block
                continue
            self._lines.add(text)
            while waiting:  # a cell that runs on brings in the next block
                yield csv_block((self._row() for _ in range(len(waiting)) if waiting), self._delimiter)

    def _row(self) -> list[str]:
        self._count += 1
        if '"' not in self._lines.waiting[0]:
            return self._lines.waiting.popleft().split(self._delimiter)
        taken = self._lines.taken = []
        try:
            cells = next(self._reader)
        except csv.Error:
            cells = None
        if cells is not None and (len(taken) == 1 or not _are_rows(taken, self._delimiter)):
            return self._with_spaces(cells, "\n".join(taken))
        if self._delimiter == "\t":  # many programs write tab-separated text without any quoting
            self._lines.waiting.extendleft(reversed(taken[1:]))
            return [cell.strip('"') for cell in taken[0].split("\t")]
        fault = "is never closed" if cells is None else "is closed only after other rows, which it would hide"
        if sum(map(len, taken)) > LONGEST_CELL:
            fault = f"is still open after {LONGEST_CELL:,} characters"
        raise InputError(f"a quote {fault}; close or remove it", source=self._source, row=self._count)

    def _with_spaces(self, cells: list[str], line: str) -> list[str]:
        """The reader passes over a cell's first spaces to find its quote. One without a quote keeps them."""
        if self._delimiter == " " or not (line.startswith(" ") or f"{self._delimiter} " in line):
            return cells
        return [spaces + cell for spaces, cell in zip(self._cell.findall(line), cells, strict=False)]


def _are_rows(lines: list[str], delimiter: str) -> bool:
    """Whether most lines after the first have as many cells as it has, and a number where it has a figure."""
    first, *rest = (line.split(delimiter) for line in lines if line.strip())
    if not (as_wide := [row for row in rest if len(row) == len(first)]):
        return False
    figures = [index for index, cell in enumerate(first) if is_number(cell) or is_missing(cell)]
    return 2 * sum(any(is_number(row[index]) for index in figures) for row in as_wide) > len(rest)


def _regular(lines: bytes, delimiter: str) -> Block | None:
    """The lines as a block, if every pair of quotes encloses a whole cell on one line."""
    data = np.frombuffer(lines, np.uint8)
    is_end = data == _LINE_END
    if _QUOTE in lines:
        quotes = np.flatnonzero(data == _QUOTE)
        if (np.searchsorted(quotes, np.flatnonzero(is_end)) % 2).any():
            return None
        outside = data[np.concatenate([quotes[::2] - 1, quotes[1::2] + 1])]  # index -1 finds the last line's end
        if ((outside != ord(delimiter)) & (outside != _LINE_END) & (outside != _QUOTE)).any():
            return None
    if is_end[0] or (is_end[1:] & is_end[:-1]).any():  # the engine would pass over an empty line without counting it
        lines = _EMPTY_LINE.sub(b'""\n', lines)
    return Block(lines, int(np.count_nonzero(is_end)))
