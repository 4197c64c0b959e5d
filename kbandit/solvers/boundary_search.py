"""The best bounds and batch sizes for one running mean, by sequential quadratic programming on the exact regret."""

import copy
import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from ..arrays import Counts, Floats
from ..generators import last
from ..workers import Workers
from .bandit import Bandit
from .boundary_goal import Found, Goal
from .crossing import NEVER, RunningMean
from .grids import stretched_grid
from .priors import Prior
from .probits import Harm
from .schedule import Sizing, growing_times, most_moves
from .sparing import ceiling_over, preferred

_MOST_FREE_LOOKS = 24  # further looks gain under 0.5%, as below
_MOST_FIXED_LOOKS = 64  # further looks gain under 0.5%
_MOST_KNOTS = 13  # settings for the sizes, and as many for the bounds: both vary smoothly
_CURVATURE, _SIZES_CURVATURE = 0.1, 0.3  # of the log loss, at a guess: in all the bounds, and in all the log sizes
_NO_ROUNDING = 1e-3  # of a look's time: the best bounds then move the loss by under 1e-5
_GUARDED_END = 0.98  # of the experiment: to prove a challenger harmless takes about all the time there is
_LAST_STRETCH = 1e-4  # of the experiment: as good as none, and within the limits of the search
_ROUGH_MOVES = 4
_FARTHEST = 6.0  # standard errors beyond which a look never decides


