"""The exact figures of a two-armed plan that branches."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from ...solvers.plans.tree import Tree, cell_chances, regret_of
from .base import ExactEndings, NearlyGaussian

_UNEVEN_ERROR = 0.25  # of yes/no outcomes, over the root of all their events: uneven splits leave some skew


@dataclass(frozen=True)
class TreeRegret(NearlyGaussian):
    """By one pass through the table, with each cell cut into `resolution` parts."""

    tolerance = 1e-3
    resolutions = (2, 4)
    searching = 2

    tree: Tree

    def _figures(self, means: Floats, resolution: float) -> Floats:
        levels, weights = self.tree.weights(self.bandit.items, round(resolution))
        chances = cell_chances(
            self.bandit.signals(means[:, 1] - means[:, 0], means[:, 0]) + self.tree.bias, levels, round(resolution)
        )
        return weights.reshape(len(weights), -1) @ chances.reshape(len(means), -1).T

    def regret(self, means: Floats, resolution: float, variance: float = 1.0) -> Floats:
        return regret_of(means[:, 1] - means[:, 0], self._figures(means, resolution))

    def endings(self, means: Floats) -> ExactEndings | None:
        figures = self._figures(means, self.searching)
        second = np.clip(np.where(means[:, 1] > means[:, 0], 1 - figures[2], figures[3]), 0, 1)
        return ExactEndings(np.column_stack([1 - second, second]), figures[4])

    @property
    def first_look(self) -> float:
        return float(self.tree.handed[self.tree.targets[0, 0]]) / self.bandit.items / 2

    @property
    def relative_error(self) -> float:
        skew = 0.0 if self.is_gaussian else _UNEVEN_ERROR * (2 * self.first_look / self.events / self.bandit.own) ** 0.5
        return super().relative_error + skew
