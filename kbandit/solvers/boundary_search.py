"""The best bounds and batch sizes for one running mean, by sequential quadratic programming on the exact regret.

Wherever settings are taken, rows of them are too, so that all the finite differences are one call of the kernel.
"""

import copy
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ..arrays import Counts, Floats
from ..generators import last
from ..workers import Workers
from .bandit import Bandit
from .crossing import NEVER, RunningMean
from .grids import stretched_grid
from .priors import Prior
from .probits import Harm, least_rise
from .schedule import Sizing, growing_times, most_moves
from .sparing import PRICE, ceiling_over, mean_below_zero, preferred, scores

_MOST_FREE_LOOKS = 24  # further looks gain under 0.5%, as below
_MOST_FIXED_LOOKS = 64  # further looks gain under 0.5%
_MOST_KNOTS = 13  # settings for the sizes, and as many for the bounds: both vary smoothly
_CACHED = 100_000  # losses times settings squared that are worked out together, so that their chances stay in the cache
_STAGES = (6, 20, 60, 100)  # iterations between pictures
_QUICK_SETTINGS = 22  # a search over no more is over before a picture is missed, and each restart costs it steps
_NO_ROUNDING = 1e-3  # of a look's time: the best bounds then move the loss by under 1e-5
_TIE_BREAK = 0.002  # of the average loss: where the first batch fixes the worst case, it picks the sensible rule
_GUARDED_END = 0.98  # of the experiment: to prove a challenger harmless takes about all the time there is
_LAST_STRETCH = 1e-4  # of the experiment: as good as none, and within the limits of the search
_ROUGH_MOVES = 3  # the first look a step either way, which matters most
_FARTHEST = 6.0  # standard errors beyond which a look never decides
_STEP = 2e-4  # of the finite differences: above the grid's noise


@dataclass(frozen=True)
class BoundaryPlan:
    sizes: tuple[int, ...]
    bounds: Floats
    """Before each batch; NEVER where there is no look."""
    loss: float
    shifts: Floats | None = None
    """How far the boundary's middle lies above zero, where it is not symmetric."""


Lines = tuple[Floats, Floats | None]
"""Bounds and shifts."""
Limits = list[tuple[float, float]]