@dataclass(frozen=True)
class BoundaryPlan:
    sizes: tuple[int, ...]
    bounds: Floats
    """Before each batch; NEVER where there is no look."""
    loss: float
    shifts: Floats | None = None
    """How far the boundary's middle lies above zero, where it is not symmetric."""
    found: Found | None = field(default=None, compare=False)
    """What the search made for just these sizes. One for nearby sizes starts from there."""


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
        self._bandit, self._process, self._harm = bandit, process, harm
        is_skewed = prior is not None and not prior.is_symmetric
        self._is_shifted = process.two_sided and bool(harm or process.control_share or is_skewed)
        low, high = bandit.span
        core = math.sqrt(process.variance)
        points = min(max(math.ceil(math.asinh(bandit.largest_gap / core) / 0.07), 16), 200)
        if process.two_sided and not self._is_shifted:  # of two rates, the one nearer a half is the noisier
            is_lower = -low > high or (-low == high and bandit.rates is not None and bandit.rates.base > 0.5)
            differences = stretched_grid(max(-low, high), points, core) * (-1 if is_lower else 1)
        else:
            differences = np.append(-stretched_grid(-low, points, core)[::-1], stretched_grid(high, points, core))
        self._goal = Goal(process, prior.means if prior else differences, workers, prior, harm, is_rough)

    def sparing(self, plan: BoundaryPlan, sizing: Sizing | None) -> BoundaryPlan:
        """The plan that loses least where the last arm is worse, of those whose worst case is about this one's.

        With a `sizing` its sizes are free. The search starts afresh: where looks have merged, no slope parts them.
        """
        search, end = copy.copy(self), sum(plan.sizes[: np.flatnonzero(plan.bounds < NEVER)[-1]])
        search._goal = replace(self._goal, ceiling=ceiling_over(self._regret(plan)))
        found = [plan, last(search.with_sizes(plan.sizes))]
        if sizing:
            found.append(last(search.with_free_sizes(len(plan.sizes), sizing, end / sizing.last)))
        regrets = enumerate(map(self._regret, found))
        return found[preferred({i: (each.max(), float(each @ self._goal.below_zero)) for i, each in regrets})]

    def _regret(self, plan: BoundaryPlan) -> Floats:
        looks, items = plan.bounds < NEVER, self._bandit.items
        handed, shifts = np.cumsum([0, *plan.sizes[:-1]])[looks], None if plan.shifts is None else plan.shifts[looks]
        seen = self._bandit.world.seen(handed)
        return self._process.regret(
            handed / items, seen / items, plan.bounds[looks], self._goal.differences, 1.2, shifts
        )

    def with_sizes(
        self, sizes: tuple[int, ...], guess: BoundaryPlan | None = None, to_beat: float = math.inf
    ) -> Iterator[BoundaryPlan]:
        """Better and better bounds for these batches, or none if there is no hope of a loss below `to_beat`."""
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
        fixed = np.array([times, seen[looks], 0 * times, 0 * times])
        slopes, point = np.concatenate([*0 * spread, *spread]), guess and guess.found and guess.found.point
        axes = point.axes if point and len(point.x) == len(knots) else self._goal.axes(spread, _CURVATURE)

        def layout(x: Floats) -> tuple[Floats, Floats]:
            return fixed + (slopes @ x).reshape(4, -1), slopes

        for found in self._goal.improving(layout, knots, np.array(limits).T, axes, to_beat):
            yield replace(_plan(sizes, looks, found), found=found)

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
        # The last stretch also holds any batches beyond the looks.
        floors[-1] = floors[-1] * (batches - looks - 1) + 1 - sizing.last / sizing.items
        free = max(1 - floors.sum(), 1e-12)
        prior, gap = self._goal.prior, self._bandit.largest_gap
        gap = min(gap, 8 * float(prior.weights @ np.abs(prior.means)) or gap) if prior else gap  # that is to be feared
        first = min(0.7 * math.sqrt(self._process.variance) / gap / sizing.own, 0.3) / (1 + 0.1 * looks) ** 0.7
        times = growing_times(first, 1 - 1 / (1 + 0.3 * looks), 1 + 0.12 * math.log(1 / first), looks)
        if end := end or (_GUARDED_END if self._harm else None):
            times = min(end, 1 - _LAST_STRETCH) * (np.arange(1, looks + 1) / looks) ** 1.3
        shares = np.maximum(np.diff([0, *times, 1]), 1e-9)
        share_knots, spread_shares = _on_knots(np.log(shares[:-1] / shares[-1]))
        bound_knots, bound_limits, spread_bounds = self._knots(self._first_bounds(times * sizing.own), None)

        count, by_bounds = len(share_knots), np.concatenate([*0 * spread_bounds, *spread_bounds])
        logs, lags = np.vstack([spread_shares, np.zeros(count)]), np.array([[0], [lag]])

        def layout(x: Floats) -> tuple[Floats, Floats]:
            weights = np.exp(logs @ x[:count])
            weights /= weights.sum()
            lines, slopes = (by_bounds @ x[count:]).reshape(4, -1), np.zeros((4 * looks, len(x)))
            lines[:2] = (floors + free * weights).cumsum()[:-1] - lags
            by_shares = free * (weights[:, None] * (logs - weights @ logs)).cumsum(axis=0)[:-1]
            slopes[:looks, :count] = slopes[looks : 2 * looks, :count] = by_shares
            slopes[:, count:] = by_bounds
            return lines, slopes

        limits = [(-28.0, 12.0 if sizing.rollout else 5.0)] * count + bound_limits
        axes = np.eye(len(limits))
        axes[:count, :count] = self._goal.axes((logs - logs.mean(axis=0))[None], _SIZES_CURVATURE)
        axes[count:, count:] = self._goal.axes(spread_bounds, _CURVATURE)
        for found in self._goal.improving(layout, np.append(share_knots, bound_knots), np.array(limits).T, axes):
            times = found.lines[0]
            every = np.append(times, np.linspace(times[-1], sizing.own, batches - looks + 1)[1:-1])
            yield (plan := _plan(sizing.sizes(every), 1 + np.arange(looks), found))
        is_as_found = np.allclose(np.cumsum(plan.sizes)[:looks] / sizing.items, times, rtol=_NO_ROUNDING, atol=0)
        if self._harm or self._bandit.world.lags or not is_as_found:
            plan = last(self.with_sizes(plan.sizes, plan))
        yield from self._on_units(plan, sizing)

    def _on_units(self, plan: BoundaryPlan, sizing: Sizing) -> Iterator[BoundaryPlan]:
        """Where a unit is coarse, the nearest rounding need not be the best: try its neighbours."""
        yield plan
        tried, most = {plan.sizes}, _ROUGH_MOVES if self._goal.is_rough else most_moves(plan.sizes)
        while True:
            untried = [each for each in sizing.neighbours(plan.sizes) if each not in tried]
            for sizes in self._promising(plan, untried)[: most - len(tried)]:
                tried.add(sizes)
                if (moved := next(self.with_sizes(sizes, plan, plan.loss), plan)).loss < plan.loss:
                    yield (plan := moved)
                    break
            else:
                return

    def _promising(self, plan: BoundaryPlan, schedules: list[tuple[int, ...]]) -> list[tuple[int, ...]]:
        """Those toward which the loss falls, the steepest first. No slope tells what one more or less look does."""
        if not (schedules and plan.found and plan.found.point):
            return schedules
        handed = np.cumsum([plan.sizes, *schedules], axis=1)[:, :-1]
        lines = np.stack([handed, self._bandit.world.seen(handed)], axis=1) / self._bandit.items
        moves = lines[1:] - lines[0]
        changes = (moves[..., plan.bounds[1:] < NEVER] * self._goal.pulls(plan.found)).sum(axis=(1, 2))
        is_worth = (changes < -self._goal.settled) | ((lines[1:, 1] > 0) != (lines[0, 1] > 0)).any(axis=1)
        order = np.argsort(changes / np.linalg.norm(moves[:, 0], axis=1), kind="stable")
        return [schedules[each] for each in order[is_worth[order]]]

    def _first_bounds(self, times: Floats) -> Floats:
        return 1.15 * np.log(1 / times) ** 0.6 - 0.3 * (not self._process.two_sided)

    def _knots(self, bounds: Floats, shifts: Floats | None) -> tuple[Floats, Limits, Floats]:
        """The settings that give these lines, their limits, and [line, look, setting] the way back to them.

        Where there are shifts, the last setting raises them all.
        """
        if not (self._process.two_sided and len(bounds)):
            knots, spread = _on_knots(bounds)
            return knots, [(-1.0, _FARTHEST)] * len(knots), np.array([spread, 0 * spread])
        knots, spread = _on_knots(bounds[:-1])  # splitting the last stretch would teach nothing of use
        count = len(knots)
        lines = np.zeros((2, len(bounds), 2 * count + 1 if self._is_shifted else count))
        lines[0, :-1, :count] = spread
        if not self._is_shifted:
            return knots, [(0.0, _FARTHEST)] * count, lines
        uppers = np.append(bounds[:-1], 0) + (0 if shifts is None else shifts)
        falls = -np.diff(np.append(_on_knots(uppers[:-1])[0], uppers[-1]))
        # Without a roll-out, a free search would meet the guardrail by rejecting clear leads at the very end.
        least = 0.0 if self._harm else -_FARTHEST
        lines[1, :-1, :count], lines[1, :-1, count:-1], lines[1, :, -1] = -spread, spread @ np.tri(count).T, 1
        limits = [(0.0, _FARTHEST)] * count + [(least, _FARTHEST)] * count + [(-_FARTHEST, _FARTHEST)]
        return np.concatenate([knots, np.maximum(falls, least), uppers[-1:]]), limits, lines


def _plan(sizes: tuple[int, ...], looks: Counts, found: Found) -> BoundaryPlan:
    bounds, shifts = np.full(len(sizes), NEVER), np.zeros(len(sizes))
    bounds[looks], shifts[looks] = found.lines[2:]
    return BoundaryPlan(sizes, bounds, found.loss, shifts if shifts.any() else None)


def _on_knots(values: Floats) -> tuple[Floats, Floats]:
    """A few of the values, closest together at both ends, and the matrix that gives all from those."""
    if len(values) <= _MOST_KNOTS:
        return values, np.eye(len(values))
    places = np.unique(np.rint((len(values) - 1) * (1 - np.cos(np.linspace(0, np.pi, _MOST_KNOTS))) / 2).astype(int))
    return values[places], np.array([np.interp(np.arange(len(values)), places, each) for each in np.eye(len(places))]).T
