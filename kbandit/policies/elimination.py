"""Split, then commit: the arms still in share each batch evenly, and one that trails by enough is dropped for good.

Arms are compared within batches, in standard errors that follow the rate or the variances observed. With a known arm
the comparison is with its baseline, so the batches are pooled. The kernel simulates even splits, for which pooling and
comparing within batches agree.
"""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ..arrays import Counts, Floats, singles
from ..kernels import native
from ..solvers.crossing import NEVER
from ..study.units import Units
from ..words import percent
from ..workers import Workers
from .base import Policy
from .boundaries import BoundaryPolicy
from .boundary_wording import Wording
from .description import Boundary, Rule
from .exact.base import AverageGap, ExactRegret
from .exact.crossing import CountCrossingRegret, CrossingRegret
from .exact.lone_look import MOST_UNLIKE, LoneLookRegret
from .statistics import Decision, Statistics, by_periods, period_sums
from .traits import Joint, Stagewise, Traits, VerdictMethod

# A race counts successes in single precision, and does not round the items: so many for each arm and batch, at least.
_RACE_ODDS, _RACE_ITEMS = 3e7, 50


@dataclass(frozen=True)
class Elimination(BoundaryPolicy):
    """The boundary's decisions, and the methods that give their figures."""

    kind = "elimination"

    @property
    def traits(self) -> Traits:
        bandit, has_looks = self.bandit, bool(self.looks.any())
        is_drift_proof = not (has_looks and bandit.has_known_arm)
        is_never_dropped = self._starts[self.looks].min(initial=bandit.items) >= bandit.items - bandit.rollout
        is_favoured = self.shifts is not None or self.control_share > 0
        return Traits(
            is_drift_proof=is_drift_proof,
            ignores_drift=not has_looks or (is_drift_proof and not bandit.rates),
            keeps_proportions=is_drift_proof,
            splits_unevenly=has_looks and self.control_share > 0,
            least_first_share=float(self.first_shares[0]) if is_never_dropped else self.control_share,
            complexity=min(int(self.looks.sum()), 2),
            arm_classes=["control" if is_favoured else bandit.variances[0], *bandit.variances[1:]],
        )

    @property
    def verdict_methods(self) -> tuple[VerdictMethod, ...]:
        if self.bandit.arms == 2:
            return (Stagewise(self._continuation),)
        is_fixed = not self.bounds[self.looks][:1].any()
        return (Joint(() if is_fixed else tuple(self.timeline.looks[self.looks].tolist())),)

    @classmethod
    def matching(cls, policy: Policy) -> Self | None:
        """The policy, if it drops arms by bounds at fixed looks. An amendment can keep some and move the others."""
        return policy if isinstance(policy, cls) else None

    def exact(self, workers: Workers, farthest: float, limit: bool = False) -> ExactRegret | None:
        bandit, looks = self.bandit, self.looks
        if not looks.any():
            return AverageGap(workers, self.first_shares)
        if (bandit.world.trend or bandit.world.cycle) and not self.traits.ignores_drift:
            return None
        times, shifts = self._starts[looks] / bandit.items, None if self.shifts is None else self.shifts[looks]
        seen = self.timeline.looks[looks]
        if bandit.arms > 2:
            rivals, shift = bandit.variances[1:], 0.0 if shifts is None else float(shifts[0])
            is_alike = max(bandit.variances) <= MOST_UNLIKE * min(bandit.variances) and not (shift and np.ptp(rivals))
            if not (is_alike and len(times) == 1 and self.leaves_one_arm):
                return None
            return LoneLookRegret(workers, bandit, self.first_shares, self.control_share, times[0], seen[0], shift)
        gaussian = CrossingRegret(workers, bandit, self.control_share, times, seen, self.bounds[looks], shifts)
        return CountCrossingRegret.if_quick(gaussian)

    def kernel(self, *settings: Any) -> native.Policy:
        """The kernel's form of this kind, from the settings of an `EliminationPolicy`."""
        return native.EliminationPolicy(*settings)

    @property
    def simulator(self) -> type[native.Experiment]:
        bandit, world = self.bandit, self.bandit.world
        if not (rates := bandit.rates):
            return native.Race
        is_few = min(bandit.sizes) < _RACE_ITEMS * bandit.arms
        is_many = bandit.items * bandit.own * rates.base / (1 - rates.base) > _RACE_ODDS
        # A race takes the mean rate from look to look, which is wrong where a drift runs into 0 or 1.
        swing = (abs(world.trend) * bandit.own + abs(world.cycle)) * rates.step
        is_cut_off = swing > min(rates.base, 1 - rates.base) / 2
        return native.Experiment if is_few or is_many or is_cut_off else native.Race

    def compiled(self, places: Counts, seen: Floats) -> native.Policy:
        sizes = self.bandit.sizes
        rolled_out = (places == len(sizes) - 1) * (self.bandit.rollout / sizes[-1])
        holdbacks = self.control_share * (1 - rolled_out)  # on average over the batch
        bounds, shifts = map(singles, self.lines_at(places, seen))
        return self.kernel(bounds, shifts, singles(holdbacks), self._first_weight, *self._observed_rate)

    def _by_itself(self, bound: float, holdback: float) -> native.Policy:
        lines = singles([[bound, bound], [0.0, 0.0], [holdback, holdback]])
        return self.kernel(lines[0], lines[1], lines[2], self._first_weight, 0, 0, 0)

    def decide(self, known: Statistics, key: int) -> Decision:
        decision, left = super().decide(known, key), self.bandit.items - self.bandit.rollout - int(known.handed[0])
        if not self.control_share:
            return decision
        rule = self._by_itself(NEVER, self.control_share * (left > 0))
        decision = self.by_kernel(rule, known.but(active=decision.active).believed(), known, decision)
        is_held = left > 0 and not decision.active[:, 0].all()
        return replace(decision, items=np.minimum(decision.items, left)) if is_held else decision

    def split(self, known: Statistics, decision: Decision, place: int, seen: float) -> Decision:
        if not (seen and known.strata):
            return super().split(known, decision, place, seen)
        # The kernel is shown the leader as exact, and each other arm with the whole error of its gap.
        lower, upper = self._limits_at(known, place)
        bound, standing, state = (upper - lower) / 2, self.standing(known, (upper + lower) / 2), known.believed()
        state[0, 0], state[1, 0], state[3, 0] = -standing.gaps, 1, np.where(known.active[0], standing.errors, 0)
        state[3, 0, standing.leader] = 0
        decision = self.by_kernel(self._by_itself(bound, 0), state, known, decision)
        if bound or decision.is_final[0] or place < self._last_looks[-1]:
            return decision
        tied = np.flatnonzero(decision.active[0])  # the last look ends the test, so the plan's coin settles a tie
        winner = np.eye(self.bandit.arms)[[tied[np.random.PCG64(decision.key).random_raw() % len(tied)]]]
        return replace(decision, shares=winner, active=winner)

    def explain(self, known: Statistics, decision: Decision, units: Units) -> str:
        return Wording(self, units).explain(known, decision)

    def progress(self, known: Statistics, decision: Decision, units: Units) -> str:
        return Wording(self, units).progress(known, decision)

    def describe(self, units: Units, name: str) -> Rule:
        return Wording(self, units).rule(name)

    def boundary(self, units: Units) -> Boundary | None:
        return Wording(self, units).boundary() if self.looks.any() else None


