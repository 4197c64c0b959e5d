"""Nature's worst prior against all plans, and the plan that comes nearest to it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Floats
from ...generators import last
from ...workers import Workers
from ..bandit import Bandit
from ..game import Game, Standing
from ..grids import dense_grid
from ..priors import Prior
from ..schedule import Sizing
from .grid import Grid
from .tree import Tree

MOST_LOOKS = 15
"""More would need a finer grid than can be waited for, and gain under 3%."""

COARSE = 16
"""The times on a first search's grid."""

_COARSE_ERROR = 0.03
_GAP = 0.003
_TRACE = 2e-4  # a little weight everywhere keeps a Bayes plan sensible where the prior has none
_BIASES = np.array(sorted(np.arange(-60, 61) / 1000, key=abs))  # of the difference at the peak, the least first
_MOST_BIAS = 0.15  # standard errors at the last look: about one cell
_PLAN_WORK = 1.5e6  # looks × points³ of a round, which then takes a twentieth of a second


@dataclass(frozen=True)
class Bound:
    """No plan's worst case is below `value`, from which the grids' `error` has been taken off."""

    value: float
    error: float
    prior: Prior

    @classmethod
    def provisional(cls, risk: float, prior: Prior) -> "Bound":
        """From a search's coarse grid, whose error is not yet known."""
        return cls(max(risk, 0) * (1 - _COARSE_ERROR), max(risk, 0) * _COARSE_ERROR, prior)


def coarse_grid(bandit: Bandit, sizing: Sizing, is_steady: bool) -> Grid:
    """For a first search, with as many looks as the bandit has."""
    core = 1.5 * np.sqrt(bandit.variances).sum() / math.sqrt(math.sqrt(bandit.own))
    differences = dense_grid(bandit.span, min(core, bandit.largest_gap), 0.6)
    return Grid(bandit, sizing, min(len(bandit.sizes) - 1, MOST_LOOKS), is_steady, COARSE, differences)


def fine_grid(grid: Grid) -> Grid:
    """The finest that a search can afford."""
    points = (_PLAN_WORK / (1 + 2 * grid.is_steady) / (grid.looks + 1)) ** (1 / 3)
    return replace(grid, points=min(max(round(points), 44), 56))


def minimax(grid: Grid, workers: Workers) -> Iterator[Standing[Tree]]:
    """Better and better plans: on this grid, and then on a fine one."""
    smooth, fine, sizes = _smooth_prior(grid, workers), fine_grid(grid), np.abs(grid.differences)
    for standing in _play(grid, [smooth], workers, 8):
        yield standing
    # On a wide range the first batch fixes the loss at the edge, so its size must be on the grid.
    anchor = 2 * fine.risk(_evened(grid, standing.prior), workers) * (1 + _GAP) / sizes.max()
    # Too much weight far out costs little, and keeps a plan from losing between the worst prior's points.
    is_far = sizes > min(2.5 * sizes[smooth.argmax()], 0.9 * sizes.max())
    firsts = [standing.prior, *(np.where(is_far, more * smooth, standing.prior) for more in (1, 1.6, 2.5, 4))]
    yield from _play(replace(fine, anchor=anchor), firsts, workers, 24)


def _smooth_prior(grid: Grid, workers: Workers) -> Floats:
    """Near the worst, by multiplicative weights. Like arms may be swapped at random, which halves the game."""
    columns: list[Floats] = []

    def reply(weights: Floats) -> tuple[None, Floats]:
        columns.append(_evened(grid, grid.losses(_evened(grid, weights), workers)[1]))
        return None, columns[-1]

    sizes = np.abs(grid.differences)
    peak = min(1.7 * np.sqrt(grid.bandit.variances).sum() / grid.bandit.own**0.25, sizes.max())
    count = min(round(4 * (1 + math.log(sizes.max() / peak))), 20)
    return last(Game(reply).play(_multiplied(sizes, peak, columns), None, _GAP, count)).prior


def _trace(grid: Grid) -> Floats:
    return _TRACE / np.maximum(np.abs(grid.differences), 1) / len(grid.differences)


def _play(grid: Grid, firsts: list[Floats], workers: Workers, rounds: int) -> Iterator[Standing[Tree]]:
    found: list[tuple[Tree, Floats]] = []

    def reply(weights: Floats) -> tuple[Tree, Floats]:
        losses = grid.regret(tree := grid.best(_evened(grid, weights), workers))
        found.append(_balanced(grid, tree, losses))
        return tree, losses

    trace = _trace(grid)
    for standing in Game(reply).play([each + trace for each in firsts], None, _GAP, rounds, trace):
        tree, losses = min(found, key=lambda pair: pair[1].max())
        yield replace(standing, rule=tree, losses=losses)
        if losses.max() <= standing.lower * (1 + _GAP):
            return


def _balanced(grid: Grid, tree: Tree, losses: Floats) -> tuple[Tree, Floats]:
    """The cells put a threshold only so near to where it belongs. A small head start evens out the two peaks."""
    differences, signals = grid.differences, grid.bandit.signals(grid.differences)
    logs, biases = np.log(losses / np.abs(differences) + 1e-300), _BIASES * abs(signals[losses.argmax()])
    biases = biases[np.abs(biases) <= _MOST_BIAS / math.sqrt(tree.informations.max() or 1)]
    moved = np.empty((len(biases), len(losses)))
    for side in (differences < 0, differences > 0):
        moved[:, side] = logs[side] + np.outer(biases, np.gradient(logs[side], signals[side]))
    tried = np.exp(moved) * np.abs(differences)
    best = int(tried.max(axis=1).argmin())
    return replace(tree, bias=float(biases[best])), tried[best]


def _evened(grid: Grid, values: Floats) -> Floats:
    bandit = grid.bandit
    is_symmetric = len(set(bandit.variances)) == 1 and not (bandit.rates or bandit.worthwhile)
    return (values + values[::-1]) / 2 if is_symmetric else values


def _multiplied(sizes: Floats, peak: float, columns: list[Floats]) -> Iterator[Floats]:
    """Priors, each made from the last one's losses, which the caller appends to the `columns`.

    Multiplicative weights find large differences' tiny ones sooner than the game.
    """
    weights = np.exp(-0.5 * (np.log(sizes / peak) / 0.15) ** 2)
    weights = weights / weights.sum() + 0.004 * (sizes > peak) * (peak / sizes) ** 1.5
    weights[[0, -1]] += 0.02 * peak / sizes.max()
    rates, before = np.full(len(sizes), 3.0), np.zeros(len(sizes))
    while True:
        yield (weights := weights / weights.sum())
        excess = np.clip(np.log((columns[-1] + 1e-12) / (weights @ columns[-1] + 1e-12)), -0.3, 0.3)
        rates, before = np.clip(rates * np.where(excess * before < 0, 0.55, 1.25), 0.3, 40), excess
        weights = np.maximum(weights * np.exp(np.clip(rates * excess, -1, 1)), 1e-7 * peak / sizes.max() / len(sizes))
