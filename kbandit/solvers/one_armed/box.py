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

_CLOSE = 0.99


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

    def peaks(self, regrets: Regrets, losses: Floats) -> list[tuple[float, float]]:
        """The (mean, variance) of the highest loss, between the grid's points too.

        If the other side of 0 comes close, as it does for a minimax rule, its peak follows: a finer grid must decide.
        """
        found = sorted((self._peak(regrets, losses, side) for side in (-1, 1)), reverse=True)
        return [(mean, variance) for loss, mean, variance in found if loss >= _CLOSE * found[0][0]]

    def _peak(self, regrets: Regrets, losses: Floats, side: int) -> tuple[float, float, float]:
        def top(row: Floats, heights: Floats) -> tuple[float, float]:
            return summit(row[side * row > 0], heights[side * row > 0])

        means, heights = np.array(list(map(top, self.rows, self.by_level(losses)))).T
        best = max(range(len(heights)), key=lambda level: (round(heights[level], 9), level))
        found = [(float(heights[best]), float(means[best]), float(self.levels[best]))]
        variance = math.exp(summit(np.log(self.levels), heights)[0]) if len(heights) > 2 else 1.0
        if not np.isclose(variance, self.levels).any():
            row = self.row(variance)
            mean, loss = top(row, regrets.at(row, variance) * self.weight(variance))
            found.append((loss, mean, variance))
        return max(found)
