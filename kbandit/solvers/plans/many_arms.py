"""A bound for every plan among any number of arms. docs/methods/bounds.md derives it.

Nature makes one arm better than the rest by a gap. Were all equal, a plan would give the average arm 1/J of each
moment. With a price on that share each arm can be planned for alone, and any prices give a true bound.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...arrays import Floats
from ...kernels import native
from ...workers import Workers
from ..bandit import Bandit
from ..priors import Prior
from .search import MOST_LOOKS, Bound

_KNOTS = 6  # of the log price
_FEWEST_POINTS, _BOUND_POINTS = 12, 40
_SEARCH_POINTS = 16, 20  # the second if steady or for one look, whose prices would fit the gaps between fewer times
_MOST_FRACTIONS = 32
_FRACTIONS, _STEADY_FRACTIONS = 12, 8  # where few will do, and in a steady world with many looks
_FEW_ARMS = 8
_FRACTIONS_LUCK = 0.0005  # what so few cost under any drift; in a steady world the times' error is far larger
_SEARCHED_LOOKS = 7
# Of the choice of a first batch, so that the bound has a slope. The second is for one look, where that is all.
_SOFTNESS = (3e-3,), (6e-3, 1e-3)
_CURVATURES = (1.3, 0.5), (2.7, 3.0)  # the bound's usual ones in the gap and the prices: under any drift, and if steady
_STEPS, _FEW_LOOKS_STEPS = (9, 14), (45, 15)  # likewise; and with one look and two, whose prices are steep
_FLAT = 0.008  # a slope that leaves under 0.03% to gain under any drift
_WIDE = 30  # times the usual gap: a range that keeps even the first of many batches small
_SETTLED = 0.004  # a step between two grids, as a share of the bound
# The part of that step which is taken off again. Second-order convergence would need a third, and first-order, which
# is that of unlimited looks, all of it.
_EXTRAPOLATION, _UNLIMITED_EXTRAPOLATION = 0.7, 1.2
_GRID_LUCK = 0.002
_FARTHEST_LOG_ODDS = 9.5


@dataclass(frozen=True)
class Pricing:
    """The good arm is one of `count`, whose variances are at least `variance`.

    Its settings are the log of the gap, a price on the first batch's size, and the logs of the prices at the knots and
    in the roll-out.
    """

    bandit: Bandit
    is_steady: bool
    count: int
    variance: float
    looks: int
    points: int = _BOUND_POINTS

    @classmethod
    def of(cls, bandit: Bandit, is_steady: bool) -> "Pricing":
        """Quiet arms are soon judged, so nature may do better to leave them out."""
        variances, counts = np.sort(bandit.variances)[-2::-1], np.arange(2.0, bandit.arms + 1)
        gaps = np.minimum(_usual_gap(bandit, is_steady, counts, variances), 2 * _widest(bandit))
        best, looks = int((gaps * (1 - 1 / counts)).argmax()), len(bandit.sizes) - 1
        return cls(bandit, is_steady, int(counts[best]), float(variances[best]), looks * (looks <= MOST_LOOKS))

    def for_search(self) -> "Pricing":
        """Many looks have about the best prices of any number, which is far quicker. Many arms then need more times."""
        if not self._has_many_looks:
            return replace(self, points=_SEARCH_POINTS[self.is_steady or self.looks == 1])
        return replace(self, looks=0, points=min(_FEWEST_POINTS + self.count, 24 if self.looks else _BOUND_POINTS - 1))

    @property
    def _has_many_looks(self) -> bool:
        return not 0 < self.looks <= _SEARCHED_LOOKS

    @property
    def has_few_looks(self) -> bool:
        """Which hang on exact times and fractions, and can afford many."""
        return 0 < self.looks <= 2

    @property
    def has_few_fractions(self) -> bool:
        """Among many arms and with few batches, the blind first one needs its fraction just so."""
        return self._has_many_looks or (self.count <= _FEW_ARMS and not self.has_few_looks)

    @cached_property
    def _widest(self) -> float:
        return _widest(self.bandit)

    @cached_property
    def _usual(self) -> float:
        return float(_usual_gap(self.bandit, self.is_steady, self.count, self.variance))

    @cached_property
    def _stretch(self) -> float:
        """Of the usual gap: a wide range keeps the first batch small, which with few looks makes larger gaps hard."""
        return max(self._widest / self._usual / 2, 1) ** {1: 1 / 3, 2: 1 / 20}.get(self.looks, 0)

    @property
    def _power(self) -> float:
        """The times are even in this root."""
        is_even = self._has_many_looks and self._widest < _WIDE * self._usual
        return 1.2 if is_even else 1.5 + 1.5 * math.log(self._stretch)

    @cached_property
    def _times(self) -> tuple[Floats, Floats, Floats]:
        """The times, the share from each to the next, and [time, price] what each setting adds to its log price.

        The first two are 0: a first batch may be too small to tell anything.
        """
        places = np.append(0, np.linspace(0, 1, self.points + 1))
        middles = (places[:-1] + places[1:]) / 2 * (_KNOTS - 1)
        hats = np.zeros((len(places), _KNOTS + 1))
        hats[:-1, :-1], hats[-1, -1] = np.maximum(1 - np.abs(middles[:, None] - np.arange(_KNOTS)), 0), 1
        times = self.bandit.own * places**self._power
        return times, np.diff(times, append=1), hats

    @cached_property
    def _actions(self) -> Floats:
        """Rows of a lower and a higher fraction for the arm, and the information that either gives."""
        own, others = self.variance, 0 if self.is_steady else min(self.bandit.variances)
        most = 1 / (1 + math.sqrt(others / own))
        enough = _STEADY_FRACTIONS if self.is_steady and self._has_many_looks else _FRACTIONS
        fractions = min(2 + self.points // 2, enough if self.has_few_fractions else _MOST_FRACTIONS)
        low = np.expm1(np.linspace(0, math.log1p(most * self.count), fractions)) / self.count
        if self.is_steady:
            return np.column_stack([low, low, low / own])
        rates = low * (1 - low) / (own * (1 - low) + others * low)
        return np.column_stack([low, 1 + rates * (own - others) - low, rates])

    @cached_property
    def start(self) -> Floats:
        gap, own = min(self._usual * self._stretch, self._widest), self.bandit.own
        highest, ease = self.count * (1 if self.is_steady else 0.7), min(gap / self._usual, 1)
        knots = (highest * (0.5 / highest) ** np.linspace(0, 1, _KNOTS) ** 1.5) ** ease
        knots += ease * 0.15 * self.count * (1 - own) / own
        if self.looks == 1 and self._stretch > 2:  # the prices fall steeply once the small first batch is over
            passed = np.linspace(0, 1, _KNOTS) ** self._power * self._stretch**2 / 0.3
            knots = 0.5 + (1.2 * highest + 0.15 * self.count * (1 - own) / own) / (1 + passed**2)
        rollout = -0.5 - math.log(max(own, 0.02)) * (0.22 if self.is_steady else 0.3)
        return np.array([math.log(gap), 0.5 * (1 - self._stretch**-2), *np.log(knots), rollout * ease])

    @property
    def steps(self) -> Floats:
        """[setting, move] changes from the `start` that each cost about as much. The last moves all prices at once."""
        (_, sizes, hats), (of_gap, of_prices) = self._times, _CURVATURES[self.is_steady]
        spent = (np.exp(hats @ self.start[2:]) * sizes) @ hats / self.count
        curvatures = of_gap, 2.4 * min(1 / self.bandit.own, 6), *(of_prices * min(self.count, 12) * (spent + 0.003))
        return np.column_stack([np.diag(np.array(curvatures) ** -0.5), [0, 0, *[0.5] * len(spent)]])

    def _gap_and_opening(self, settings: Floats) -> tuple[float, float]:
        return math.exp(settings[0]), settings[1] * self._stretch**2 / self.bandit.own

    def prior(self, settings: Floats) -> Prior:
        """Of the good arm's lead. At the range's edge, only the first batch's loss is counted."""
        (gap, opening), widest = self._gap_and_opening(settings), self._widest
        odds = opening * gap / (widest * (1 - 1 / self.count))
        count = 2 if odds > 0 else 1
        return Prior(np.array([gap, widest][:count]), np.ones(count), np.array([1, odds][:count]) / (1 + odds))

    def bound(self, settings: Floats, workers: Workers, softness: float = 0.0) -> tuple[float, Floats]:
        """On this grid. With some `softness` it is a little lower, and comes with its log's slopes in the settings."""
        (times, sizes, hats), (gap, opening) = self._times, self._gap_and_opening(settings)
        far = gap / (self._widest * (1 - 1 / self.count))  # the edge's odds for each unit of `opening`
        near = 1 / (1 + opening * far)
        spent = np.exp(hats @ settings[2:]) * sizes
        actions = self._actions * [1, 1, float(self.signals_squared(np.array(gap)))]
        most = actions[-1, 2] * times[-1]
        extent, blocks = min(5 * math.sqrt(most) + most / 2, _FARTHEST_LOG_ODDS), 1 + (self.points >= _BOUND_POINTS)
        arm = native.LoneArm(times, spent[::-1].cumsum()[::-1].copy(), actions, self.looks, blocks, extent)
        costs = arm.solve(softness > 0, workers.flag) + opening * times[:, None] - spent.sum() / self.count
        workers.check()
        if not softness:
            return float(near * gap * _least_between(costs[1:])), np.zeros(0)
        softness *= min(self._widest / self._usual, 1)
        chances = np.exp(((least := costs.min()) - costs) / softness)
        cost = least - softness * math.log(total := chances.sum())
        chances /= total
        by_price, by_information = arm.slopes(chances)
        by_opening = (chances.sum(axis=1) @ times - near * far * cost) * self._stretch**2 / self.bandit.own
        slopes = [near * cost + 2 * by_information, by_opening, *(spent * (by_price.cumsum() - 1 / self.count)) @ hats]
        return float(near * gap * cost), near * gap * np.array(slopes)

    def signals_squared(self, gaps: Floats) -> Floats:
        """With rates, the first arm is the good one when the others are lower."""
        above, below = self.bandit.signals(np.array([gaps, gaps]), np.array([0 * gaps, -gaps])) ** 2
        return above + (below - above) / self.count


