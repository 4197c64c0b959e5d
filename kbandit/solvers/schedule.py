"""Whole numbers of items: batch sizes within what the analyst can do, and a batch's split."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats


@dataclass(frozen=True)
class Sizing:
    """Every batch is at least `smallest`, and all but the last are multiples of `unit`."""

    items: int
    smallest: int = 1
    unit: int = 1

    @property
    def least(self) -> int:
        return -(-self.smallest // self.unit) * self.unit

    @property
    def most_batches(self) -> int:
        return (self.items - self.smallest) // self.least + 1

    def sizes(self, times: Floats) -> tuple[int, ...]:
        """The allowed sizes whose running totals are nearest to `times`, the ends of all batches but the last."""
        floors = self.least * np.arange(1, len(times) + 1)
        slack = (self.items - self.smallest - self.least * len(times)) // self.unit * self.unit
        extra = np.maximum.accumulate(np.clip(np.rint(times * self.items / self.unit) * self.unit - floors, 0, slack))
        return tuple(np.diff([0, *(floors + extra.astype(np.int64)), self.items]).tolist())


def growing_times(first: float, last: float, bend: float, count: int) -> Floats:
    """`count` times from `first` to `last`: geometric if `bend` is 1, and leaping further at the start above that."""
    last = max(first, last) if count > 1 else first
    return last * (first / last) ** (np.linspace(1, 0, count) ** bend)


GROWTH_BOUNDS = np.array([1e-12, 1e-6, 0.3]), np.array([1e3, 1e5, 8])
"""Of the settings by which a search shapes `growing_times`: the odds of its first and last time, and its bend."""


def as_share(odds: float) -> float:
    """Searches move odds, which are free to be any positive number."""
    return odds / (1 + odds)


def whole_items(shares: Floats, items: NDArray[np.int64] | int, offsets: Floats | float) -> NDArray[np.int64]:
    """Whole numbers that sum to `items`, each within one of its share. Uniform offsets in [0, 1) favour no arm."""
    reached = np.cumsum(shares, axis=-1)
    ends = np.minimum(np.floor(reached / np.maximum(reached[..., -1:], 1e-300) * items + offsets), items).astype(
        np.int64
    )
    ends[..., 1:] -= ends[..., :-1].copy()
    return ends
