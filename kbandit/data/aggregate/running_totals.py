"""Running totals: the last checkpoint is an arm's summary, and the steps between checkpoints are an export's days."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from ...moments import Moments
from ...notes import Note, Option
from ...observations import Observations
from ...words import Noun, figure, listed
from ..layout import Layout
from ..parse.dates import Order, instants_of, is_date, naming_cells
from ..parse.number_column import NumberColumn
from ..parse.numbers import is_number
from .grouping import Bins

_ROUNDING = 1e-6  # relative: what the digits of an exported mean or variance may be off by
_MOST_CHECKPOINTS = 100_000


class Checkpoints:
    """One arm's rows, by what they hold in the column `clock`."""

    def __init__(self, arm: str, clock: NumberColumn) -> None:
        self._arm, self._clock = arm, clock
        self.by_label: dict[str, Bins] = {}

    def add(self, label: str, bins: Bins) -> None:
        """Rows whose clock shows `label`, each in a bin of its own."""
        for place in range(len(bins.rows)):
            self._put(self.by_label, label, label, Bins(bins.figures[:, place : place + 1].copy()))

    def in_order(self, times: Mapping[str, Any]) -> dict[str, Bins]:
        """By label, from the earliest. `times` sort the labels."""
        by_time: dict[Any, Bins] = {}
        for label, row in self.by_label.items():
            self._put(by_time, times[label], label, row)
        return {label: self.by_label[label] for label in sorted(self.by_label, key=times.__getitem__)}

    def impossible_steps(self, ordered: dict[str, Bins], is_binary: bool, item: Noun) -> list[Note]:
        """A warning if one checkpoint cannot have followed another."""
        if len(ordered) < 2:
            return []
        reached = Bins(np.concatenate([row.figures for row in ordered.values()], axis=1)).moments
        faults = _faults(reached[1:] - reached[:-1], reached[1:], is_binary, is_late=True, item=item)
        found = [
            f"{label} (row {row.first_row[0]:.0f}: it {fault})"
            for (label, row), fault in zip(list(ordered.items())[1:], faults, strict=True)
            if fault
        ]
        text = "“{arm}” makes impossible steps to checkpoint {steps}. Only its last checkpoint is used."
        return [Note("impossible-steps", text, arm=self._arm, steps=listed(found, 12))] if found else []

    def _put(self, rows: dict[Any, Bins], key: object, label: str, row: Bins) -> None:
        earlier, number = rows.setdefault(key, row), int(row.first_row[0])
        if earlier is not row and (earlier.items, earlier.mean) != (row.items, row.mean):
            note = Note(
                "checkpoint-twice",
                "checkpoint {label} of {arm!r} is also in row {row:.0f}; keep one experiment or segment with a filter "
                "({option})",
                label=label,
                arm=self._arm,
                row=earlier.first_row[0],
                option=Option("where", "COLUMN=VALUE"),
            )
            raise self._clock.table.fault(number, note)
        if len(rows) > _MOST_CHECKPOINTS:
            reason = f"{self._arm!r} has over {_MOST_CHECKPOINTS:,} checkpoints; only the last is needed"
            raise self._clock.table.fault(number, reason)


def times_of(rows: Mapping[str, int], clock: NumberColumn, order: Order | None) -> Mapping[str, Any]:
    """What sorts checkpoints' labels, which are all numbers or all dates. `rows` has a row of each label."""
    if not all(map(is_number, rows)) and any(map(is_date, rows)):
        with naming_cells(rows, clock.title, clock.table.source):
            return instants_of(rows, order)
    clock.settle_mark(list(rows))
    return {label: clock.read(row, label) or 0.0 for label, row in rows.items()}


