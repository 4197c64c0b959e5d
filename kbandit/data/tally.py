"""Running figures for one arm, in bounded memory."""

from dataclasses import dataclass, field

import numpy as np

from ..arrays import Floats

_MOST_KEPT_VALUES, _VALUES_AFTER_MERGING, _VALUES_FOR_REPLAY = 20_000, 2_000, 120
_COST_OF_A_PART = 20  # in values, so that many small parts are merged too


@dataclass
class Tally:
    """Sums are about the first value, which keeps the variance of values with many equal leading digits."""

    name: str
    items: int = 0
    rows: int = 0
    origin: float = 0.0
    shift: float = 0.0
    between: float = 0.0
    within: float = 0.0
    _kept: list[tuple[Floats, Floats]] = field(default_factory=list)
    _kept_count: int = 0

    def add(self, items: Floats, means: Floats, scatters: Floats) -> None:
        """Rows, each with some items, their mean, and their sum of squares about it."""
        if not self.items:
            self.origin = float(means[0])
        count, offsets = int(items.sum()), means - self.origin
        shift = float((items * offsets).sum()) / count
        step, share = shift - self.shift, count / (self.items + count)
        self.between += float((items * (offsets - shift) ** 2).sum()) + step * step * self.items * share
        self.within += float(scatters.sum())
        self.shift += step * share
        self.items += count
        self.rows += len(items)

    def keep(self, values: Floats, counts: Floats) -> None:
        """For replay."""
        self._kept.append((values, counts))
        self._kept_count += len(values) + _COST_OF_A_PART
        if self._kept_count > _MOST_KEPT_VALUES:
            self._kept = [_merged(self._kept, _VALUES_AFTER_MERGING)]
            self._kept_count = len(self._kept[0][0])

    @property
    def mean(self) -> float | None:
        return self.origin + self.shift if self.items else None

    @property
    def variance(self) -> float | None:
        return (self.between + self.within) / (self.items - 1) if self.items > 1 else None

    def outcomes(self) -> tuple[Floats, Floats] | None:
        """The values that occur, and their chances."""
        if not self._kept:
            return None
        values, counts = _merged(self._kept, _VALUES_FOR_REPLAY)
        return values, counts / counts.sum()


def _merged(parts: list[tuple[Floats, Floats]], most: int) -> tuple[Floats, Floats]:
    """Neighbours merge into their mean. Bins are cut by both rank and value, to keep the bulk and the tails."""
    values, places = np.unique(np.concatenate([values for values, _ in parts]), return_inverse=True)
    counts = np.bincount(places, np.concatenate([counts for _, counts in parts])).astype(float)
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
