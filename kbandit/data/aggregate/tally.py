"""Running figures for one arm, in bounded memory."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

import numpy as np

from ...arrays import Floats
from ...moments import Moments
from .grouping import FIGURES, Bins

_MOST_KEPT_VALUES, _VALUES_AFTER_MERGING = 20_000, 2_000  # a thousand arms then take at most 320 MB
_COST_OF_A_PART = 20  # in values, so that many small parts are merged too
_MOST_PARTS = 100
_MOST_STACKED = 10**6  # bins that are added up side by side
_NOTHING = Moments.of(0, 0, 0)


class End(NamedTuple):
    """An arm's first or last row. The mean is that of the row's bin, so exact if the row stands out."""

    row: int
    items: float
    mean: float


@dataclass(slots=True)
class _Settled:
    """What is kept of bins in place of themselves."""

    within: float = 0.0
    first: End | None = None
    last: End | None = None
    parts: list[Moments] = field(default_factory=list)
    kept: list[tuple[Floats, Floats]] = field(default_factory=list)
    kept_count: int = 0

    @classmethod
    def of(cls, bins: Bins) -> "_Settled":
        moments = bins.moments
        found = cls(float(bins.within.sum()), parts=[moments.sum()])
        if len(filled := np.flatnonzero(bins.items)):
            head, tail = filled[bins.first_row[filled].argmin()], filled[bins.last_row[filled].argmax()]
            found.first = End(int(bins.first_row[head]), bins.items[head], bins.mean[head])
            found.last = End(int(bins.last_row[tail]), bins.items[tail], bins.mean[tail])
            found._keep(bins.mean[filled], moments.count[filled])
        return found

    def merge(self, other: "_Settled") -> None:
        self.parts += other.parts
        if len(self.parts) > _MOST_PARTS:
            self.parts = [self.moments]
        self.within += other.within
        if other.first and other.last:
            self.first = min(self.first or other.first, other.first)
            self.last = max(self.last or other.last, other.last)
        for values, counts in other.kept:
            self._keep(values, counts)

    def _keep(self, values: Floats, counts: Floats) -> None:
        self.kept.append((values, counts))
        self.kept_count += len(values) + _COST_OF_A_PART
        if self.kept_count > _MOST_KEPT_VALUES:
            self.kept = [merged(self.kept, _VALUES_AFTER_MERGING)]
            self.kept_count = len(self.kept[0][0])

    @property
    def moments(self) -> Moments:
        """The parts are added up only now, as many take hardly longer than two."""
        if self.parts[1:]:
            self.parts = [Moments.stack(self.parts).sum()]
        return self.parts[0] if self.parts else _NOTHING


@dataclass(eq=False, slots=True)
class Tally:
    """One arm's moments, with what the checks need to know of its rows."""

    name: str
    rows: int = 0
    first_row: int = 0
    """Of those that count, in the file that was added first."""
    _waiting: tuple[Floats, ...] = ()
    """The figures of bins not yet settled. A day of an export has only a few, and NumPy is slow on so few numbers."""
    _settled: _Settled | None = None
    _measures: tuple[list[Moments], ...] = ()

    def add(self, bins: Bins) -> None:
        """A row counts if it has items, or late outcomes."""
        if 0 in bins.items.tolist():
            bins = Bins(bins.figures[:, (bins.items != 0) | (bins.mean != 0)])
        if rows := bins.rows.tolist():
            self.rows += int(sum(rows))
            self.first_row = self.first_row or int(bins.first_row[0])
            self._waiting += (bins.figures.copy(),)  # or it would hold on to all of its piece's bins
            if len(self._waiting) * len(rows) > _MOST_PARTS:
                self._whole()

    @classmethod
    def joined(cls, name: str, tallies: Sequence["Tally"]) -> "Tally":
        """Of all their rows. They stay as they are."""
        settled = _Settled()
        for part in filter(None, [each._settled for each in tallies]):
            settled.merge(part)
        return cls(
            name,
            sum(each.rows for each in tallies),
            next((each.first_row for each in tallies if each.rows), 0),
            tuple(figures for each in tallies for figures in each._waiting),
            settled if settled.parts else None,
            tuple(measures for each in tallies for measures in each._measures),
        )

    def _whole(self) -> _Settled:
        self._settled = self._settled or _Settled()
        if self._waiting:
            self._settled.merge(_Settled.of(Bins(np.concatenate(self._waiting, axis=1))))
            self._waiting = ()
        return self._settled

    def add_measures(self, measures: list[Moments]) -> None:
        """Take in the metrics of further rows."""
        if measures:
            self._measures += (measures,)
        if len(self._measures) > _MOST_PARTS:
            self._measures = (self.measures,)

    @property
    def measures(self) -> list[Moments]:
        """Each metric's columns, the deciding one's first, if any column is read beside the outcome."""
        if self._measures[1:]:
            self._measures = ([Moments.stack(parts).sum() for parts in zip(*self._measures, strict=True)],)
        return self._measures[0] if self._measures else []

    @property
    def moments(self) -> Moments:
        """Of all the rows."""
        return self._whole().moments

    @staticmethod
    def stacked(tallies: Sequence["Tally"]) -> Moments:
        """[tally] their moments. The bins that are waiting are added up for all of them at once."""
        waiting = [() if each._settled else each._waiting for each in tallies]
        sizes = np.array([sum(figures.shape[1] for figures in each) for each in waiting], int)
        if (depth := sizes.max(initial=1)) * len(tallies) > _MOST_STACKED:
            return Moments.stack([each.moments for each in tallies])
        figures = np.concatenate([*chain.from_iterable(waiting), np.zeros((FIGURES, 1))], axis=1)
        steps = np.arange(depth)[:, None]
        found = Bins(figures).moments[np.where(steps < sizes, np.cumsum(sizes) - sizes + steps, -1)].sum()
        for place, tally in enumerate(tallies):
            if tally._settled:
                for all_of_them, own in zip(vars(found).values(), vars(tally.moments).values(), strict=True):
                    all_of_them[place] = own
        return found

    @property
    def within(self) -> float:
        """The part of the sum of squares that lies within rows."""
        return self._whole().within

    @property
    def first(self) -> End | None:
        return self._whole().first

    @property
    def last(self) -> End | None:
        return self._whole().last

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
        return merged(kept, most) if (kept := self._whole().kept) else (np.empty(0), np.empty(0))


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
