"""Sums over rows, grouped in the engine.

Within a group, rows are split further into bins of equal items and, for single items, of nearly equal values. That
keeps the sums of squares stable, and gives the outcomes' distribution without a second pass.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from ..arrays import Floats
from .engine import Engine, literal
from .row_kinds import ITEM, RowKind

_BINS_PER_E_FOLD = 128  # of the distance from a centre: whole numbers up to 128 stay apart
_CROWDED = 1 / 16  # where no bin of mixed values holds more of the items, binning loses about 0.2% of the variance
_MOST_CENTRES = 8  # each costs a comparison for every row
_BINS_PER_CENTRE = 2**20  # more than all doubles need


class State(IntEnum):
    """What a row is, by its cells alone."""

    USED = 0
    MISSING = 1
    BLANK = 2
    HEADER = 3
    TOTAL = 4
    FAULT = 5


@dataclass(frozen=True)
class Bins:
    """An array of each figure, with an entry for each bin."""

    rows: Floats
    first_row: Floats
    last_row: Floats
    items: Floats
    """Of each of the bin's rows."""
    mean: Floats
    between: Floats
    """The sum of squares of the rows' means about the bin's, counting every item."""
    within: Floats
    """The rows' own sums of squares."""
    is_binary: Floats

    def are_binary(self, kind: RowKind) -> bool:
        """Whether every item can be a 0 or a 1."""
        if kind is ITEM:  # far cheaper here than for every row
            return not self.between.any() and bool(np.isin(self.mean, (0, 1)).all())
        return bool(self.is_binary.all())


@dataclass(frozen=True)
class Group:
    """The rows that agree in every key, in their state, and in which of a row's arms they stand for."""

    keys: tuple[str | None, ...]
    state: State
    place: int
    rows: int
    first_row: int
    last_row: int
    bins: Bins
    """Only those that have figures."""


class Grouper:
    """Groups any rows of one kind. `singly` gives every row a bin of its own."""

    def __init__(self, engine: Engine, kind: RowKind, singly: bool = False) -> None:
        self._engine, self._kind, self._singly = engine, kind, singly
        self._centres: list[float] = []

    def groups(self, rows: str, keys: int) -> list[Group]:
        """In order of first appearance. `rows` is a query for row, k0, k1, …, state, place, and the kind's figures."""
        while True:
            found = [
                Group(tuple(cells[:keys]), State(cells[keys]), *cells[keys + 1 : -1], _bins(cells[-1]))  # type: ignore[call-arg]
                for cells in self._engine.fetch(self._query(rows, keys))
            ]
            if not self._add_centres(found):
                return found

    def _query(self, rows: str, keys: int) -> str:
        kind, by = self._kind, "".join(f"k{index}, " for index in range(keys)) + "state, place"
        is_used = " AND ".join([f"state = {State.USED:d}", *(f"{name} IS NOT NULL" for name in kind.figures)])
        bin_of = "row" if self._singly else self._value_bin() if kind is ITEM else "items"
        items, within, is_binary = "first(items)", "fsum(scatter)", "bool_and(is_binary)"
        if kind is ITEM:  # all that a single item need not be asked
            items, within, is_binary = "1", "0", "true"
        return f"""
            WITH figures AS (
                SELECT row, {by}, {kind.items} AS items, CASE WHEN {is_used} THEN {kind.mean} END AS mean,
                    {kind.scatter} AS scatter, {kind.is_binary} AS is_binary
                FROM ({rows})
            ), bins AS (
                SELECT {by}, CASE WHEN mean IS NOT NULL THEN {bin_of} END AS bin, count(*) AS rows,
                    first(row) AS first_row, max(row) AS last_row, {items} AS size, var_pop(mean) AS spread,
                    if(spread = 0, first(mean), fsum(mean) / rows) AS centre, {within} AS within, {is_binary} AS all_binary
                FROM figures GROUP BY {by}, bin
            )
            SELECT {by}, sum(rows), min(first_row), max(last_row),
                list([rows, first_row, last_row, size, centre, spread * rows * size, within, all_binary::INT]::DOUBLE[]
                    ORDER BY first_row) FILTER (bin IS NOT NULL)
            FROM bins GROUP BY {by} ORDER BY min(first_row), place"""

    def _value_bin(self) -> str:
        def bin_about(index: int, centre: float) -> str:
            gap = f"(mean - {literal(centre)})" if centre else "mean"
            step = f"floor(ln(abs({gap})) * {_BINS_PER_E_FOLD})::INT * 4 + if({gap} > 0, 1, 2)"
            return f"{index * _BINS_PER_CENTRE} + if({gap} = 0, 0, {step})"

        cases = "".join(
            f"WHEN abs(mean - {literal(centre)}) < {literal(_reach(centre))} THEN {bin_about(index, centre)} "
            for index, centre in enumerate(self._centres, 1)
        )
        return f"CASE {cases} ELSE {bin_about(0, 0)} END" if cases else bin_about(0, 0)

    def _add_centres(self, groups: list[Group]) -> bool:
        """Values that share their leading digits crowd into one bin, until bins are counted outward from them."""
        before = len(self._centres)
        for bins in (group.bins for group in groups if self._kind is ITEM):
            for mean in bins.mean[(bins.between > 0) & (bins.rows > _CROWDED * bins.rows.sum())]:
                is_new = all(abs(mean - centre) >= _reach(centre) for centre in self._centres)
                self._centres += [mean] if is_new and len(self._centres) < _MOST_CENTRES else []
        return len(self._centres) > before


def _reach(centre: float) -> float:
    """Well beyond the spread of any values that crowd a bin."""
    return abs(centre) / 4


def _bins(entries: list[list[float]] | None) -> Bins:
    return Bins(*np.array(entries or [], float).reshape(-1, len(Bins.__dataclass_fields__)).T)
