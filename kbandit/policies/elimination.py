"""Split, then commit: the arms still in share each batch evenly, and one that trails by enough is dropped for good.

Arms are compared within batches, in standard errors that follow the rate or the variances observed. With a known arm
the comparison is with its baseline, so the batches are pooled. The kernel simulates even splits, for which pooling and
comparing within batches agree.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..arrays import Counts, Floats, singles
from ..kernels import native
from ..solvers.crossing import NEVER, RunningMean
from ..solvers.probits import Harm
from ..study.units import LEVEL, Units
from ..words import counted, figure, in_column, listed, percent
from ..workers import Workers
from .base import Policy
from .description import MOST_LISTED, Boundary, Path, Rule
from .exact.base import AverageGap, ExactRegret
from .exact.crossing import CountCrossingRegret, CrossingRegret
from .exact.lone_look import MOST_UNLIKE, LoneLookRegret
from .planned import PlannedPolicy
from .statistics import Decision, Statistics, Step, by_periods, period_sums
from .traits import Joint, Stagewise, Traits, VerdictMethod

# A race counts successes in single precision, and does not round the items: so many for each arm and batch, at least.
_RACE_ODDS, _RACE_ITEMS = 3e7, 50
_HALVINGS = 12  # of the harm that a rule just keeps: to a hundredth of a standard error or less


@dataclass(frozen=True)
class _Standing:
    """How far each arm trails the leader, and the standard error of that: infinite if they cannot be compared yet."""

    leader: int
    gaps: Floats
    errors: Floats
    doubts_of_first: Floats
    """The variance of each arm's difference from the first."""


