"""Binomial counts near their mean, kept in logs and accurate for any number of items."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ..arrays import Floats

REACH = 7.0
"""Standard deviations of a count that are kept: what lies beyond has a chance of about 1e-11."""
_NEARLY_ALL = 1 - 2**-53  # keeps the logs of rates 0 and 1 finite


@dataclass(frozen=True)
class Binomial:
    """The successes among `items` at one rate, over a run of counts from `first`."""

    items: int
    rate: float
    first: int
    logs: Floats
    """The log of each count's chance."""

    @classmethod
    def between(cls, items: int, rate: float, first: int, last: int) -> Self:
        """The run must hold all the likely counts."""
        first, last = max(first, 0), min(last, items)
        below = np.arange(first, last, dtype=float)
        # Sums of ratios keep the digits that differences of log-gammas lose.
        logs = np.append(0, np.cumsum(np.log((items - below) / (below + 1) * (rate / (1 - rate)))))
        logs -= logs.max()
        return cls(items, rate, first, logs - math.log(np.exp(logs).sum()))

    @classmethod
    def within(cls, items: int, rate: float, reach: float = REACH) -> Self:
        """Every count that is as likely as a Gaussian's at `reach` standard deviations."""
        margin = reach * math.sqrt(items * rate * (1 - rate)) + reach**2 / 3  # Bernstein's inequality
        wide = cls.between(items, rate, math.floor(items * rate - margin), math.ceil(items * rate + margin))
        kept = np.flatnonzero(wide.logs >= wide.logs.max() - reach**2 / 2)
        return cls(items, rate, wide.first + int(kept[0]), wide.logs[kept[0] : kept[-1] + 1])

    @property
    def last(self) -> int:
        return self.first + len(self.logs) - 1

    @cached_property
    def counts(self) -> Floats:
        return np.arange(self.first, self.last + 1, dtype=float)

    @cached_property
    def chances(self) -> Floats:
        return np.exp(self.logs)

    def log_ratios(self, shifts: Floats) -> Floats:
        """[count, i] the log of how much likelier each count is at a rate higher by shifts[i]."""
        success = np.log1p(np.clip(shifts / self.rate, -_NEARLY_ALL, 1 / self.rate - 1))
        failure = np.log1p(np.clip(-shifts / (1 - self.rate), -_NEARLY_ALL, self.rate / (1 - self.rate)))
        return np.column_stack([self.counts, self.items - self.counts]) @ np.array([success, failure])
