"""Rows that belong to units, such as visits to people. A unit's rows are added up, and it must keep to one arm."""

from collections.abc import Generator, Mapping
from typing import Any

from ...notes import Note
from ...words import counted
from ..parse.row_kinds import ITEM, RowKind
from ..sources.engine import Engine, literals
from .grouping import Grouper, State
from .sums import Slot, Sums
from .tally import Tally

_ROWS_AT_ONCE = 1_000_000  # their hash table fits the engine's memory, and Cancel waits a fraction of a second


class Visits:
    """Keeps the rows in the engine until all are in."""

    def __init__(self, engine: Engine, kind: RowKind, cap: float | None) -> None:
        self._engine, self._kind, self._cap, self._rows = engine, kind, cap, 0
        self._slots: dict[Slot, int] = {}
        figures = ", ".join(f"{name} DOUBLE" for name in kind.figures)
        engine.fetch(f"CREATE TABLE visits (slot INT, unit VARCHAR, share USMALLINT, {figures})")

    def add(self, rows: str, slots: dict[tuple[str | None, ...], Slot]) -> None:
        """Take from a query those rows whose keys have a slot."""
        if not slots:
            return
        keys, meanings = [f"k{index}" for index in range(len(next(iter(slots))))], []
        for cells, slot in slots.items():
            number = self._slots.setdefault(slot, len(self._slots))
            meanings.append(f"({', '.join(filter(None, [str(number), literals(cells)]))})")
        same = " AND ".join(f"rows.{key} IS NOT DISTINCT FROM meanings.{key}::VARCHAR" for key in keys) or "true"
        # A row that lacks its figure still shows in which arm its unit was.
        figures = ", ".join(f"if(state = {State.USED:d}, {name}, NULL)" for name in self._kind.figures)
        self._rows += self._engine.fetch(f"""
            INSERT INTO visits SELECT slot, unit, hash(unit) % 65536, {figures} FROM ({rows}) AS rows
            JOIN (VALUES {", ".join(meanings)}) AS meanings({", ".join(["slot", *keys])}) ON {same}
            WHERE unit IS NOT NULL AND state IN ({State.USED:d}, {State.MISSING:d})""")[0][0]

    def replace_rows(self, sums: Sums, column: str, order: Mapping[str, Any] | None) -> Generator[float, None, None]:
        """Make the tallies count units, not rows. Yields the share done.

        With an `order` of the keys, a unit counts once, under its first. Otherwise each key has units of its own.
        """
        sums.tallies = {slot: Tally(tally.name) for slot, tally in sums.tallies.items()}
        grouper = Grouper(self._engine, self._kind, has_places=True, cap=self._cap)
        shares = self._rows // _ROWS_AT_ONCE + 1
        slots, in_two_arms = list(self._slots), 0
        if order is not None:
            slots = [slot for slot in slots if slot[0] in order]
            slots.sort(key=lambda slot: order[slot[0]])
        keys, arms = ({name: at for at, name in enumerate(names)} for names in zip(*slots, strict=True))
        meanings = ", ".join(
            f"({self._slots[slot]}, {place}, {keys[slot[0]] * (order is None)}, {arms[slot[1]]})"
            for place, slot in enumerate(slots)
        )
        self._engine.fetch(f"CREATE TABLE slots AS FROM (VALUES {meanings}) AS slots(slot, rank, key, arm)")
        figures = ", ".join(f"fsum({name}) AS {name}" for name in self._kind.figures)
        for share in range(shares):
            units = f"""SELECT min(visits.rowid) AS row, min(rank) AS place, {figures},
                if(min(arm) = max(arm), {State.USED:d}, {State.FAULT:d}) AS state
                FROM visits JOIN slots USING (slot) WHERE share % {shares} = {share} GROUP BY key, unit"""
            for group in grouper.groups(units, 0):
                if group.state == State.FAULT:
                    in_two_arms += group.rows
                elif tally := sums.tallies.get(slots[group.place]):
                    tally.add(group.bins)
                    sums.is_binary &= self._kind is not ITEM or group.bins.are_binary(ITEM)
            yield (share + 1) / shares
        if in_two_arms:
            text = "Left out for being seen in more than one arm: {units} of column {column!r}."
            sums.notes.append(Note("several-arms", text, units=counted(in_two_arms, "unit"), column=column))
