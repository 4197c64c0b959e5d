"""The regret of any stopping rule (Theorem 1).

Given the state, the chance that the trial is still on does not depend on the true mean. So one forward pass for a
variance gives the regret at every mean.
"""

import numpy as np

from ...arrays import Floats
from ...kernels import native
from ...workers import Workers
from ..crossing import RunningMean
from .mesh import WINDOW, Ends, Sheet, clusters, mesh_of
from .rule import Look, StoppingRule

_NEGLIGIBLE = 1e-9  # regret
_PLAIN_SCORES = -1.5, 10.0  # standard errors under 0: such bounds suit the one grid of the quicker boundary crossing


class Regrets:
    def __init__(self, rule: StoppingRule, workers: Workers, resolution: float = 1.0) -> None:
        self.rule, self.workers = rule, workers
        self._mesh = mesh_of(rule.problem, resolution, rule.learns_variance)

    def still_on(self, means: Floats, variance: float) -> Floats:
        """[k, i] is the chance that batch k goes to the new arm at means[i]."""
        rule, problem = self.rule, self.rule.problem
        on = np.ones((len(rule.looks) + 1, len(means)))
        if rule.looks:
            margin = WINDOW * np.sqrt(variance / problem.times + problem.bandit.baseline_variance)
            lows, highs = rule.undecided
            low = lows[0] - margin[0] if rule.resolve == 1 else -np.inf
            safe = np.maximum.accumulate((highs + margin)[::-1])[::-1]  # above this, no look from here on will stop
            on[1:, means < low] = 0
            open_ = np.flatnonzero((means >= low) & (means <= safe[0]))
            open_ = open_[np.argsort(means[open_])]
            on[1:, open_] = self._forward(means[open_], variance, safe)
        return rule.start * np.clip(on, 0, 1)

    def at(self, means: Floats, variance: float) -> Floats:
        rule, times = self.rule, self.rule.problem.times
        if rule.looks and rule.resolve == 1 and not rule.learns_variance:
            scores = -rule.bounds() * np.sqrt(times / variance)
            if _PLAIN_SCORES[0] <= scores.min() and scores.max() <= _PLAIN_SCORES[1]:
                process = RunningMean(variance, False, rule.problem.bandit.baseline_variance)
                self.workers.check()
                regret = np.maximum(process.regret(times, times, scores, means, self._mesh.resolution), 0)
                return rule.start * regret + (1 - rule.start) * np.maximum(means, 0)
        tried = self.rule.problem.bandit.shares @ self.still_on(means, variance)
        return np.maximum(np.where(means > 0, 1 - tried, -tried) * means, 0)

    def over(self, means: list[Floats], variances: Floats) -> list[Floats]:
        """Regret at each variance's own means."""
        return list(self.workers.map(lambda pair: self.at(*pair), zip(means, variances.tolist(), strict=True)))

    def _ends(self, variance: float) -> list[Ends]:
        """At each look, the means that matter. No trial that is still on lies lower, and none that lies higher can
        come back to a boundary.
        """
        mesh, (lows, highs) = self._mesh, self.rule.undecided
        doubts, spacings = variance / self.rule.problem.times, variance**0.5 * mesh.spacings
        falls = WINDOW * np.sqrt(np.maximum(doubts[:, None] - doubts, 0))
        highest = np.max(highs + falls, axis=1, where=doubts[:, None] >= doubts, initial=-np.inf)
        lowest = np.append(-np.inf, lows[:-1] - np.diagonal(falls, 1) - WINDOW * spacings[:-1])
        return list(zip(np.where(self.rule.resolve == 1, lowest, -np.inf).tolist(), highest.tolist(), strict=True))

    def _forward(self, means: Floats, variance: float, safe: Floats) -> Floats:
        """A sheet narrows as its lowest means are all but stopped and its highest are safe, and splits between means
        that the data have told apart.
        """
        problem, chances, now = self.rule.problem, np.empty((len(safe), len(means))), np.ones(len(means))
        sheets: list[tuple[Sheet | None, int, int]] = [(None, 0, len(means))]
        doubts, listed = (variance / problem.times + problem.bandit.baseline_variance).tolist(), means.tolist()
        unsafe = means.searchsorted(safe, "right").tolist()
        for index, (look, ends) in enumerate(zip(self.rule.looks, self._ends(variance), strict=True)):
            self.workers.check()
            earlier, sheets = sheets, []
            for before, low, high in earlier:
                high = min(high, unsafe[index])
                while low < high and listed[low] < 0 and now.item(low) * (1 - listed[low]) < _NEGLIGIBLE:
                    now[low], low = 0, low + 1
                for run in clusters(means[low:high], doubts[index]):
                    part = slice(low + run.start, low + run.stop)
                    sheet = before.following(means[part], ends) if before else self._first(means[part], variance, ends)
                    self._cut(sheet, look, now[part])
                    sheets.append((sheet, part.start, part.stop))
            if not sheets:
                chances[index:] = now
                break
            chances[index] = now
        return chances

    def _first(self, means: Floats, variance: float, ends: Ends) -> Sheet:
        sheet, within = Sheet(self._mesh, variance, means, 0, ends), self._mesh.within_batch[0]
        sheet.values += 1 if within is None else within.T
        return sheet

    def _cut(self, sheet: Sheet, look: Look, chances: Floats) -> None:
        """Leaves what goes on, and brings its `chances` at the sheet's means up to date."""
        resolve = self.rule.resolve
        spared = (1 - resolve) * sheet.values if resolve < 1 else None
        sums = look.cut(sheet)
        if spared is not None:
            sheet.values = resolve * sheet.values + spared
            sums = np.array([[1, 1 - resolve], [0, resolve]]) @ sums
        native.update_chances(chances, sums, sheet.centres, sheet.spread, sheet.width - 1 - WINDOW * sheet.spread)
