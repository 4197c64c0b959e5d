"""A first guess at which column is which, for the user to confirm."""

import re
from dataclasses import dataclass, replace
from itertools import islice

from .layout import FOOTERS, STUDY_COLUMN, Layout
from .numbers import decimal_mark, parse_number
from .table import Cell, Table, cell_text, key_of

_SAMPLE_ROWS, _SHOWN_ROWS = 2000, 100


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_ARM = _pattern(r"arm|variant|variation|group|treat|condition|method|version|bucket|item_?id")
_OUTCOME = _pattern(r"outcome|conver|success|click|revenue|amount|value|result|reward|^r$")
_COUNT = _pattern(r"^n$|count|items|users|visitors|impressions|population|trials|sessions|size")
_MEAN, _VARIANCE, _TIME = _pattern("mean|average"), _pattern(r"variance|^var\b"), _pattern("time|date|day")
_LABEL = _pattern(r"^$|^(row ?names?|id|index)$|_id$|date|time")


@dataclass(frozen=True)
class Proposal:
    layout: Layout
    first_rows: tuple[tuple[Cell, ...], ...]


def propose(table: Table) -> Proposal:
    rows = tuple(cells for _, cells in islice(table.rows(), _SAMPLE_ROWS) if key_of(cells[0]) not in FOOTERS)
    columns = {title: [row[index] for row in rows] for index, title in enumerate(table.header) if title}
    numbers = {
        title: found
        for title, cells in columns.items()
        if not _LABEL.search(title) and (found := _numbers(cells, table.delimiter))
    }
    layout = _layout(columns, numbers)
    filters = [
        title
        for title in columns
        if title != layout.arm and (STUDY_COLUMN.fullmatch(title) or (layout.mean and title.endswith("_id")))
    ]
    layout = replace(layout, where=tuple((title, cell_text(columns[title][0])) for title in filters if rows))
    return Proposal(layout, rows[:_SHOWN_ROWS])


def _layout(columns: dict[str, list[Cell]], numbers: dict[str, list[float]]) -> Layout:
    def named(pattern: re.Pattern[str]) -> tuple[str, ...]:
        return tuple(title for title in numbers if pattern.search(title))

    def arm_score(title: str) -> tuple[bool, bool, bool, int]:
        levels = len(set(columns[title]))
        return bool(_ARM.search(title)), levels > 1, not _LABEL.search(title), -levels

    arm, counts, means, variances = max(columns, key=arm_score), named(_COUNT), named(_MEAN), named(_VARIANCE)
    if len(counts) == len(means) == len(variances) > 0:
        times = [title for title in columns if _TIME.search(title)]
        first = numbers[counts[0]][:8]
        growing = times and len(means) > 1 and first == sorted(first)
        return Layout(None if len(means) > 1 else arm, (), counts, means, variances, times[0] if growing else None)
    if arm in numbers and not _ARM.search(arm) and len(numbers) > 1 and len(set(columns[arm])) > len(columns[arm]) / 3:
        return Layout(outcome=tuple(numbers))  # no column repeats enough to name the arms
    measures = [title for title in numbers if title != arm]
    whole = [title for title in measures if all(value >= 0 and value.is_integer() for value in numbers[title])]
    for count in (title for title in whole if title in counts):
        if within := [
            title for title in whole if title != count and all(map(float.__le__, numbers[title], numbers[count]))
        ]:
            return Layout(arm, (max(within, key=lambda title: bool(_OUTCOME.search(title))),), (count,))
    candidates = measures[::-1] or [title for title in columns if title != arm] or [arm]
    return Layout(arm, (max(candidates, key=lambda title: bool(_OUTCOME.search(title))),))


def _numbers(cells: list[Cell], delimiter: str | None) -> list[float]:
    """Empty unless the whole column is numeric."""
    try:
        mark = decimal_mark(cells, delimiter)
        return [parse_number(cell, mark) or 0.0 for cell in cells]
    except ValueError:
        return []