@dataclass(frozen=True)
class Elimination(PlannedPolicy):
    """Before batch k, drop any arm that trails the leader by more than `bounds[k]` standard errors.

    The first arm has a head start of `shifts[k]` of them, and keeps `control_share` until the experiment ends.
    """

    kind = "elimination"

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
        if self.bandit.arms == 2:
            return (Stagewise(self._continuation),)
        is_fixed = not self.bounds[self.looks][:1].any()
        return (Joint(() if is_fixed else tuple(self.timeline.looks[self.looks].tolist())),)

    @classmethod
    def matching(cls, policy: Policy) -> Self | None:
        """The policy, if it drops arms by bounds at fixed looks. An amendment can keep some and move the others."""
        return policy if isinstance(policy, cls) else None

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
        if sloping.any() and seen is not self.timeline.looks:
            bounds = np.where(moves, np.interp(seen, self.timeline.looks[sloping], self.bounds[sloping]), bounds)
            shifts = np.where(moves, np.interp(seen, self.timeline.looks[sloping], planned[sloping]), shifts)
        return bounds, shifts

    def raised(self, height: float, after: int = -1) -> Self:
        """The same rule with so much more of a head start for the first arm, at every look `after` this batch."""
        moves = self.looks & (np.arange(len(self.bounds)) > after)
        return replace(self, shifts=(0 if self.shifts is None else self.shifts) + height * moves) if height else self

    @property
    def _observed_rate(self) -> tuple[float, float, float]:
        """The bandit's `rate_line`, if standard errors follow the rate. A known arm's rate is the null."""
        return (0.0, 0.0, 0.0) if self.bandit.has_known_arm else self.bandit.rate_line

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
        is_cut_off = (abs(world.trend) * bandit.own + abs(world.cycle)) * rates.step > min(
            rates.base, 1 - rates.base
        ) / 2
        return native.Experiment if is_few or is_many or is_cut_off else native.Race

    def compiled(self, places: Counts, seen: Floats) -> native.Policy:
        sizes = self.bandit.sizes
        holdbacks = self.control_share * (
            1 - (places == len(sizes) - 1) * (self.bandit.rollout / sizes[-1])
        )  # on average over the batch
        bounds, shifts = map(singles, self.lines_at(places, seen))
        return self.kernel(bounds, shifts, singles(holdbacks), self._first_weight, *self._observed_rate)

    def _by_itself(self, bound: float, holdback: float) -> native.Policy:
        bounds, shifts, holdbacks = singles(np.repeat([[bound], [0], [holdback]], 2, axis=1))
        return self.kernel(bounds, shifts, holdbacks, self._first_weight, 0, 0, 0)

    def decide(self, known: Statistics, key: int) -> Decision:
        decision, left = super().decide(known, key), self.bandit.items - self.bandit.rollout - int(known.handed[0])
        if not self.control_share:
            return decision
        rule = self._by_itself(NEVER, self.control_share * (left > 0))
        decision = self.by_kernel(rule, replace(known, active=decision.active).believed(), known, decision)
        is_held = left > 0 and not decision.active[:, 0].all()
        return replace(decision, items=np.minimum(decision.items, left)) if is_held else decision

    def standing(self, known: Statistics, shift: float = 0.0) -> _Standing:
        """How the arms of a single run stand, with a head start of so many standard errors for the first arm."""
        assert known.strata
        strata, variances, (base, step, _) = known.strata, known.spread[0] ** 2, self._observed_rate
        weights = known.seen[0] * known.active[0]
        if step and weights.any():
            rate = base + step * (weights @ (known.mean[0] + self.bandit.costs) / weights.sum())
            variances = variances * self.bandit.noise_at(rate)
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
        gaps, errors = effects[leader] - effects, np.sqrt(doubts[leader])
        return _Standing(leader, np.where(np.isfinite(errors) & (gaps <= LEVEL * errors), 0, gaps), errors, doubts[0])

    def can_compare(self, known: Statistics) -> bool:
        if not known.strata or known.strata.counts[-1][known.active[0] > 0].all():
            return True
        return bool(np.isfinite(self.standing(known).errors[known.active[0] > 0]).all())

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

    def limits(self, known: Statistics, decision: Decision) -> tuple[float, float]:
        """The last arm's leads over the first, in standard errors, between which that decision went on."""
        if decision.look != "taken":
            return -np.inf, np.inf
        return decision.limits or self._limits_at(known, self._last_looks[decision.place])

    def _limits_at(self, known: Statistics, place: int) -> tuple[float, float]:
        """A real look's limits allow for a variance that few days tell, and for less information than planned."""
        (bound,), (shift,) = self.lines_at(np.array([place]), np.array([self.seen_by(known)]))
        lower, upper = float(shift - bound), float(shift + bound)
        if bound >= NEVER:
            return lower, upper
        widened = known.strata.scatter.widened if known.strata and known.strata.scatter else float
        rise, rivals = 0.0, np.flatnonzero(known.active[0] * known.given[0])[1:]
        if known.harm and known.active[0, 0] and known.given[0, 0] and len(rivals):
            standing, noises = self.standing(known), self.bandit.variances / np.maximum(known.given[0], 1e-300)
            rival = rivals[standing.gaps[rivals].argmin()]
            planned = math.sqrt((noises[0] + noises[rival]) * known.given.sum() / self.timeline.looks[place])
            observed, tested = math.sqrt(standing.doubts_of_first[rival]), self._least_harm(known.harm) / planned
            rise = max(widened(upper + tested) - widened(upper) - known.harm.gap / observed, 0)
        return widened(lower) + rise, widened(upper) + rise

    def _least_harm(self, harm: Harm) -> float:
        """The guardrail's gap or, if the rule has room to spare, the smaller one that it just keeps."""
        if harm not in self._least_harms:
            bandit, looks, each = self.bandit, self.looks, harm.chance / (self.bandit.arms - 1)
            process = RunningMean(float(np.sort(bandit.variances / self.first_shares)[-2:].sum()), True)
            lines = self.timeline.looks[looks], self.bounds[looks], None if self.shifts is None else self.shifts[looks]
            low, high = 0.0, harm.gap
            for _ in range(_HALVINGS):
                middle = (low + high) / 2
                low, high = (low, middle) if Harm(middle, each).room(process, *lines) >= 0 else (middle, high)
            self._least_harms[harm] = high
        return self._least_harms[harm]

    @cached_property
    def _least_harms(self) -> dict[Harm, float]:
        return {}

    @property
    def planned_limits(self) -> Floats:
        """[lower or upper, batch] the `limits` as planned, and NaN where there is no look."""
        bounds = np.where(self.looks, self.bounds, np.nan)
        return (0 if self.shifts is None else self.shifts) + np.array([-bounds, bounds])

    def _continuation(self, known: Statistics, decision: Decision) -> tuple[float, float]:
        lower, upper = self.limits(known, decision)
        if np.isinf(upper):
            return lower, upper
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

    def explain(self, known: Statistics, decision: Decision, units: Units) -> str:
        return _Wording(self, units).explain(known, decision)

    def progress(self, known: Statistics, decision: Decision, units: Units) -> str:
        return _Wording(self, units).progress(known, decision)

    def describe(self, units: Units, name: str) -> Rule:
        return _Wording(self, units).rule(name)

    def boundary(self, units: Units) -> Boundary | None:
        return _Wording(self, units).boundary() if self.looks.any() else None


