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

_NEGLIGIBLE = 1e-9  # regret


class Regrets:
    def __init__(self, rule: StoppingRule, workers: Workers, resolution: float = 1.0) -> None:
        self.rule, self.workers = rule, workers
        self._mesh = Mesh(rule.problem, resolution, rule.learns_variance)

    def still_on(self, means: Floats, variance: float) -> Floats:
        """[k, i] is the chance that batch k goes to the new arm at means[i]."""
        rule, problem = self.rule, self.rule.problem
        on = np.ones((len(rule.looks) + 1, len(means)))
        if rule.looks:
            margin = WINDOW * np.sqrt(variance / problem.times + problem.bandit.baseline_variance)
            low, highs = rule.undecided
            low = low - margin[0] if rule.resolve == 1 else -np.inf
            safe = np.maximum.accumulate((highs + margin)[::-1])[::-1]  # above this, no look from here on will stop
            on[1:, means < low] = 0
            open_ = np.flatnonzero((means >= low) & (means <= safe[0]))
            open_ = open_[np.argsort(means[open_])]
            for run in clusters(means[open_], variance):
                on[1:, open_[run]] = self._forward(means[open_[run]], variance, safe)
        return rule.start * np.clip(on, 0, 1)

    def at(self, means: Floats, variance: float) -> Floats:
        tried = self.rule.problem.bandit.shares @ self.still_on(means, variance)
        return np.maximum(np.where(means > 0, 1 - tried, -tried) * means, 0)

    def over(self, means: list[Floats], variances: Floats) -> list[Floats]:
        """Regret at each variance's own means."""
        return list(self.workers.map(lambda pair: self.at(*pair), zip(means, variances.tolist(), strict=True)))

    def _forward(self, means: Floats, variance: float, safe: Floats) -> Floats:
        """The sheet narrows as the lowest means are all but stopped and the highest are safe."""
        sheet, first_within = Sheet(self._mesh, variance, means, 0), self._mesh.within_batch[0]
        sheet.values += 1 if first_within is None else first_within.T
        chances, now, low, high = np.empty((len(safe), len(means))), np.empty(len(means)), 0, len(means)
        for index, look in enumerate(self.rule.looks):
            self.workers.check()
            if index:
                high = int(means.searchsorted(safe[index], "right"))
                while low < high and means[low] < 0 and now[low] * (1 - means[low]) < _NEGLIGIBLE:
                    now[low], low = 0, low + 1
                if low >= high:
                    chances[index:] = now
                    break
                sheet = sheet.following(means[low:high])
            spared = (1 - self.rule.resolve) * sheet.values if self.rule.resolve < 1 else None
            look.cut(sheet)
            if spared is not None:
                sheet.values = self.rule.resolve * sheet.values + spared
            now[low:high] = native.expectations(sheet.values.sum(axis=0), sheet.centres, sheet.spread)
            chances[index] = now
        return chances