def _least_between(costs: Floats) -> float:
    """Of a table, less what a parabola through its neighbours finds between the rows, and between the columns."""
    least = float(costs.min())
    for line in (costs.min(axis=1), costs.min(axis=0)):
        if 0 < (place := int(line.argmin())) < len(line) - 1:
            before, after = line[[place - 1, place + 1]] - line[place]
            least -= float((before - after) ** 2 / (8 * (before + after)))
    return least


def _widest(bandit: Bandit) -> float:
    return min(bandit.span[1], -bandit.span[0])


def _usual_gap(bandit: Bandit, is_steady: bool, count: Floats | int, variance: Floats | float) -> Floats:
    noise = 1.75 * np.sqrt(variance) + (0 if is_steady else 0.75 * math.sqrt(min(bandit.variances)))
    return (
        noise
        * np.sqrt(count / bandit.own)
        * (0.5 + 0.5 * bandit.own)
        * (1 if is_steady else max(bandit.own, 0.02) ** 0.06)
    )


def bounds(bandit: Bandit, is_steady: bool, workers: Workers) -> Iterator[Bound]:
    """Ever better bounds. Only the last has had its error worked out."""
    from scipy.optimize import minimize

    pricing = Pricing.of(bandit, is_steady)
    rough, start = pricing.for_search(), pricing.start
    steps, unit, moves = rough.steps, math.exp(start[0]) / 2, np.zeros(len(start) + 1)
    ends = [(-2, math.log(_widest(bandit)) - start[0]), (-start[1], 9 - start[1]), *[(-9, 9)] * (_KNOTS + 1), (-1, 1)]
    limits = ends / steps.max(axis=0)[:, None]
    tried: list[tuple[float, Floats]] = []

    def loss(moves: Floats, softness: float) -> tuple[float, Floats]:
        value, slopes = rough.bound(start + steps @ moves, workers, softness)
        tried.append((value, moves.copy()))
        return -value / unit, -slopes @ steps / unit

    most = _FEW_LOOKS_STEPS[pricing.looks - 1] if pricing.has_few_looks else _STEPS[is_steady]
    options = {"maxfun": most, "gtol": 0 if pricing.has_few_looks or is_steady else _FLAT}
    for softness in _SOFTNESS[pricing.looks == 1]:
        tried.clear()
        minimize(loss, moves, (softness,), "L-BFGS-B", True, bounds=limits, options=options)
        yield from (Bound.provisional(value, rough.prior(start + steps @ each)) for value, each in tried)
        moves = max(tried, key=lambda pair: pair[0])[1]
    yield _with_error(pricing, start + steps @ moves, workers)


