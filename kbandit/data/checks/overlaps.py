"""Files of one dated export that hold some of the same results."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from ...notes import Note
from ...words import listed
from ..aggregate.sums import Sums
from ..aggregate.tally import Tally
from ..aggregate.visits import Visits
from ..layout import Layout
from .repeats import UNLIKELY, chance_of_agreeing, chance_of_equal_counts

_RESTATED = 0.02  # of a day's items: about as far as a later export moves them
_SAME_UNITS = 0.9  # of those in a part of a day: far more than come back in the rest of it

_Cell = tuple[int, str]
"""A day and an arm."""


class _File:
    def __init__(self, number: int, sums: Sums, days: Mapping[str, int]) -> None:
        self.number, self.sums = number, sums
        self.items, self.totals = defaultdict[_Cell, int](int), defaultdict[_Cell, float](float)
        dated = {slot: tally for slot, tally in sums.tallies.items() if slot[0] in days and tally.rows}
        moments = Tally.stacked(list(dated.values()))
        for (key, arm), items, total in zip(dated, moments.count.tolist(), moments.total.tolist(), strict=True):
            self.items[days[key], arm] += int(items)
            self.totals[days[key], arm] += total
        self.first, self.last = min(self.items, default=(0,))[0], max(self.items, default=(0,))[0]
        self.outdated: set[_Cell] = set()


def drop_overlaps(parts: Sequence[Sums], days: Mapping[str, int], units: Visits | None, layout: Layout) -> list[Note]:
    """Takes out of each file's sums, and out of `units`, what a later or fuller file holds too. `days` date the keys.

    Files that share days with unlike figures, such as one for each country, do not overlap: they add up.
    """

    def overlap(old: _File, new: _File, shared: set[_Cell]) -> bool:
        if _agree(old, new, shared):
            return True
        if _are_segments(old.sums, new.sums) or old.last == new.last or old.first > new.first:
            return False
        if old.last > new.first:
            restated = sum(math.isclose(old.items[cell], new.items[cell], rel_tol=_RESTATED) for cell in shared)
            return 2 * restated >= len(shared)
        # The files meet on one day. A day of counts is exported from its start, but single rows may be cut anywhere.
        if units:
            keys = {key for key, day in days.items() if day == old.last}
            return units.share_in_both(old.number, new.number, keys) >= _SAME_UNITS
        return bool(layout.count) and old.first < new.first

    files = [_File(number, sums, days) for number, sums in enumerate(parts)]
    for old, new in combinations(sorted(files, key=lambda file: (file.last, file.first)), 2):
        if old.last >= new.first and (shared := old.items.keys() & new.items.keys()) and overlap(old, new, shared):
            for cell in shared:
                is_part = new.items[cell] < old.items[cell] * (1 - _RESTATED)
                (new if is_part else old).outdated.add(cell)
    for file in files:
        slots = {(key, arm) for key, arm in file.sums.tallies if (days.get(key), arm) in file.outdated}
        file.sums.tallies = {slot: tally for slot, tally in file.sums.tallies.items() if slot not in slots}
        if units:
            units.forget(file.number, slots)
    if not (twice := sorted({day for file in files for day, _ in file.outdated})):
        return []
    text = "The files overlap on {dates}. What they hold twice counts once, from the later or fuller file."
    return [Note("overlap", text, dates=listed(list(map(layout.time_text, twice)), 5))]


def _agree(old: _File, new: _File, shared: set[_Cell]) -> bool:
    """Whether half the cells have the same figures beyond chance, or the same items with restated outcomes."""
    same_items = [cell for cell in shared if old.items[cell] == new.items[cell]]
    same = [cell for cell in same_items if math.isclose(old.totals[cell], new.totals[cell])]
    items, totals = (np.array([figures[cell] for cell in same], float) for figures in (old.items, old.totals))
    if 2 * len(same) >= len(shared) and chance_of_agreeing(items, totals, is_binary=False).prod() < UNLIKELY:
        return True
    # Quotas make items equal too, but theirs are round or do not vary.
    counts = np.array(list({old.items[cell] for cell in same_items if old.items[cell] % 10}), float)
    is_telling = len(counts) > 2 and chance_of_equal_counts(counts).prod() < UNLIKELY**2
    return 2 * len(same_items) >= len(shared) and bool(is_telling)


def _are_segments(one: Sums, other: Sums) -> bool:
    """Whether a column such as the country tells the two files apart."""
    return any(one.labels[title] != other.labels[title] for title in one.labels.keys() & other.labels.keys())
