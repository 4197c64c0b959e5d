"""Running figures for one arm, in bounded memory."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from ..arrays import Floats

_MOST_KEPT_VALUES, _VALUES_AFTER_MERGING, _VALUES_FOR_REPLAY = 20_000, 2_000, 120


@dataclass
class Tally:
    """Welford's update about the first value, which keeps the variance of values with many equal leading digits."""

    name: str
    items: int = 0
    rows: int = 0
    origin: float = 0.0
    shift: float = 0.0
    between: float = 0.0
    within: float = 0.0
    values: Counter[float] = field(default_factory=Counter)

    def add(self, items: int, mean: float, scatter: float, rows: int) -> None:
        """`rows` alike, each of `items` items."""
        if not self.items:
            self.origin = mean
        items *= rows
        self.items += items
        self.rows += rows
        step = mean - self.origin - self.shift
        self.shift += step * items / self.items
        self.between += step * step * items * (self.items - items) / self.items
        self.within += scatter * rows

    def keep(self, value: float, repeats: int) -> None:
        self.values[value] += repeats
        if len(self.values) > _MOST_KEPT_VALUES:
            self.values = Counter(
                dict(zip(*(part.tolist() for part in _merged(self.values, _VALUES_AFTER_MERGING)), strict=True))
            )

    @property
    def mean(self) -> float | None:
        return self.origin + self.shift if self.items else None

    @property
    def variance(self) -> float | None:
        return (self.between + self.within) / (self.items - 1) if self.items > 1 else None

    def outcomes(self) -> tuple[Floats, Floats] | None:
        """The values that occur, and their chances."""
        if not self.values:
            return None
        values, counts = _merged(self.values, _VALUES_FOR_REPLAY)
        return values, counts / counts.sum()


def _merged(counted: Counter[float], most: int) -> tuple[Floats, Floats]:
    """Neighbours merge into their mean. Bins are cut by both rank and value, to keep the bulk and the tails."""
    values, counts = np.array(sorted(counted.items()), float).T
    if len(values) <= most:
        return values, counts
    place = (np.cumsum(counts) / counts.sum() + (values - values[0]) / (values[-1] - values[0])) / 2
    bins = np.unique(np.floor(place * (most - 1)), return_inverse=True)[1]
    weights = np.bincount(bins, counts).astype(float)
    return values[0] + np.bincount(bins, counts * (values - values[0])) / weights, weights


def dispersion(tallies: list[Tally]) -> float | None:
    """Pearson's χ² between each arm's rows, over its degrees of freedom. None if there are too few rows to tell."""
    varied = [tally for tally in tallies if tally.between + tally.within > 0]
    freedom = sum(tally.rows - 1 for tally in varied)
    chi_square = sum(tally.between * tally.items / (tally.between + tally.within) for tally in varied)
    return chi_square / freedom if freedom >= 10 else None
