"""The best of all two-armed strategies that give each arm one opening batch: Bayes for a prior, and minimax."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from ...kernels import native
from ...workers import Workers
from ..bandit import gaps_to_best
from ..game import Game, Standing
from ..grids import dense_grid
from ..priors import Prior
from .lattice import Lattice, LatticeRule

RESOLUTIONS = (1.3, 1.8, 2.7)
"""For final figures: a sharp threshold needs finer grids than Bather's rule does."""
_GAP = 0.0004  # well inside the promised 0.5%, which leaves room for the grids' errors
_ROUNDS = 60
_SEARCH_RESOLUTION = 1.3
_FARTHEST_BOUND = 1e12


@dataclass(frozen=True)
class Solution:
    rule: LatticeRule
    risk: float


def solve(lattice: Lattice, prior: Prior, workers: Workers, resolution: float) -> Solution:
    """The prior is on the difference alone."""
    bandit, spacing = lattice.bandit, lattice.spacing(resolution)
    stakes, myopic = prior.weights * prior.means, _myopic_bounds(lattice.variances, prior)
    # Risk lives near the bound, so a wide prior needs no wide grid.
    near, margin = np.clip(myopic, prior.means.min(), prior.means.max()), 2 * np.sqrt(lattice.variances)
    near = np.clip(near, -8 * margin[0], 8 * margin[0])
    windows = lattice.windows(np.minimum(near, 0) - margin, np.maximum(near, 0) + margin, spacing)
    risk, bounds = native.solve_lattice(
        lattice.variances / spacing**2,
        lattice.children,
        windows,
        lattice.layers,
        lattice.shares,
        myopic / spacing,
        prior.means / spacing,
        stakes,
        workers.flag,
    )
    workers.check()
    opening = prior.weights @ gaps_to_best(bandit.along_curve(prior.means)) @ bandit.shares[:2]
    return Solution(LatticeRule(lattice, bounds * spacing, np.zeros((len(bounds), 2))), risk + float(opening))


def _myopic_bounds(variances: Floats, prior: Prior) -> Floats:
    """Where the posterior mean of the difference is 0, by bisection in logs so that no prior can underflow."""
    if prior.means.min() >= 0 or prior.means.max() <= 0:
        return np.full(len(variances), -_FARTHEST_BOUND if prior.means.max() > 0 else _FARTHEST_BOUND)
    grid = np.geomspace(variances.min(), variances.max(), 24)[:, None]
    low, high = np.full(grid.shape, -25.0), np.full(grid.shape, 25.0)
    for _ in range(36):
        middle = (low + high) / 2
        logs = np.log(prior.weights) + (np.sinh(middle) - prior.means / 2) * prior.means / grid
        above = (np.exp(logs - logs.max(axis=1, keepdims=True)) @ prior.means > 0)[:, None]
        low, high = np.where(above, low, middle), np.where(above, middle, high)
    return np.interp(variances, grid[:, 0], np.sinh(low[:, 0]))


def differences(lattice: Lattice) -> Floats:
    """Nature's choices in the minimax game."""
    return dense_grid(lattice.bandit.span, 2 * float(np.sqrt(lattice.variances.min())), 1.5)


def minimax(lattice: Lattice, workers: Workers) -> Iterator[Standing[LatticeRule]]:
    grid = differences(lattice)

    def reply(weights: Floats) -> tuple[LatticeRule, Floats]:
        rule = solve(lattice, Prior.of(grid, 1.0, weights), workers, _SEARCH_RESOLUTION).rule
        return rule, rule.curve(lattice.bandit.largest_gap, workers, _SEARCH_RESOLUTION)(grid)

    peak, first = 1.6 * np.sqrt(lattice.bandit.variances).sum(), np.zeros(len(grid))
    first[[np.abs(grid + peak).argmin(), np.abs(grid - peak).argmin()]] = 0.5
    return Game(reply).play([first], None, _GAP, _ROUNDS)
