"""Sums over rows, grouped in the engine.

Within a group, rows are split further into bins of equal items and, for single items, of nearly equal values. That
keeps the sums of squares stable, and gives the outcomes' distribution without a second pass.
"""

from collections.abc import Collection
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ...arrays import Floats
from ...moments import Moments
from ..parse.row_kinds import ITEM, RowKind
from ..sources.engine import Engine, literal, literals

FIGURES = 8
"""Of a bin."""
MOST_GROUPS = 200_000
"""In one piece. Those beyond are not returned, so reaching it must be refused."""
_BINS_PER_E_FOLD = 128  # of the distance from a centre: whole numbers up to 128 stay apart
_CROWDED = 1 / 16  # where no bin of mixed values holds more of the items, binning loses about 0.2% of the variance
_BINS_PER_CENTRE = 2**19  # more than all doubles need
_MOST_CENTRES = 8  # each costs a comparison for every row


class State(IntEnum):
    """What a row is, by its cells alone."""

    USED = 0
    MISSING = 1
    BLANK = 2
    HEADER = 3
    TOTAL = 4
    SUBTOTAL = 5
    FAULT = 6


def _figure(place: int) -> Any:
    return property(lambda bins: bins.figures[place])


@dataclass(slots=True)
class Bins:
    """An array of each figure, with an entry for each bin."""

    figures: Floats
    """[figure, bin] in the order of those below."""

    rows = _figure(0)
    first_row = _figure(1)
    last_row = _figure(2)
    items = _figure(3)
    """Of each of the bin's rows."""
    mean = _figure(4)
    between = _figure(5)
    """The sum of squares of the rows' means about the bin's, counting every item."""
    within = _figure(6)
    """The rows' own sums of squares."""
    is_binary = _figure(7)

    @property
    def moments(self) -> Moments:
        """Of each bin. A row without items has the total of its late outcomes as its mean."""
        return Moments.of(
            self.rows * self.items, self.mean * np.where(self.items, 1, self.rows), self.between + self.within
        )

    def are_binary(self, kind: RowKind) -> bool:
        """Whether every item can be a 0 or a 1."""
        if kind is ITEM:  # far cheaper here than for every row
            return not self.between.any() and bool(np.isin(self.mean, (0, 1)).all())
        return all(self.is_binary.tolist())


class Group(NamedTuple):
    """The rows that agree in every key, in their state, and in which of a row's arms they stand for."""

    keys: tuple[str | None, ...]
    state: State
    place: int
    rows: int
    first_row: int
    last_row: int
    bins: Bins
    """Of the rows that have figures; meaningless unless they are USED."""


