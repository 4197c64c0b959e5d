"""What a rule knows in the middle of an experiment, for many runs at once."""

from typing import Literal

import numpy as np

from ..arrays import Floats

Learning = Literal["nothing", "batches", "items", "opening"]
"""Where a rule gets its variances: it is told them, or uses batch totals, all items, or each arm's first batch."""


class Ledger:
    """Arrays are [run, arm], and counts are shares of all the items.

    They are stored by arm, as NumPy is slow along a short last axis.
    """

    def __init__(
        self, runs: int, items: int, spreads: Floats, learning: Learning = "nothing", floor: float = 0
    ) -> None:
        shape = (runs, len(spreads))
        self.items, self.learning, self.floor = items, learning, floor
        self.given, self.seen, self.mean, self.scatter, self.freedom = (np.zeros(shape, order="F") for _ in range(5))
        self.spread, self.active = self.mean + spreads, self.mean + 1
        self.key = 0
        """Of the coins at the latest decision."""
        self.known_mean = np.zeros(runs)
        """What the rule takes a known arm's mean to be."""

    def receive(self, share: Floats, mean: Floats, within: Floats | float) -> None:
        """Outcomes of `share` of the items, with their mean and their sum of squares about it."""
        before, self.seen = self.seen, self.seen + share
        weight = np.divide(share, self.seen, out=np.zeros_like(self.seen), where=share > 0)
        step = mean - self.mean
        self.mean = self.mean + weight * step
        if self.learning == "opening":
            count = np.rint(share * self.items)
            estimate = np.maximum(within / np.maximum(count - 1, 1), self.floor * self.spread**2)
            self.spread = np.where((before == 0) & (count > 1) & (self.spread > 0), np.sqrt(estimate), self.spread)
        elif self.learning != "nothing":
            from_items = self.learning == "items"
            self.scatter = self.scatter + before * weight * step**2 + from_items * within  # paper A, (12)
            self.freedom = self.freedom + ((before > 0) + from_items * (share * self.items - 1)) * (share > 0)

    @property
    def estimate(self) -> Floats:
        """Of each arm's variance."""
        return np.divide(self.scatter, self.freedom, out=self.spread**2, where=self.freedom > 0)

    def for_kernel(self) -> Floats:
        state = np.array([self.mean, self.seen, self.given, self.spread, self.active], order="C")
        if self.spread[0, 0] == 0:
            state[0, :, 0], state[1, :, 0] = self.known_mean, 1
        return state
