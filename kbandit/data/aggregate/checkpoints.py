"""Cumulative checkpoints. The last one is the arm's summary; the steps between them are only checked here."""

import re
from contextlib import suppress
from dataclasses import astuple, dataclass
from datetime import datetime
from itertools import pairwise

import numpy as np

from ...words import figure, listed
from ..parse.number_column import NumberColumn
from .grouping import Bins
from .tally import Tally

_MOST_CHECKPOINTS = 100_000
_DATE = re.compile(r"\b\d\d?[./-]\d\d?[./-]\d|\d.*[A-Za-z]{3}|[A-Za-z]{3}.*\d")


@dataclass(frozen=True)
class _Checkpoint:
    row: int
    label: str
    items: float
    mean: float
    bins: Bins


class Checkpoints:
    """One arm's, by the time in the column `clock`. That need not be read if `is_one_time`."""

    def __init__(self, arm: str, clock: NumberColumn, is_one_time: bool = False) -> None:
        self._arm, self._clock, self._is_one_time = arm, clock, is_one_time
        self._by_time: dict[float, _Checkpoint] = {}

    def add(self, label: str, bins: Bins) -> None:
        """Rows whose clock shows `label`, each in a bin of its own."""
        fault = self._clock.table.fault
        for figures in np.array(astuple(bins)).T:
            one = Bins(*figures[:, None])
            found = _Checkpoint(int(one.first_row[0]), label, float(one.items[0]), float(one.mean[0]), one)
            earlier = self._by_time.setdefault(0 if self._is_one_time else self._time(found.row, label), found)
            if (earlier.items, earlier.mean) != (found.items, found.mean):
                reason = f"checkpoint {label} of {self._arm!r} is also in row {earlier.row}"
                raise fault(found.row, f"{reason}; keep one experiment or segment with a filter (--where COLUMN=VALUE)")
            if len(self._by_time) > _MOST_CHECKPOINTS:
                reason = f"{self._arm!r} has over {_MOST_CHECKPOINTS:,} checkpoints; only the last is needed"
                raise fault(found.row, reason)

    def add_last_to(self, tally: Tally) -> None:
        """The last checkpoint includes all the others."""
        if self._by_time:
            tally.add(self._by_time[max(self._by_time)].bins)

    def impossible_steps(self, is_binary: bool) -> list[str]:
        """A warning if items are lost between checkpoints, or successes do not fit them."""
        steps = []
        for before, after in pairwise(self._by_time[time] for time in sorted(self._by_time)):
            items = after.items - before.items
            successes = round(after.items * after.mean) - round(before.items * before.mean)
            if items < 0 or (is_binary and not 0 <= successes <= items):
                gained = f"{figure(successes)} successes among " if is_binary else ""
                steps.append(f"{after.label} (row {after.row}: {gained}{figure(items)} more items)")
        note = f"“{self._arm}” makes impossible steps to checkpoint {listed(steps, 12)}."
        return [f"{note} Only its last checkpoint is used."] if steps else []

    def _time(self, row: int, text: str) -> float:
        """A number, or a date written year first; any other date could be read two ways."""
        if text[4:5] in ("-", "/"):
            with suppress(ValueError):
                moment = datetime.fromisoformat(text.replace("/", "-"))
                return (moment.replace(tzinfo=None) - datetime(2000, 1, 1)).total_seconds()
        if _DATE.search(text):
            reason = f"in column {self._clock.title!r}, write the date {text[:40]!r} year first, as in 2024-01-31"
            raise self._clock.table.fault(row, reason)
        self._clock.settle_mark([text])
        return self._clock.read(row, text) or 0.0
