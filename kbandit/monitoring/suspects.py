"""Each period against the others: its split, each arm's level against another arm's, and its traffic.

A period is suspect only if it lies far beyond the periods' own scatter. A sale, which moves all arms, is not.
"""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ..arrays import Counts, Floats
from ..observations import Observations
from ..study.model import Study

MANY_EVENTS = 20
"""If so many are expected, none at all is no chance."""
_FAR = 4.0  # standard deviations of the other periods, before allowing for how few they are
FEWEST_PERIODS = 3
"""With fewer, none can be told to be the odd one."""
_WEEK = 7
_MANY_ITEMS = 100  # expected of an arm: with fewer, a period tells little of its usual share
_MATERIAL_SPLIT = 0.03  # of an arm's items
_RAMPED = 0.8  # of a challenger's usual items: under this at the start, it was being ramped up
_HIGH, _LOW = 1.8, 0.4  # of the usual traffic
_SALE = 3.0  # standard errors by which the level must rise for high traffic to be a sale

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Suspect:
    """What is odd about one period."""

    time: int
    kind: Literal["split", "level", "silence", "traffic"]
    arm: int | None = None
    is_low: bool = True


@dataclass(frozen=True)
class Differences:
    """One arm's mean less another's, in each period that both had."""

    periods: Counts
    """Their places among all the periods."""
    values: Floats
    errors: Floats
    levels: Floats
    """Of both arms together."""


