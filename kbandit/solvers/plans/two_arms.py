"""A bound for every plan between two arms: the Bayes risk of a prior on a few differences, near the worst one."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...workers import Workers
from ..bandit import Bandit, World
from ..priors import Prior
from ..schedule import Sizing
from .grid import Grid
from .search import COARSE, MOST_LOOKS, Bound

# The part of the step between two grids that is taken off again. Second-order convergence would need a third,
# and first-order, which is that of unlimited looks, all of it. A steady world's is a little slower still.
_EXTRAPOLATION, _UNLIMITED_EXTRAPOLATION = 2 / 3, (1.05, 1.2)
_GRID_LUCK = 0.0015  # two grids can miss the best first batch by just as much
# Under any drift, and if steady. More lopsided nodes lower a risk by under 0.05%, or 0.15% with many looks.
_EVENNESS = 0.75, 0.6
_POINTS_BY_LOOKS = {1: 64, 2: 20}  # few looks hang on exact times, and make a round cheap
_TILTS = 0.25  # of the points
_BESIDE = 0.07  # of a difference: where the loss is read for its slope
_ROUNDS, _MORE_ROUNDS = 4, 3
_STILL_GAINING = 1.002  # a round that raises the risk so much is followed by more
_RATES, _LONGEST_STEPS = np.array([[1.8], [0.6]]), np.array([[1.2], [0.2]])  # in the logs of a weight and a difference
_SETTLED = 4e-4  # of the risk: what a further step may promise


def bounds(bandit: Bandit, is_steady: bool, workers: Workers, start: Prior | None = None) -> Iterator[Bound]:
    """Over all plans with as many batches: a calendar, a delay or a guardrail only takes some away.

    Only the last has had its error worked out.
    """
    sizing, looks = Sizing(bandit.items, rollout=bandit.rollout), len(bandit.sizes) - 1
    prior, lower = start or _guess(bandit), -math.inf
    points, span = _POINTS_BY_LOOKS.get(looks, COARSE), np.array(bandit.span)
    grid = Grid(replace(bandit, world=World()), sizing, min(looks, MOST_LOOKS), is_steady, points, span)
    # With many looks little hangs on the first batch, so the times are of more use later.
    grid = replace(grid, evenness=_EVENNESS[is_steady], tilts=_TILTS, crowding=min(max(1.3 - looks / 10, 0.55), 1))
    # Few looks, a wide range, and unlike arms or sides make the guess poorer.
    is_lopsided = len(set(bandit.variances)) > 1 or not math.isclose(-bandit.span[0], bandit.span[1], rel_tol=0.01)
    doubts = (looks < 3) + (len(prior.means) > 6) + 2 * is_lopsided
    rounds = _ROUNDS - bool(start) + _MORE_ROUNDS * doubts
    for done, (risk, tried) in enumerate(_climbing(grid, prior, workers), 1):
        if risk > lower * _STILL_GAINING > 0:
            rounds = max(rounds, done + _MORE_ROUNDS * (1 + (looks < 3)))
        if risk > lower:
            prior, lower = tried, risk
        yield Bound.provisional(lower, prior)
        if done == rounds:
            break
    if looks > MOST_LOOKS:
        lower = (grid := replace(grid, looks=0)).over(prior.means).risk(prior.weights, workers)
    fine = replace(grid, points=2 * grid.points).over(prior.means).risk(prior.weights, workers)
    part = min(0.4 + 0.025 * grid.looks, _EXTRAPOLATION) if grid.looks else _UNLIMITED_EXTRAPOLATION[is_steady]
    error = abs(lower - fine) * part + _GRID_LUCK * fine
    yield Bound(max(min(fine, lower) - error, 0), error, prior)


def _guess(bandit: Bandit) -> Prior:
    """On each side a difference that is hard to tell, the range's edge, and a ladder between.

    A rung is what the batch before it can just tell apart. So it is about the root of the last, with twice its weight.
    """
    own, looks, noise = bandit.own, min(len(bandit.sizes) - 1, MOST_LOOKS), float(np.sqrt(bandit.variances).sum()) / 2
    usual, root, points = noise * max(3.75 + 1.5 / looks, 3 / own**0.25), 1 / (2 ** (looks + 1) - 1), []
    for edge in bandit.span:
        rung, reach = abs(edge), abs(edge) / usual
        hard = min(usual * max(reach / 4, 1) ** (root if looks == 1 else 0.6 * root), rung)
        points.append((math.copysign(hard, edge), max(usual / hard, 1)))  # as much at stake on either side
        # A narrow range, or an early roll-out, keeps the first batch small enough anyway.
        weight = (0.7 * root + 0.08 / looks / reach) * min(reach / min(2 * looks, 4), 1) ** 2 * min(reach * own**2.5, 1)
        for left in range(looks, 0, -1):
            if rung <= hard * (1 if left == looks else 2.8):
                break
            points.append((math.copysign(rung, edge), weight))
            rung, weight = 1.3 * usual * (rung / usual / 1.3) ** ((2**left - 1) / (2 ** (left + 1) - 1)), 2.2 * weight
    means, weights = np.array(sorted(points)).T
    return Prior.of(means, 1.0, weights)


def _climbing(grid: Grid, prior: Prior, workers: Workers) -> Iterator[tuple[float, Prior]]:
    """Priors with their risks. Each point gains weight if its loss is above the average, and moves up the loss's slope.

    A grid's losses jump, so a step is halved whenever it turns round.
    """
    span, rates, before = grid.bandit.span, _RATES, np.zeros(1)
    is_free = ~np.isin(prior.means, span) | (len(prior.means) == 2)  # an edge stays, to keep the first batch small
    while True:
        near = np.clip(np.outer([1, 1 - _BESIDE, 1 + _BESIDE], prior.means), *span)
        risk, losses = grid.over(near.ravel()).losses(np.append(prior.weights, 0 * near[1:]), workers)
        yield risk, prior
        losses = losses.reshape(near.shape) + 1e-300
        ratios = losses / (prior.weights @ losses[0])
        here, inside, outside = np.log(ratios)
        pull = np.array([here, is_free * (outside - inside) / (2 * _BESIDE)])
        rates, before = rates * np.where(pull * before < 0, 0.5, 1.3), pull
        steps = np.clip(rates * pull, -_LONGEST_STEPS, _LONGEST_STEPS)
        if (steps * pull).sum(axis=0) @ (prior.weights * ratios[0]) / 2 < _SETTLED * (grid.looks > 1):
            return
        weights = prior.weights * np.exp(steps[0])
        prior = replace(prior, means=np.clip(prior.means * np.exp(steps[1]), *span), weights=weights / weights.sum())
