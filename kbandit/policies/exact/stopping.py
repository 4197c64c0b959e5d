"""The exact figures of a one-armed stopping rule."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from ...solvers.bandit import Bandit
from ...solvers.one_armed.counts import CountRecursion, CountRule
from ...solvers.one_armed.mesh import TOLERANCE, resolutions
from ...solvers.one_armed.regret import Regrets
from ...solvers.one_armed.rule import StoppingRule
from .base import ExactEndings, ExactRegret

_MEANS_AT_ONCE = 256  # bounds the memory of a count's table


@dataclass(frozen=True)
class StoppingRegret(ExactRegret):
    """Paper A's Theorem 1."""

    tolerance = TOLERANCE
    rough = 0.8

    rule: StoppingRule

    def regret(self, means: Floats, resolution: float, variance: float = 1.0) -> Floats:
        return Regrets(self.rule, self.workers, resolution).at(means[:, 1], variance)

    @property
    def resolutions(self) -> Sequence[float]:
        return resolutions(self.rule.problem, self.rule.learns_variance)

    @property
    def searching(self) -> float:
        return self.resolutions[0]

    @property
    def lowest_variance(self) -> float:
        return self.rule.problem.lowest_variance

    def endings(self, means: Floats) -> ExactEndings | None:
        return _endings(self.rule.problem.bandit, Regrets(self.rule, self.workers, 1.5).still_on(means[:, 1], 1.0))


@dataclass(frozen=True)
class CountRegret(ExactRegret):
    """A stopping rule's regret for 0/1 outcomes, which need no grid."""

    is_gaussian = False
    resolutions = (1, 1)

    bandit: Bandit
    rule: CountRule
    start_chance: float

    def _recursion(self, means: Floats) -> CountRecursion:
        assert self.bandit.challenger_rates
        self.workers.check()
        return CountRecursion(self.bandit, means, self.rule.farthest(self.bandit.challenger_rates.base))

    def regret(self, means: Floats, resolution: float, variance: float = 1.0) -> Floats:
        parts = np.array_split(means[:, 1], -(-len(means) // _MEANS_AT_ONCE))
        tried = np.concatenate([self._recursion(part).regret(self.rule) for part in parts])
        return self.start_chance * tried + (1 - self.start_chance) * np.maximum(means[:, 1], 0)

    def endings(self, means: Floats) -> ExactEndings | None:
        return _endings(self.bandit, self.start_chance * self._recursion(means[:, 1]).still_on(self.rule))


def _endings(bandit: Bandit, still_on: Floats) -> ExactEndings:
    """The new arm wins by getting the last batch."""
    starts, stopping = np.cumsum(bandit.shares) - bandit.shares, -np.diff(still_on, axis=0, prepend=1)
    return ExactEndings.at_looks(np.column_stack([1 - still_on[-1], still_on[-1]]), starts, stopping, bandit.own)
