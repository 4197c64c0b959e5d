"""Bather's upper-confidence rule (paper B, 2.6), and its simulation.

Each arm that is not known gets one opening batch. Every later batch goes to the arm with the largest
    mean + a·√(variance / time)·(2 + ζ),   ζ ~ Exp(1), fresh for each arm and batch.
"""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..arrays import Counts, Floats, singles
from ..kernels import native
from ..solvers import sobol
from ..solvers.bandit import gaps_to_best
from ..solvers.simulation import Player, Simulation
from ..solvers.two_armed.lattice import LatticeRule, has_lattice, lattice_of
from ..solvers.whole_batches import whole_batches
from ..study.units import Units
from ..words import figure, listed, percent
from ..workers import Workers
from .base import search_space
from .description import Rule
from .exact.base import AverageGap, ExactRegret
from .exact.lattice import LatticeRegret, LimitRegret
from .scoring import ScoringPolicy
from .statistics import Decision, Statistics
from .traits import Traits

A_BOUNDS = (0.001, 100.0)
"""Beyond these the rule is greedy, or takes turns."""
_RESOLUTIONS = (0.85, 1.05, 1.6, 2.5)  # the rule's coins smooth its decisions, so coarse grids do
_LATE_COST = 4  # a delay cuts batches into parts, whose fewer events often need tables
_LONE_DIMENSIONS = 16  # of the net, where no other point shares their cost: more gain about what they cost
_MOST_POINTS = 48  # that share their variates and stay within the cache
_STAIRCASE_BATCHES_PER_POINT = 6  # the staircase costs K² a run, the general kernel K a point
_STAIRCASE_MOST_BATCHES = 1000  # beyond, its steps leave the cache