class Periods:
    """The periods that a look sees, with only the arms that are still in. `advised` is each period's split."""

    def __init__(self, study: Study, log: Observations, advised: Floats, is_live: Mask, is_late: bool) -> None:
        self._study, self._is_late, self._log, self.times = study, is_late, log, log.times
        self.items, self._advised = log.given * is_live, advised * is_live
        self._counts, self._totals = log.outcomes.count * is_live, log.outcomes.total * is_live
        self.arms = np.flatnonzero(is_live)
        self._variance, self._is_variance_known = self._item_variance(is_live)

    def _item_variance(self, is_live: Mask) -> tuple[float, bool]:
        """An amount's, from within the periods where they give it."""
        outcomes, study = self._log.outcomes, self._study
        if self._is_late:
            outcomes = outcomes.sum()
        has = ~np.isnan(outcomes.squares) & (outcomes.count > 1) & is_live
        if study.experiment.is_binary or not (has.any() and outcomes.squares[has].sum() > 0):
            return study.largest_variance, study.experiment.is_binary
        return float(outcomes.squares[has].sum() / (outcomes.count[has] - 1).sum()), True

    def suspects(self, forecast: Floats | None) -> list[Suspect]:
        """In order of time, at most one for a period. Traffic is checked only against a `forecast`."""
        found = [*([] if forecast is None else self._odd_traffic(forecast)), *self._odd_levels()]
        found += [*self._silences(), *self._odd_splits()]
        return sorted({each.time: each for each in found}.values(), key=lambda each: each.time)

    @property
    def ramp(self) -> int:
        """How many periods at the start gave the challengers far fewer items than they later had."""
        others = self.items[:, self.arms[1:]].sum(axis=1)
        shares = others / np.maximum(self.items.sum(axis=1), 1)
        advised = self._advised[:, self.arms[1:]].sum(axis=1) / np.maximum(self._advised.sum(axis=1), 1e-300)
        is_ramped = shares < _RAMPED * advised
        if (later := others[~is_ramped]).size:
            return int(np.argmin(is_ramped & (others < _RAMPED * _median(later))))
        return 0

    def split_scores(self, periods: Mask) -> tuple[Floats, Floats, Floats]:
        """[arm] the items in these periods, those that were advised, and the standard score of their difference."""
        sizes = self.items[periods].sum(axis=1, keepdims=True)
        shares = self._advised[periods] / np.maximum(self._advised[periods].sum(axis=1, keepdims=True), 1e-300)
        items, expected = self.items[periods].sum(axis=0).astype(float), (sizes * shares).sum(axis=0)
        excess = np.maximum(np.abs(items - expected) - periods.sum(), 0)  # rounding to whole items is no mismatch
        return items, expected, excess / np.sqrt(np.maximum((sizes * shares * (1 - shares)).sum(axis=0), 1))

    def _odd_splits(self) -> list[Suspect]:
        sizes = self.items.sum(axis=1)
        periods = np.flatnonzero(
            (sizes > 0) & ((self._advised > 0).sum(axis=1) > 1) & (np.arange(len(sizes)) >= self.ramp)
        )
        if len(periods) < FEWEST_PERIODS:
            return []
        items, sizes = self.items[periods], sizes[periods, None]
        shares = self._advised[periods] / self._advised[periods].sum(axis=1, keepdims=True)
        # A split that is off by as much in every period makes none of them odd.
        shares = shares * np.nan_to_num(
            _median(items / np.where(shares * sizes >= _MANY_ITEMS, shares * sizes, np.nan)), nan=1
        )
        expected = sizes * shares / np.maximum(shares.sum(axis=1, keepdims=True), 1e-300)
        excess = np.sign(items - expected) * np.maximum(np.abs(items - expected) - 1, 0)
        scores = excess / np.sqrt(np.maximum(expected * (1 - expected / sizes), 1))
        is_odd = np.column_stack([_outliers(each, is_scaled=True) for each in scores.T]) & (
            np.abs(excess) > _MATERIAL_SPLIT * expected
        )
        found = []
        for place in np.flatnonzero(is_odd.any(axis=1)):
            arm = int(np.where(is_odd[place], np.abs(items[place] - _median(items)), -1).argmax())
            found.append(Suspect(int(self.times[periods[place]]), "split", arm, bool(excess[place, arm] < 0)))
        return found

    def differences(self, arm: int, so_far: bool = False) -> Differences:
        """Against the first arm that is still in. Late outcomes can be set against the items `so_far` instead."""
        pair = [self.arms[0], arm]
        counts, totals = self._counts[:, pair], self._totals[:, pair]
        mean, variance = totals.sum() / max(counts.sum(), 1), self._variance
        if so_far and mean > 0:  # a day's outcomes stand for as many items as would usually give them
            reached = np.cumsum(counts, axis=0)
            counts = (
                reached / np.maximum(reached.sum(axis=1, keepdims=True), 1) * totals.sum(axis=1, keepdims=True) / mean
            )
            variance += mean**2
        periods = np.flatnonzero((counts > 0).all(axis=1))
        counts, totals = counts[periods], totals[periods]
        levels, variances = totals.sum(axis=1) / counts.sum(axis=1), np.full(counts.shape, variance)
        if self._study.experiment.is_binary:
            rates = (totals.sum(axis=1, keepdims=True) + 1) / (counts.sum(axis=1, keepdims=True) + 2)
            variances = rates * (1 if self._is_late else 1 - rates) + 0 * counts
        elif not self._is_late:  # one very large amount widens its own period's error
            variances = np.fmax(variances, self._log.outcomes.squares[periods][:, pair] / np.maximum(counts - 1, 1))
        errors = np.sqrt(np.maximum((variances / counts).sum(axis=1), 1e-300))
        return Differences(periods, np.diff(totals / counts, axis=1)[:, 0], errors, levels)

    def _odd_levels(self) -> list[Suspect]:
        found = []
        for arm in self.arms[1:].tolist():
            scores = np.full((1 + self._is_late, len(self.times)), np.inf)
            for row, so_far in enumerate((False, True)[: len(scores)]):
                differences = self.differences(arm, so_far)
                scores[row, differences.periods] = _deviations(differences)
            periods = np.flatnonzero(np.isfinite(scores).any(axis=0))
            least = np.take_along_axis(scores, np.abs(scores).argmin(axis=0)[None], 0)[0, periods]
            if len(periods) >= FEWEST_PERIODS:
                found += [self._blamed(period, arm) for period in periods[_outliers(least, self._is_variance_known)]]
        return found

    def _blamed(self, period: int, arm: int) -> Suspect:
        """Of the two arms, the one that strays more from its own usual level."""
        pair = [int(self.arms[0]), arm]
        means = self._totals[:, pair] / np.maximum(self._counts[:, pair], 1)
        strays = means[period] - _median(means[self._counts[:, pair].all(axis=1) | (np.arange(len(means)) == period)])
        side = int(np.abs(strays).argmax())
        return Suspect(int(self.times[period]), "level", pair[side], bool(strays[side] < 0))

    def _silences(self) -> list[Suspect]:
        counts, totals = self._counts.sum(axis=1), self._totals.sum(axis=1)
        mean = totals.sum() / max(counts[totals != 0].sum(), 1)
        events = counts * (mean if self._study.experiment.is_binary else mean**2 / self._variance)
        is_silent = ~self._totals.any(axis=1) & (events >= MANY_EVENTS)
        # Late outcomes may take days to begin.
        return [
            Suspect(time, "silence")
            for time in self.times[is_silent & (np.cumsum(totals != 0) >= self._is_late)].tolist()
        ]

    def _odd_traffic(self, forecast: Floats) -> list[Suspect]:
        """A day that is unlike the usual one, both days beside it, and the same weekday in other weeks."""
        periods = np.flatnonzero((forecast > 0) & self._log.given.any(axis=1))
        if len(periods) < 2 * FEWEST_PERIODS:
            return []
        times, sizes = self.times[periods], self._log.given[periods].sum(axis=1)
        paces, levels = sizes / forecast[periods], self._log.outcomes.total[periods].sum(axis=1) / sizes
        usual, by_day = _median(paces), np.full(times[-1] + 2 * _WEEK + 1, np.nan)
        by_day[times + _WEEK] = paces
        others = np.array(
            [*(by_day[times + _WEEK + step] for step in (-_WEEK, -1, 1, _WEEK)), np.roll(paces, 1), usual + 0 * paces]
        )
        is_sale = levels > _median(levels) + _SALE * np.sqrt(self._variance / sizes)
        # The row after a gap may hold all of its days.
        is_high = (paces / np.diff(times, prepend=-1) > _HIGH * np.fmax.reduce(others)) & ~is_sale
        is_low = paces < _LOW * np.fmin.reduce(others)
        is_odd = (is_high | is_low) & (np.abs(1 - usual / paces) * np.sqrt(sizes) > 2 * _FAR)
        return [Suspect(int(times[at]), "traffic", is_low=bool(is_low[at])) for at in np.flatnonzero(is_odd) if at]


