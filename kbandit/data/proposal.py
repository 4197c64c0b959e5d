"""A first guess at which column is which, for the user to confirm."""

import re
from dataclasses import dataclass
from itertools import islice

from .numbers import decimal_mark, parse_number
from .table import Cell, Table

_SAMPLE_ROWS = 2000
_ARM = re.compile(r"arm|variant|variation|group|treat|condition|method|version|bucket|item_?id", re.IGNORECASE)
_OUTCOME = re.compile(r"outcome|conver|success|click|revenue|amount|value|result|reward|^r$", re.IGNORECASE)
_COUNT = re.compile(r"^n$|count|items|users|visitors|impressions|population|trials|sessions|size", re.IGNORECASE)
_LABEL = re.compile(r"^$|^(row ?names?|id|index)$|_id$|date|time", re.IGNORECASE)


@dataclass(frozen=True)
class Proposal:
    arm: str
    outcome: str
    count: str | None
    first_rows: tuple[tuple[Cell, ...], ...]


def propose(table: Table) -> Proposal:
    rows = tuple(tuple(cells) for _, cells in islice(table.rows(), _SAMPLE_ROWS))
    columns = {title: [row[index] for row in rows] for index, title in enumerate(table.header) if title}
    numbers = {title: found for title, cells in columns.items() if (found := _numbers(cells, table.delimiter))}

    def arm_score(title: str) -> tuple[bool, bool, bool, int]:
        levels = len(set(columns[title]))
        return bool(_ARM.search(title)), levels > 1, not _LABEL.search(title), -levels

    arm = max(columns, key=arm_score)
    measures = [title for title in numbers if title != arm and not _LABEL.search(title)]
    whole = [title for title in measures if all(value >= 0 and value.is_integer() for value in numbers[title])]
    for count in (title for title in whole if _COUNT.search(title)):
        within = [title for title in whole if title != count and all(map(float.__le__, numbers[title], numbers[count]))]
        if within:
            return Proposal(arm, max(within, key=lambda title: bool(_OUTCOME.search(title))), count, rows[:100])
    candidates = measures[::-1] or [title for title in columns if title != arm] or [arm]
    return Proposal(arm, max(candidates, key=lambda title: bool(_OUTCOME.search(title))), None, rows[:100])


def _numbers(cells: list[Cell], delimiter: str | None) -> list[float]:
    """Empty unless the whole column is numeric."""
    try:
        mark = decimal_mark(cells, delimiter)
        return [parse_number(cell, mark) or 0.0 for cell in cells]
    except ValueError:
        return []
