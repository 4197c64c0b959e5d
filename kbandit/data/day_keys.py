"""Rows that are added up by their day: which column holds it, and which date each key is."""

import datetime

from ..errors import InputError
from ..words import fold
from .aggregate.sums import Split, Sums
from .checks.totals import is_footer
from .layout import Layout
from .parse.dates import Order, Period, day_sql, is_date, naming_cells, read_dates
from .parse.numbers import is_missing
from .sources.table import Table, key_of
from .titles import TIME_COLUMN


def first_rows(sums: Sums, column: str, noun: str) -> dict[str, int]:
    """A row of each folded key that has figures, and is neither missing nor a total."""
    rows: dict[str, int] = {}
    for (key, _), tally in sums.tallies.items():
        if tally.rows and key not in rows and not (is_missing(key) or is_footer(key)):
            rows[key] = tally.first_row
    if not rows:
        raise InputError(f"has no row with a {noun} in column {column!r}", source=sums.source)
    return rows


def ordinals(sums: Sums, column: str, order: Order | None, period: Period) -> dict[str, int]:
    """The date of each key that has figures and is meant as a date."""
    rows = {sums.keys[key]: row for key, row in first_rows(sums, column, "date").items()}
    with naming_cells(rows, column, sums.source):
        return {fold(label): date.toordinal() for label, date in read_dates(rows, period, order).items()}


def ordering_days(table: Table, events: Table | None, layout: Layout) -> Split | None:
    """The dates by which a summary leaves out events from before an exposure, and rows after a window.

    Unless the layout names their column, it is the first of dates that the events have too.
    """
    if not (layout.id and (layout.events or layout.window is not None)):
        return None
    dated = (
        title
        for index, title in enumerate(table.header)
        if title not in layout.columns and (events is None or layout.event_date or events.find(title) is not None)
        if (cells := [key_of(row[index]) for row in table.first_rows[:20]]) and all(map(is_date, cells))
        if TIME_COLUMN.search(title) or not any(map(str.isdecimal, cells))  # a large number passes for a date
    )
    if not (column := layout.date or next(dated, None)):
        return None
    period = Period(datetime.date.today())
    return Split(column, day_sql, lambda sums, own: ordinals(sums, own, layout.date_order, period), only_orders=True)
