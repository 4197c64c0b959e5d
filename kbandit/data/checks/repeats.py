"""Rows of counts that a job loaded into a dated export again."""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...arrays import Counts, Floats
from ..aggregate.grouping import State
from ..aggregate.sums import Slot
from ..parse.row_reader import RowReader
from ..sources.engine import Engine, text_of

UNLIKELY = 0.005
"""A chance that two real rows agree: about that of 80 items with 3 successes."""
_ROW_NUMBERS = re.compile(r"|unnamed: \d+|__index_level_\d+__|index|level_0|\.\.\.1", re.IGNORECASE)  # pandas' and R's


def chance_of_equal_counts(counts: Floats) -> Floats:
    """That two independent Poisson counts of about this size are equal."""
    return 1 / np.sqrt(1 + 4 * np.pi * counts)


def chance_of_agreeing(items: Floats, totals: Floats, is_binary: bool) -> Floats:
    """That two independent rows of this size have the same items and total."""
    is_whole = np.isclose(totals, totals.round(), rtol=1e-9)  # as so many sales at one price would be
    events = totals if is_binary else np.where(is_whole, np.minimum(np.abs(totals), items), items)
    return chance_of_equal_counts(items) * chance_of_equal_counts(np.abs(events))


class RowHashes:
    """Shows cheaply whether any two rows may be identical. `day` is the column of their dates or batches."""

    def __init__(self, engine: Engine, reader: RowReader, day: int) -> None:
        self._engine, self._rows = engine, 0
        # Cell by cell, since the engine's hashes of long and similar texts often collide.
        self.columns = {"hashed": f"hash({', '.join(f'c{index}' for index in _compared(reader, day))})"}
        """The SQL of what `add` needs in its rows, by name."""

    def add(self, rows: str, keys: int, slots: Mapping[tuple[str | None, ...], Slot]) -> None:
        """Take a piece's rows."""
        used = f"SELECT hashed FROM ({rows}) WHERE state = {State.USED:d} AND place = 0"
        into = "INSERT INTO hashes" if self._rows else "CREATE OR REPLACE TABLE hashes AS"
        self._rows += self._engine.fetch(f"{into} {used}")[0][0]

    def any_repeat(self, unlike: int) -> bool:
        """Of all the rows taken, among which so many are known to be `unlike` each other."""
        query = "SELECT count(DISTINCT hashed) < count(*) FROM hashes"
        return self._rows > unlike and bool(self._engine.fetch(query)[0][0])


class _Twins(NamedTuple):
    """An entry for each row that is identical to another. A part is all the rows of one day and arm."""

    chance: Floats
    """That an independent row has the same figures."""
    row: Counts
    original: Counts
    """The first of the identical rows."""
    part: Counts
    """The first row of its part."""
    size: Counts
    """The rows of its part."""
    rivals: Counts
    """The other rows of its part and segment, any of which it might equal by chance."""


class RepeatedRows:
    """Finds the rows that equal an earlier one in every column. `segments` are columns such as the country."""

    def __init__(self, engine: Engine, reader: RowReader, day: int, segments: Collection[int]) -> None:
        self._engine, self._kind = engine, reader.kind
        self._slots: dict[tuple[str | None, ...], Slot] = {}
        self.columns = {
            "cells": f"md5_number({_joined(_compared(reader, day))})",
            "segment": f"hash({_joined(segments)})",
        }
        """The SQL of what `add` needs in its rows, by name."""
        columns = "row BIGINT, place INT, keys VARCHAR[], segment UBIGINT, cells UHUGEINT, items DOUBLE, total DOUBLE"
        engine.fetch(f"CREATE OR REPLACE TABLE counted ({columns})")

    def add(self, rows: str, keys: int, slots: Mapping[tuple[str | None, ...], Slot]) -> None:
        """Take a piece's rows, which have so many `keys`. `slots` has those keys whose rows count."""
        self._slots |= slots
        items, listed_keys = self._kind.items, ", ".join(f"k{index}" for index in range(keys))
        self._engine.fetch(f"""
            INSERT INTO counted
            SELECT row, place, [{listed_keys}], segment, cells, coalesce({items}, 0),
                coalesce(greatest({items}, 1) * {self._kind.mean}, 0)
            FROM ({rows}) WHERE state = {State.USED:d}""")

    def found(self, is_binary: bool) -> dict[int, str]:
        """The number of each row that repeats another beyond chance, and its day's key."""
        self._engine.fetch("""
            CREATE OR REPLACE TABLE parts AS
            SELECT keys, min(row) AS part, count(*) AS size FROM counted WHERE place = 0 GROUP BY keys""")
        parts = self._engine.fetch("SELECT keys, part FROM parts")
        days = {part: slot[0] for keys, part in parts if (slot := self._slots.get(tuple(keys)))}
        twins = self._twins(is_binary)
        is_repeat = (twins.rivals * twins.chance < UNLIKELY) | _in_days_loaded_again(twins, days)
        is_repeat &= twins.row != twins.original
        repeats = zip(twins.row[is_repeat].tolist(), twins.part[is_repeat].tolist(), strict=True)
        return {row: days[part] for row, part in sorted(repeats) if part in days}

    def _twins(self, is_binary: bool) -> _Twins:
        *numbers, items, totals = self._engine.arrays("""
            WITH originals AS (SELECT cells, min(row) AS original FROM counted GROUP BY ALL HAVING max(row) > original),
                segments AS (SELECT keys, segment, count_if(place = 0) - 1 AS rivals FROM counted GROUP BY ALL)
            SELECT row, original, part, size, rivals, items, total FROM counted
            JOIN originals USING (cells) JOIN segments USING (keys, segment) JOIN parts USING (keys)
            ORDER BY part, original, row""")
        # Where each arm has its own columns, a row comes once for each arm, and all of them must agree.
        starts = np.flatnonzero(np.diff(numbers[0], prepend=0))
        chance = np.multiply.reduceat(chance_of_agreeing(items, totals, is_binary), starts)
        return _Twins(chance, *(each[starts].astype(np.int64) for each in numbers))


def _in_days_loaded_again(twins: _Twins, days: Mapping[int, str]) -> NDArray[np.bool_]:
    """Whether all the rows of a row's part come equally often, on a day on which some part does so beyond chance."""
    doubled, sure_days = [], set()
    for part, start, count in zip(*np.unique(twins.part, return_index=True, return_counts=True), strict=True):
        own = slice(start, start + count)
        _, originals, copies = np.unique(twins.original[own], return_index=True, return_counts=True)
        if part in days and count == twins.size[start] and copies.min() == copies.max():
            doubled.append(part)
            if _chance_of_pairing(twins.chance[own][originals]) < UNLIKELY:
                sure_days.add(days[part])
    return np.isin(twins.part, [part for part in doubled if days[part] in sure_days])


def _chance_of_pairing(chances: Floats) -> float:
    """That each of these rows has a twin by chance. The k-th pair could be made in 2k - 1 ways."""
    return float(np.minimum(np.sort(chances) * np.arange(1, 2 * len(chances), 2), 1).prod())


def _compared(reader: RowReader, day: int) -> list[int]:
    """Every column but those that only number the rows."""
    titles, read = enumerate(reader.table.header), {*reader.columns, day}
    return [index for index, title in titles if index in read or not _ROW_NUMBERS.fullmatch(title)]


def _joined(columns: Collection[int]) -> str:
    return "concat(" + "".join(f"{text_of(index)}, chr(31), " for index in columns) + "'')"
