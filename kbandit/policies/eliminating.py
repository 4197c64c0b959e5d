"""Split, then commit: the arms still in share each batch evenly, and one that trails by enough is dropped for good.

Arms are compared within batches, in standard errors that follow the rate or the variances observed. With a known arm
the comparison is with its baseline, so the batches are pooled. The kernel simulates even splits, for which pooling and
comparing within batches agree.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..arrays import Counts, Floats, singles
from ..kernels import native
from ..solvers.crossing import NEVER
from ..study.units import Units
from ..workers import Workers
from .count_crossing_regret import CountCrossingRegret
from .crossing_regret import AverageGap, CrossingRegret
from .description import Path
from .exact import ExactRegret
from .lone_look import MOST_UNLIKE, LoneLookRegret
from .planned import PlannedPolicy
from .statistics import Decision, Statistics, Step
from .traits import Simulated, Stagewise, Traits, VerdictMethod


@dataclass(frozen=True)
class Standing:
    """How far each arm trails the leader, and the standard error of that: infinite if they cannot be compared yet."""

    leader: int
    gaps: Floats
    errors: Floats


@dataclass(frozen=True)
class Eliminating(PlannedPolicy):
    """Before batch k, drop any arm that trails the leader by more than `bounds[k]` standard errors.

    The first arm has a head start of `shifts[k]` of them, and keeps `control_share` until the experiment ends.
    """

    bounds: Floats
    shifts: Floats | None = None
    control_share: float = 0.0

    @cached_property
    def looks(self) -> NDArray[np.bool_]:
        return (self.bounds < NEVER) & (self.timeline.looks > 0)

    @property
    def leaves_one_arm(self) -> bool:
        return not self.bounds[self.looks].all()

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
        stagewise = Stagewise(self._continuation)
        return (Simulated(is_pooled=False), stagewise) if self.traits.splits_unevenly else (stagewise,)

    @property
    def _first_weight(self) -> float:
        """The first arm's items for each of another's. Being fixed, it keeps pooling fair under a drift."""
        return max(self.control_share * (self.bandit.arms - 1) / (1 - self.control_share), 1.0)

    @property
    def first_shares(self) -> Floats:
        """The split while all arms are in."""
        weights = np.append(self._first_weight, np.ones(self.bandit.arms - 1))
        return weights / weights.sum()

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

    def lines_at(self, places: Counts, seen: Floats) -> tuple[Floats, Floats]:
        """The bounds and shifts of these looks. One that sees more or fewer items than planned interpolates them."""
        bounds, sloping = np.where(seen > 0, self.bounds[places], NEVER), self.looks & (self.bounds > 0)
        planned = np.zeros(len(self.bounds)) if self.shifts is None else self.shifts
        shifts, moves = planned[places] * (bounds < NEVER), (bounds > 0) & (bounds < NEVER)
        if sloping.any():
            bounds = np.where(moves, np.interp(seen, self.timeline.looks[sloping], self.bounds[sloping]), bounds)
            shifts = np.where(moves, np.interp(seen, self.timeline.looks[sloping], planned[sloping]), shifts)
        return bounds, shifts

    def raised(self, height: float) -> Self:
        """The same rule with so much more of a head start for the first arm at every look."""
        return (
            replace(self, shifts=(0 if self.shifts is None else self.shifts) + height * self.looks) if height else self
        )

    @property
    def _observed_rate(self) -> tuple[float, float]:
        """The rates' base and step, if standard errors follow the rate. A known arm's rate is the null."""
        return (0.0, 0.0) if self.bandit.has_known_arm else self.bandit.rate_line

    def kernel(self, *settings: Any) -> native.Policy:
        """The kernel's form of this kind, from the settings of an `EliminationPolicy`."""
        return native.EliminationPolicy(*settings)

    def compiled(self, places: Counts, seen: Floats) -> native.Policy:
        sizes, is_last = np.array(self.bandit.sizes)[places], places == len(self.bandit.sizes) - 1
        holdbacks = self.control_share * (1 - is_last * self.bandit.rollout / sizes)  # on average over the batch
        bounds, shifts = map(singles, self.lines_at(places, seen))
        return self.kernel(bounds, shifts, singles(holdbacks), self._first_weight, *self._observed_rate)

    def _by_itself(self, bound: float, holdback: float) -> native.Policy:
        bounds, shifts, holdbacks = singles(np.repeat([[bound], [0], [holdback]], 2, axis=1))
        return self.kernel(bounds, shifts, holdbacks, self._first_weight, 0, 0)

    def decide(self, known: Statistics, key: int) -> Decision:
        decision, left = super().decide(known, key), self.bandit.items - self.bandit.rollout - int(known.handed[0])
        if not self.control_share:
            return decision
        rule = self._by_itself(NEVER, self.control_share * (left > 0))
        decision = self.by_kernel(rule, replace(known, active=decision.active).believed(), known, decision)
        is_held = left > 0 and not decision.active[:, 0].all()
        return replace(decision, items=np.minimum(decision.items, left)) if is_held else decision

    def standing(self, known: Statistics, shift: float = 0.0) -> Standing:
        """How the arms of a single run stand, with a head start of so many standard errors for the first arm."""
        assert known.strata
        strata, variances, (base, step) = known.strata, known.spread[0] ** 2, self._observed_rate
        weights = known.seen[0] * known.active[0]
        if step and weights.any():
            rate = base + step * float(weights @ known.mean[0] / weights.sum())
            variances = variances * max(rate * (1 - rate) / (base * (1 - base)), 1e-12)
        elif not self.bandit.rates:
            variances = strata.variances(variances)
        if self.bandit.has_known_arm:
            effects, errors = replace(known, spread=np.sqrt(variances)[None]).first_run()
            doubts = np.add.outer(errors**2, errors**2)
        else:
            effects, doubts = strata.effects(variances * self.bandit.items)
        compared = (known.active[0] > 0) & (np.isfinite(doubts).sum(axis=1) > 1)
        if shift and compared[0] and compared[1:].any():
            effects[0] += shift * np.sqrt(doubts[0, 1 + np.where(compared, effects, -np.inf)[1:].argmax()])
        leader = int(np.where(compared, effects, -np.inf).argmax() if compared.any() else known.active[0].argmax())
        return Standing(leader, effects[leader] - effects, np.sqrt(doubts[leader]))

    def can_compare(self, known: Statistics) -> bool:
        if not known.strata or known.strata.counts[-1][known.active[0] > 0].all():
            return True
        return bool(np.isfinite(self.standing(known).errors[known.active[0] > 0]).all())

    def split(self, known: Statistics, decision: Decision, place: int, seen: float) -> Decision:
        if not (seen and known.strata):
            return super().split(known, decision, place, seen)
        # The kernel is shown the leader as exact, and each other arm with the whole error of its gap.
        (bound,), (shift,) = self.lines_at(np.array([place]), np.array([seen]))
        standing, state = self.standing(known, shift), known.believed()
        state[0, 0], state[1, 0], state[3, 0] = -standing.gaps, 1, np.where(known.active[0], standing.errors, 0)
        state[3, 0, standing.leader] = 0
        return self.by_kernel(self._by_itself(bound, 0), state, known, decision)

    def limits(self, known: Statistics, decision: Decision) -> tuple[float, float]:
        """The last arm's leads over the first, in standard errors, between which that decision went on."""
        if decision.look != "taken":
            return -np.inf, np.inf
        places, seen = np.array([self._last_looks[decision.place]]), np.array([self.seen_by(known)])
        (bound,), (shift,) = self.lines_at(places, seen)
        return float(shift - bound), float(shift + bound)

    @property
    def planned_limits(self) -> Floats:
        """[lower or upper, batch] the `limits` as planned, and NaN where there is no look."""
        bounds = np.where(self.looks, self.bounds, np.nan)
        return (0 if self.shifts is None else self.shifts) + np.array([-bounds, bounds])

    def _continuation(self, known: Statistics, decision: Decision) -> tuple[float, float] | None:
        lower, upper = self.limits(known, decision)
        if np.isinf(upper):
            return lower, upper
        if self.bandit.arms > 2:  # only a lone look leaves every comparison with the information that was planned
            return (0.0, 0.0) if lower == upper and not known.looks else None
        error = float(self.standing(known).errors.max())
        return lower * error, upper * error

    def path(self, steps: Sequence[Step], units: Units) -> Path | None:
        if self.bandit.arms > 2 or not self.looks.any():
            return None
        leads, limits = np.full(len(steps), np.nan), np.full((2, len(steps)), np.nan)
        for index, step in enumerate(steps):
            if step.known.active.all() and np.isfinite(error := (standing := self.standing(step.known)).errors.max()):
                leads[index] = (standing.gaps[0] - standing.gaps[1]) / error
                limits[:, index] = self.limits(step.known, step.decision) if step.decision else np.nan
        leads[0] = 0
        if (decision := steps[-1].decision) and not decision.is_final[0]:
            limits = np.append(limits, self.planned_limits[:, decision.place + 1 :], axis=1)
        lower, upper = np.where(np.isfinite(limits), limits, np.nan)
        return Path("Standard errors", f"Lead of {units.arms[1]}", leads, "Decides beyond", (upper, lower))
