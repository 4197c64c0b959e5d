"""The regret of any stopping rule (Theorem 1).

Given the state, the chance that the trial is still on does not depend on the true mean. So one forward pass for a
variance gives the regret at every mean.
"""

import numpy as np

from ...arrays import Floats
from ...kernels import native
from ...workers import Workers
from .mesh import WINDOW, Mesh, Sheet, clusters
from .rule import Look, StoppingRule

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
            on[1:, open_] = self._forward(means[open_], variance, safe)
        return rule.start * np.clip(on, 0, 1)

    def at(self, means: Floats, variance: float) -> Floats:
        tried = self.rule.problem.bandit.shares @ self.still_on(means, variance)
        return np.maximum(np.where(means > 0, 1 - tried, -tried) * means, 0)

    def over(self, means: list[Floats], variances: Floats) -> list[Floats]:
        """Regret at each variance's own means."""
        return list(self.workers.map(lambda pair: self.at(*pair), zip(means, variances.tolist(), strict=True)))

    def _forward(self, means: Floats, variance: float, safe: Floats) -> Floats:
        """A sheet narrows as its lowest means are all but stopped and its highest are safe, and splits between means
        that the data have told apart.
        """
        problem, chances, now = self.rule.problem, np.empty((len(safe), len(means))), np.ones(len(means))
        sheets: list[tuple[Sheet | None, int, int]] = [(None, 0, len(means))]
        for index, look in enumerate(self.rule.looks):
            self.workers.check()
            is_stopped = (means < 0) & (now * (1 - means) < _NEGLIGIBLE)
            unsafe, earlier, sheets = int(means.searchsorted(safe[index], "right")), sheets, []
            for before, low, high in earlier:
                high = min(high, unsafe)
                while low < high and is_stopped[low]:
                    now[low], low = 0, low + 1
                for run in clusters(
                    means[low:high], variance / problem.times[index] + problem.bandit.baseline_variance
                ):
                    part = slice(low + run.start, low + run.stop)
                    sheet = before.following(means[part]) if before else self._first_sheet(means[part], variance)
                    now[part] = self._cut(sheet, look)
                    sheets.append((sheet, part.start, part.stop))
            if not sheets:
                chances[index:] = now
                break
            chances[index] = now
        return chances

    def _first_sheet(self, means: Floats, variance: float) -> Sheet:
        sheet, within = Sheet(self._mesh, variance, means, 0), self._mesh.within_batch[0]
        sheet.values += 1 if within is None else within.T
        return sheet

    def _cut(self, sheet: Sheet, look: Look) -> Floats:
        """Leaves what goes on, and gives its chance at the sheet's means."""
        spared = (1 - self.rule.resolve) * sheet.values if self.rule.resolve < 1 else None
        look.cut(sheet)
        if spared is not None:
            sheet.values = self.rule.resolve * sheet.values + spared
        return native.expectations(sheet.values.sum(axis=0), sheet.centres, sheet.spread)
