"""The box of possible (mean, variance) that nature chooses from in the minimax game."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Floats
from ..grids import dense_grid, variance_grid
from ..priors import Prior
from .mesh import OneArmed
from .regret import Regrets


@dataclass(frozen=True)
class Box:
    """A grid of truths: a row of means, at its own scale, for each of some variances."""

    problem: OneArmed
    relative: bool = False
    """Whether a loss is regret·√(1 / true variance) rather than regret."""
    fineness: float = 1.0

    @cached_property
    def levels(self) -> Floats:
        return variance_grid(self.problem.lowest_variance, self.fineness)

    def row(self, variance: float) -> Floats:
        return dense_grid(self.problem.bandit.span, 2 * math.sqrt(variance), self.fineness)

    @cached_property
    def rows(self) -> list[Floats]:
        return [self.row(variance) for variance in self.levels]

    @cached_property
    def means(self) -> Floats:
        return np.concatenate(self.rows)

    @cached_property
    def variances(self) -> Floats:
        return np.repeat(self.levels, [len(row) for row in self.rows])

    def weight(self, variances: Floats | float) -> Floats:
        return np.power(variances, -0.5 * self.relative)

    def losses(self, regrets: Regrets) -> Floats:
        return np.concatenate(regrets.over(self.rows, self.levels)) * self.weight(self.variances)

    @property
    def idle_losses(self) -> Floats:
        return np.maximum(self.means, 0) * self.weight(self.variances)

    def for_bayes(self, prior: Prior) -> Prior:
        """The weights under which plain regret has the prior's expected loss."""
        return Prior(prior.means, prior.variances, prior.weights * self.weight(prior.variances))

    def placed(self, prior: Prior, levels: Iterable[int]) -> Floats:
        """Weights on the box: a prior for the largest variance, rescaled to each of these levels."""
        weights = np.zeros(len(self.means))
        for level in levels:
            row, means = self.rows[level], prior.means * self.levels[level] ** 0.5
            np.add.at(self.by_level(weights)[level], np.abs(row[:, None] - means).argmin(axis=0), prior.weights)
        return weights / weights.sum()

    def by_level(self, losses: Floats) -> list[Floats]:
        return np.split(losses, np.cumsum([len(row) for row in self.rows])[:-1])
