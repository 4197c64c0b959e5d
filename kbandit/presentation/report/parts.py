"""What a report is made of, as plain data."""

import math
from dataclasses import dataclass, replace

from ..charts.chart import Chart
from ..tables.text_table import Headline, TextTable

_WIDEST_TABLE = 7


@dataclass(frozen=True)
class Part:
    """One section of a report. Its fields are shown in this order."""

    heading: str = ""
    answer: str = ""
    figures: tuple[Headline, ...] = ()
    paragraphs: tuple[str, ...] = ()
    cautions: tuple[str, ...] = ()
    charts: tuple[Chart, ...] = ()
    tables: tuple[TextTable, ...] = ()
    footnote: str = ""
    """How to read the tables. Only the summary has any."""

    def pieces(self) -> list["Part"]:
        """The places where a page may end. A heading and its words stay with the first chart or table."""
        first, *rest = [
            *(Part(cautions=(caution,)) for caution in self.cautions),
            *(Part(charts=(chart,)) for chart in self.charts),
            *(Part(tables=(table,)) for table in self.tables),
        ] or [Part()]
        return [replace(self, cautions=first.cautions, charts=first.charts, tables=first.tables), *rest]


@dataclass(frozen=True)
class Report:
    """A summary that stands alone on one page, and what a reviewer needs behind it."""

    title: str
    stamp: str
    summary: tuple[Part, ...]
    appendix: tuple[Part, ...]


def narrowed(*wide: TextTable) -> tuple[TextTable, ...]:
    """The tables cut to fit a page, each piece keeping the first column. Empty tables are left out."""
    pieces = []
    for table in wide:
        others = range(1, len(table.header))
        count = math.ceil(len(others) / (_WIDEST_TABLE - 1))
        for piece in range(count):
            own = [index for index in others if (index - 1) * count // len(others) == piece]
            cut = table.with_columns([0, *own])
            pieces.append(replace(cut, rows=tuple(row for row in cut.rows if not piece or any(row[1:]))))
    return tuple(pieces)
