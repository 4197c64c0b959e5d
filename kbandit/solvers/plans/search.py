"""Nature's worst prior against all plans: the bound that it gives, and the plan that comes nearest to it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Floats
from ...generators import last
from ...workers import Workers
from ..bandit import Bandit, World
from ..game import Game, Standing
from ..grids import dense_grid
from ..priors import Prior
from ..schedule import Sizing
from .grid import Grid
from .tree import Tree

MOST_LOOKS = 15
"""More would need a finer grid than can be waited for, and gain under 3%."""

_COARSE, _BOUND_POINTS = 16, 32
# The part of the step between those two grids that is taken off again. Second-order convergence would need a third,
# and first-order, which is that of unlimited looks, all of it.
_EXTRAPOLATION, _UNLIMITED_EXTRAPOLATION = 2 / 3, 1.2
_GRID_LUCK = 0.0015  # two grids can miss the best first batch by just as much
_GAP = 0.003
_TRACE = 2e-4  # a little weight everywhere keeps a Bayes plan sensible where the prior has none
_PLAN_WORK = 1.5e6  # looks × points³ of a round, which then takes a twentieth of a second


@dataclass(frozen=True)
class Bound:
    """No plan's worst case is below `value`, from which the grids' `error` has been taken off."""

    value: float
    error: float
    prior: Prior


def coarse_grid(bandit: Bandit, sizing: Sizing, is_steady: bool) -> Grid:
    """For a first search, with as many looks as the bandit has."""
    core = 1.5 * np.sqrt(bandit.variances).sum() / math.sqrt(math.sqrt(bandit.own))
    differences = dense_grid(bandit.span, min(core, bandit.largest_gap), 0.6)
    return Grid(bandit, sizing, min(len(bandit.sizes) - 1, MOST_LOOKS), is_steady, _COARSE, differences)


def fine_grid(grid: Grid) -> Grid:
    """The finest that a search can afford."""
    points = (_PLAN_WORK / (1 + 2 * grid.is_steady) / (grid.looks + 1)) ** (1 / 3)
    return replace(grid, points=min(max(round(points), 36), 56))


def least_possible(bandit: Bandit, is_steady: bool, workers: Workers, start: Prior | None = None) -> Bound:
    """Over all plans with as many batches: a calendar, a delay or a guardrail only takes some away."""
    free = replace(bandit, world=World())
    grid = coarse_grid(free, Sizing(bandit.items, rollout=bandit.rollout), is_steady)
    first = _first_prior(grid, workers) if start is None else _on(grid, start)
    # Few looks make a round cheap, and the game slow to settle; so do unlike arms.
    searched = replace(grid, points=_BOUND_POINTS) if grid.looks == 1 else grid
    rounds = 20 if grid.looks < 3 or len(set(bandit.variances)) > 1 else 5
    weights = _evened(grid, last(_play(searched, [first], workers, rounds, True)).prior)
    is_unlimited = len(bandit.sizes) - 1 > MOST_LOOKS
    grid = replace(grid, looks=0) if is_unlimited else grid
    coarse, fine = (each.risk(weights, workers) for each in (grid, replace(grid, points=_BOUND_POINTS)))
    error = abs(coarse - fine) * (_UNLIMITED_EXTRAPOLATION if is_unlimited else _EXTRAPOLATION) + _GRID_LUCK * fine
    return Bound(max(min(fine, coarse) - error, 0), error, Prior.of(grid.differences, 1.0, weights))


def minimax(grid: Grid, workers: Workers) -> Iterator[Standing[Tree]]:
    """Better and better plans: on this grid, and then on a fine one."""
    for standing in _play(grid, [_first_prior(grid, workers)], workers, 8):
        yield standing
    # On a wide range the first batch fixes the loss at the edge, so its size must be on the grid.
    fine = fine_grid(grid)
    anchor = 2 * fine.risk(_evened(grid, standing.prior), workers) * (1 + _GAP) / np.abs(grid.differences).max()
    edges = standing.prior * (np.abs(grid.differences) > 0.9 * np.abs(grid.differences).max())
    yield from _play(replace(fine, anchor=anchor), [standing.prior + more * edges for more in (0, 1, 3)], workers, 30)


def _play(grid: Grid, firsts: list[Floats], workers: Workers, rounds: int, by_coin: bool = False) -> Iterator[Standing[Tree]]:
    """`by_coin` lets like arms be swapped at random, which changes no bound and halves the game."""

    def reply(weights: Floats) -> tuple[Tree, Floats]:
        losses = grid.regret(tree := grid.best(_evened(grid, weights), workers))
        return tree, _evened(grid, losses) if by_coin else losses

    trace = _TRACE / np.maximum(np.abs(grid.differences), 1) / len(grid.differences)
    return Game(reply).play([each + trace for each in firsts], None, _GAP, rounds, trace)


def _evened(grid: Grid, values: Floats) -> Floats:
    bandit = grid.bandit
    return (values + values[::-1]) / 2 if len(set(bandit.variances)) == 1 and not bandit.rates else values


def _first_prior(grid: Grid, workers: Workers) -> Floats:
    """By multiplicative weights, which find the tiny weights of large differences sooner than the game does."""
    bandit, sizes = grid.bandit, np.abs(grid.differences)
    peak = min(1.7 * np.sqrt(bandit.variances).sum() / bandit.own**0.25, sizes.max())
    weights = np.exp(-0.5 * (np.log(sizes / peak) / 0.15) ** 2)
    weights = weights / weights.sum() + 0.004 * (sizes > peak) * (peak / sizes) ** 1.5
    weights[[0, -1]] += 0.02 * peak / sizes.max()
    rates, before, best = np.full(len(sizes), 3.0), np.zeros(len(sizes)), (-1.0, weights)
    for _ in range(min(4 + round(4 * math.log(sizes.max() / peak)), 20)):
        weights /= weights.sum()
        losses = _evened(grid, grid.regret(grid.best(weights, workers)))
        best = max(best, (risk := float(weights @ losses), weights), key=lambda pair: pair[0])
        excess = np.clip(np.log((losses + 1e-12) / (risk + 1e-12)), -0.3, 0.3)
        rates, before = np.clip(rates * np.where(excess * before < 0, 0.55, 1.25), 0.3, 40), excess
        weights = np.maximum(weights * np.exp(np.clip(rates * excess, -1, 1)), 1e-7 * peak / sizes.max() / len(sizes))
    return best[1]


def _on(grid: Grid, prior: Prior) -> Floats:
    places = np.abs(grid.differences - prior.means[:, None]).argmin(axis=1)
    return np.bincount(places, prior.weights, len(grid.differences))


def many_armed_bound(bandit: Bandit) -> float:
    """For any number of batches, by how little of a time t a plan can spend on the least-tried of A − 1 arms.

    Were that arm better by δ, the data so far would differ by δ²·t/(2·D·(A − 1)) in Kullback–Leibler divergence, and so
    its chance of being played would be at most the q whose own divergence from 1/(A − 1) is as large.
    """
    variances = np.sort(bandit.variances[1:])[::-1]
    times, found = (np.arange(200) + 1) / 200, 0.0  # the ends of the steps, so that the sum is on the safe side
    gaps = np.geomspace(min(1, bandit.span[1]), min(bandit.span[1], 40 / math.sqrt(bandit.own)), 40)[:, None]
    for count in range(2, len(variances) + 1):
        chances = np.linspace(1 / count, 1 - 1e-9, 400)
        divergences = np.log(1 / count / chances) / count + (1 - 1 / count) * np.log((1 - 1 / count) / (1 - chances))
        seen = bandit.signals(gaps) ** 2 * np.minimum(times, bandit.own) / (2 * variances[count - 1] * count)
        found = max(found, float((gaps * (1 - np.interp(seen, divergences, chances))).mean(axis=1).max()))
    return found
