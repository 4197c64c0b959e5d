"""Whole numbers of items: batch sizes within what the analyst can do, and a batch's split."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats

_FINE = 12  # steps in a batch: beyond this, a step more or less changes the loss by under 0.1%


@dataclass(frozen=True)
class Sizing:
    """Every batch is at least `smallest`, and all but the last are multiples of `unit`."""

    items: int
    smallest: int = 1
    unit: int = 1
    rollout: int = 0
    """The last of the items, which come after the last look."""

    @property
    def own(self) -> float:
        """The experiment's share of the items."""
        return 1 - self.rollout / self.items

    @property
    def least(self) -> int:
        return -(-self.smallest // self.unit) * self.unit

    @property
    def first(self) -> int:
        """The earliest that the first batch can end."""
        return self.least

    @property
    def last(self) -> int:
        """The latest that the last batch can start."""
        return self.items - max(self.smallest, self.rollout)

    @property
    def most_batches(self) -> int:
        return self.last // self.least + 1

    def sizes(self, times: Floats) -> tuple[int, ...]:
        """The allowed sizes whose running totals are nearest to `times`, the ends of all batches but the last."""
        return tuple(end - start for start, end in pairwise([0, *self.nearest_ends(times).tolist(), self.items]))

    def nearest_ends(self, times: Floats) -> NDArray[np.int64]:
        """The items that are out after each of those batches. Rows of times give rows."""
        floors = self.least * np.arange(1, times.shape[-1] + 1)
        slack = (self.last - self.least * times.shape[-1]) // self.unit * self.unit
        extra = np.minimum(np.maximum(np.rint(times * self.items / self.unit) * self.unit - floors, 0), slack)
        return floors + np.maximum.accumulate(extra, axis=-1).astype(np.int64)

    def neighbours(self, sizes: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
        """The allowed sizes a step away, wherever a step is coarse enough for the nearest not to be the best."""
        for end in range(len(sizes) - 1):
            for move in (-self.unit, self.unit) if min(sizes[end : end + 2]) < _FINE * self.unit else ():
                moved = (*sizes[:end], sizes[end] + move, sizes[end + 1] - move, *sizes[end + 2 :])
                if min(moved) >= self.smallest and moved[-1] >= self.rollout:
                    yield moved


@dataclass(frozen=True)
class DatedSizing(Sizing):
    """Batches can end only on certain dates, after these numbers of items."""

    ends: tuple[int, ...] = ()

    @property
    def least(self) -> int:
        """The usual step from one date to the next."""
        return max((self.ends[-1] - self.ends[0]) // len(self.ends), 1)

    @property
    def first(self) -> int:
        return self.ends[0]

    @property
    def last(self) -> int:
        return self.ends[-1]

    @property
    def most_batches(self) -> int:
        return len(self.ends) + 1

    def nearest_ends(self, times: Floats) -> NDArray[np.int64]:
        ends, order = np.array(self.ends), np.arange(times.shape[-1])
        nearest = (ends[:-1] / 2 + ends[1:] / 2).searchsorted(times * self.items)
        return ends[order + np.maximum.accumulate(np.clip(nearest - order, 0, len(ends) - len(order)), axis=-1)]

    def neighbours(self, sizes: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
        """One date moves, pushing any that are in its way; or it takes all the later ones along."""
        places, order = np.searchsorted(self.ends, np.cumsum(sizes[:-1])), np.arange(len(sizes) - 1)
        gaps = np.diff(places, prepend=-1, append=places[-1:] + _FINE)
        ends = np.flatnonzero(np.minimum(gaps[:-1], gaps[1:]) < _FINE)[:, None]
        packed, is_after = places[ends] + order - ends, order >= ends
        later = np.where(is_after, np.maximum(places, packed + 1), places)
        earlier = np.where(order <= ends, np.minimum(places, packed - 1), places)
        found = np.stack([later, earlier, places + is_after, places - is_after], axis=1).reshape(
            4 * len(ends), len(order)
        )
        allowed = found[np.diff(found, prepend=-1, append=len(self.ends)).min(axis=1) > 0]
        return iter(
            dict.fromkeys(map(tuple, np.diff(np.array(self.ends)[allowed], prepend=0, append=self.items).tolist()))
        )


def most_moves(sizes: tuple[int, ...]) -> int:
    """Of the `neighbours` that a search tries. With many batches a try costs most, and a step matters least."""
    return min(60, 12_000 // len(sizes) ** 2 + 1)


def growing_times(first: float, last: float, bend: float, count: int) -> Floats:
    """`count` times from `first` to `last`: geometric if `bend` is 1, and leaping further at the start above that."""
    last = max(first, last) if count > 1 else first
    return last * (first / last) ** ((1 - np.arange(count) / max(count - 1, 1)) ** bend)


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
