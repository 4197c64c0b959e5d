"""The record of an experiment: what each arm was given in each period, and what came of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .arrays import Counts
from .moments import Moments


@dataclass(frozen=True, eq=False)
class Observations:
    """Arrays are [period, arm], with the periods in order and the outcomes in the user's units."""

    times: Counts
    """[period] its day, or its batch's number. The parts of a batch share a number."""
    given: Counts
    outcomes: Moments
    """Of the items whose outcomes are in."""
    has_row: NDArray[np.bool_]
    metrics: Mapping[str, Moments] = field(default_factory=dict)
    """The columns of each of the study's other metrics, by its name."""

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, periods: Any) -> Self:
        """Some of the periods, by a slice or a mask."""
        metrics = {name: each[periods] for name, each in self.metrics.items()}
        return type(self)(
            self.times[periods], self.given[periods], self.outcomes[periods], self.has_row[periods], metrics
        )

    def before(self, time: int) -> int:
        """How many periods are earlier than this time."""
        return int(self.times.searchsorted(time))

    def without(self, times: set[int]) -> Self:
        """With no items or outcomes at these times."""
        if not times:
            return self
        counts = np.broadcast_to(~np.isin(self.times, list(times))[:, None], self.given.shape)
        return replace(self.with_outcomes_of(counts), given=self.given * counts)

    def with_outcomes_of(self, cells: NDArray[np.bool_]) -> Self:
        """With the outcomes of only these [period, arm]; the others are awaited."""
        metrics = {name: each.where(cells) for name, each in self.metrics.items()}
        return replace(self, outcomes=self.outcomes.where(cells), metrics=metrics)

    def whole(self) -> Self:
        """With the parts of each batch added up."""
        if (is_new := self.times[1:] != self.times[:-1]).all():
            return self
        starts = np.flatnonzero(np.append(True, is_new))

        def added(parts: Moments) -> Moments:
            return Moments.stack([parts[start:end].sum() for start, end in pairwise([*starts, len(self)])])

        given, has_row = np.add.reduceat(self.given, starts), np.logical_or.reduceat(self.has_row, starts)
        metrics = {name: added(each) for name, each in self.metrics.items()}
        return replace(
            self, times=self.times[starts], given=given, outcomes=added(self.outcomes), has_row=has_row, metrics=metrics
        )