@dataclass(frozen=True)
class TestThenRoll(Elimination):
    """One look, which decides."""

    kind = "test-then-roll"

    def describe(self, units: Units, name: str) -> Rule:
        return _Wording(self, units).lone_test(name)


@dataclass(frozen=True)
class EvenSplit(Elimination):
    """No look, unless the winner is to be rolled out at the end."""

    kind = "even-split"

    def describe(self, units: Units, name: str) -> Rule:
        end = f" Then roll out the arm with the best {units.level_name}." * bool(self.looks.any())
        split = _Wording(self, units).split("evenly among all arms")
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


@dataclass(frozen=True)
class _Wording:
    """What such a rule says of itself and of its decisions."""

    policy: Elimination
    units: Units

    @property
    def _added(self) -> float:
        """The worthwhile lift that two arms' margins include, as shown. More arms' margins are net of it."""
        return self.units.worthwhile * self.units.shown_per_unit * (self.policy.bandit.arms == 2)

    @property
    def _is_even(self) -> bool:
        """Whether one margin serves every arm."""
        return self.policy.shifts is None and not self._added

    def explain(self, known: Statistics, decision: Decision) -> str:
        """Why the batch goes where it does."""
        policy, units = self.policy, self.units
        chosen = listed([name for name, active in zip(units.arms, decision.active[0], strict=True) if active])
        held = decision.shares[0, 0] * (not decision.active[0, 0])
        kept = f", but for the {percent(held)} that {units.arms[0]} keeps until the experiment ends" * bool(held)
        if known.active.sum() == 1:
            return f"The test is over: all the rest goes to {chosen}{kept}."
        evenly = " evenly" * bool(np.ptp(decision.shares[0, decision.active[0] > 0]) < 1e-6)
        outcome = f"all the rest goes to {chosen}" if decision.is_final[0] else f"{chosen} share the batch{evenly}"
        found, (lower, upper) = self._lead(known, decision.is_final[0]), policy.limits(known, decision)
        if found is None:
            if decision.look == "awaited":
                return f"{policy.no_look_text(known, decision, units)}, so {outcome}."
            return f"There is nothing to compare yet, so {outcome}."
        end = f"so {outcome}{kept}.{policy.known_arm_text(units)}"
        if np.isinf(upper):
            return f"{found[0]}. {policy.no_look_text(known, decision, units)}, {end}"
        margin = f"{figure(upper * found[1])}{' points' * units.is_binary} ({figure(upper)} standard errors)"
        rule = f"a lead over {margin} decides" if upper else "this is the last look"
        if units.worthwhile and upper:
            rule = f"{figure(upper)} standard errors either way decide"
        if not upper and decision.is_final[0] and (policy.standing(known).gaps[known.active[0] > 0] == 0).sum() > 1:
            rule += ", at which a coin settles a tie"
        return f"{found[0]}, and {rule if lower == -upper else self._uneven(lower, upper)}, {end}"

    def progress(self, known: Statistics, decision: Decision) -> str:
        """How things stand between two looks."""
        if decision.is_final[0]:
            return self.explain(replace(known, active=decision.active), decision)
        if (found := self._lead(replace(known, active=decision.active))) is None:
            return "No outcomes count yet."
        coming = self.policy.planned_limits[:, decision.place + 1 :].T
        if not len(coming := coming[np.isfinite(coming[:, 0])]):
            return f"So far {found[0]}."
        lower, upper = coming[0]
        rule = f"{figure(upper) if upper else 'any lead'} decides" if lower == -upper else self._uneven(lower, upper)
        return f"So far {found[0]}; at the next look, {rule}."

    def rule(self, name: str) -> Rule:
        """The whole plan."""
        policy, units = self.policy, self.units
        sizes, level, is_pair = policy.bandit.sizes, units.level_name, policy.bandit.arms == 2
        limits, points = policy.planned_limits, " points" * (units.is_binary and is_pair)
        lower, upper = self._margins if is_pair else limits

        written = in_column(np.append(lower[1:], upper[1:]))

        def margin(leads: Floats, zero: str = "any lead") -> str:
            steps = [
                f"{written(leads[batch]) + points if leads[batch] else zero} {units.look_text(sizes, batch)}"
                for batch in np.flatnonzero(policy.looks).tolist()
            ]
            return f": {listed(steps)}" if 0 < len(steps) <= MOST_LISTED else ", which the plan's table gives"

        first, last = units.arms[0], units.arms[-1]
        if self._is_even:
            rule = f"Roll out an arm as soon as its {level} leads by more than the margin{margin(upper)}."
            if not is_pair:
                rule = (
                    f"At each look, drop any arm whose {level} trails the leader's by more than a number of standard "
                    f"errors of their difference{margin(upper)}."
                )
        elif is_pair:
            rule = (
                f"Roll out {last} as soon as its lead over {first} is above the upper margin{margin(upper)}. Keep "
                f"{first} as soon as that lead is below the lower margin{margin(lower, '0')}."
            )
        else:
            rule = (
                f"At each look, give {first} a head start, in standard errors of its difference from the best of the "
                f"others{margin((upper + lower) / 2, 'none')}. Then drop any arm that trails the "
                f"leader by more than a number of standard errors{margin((upper - lower) / 2)}."
            )
        unlisted = "" if is_pair else f"Split {self.split()}{self._among}. "
        if not is_pair:  # the table of uneven margins does not show the head start, so that rule is kept whole
            unlisted += "Drop any arm that trails the leader by the table's standard errors." if self._is_even else rule
        lows, highs = (tuple(None if np.isnan(each) else each for each in line[1:].tolist()) for line in limits)
        return Rule(
            sizes,
            name,
            f"{self._start} {rule}",
            boundary=highs,
            lower_boundary=None if policy.shifts is None else lows,
            includes_worthwhile=is_pair,
            beside_table=unlisted,
        ).with_more(self._basis * is_pair + self._holdback + policy.known_arm_text(units))

    def lone_test(self, name: str) -> Rule:
        """The plan with one look."""
        policy, units = self.policy, self.units
        (test, rest), level = policy.bandit.sizes, units.level_name
        length, steps = (
            f"on {units.item.counted(test)}",
            f"Split the first {units.item.counted(test)} {self.split()}. Then give the other {rest:,} to",
        )
        if timetable := units.timetable:
            day = timetable.days_of(policy.bandit.sizes)[1]
            length = f"of {counted(day, 'day')}"
            steps = f"Split {self.split()} from {timetable.text(0)}. On {timetable.text(day)}, roll out"
        choice = f"the arm with the best {level}; a coin settles a tie"
        if not self._is_even:
            lead = f"{figure(self._margins[1, 1])}{units.points}"
            if policy.shifts is not None:
                lead += (
                    f" ({figure(policy.shifts[1])} standard errors{' over the worthwhile lift' * bool(self._added)})"
                )
            rival = units.arms[1] if len(units.arms) == 2 else "the best of the others"
            choice = f"{rival} if its lead over {units.arms[0]} is above {lead}; otherwise keep {units.arms[0]}"
        return Rule(
            policy.bandit.sizes,
            f"{name} {length}, then a roll-out",
            f"{steps} {choice}.",
            test_items=test,
            includes_worthwhile=bool(self._added),
            beside_table=None if len(units.arms) > 2 else "A coin settles a tie." if self._is_even else self._basis,
        ).with_more(self._holdback + policy.known_arm_text(units))

    def boundary(self) -> Boundary:
        """The margins for the plan's table and chart."""
        units, (lower, upper), errors = self.units, self._margins[:, 1:], self.policy.planned_limits[:, 1:]
        unit, label = " (points)" * units.is_binary, f"Lead ({units.difference_unit})"
        score, written = in_column(errors.ravel()), in_column(np.append(lower, upper))
        lows, highs = (["" if np.isnan(each) else score(each) for each in line] for line in errors)

        def cells(margins: Floats, side: str, zero: str) -> list[str]:
            return ["no look" if np.isnan(each) else f"{side} {written(each)}" if each else zero for each in margins]

        if self._is_even:
            title = f"Lead that {'decides' if len(units.arms) == 2 else 'drops any arm'}{unit}"
            columns = {title: cells(upper, "over", "any lead"), "Standard errors": highs}
            return Boundary("The lead that decides", label, {"": upper}, columns)
        first, is_pair = units.arms[0], len(units.arms) == 2
        names = (f"Roll out {units.arms[1]}", f"Keep {first}") if is_pair else (f"Drop {first}", "Drop the other arm")
        columns = {
            f"{names[0]}: lead{unit}": cells(upper, "over", "over 0"),
            f"{names[1]}: lead{unit}": cells(lower, "under", "under 0"),
            "Standard errors": [
                f"±{high}" if low == f"−{high}" else low and f"{high} / {low}"
                for low, high in zip(lows, highs, strict=True)
            ],
        }
        return Boundary(f"The lead over {first} that decides", label, {names[0]: upper, names[1]: lower}, columns)

    def _uneven(self, lower: float, upper: float) -> str:
        first, rival = self.units.arms[0], self.units.arms[1] if len(self.units.arms) == 2 else "another arm"
        replaces = f"{rival} replaces {first} with a lead above {figure(upper)} standard errors"
        replaces += " over the worthwhile lift" * bool(self.units.worthwhile)
        return replaces + (f" and is dropped below {figure(lower)}" if lower < upper else " and is otherwise dropped")

    def _lead(self, known: Statistics, is_final: bool = False) -> tuple[str, float] | None:
        """The leader's lead in words, and its standard error as shown.

        It is over the arm that is furthest behind or, if the decision `is_final`, over the nearest, which settled it.
        """
        standing, units = self.policy.standing(known), self.units
        rivals = (known.active[0] > 0) & np.isfinite(standing.errors) & (np.arange(len(units.arms)) != standing.leader)
        if not rivals.any():
            return None
        leads = standing.gaps / np.maximum(standing.errors, 1e-300)
        rival = int(np.where(rivals, -leads if is_final else leads, -np.inf).argmax())
        gap, error = float(standing.gaps[rival]), float(standing.errors[rival])
        return units.lead_text(standing.leader, rival, gap, error), error * units.difference * units.shown_per_unit

    @property
    def _margins(self) -> Floats:
        """The planned limits as leads: for the two noisiest arms while all are in."""
        policy = self.policy
        noises = np.sort(np.array(policy.bandit.variances) / policy.first_shares)
        seen = np.where(policy.looks, policy.timeline.looks, np.nan)
        shown = self.units.difference * self.units.shown_per_unit
        return policy.planned_limits * np.sqrt(noises[-2:].sum() / seen) * shown + self._added

    def split(self, evenly: str = "evenly") -> str:
        """How a batch is shared while all arms are in."""
        shares = self.policy.first_shares
        if shares[0] > shares[1]:
            return f"with {percent(shares[0])} for {self.units.arms[0]} and {percent(shares[1])} for each other arm"
        return "50/50" if len(shares) == 2 and self.units.timetable else evenly

    @property
    def _among(self) -> str:
        shares = self.policy.first_shares
        return (", and in those proportions" * bool(np.ptp(shares)) + " among the arms still in") * (len(shares) > 2)

    @property
    def _basis(self) -> str:
        basis = "rate" if self.units.is_binary else "variances"
        start = f" Those count from the worthwhile lift, {self.units.worthwhile_text}." * bool(self._added)
        return f" Margins are for the planned sizes and {basis}; the table's standard errors hold for any.{start}"

    @property
    def _start(self) -> str:
        units, among = self.units, self._among
        if units.timetable:
            return f"Split {self.split()}{among}{',' * bool(among)} from {units.timetable.text(0)}."
        return f"{units.schedule_text(self.policy.bandit.sizes)} Split each batch {self.split()}{among}."

    @property
    def _holdback(self) -> str:
        share = self.policy.control_share
        return f" If {self.units.arms[0]} loses, it keeps {percent(share)} until the experiment ends." * bool(share)
