"""Bather's upper-confidence rule (paper B, 2.6), and its simulation.

Each arm that is not known gets one opening batch. Every later batch goes to the arm with the largest
    mean + a·√(variance / time)·(2 + ζ),   ζ ~ Exp(1), fresh for each arm and batch.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, singles
from ..kernels import native
from .bandit import Bandit, gaps_to_best
from .simulation import Player, Simulation

_STAIRCASE_BATCHES_PER_POINT = 5  # the staircase costs K² a run, the general kernel K a point
_STAIRCASE_MOST_BATCHES = 1000


@dataclass(frozen=True)
class Bather:
    """Everything about the rule but its a."""

    bandit: Bandit
    stated_variances: tuple[float, ...]
    variance_floor: float | None = None
    """If set, variances are estimated from the opening batches, and kept above this share of the stated ones."""
    original: bool = False
    """Bather's own bonus for 0/1 outcomes (1.2): (4 + √n) / 15n, which has no a."""

    @property
    def opening_shares(self) -> Floats:
        known = self.bandit.has_known_arm
        return np.concatenate([np.zeros(int(known)), self.bandit.shares[: self.bandit.arms - known]])

    @property
    def later_sizes(self) -> tuple[int, ...]:
        return self.bandit.sizes[self.bandit.arms - self.bandit.has_known_arm :]

    def opening_loss(self, means: Floats) -> Floats:
        return gaps_to_best(means) @ self.opening_shares

    def simulation(self, a: Floats, means: Floats) -> Simulation:
        """`a` has a column for each arm, and either one row or a row for each row of `means`."""
        a = np.broadcast_to(a, means.shape)
        if self._suits_staircase(len(means)) and (a == a[0]).all():
            return Simulation(self.bandit, len(means), [self._staircase(a[0], means)])
        bandit, stated = self.bandit, np.array(self.stated_variances)
        items, batches = sum(bandit.sizes), len(bandit.sizes)
        base, step = (bandit.rates.base, bandit.rates.step) if bandit.rates else (0.0, 0.0)
        slopes, offset = a * np.sqrt(stated * batches), 0.0
        if self.original:
            one_success = batches / (step * items)
            slopes = np.broadcast_to((stated > 0) * one_success * math.sqrt(items / batches) / 15, a.shape)
            offset = one_success * 4 / 15
        settings = (bandit.has_known_arm, offset, *self._variance_estimation(), base, step)
        return Simulation.of_rule(bandit, means, lambda points: native.BatherRule(singles(slopes[points]), *settings))

    def _variance_estimation(self) -> tuple[Floats, NDArray[np.float32], float]:
        bandit, stated, items = self.bandit, np.array(self.stated_variances), sum(self.bandit.sizes)
        freedom = np.maximum(np.rint(self.opening_shares * items) - 1, 0) * (self.variance_floor is not None)
        true = np.full(bandit.arms, 1 / (bandit.rates.step**2 * items)) if bandit.rates else np.array(bandit.variances)
        truth = np.divide(true, stated, out=np.zeros(bandit.arms), where=stated > 0).astype(np.float32)
        return freedom, truth, self.variance_floor or 0.0

    def _suits_staircase(self, points: int) -> bool:
        bandit, later = self.bandit, self.later_sizes
        return (
            bandit.arms == 2
            and not (bandit.rates or bandit.has_known_arm)
            and 0 < len(later) <= min(_STAIRCASE_BATCHES_PER_POINT * points, _STAIRCASE_MOST_BATCHES)
            and max(later) <= min(later) * 1.001
        )

    def _staircase(self, a: Floats, means: Floats) -> Player:
        later, batches = len(self.later_sizes), len(self.bandit.sizes)
        share = sum(self.later_sizes) / sum(self.bandit.sizes) / later
        times = self.opening_shares[:, None] + share * np.arange(later)
        widths = a[:, None] * np.sqrt(np.array(self.stated_variances)[:, None] / times)
        spreads = np.sqrt(np.array(self.bandit.variances)[:, None] * np.diff(times, prepend=0))
        differences = means[:, 1] - means[:, 0]
        tables = (singles(differences), singles(times), singles(widths), singles(spreads))
        estimation = self._variance_estimation()
        opening, each = batches * self.opening_loss(means), batches * share * np.abs(differences)

        def play(keys: NDArray[np.uint64], first: int, runs: int, flag: NDArray[np.uint8]) -> Floats:
            total, squares = native.climb_staircase(*tables, *estimation, keys, first, runs, flag).T
            return np.column_stack(
                [runs * opening + each * total, runs * opening**2 + 2 * opening * each * total + each**2 * squares]
            )

        return play