def differenced(
    checkpoints: Observations,
    start: Moments,
    arms: Sequence[str],
    is_binary: bool,
    is_late: bool,
    layout: Layout,
) -> tuple[Observations, list[Note]]:
    """Each day's own figures, and notes on the days that were merged. `start` is what came before the first.

    A checkpoint that some arm cannot have reached is passed over for all of them. Its day then merges with the next for
    every arm alike, so that a level common to the arms still cancels.
    """
    has_row, reached, merged = checkpoints.has_row, checkpoints.outcomes, dict[int, str]()
    comes_again, each_arm = np.logical_or.accumulate(has_row[::-1])[::-1], np.arange(len(arms))
    # [place, arm] the checkpoint that each step starts from, counting `start` as 0, as long as none is passed over.
    places = np.arange(len(has_row) + 1)[:, None]
    sources = np.maximum.accumulate(np.vstack([0 * each_arm, has_row]) * places)
    every = Moments(*map(np.concatenate, zip(vars(start[None]).values(), vars(reached).values(), strict=True)))

    def steps_to(chosen: slice) -> Moments:
        return (reached[chosen] - every[sources[:-1][chosen], each_arm]).where(has_row[chosen])

    def faults_at(chosen: slice) -> list[str | None]:
        """[place] why some arm cannot have got there."""
        own, before = has_row[chosen], every.count[sources[:-1][chosen], each_arm]
        found: list[str | None] = [None] * len(own)
        faults = zip(
            *own.nonzero(),
            _faults(steps_to(chosen)[own], reached[chosen][own], is_binary, is_late, layout.item),
            strict=True,
        )
        absent = ((place, arm, "has no row") for place, arm in np.argwhere((before > 0) & comes_again[chosen] & ~own))
        for place, arm, fault in chain(faults, absent):
            found[place] = found[place] or (fault and f"“{arms[arm]}” {fault}")
        return found

    source, usual = sources[0], sources.tolist()
    for place, fault in enumerate(faults_at(slice(None))):
        if source.tolist() != usual[place]:
            sources[place] = source
            (fault,) = faults_at(slice(place, place + 1))
        if fault:
            merged[place] = f"{layout.time_text(checkpoints.times[place])} ({fault})"
        else:
            source = np.where(has_row[place], place + 1, source)
    outcomes, kept = steps_to(slice(None)), [place for place in range(len(has_row)) if place not in merged]
    # A checkpoint that only repeats the last is a stalled export, and not a day with results.
    has_moved = (outcomes.count.any(axis=1) | (np.abs(outcomes.total).max(axis=1) > 1e-9)).tolist()
    moved = [place for place in kept if has_moved[place]]
    mends = {"Each is merged with the next.": False, "That is left out until a later one makes up for it.": True}
    text = "The running totals make an impossible step on {days}. {mend}"
    return replace(checkpoints, given=outcomes.count.astype(np.int64), outcomes=outcomes)[moved], [
        Note("impossible-steps", text, days=listed(named), mend=mend)
        for mend, is_last in mends.items()
        if (named := [day for place, day in merged.items() if (place > max(kept, default=-1)) == is_last])
    ]


def _faults(steps: Moments, wholes: Moments, is_binary: bool, is_late: bool, item: Noun) -> list[str | None]:
    """[step] why no real period could add it, to reach its whole."""
    figures = np.transpose([steps.count, steps.total, steps.squares, wholes.total, wholes.squares]).tolist()
    return [(fault := _fault(each, is_binary, is_late)) and item.put_in(fault) for each in figures]


def _fault(figures: list[float], is_binary: bool, is_late: bool) -> str | None:
    """Late outcomes need not fit the period's new items."""
    count, total, squares, whole_total, whole_squares = figures
    items = int(count)
    if items < 0:
        return f"loses {-items:,} items"
    if is_binary and round(total) < 0:
        return f"loses {-round(total):,} successes"
    if is_late:
        return None
    if is_binary and round(total) > items:
        return f"gains {figure(total, 9)} successes among {items:,} more items"
    if not items and abs(total) > _ROUNDING * abs(whole_total):
        return f"gains {figure(total, 6)} with no more items"
    if not is_binary and squares < -_ROUNDING * whole_squares:
        return "would need a negative variance"
    return None
