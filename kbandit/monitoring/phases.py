"""Comparing arms where outcomes come late: within phases, which are runs of periods with one split.

A day's outcomes then belong partly to earlier items. Two arms can be compared on their totals for as long as they have
had the same splits, since their items are then equally old. Once one is dropped, held back or given more, they cannot.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats
from ..observations import Observations
from ..policies.statistics import Decision

_BEYOND_CHANCE = 15.0  # χ² of one arm's count: once in 10,000 days
_MATERIAL = 0.1  # of an arm's share: a split of 54/46 tilts nothing that could be seen


def is_other_split(items: Floats, usual: Floats, usual_items: float = np.inf) -> bool:
    """Whether items were split otherwise than in the `usual` proportions, by more than chance and enough to matter."""
    if not (items.sum() and usual.sum()):
        return False
    shares, expected = items / items.sum(), usual / usual.sum()
    pooled = expected + (shares - expected) / (1 + usual_items / items.sum())
    variances = pooled * (1 - pooled) * (1 / items.sum() + 1 / usual_items)
    gaps = np.abs(shares - expected)
    return bool(((gaps**2 > _BEYOND_CHANCE * variances) & (gaps > _MATERIAL * expected)).any())


@dataclass(frozen=True)
class Phase:
    """Some periods, with only the arms that were still in."""

    periods: Observations
    is_as_advised: bool
    counts: bool
    """False once the arms have parted from an advised split, whose late outcomes would swamp the smaller share."""


class Phases:
    """Finds them as the periods come in. `decision_at` gives the decision that was in force at a time."""

    def __init__(self, observations: Observations, decision_at: Callable[[int], Decision | None]) -> None:
        self._observations, self._decision_at = observations, decision_at
        self._starts: list[int] = []
        self._live: list[NDArray[np.bool_]] = []
        self._advised: list[Floats] = []
        self._items = np.zeros(observations.given.shape[1])

    def within(self, periods: int) -> list[Phase]:
        """The phases of the first so many periods, as far as two arms were in."""
        self._extend(periods)
        end, found = min(periods, len(self._live)), list[Phase]()
        starts = [start for start in self._starts if start < end]
        for start, stop in zip(starts, [*starts[1:], end], strict=False):
            live, own = np.array(self._live[start:stop]), self._observations[start:stop]
            own = replace(own, given=own.given * live, outcomes=own.outcomes.where(live))
            is_as_advised = not is_other_split(own.given.sum(axis=0) * live[-1], self._advised[stop - 1])
            found.append(Phase(own, is_as_advised, is_as_advised or not any(each.is_as_advised for each in found)))
        return found

    def _extend(self, periods: int) -> None:
        for period in range(len(self._live), periods):
            decision = self._decision_at(int(self._observations.times[period]))
            if decision is None or decision.is_final[0]:
                return
            live = decision.active[0] > 0
            items, so_far = self._observations.given[period] * live, self._items * live
            if not self._starts or is_other_split(items, so_far, so_far.sum()):
                self._starts.append(period)
                so_far = 0 * so_far
            self._items = so_far + items
            self._live.append(live)
            self._advised.append(decision.shares[0] * live)
