"""The regret of any stopping rule (Theorem 1).

Given the state, the chance that the trial is still on does not depend on the true mean. So one forward pass for a
variance gives the regret at every mean.
"""

import numpy as np

from ...arrays import Floats
from ...kernels import native
from ...workers import Workers
from .mesh import WINDOW, Mesh, Sheet, clusters
from .rule import StoppingRule


class Regrets:
    def __init__(self, rule: StoppingRule, workers: Workers, resolution: float = 1.0) -> None:
        self.rule, self.workers = rule, workers
        self._mesh = Mesh(rule.problem, resolution, rule.uses_scatter)

    def still_on(self, means: Floats, variance: float) -> Floats:
        """[k, i] is the chance that batch k goes to the new arm at means[i]."""
        rule, problem = self.rule, self.rule.problem
        on = np.ones((len(rule.looks) + 1, len(means)))
        if rule.looks:
            reach = WINDOW * np.sqrt(variance / problem.times + problem.bandit.baseline_variance)
            low, highs = rule.undecided
            low, high = low - reach[0] if rule.resolve == 1 else -np.inf, (highs + reach).max()
            on[1:, means < low] = 0
            open_ = np.flatnonzero((means >= low) & (means <= high))
            open_ = open_[np.argsort(means[open_])]
            for run in clusters(means[open_], variance):
                on[1:, open_[run]] = self._forward(means[open_[run]], variance)
        return rule.start * np.clip(on, 0, 1)

    def at(self, means: Floats, variance: float) -> Floats:
        tried = self.rule.problem.bandit.shares @ self.still_on(means, variance)
        return np.maximum(np.where(means > 0, 1 - tried, -tried) * means, 0)

    def over(self, means: list[Floats], variances: Floats) -> list[Floats]:
        """Regret at each variance's own means."""
        return list(self.workers.map(lambda pair: self.at(*pair), zip(means, variances.tolist(), strict=True)))

    def _forward(self, means: Floats, variance: float) -> list[Floats]:
        sheet, first_scatter = Sheet(self._mesh, variance, means, 0), self._mesh.item_scatter[0]
        sheet.values += 1 if first_scatter is None else first_scatter.T
        chances = []
        for index, look in enumerate(self.rule.looks):
            self.workers.check()
            sheet = sheet.following() if index else sheet
            spared = (1 - self.rule.resolve) * sheet.values if self.rule.resolve < 1 else None
            look.cut(sheet)
            if spared is not None:
                sheet.values = self.rule.resolve * sheet.values + spared
            chances.append(native.expectations(sheet.values.sum(axis=0), sheet.centres, sheet.spread))
        return chances
