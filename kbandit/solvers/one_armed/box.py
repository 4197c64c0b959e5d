"""The box of possible (mean, variance), and a rule's worst regret over it."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Floats
from ..grids import dense_grid, summit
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
        low = self.problem.lowest_variance
        count = min(math.ceil(-math.log(low) / 0.25), 12) if low < 1 else 0
        return np.geomspace(1, low, round(count * self.fineness) + 1)[::-1].copy()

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

    def by_level(self, losses: Floats) -> list[Floats]:
        return np.split(losses, np.cumsum([len(row) for row in self.rows])[:-1])

    def worst_point(self, regrets: Regrets, losses: Floats) -> tuple[float, float]:
        """The (mean, variance) of the highest loss, between the grid's points too."""
        tops = [summit(row, part) for row, part in zip(self.rows, self.by_level(losses), strict=True)]
        best = max(range(len(tops)), key=lambda level: (round(tops[level][1], 9), level))
        found = [(tops[best][1], tops[best][0], float(self.levels[best]))]
        for side in (-1, 1) if len(tops) > 2 else ():
            heights = [
                summit(row, part * (side * row > 0))[1]
                for row, part in zip(self.rows, self.by_level(losses), strict=True)
            ]
            variance = math.exp(summit(np.log(self.levels), np.array(heights))[0])
            if not np.isclose(variance, self.levels).any():
                row = self.row(variance)
                mean, loss = summit(row, regrets.at(row, variance) * self.weight(variance))
                found.append((loss, mean, variance))
        return max(found)[1:]