class BoundarySearch:
    """Minimises the worst regret over the bandit's range or, given a prior, the mean."""

    def __init__(
        self,
        bandit: Bandit,
        process: RunningMean,
        workers: Workers,
        prior: Prior | None = None,
        harm: Harm | None = None,
        is_rough: bool = False,
    ) -> None:
        self._bandit, self._process, self._workers, self._prior, self._harm = bandit, process, workers, prior, harm
        is_skewed = prior is not None and not prior.is_symmetric
        self._is_shifted = process.two_sided and bool(harm or process.control_share or is_skewed)
        low, high = bandit.span
        core = math.sqrt(process.variance)
        points = min(max(math.ceil(math.asinh(bandit.largest_gap / core) / 0.07), 16), 200)
        if process.two_sided and not self._is_shifted:  # of two rates, the one nearer a half is the noisier
            is_lower = -low > high or (-low == high and bandit.rates is not None and bandit.rates.base > 0.5)
            self._differences = stretched_grid(max(-low, high), points, core) * (-1 if is_lower else 1)
        else:
            self._differences = np.append(-stretched_grid(-low, points, core)[::-1], stretched_grid(high, points, core))
        if prior:
            self._differences = prior.means
        self._ceiling: float | None = None
        self._is_rough = is_rough

    def sparing(self, plan: BoundaryPlan, sizing: Sizing | None) -> BoundaryPlan:
        """The plan that loses least where the last arm is worse, of those whose worst case is about this one's.

        With a `sizing` its sizes are free. The search starts afresh: where looks have merged, no slope parts them.
        """
        search, end = copy.copy(self), sum(plan.sizes[: np.flatnonzero(plan.bounds < NEVER)[-1]])
        search._ceiling = ceiling_over(self._regret(plan))
        found = [plan, last(search.with_sizes(plan.sizes))]
        if sizing:
            found.append(last(search.with_free_sizes(len(plan.sizes), sizing, end / sizing.last)))
        regrets = enumerate(map(self._regret, found))
        return found[
            preferred({i: (each.max(), float(mean_below_zero(self._differences, each))) for i, each in regrets})
        ]

    def _regret(self, plan: BoundaryPlan) -> Floats:
        looks, items = plan.bounds < NEVER, self._bandit.items
        handed, shifts = np.cumsum([0, *plan.sizes[:-1]])[looks], None if plan.shifts is None else plan.shifts[looks]
        seen = self._bandit.world.seen(handed)
        return self._process.regret(handed / items, seen / items, plan.bounds[looks], self._differences, 1.2, shifts)

    def with_sizes(self, sizes: tuple[int, ...], guess: BoundaryPlan | None = None) -> Iterator[BoundaryPlan]:
        """Better and better bounds for these batches."""
        handed = np.cumsum([0, *sizes[:-1]])
        starts, seen = handed / self._bandit.items, self._bandit.world.seen(handed) / self._bandit.items
        looks = np.flatnonzero(seen)
        if len(looks) > _MOST_FIXED_LOOKS:
            looks = looks[np.unique(np.rint(np.linspace(0, 1, _MOST_FIXED_LOOKS) ** 2 * (len(looks) - 1)).astype(int))]
        times, start, middles = starts[looks], self._first_bounds(starts[looks]), None
        if guess and len(looks):
            old = guess.bounds < NEVER
            before = np.cumsum([0, *guess.sizes[:-1]])[old] / self._bandit.items
            before = times if old.sum() == len(looks) else before  # a look that has moved keeps its bound
            start = np.interp(times, before, guess.bounds[old])
            middles = None if guess.shifts is None else np.interp(times, before, guess.shifts[old])
        knots, limits, spread = self._knots(start, middles)
        for found, loss in self._minimise(lambda x: (times, seen[looks], spread(x)), knots, limits, bool(guess)):
            yield _plan(sizes, looks, spread(found), loss)

    def with_free_sizes(self, batches: int, sizing: Sizing, end: float | None = None) -> Iterator[BoundaryPlan]:
        """Better and better plans. Each is in whole items, and the last has bounds made for its rounded sizes.

        `end` is a guess at the last look's time, as a share of the experiment.
        """
        looks, lag = min(batches - 1, _MOST_FREE_LOOKS), self._bandit.world.delay / sizing.items
        if not looks or batches >= sizing.most_batches:
            yield from self.with_sizes(sizing.sizes(np.zeros(batches - 1)))
            return
        floors = np.full(looks + 1, sizing.least / sizing.items)
        floors[0] = max(floors[0] + lag, sizing.first / sizing.items)
        floors[-1] = (
            floors[-1] * (batches - looks - 1) + 1 - sizing.last / sizing.items
        )  # and any batches beyond the looks
        free = max(1 - floors.sum(), 1e-12)
        first = (
            min(0.7 * math.sqrt(self._process.variance) / self._bandit.largest_gap / sizing.own, 0.3)
            / (1 + 0.1 * looks) ** 0.7
        )
        times = growing_times(first, 1 - 1 / (1 + 0.3 * looks), 1 + 0.12 * math.log(1 / first), looks)
        if end := end or (_GUARDED_END if self._harm else None):
            times = min(end, 1 - _LAST_STRETCH) * (np.arange(1, looks + 1) / looks) ** 1.3
        shares = np.maximum(np.diff([0, *times, 1]), 1e-9)
        share_knots, spread_shares = _on_knots(np.log(shares[:-1] / shares[-1]))
        bound_knots, bound_limits, spread_bounds = self._knots(self._first_bounds(times * sizing.own), None)

        def unpack(x: Floats) -> tuple[Floats, Floats, Lines]:
            weights = np.exp(_with_zero(x[..., : len(share_knots)] @ spread_shares))
            times = np.cumsum(floors + free * weights / weights.sum(axis=-1, keepdims=True), axis=-1)[..., :-1]
            return times, times - lag, spread_bounds(x[..., len(share_knots) :])

        limits = [(-28.0, 12.0 if sizing.rollout else 5.0)] * len(share_knots) + bound_limits
        for found, loss in self._minimise(unpack, np.append(share_knots, bound_knots), limits, False):
            times, _, lines = unpack(found)
            every = np.append(times, np.linspace(times[-1], sizing.own, batches - looks + 1)[1:-1])
            yield (plan := _plan(sizing.sizes(every), 1 + np.arange(looks), lines, loss))
        is_as_found = np.allclose(np.cumsum(plan.sizes)[:looks] / sizing.items, times, rtol=_NO_ROUNDING, atol=0)
        if self._harm or self._bandit.world.lags or not is_as_found:
            plan = self._refit(plan.sizes, plan)
        yield from self._on_units(plan, sizing)

    def _refit(self, sizes: tuple[int, ...], guess: BoundaryPlan) -> BoundaryPlan:
        return last(self.with_sizes(sizes, guess))

    def _on_units(self, plan: BoundaryPlan, sizing: Sizing) -> Iterator[BoundaryPlan]:
        """Where a unit is coarse, the nearest rounding need not be the best: try its neighbours."""
        yield plan
        tried = {plan.sizes}
        while len(tried) < (_ROUGH_MOVES if self._is_rough else most_moves(plan.sizes)) and (
            untried := [each for each in sizing.neighbours(plan.sizes) if each not in tried]
        ):
            tried.add(untried[0])
            if (moved := self._refit(untried[0], plan)).loss < plan.loss:
                yield (plan := moved)

    def _first_bounds(self, times: Floats) -> Floats:
        return 1.15 * np.log(1 / times) ** 0.6 - 0.3 * (not self._process.two_sided)

    def _knots(self, bounds: Floats, shifts: Floats | None) -> tuple[Floats, Limits, Callable[[Floats], Lines]]:
        """The settings that give these lines, their limits, and the way back. Any last setting raises all the lines."""
        if not (self._process.two_sided and len(bounds)):
            knots, spread = _on_knots(bounds)
            return knots, [(-1.0, _FARTHEST)] * len(knots), lambda x: (x @ spread, None)
        knots, spread = _on_knots(bounds[:-1])  # splitting the last stretch would teach nothing of use
        count = len(knots)
        if not self._is_shifted:
            return knots, [(0.0, _FARTHEST)] * count, lambda x: (_with_zero(x @ spread), None)
        uppers = np.append(bounds[:-1], 0) + (0 if shifts is None else shifts)
        falls = -np.diff(np.append(_on_knots(uppers[:-1])[0], uppers[-1]))
        # Without a roll-out, a free search would meet the guardrail by rejecting clear leads at the very end.
        least = 0.0 if self._harm else -_FARTHEST

        def lines(x: Floats) -> Lines:
            bounds, tops = _with_zero(x[..., :count] @ spread), x[..., count:] @ np.tri(count + 1)
            return bounds, np.append(tops[..., :-1] @ spread, tops[..., -1:], axis=-1) - bounds

        limits = [(0.0, _FARTHEST)] * count + [(least, _FARTHEST)] * count + [(-_FARTHEST, _FARTHEST)]
        return np.concatenate([knots, np.maximum(falls, least), uppers[-1:]]), limits, lines

    def _minimise(
        self, unpack: Callable[[Floats], tuple[Floats, Floats, Lines]], x: Floats, limits: Limits, quick: bool
    ) -> Iterator[tuple[Floats, float]]:
        harm, pace = self._harm if len(x) else None, (1 / PRICE, 3e-4) if self._ceiling else (10, 2e-5)

        def losses(x: Floats) -> Floats:
            self._workers.check()
            times, seen, (bounds, shifts) = unpack(x)
            regret = self._process.regret(times, seen, bounds, self._differences, 1.2, shifts)
            if self._prior:
                return regret @ self._prior.weights[:, None]
            if self._ceiling:
                return scores(regret, mean_below_zero(self._differences, regret), self._ceiling)
            return regret + _TIE_BREAK * regret.mean(axis=-1, keepdims=True)

        def room(x: Floats) -> Floats:
            if not harm:
                return np.ones(x.shape[:-1])
            _, seen, (bounds, shifts) = unpack(x)
            return harm.room(self._process, seen, bounds, shifts)

        def kept(x: Floats) -> Floats:
            rise = np.eye(len(x))[-1:].ravel()
            return x + rise * least_rise(lambda height: room(x + rise * height)) if harm else x

        loss = float(losses(x := kept(x)).max())
        yield x, loss
        for iterations in (_STAGES[2:3] if quick else _STAGES[2 * (len(x) <= _QUICK_SETTINGS) :]) if len(x) else ():
            tried, converged = _lower_maximum(losses, room, x, limits, iterations, *pace)
            if (tried_loss := float(losses(tried := kept(tried)).max())) < loss:
                x, loss = tried, tried_loss
                yield x, loss
            if converged:
                return


