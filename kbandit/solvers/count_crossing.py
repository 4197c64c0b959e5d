"""Exact boundary-crossing chances of two arms with 0/1 outcomes, whose z has the pooled rate's standard error.

The chance of each count on the first arm and of not having stopped, given the last arm's count, does not depend on the
last arm's rate. So one pass serves all its rates. A batch moves the first count by a binomial and the last by a
hypergeometric bridge: two matrix products. Only the last arm's counts near the first's are followed. They hold all that
goes on, and all that leaves on the unlikely side; the likely side is what remains.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ..arrays import Counts, Floats
from .binomial import Binomial

_REACH = 6.5  # standard deviations; what lies beyond has a chance of about 1e-10
_TIE = 1e-7  # of a count, well above the rounding of those that are quick
_LEAST_LOG = -80.0  # smaller chances are nothing, and slow to multiply
_FARTHEST = 1e9  # stands for an infinite bound


@dataclass(frozen=True)
class CountCrossing:
    """The test goes on while lower ≤ z ≤ upper, where z is the last arm's lead. All outcomes alike also go on."""

    rate: float
    """The first arm's true rate."""
    items: Counts
    """[look, arm] the outcomes that each look adds. Both arms have some at the first."""
    lower: Floats
    upper: Floats

    @property
    def seconds(self) -> float:
        """Roughly what the pass takes: it grows as the events to the power 1.5. It is a count of work."""
        totals = np.cumsum(self.items, axis=0)
        spreads = np.sqrt(totals * self._rate * (1 - self._rate))
        errors = spreads[:, 1] * np.sqrt(totals.sum(axis=1) / totals[:, 0])
        bands = np.minimum(np.maximum(self.upper, 0) - np.minimum(self.lower, 0), _FARTHEST)
        rows = 2 * _REACH * spreads[:, 0] + 10
        along = 2 * _REACH * np.maximum(spreads[:, 1], spreads[:, 0] * totals[:, 1] / totals[:, 0])
        columns = np.minimum(along + bands * errors + bands**2 + 10, totals[:, 1] + 1)
        products = rows[1:] * columns[:-1] @ (rows[:-1] + columns[1:])
        return float(3e-4 * len(rows) + 1e-8 * columns @ (rows + columns) + 7e-11 * products)

    @property
    def _rate(self) -> float:
        return min(max(self.rate, 1e-30), 1 - 1e-15)

    def exits(self, rates: Floats) -> Floats:
        """[0, look, i] is the chance of leaving downward at that look if the last arm has rates[i]; [1] upward."""
        found, before, shifts = np.empty((2, len(self.items), len(rates))), 1.0, rates - self._rate
        for look, (law, parts) in enumerate(self._pass):
            down, going, up = parts @ np.exp(np.maximum(law.logs[:, None] + law.log_ratios(shifts), _LEAST_LOG))
            found[:, look] = np.where(shifts >= 0, [down, before - going - down], [before - going - up, up])
            before = going
        return np.maximum(found, 0)

    @cached_property
    def _pass(self) -> list[tuple[Binomial, Floats]]:
        """For each look, the last arm's counts and, given each, the chances of going down, on and up."""
        first = last = Binomial.within(0, self._rate)
        going, found = np.ones((1, 1)), []
        for added, lower, upper in zip(self.items.tolist(), self.lower, self.upper, strict=True):
            rows = Binomial.within(first.items + added[0], self._rate, _REACH)
            usual = Binomial.within(last.items + added[1], self._rate, _REACH)
            lowest, highest = (_counts_at(z, rows, usual.items) for z in (lower, upper))
            # All failures and all successes go on whatever the bounds, so they are followed if they can happen.
            least = math.floor(min(lowest.min(), usual.first)) if rows.first else 0
            most = math.ceil(max(highest.max(), usual.last)) if rows.last < rows.items else usual.items
            columns = Binomial.between(usual.items, self._rate, least, most)
            bridge = last.logs + self._steps(last, columns) - columns.logs[:, None]
            going = _chances(self._steps(first, rows)) @ going @ _chances(bridge).T
            varied = _is_varied(rows, columns)
            down = varied & (columns.counts < lowest[:, None] - _TIE)
            up = varied & (columns.counts > highest[:, None] + _TIE)
            left = [going.sum(axis=0, where=side) for side in (down, up)]
            going[down | up] = 0
            found.append((columns, np.array([left[0], going.sum(axis=0), left[1]])))
            first, last = rows, columns
        return found

    def _steps(self, before: Binomial, after: Binomial) -> Floats:
        """[i, j] the log chance of getting from before's count j to after's count i."""
        usual = Binomial.within(after.items - before.items, self._rate)
        least, most = after.first - before.last, after.last - before.first
        law = Binomial.between(usual.items, self._rate, min(least, usual.first), max(most, usual.last))
        logs = np.interp(np.arange(least, most + 1), law.counts, law.logs, left=-np.inf, right=-np.inf)
        return sliding_window_view(logs, len(before.logs))[:, ::-1]


def _chances(logs: Floats) -> Floats:
    return np.exp(np.maximum(logs, _LEAST_LOG))


def _is_varied(first: Binomial, last: Binomial) -> NDArray[np.bool_]:
    """Whether there are both successes and failures, without which z has no standard error."""
    totals = first.counts[:, None] + last.counts
    return (totals > 0) & (totals < first.items + last.items)


def _counts_at(z: float, first: Binomial, items: int) -> Floats:
    """For each of the first arm's counts, the last arm's among `items` that gives this z: a root of a quadratic."""
    rates, weight = first.counts / first.items, items / (first.items + items)
    scale = min(z * z, _FARTHEST**2) * (1 / first.items + 1 / items)
    square, half = 1 + scale * weight**2, scale * weight * (0.5 - rates)
    lead = (half + np.copysign(np.sqrt(half**2 + square * scale * rates * (1 - rates)), z)) / square
    return items * (rates + lead)
