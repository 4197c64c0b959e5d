"""Each period against the others: its split, each arm's level against another arm's, and its traffic.

A period is suspect only if it lies far beyond the periods' own scatter. A sale, which moves all arms, is not.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ..arrays import Counts, Floats, Mask
from ..observations import Observations
from ..study.calendar import WEEK
from ..study.model import Study

MANY_EVENTS = 20
"""If so many are expected, none at all is no chance."""
_FAR = 4.0  # standard deviations of the other periods
# Few periods tell their scatter poorly, so the reach grows by this share over their degrees of freedom. A split should
# scatter by chance alone. Levels often scatter more, and without a variance the periods are all there is to go by.
_SPLIT_DOUBT, _LEVEL_DOUBT, _BLIND_DOUBT = 1.0, 2.25, 12.0
_NEARBY = 21  # periods, over which the scatter is taken to be steady
FEWEST_PERIODS = 3
"""With fewer, none can be told to be the odd one."""
_MANY_ITEMS = 100  # expected of an arm: with fewer, a period tells little of its usual share
_MATERIAL_SPLIT = 0.03  # of an arm's items
_RAMPED = 0.8  # of a challenger's usual items: under this at the start, it was being ramped up
_HIGH, _LOW = 1.8, 0.4  # of the usual traffic
_SALE = 3.0  # standard errors by which the level must rise for high traffic to be a sale
_IN_FULL = 0.75  # of the usual day's outcomes: a day with more has not lost its results, however few its new items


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
        self.variance, self._is_variance_known = self._item_variance(is_live)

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
        silences = [] if self._totals[:, self.arms].all() else [*self._dead_arms(), *self._silences()]
        found = [] if forecast is None else self._odd_traffic(forecast)
        if len(self.times) < FEWEST_PERIODS:
            found += silences
        else:
            found += [*self._odd_levels({each.time for each in silences}), *silences, *self._odd_splits()]
        return sorted({each.time: each for each in found}.values(), key=lambda each: each.time)

    @cached_property
    def ramp(self) -> int:
        """How many periods at the start gave the challengers far fewer items than they later had."""
        others = self.items[:, self.arms[1:]].sum(axis=1)
        shares = others / np.maximum(self.items.sum(axis=1), 1)
        advised = self._advised[:, self.arms[1:]].sum(axis=1) / np.maximum(self._advised.sum(axis=1), 1e-300)
        is_ramped = shares < _RAMPED * advised
        if is_ramped[:1].any() and (later := others[~is_ramped]).size:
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
        if np.abs(scores).max() <= _FAR:  # within any reach
            return []
        is_odd = np.column_stack([_outliers(each, _SPLIT_DOUBT) for each in scores.T]) & (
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
        mean, variance = totals.sum() / max(counts.sum(), 1), self.variance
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

    def _odd_levels(self, silent: set[int]) -> list[Suspect]:
        """The `silent` periods are odd already, and must not set the standard for the others."""
        found, is_heard = [], ~np.isin(self.times, list(silent))
        doubt = _LEVEL_DOUBT if self._is_variance_known else _BLIND_DOUBT
        for arm in self.arms[1:].tolist():
            scores = np.full((1 + self._is_late, len(self.times)), np.inf)
            for row, so_far in enumerate((False, True)[: len(scores)]):
                differences = self.differences(arm, so_far)
                is_kept = is_heard[differences.periods]
                scores[row, differences.periods[is_kept]] = _deviations(differences, is_kept)
            periods = np.flatnonzero(np.isfinite(scores).any(axis=0))
            least = np.take_along_axis(scores, np.abs(scores).argmin(axis=0)[None], 0)[0, periods]
            if len(periods) >= FEWEST_PERIODS:
                least = _evened(least)
                is_odd = _outliers(least, doubt)
                is_odd[~is_odd] = _odd_pair(least[~is_odd], doubt)
                found += [self._blamed(period, arm) for period in periods[is_odd]]
        return found

    def _blamed(self, period: int, arm: int) -> Suspect:
        """Of the two arms, the one that strays more from its own usual level."""
        pair = [int(self.arms[0]), arm]
        means = self._totals[:, pair] / np.maximum(self._counts[:, pair], 1)
        strays = means[period] - _median(means[self._counts[:, pair].all(axis=1) | (np.arange(len(means)) == period)])
        side = int(np.abs(strays).argmax())
        return Suspect(int(self.times[period]), "level", pair[side], bool(strays[side] < 0))

    def _events(self, counts: Floats, mean: float) -> Floats:
        """How many outcomes other than 0 these items should give. For amounts it is a lower bound."""
        if (experiment := self._study.experiment).is_binary:
            return counts * mean
        # Around a baseline of 0, a total of 0 is as usual as any.
        return counts * (mean**2 / self.variance if experiment.baseline else 0.0)

    def _dead_arms(self) -> list[Suspect]:
        """One arm without any outcome, beside others with many. That needs no scatter, so two periods can show it."""
        found = []
        for arm in self.arms.tolist():
            counts, totals = self._counts[:, arm], self._totals[:, arm]
            other_counts, other_totals = self._counts.sum(axis=1) - counts, self._totals.sum(axis=1) - totals
            is_heard = (totals != 0) & (other_totals != 0)
            if not (counts[is_heard].sum() and other_counts[is_heard].sum() and other_totals[is_heard].sum()):
                continue
            usual = other_totals[is_heard].sum() / other_counts[is_heard].sum()
            # Less is expected in a period that was quiet for the others too.
            quiet = np.clip(other_totals / np.maximum(other_counts, 1) / usual, 0, 1)
            events = self._events(counts * quiet, totals[is_heard].sum() / counts[is_heard].sum())
            found += [
                Suspect(time, "level", arm) for time in self.times[(totals == 0) & (events >= MANY_EVENTS)].tolist()
            ]
        return found

    def _silences(self) -> list[Suspect]:
        counts, totals = self._counts.sum(axis=1), self._totals.sum(axis=1)
        events = self._events(counts, totals.sum() / max(counts[totals != 0].sum(), 1))
        is_silent = ~self._totals.any(axis=1) & (events >= MANY_EVENTS)
        # Late outcomes may take days to begin.
        return [
            Suspect(time, "silence")
            for time in self.times[is_silent & (np.cumsum(totals != 0) >= self._is_late)].tolist()
        ]

    def has_outcomes_in_full(self, period: int) -> bool:
        """Whether a day's late outcomes are as many as in the week before. Then only its new items were few."""
        totals = self._log.outcomes.total.sum(axis=1)
        before = totals[max(period - WEEK, 0) : period]
        before = before[before > 0]
        return bool(self._is_late and len(before) and totals[period] > _IN_FULL * _median(before))

    def _odd_traffic(self, forecast: Floats) -> list[Suspect]:
        """A day that is unlike the usual one, both days beside it, and the same weekday in other weeks."""
        periods = np.flatnonzero((forecast > 0) & self._log.given.any(axis=1))
        if len(periods) < 2 * FEWEST_PERIODS:
            return []
        times, sizes = self.times[periods], self._log.given[periods].sum(axis=1)
        paces, levels = sizes / forecast[periods], self._log.outcomes.total[periods].sum(axis=1) / sizes
        usual, by_day = _median(paces), np.full(times[-1] + 2 * WEEK + 1, np.nan)
        by_day[times + WEEK] = paces
        others = np.array(
            [*(by_day[times + WEEK + step] for step in (-WEEK, -1, 1, WEEK)), np.roll(paces, 1), usual + 0 * paces]
        )
        is_sale = levels > _median(levels) + _SALE * np.sqrt(self.variance / sizes)
        if self._is_late:  # many of a sale's outcomes come on the day after
            is_sale[:-1] |= is_sale[1:]
        # The row after a gap may hold all of its days.
        is_high = (paces / np.diff(times, prepend=-1) > _HIGH * np.fmax.reduce(others)) & ~is_sale
        is_low = paces < _LOW * np.fmin.reduce(others)
        is_odd = (is_high | is_low) & (np.abs(1 - usual / paces) * np.sqrt(sizes) > 2 * _FAR)
        return [
            Suspect(int(times[at]), "traffic", is_low=bool(is_low[at]))
            for at in np.flatnonzero(is_odd)
            if at and not (is_low[at] and self.has_outcomes_in_full(periods[at]))  # a test may start at any hour
        ]


