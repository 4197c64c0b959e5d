"""Comparing arms where outcomes come late: within phases, which are runs of periods with one split.

A day's outcomes then belong partly to earlier items. Two arms can be compared on their totals for as long as they have
had the same splits, since their items are then equally old. Once one is dropped, held back or given more, they cannot.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from operator import add, mul, sub

import numpy as np

from ..arrays import Floats
from ..observations import Observations
from ..policies.statistics import Decision

_BEYOND_CHANCE = 15.0  # χ² of one arm's count: once in 10,000 days
_BRIEF = 2  # periods
_MATERIAL = 0.1  # of an arm's share: a split of 54/46 tilts nothing that could be seen


def is_other_split(items: Floats, usual: Floats) -> bool:
    """Whether items were split otherwise than in the `usual` proportions, by more than chance and enough to matter."""
    return _differs(items.tolist(), usual.tolist(), np.inf)


def _differs(own: list[float], parts: list[float], usual_items: float) -> bool:
    """On lists, since it is asked of every day, and NumPy is slow on so few numbers."""
    if not ((size := sum(own)) and (whole := sum(parts))):
        return False
    for count, part in zip(own, parts, strict=True):
        expected = part / whole
        gap = count / size - expected
        if abs(gap) <= _MATERIAL * expected:
            continue
        pooled = expected + gap / (1 + usual_items / size)
        variance = pooled * (1 - pooled) * (1 / size + 1 / usual_items)
        if gap**2 > _BEYOND_CHANCE * variance:
            return True
    return False


@dataclass(frozen=True)
class Phase:
    """Some periods, with only the arms that were still in and the outcome that decides."""

    periods: Observations
    is_as_advised: bool
    counts: bool
    """False once the arms have parted from an advised split for good, as late outcomes swamp a small share."""


class Phases:
    """Finds them as the periods come in. `decision_at` gives the decision that was in force at a time."""

    def __init__(self, observations: Observations, decision_at: Callable[[int], Decision | None]) -> None:
        self._observations, self._decision_at = replace(observations, metrics={}), decision_at
        self._starts: list[int] = []
        self._live: list[list[bool]] = []
        self._advised: list[list[float]] = []
        self._all_live = 0  # the first periods, in which no arm was out
        self._items = [0.0] * observations.given.shape[1]
        self._given_by = [[0] * len(self._items), *observations.given.cumsum(axis=0).tolist()]

    def within(self, periods: int) -> list[Phase]:
        """The phases of the first so many periods, as far as two arms were in."""
        self._extend(periods)
        end = min(periods, len(self._live))
        starts = [start for start in self._starts if start < end]
        spans = self._bridged([(start, stop) for start, stop in pairwise([*starts, end]) if any(self._live[start])])
        last = max((place for place, (_, _, is_as_advised) in enumerate(spans) if is_as_advised), default=len(spans))
        return [
            Phase(self._own(start, stop), is_as_advised, counts=place <= last)
            for place, (start, stop, is_as_advised) in enumerate(spans)
        ]

    def _own(self, start: int, stop: int) -> Observations:
        own = self._observations[start:stop]
        if stop <= self._all_live:
            return own
        live = np.array(self._live[start:stop])
        return replace(own, given=own.given * live, outcomes=own.outcomes.where(live))

    def _is_as_advised(self, start: int, stop: int) -> bool:
        items = map(sub, self._given_by[stop], self._given_by[start])
        return not _differs(list(map(mul, items, self._live[stop - 1])), self._advised[stop - 1], np.inf)

    def _bridged(self, spans: list[tuple[int, int]]) -> list[tuple[int, int, bool]]:
        """With whether each is as advised.

        A brief upset between two runs of the advised split, such as a load that came a day late, ends no phase.
        """
        joined, advised = list[tuple[int, int, bool]](), None
        for start, stop in spans:
            if is_as_advised := self._is_as_advised(start, stop):
                if advised is not None and 0 < start - joined[advised][1] <= _BRIEF and any(self._live[start - 1]):
                    start = joined[advised][0]
                    is_as_advised = self._is_as_advised(start, stop)
                    del joined[advised:]
                advised = len(joined)
            joined.append((start, stop, is_as_advised))
        return joined

    def _extend(self, periods: int) -> None:
        last, first, observations = None, len(self._live), self._observations
        for period, (time, given) in enumerate(
            zip(observations.times[first:periods].tolist(), observations.given[first:periods].tolist(), strict=True),
            first,
        ):
            if (decision := self._decision_at(time)) is None:
                return
            is_new = False
            if decision is not last:
                last, is_open = decision, not decision.is_final[0]
                live = [is_open and each > 0 for each in decision.active[0].tolist()]
                advised = list(map(mul, decision.shares[0].tolist(), live))
                is_new = not self._starts or any(live) != any(self._live[-1])
                self._items = list(map(mul, self._items, live))
            self._all_live += self._all_live == period and all(live)
            items = list(map(mul, given, live))
            if is_new or _differs(items, self._items, sum(self._items)):
                self._starts.append(period)
                self._items = items
            else:
                self._items = list(map(add, self._items, items))
            self._live.append(live)
            self._advised.append(advised)
