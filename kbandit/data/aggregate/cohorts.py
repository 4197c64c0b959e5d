"""Units by the day that they were first seen, as their figures stood on any later day."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...arrays import Counts, Floats
from ...moments import Moments
from ...observations import Observations

NEVER = 10**7
"""A day later than any date's ordinal."""


@dataclass(frozen=True, eq=False)
class Cohorts:
    """Each array has an entry for every group of units, and every day on which the group has rows.

    A unit belongs to the day and the arm in which it was first seen. Days are dates' ordinals.
    """

    first_day: Counts
    arm: Counts
    crossed: Counts
    """The day on which the units were first seen in another arm, or NEVER."""
    day: Counts
    units: Floats
    """Those that are new on that day."""
    growth: Floats
    """[count, sum or sum of squares, entry] what that day's rows add to the units' moments about the `origin`."""
    origin: float

    @classmethod
    def joined(cls, parts: Sequence[Floats], origin: float) -> "Cohorts":
        """From the parts that `cohorts_by_day` gives."""
        columns = np.concatenate(parts, axis=1)
        first_day, arm, crossed, day = columns[:4].astype(np.int64)
        return cls(first_day, arm, crossed, day, columns[4], columns[5:], origin)

    @property
    def change_later(self) -> bool:
        """Whether any unit's later rows change what was known of it on its first day."""
        return bool((self.crossed < NEVER).any() or np.nan_to_num(self.growth[:, self.day > self.first_day]).any())

    def within(self, places: Counts, days: Counts) -> "Cohorts":
        """With the arms at their `places` in the study, or left out at -1.

        A unit whose first day is none of the `days` that have figures moves to the next of them.
        """
        first_day = days[np.minimum(days.searchsorted(self.first_day), len(days) - 1)]
        arm, is_kept = np.maximum(places[self.arm], 0), places[self.arm] >= 0
        return replace(self, first_day=first_day, arm=arm, units=self.units * is_kept, growth=self.growth * is_kept)

    def as_of(self, day: int, changes: Sequence[int], times: Counts, arms: int) -> Moments:
        """[time, arm] from the rows before this `day`. `changes` are the days on which the advised split changed."""
        is_seen = (self.day < day) & ~self._is_left_out(day, changes)
        cells = times.searchsorted(self.first_day[is_seen]) * arms + self.arm[is_seen]
        count, sums, squares = (
            np.bincount(cells, each[is_seen], len(times) * arms).astype(float).reshape(-1, arms) for each in self.growth
        )
        return Moments(count, np.full((*count.shape, 1), self.origin), sums[..., None], squares[..., None, None])

    def in_place_of(self, rows: Observations, changes: Sequence[int]) -> Observations:
        """The units as they stand now, on the days and arms of their `rows`."""
        outcomes = self.as_of(NEVER, changes, rows.times, rows.has_row.shape[1])
        given = outcomes.count.astype(np.int64)
        return Observations(rows.times, given, outcomes, rows.has_row | (given > 0))

    def left_out(self, changes: Sequence[int]) -> int:
        """The units that were seen in another arm with no advised change to explain it."""
        return int(self.units[self._is_left_out(NEVER, changes)].sum())

    def _is_left_out(self, day: int, changes: Sequence[int]) -> NDArray[np.bool_]:
        changes_by_first_day = np.searchsorted(changes, self.first_day, "right")
        changes_by_crossing = np.searchsorted(changes, self.crossed, "right")
        return (self.crossed < day) & (changes_by_first_day == changes_by_crossing)


class DatedRows(NamedTuple):
    """All the rows of some units, which are numbered from 0. A row that lacks its figures has no items."""

    unit: Counts
    day: Counts
    arm: Counts
    items: Floats
    outcome: Floats


def cohorts_by_day(rows: DatedRows, is_item: bool, cap: float | None, origin: float) -> Iterator[Floats]:
    """For each day, an array with a row for each field of `Cohorts`, and three for the growth.

    If a unit `is_item`, its outcome is the sum of its rows', up to the `cap`. Otherwise its rows hold counts of items.
    """
    if not len(rows.unit):
        return
    groups, group_of = _groups(rows)
    has_figure, so_far = np.zeros(len(group_of), bool), np.zeros(len(group_of))

    def moments(units: Counts) -> Floats:
        gaps = np.minimum(so_far[units], np.inf if cap is None else cap) - origin
        return np.array([np.ones(len(units)), gaps, gaps**2]) * has_figure[units]

    order = rows.day.argsort(kind="stable")
    for own in np.split(order, np.flatnonzero(np.diff(rows.day[order])) + 1):
        day, (units, place) = rows.day[own[0]], np.unique(rows.unit[own], return_inverse=True)
        items, outcomes = np.bincount(place, rows.items[own]), np.bincount(place, rows.outcome[own])
        if is_item:
            before = moments(units)
            has_figure[units] |= items > 0
            so_far[units] += outcomes
            growth = moments(units) - before
        else:
            growth = np.array([items, outcomes, np.full(len(units), np.nan)])
        present, group = np.unique(group_of[units], return_inverse=True)
        new_units = np.bincount(group) * (groups[0, present] == day)
        sums = [np.bincount(group, each) for each in growth]
        yield np.array([*groups[:, present], np.full(len(present), day), new_units, *sums])


def _groups(rows: DatedRows) -> tuple[Counts, Counts]:
    """[first day, arm or day of crossing, group], and each unit's group."""
    units, arms = int(rows.unit.max()) + 1, int(rows.arm.max()) + 1
    first, crossed = np.full(units, NEVER * arms), np.full(units, NEVER)
    np.minimum.at(first, rows.unit, rows.day * arms + rows.arm)
    is_elsewhere = rows.arm != (first % arms)[rows.unit]
    np.minimum.at(crossed, rows.unit[is_elsewhere], rows.day[is_elsewhere])
    codes, group_of = np.unique(first * (NEVER + 1) + crossed, return_inverse=True)
    first, crossed = np.divmod(codes, NEVER + 1)
    return np.array([*np.divmod(first, arms), crossed]), group_of