def _median(values: NDArray[Any]) -> Floats:
    """Down the first axis, leaving out NaN. It is several times as quick as NumPy's on so few values."""
    ordered, counts = np.sort(values, axis=0), np.maximum((~np.isnan(values)).sum(axis=0), 1)
    return np.take_along_axis(ordered, np.array([(counts - 1) // 2, counts // 2]), 0).mean(axis=0)


def _usual(values: Floats, errors: Floats) -> float:
    """A weighted median, so that many periods in which an arm had few items do not outvote the telling ones."""
    order = np.argsort(values)
    weights = 1 / errors[order]
    return float(np.interp(weights.sum() / 2, np.cumsum(weights) - weights / 2, values[order]))


def _deviations(differences: Differences, is_kept: Mask) -> Floats:
    """Standard scores about the usual lift. That is an amount or a share of the level, whichever fits better."""
    values, levels, errors = differences.values[is_kept], differences.levels[is_kept], differences.errors[is_kept]
    if not len(values):
        return values
    fixed = values - _usual(values, errors)
    if not (levels > 0).all():
        return fixed / errors
    relative = values - levels * _usual(values / levels, errors / levels)
    return np.where(np.abs(fixed) < np.abs(relative), fixed, relative) / errors


def _evened(scores: Floats) -> Floats:
    """Scaled down where the periods nearby scatter more than is usual, as they do late in a long test of totals."""
    if len(scores) <= _NEARBY:
        return scores
    sizes = np.abs(scores)
    nearby = np.pad(_median(sliding_window_view(sizes, _NEARBY).T), _NEARBY // 2, mode="edge")
    return scores / np.maximum(nearby / max(float(_median(sizes)), 1), 1)


def _reach(squares: Floats, freedom: Counts | int, doubt: float) -> Floats:
    """The score beyond which a period is odd, beside others with this sum of squares, or with that of chance."""
    return _FAR * np.sqrt(np.maximum(squares / freedom, 1)) * (1 + doubt / freedom)


def _outliers(scores: Floats, doubt: float) -> Mask:
    """A forward search: from the nearer half, each next score joins while it is within reach of their scatter."""
    if np.abs(scores).max(initial=0) <= _FAR:  # within any reach
        return np.zeros(len(scores), bool)
    order = np.argsort(np.abs(scores))
    sizes = np.abs(scores[order])
    freedom = np.maximum(np.arange(len(sizes) - 1), 1)  # one is spent on the median
    is_far = sizes[1:] > _reach(np.cumsum(sizes**2)[:-1], freedom, doubt)
    is_far[: len(sizes) // 2] = False
    found = np.zeros(len(scores), bool)
    found[order[1:]] = np.logical_or.accumulate(is_far)
    return found


def _odd_pair(scores: Floats, doubt: float) -> Mask:
    """The two periods in a row that are together furthest from the others, if that is beyond reach.

    A fault often outlasts a period. A longer run of moderate scores is as likely a real change in the lift.
    """
    count, found = len(scores), np.zeros(len(scores), bool)
    if count >= 2 + FEWEST_PERIODS:
        centred = scores - scores.mean()
        gaps = np.abs(centred[:-1] + centred[1:]) / np.sqrt(2 * (1 - 2 / count))
        first = int(gaps.argmax())
        found[first : first + 2] = gaps[first] > _reach(centred @ centred - gaps[first] ** 2, count - 2, doubt)
    return found