class Grouper:
    """Groups any rows of one kind. No mean is above `cap`.

    `singly` gives every row a bin of its own; `has_places` says that `place` varies.
    """

    def __init__(
        self, engine: Engine, kind: RowKind, has_places: bool, singly: bool = False, cap: float | None = None
    ) -> None:
        self._engine, self._kind, self._has_places, self._singly = engine, kind, has_places, singly
        self._mean = kind.mean if cap is None else f"if({kind.mean} > {literal(cap)}, {literal(cap)}, {kind.mean})"
        self._centres: list[float] = []

    def groups(self, rows: str, keys: int) -> list[Group]:
        """In order of first appearance. `rows` is a query for row, k0, k1, …, state, place, and the kind's figures."""
        while True:
            found = self._gathered(rows, [f"k{index}" for index in range(keys)])
            if not self._add_centres(found):
                return found

    def _bins_query(self, rows: str, by: str) -> str:
        kind, own = self._kind, by if self._has_places else by.removesuffix(", place")  # every key costs time
        if kind is ITEM:  # spared all that need not be asked of a single item
            mean, bin_of, sums = self._mean, self._value_bin(), "1 AS size, 0 AS within, true AS all_binary"
        else:
            mean = f"if({' AND '.join(f'{name} IS NOT NULL' for name in kind.figures)}, {self._mean}, NULL)"
            bin_of = f"if(mean IS NULL, NULL, {'row' if self._singly else 'items'})"
            sums = "first(items) AS size, fsum(scatter) AS within, bool_and(is_binary) AS all_binary"
        return f"""
            SELECT {by if self._has_places else f"{own}, 0 AS place"}, {bin_of} AS bin, {sums},
                count(*) AS rows, first(row) AS first_row, max(row) AS last_row,
                var_pop(mean) AS spread, if(spread = 0, first(mean), fsum(mean) / rows) AS average
            FROM (
                SELECT row, {by}, {kind.items} AS items, {kind.scatter} AS scatter, {kind.is_binary} AS is_binary,
                    {mean} AS mean
                FROM ({rows})
            )
            GROUP BY {own}, bin"""

    def _gathered(self, rows: str, keys: list[str]) -> list[Group]:
        """Only a group's first bin brings its keys, as there may be millions of bins.

        Unless the bins are materialised, the engine turns the window into a join, and goes over the rows twice.
        """
        by = ", ".join([*keys, "state", "place"])
        start, state, place, has_figures, *columns = self._engine.columns(f"""
            WITH bins AS MATERIALIZED ({self._bins_query(rows, by)})
            SELECT start, state, place, bin IS NOT NULL, rows, first_row, last_row, size, average, spread * rows * size,
                within, all_binary {"".join(f", if(first_row = start, {key}, '')" for key in keys)}
            FROM (SELECT *, min(first_row) OVER (PARTITION BY {by}) AS start FROM bins)
            ORDER BY start, place, first_row""")
        if not len(start):
            return []
        figures = np.array(columns[:FIGURES], float)
        firsts = np.flatnonzero(np.diff([start, state, place], prepend=-1).any(axis=0))
        sizes, last_rows = np.add.reduceat(figures[0], firsts), np.maximum.reduceat(figures[2], firsts)
        ends = np.cumsum(np.add.reduceat(has_figures.astype(int), firsts))
        whole = np.array([state[firsts], place[firsts], sizes, start[firsts], last_rows, ends], np.int64)
        cells = (column[firsts[:MOST_GROUPS]].tolist() for column in columns[FIGURES:])
        figures, (states, *numbers, stops) = figures[:, has_figures], whole[:, :MOST_GROUPS].tolist()
        bins = [Bins(figures[:, begin:end]) for begin, end in pairwise([0, *stops])]
        texts = zip(*cells, strict=True) if keys else [()] * len(bins)
        return list(map(Group._make, zip(texts, map(list(State).__getitem__, states), *numbers, bins, strict=True)))

    def _value_bin(self) -> str:
        """By the gap from a centre, or from 0. Adding 700 makes every logarithm positive, so the sign is the gap's."""

        def bin_about(index: int, centre: float) -> str:
            gap = f"(mean - {literal(centre)})" if centre else "mean"
            step = f"floor((ln(abs({gap}) + 1e-300) + 700) * {_BINS_PER_E_FOLD})"
            return f"TRY_CAST(sign({gap}) * {step} AS INT)" + (f" + {index * _BINS_PER_CENTRE}" if centre else "")

        cases = "".join(
            f"WHEN abs(mean - {literal(centre)}) < {literal(_reach(centre))} THEN {bin_about(index, centre)} "
            for index, centre in enumerate(self._centres, 1)
        )
        return f"CASE {cases} ELSE {bin_about(0, 0)} END" if cases else bin_about(0, 0)

    def _add_centres(self, groups: list[Group]) -> bool:
        """Values that share their leading digits crowd into one bin, until bins are counted outward from them."""
        before = len(self._centres)
        for bins in (
            group.bins for group in groups if self._kind is ITEM and group.state == State.USED and group.rows > 1
        ):
            for mean in bins.mean[(bins.between > 0) & (bins.rows > _CROWDED * bins.rows.sum())]:
                is_new = all(abs(mean - centre) >= _reach(centre) for centre in self._centres)
                self._centres += [mean] if is_new and len(self._centres) < _MOST_CENTRES else []
        return len(self._centres) > before


def keys_in_sql(wanted: Collection[tuple[str | None, ...]]) -> str:
    """Whether a row's keys k0, k1, … are among those `wanted`."""
    keys = ", ".join(f"k{index}" for index in range(len(next(iter(wanted)))))
    return f"[{keys}] IN ({', '.join(f'[{literals(cells)}]::VARCHAR[]' for cells in wanted)})" if keys else "true"


def _reach(centre: float) -> float:
    """Well beyond the spread of any values that crowd a bin."""
    return abs(centre) / 4
