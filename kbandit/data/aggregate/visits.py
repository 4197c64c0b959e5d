"""Rows that belong to units, such as visits to people. A unit's rows are added up."""

from collections import Counter
from collections.abc import Collection, Generator, Iterator, Mapping

import numpy as np

from ...arrays import Floats
from ...notes import Note
from ...words import counted
from ..layout import Layout
from ..parse.row_kinds import ITEM, row_kind
from ..parse.terms import Terms
from ..sources.engine import Engine, literals
from .cohorts import NO_ARM, Cohorts, DatedRows, cohorts_by_day
from .grouping import Grouper, State
from .measuring import moments_by, sample_of
from .sums import Slot, Sums
from .tally import Tally

EVENTS = "\x01events"
"""The arm of rows that have none: an event's is that of its unit."""
_SHARES = 2**16  # by a hash of the hash: ids alike in their own hash would pile up in the engine's tables
_ROWS_AT_ONCE = 1_000_000  # their hash table fits the engine's memory, and Cancel waits a fraction of a second


def several_arms_note(units: int, column: str) -> Note:
    """The warning that so many units were left out."""
    text = "Left out for being seen in more than one arm: {units} of column {column!r}."
    return Note("several-arms", text, units=counted(units, "unit"), column=column)


class Visits:
    """Keeps the rows in the engine until all are in."""

    def __init__(self, engine: Engine, layout: Layout) -> None:
        self._engine, self._layout, self._kind, self._terms = engine, layout, row_kind(layout), Terms(layout)
        self._slots: dict[tuple[int, Slot], int] = {}
        self._rows = 0
        self.file = 0
        """The number of the file whose rows are being added."""
        self._further = [*self._terms.names, *["second"] * bool(layout.events)]
        figures = ", ".join(f"{name} DOUBLE" for name in (*self._kind.figures, *self._further))
        engine.fetch(f"CREATE TABLE visits (slot INT, unit VARCHAR, share USMALLINT, {figures})")

    def add(self, rows: str, slots: dict[tuple[str | None, ...], Slot]) -> None:
        """Take from a query those rows whose keys have a slot."""
        if not slots:
            return
        keys, meanings = [f"k{index}" for index in range(len(next(iter(slots))))], []
        for cells, slot in slots.items():
            number = self._slots.setdefault((self.file, slot), len(self._slots))
            meanings.append(f"({', '.join(filter(None, [str(number), literals(cells)]))})")
        same = " AND ".join(f"rows.{key} IS NOT DISTINCT FROM meanings.{key}::VARCHAR" for key in keys) or "true"
        # A row that lacks its figure still shows in which arm its unit was.
        figures = ", ".join(
            [*(f"if(state = {State.USED:d}, {name}, NULL)" for name in self._kind.figures), *self._further]
        )
        # In order of share, so that reading a share back passes over most of the table, which may be on disk.
        # A mailing's first share needs no order, which takes most of the time.
        is_small = self._layout.batch and not self._terms and self._rows < _ROWS_AT_ONCE
        self._rows += self._engine.fetch(f"""
            INSERT INTO visits SELECT slot, unit, hash(hash(unit)) % {_SHARES} AS share, {figures} FROM ({rows}) AS rows
            JOIN (VALUES {", ".join(meanings)}) AS meanings({", ".join(["slot", *keys])}) ON {same}
            WHERE unit IS NOT NULL AND state IN ({State.USED:d}, {State.MISSING:d})
            {"" if is_small else "ORDER BY share, row"}""")[0][0]

    def forget(self, file: int, slots: Collection[Slot]) -> None:
        """Leave out these rows of a file."""
        self._slots = {
            (own, slot): number for (own, slot), number in self._slots.items() if own != file or slot not in slots
        }

    def replace_rows(
        self,
        sums: Sums,
        column: str,
        days: Mapping[str, int] | None = None,
        event_days: Mapping[str, int] | None = None,
    ) -> Generator[float, None, None]:
        """Make the tallies count units, not rows. Yields the share done.

        Each key has units of its own, unless the keys are these `days`, which then tell only which rows count.
        """
        sums.tallies = {("" if days else key, arm): Tally(tally.name) for (key, arm), tally in sums.tallies.items()}
        grouper, in_two_arms = Grouper(self._engine, self._kind, has_places=True, cap=self._layout.cap), 0
        slots = list(dict.fromkeys(slot for _, slot in self._slots if slot[1] != EVENTS))
        keys, arms = ({name: at for at, name in enumerate(dict.fromkeys(names))} for names in zip(*slots, strict=True))
        meanings = {slot: (at, keys[slot[0]], arms[slot[1]]) for at, slot in enumerate(slots)}
        meanings |= {(key, EVENTS): (len(slots), at, NO_ARM) for key, at in keys.items()}
        if days:
            meanings = {(key, arm): (arms[arm], days[key], arms[arm]) for key, arm in slots if key in days}
            meanings |= {(key, EVENTS): (len(arms), day, NO_ARM) for key, day in (event_days or {}).items()}
            slots = [("", arm) for arm in arms]
        figures = [f"fsum({name}) AS {name}" for name in self._kind.figures]
        figures += [
            f"{'first' if term.is_before else 'fsum'}({name}) FILTER ({name} IS NOT NULL) AS {name}"
            for name, term in zip(self._terms.names, self._terms.all, strict=True)
        ]
        for rows, done in self._shares(meanings):
            counted_rows = self._in_windows(rows, sums.last_event or max(days.values())) if days else rows
            units = f"""SELECT min(row) AS row, min(rank) AS place, {", ".join(figures)},
                if(min(nullif(arm, {NO_ARM})) = max(arm), {State.USED:d}, {State.FAULT:d}) AS state
                FROM ({counted_rows})
                GROUP BY key, unit HAVING max(arm) <> {NO_ARM}"""
            if self._terms:
                self._engine.fetch(f"CREATE OR REPLACE TABLE units AS {units}")
                units, used = "FROM units", f"FROM units WHERE state = {State.USED:d} AND a IS NOT NULL"
                for (place,), measures in moments_by(self._engine, used, ["place"], self._terms, self._kind):
                    if tally := sums.tallies.get(slots[place]):
                        tally.add_measures(measures)
                sums.samples.append(sample_of(self._engine, used, self._terms))
            for group in grouper.groups(units, 0):
                if group.state == State.FAULT:
                    in_two_arms += group.rows
                elif tally := sums.tallies.get(slots[group.place]):
                    tally.add(group.bins)
                    sums.is_binary &= self._kind is not ITEM or group.bins.are_binary(ITEM)
            yield done
        if in_two_arms:
            sums.notes.append(several_arms_note(in_two_arms, column))

    def _in_windows(self, rows: str, last: int) -> str:
        """From each unit's first exposure to the end of its window, if that is by the `last` day. All get one key."""
        window, second = self._layout.window, "second" if self._layout.events else "NULL::DOUBLE"
        first = f"min((key, coalesce({second}, '-inf'::DOUBLE))) AS first FROM ({rows}) WHERE arm <> {NO_ARM}"
        ends = "true" if window is None else f"key <= first[1] + {window:d} AND first[1] + {window:d} <= {last:d}"
        return f"""SELECT * EXCLUDE (first) REPLACE (0 AS key) FROM ({rows})
            JOIN (SELECT unit, {first} GROUP BY unit) USING (unit)
            WHERE (key, coalesce({second}, 'inf'::DOUBLE)) >= first AND {ends}"""

    def cohorts(
        self, sums: Sums, days: Mapping[str, int], event_days: Mapping[str, int]
    ) -> Generator[float, None, Cohorts]:
        """The units by their first day, where the keys are these days. Arms are numbered as in `sums.arms`."""
        arms, is_item, layout = {arm: at for at, arm in enumerate(sums.arms)}, self._kind is ITEM, self._layout
        ((median,),) = self._engine.fetch("SELECT coalesce(median(a), 0) FROM (FROM visits LIMIT 1000)")
        origin, parts = median if is_item else 0.0, list[Floats]()
        meanings = {(key, arm): (0, days[key], arms[arm]) for key, arm in sums.tallies if key in days}
        meanings |= {(key, EVENTS): (0, day, NO_ARM) for key, day in event_days.items()}
        further = "".join(f"coalesce({name}, 'NaN'::DOUBLE), " for name in self._further)
        for rows, done in self._shares(meanings):
            unit, alike, day, arm, items, *values = self._engine.arrays(f"""
                SELECT number, alike, key, arm, if(a IS NULL, 0, {self._kind.items}), {further} coalesce(a, 0)
                FROM ({_numbered(rows, [*self._kind.figures, *self._further], bool(layout.batch))})""")
            second = values.pop(-2) if layout.events else np.full(len(unit), np.nan)
            visits = DatedRows(
                unit.astype(np.int64), day.astype(np.int64), arm.astype(np.int64), items, np.array(values), second
            )
            if len(unit):
                weights = np.ones(int(unit.max()) + 1)
                weights[visits.unit] = alike
                parts += cohorts_by_day(visits.in_windows(layout.window), weights, is_item, self._terms, origin)
            yield done
        return Cohorts.joined(parts, origin, tuple(each.width for each in layout.forms))

    @property
    def _first_of_events(self) -> int | None:
        return min((number for (_, slot), number in self._slots.items() if slot[1] == EVENTS), default=None)

    def with_events(self) -> tuple[Counter[str], int]:
        """How many rows of each key are of a unit with an event, and how many units have events but no such row."""
        keys, found = {number: slot[0] for (_, slot), number in self._slots.items()}, Counter[str]()
        if (first := self._first_of_events) is None:
            return found, 0
        counts = dict(
            self._engine.fetch(f"""
                SELECT slot, count(*) FROM (SELECT DISTINCT unit FROM visits WHERE slot >= {first})
                LEFT JOIN (SELECT unit, slot FROM visits WHERE slot < {first}) USING (unit) GROUP BY slot""")
        )
        for number in counts.keys() & keys.keys():
            found[keys[number]] += counts[number]
        return found, counts.get(None, 0)

    def has_exposed_event(self) -> bool:
        """Whether any event is of an exposed unit. Usually the first few events tell."""
        first = self._first_of_events
        return first is not None and any(
            self._engine.fetch(f"""
                SELECT 1 FROM visits WHERE slot < {first}
                AND unit IN (SELECT unit FROM visits WHERE slot >= {first} {limit}) LIMIT 1""")
            for limit in ("LIMIT 1000", "")
        )

    def share_in_both(self, file: int, other: int, keys: Collection[str]) -> float:
        """The share of a file's units with these keys that the other file has with them too."""

        def has_unit(which: int) -> str:
            numbers = [number for (own, slot), number in self._slots.items() if own == which and slot[0] in keys]
            return f"bool_or(list_contains({numbers}, slot))"

        units = f"SELECT {has_unit(other)} AS in_both FROM visits GROUP BY unit HAVING {has_unit(file)}"
        return float(self._engine.fetch(f"SELECT coalesce(avg(in_both::INT), 0) FROM ({units})")[0][0])

    def _shares(self, meanings: Mapping[Slot, tuple[int, int, int]]) -> Iterator[tuple[str, float]]:
        """Queries that each hold all the rows of some units, with the share then done.

        `meanings` give the rank, key and arm of the slots that are wanted.
        """
        values = ", ".join(
            str((number, *meanings[slot])) for (_, slot), number in self._slots.items() if slot in meanings
        )
        self._engine.fetch(f"CREATE TABLE slots AS FROM (VALUES {values}) AS slots(slot, rank, key, arm)")
        shares = self._rows // _ROWS_AT_ONCE + 1
        for share in range(shares):
            is_own = f"share BETWEEN {_SHARES * share // shares} AND {_SHARES * (share + 1) // shares - 1}"
            rows = f"SELECT visits.rowid AS row, * FROM visits JOIN slots USING (slot) WHERE {is_own}"
            yield rows, (share + 1) / shares


def _numbered(rows: str, figures: list[str], seldom_repeat: bool) -> str:
    """The rows, with their units numbered from 0.

    Where ids `seldom_repeat`, their hashes spare comparing most, and one unit stands for all the lone rows `alike`.
    """
    repeats = "hash(unit) IN (SELECT hash(unit) FROM rows GROUP BY 1 HAVING count(*) > 1)" if seldom_repeat else "true"
    return f"""
        WITH rows AS NOT MATERIALIZED ({rows}), marked AS MATERIALIZED (SELECT *, {repeats} AS repeats FROM rows),
            lone AS MATERIALIZED (
                SELECT key, arm, {", ".join(figures)}, count(*) AS alike FROM marked WHERE NOT repeats GROUP BY ALL)
        SELECT *, row_number() OVER () - 1 AS number FROM lone UNION ALL BY NAME
        SELECT *, 1 AS alike FROM marked JOIN (
            SELECT unit, row_number() OVER () - 1 + (SELECT count(*) FROM lone) AS number
            FROM (SELECT DISTINCT unit FROM marked WHERE repeats)) USING (unit) WHERE repeats"""