@dataclass(frozen=True)
class Bather(ScoringPolicy):
    """Each arm has its own `a`, and the variance that the rule is told."""

    kind = "bather"

    a: Floats
    stated_variances: tuple[float, ...]
    variance_floor: float | None = None
    """If set, variances are estimated from the opening batches, and kept above this share of the stated ones."""
    original: bool = False
    """Bather's own bonus for 0/1 outcomes (1.2): (4 + √n) / 15n, which has no a."""
    shared: bool = False
    """Share each batch by the arms' chances of the largest bound."""

    @property
    def spreads(self) -> Floats:
        return np.sqrt(self.stated_variances)

    @property
    def traits(self) -> Traits:
        openings = np.round(np.log(self.bandit.opening_batches + 1e-300), 3)
        classes = list(zip(self.bandit.variances, self.stated_variances, openings, self.a, strict=True))
        return replace(super().traits, opens_with_each_arm=True, arm_classes=classes)

    @property
    def decision_cost(self) -> float:
        return 50 if self.shared and self.bandit.arms > 2 else 3

    @property
    def later_sizes(self) -> tuple[int, ...]:
        return self.bandit.sizes[self.bandit.arms - self.bandit.has_known_arm :]

    @property
    def has_choices(self) -> bool:
        """Whether every arm has some outcomes in before the last batch goes out."""
        return bool(self.later_sizes and (not self.bandit.world.delay or whole_batches(self.bandit).choices))

    @property
    def _is_still_pair(self) -> bool:
        """Whether two unknown arms, in a still world, leave the rule something to decide."""
        bandit = self.bandit
        return bandit.arms == 2 and not bandit.has_known_arm and bandit.world.is_still and bool(self.later_sizes)

    @property
    def is_plain_pair(self) -> bool:
        """Whether paper B's recursion and limit describe this rule."""
        varied = self.shared or self.original or self.variance_floor is not None
        return self._is_still_pair and not varied

    def start(self, runs: int = 1) -> Statistics:
        known = super().start(runs)
        return known if self.variance_floor is None else replace(known, learning="opening", floor=self.variance_floor)

    @property
    def bonus(self) -> tuple[Floats, float]:
        """(boldness, offset), such that the bonus is (offset + boldness·spread·√time) / time·(2 + ζ)."""
        if not (self.original and self.bandit.rates):
            return self.a, 0.0
        one_success = 1 / (self.bandit.rates.step * self.bandit.items)
        return one_success * math.sqrt(self.bandit.items) / 15 / np.maximum(self.spreads, 1e-9), one_success * 4 / 15

    def compiled(self, places: Counts, seen: Floats) -> native.Policy:
        boldness, offset = self.bonus
        table = np.broadcast_to(singles(boldness), (len(places), self.bandit.arms))
        return native.IndexPolicy(
            table, "exponential", self.shared, True, offset, 0, (self.is_rollout(places) & self.shared).view(np.uint8)
        )

    def scores(self, known: Statistics, decision: Decision) -> Floats | None:
        mean, seen, _, spread, _ = known.believed()[:, 0]
        if self.shared or not seen.all():
            return None
        (boldness, offset), coins = self.bonus, native.sample("exponential", decision.key, self.bandit.arms)[:, 0]
        return mean + ((spread > 0) * offset + boldness * spread * np.sqrt(seen)) / seen * (2 + coins)

    @property
    def averaged(self) -> Self:
        return replace(self, shared=True)

    def chances(self, known: Statistics, decision: Decision) -> Floats:
        bandit = replace(self.bandit, rollout=self.bandit.rollout * self.shared)
        return replace(self.averaged, bandit=bandit).decide(known, 0).shares[0]

    def with_exploration(self, a: float) -> Self:
        """The same rule with the last arm's weight set to `a`, and the others in proportion."""
        return replace(self, a=np.clip(self.a * a / self.a[-1], *A_BOUNDS))

    def describe(self, units: Units, name: str) -> Rule:
        higher, known = units.sign > 0, int(self.bandit.has_known_arm)
        each = [f"{a:.4g} for {arm}" for a, arm in zip(self.a[known:], units.arms[known:], strict=True)]
        a = f"a = {listed(each, len(each)) if np.ptp(self.a[known:]) else f'{self.a[-1]:.4g}'}"
        texts = {variance: figure(variance * units.variance, 4) for variance in set(self.stated_variances)}
        stated = [texts[variance] for variance in self.stated_variances[known:]]
        variances = f"take the variances as {listed(stated, len(stated))}"
        if self.variance_floor is not None:
            floor = percent(self.variance_floor)
            variances = f"estimate each variance from the opening batch, but keep it above {floor} of the stated one"
        elif len(set(stated)) == 1:
            variances = f"take the variance as {stated[0]}"
        bonus = "(4 + √n) / (15 n)" if self.original else "a × √(variance / n)"
        give = "split each batch by the arms' chances of" if self.shared else "give each whole batch to the arm with"
        instructions = (
            f"{units.schedule_text(self.bandit.sizes)} Give each arm{f' but {units.arms[0]}' * known} one opening "
            "batch. "
            f"Then {give} the {'highest' if higher else 'lowest'} score: the {units.level_name} so far "
            f"{'+' if higher else '−'} {bonus} × (2 + ζ). Here n is the arm's {units.item.many} so far and ζ "
            "a fresh exponential random "
            f"number of mean 1{'' if self.original else f'; {a}; {variances}'}"
            f".{self.rollout_text(units) * self.shared}{self.known_arm_text(units)}"
        )
        if self.original:
            return Rule(self.bandit.sizes, "Bather's original rule", instructions)
        return Rule(self.bandit.sizes, f"Bather's rule with {a}", instructions, tuple(self.a.tolist()))

    def exact(self, workers: Workers, farthest: float, limit: bool = False) -> ExactRegret | None:
        if not (self.has_choices or self.shared):
            return AverageGap(workers, whole_batches(self.bandit).opening_shares)
        if limit and self.is_plain_pair:
            return LimitRegret(workers, self.bandit, self.a * self.spreads, farthest)
        if not (self.is_plain_pair and has_lattice(self.bandit.sizes)):
            return None
        rule = LatticeRule.bather(lattice_of(self.bandit), self.a, self.stated_variances)
        return LatticeRegret(workers, rule, farthest, _RESOLUTIONS, is_optional=True)

    def simulation(self, means: Floats, counted: Floats | None = None) -> Simulation:
        """Whole batches have kernels of their own, which are many times faster.

        They take a known arm's mean to be right, which in a replay it need not be.
        """
        bandit, batches, is_late = self.bandit, len(self.bandit.sizes), self.bandit.world.delay
        if self.shared or (is_late and self.variance_floor is not None) or (bandit.has_known_arm and means[:, 0].any()):
            return super().simulation(means, counted)
        cost = batches * (2.2 if bandit.arms == 2 else 4 + 0.5 * bandit.arms) * (_LATE_COST if is_late else 1)
        if counted is None and self._suits_staircase(len(means)):
            return Simulation(len(means), [self._staircase(means)], cost)
        plan, gaps = whole_batches(bandit), gaps_to_best(means)
        if not plan.choices:
            return Simulation.certain(gaps @ plan.opening_shares if counted is None else counted[:, plan.openers[-1]])
        if not plan.has_room_for(means):
            return super().simulation(means, counted)
        boldness, offset = self.bonus
        slopes = singles(boldness * self.spreads * math.sqrt(batches))
        offset *= batches / float(slopes.max())  # where there is one, all slopes are alike
        settings = (slopes, offset, *self._variance_estimation(), *bandit.rate_line)
        is_lone = len(means) == 1 and bandit.arms == 2 and plan.choices > 2 * _LONE_DIMENSIONS
        rule = native.BatherRule(plan.steps, _LONE_DIMENSIONS if is_lone else len(sobol.net()), *settings)
        gaps, stakes = (gaps / batches, gaps * bandit.shares[-1]) if counted is None else (0 * gaps, counted)

        def player(group: slice) -> Player:
            return partial(rule.simulate, plan.laws(means[group]), singles(gaps[group]), singles(stakes[group]))

        return sobol.SobolSimulation.in_groups(len(means), _MOST_POINTS, player, cost, plan.worth)

    def _variance_estimation(self) -> tuple[Floats, NDArray[np.float32], float]:
        bandit, stated, items = self.bandit, np.array(self.stated_variances), self.bandit.items
        freedom = np.maximum(np.rint(self.bandit.opening_batches * items) - 1, 0) * (self.variance_floor is not None)
        true = np.full(bandit.arms, 1 / (bandit.rates.step**2 * items)) if bandit.rates else bandit.true_variances
        truth = np.divide(true, stated, out=np.zeros(bandit.arms), where=stated > 0)
        return freedom, singles(truth), self.variance_floor or 0.0

    def _suits_staircase(self, points: int) -> bool:
        later, most = self.later_sizes, min(_STAIRCASE_BATCHES_PER_POINT * points, _STAIRCASE_MOST_BATCHES)
        return self._is_still_pair and not self.bandit.rates and len(later) <= most and max(later) <= min(later) * 1.002

    def _staircase(self, means: Floats) -> Player:
        later = len(self.later_sizes)
        share = sum(self.later_sizes) / self.bandit.items / later
        times = self.bandit.opening_batches[:, None] + share * np.arange(later)
        widths = (self.a * self.spreads)[:, None] / np.sqrt(times)
        spreads = np.sqrt(np.array(self.bandit.variances)[:, None] * np.diff(times, prepend=0))
        differences = means[:, 1] - means[:, 0]
        tables = (singles(differences), singles(times), singles(widths), singles(spreads))
        settings = (*self._variance_estimation(), search_space(self).is_symmetric and times[0, 0] == times[1, 0])
        opening, each = gaps_to_best(means) @ self.bandit.opening_batches, share * np.abs(differences)

        def play(keys: NDArray[np.uint64], first: int, pairs: int, flag: NDArray[np.uint8]) -> Floats:
            total, squares = native.climb_staircase(*tables, *settings, keys, first, pairs, flag).T
            return np.column_stack(
                [pairs * opening + each * total, pairs * opening**2 + 2 * opening * each * total + each**2 * squares]
            )

        return play