@dataclass(frozen=True)
class TestThenRoll(Elimination):
    """One look, which decides."""

    kind = "test-then-roll"

    def describe(self, units: Units, name: str) -> Rule:
        return Wording(self, units).lone_test(name)


@dataclass(frozen=True)
class EvenSplit(Elimination):
    """No look, unless the winner is to be rolled out at the end."""

    kind = "even-split"

    def describe(self, units: Units, name: str) -> Rule:
        end = f" Then roll out the arm with the best {units.level_name}." * bool(self.looks.any())
        split = Wording(self, units).split("evenly among all arms")
        return Rule(self.bandit.sizes, "an equal split", f"Split every batch {split}, to the end.{end}")


@dataclass(frozen=True)
class Leaning(Elimination):
    """Among the arms still in, one that trails by z standard errors gets exp(-lean·z) of the leader's share.

    Simulations weigh each batch alike for all arms. A real log gets the least-squares fit, which is no less precise.
    """

    kind = "leaning"
    decision_cost = 5
    simulator = native.Experiment

    lean: float = 0.9
    """The best for 3 arms and for 5 lie within 0.1 of this, and the loss barely feels that."""

    @property
    def traits(self) -> Traits:
        return replace(super().traits, keeps_proportions=False, splits_unevenly=True, complexity=3)

    def kernel(self, *settings: Any) -> native.Policy:
        return native.LeaningPolicy(self.lean, *settings)

    def start(self, runs: int = 1) -> Statistics:
        return replace(super().start(runs), summand=_harmonic_sums)

    def split(self, known: Statistics, decision: Decision, place: int, seen: float) -> Decision:
        return super().split(known if seen and known.strata else by_periods(known), decision, place, seen)

    def describe(self, units: Units, name: str) -> Rule:
        rule = super().describe(units, name)
        less = percent(1 - math.exp(-self.lean), 2)
        more = (
            f" After a look, though, an arm gets {less} less than the leader for each standard error that it trails by."
        )
        return rule.with_more(more)


def _harmonic_sums(items: Floats, means: Floats, _: object) -> Floats:
    inverses = np.divide(1, items, out=np.zeros_like(items), where=items > 0).sum(axis=1, keepdims=True)
    return period_sums((items > 0).sum(axis=1, keepdims=True) / np.maximum(inverses, 1e-300), items, means)