def _median(values: NDArray[Any]) -> Floats:
    """Down the first axis, leaving out NaN. It is several times as quick as NumPy's on so few values."""
    ordered, counts = np.sort(values, axis=0), np.maximum((~np.isnan(values)).sum(axis=0), 1)
    return np.take_along_axis(ordered, np.array([(counts - 1) // 2, counts // 2]), 0).mean(axis=0)


def _deviations(differences: Differences) -> Floats:
    """Standard scores about the usual lift. That is an amount or a share of the level, whichever fits better."""
    values, levels = differences.values, differences.levels
    if not len(values):
        return values
    fixed = values - _median(values)
    if not (levels > 0).all():
        return fixed / differences.errors
    relative = values - levels * _median(values / levels)
    return np.where(np.abs(fixed) < np.abs(relative), fixed, relative) / differences.errors


def _outliers(scores: Floats, is_scaled: bool) -> Mask:
    """A forward search: from the nearer half, each next score joins while it is within reach of their scatter.

    If the scores are `is_scaled` by a known error, that is evidence on the scatter too, and its floor.
    """
    order = np.argsort(np.abs(scores))
    sizes, prior = np.abs(scores[order]), 4 * is_scaled
    freedom = prior + np.arange(1, len(sizes))
    spreads = np.sqrt(np.maximum((prior + np.cumsum(sizes**2)[:-1]) / freedom, 1))
    is_far = sizes[1:] > _FAR * spreads * (1 + (1.5 if is_scaled else 12) / freedom)
    is_far[: len(sizes) // 2] = False
    found = np.zeros(len(scores), bool)
    found[order[1:]] = np.logical_or.accumulate(is_far)
    return found