def _plan(sizes: tuple[int, ...], looks: Counts, lines: Lines, loss: float) -> BoundaryPlan:
    bounds, shifts = np.full(len(sizes), NEVER), np.zeros(len(sizes))
    bounds[looks], shifts[looks] = lines[0], 0 if lines[1] is None else lines[1]
    return BoundaryPlan(sizes, bounds, loss, shifts if shifts.any() else None)


def _lower_maximum(
    losses: Callable[[Floats], Floats],
    room: Callable[[Floats], Floats],
    x: Floats,
    limits: Limits,
    iterations: int,
    weight: float,
    tolerance: float,
) -> tuple[Floats, bool]:
    """Keeps `room` from 0 up. Works on logs, in which a loss far above the rest does not throw the first steps."""
    from scipy.optimize import minimize

    def heights(x: Floats) -> Floats:
        return np.append(np.log(np.maximum(losses(x), 0) + 0.1 * unit), -room(x)[..., None], axis=-1)

    def slopes(z: Floats) -> Floats:
        rows = z[:-1] + _STEP * np.eye(len(z), len(x))  # the last is not moved
        found = np.concatenate(
            [*map(heights, np.array_split(rows, min(1 + rows.size * len(first) // _CACHED, len(z))))]
        )
        return np.column_stack([(found[-1] - found[:-1]).T / _STEP, is_loss])

    unit, cost = float((first := losses(x)).max()) or 1.0, np.eye(len(x) + 1)[-1] * weight
    is_loss = np.append(np.ones(len(first)), 0)
    found = minimize(
        lambda z: (cost @ z, cost),
        np.append(x, heights(x)[:-1].max()),
        jac=True,
        method="SLSQP",
        bounds=[*limits, (None, None)],
        constraints={"type": "ineq", "fun": lambda z: z[-1] * is_loss - heights(z[:-1]), "jac": slopes},
        options={"maxiter": iterations, "ftol": tolerance},
    )
    return found.x[:-1], bool(found.success)


def _on_knots(values: Floats) -> tuple[Floats, Floats]:
    """A few of the values, closest together at both ends, and the matrix that gives all from those."""
    if len(values) <= _MOST_KNOTS:
        return values, np.eye(len(values))
    places = np.unique(np.rint((len(values) - 1) * (1 - np.cos(np.linspace(0, np.pi, _MOST_KNOTS))) / 2).astype(int))
    return values[places], np.array([np.interp(np.arange(len(values)), places, each) for each in np.eye(len(places))])


def _with_zero(values: Floats) -> Floats:
    return np.append(values, np.zeros((*values.shape[:-1], 1)), axis=-1)
