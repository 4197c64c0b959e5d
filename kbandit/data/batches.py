"""Rows that are added up by their batch's number, as those of a mailer's file are."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..errors import InputError
from ..notes import Note, Option
from ..words import counted, numbered
from .aggregate.sums import Split, Sums
from .aggregate.visits import Visits
from .day_keys import first_rows
from .events import NO_SURPRISE
from .layout import Layout
from .sources.header import with_columns
from .sources.table import Table

BATCH, ARM = "batch", "arm"
"""The columns that a mailer's file has beside the ids."""
_LABEL = re.compile(r"[^\d.,-]*?[ _#-]*?(\d{1,6})([.,]0+)?")


def batch_number(label: str) -> int | None:
    """Of a label such as 2, 2.0 or "wave 2"."""
    return int(found[1]) if (found := _LABEL.fullmatch(label.strip())) and not found[0].startswith("-") else None


def batch_split(column: str, only_orders: bool = False) -> Split:
    """The key of rows that name their batch."""
    return Split(column, days=batch_numbers, only_orders=only_orders)


def batch_numbers(sums: Sums, column: str) -> dict[str, int]:
    """The number of each key that has figures and is meant as a batch."""
    found = {}
    for key, row in first_rows(sums, column, "batch").items():
        if (number := batch_number(key)) is None:
            text = "column {column!r} must number the batches, and not hold {label!r}; dates take {option}"
            note = Note("bad-batch", text, column=column, label=sums.keys[key], option=Option("date", "COL"))
            raise InputError(note, source=sums.source, row=row)
        found[key] = number
    return found


def with_arm(layout: Layout, tables: Sequence[Table]) -> Layout:
    """A table by batch whose arms are named in no other way has them where a mailer's file does."""
    if not (layout.batch and tables) or layout.has_arms(len(tables)):
        return layout
    return layout if with_columns(tables[0], [(layout.batch,)]).find(ARM) is None else replace(layout, arm=ARM)


def await_batches(sums: Sums, units: Visits, numbers: Mapping[str, int]) -> None:
    """Mark the batches whose results the events do not hold yet, which must not pass for zeros.

    Those are the ones without any event that come last, or that are too large for it to be chance.
    """
    (by_key, strays), sizes, answered = units.with_events(), Counter[int](), Counter[int]()
    for (key, _), tally in sums.tallies.items():
        if key in numbers:
            sizes[numbers[key]] += tally.rows
            answered[numbers[key]] += by_key.pop(key, 0)
    answered = +answered
    rate = answered.total() / max(sum(sizes[number] for number in answered), 1)
    sums.awaited = {
        number
        for number in sizes.keys() - answered.keys()
        if number > max(answered, default=-1) or rate * sizes[number] >= NO_SURPRISE
    }
    if sums.awaited:
        which = numbered("batch", "batches", sorted(sums.awaited))
        sums.notes.append(Note("batch-awaited", "The events hold nothing yet from {which}.", which=which))
    if strays and answered:
        text = (
            "The events have {ids} that no batch holds. Without dates all of a unit's events count, so export only "
            "those that followed its batch."
        )
        sums.notes.append(Note("stray-events", text, ids=counted(strays, "id")))
