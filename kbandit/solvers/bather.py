"""Bather's upper-confidence rule (paper B, 2.6), and its simulation.

Each arm that is not known gets one opening batch. Every later batch goes to the arm with the largest
    mean + a·√(variance / time)·(2 + ζ),   ζ ~ Exp(1), fresh for each arm and batch.
"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, singles
from ..kernels import native
from .bandit import gaps_to_best
from .batch_laws import batch_laws
from .ledger import Ledger
from .policy import Policy
from .simulation import Player, Simulation

_STAIRCASE_BATCHES_PER_POINT = 6  # the staircase costs K² a run, the general kernel K a point
_STAIRCASE_MOST_BATCHES = 1000


@dataclass(frozen=True)
class Bather(Policy):
    a: Floats
    stated_variances: tuple[float, ...]
    variance_floor: float | None = None
    """If set, variances are estimated from the opening batches, and kept above this share of the stated ones."""
    original: bool = False
    """Bather's own bonus for 0/1 outcomes (1.2): (4 + √n) / 15n, which has no a."""
    split: bool = False
    """Share each batch by the arms' chances of the largest bound."""

    @property
    def spreads(self) -> Floats:
        return np.sqrt(self.stated_variances)

    @property
    def kinds(self) -> Sequence[Hashable]:
        openings = np.round(np.log(self.opening_shares + 1e-300), 3)
        return list(zip(self.bandit.variances, self.stated_variances, openings, self.a, strict=True))

    @property
    def opening_shares(self) -> Floats:
        return self.bandit.opening_batches

    @property
    def decision_cost(self) -> float:
        return 50 if self.split and self.bandit.arms > 2 else 3

    @property
    def later_sizes(self) -> tuple[int, ...]:
        return self.bandit.sizes[self.bandit.arms - self.bandit.has_known_arm :]

    @property
    def is_plain_pair(self) -> bool:
        """Whether paper B's recursion and limit describe this rule."""
        bandit, varied = self.bandit, self.split or self.original or self.variance_floor is not None
        return (
            bandit.arms == 2
            and bandit.world.is_still
            and bool(self.later_sizes)
            and not (bandit.has_known_arm or varied)
        )

    def opening_loss(self, means: Floats) -> Floats:
        return gaps_to_best(means) @ self.opening_shares

    def ledger(self, runs: int) -> Ledger:
        learns = self.variance_floor is not None
        return Ledger(
            runs, self.bandit.items, self.spreads, "opening" if learns else "nothing", self.variance_floor or 0
        )

    @property
    def bonus(self) -> tuple[Floats, float]:
        """(boldness, offset), such that the bonus is (offset + boldness·spread·√time) / time·(2 + ζ)."""
        if not (self.original and self.bandit.rates):
            return self.a, 0.0
        one_success = 1 / (self.bandit.rates.step * self.bandit.items)
        return one_success * math.sqrt(self.bandit.items) / 15 / np.maximum(self.spreads, 1e-9), one_success * 4 / 15

    def compiled(self, looks: Floats) -> native.Policy:
        boldness, offset = self.bonus
        table = np.broadcast_to(singles(boldness), (len(looks), self.bandit.arms))
        return native.IndexPolicy(table, "exponential", self.split, True, offset)

    def scores(self, update: int, ledger: Ledger) -> Floats | None:
        mean, seen, _, spread, _ = ledger.for_kernel()[:, 0]
        if self.split or not seen.all():
            return None
        (boldness, offset), coins = self.bonus, native.sample("exponential", ledger.key, self.bandit.arms)[:, 0]
        return mean + ((spread > 0) * offset + boldness * spread * np.sqrt(seen)) / seen * (2 + coins)

    def chances(self, update: int, ledger: Ledger, shares: Floats) -> Floats:
        by_chance = replace(self, split=True).compiled(np.zeros(1))
        found = native.decide(by_chance, 0, ledger.for_kernel()[:, :1].copy(), 0)[0, 0]
        return found / found.sum()

    def simulation(self, means: Floats) -> Simulation:
        """Whole batches in a still world have kernels of their own, which are several times faster."""
        bandit, batches = self.bandit, len(self.bandit.sizes)
        if self.split or not bandit.world.is_still:
            return super().simulation(means)
        cost = batches * (2.2 if bandit.arms == 2 else 4 + 0.5 * bandit.arms)
        if self._suits_staircase(len(means)):
            return Simulation(len(means), [self._staircase(means)], cost)
        base, step = bandit.rate_line
        boldness, offset = self.bonus
        slopes = singles(boldness * self.spreads * math.sqrt(batches))
        rule = native.BatherRule(
            slopes, bandit.has_known_arm, offset * batches, *self._variance_estimation(), base, step
        )

        def player(group: Floats) -> Player:
            laws, sizes = batch_laws(bandit, group), singles(bandit.shares * batches)
            gaps = gaps_to_best(group) / batches
            return partial(native.simulate, rule, sizes, laws.size_class, laws.laws, laws.tables, laws.law_of, gaps)

        return Simulation.in_groups(means, 32, player, cost)

    def _variance_estimation(self) -> tuple[Floats, NDArray[np.float32], float]:
        bandit, stated, items = self.bandit, np.array(self.stated_variances), self.bandit.items
        freedom = np.maximum(np.rint(self.opening_shares * items) - 1, 0) * (self.variance_floor is not None)
        true = np.full(bandit.arms, 1 / (bandit.rates.step**2 * items)) if bandit.rates else np.array(bandit.variances)
        truth = np.divide(true, stated, out=np.zeros(bandit.arms), where=stated > 0)
        return freedom, singles(truth), self.variance_floor or 0.0

    def _suits_staircase(self, points: int) -> bool:
        bandit, later = self.bandit, self.later_sizes
        return (
            bandit.arms == 2
            and not (bandit.rates or bandit.has_known_arm)
            and 0 < len(later) <= min(_STAIRCASE_BATCHES_PER_POINT * points, _STAIRCASE_MOST_BATCHES)
            and max(later) <= min(later) * 1.002
        )

    def _staircase(self, means: Floats) -> Player:
        later = len(self.later_sizes)
        share = sum(self.later_sizes) / self.bandit.items / later
        times = self.opening_shares[:, None] + share * np.arange(later)
        widths = (self.a * self.spreads)[:, None] / np.sqrt(times)
        spreads = np.sqrt(np.array(self.bandit.variances)[:, None] * np.diff(times, prepend=0))
        differences = means[:, 1] - means[:, 0]
        tables = (singles(differences), singles(times), singles(widths), singles(spreads))
        estimation = self._variance_estimation()
        opening, each = self.opening_loss(means), share * np.abs(differences)

        def play(keys: NDArray[np.uint64], first: int, runs: int, flag: NDArray[np.uint8]) -> Floats:
            total, squares = native.climb_staircase(*tables, *estimation, keys, first, runs, flag).T
            return np.column_stack(
                [runs * opening + each * total, runs * opening**2 + 2 * opening * each * total + each**2 * squares]
            )

        return play
