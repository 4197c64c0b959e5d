"""Whether rows that are taken as single items are really visits of people who come back."""

import re
from collections.abc import Collection

from ...errors import InputError
from ...notes import Note, Option
from ..aggregate.grouping import State, keys_in_sql
from ..layout import Layout
from ..sources.engine import Engine
from ..sources.table import Table

_PEOPLE = "user|visitor|customer|client|member|person|patient|subject|participant|recipient|subscriber|account|player"
UNIT_COLUMN = re.compile(
    rf"({_PEOPLE})|uid|({_PEOPLE}|device|cookie|anonymous|distinct|user[ _]pseudo)[ _.-]?(id|key|uuid)", re.IGNORECASE
)
SAMPLE = 100_000
"""Rows from the top of the file."""
FEWEST_UNITS = 20  # with fewer values, a column called "customer" may well say new or returning
_MANY = 0.005  # of the rows: fewer repeats than this move no standard error


def unit_columns(table: Table, layout: Layout) -> list[int]:
    """The unused columns whose titles suggest the randomised unit. None if the layout leaves no doubt."""
    if layout.id or layout.count or layout.independent or layout.is_wide:
        return []
    used = set(map(table.column, layout.columns))
    return [at for at, title in enumerate(table.header) if at not in used and UNIT_COLUMN.fullmatch(title.strip())][:3]


def check_units(
    engine: Engine, table: Table, column: int, rows: str, used: Collection[tuple[str | None, ...]], has_arm: bool
) -> None:
    """Refuse ids that repeat. `rows` is a query with them as `candidate`, and only the `used` keys count.

    Each arm may number its own units from 1, so an id repeats only within an arm.
    """
    ((filled, units),) = engine.fetch(f"""
        SELECT count(candidate), count(DISTINCT (candidate, {"k0" if has_arm else 0})) FROM ({rows})
        WHERE state = {State.USED:d} AND candidate IS NOT NULL AND {keys_in_sql(used)}""")
    if units >= FEWEST_UNITS and filled - units > max(_MANY * filled, 1):
        text = (
            "column {column!r} repeats, with {units:,} values in {rows:,} rows. If those were randomised, add up their "
            "rows ({add_up}), or the intervals will be too narrow; if each row was randomised, say so ({independent})"
        )
        options = {"add_up": Option("id", repr(table.header[column])), "independent": Option("independent")}
        note = Note("repeating-ids", text, column=table.header[column], units=units, rows=filled, **options)
        raise InputError(note, source=table.source)
