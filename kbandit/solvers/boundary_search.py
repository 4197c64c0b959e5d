"""The best bounds and batch sizes for one running mean, by sequential quadratic programming on the exact regret."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..generators import last
from ..workers import Workers
from .bandit import Bandit
from .crossing import NEVER, RunningMean
from .grids import stretched_grid
from .priors import Prior
from .schedule import Sizing, growing_times

_MOST_FREE_LOOKS = 24  # further looks gain under 0.5%, as below
_MOST_FIXED_LOOKS = 64  # further looks gain under 0.5%
_MOST_KNOTS = 13  # settings for the sizes, and as many for the bounds: both vary smoothly
_MOST_MOVES = 60  # bounds the wait with many looks, where a step more or less matters least
_STAGES = (6, 20, 60, 100)  # iterations between pictures
_TIE_BREAK = 0.002  # of the average loss: where the first batch fixes the worst case, it picks the sensible rule
_STEP = 2e-4  # of the finite differences: above the grid's noise


@dataclass(frozen=True)
class BoundaryPlan:
    sizes: tuple[int, ...]
    bounds: Floats
    """Before each batch; NEVER where there is no look."""
    loss: float


class BoundarySearch:
    """Minimises the worst regret over the bandit's range or, given a prior, the mean."""

    def __init__(self, bandit: Bandit, process: RunningMean, workers: Workers, prior: Prior | None = None) -> None:
        self._bandit, self._process, self._workers, self._prior = bandit, process, workers, prior
        self._bound_limits = (0 if process.two_sided else -1, 6)  # beyond 6 standard errors a look never decides
        low, high = bandit.span
        core = math.sqrt(process.variance)
        points = min(max(math.ceil(math.asinh(bandit.largest_gap / core) / 0.07), 16), 200)
        if process.two_sided:
            self._differences = stretched_grid(max(-low, high), points, core)
        else:
            self._differences = np.append(-stretched_grid(-low, points, core), stretched_grid(high, points, core))
        if prior:
            self._differences = prior.means

    def with_sizes(self, sizes: tuple[int, ...], guess: BoundaryPlan | None = None) -> Iterator[BoundaryPlan]:
        """Better and better bounds for these batches."""
        handed = np.cumsum([0, *sizes[:-1]])
        starts, seen = handed / self._bandit.items, self._bandit.world.seen(handed) / self._bandit.items
        looks = np.flatnonzero(seen)
        if len(looks) > _MOST_FIXED_LOOKS:
            looks = looks[np.unique(np.rint(np.linspace(0, 1, _MOST_FIXED_LOOKS) ** 2 * (len(looks) - 1)).astype(int))]
        times, start = starts[looks], self._first_bounds(starts[looks])
        if guess and len(looks):
            old = guess.bounds < NEVER
            start = np.interp(times, np.cumsum([0, *guess.sizes[:-1]])[old] / self._bandit.items, guess.bounds[old])
            start = guess.bounds[old] if old.sum() == len(looks) else start  # a look that has moved keeps its bound
        knots, spread = self._knots(start)
        for found, loss in self._minimise(
            lambda x: (times, seen[looks], spread(x)), knots, [self._bound_limits] * len(knots), bool(guess)
        ):
            bounds = np.full(len(sizes), NEVER)
            bounds[looks] = spread(found)
            yield BoundaryPlan(sizes, bounds, loss)

    def with_free_sizes(self, batches: int, sizing: Sizing) -> Iterator[BoundaryPlan]:
        """Better and better plans. Each is in whole items, and the last has bounds made for its rounded sizes."""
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
        shares = np.maximum(np.diff([0, *times, 1]), 1e-9)
        share_knots, spread_shares = _on_knots(np.log(shares[:-1] / shares[-1]))
        bound_knots, spread_bounds = self._knots(self._first_bounds(times * sizing.own))

        def unpack(x: Floats) -> tuple[Floats, Floats, Floats]:
            weights = np.exp(np.append(spread_shares(x[: len(share_knots)]), 0))
            times = np.cumsum(floors + free * weights / weights.sum())[:-1]
            return times, times - lag, spread_bounds(x[len(share_knots) :])

        limits = [(-28, 12 if sizing.rollout else 5)] * len(share_knots) + [self._bound_limits] * len(bound_knots)
        for found, loss in self._minimise(unpack, np.append(share_knots, bound_knots), limits, False):
            times, _, bounds = unpack(found)
            every = np.append(times, np.linspace(times[-1], sizing.own, batches - looks + 1)[1:-1])
            bounds = np.concatenate([[NEVER], bounds, np.full(batches - 1 - looks, NEVER)])
            plan = BoundaryPlan(sizing.sizes(every), bounds, loss)
            yield plan
        yield from self._on_units(self._refit(plan.sizes, plan), sizing)

    def _refit(self, sizes: tuple[int, ...], guess: BoundaryPlan) -> BoundaryPlan:
        return last(self.with_sizes(sizes, guess))

    def _on_units(self, plan: BoundaryPlan, sizing: Sizing) -> Iterator[BoundaryPlan]:
        """Where a unit is coarse, the nearest rounding need not be the best: try its neighbours."""
        yield plan
        tried = {plan.sizes}
        while len(tried) < _MOST_MOVES and (
            untried := [each for each in sizing.neighbours(plan.sizes) if each not in tried]
        ):
            tried.add(untried[0])
            if (moved := self._refit(untried[0], plan)).loss < plan.loss:
                yield (plan := moved)

    def _first_bounds(self, times: Floats) -> Floats:
        return 1.15 * np.log(1 / times) ** 0.6 - 0.3 * (not self._process.two_sided)

    def _knots(self, bounds: Floats) -> tuple[Floats, Callable[[Floats], Floats]]:
        if not (self._process.two_sided and len(bounds)):
            return _on_knots(bounds)
        knots, spread = _on_knots(bounds[:-1])  # splitting the last stretch would teach nothing of use
        return knots, lambda x: np.append(spread(x), 0)

    def _minimise(
        self,
        unpack: Callable[[Floats], tuple[Floats, Floats, Floats]],
        x: Floats,
        limits: list[tuple[int, int]],
        quick: bool,
    ) -> Iterator[tuple[Floats, float]]:
        def losses(x: Floats) -> Floats:
            self._workers.check()
            regret = self._process.regret(*unpack(x), self._differences, 1.2)
            if self._prior:
                return np.atleast_1d(self._prior.weights @ regret)
            return regret + _TIE_BREAK * regret.mean()

        loss = float(losses(x).max())
        yield x, loss
        for iterations in (_STAGES[2:3] if quick else _STAGES) if len(x) else ():
            tried, converged = _lower_maximum(losses, x, limits, iterations)
            if (tried_loss := float(losses(tried).max())) < loss:
                x, loss = tried, tried_loss
                yield x, loss
            if converged:
                return


