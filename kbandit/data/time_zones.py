"""On which day an export's moments fall."""

import re
from collections.abc import Callable
from functools import lru_cache

from ..errors import InputError
from ..notes import Note
from ..study.model import Study
from .layout import Layout
from .parse.dates import INSTANT, day_sql, zoned_sql
from .sources.engine import literal, open_engine
from .sources.header import with_columns
from .sources.table import Table, cell_text

_KEY = ("calendar", "time_zone")
_MIDNIGHT_AHEAD = re.compile(r"(1\d|2[0-3]):(00|15|30|45)")  # in a zone that is up to 14 hours ahead of the one written
_UTC = re.compile(r"(?i)Z|UTC|GMT|\+00(:?00)?")


def key_sql(table: Table, column: str, study: Study, layout: Layout, keeps_time: bool) -> Callable[[str], str]:
    """How the engine makes a date cell into the key that rows are added up by."""
    plain = str if keeps_time else day_sql
    if not (zone := study.calendar and study.calendar.time_zone):
        if study.calendar and layout.count and not layout.cumulative:
            _check_midnights(with_columns(table, [(column,)]), column)
        return plain
    if not _is_zone(zone):
        raise InputError(Note("time-zone", "{zone!r} is no time zone; write it like Europe/Berlin", zone=zone), _KEY)
    return lambda cell: f"coalesce({zoned_sql(cell, zone, not keeps_time)}, {plain(cell)})"


@lru_cache
def _is_zone(name: str) -> bool:
    with open_engine("The export") as engine:
        return bool(engine.fetch(f"SELECT 1 FROM pg_timezone_names() WHERE lower(name) = lower({literal(name)})"))


def _check_midnights(table: Table, column: str) -> None:
    """Days that are all written as late the evening before, in UTC, would each be taken a day early."""
    place = table.column(column)
    cells = [cell for row in table.first_rows if ":" in (cell := cell_text(row[place]))]
    instants = [found for cell in cells if (found := re.fullmatch(INSTANT, cell))]
    is_midnight = [
        _MIDNIGHT_AHEAD.fullmatch(each[1]) and _UTC.fullmatch(each[4]) and not (each[2] or "").strip(":0.")
        for each in instants
    ]
    if instants and all(is_midnight) and len({each[1] for each in instants}) <= 2:  # summer time moves it by an hour
        text = (
            "is needed: column {column!r} of the export has times like {cell!r}, which may be midnight of the next day "
            "where the test runs. Give that zone, such as Europe/Berlin, or UTC to take the days as written"
        )
        raise InputError(Note("time-zone", text, column=column, cell=instants[0][0]), _KEY)
