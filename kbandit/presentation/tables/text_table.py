"""A table or a headline figure as text, the same in the window, the report and the terminal."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass

from ...words import inert

_NUMBER = re.compile(r"[-−]?[\d,.]+(e[-+]\d+)?%?")


@dataclass(frozen=True)
class Headline:
    """One figure, with a line under it and what it means."""

    title: str
    figure: str
    detail: str
    meaning: str
    unit: str = ""

    @property
    def text(self) -> str:
        return f"{self.figure} {self.unit}".strip()


@dataclass(frozen=True)
class Whisker:
    """A lift and its interval to draw in a cell, on a scale from -1 to 1."""

    low: float
    estimate: float
    high: float
    side: int
    """1 for good news, -1 for bad, and 0 if it is unclear."""
    limit: float | None = None
    """A guard's tolerance."""


@dataclass(frozen=True)
class TextTable:
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    text_columns: tuple[int, ...] = ()
    """The others hold numbers."""
    whiskers: tuple[Whisker | None, ...] = ()
    """One for each row, if any. They are drawn in the `whisker_column`, whose cells are empty."""
    whisker_column: int | None = None

    @classmethod
    def of(cls, rows: Sequence[dict[str, str]], *text_titles: str) -> "TextTable":
        """From rows keyed by title, without the columns that are empty throughout."""
        header = tuple(title for title in (rows[0] if rows else ()) if any(row[title] for row in rows))
        cells = tuple(tuple(row[title] for title in header) for row in rows)
        return cls(header, cells, tuple(index for index, title in enumerate(header) if title in text_titles))

    def with_columns(self, kept: Sequence[int]) -> "TextTable":
        header, *rows = (tuple(row[index] for index in kept) for row in (self.header, *self.rows))
        text_columns = tuple(place for place, index in enumerate(kept) if index in self.text_columns)
        return TextTable(header, tuple(rows), text_columns)

    def delimited(self, delimiter: str = ",", decimal_mark: str = ".") -> str:
        """For a spreadsheet: numbers lose their thousands separators, and no text can run as a formula."""
        out = io.StringIO()
        writer = csv.writer(out, delimiter=delimiter, lineterminator="\n")
        writer.writerow(map(inert, self.header))
        for row in self.rows:
            writer.writerow(
                cell.replace("−", "-").replace(",", "").replace(".", decimal_mark)
                if index not in self.text_columns and _NUMBER.fullmatch(cell)
                else inert(cell)
                for index, cell in enumerate(row)
            )
        return out.getvalue()
