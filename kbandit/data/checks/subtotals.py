"""Rows that add up the others within a column that is not read, such as country = All. Their sums give them away."""

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from ...errors import InputError
from ...notes import Note, Option
from ..aggregate.grouping import State
from ..aggregate.sums import Slot, Split, Sums
from ..aggregate.tally import Tally
from ..layout import Layout
from ..parse.dates import is_date
from ..parse.numbers import is_number
from ..parse.row_kinds import ITEM, RowKind
from ..parse.row_reader import RowReader
from ..sources.engine import Engine, literal, text_of
from ..sources.table import key_of
from ..titles import TIME_COLUMN
from .totals import SURE_PARTS, is_sum, looks_made_up

_SAYS_ALL = re.compile(r"\W*(all|overall|combined)\b.{0,20}")
_UNNAMED = ("", "null")  # as SQL's ROLLUP leaves them
_MOST_SEGMENTS = 300  # a column with more values names the rows, and does not group them
_MOST_LEVELS = 4  # of nested subtotals, each of which repeats every row once more


class Subtotal(NamedTuple):
    """A column's title, and the value in it, as it is written, whose rows repeat all the others."""

    title: str
    value: str
    is_sure: bool

    @property
    def note(self) -> Note:
        """The warning that says what became of these rows."""
        if self.is_sure:
            return self.worded("subtotals", "Left out as totals of the others: {rows}. To keep them, give {every}.")
        template = "Counted, though they add up to all the others: {rows}. If they are totals, keep only them ({only})."
        return self.worded("possible-subtotals", template)

    def worded(self, code: str, template: str) -> Note:
        """A note that may name these `rows`, and the filters that keep `only` them or `every` row."""
        rows = f"the rows with {repr(self.value) if self.value else 'nothing'} in column {self.title!r}"
        only, every = Option.where(self.title, self.value), Option.where(self.title, "*")
        return Note(code, template, rows=rows, only=only, every=every)


class Segments:
    """Counts the items by each column that may cut an arm's rows into segments, all in one query.

    Only the `suspects` are then worth a pass of their own.
    """

    def __init__(self, engine: Engine, reader: RowReader, layout: Layout, by: Split | None) -> None:
        self._engine, self._items = engine, reader.kind.items
        # Single items have no subtotals, and running totals are refused if an arm has several segments.
        has_none = reader.kind is ITEM or reader.keeps_totals or layout.cumulative
        self._reader, self._layout, self._by = reader, layout, by
        self.indexes = [] if has_none else self._found
        self.columns = {f"s{index}": f"coalesce({text_of(index)}, '')" for index in self.indexes}
        """The SQL of what `add` needs in its rows, by name."""
        if self.columns:
            engine.fetch("CREATE OR REPLACE TABLE segments (arm UBIGINT, col INT, value VARCHAR, items DOUBLE)")

    @cached_property
    def _found(self) -> list[int]:
        return _segment_columns(self._reader, self._layout, self._by)

    def constant_labels(self) -> dict[str, str]:
        """By title, the value of each such column that is the same in all the first rows, and is no date."""
        table, labels = self._reader.table, {}
        for index in self._found:
            value, *others = {key_of(row[index]) for row in table.first_rows} or {""}
            if value and not others and not is_date(value):
                labels[key_of(table.header[index])] = value
        return labels

    def add(self, rows: str, keys: int, slots: Mapping[tuple[str | None, ...], Slot]) -> None:
        """Count the items of a piece's rows, which have so many `keys`."""
        if not self.columns:
            return
        arm, names = ", ".join(["place", *(f"k{index}" for index in range(keys))]), ", ".join(self.columns)
        cells = f"unnest({self.indexes}) AS col, unnest([{names}]) AS value"  # GROUPING SETS takes 5 MB a column
        self._engine.fetch(f"""
            INSERT INTO segments SELECT arm, col, value, sum(size) FROM (
                SELECT hash({arm}) AS arm, {self._items} AS size, {cells} FROM ({rows}) WHERE state = {State.USED:d}
            ) GROUP BY ALL""")

    def suspects(self) -> list[int]:
        """The columns with a value that says "all", or whose items could total the rest of some arm's."""
        if not self.columns:
            return []
        found = self._engine.fetch(f"""
            SELECT DISTINCT col FROM (
                SELECT col, lower(trim(value)) AS key, sum(items) AS own,
                    sum(sum(items)) OVER (PARTITION BY arm, col) - sum(items) AS rest,
                    count(*) OVER (PARTITION BY arm, col) - 1 AS others
                FROM segments GROUP BY arm, col, key
            )
            WHERE own > 0 AND rest > 0 AND (regexp_full_match(key, {literal(_SAYS_ALL.pattern)})
                OR if(key IN {_UNNAMED}, own % rest = 0, own = rest AND others > 1))""")
        return sorted(column for (column,) in found)


def _segment_columns(reader: RowReader, layout: Layout, by: Split | None) -> list[int]:
    """The columns that no option names, and whose text may group the rows, such as a country's."""
    table, found = reader.table, []
    taken = {table.column(name) for name in (*layout.columns, by and by.column) if name}
    for index, title in enumerate(table.header):
        if not title or index in taken:
            continue
        values = set(map(key_of, {row[index] for row in table.first_rows}))
        is_few = len(values) <= _MOST_SEGMENTS and not TIME_COLUMN.search(title)
        may_group = is_few and not (values != {""} and all(map(is_number, values - {""})))
        found += [index] if may_group or any(map(_SAYS_ALL.fullmatch, values)) else []
    return found


def subtotal_in(sums: Sums, kind: RowKind, title: str) -> Subtotal | None:
    """The value of column `title`, by which `sums` are split, that totals the others. In real doubt, an InputError."""
    arms: dict[str, dict[str, Tally]] = defaultdict(dict)
    for (key, arm), tally in sums.tallies.items():
        if tally.items:
            arms[arm][key] = tally
    split = [segments for segments in arms.values() if len(segments) > 1]
    largest = {max(segments, key=lambda key: segments[key].items) for segments in split}
    for key in (key for key in sums.keys if key in largest or _SAYS_ALL.fullmatch(key)):
        pairs = [(each[key], [each[other] for other in each if other != key]) for each in split if key in each]
        says_all, found = bool(_SAYS_ALL.fullmatch(key)), Subtotal(title, sums.keys[key], is_sure=True)
        is_named, parts = says_all or key in _UNNAMED, min((len(others) for _, others in pairs), default=0)
        adds_up = any(whole.total for whole, _ in pairs) and any(
            all(is_sum(whole, others * levels, kind) or not whole.total for whole, others in pairs)
            for levels in range(1, 1 + (_MOST_LEVELS if is_named else 1))
        )
        if adds_up and not says_all and all(_are_made_up(others) for _, others in pairs):
            return found._replace(is_sure=False) if parts > 1 else None
        # An arm with no other rows would be lost, unless it is itself the grand total.
        lone = [each[key] for each in arms.values() if each.keys() == {key}]
        loses_arm = not all(is_sum(each, [whole for whole, _ in pairs], kind) for each in lone)
        if adds_up and (is_named or parts >= SURE_PARTS) and not loses_arm:
            return found
        if (adds_up and (is_named or parts > 1)) or (says_all and largest == {key}):
            doubt = "{rows} may be totals of the others; if so, keep only them ({only}), and if not, say so ({every})"
            raise InputError(found.worded("possible-subtotals", doubt), source=sums.source)
    return None


def _are_made_up(segments: list[Tally]) -> bool:
    return looks_made_up([each.items for each in segments], [each.mean or 0 for each in segments])
