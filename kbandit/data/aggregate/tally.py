"""Running figures for one arm, in bounded memory."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...arrays import Floats
from ...moments import Moments
from .grouping import Bins

_MOST_KEPT_VALUES, _VALUES_AFTER_MERGING = 20_000, 2_000  # a thousand arms then take at most 320 MB
_COST_OF_A_PART = 20  # in values, so that many small parts are merged too
_MOST_PARTS = 100
_NOTHING = Moments.of(0, 0, 0)


class End(NamedTuple):
    """An arm's first or last row. The mean is that of the row's bin, so exact if the row stands out."""

    row: int
    items: float
    mean: float


@dataclass(eq=False)
class Tally:
    """One arm's moments, with what the checks need to know of its rows."""

    name: str
    rows: int = 0
    within: float = 0.0
    """The part of the sum of squares that lies within rows."""
    first: End | None = None
    last: End | None = None
    _measures: list[list[Moments]] = field(default_factory=list)
    _parts: list[Moments] = field(default_factory=list)
    _kept: list[tuple[Floats, Floats]] = field(default_factory=list)
    _kept_count: int = 0

    def add(self, bins: Bins) -> None:
        """A row counts if it has items, or late outcomes."""
        if len(bins.rows) == 1 and (items := bins.items[0]):  # as most days of an export are, and far quicker
            moments, mean = bins.moments, bins.mean[0]
            ends = End(int(bins.first_row[0]), items, mean), End(int(bins.last_row[0]), items, mean)
            part = Tally(self.name, int(bins.rows[0]), float(bins.within[0]), *ends, _parts=[moments[0]])
            part._keep(bins.mean, moments.count)
            self.merge(part)
            return
        if not (is_used := (bins.items != 0) | (bins.mean != 0)).any():
            return
        moments = bins.moments
        part = Tally(self.name, int(bins.rows[is_used].sum()), float(bins.within[is_used].sum()))
        part._parts = [moments[is_used].sum()]
        if len(filled := np.flatnonzero(bins.items)):
            head, tail = filled[0], filled[bins.last_row[filled].argmax()]
            part.first = End(int(bins.first_row[head]), bins.items[head], bins.mean[head])
            part.last = End(int(bins.last_row[tail]), bins.items[tail], bins.mean[tail])
            part._keep(bins.mean[filled], moments.count[filled])
        self.merge(part)

    def merge(self, other: "Tally") -> None:
        """Take in another tally's rows."""
        self.add_measures(other.measures)
        if not other.rows:
            return
        self._parts.append(other.moments)
        if len(self._parts) > _MOST_PARTS:
            self._parts = [self.moments]
        self.within += other.within
        self.rows += other.rows
        self.first = min(filter(None, (self.first, other.first)), default=None)
        self.last = max(filter(None, (self.last, other.last)), default=None)
        for values, counts in other._kept:
            self._keep(values, counts)

    def add_measures(self, measures: list[Moments]) -> None:
        """Take in the metrics of further rows."""
        if measures:
            self._measures.append(measures)
        if len(self._measures) > _MOST_PARTS:
            self._measures = [self.measures]

    @property
    def measures(self) -> list[Moments]:
        """Each metric's columns, the deciding one's first, if any column is read beside the outcome."""
        if self._measures[1:]:
            self._measures = [[Moments.stack(parts).sum() for parts in zip(*self._measures, strict=True)]]
        return self._measures[0] if self._measures else []

    def _keep(self, values: Floats, counts: Floats) -> None:
        self._kept.append((values, counts))
        self._kept_count += len(values) + _COST_OF_A_PART
        if self._kept_count > _MOST_KEPT_VALUES:
            self._kept = [merged(self._kept, _VALUES_AFTER_MERGING)]
            self._kept_count = len(self._kept[0][0])

    @property
    def moments(self) -> Moments:
        """Of all the rows. The parts are added up only now, as many take hardly longer than two."""
        if self._parts[1:]:
            self._parts = [Moments.stack(self._parts).sum()]
        return self._parts[0] if self._parts else _NOTHING

    @property
    def items(self) -> int:
        return int(self.moments.count)

    @property
    def between(self) -> float:
        """The part of the sum of squares that lies between rows."""
        return max(float(self.moments.squares) - self.within, 0)

    @property
    def mean(self) -> float | None:
        """None without items."""
        return float(self.moments.mean) if self.items else None

    @property
    def total(self) -> float:
        """Of the items' outcomes."""
        return float(self.moments.total)

    @property
    def variance(self) -> float | None:
        """With the divisor n - 1; None with fewer than two items."""
        return (self.between + self.within) / (self.items - 1) if self.items > 1 else None

    def values(self, most: int = _VALUES_AFTER_MERGING) -> tuple[Floats, Floats]:
        """The rows' means in order, pooled into at most `most`, and the items that have each."""
        return merged(self._kept, most) if self._kept else (np.empty(0), np.empty(0))


def merged(parts: list[tuple[Floats, Floats]], most: int) -> tuple[Floats, Floats]:
    """Neighbours merge into their mean. Bins are cut by both rank and value, to keep the bulk and the tails."""
    values, places = np.unique(np.concatenate([values for values, _ in parts]), return_inverse=True)
    counts = np.bincount(places, np.concatenate([counts for _, counts in parts])).astype(float)
    if len(values) <= most:
        return values, counts
    # The zeros of those who bought nothing take one bin, and must not use up the ranks of the others.
    ranks = np.cumsum(np.where(values == 0, np.minimum(counts, counts[values != 0].sum() / most), counts))
    place = (ranks / ranks[-1] + (values - values[0]) / (values[-1] - values[0])) / 2
    bins = np.unique(np.floor(place * (most - 1)), return_inverse=True)[1]
    weights = np.bincount(bins, counts).astype(float)
    return values[0] + np.bincount(bins, counts * (values - values[0])) / weights, weights


def dispersion(tallies: list[Tally]) -> float | None:
    """Pearson's χ² between each arm's rows, over its degrees of freedom. None if there are too few rows to tell."""
    varied = [tally for tally in tallies if tally.between + tally.within > 0]
    freedom = sum(tally.rows - 1 for tally in varied)
    chi_square = sum(tally.between * tally.items / (tally.between + tally.within) for tally in varied)
    return chi_square / freedom if freedom >= 10 else None
