"""Results that a dated export holds twice: rows that a job loaded again, and files that overlap."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations

from ..aggregate.grouping import State
from ..aggregate.sums import Slot, Sums
from ..parse.row_reader import RowReader
from ..sources.engine import Engine, text_of

_UNLIKELY = 0.005  # a chance that two real rows agree: about that of 80 items with 3 successes
_RESTATED = 0.02  # of a day's items: about as far as a later export moves them

_Cells = dict[tuple[int, str], tuple[float, float]]
"""The items and total of each day and arm."""


def chance_of_agreeing(items: float, total: float, is_binary: bool) -> float:
    """That two independent rows of this size have the same figures, if each figure varies as a Poisson count does."""
    is_whole = math.isclose(total, round(total))  # as so many sales at one price would be
    events = total if is_binary else min(abs(total), items) if is_whole else items
    return 1 / math.sqrt((1 + 4 * math.pi * items) * (1 + 4 * math.pi * events))


class RepeatedRows:
    """Finds the rows of counts that equal an earlier one in every titled column."""

    def __init__(self, engine: Engine, reader: RowReader) -> None:
        self._engine, self._kind = engine, reader.kind
        self._slots: dict[tuple[str | None, ...], Slot] = {}
        cells = (f"trim({text_of(index)})" for index, title in enumerate(reader.table.header) if title)
        self.keys = [f"md5_number(to_json([{', '.join(cells)}]))"]
        """The SQL of what tells rows apart."""
        columns = "row BIGINT, place INT, keys VARCHAR[], cells UHUGEINT, items DOUBLE, total DOUBLE"
        engine.fetch(f"CREATE OR REPLACE TABLE counted ({columns})")

    def add(self, rows: str, others: int, slots: Mapping[tuple[str | None, ...], Slot]) -> None:
        """`rows` is a query whose keys are so many `others`, and then this one's."""
        self._slots |= slots
        keys, kind = ", ".join(f"k{index}" for index in range(others)), self._kind
        self._engine.fetch(f"""
            INSERT INTO counted
            SELECT row, place, [{keys}], k{others}, {kind.items}, greatest({kind.items}, 1) * {kind.mean}
            FROM ({rows}) WHERE state = {State.USED:d}""")

    def found(self, sums: Sums) -> dict[int, str]:
        """The number of each row that repeats another beyond chance, and its day's key."""
        groups = self._engine.fetch("""
            SELECT first(keys), list(DISTINCT row), list([items, total]) FILTER (WHERE row = start)
            FROM (SELECT *, min(row) OVER (PARTITION BY cells) AS start FROM counted)
            GROUP BY cells HAVING max(row) > min(row)""")
        repeats: dict[int, str] = {}
        for keys, rows, figures in groups:
            if (slot := self._slots.get(tuple(keys))) in sums.tallies:
                chances = (
                    chance_of_agreeing(items, total, sums.is_binary) for items, total in figures if total is not None
                )
                if (sums.tallies[slot].rows - 1) * math.prod(chances) < _UNLIKELY:
                    repeats |= dict.fromkeys(sorted(rows)[1:], slot[0])
        return dict(sorted(repeats.items()))


def overlaps(files: Sequence[Sums], days: Mapping[str, int], has_counts: bool) -> list[set[Slot]]:
    """For each file, the slots that another file holds too, and more fully or later. `days` date the keys.

    Files that share days with unlike figures, such as one for each country, do not overlap: they add up.
    """
    cells = [_cells(sums, days) for sums in files]
    spans = [(min(each)[0], max(each)[0]) if each else (0, 0) for each in cells]
    outdated: list[set[tuple[int, str]]] = [set() for _ in files]
    for old, new in combinations(sorted(range(len(files)), key=lambda file: spans[file][::-1]), 2):
        if spans[old][1] >= spans[new][0] and _overlap(cells[old], cells[new], spans[old], spans[new], has_counts):
            for cell in cells[old].keys() & cells[new].keys():
                outdated[new if cells[new][cell][0] < cells[old][cell][0] * (1 - _RESTATED) else old].add(cell)
    return [
        {(key, arm) for key, arm in sums.tallies if (days.get(key), arm) in gone}
        for sums, gone in zip(files, outdated, strict=True)
    ]


def _cells(sums: Sums, days: Mapping[str, int]) -> _Cells:
    cells: _Cells = defaultdict(lambda: (0, 0))
    for (key, arm), tally in sums.tallies.items():
        if key in days and tally.rows:
            items, total = cells[days[key], arm]
            cells[days[key], arm] = items + tally.items, total + tally.total
    return cells


def _overlap(old: _Cells, new: _Cells, old_span: tuple[int, int], new_span: tuple[int, int], has_counts: bool) -> bool:
    if not (shared := old.keys() & new.keys()):
        return False
    same = [old[cell] for cell in shared if old[cell][0] == new[cell][0] and math.isclose(old[cell][1], new[cell][1])]
    if 2 * len(same) >= len(shared) and math.prod(chance_of_agreeing(*each, False) for each in same) < _UNLIKELY:
        return True
    if old_span[1] == new_span[1] or old_span[0] > new_span[0]:
        return False
    if old_span[1] == new_span[0]:  # a day of counts is exported from its start, but single items may be cut anywhere
        return has_counts and old_span[0] < new_span[0]
    return 2 * sum(math.isclose(old[cell][0], new[cell][0], rel_tol=_RESTATED) for cell in shared) >= len(shared)
