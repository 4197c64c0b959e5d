"""Units by the day that they were first seen, as their figures stood on any later day."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ...arrays import Counts, Floats
from ...moments import Moments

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

    @property
    def change_later(self) -> bool:
        """Whether any unit's later rows change what was known of it on its first day."""
        return bool((self.crossed < NEVER).any() or np.nan_to_num(self.growth[:, self.day > self.first_day]).any())

    def within(self, places: Counts, days: Counts) -> "Cohorts":
        """On the study's arms, where -1 is none of them, and on the `days` that have figures."""
        first_day = days[np.minimum(days.searchsorted(self.first_day), len(days) - 1)]
        growth = self.growth * (places[self.arm] >= 0)
        return replace(self, first_day=first_day, arm=np.maximum(places[self.arm], 0), growth=growth)

    def as_of(self, day: int, changes: Sequence[int], times: Counts, arms: int) -> Moments:
        """[time, arm] from the rows before this `day`. `changes` are the days on which the advised split changed."""
        counts = (self.day < day) & ~self._is_left_out(day, changes)
        cells = times.searchsorted(self.first_day[counts]) * arms + self.arm[counts]
        count, sums, squares = (
            np.bincount(cells, each[counts], len(times) * arms).astype(float).reshape(-1, arms) for each in self.growth
        )
        return Moments(count, np.full((*count.shape, 1), self.origin), sums[..., None], squares[..., None, None])

    def left_out(self, changes: Sequence[int]) -> int:
        """The units that were seen in another arm with no advised change to explain it."""
        return math.floor(self.units[self._is_left_out(NEVER, changes)].sum())

    def _is_left_out(self, day: int, changes: Sequence[int]) -> NDArray[np.bool_]:
        since_first, since_crossed = (
            np.searchsorted(changes, each, "right") for each in (self.first_day, self.crossed)
        )
        return (self.crossed < day) & (since_first == since_crossed)