def _lower_maximum(
    losses: Callable[[Floats], Floats], x: Floats, limits: list[tuple[int, int]], iterations: int
) -> tuple[Floats, bool]:
    """Works on logs, in which a loss far above the rest does not throw the first steps."""
    from scipy.optimize import minimize

    def logs(x: Floats) -> Floats:
        values = losses(x)
        return np.log(np.maximum(values, 0) + 0.1 * unit)

    def slopes(z: Floats) -> Floats:
        here = logs(z[:-1])
        columns = [(here - logs(z[:-1] + step)) / _STEP for step in _STEP * np.eye(len(x))]
        return np.column_stack([*columns, np.ones(len(here))])

    unit, cost = float(losses(x).max()) or 1.0, np.eye(len(x) + 1)[-1] * 10
    found = minimize(
        lambda z: (cost @ z, cost),
        np.append(x, logs(x).max()),
        jac=True,
        method="SLSQP",
        bounds=[*limits, (None, None)],
        constraints={"type": "ineq", "fun": lambda z: z[-1] - logs(z[:-1]), "jac": slopes},
        options={"maxiter": iterations, "ftol": 2e-5},
    )
    return found.x[:-1], bool(found.success)


def _on_knots(values: Floats) -> tuple[Floats, Callable[[Floats], Floats]]:
    """A few of the values, closest together at both ends, and how to get all from those."""
    if len(values) <= _MOST_KNOTS:
        return values, lambda knots: knots
    places = np.unique(np.rint((len(values) - 1) * (1 - np.cos(np.linspace(0, np.pi, _MOST_KNOTS))) / 2).astype(int))
    return values[places], lambda knots: np.interp(np.arange(len(values)), places, knots)