def _with_error(pricing: Pricing, settings: Floats, workers: Workers) -> Bound:
    """The grid is doubled until it has settled."""
    grids = [_BOUND_POINTS << doubled for doubled in range(pricing.has_few_looks, 2 if pricing.looks else 3)]
    coarse = replace(pricing, points=grids[0] // 2).bound(settings, workers)[0]
    for points in grids:
        fine = replace(pricing, points=points).bound(settings, workers)[0]
        step = abs(coarse - fine) / max(coarse, fine, 1e-300)
        if step < _SETTLED:
            break
        coarse = fine
    luck = _GRID_LUCK + _FRACTIONS_LUCK * (pricing.has_few_fractions and not pricing.is_steady)
    error = (step * (_EXTRAPOLATION if pricing.looks else _UNLIMITED_EXTRAPOLATION) + luck) * abs(fine)
    return Bound(max(fine - error, 0), error, pricing.prior(settings))


def by_divergence(bandit: Bandit) -> Bound:
    """For a steady world and any number of looks. It is weaker, but needs no grid, and so can win with very many arms.

    Among n equal arms, the average one has had t/n by the time t. Were it better by δ, the data so far would differ
    by δ²t/(2Dn) in Kullback–Leibler divergence. So its chance of getting the next item would be at most the q whose
    divergence from 1/n is as large.
    """
    pricing = Pricing.of(bandit, True)
    share, times = 1 / pricing.count, (np.arange(400) + 1) / 400  # the steps' ends, so the sum is on the safe side
    gaps = np.minimum(math.exp(pricing.start[0]) * np.geomspace(0.5, 2, 25), _widest(bandit))
    chances = np.linspace(share, 1 - 1e-9, 400)
    divergences = share * np.log(share / chances) + (1 - share) * np.log((1 - share) / (1 - chances))
    seen = np.outer(pricing.signals_squared(gaps), np.minimum(times, bandit.own)) * share / 2 / pricing.variance
    values = gaps * (1 - np.interp(seen, divergences, chances)).mean(axis=1)
    return Bound(float(values.max()), 0.0, Prior.of(gaps[[values.argmax()]], 1.0, np.ones(1)))
