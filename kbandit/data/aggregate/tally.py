"""Running figures for one arm, in bounded memory."""

from collections.abc import Iterable, Sequence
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

_Figures = Floats | tuple[float]


class End(NamedTuple):
    """An arm's first or last row. The mean is that of the row's bin, so exact if the row stands out."""

    row: int
    items: float
    mean: float


@dataclass(eq=False, slots=True)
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
    _plain: list[tuple[float, float, float]] = field(default_factory=list)
    """Further parts, as `Moments.of` takes them. Most days of an export are one, and arrays of one are slow."""
    _kept: list[tuple[_Figures, _Figures]] = field(default_factory=list)
    _kept_count: int = 0

    def add(self, bins: Bins) -> None:
        """A row counts if it has items, or late outcomes."""
        if bins.figures.shape[1] == 1:  # as on most days of an export, and NumPy is slow on so few numbers
            rows, first, last, items, mean, between, within, _ = bins.figures[:, 0].tolist()
            if items:
                self._plain.append((rows * items, mean, between + within))
                self._count(int(rows), within, End(int(first), items, mean), End(int(last), items, mean))
                self._keep((mean,), (rows * items,))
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
        if other._measures:
            self.add_measures(other.measures)
        if not other.rows:
            return
        self._parts += other._parts
        self._plain += other._plain
        self._count(other.rows, other.within, other.first, other.last)
        for values, counts in other._kept:
            self._keep(values, counts)

    def _count(self, rows: int, within: float, first: End | None, last: End | None) -> None:
        """Of the parts that were just added."""
        if len(self._parts) + len(self._plain) > _MOST_PARTS:
            self._parts, self._plain = [self.moments], []
        self.within += within
        self.rows += rows
        if first and (not self.first or first < self.first):
            self.first = first
        if last and (not self.last or last > self.last):
            self.last = last

    @classmethod
    def joined(cls, name: str, tallies: Iterable["Tally"]) -> "Tally":
        """Of all their rows. They stay as they are."""
        found = cls(name)
        for tally in tallies:
            found.merge(tally)
        return found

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

    def _keep(self, values: _Figures, counts: _Figures) -> None:
        self._kept.append((values, counts))
        self._kept_count += len(values) + _COST_OF_A_PART
        if self._kept_count > _MOST_KEPT_VALUES:
            self._kept = [merged(self._kept, _VALUES_AFTER_MERGING)]
            self._kept_count = len(self._kept[0][0])

    @property
    def moments(self) -> Moments:
        """Of all the rows. The parts are added up only now, as many take hardly longer than two."""
        if len(self._plain) == 1 and not self._parts:  # it stays plain, for `stacked`
            return Moments.of(*self._plain[0])
        if self._plain:
            self._parts, self._plain = [*self._parts, Moments.of(*np.transpose(self._plain)).sum()], []
        if self._parts[1:]:
            self._parts = [Moments.stack(self._parts).sum()]
        return self._parts[0] if self._parts else _NOTHING

    @staticmethod
    def stacked(tallies: Sequence["Tally"]) -> Moments:
        """[tally] their moments."""
        if any(each._parts or each._plain[1:] for each in tallies):
            return Moments.stack([each.moments for each in tallies])
        return Moments.of(*np.transpose([each._plain[0] if each._plain else (0, 0, 0) for each in tallies]))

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


def merged(parts: Sequence[tuple[_Figures, _Figures]], most: int) -> tuple[Floats, Floats]:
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
