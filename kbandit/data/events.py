"""Exposures in one file and outcomes in another: which columns each is read for."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..metric_form import ROWS
from ..notes import Note
from ..words import fold
from .aggregate.sums import Split, Sums
from .aggregate.visits import Visits
from .layout import NOTHING, Layout
from .parse.terms import Terms
from .sources.header import with_columns
from .sources.table import Table

NO_SURPRISE = 4  # expected events: none come by chance once in 55 times


def split_layout(
    layout: Layout, exposures: Sequence[Table], events: Table, by: Split | None
) -> tuple[Layout, Layout, Table, Split | None]:
    """The layouts of the exposures and of the events, and the events' table and key.

    A column is read from the events if they have it; but a value from before the test, from the exposures.
    """
    assert layout.id
    outcome = layout.outcome or (ROWS,)
    key = replace(by, column=layout.event_date or by.column) if by and not (by.days and layout.batch) else None
    events = with_columns(
        events, [(name,) for name in (layout.id, *outcome, key and key.column) if name and name != ROWS]
    )
    exposed, terms = with_columns(exposures[0], [(layout.id,)]), Terms(layout).all

    def is_in(table: Table, column: str) -> bool:
        return column == ROWS or table.find(column) is not None

    in_events = {
        at
        for at, term in enumerate(terms)
        if is_in(events, term.column) and not (term.is_before and is_in(exposed, term.column))
    }
    # A filter on the kind of event must leave the other kinds in, for the metrics that count those.
    kinds = {fold(name) for term in terms for name, _ in term.where}
    own = [each for each in layout.where if is_in(events, each[0])]
    of_events = replace(
        layout,
        arm=None,
        outcome=outcome,
        control=None,
        alias=(),
        table=None,
        cap=None,
        blank=layout.blank or "skip",
        where=tuple(each for each in own if fold(each[0]) not in kinds),
        outcome_where=tuple(each for each in own if fold(each[0]) in kinds),
        elsewhere=frozenset(range(len(terms))) - in_events,
    )
    where = tuple(each for each in layout.where if is_in(exposed, each[0]) or each not in own)
    return replace(layout, outcome=(NOTHING,), where=where, elsewhere=frozenset(in_events)), of_events, events, key


def last_covered(events: Sums, event_days: Mapping[str, int], days: Mapping[str, int]) -> int:
    """The last day with an event, or a later one with exposures if events are so rare that the gap is no surprise."""
    first, last = min(days.values()), max(event_days.values(), default=0)
    # Events that all lie before the test still show how often they come.
    first = first if last >= first else min(event_days.values(), default=first)
    rows = sum(tally.rows for (key, _), tally in events.tallies.items() if event_days.get(key, 0) >= first)
    quiet = NO_SURPRISE * (last - first + 1) / rows if rows else math.inf
    return max(last, int(min(max(days.values()), last + quiet)))


def take_in_events(sums: Sums, events: Sums, units: Visits, layout: Layout) -> None:
    """Add to the exposures' sums what reading the events has found. Their figures are with the `units`."""
    events.outcome, sums.mixture = sums.outcome, sums.mixture or events.mixture
    sums.notes += events.notes
    sums.is_binary &= events.is_binary
    sums.skipped_rows += events.skipped_rows
    sums.skips_found |= events.skips_found
    if any(tally.rows for tally in events.tallies.values()) and not units.has_exposed_event():
        text = "None of the events is of an exposed unit. Check that both files write column {column!r} alike."
        sums.notes.append(Note("events-unmatched", text, column=layout.id))
