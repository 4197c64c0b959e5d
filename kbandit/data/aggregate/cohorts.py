"""Units by the day that they were first seen, as their figures stood on any later day."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...arrays import Counts, Floats
from ...moments import Moments
from ..parse.terms import Terms

NEVER = 10**7
"""A day later than any date's ordinal."""
NO_ARM = -1
"""Of an event, which is not an exposure."""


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
    """[figure, entry] what that day's rows add to the units' count, and to each metric's sums and sums of products."""
    origin: float
    """The sums of the outcome that decides are about this."""
    widths: tuple[int, ...]
    """The columns of each metric."""

    @classmethod
    def joined(cls, parts: Sequence[Floats], origin: float, widths: tuple[int, ...]) -> "Cohorts":
        """From the parts that `cohorts_by_day` gives."""
        columns = np.concatenate(parts, axis=1)
        first_day, arm, crossed, day = columns[:4].astype(np.int64)
        return cls(first_day, arm, crossed, day, columns[4], columns[5:], origin, widths)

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

    def as_of(self, day: int, changes: Sequence[int], times: Counts, arms: int) -> list[Moments]:
        """Each metric's [time, arm], from the rows before this `day`. The advised split changed on the `changes`."""
        is_seen = (self.day < day) & ~self._is_left_out(day, changes)
        cells = times.searchsorted(self.first_day[is_seen]) * arms + self.arm[is_seen]
        figures = (
            np.bincount(cells, each[is_seen], len(times) * arms).astype(float).reshape(-1, arms) for each in self.growth
        )
        count, found = next(figures), list[Moments]()
        for width in self.widths:
            sums, products = np.stack([next(figures) for _ in range(width)], -1), np.empty((*count.shape, width, width))
            for one, other in combinations_with_replacement(range(width), 2):
                products[..., one, other] = products[..., other, one] = next(figures)
            origin = np.zeros(sums.shape)
            origin[..., 0] = 0 if found else self.origin
            found.append(Moments(count, origin, sums, products))
        return found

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
    values: Floats
    """[term, row] NaN where one is missing. The row's own outcome comes last."""
    second: Floats
    """Its time of day, where that is known and there are events to be ordered by it; otherwise NaN."""

    def in_windows(self, window: int | None) -> "DatedRows":
        """From each unit's first exposure to the end of its window, with the events in their units' arms."""
        is_exposure = self.arm != NO_ARM
        if window is None and is_exposure.all():
            return self
        units, arms = int(self.unit.max()) + 1, max(int(self.arm.max()) + 1, 1)
        first, start = np.full(units, NEVER * arms), np.full(units, np.inf)
        np.minimum.at(first, self.unit[is_exposure], (self.day * arms + self.arm)[is_exposure])
        first_day, first_arm = np.divmod(first[self.unit], arms)
        is_first = is_exposure & (self.day == first_day)
        np.minimum.at(start, self.unit[is_first], np.nan_to_num(self.second[is_first], nan=-np.inf))
        is_early = (self.day < first_day) | ((self.day == first_day) & (self.second < start[self.unit]))
        kept = np.flatnonzero(~is_early & (self.day <= first_day + (NEVER if window is None else window)))
        arm = np.where(is_exposure, self.arm, first_arm)[kept]
        return DatedRows(
            self.unit[kept], self.day[kept], arm, self.items[kept], self.values[:, kept], self.second[kept]
        )


def cohorts_by_day(rows: DatedRows, weights: Floats, is_item: bool, terms: Terms, origin: float) -> Iterator[Floats]:
    """For each day, an array with a row for each field of `Cohorts`, and the rest for the growth.

    If a unit `is_item`, its outcome is the sum of its rows', up to any cap. Otherwise its rows hold counts of items.
    Each unit stands for as many as its entry in `weights`.
    """
    if not len(rows.unit):
        return
    groups, group_of = _groups(rows)
    has_figure, so_far = np.zeros(len(group_of), bool), np.zeros((len(rows.values), len(group_of)))
    is_before = np.array([*(term.is_before for term in terms.all), False])
    so_far[is_before] = np.nan
    order = rows.day.argsort(kind="stable")
    for own in np.split(order, np.flatnonzero(np.diff(rows.day[order])) + 1):
        day, (units, place) = rows.day[own[0]], np.unique(rows.unit[own], return_inverse=True)
        items, values = np.bincount(place, rows.items[own]), rows.values[:, own]
        added = np.array([np.bincount(place, each) for each in np.nan_to_num(values)])
        if is_item:
            old, had = so_far[:, units], has_figure[units]
            new = old + added
            for term in np.flatnonzero(is_before):  # the first that is given
                is_given, new[term] = ~np.isnan(values[term]), np.nan
                new[term, place[is_given][::-1]] = values[term, is_given][::-1]
                new[term] = np.where(np.isnan(old[term]), new[term], old[term])
            so_far[:, units], has_figure[units] = new, had | (items > 0)
            growth = _figures(has_figure[units], new, terms, origin)
            growth[:, had] -= _figures(had[had], old[:, had], terms, origin)
        else:
            growth = _figures(items, added, terms, None)
        present, group = np.unique(group_of[units], return_inverse=True)
        new_units = np.bincount(group, weights[units]) * (groups[0, present] == day)
        sums = [np.bincount(group, each) for each in growth * weights[units]]
        yield np.array([*groups[:, present], np.full(len(present), day), new_units, *sums])


def _figures(count: NDArray[Any], values: NDArray[Any], terms: Terms, origin: float | None) -> Floats:
    """[figure, unit] as in `Cohorts.growth`. Without an `origin` the values are totals, which have no products."""
    figures = [count.astype(float)]
    for place, measure in enumerate(terms.measures):
        outcome = np.minimum(values[measure.outcome], np.inf if measure.cap is None else measure.cap)
        columns = [
            outcome if place else outcome - (origin or 0),
            *([] if measure.per is None else [values[measure.per]]),
        ]
        if measure.before is not None:
            columns += [np.nan_to_num(values[measure.before]), 1.0 - np.isnan(values[measure.before])]
        weight = np.nan if origin is None else count
        figures += [each if origin is None else each * count for each in columns]
        figures += [one * other * weight for one, other in combinations_with_replacement(columns, 2)]
    return np.array(figures)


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
