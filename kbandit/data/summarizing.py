"""Each arm's figures, from tables of any layout."""

from collections.abc import Generator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Floats
from ..files import StrPath
from ..generators import finish
from ..notes import Note, Option
from ..words import fold
from .adding_up import sums_of
from .aggregate.sums import Split, Sums
from .aggregate.tally import Tally, dispersion
from .batches import batch_split, with_arm
from .day_keys import ordering_days
from .layout import Layout, Names
from .layout_checks import check_has_arms
from .reduced_summary import reduced_summary
from .sources.formats import read_table, read_tables
from .sources.header import with_columns
from .sources.table import Table
from .summary import VALUES_FOR_REPLAY, ArmSummary, Summary


def summarize(
    path: StrPath | Sequence[StrPath],
    arm: str | None = None,
    outcome: Names = None,
    count: Names = None,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    **options: Any,
) -> Summary:
    """Each arm's items, mean and variance in a file, or in several. The keywords are the command line's options.

    >>> import kbandit
    >>> from kbandit.resources import SAMPLES
    >>> summary = kbandit.summarize(SAMPLES / "days.csv", arm="page", outcome="orders", count="visitors")
    >>> {arm.name: round(arm.mean, 4) for arm in summary.arms}
    {'old': 0.0295, 'new': 0.0377}
    """
    layout = Layout.of(arm=arm, outcome=outcome, count=count, **options)
    return finish(summarize_tables(read_tables(path, sheet, encoding), layout))


def summarize_tables(tables: Sequence[Table], layout: Layout) -> Generator[float, None, Summary]:
    """Yields the share read so far. Without an arm column or a column for each arm, each table is an arm."""
    events = read_table(layout.events) if layout.events else None
    layout = with_arm(layout, tables)
    if tables and layout.batch:
        with_columns(tables[0], [(layout.batch,)]).column(layout.batch)
        by = batch_split(layout.batch, only_orders=True) if events else None
    else:
        by = ordering_days(tables[0], events, layout) if tables else None
    sums = yield from sums_of(tables, layout, by, events)
    if layout.id and not by and (layout.events or layout.window is not None):
        text = "No column of dates was found, so all of a unit's outcomes count, whenever they came ({option})."
        sums.notes.append(Note("no-date", text, option=Option("date", "COL")))
    found = _summary(sums, sums.by_arm(), layout)
    if layout.has_arms(len(tables)):
        return found
    note = Note(
        "no-arms",
        "All the rows are taken as one group. If a column names arms, give it ({option}).",
        option=Option("arm", "COL"),
    )
    return replace(found, notes=(*found.notes, note), has_arms=False)


def summarize_by(tables: Sequence[Table], layout: Layout, column: str) -> Generator[float, None, dict[str, Summary]]:
    """A summary for each value of a column, such as the day or the test, in order of first appearance.

    Each has the arms that occur with that value, and the notes and skipped rows of the whole.
    """
    check_has_arms(layout, len(tables))
    sums = yield from sums_of(tables, layout, Split(column))
    parts: dict[str, list[Tally]] = {}
    places = {arm: place for place, arm in enumerate(sums.arms)}
    for (key, _), tally in sums.tallies.items():
        parts.setdefault(sums.keys[key], []).append(tally)
    return {
        key: _summary(sums, sorted(tallies, key=lambda tally: places[fold(tally.name)]), layout)
        for key, tallies in parts.items()
    }


def _summary(sums: Sums, tallies: list[Tally], layout: Layout) -> Summary:
    is_counted = sums.is_binary and bool(layout.count)

    def outcomes(tally: Tally) -> tuple[Floats, Floats] | None:
        if tally.mean is None or (layout.mean and not is_counted):
            return None
        if is_counted:
            return np.array([0.0, 1.0]), np.array([max(1 - tally.mean, 0), max(tally.mean, 0)])
        values, counts = tally.values(VALUES_FOR_REPLAY)
        return values, counts / counts.sum()

    found = Summary(
        tuple(
            ArmSummary(each.name, each.items, each.mean, each.variance, outcomes(each), each.values) for each in tallies
        ),
        sums.skipped_rows,
        sums.is_binary,
        dispersion(tallies) if is_counted else None,
        tuple(sums.notes),
        sums.mixture,
        sums.source,
        sums.outcome,
        has_control=layout.control is not None,
        cap=layout.cap,
        tests_column=sums.tests_column,
    )
    return found if layout.deciding.width == 1 else reduced_summary(found, tallies, sums.samples, layout.deciding)
