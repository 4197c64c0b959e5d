"""Split, then commit: the arms still in share each batch evenly, and one that trails by enough is dropped for good.

Arms are compared within batches, in standard errors that follow the rate or the variances observed. With a known arm
the comparison is with its baseline, so the batches are pooled. The kernel simulates even splits, for which pooling and
comparing within batches agree.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..arrays import Counts, Floats, singles
from ..kernels import native
from ..solvers.bandit import gaps_to_best
from ..solvers.crossing import NEVER, RunningMean
from ..study.units import Units
from ..words import counted, figure, listed
from ..workers import Workers
from .description import MOST_LISTED, Boundary, Path, Rule
from .exact import ExactRegret
from .planned import PlannedPolicy
from .statistics import Decision, Statistics, Step


@dataclass(frozen=True)
class CrossingRegret(ExactRegret):
    """Two arms, by the chances that their difference crosses the boundary."""

    policy: "Elimination"

    def regret(self, means: Floats, resolution: float, variance: float = 1.0) -> Floats:
        bandit, looks = self.policy.bandit, self.policy.looks
        starts = np.cumsum(bandit.shares) - bandit.shares
        process = RunningMean.of(bandit, True)
        return process.regret(
            starts[looks],
            self.policy.timeline.looks[looks],
            self.policy.bounds[looks],
            means[:, 1] - means[:, 0],
            resolution,
        )

    @property
    def resolutions(self) -> Sequence[float]:
        return 1.5, 2.5, 4.0

    @property
    def rough(self) -> float:
        return 1.0


@dataclass(frozen=True)
class AverageGap(ExactRegret):
    """An even split loses the average gap, whatever the outcomes and the world."""

    is_gaussian = False
    tolerance = 0.0

    def regret(self, means: Floats, resolution: float, variance: float = 1.0) -> Floats:
        return gaps_to_best(means).mean(axis=1)

    @property
    def resolutions(self) -> Sequence[float]:
        return 1, 1


@dataclass(frozen=True)
class Standing:
    """How far each arm trails the leader, and the standard error of that: infinite if they cannot be compared yet."""

    leader: int
    gaps: Floats
    errors: Floats


@dataclass(frozen=True)
class Elimination(PlannedPolicy):
    """Before batch k, drop any arm that trails the leader by more than `bounds[k]` standard errors."""

    kind = "elimination"

    bounds: Floats

    @cached_property
    def looks(self) -> NDArray[np.bool_]:
        return (self.bounds < NEVER) & (self.timeline.looks > 0)

    @property
    def ignores_drift(self) -> bool:
        return not (self.looks.any() and (self.bandit.rates or self.bandit.has_known_arm))

    def exact(self, workers: Workers, farthest: float, limit: bool = False) -> ExactRegret | None:
        if not self.looks.any():
            return AverageGap(workers)
        unmoved = self.ignores_drift or not (self.bandit.world.trend or self.bandit.world.cycle)
        return CrossingRegret(workers, self) if self.bandit.arms == 2 and unmoved else None

    def bounds_at(self, places: Counts, seen: Floats) -> Floats:
        """A look that sees more or fewer items than planned takes the bound for that many."""
        bounds, sloping = np.where(seen > 0, self.bounds[places], NEVER), self.looks & (self.bounds > 0)
        if sloping.any():
            moved = np.interp(seen, self.timeline.looks[sloping], self.bounds[sloping])
            bounds = np.where((bounds > 0) & (bounds < NEVER), moved, bounds)
        return bounds

    @property
    def _observed_rate(self) -> tuple[float, float]:
        """The rates' base and step, if standard errors follow the rate. A known arm's rate is the null."""
        return (0.0, 0.0) if self.bandit.has_known_arm else self.bandit.rate_line

    def compiled(self, places: Counts, seen: Floats) -> native.Policy:
        return native.EliminationPolicy(singles(self.bounds_at(places, seen)), *self._observed_rate)

    def standing(self, known: Statistics) -> Standing:
        """Of a single run."""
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
        standing, state = self.standing(known), known.believed()
        state[0, 0], state[1, 0], state[3, 0] = -standing.gaps, 1, np.where(known.active[0], standing.errors, 0)
        state[3, 0, standing.leader] = 0
        rule = native.EliminationPolicy(singles(self.bounds_at(np.full(2, place), np.full(2, seen))), 0, 0)
        return self.by_kernel(rule, state, known, decision)

    def _bound(self, known: Statistics, decision: Decision) -> float:
        """The standard errors that decided, or NEVER."""
        if decision.look != "taken":
            return NEVER
        return float(self.bounds_at(np.array([self._last_looks[decision.place]]), np.array([self.seen_by(known)]))[0])

    def continuation(self, known: Statistics, decision: Decision) -> tuple[float, float] | None:
        if (bound := self._bound(known, decision)) >= NEVER:
            return -np.inf, np.inf
        if self.bandit.arms > 2:  # only a lone look leaves every comparison with the information that was planned
            return (0.0, 0.0) if not (bound or known.looks) else None
        margin = bound * float(self.standing(known).errors.max())
        return -margin, margin

    def _lead(self, known: Statistics, units: Units) -> tuple[str, float] | None:
        """The leader's lead over the arm that is furthest behind, in words, and its standard error as shown."""
        standing = self.standing(known)
        rivals = (known.active[0] > 0) & np.isfinite(standing.errors) & (np.arange(len(units.arms)) != standing.leader)
        if not rivals.any():
            return None
        rival = int(np.where(rivals, standing.gaps / np.maximum(standing.errors, 1e-300), -np.inf).argmax())
        gap, error = (float(each[rival]) * units.difference for each in (standing.gaps, standing.errors))
        return (
            f"{units.arms[standing.leader]} is ahead of {units.arms[rival]} by {units.difference_text(gap)} "
            f"({figure(round(gap / error, 2))} standard errors)"
        ), error * units.shown_per_unit

    def explain(self, known: Statistics, decision: Decision, units: Units) -> str:
        chosen = listed([name for name, share in zip(units.arms, decision.shares[0], strict=True) if share > 0])
        if known.active.sum() == 1:
            return f"The test is over: all the rest goes to {chosen}."
        outcome = f"all the rest goes to {chosen}" if decision.is_final[0] else f"{chosen} share the batch evenly"
        found, bound = self._lead(known, units), self._bound(known, decision)
        if found is None:
            start = (
                self.no_look_text(known, decision) if decision.look == "awaited" else "There is nothing to compare yet"
            )
            return f"{start}, so {outcome}."
        if bound >= NEVER:
            return f"{found[0]}. {self.no_look_text(known, decision)}, so {outcome}.{self.known_arm_text(units)}"
        rule = f"a lead over {figure(bound * found[1])} ({figure(bound)}) decides" if bound else "this is the last look"
        return f"{found[0]}, and {rule}, so {outcome}.{self.known_arm_text(units)}"

    def progress(self, known: Statistics, decision: Decision, units: Units) -> str:
        if (found := self._lead(replace(known, active=decision.active), units)) is None:
            return "No outcomes count yet."
        coming = self.bounds[self.looks & (np.arange(len(self.bounds)) > decision.place)]
        if not len(coming):
            return f"So far {found[0]}."
        return f"So far {found[0]}; at the next look, {figure(coming[0]) if coming[0] else 'any lead'} decides."

    def _margins_shown(self, units: Units) -> Floats:
        """After each batch but the last, the lead that decides: for the two noisiest arms while all are in. Or NaN."""
        seen = np.where(self.looks, self.timeline.looks, np.nan)[1:]
        noise = np.sqrt(sum(sorted(self.bandit.variances)[-2:]) * self.bandit.arms / seen)
        return self.bounds[1:] * noise * units.difference * units.shown_per_unit

    def describe(self, units: Units, name: str) -> Rule:
        sizes, level, is_pair = self.bandit.sizes, units.level_name, self.bandit.arms == 2
        looks = [(batch, self.bounds[batch]) for batch in np.flatnonzero(self.looks).tolist()]
        margins, points = self._margins_shown(units), " points" if units.is_binary else ""
        steps = [
            (f"{figure(margins[batch - 1])}{points}" if is_pair else figure(bound))
            + f" {units.look_text(sizes, batch)}"
            if bound
            else f"any lead {units.look_text(sizes, batch)}"
            for batch, bound in looks
        ]
        margin = f": {listed(steps)}" if 0 < len(steps) <= MOST_LISTED else ", which the plan's table gives"
        start = f"{units.schedule_text(sizes)} Split each batch evenly{' among the arms still in' * (not is_pair)}."
        if units.timetable:
            start = f"Split {'50/50' if is_pair else 'evenly among the arms still in,'} from {units.timetable.text(0)}."
        if is_pair:
            instructions = (
                f"Roll out an arm as soon as its {level} leads by more than the margin{margin}. Margins are for the "
                "planned sizes and "
                f"{'rate' if units.is_binary else 'variances'}; the table's standard errors hold for any."
            )
        else:
            instructions = (
                f"At each look, drop any arm whose {level} trails "
                f"the leader's by more than a number of standard errors of their difference{margin}."
            )
        boundary = tuple(float(bound) if look else None for bound, look in zip(self.bounds, self.looks, strict=True))
        instructions = f"{start} {instructions}{self.known_arm_text(units)}"
        return Rule(sizes, name, instructions, boundary=boundary[1:])

    def boundary(self, units: Units) -> Boundary | None:
        if not self.looks.any():
            return None
        margins, is_pair = self._margins_shown(units), self.bandit.arms == 2
        unit = " (points)" if units.is_binary else ""
        cells = ["no look" if np.isnan(each) else f"over {figure(each)}" if each else "any lead" for each in margins]
        errors = [figure(bound) if look else "" for bound, look in zip(self.bounds, self.looks, strict=True)][1:]
        columns = {f"Lead that {'decides' if is_pair else 'drops any arm'}{unit}": cells, "Standard errors": errors}
        return Boundary("The lead that decides", f"Lead ({units.difference_unit})", {"": margins}, columns)

    def path(self, steps: Sequence[Step], units: Units) -> Path | None:
        if self.bandit.arms > 2 or not self.looks.any():
            return None
        leads, bounds = np.full((2, len(steps)), np.nan)
        for index, step in enumerate(steps):
            if step.known.active.all() and np.isfinite(error := (standing := self.standing(step.known)).errors.max()):
                leads[index] = (standing.gaps[0] - standing.gaps[1]) / error
                bounds[index] = self._bound(step.known, step.decision) if step.decision else NEVER
        leads[0] = 0
        if (decision := steps[-1].decision) and not decision.is_final[0]:
            bounds = np.append(bounds, np.where(self.looks, self.bounds, NEVER)[decision.place + 1 :])
        bounds = np.where(bounds < NEVER, bounds, np.nan)
        return Path("Standard errors", f"Lead of {units.arms[1]}", leads, "Commit beyond", (bounds, -bounds))


@dataclass(frozen=True)
class TestThenRoll(Elimination):
    """One look, at which any lead decides."""

    kind = "test-then-roll"

    def describe(self, units: Units, name: str) -> Rule:
        test, rest = self.bandit.sizes
        length, steps = f"on {test:,} items", f"Split the first {test:,} items evenly. Then give the other {rest:,} to"
        if timetable := units.timetable:
            day = timetable.days_of(self.bandit.sizes)[1]
            length = f"of {counted(day, 'day')}"
            steps = f"Split evenly from {timetable.text(0)}. On {timetable.text(day)}, roll out"
        return Rule(
            self.bandit.sizes,
            f"a test {length}, then a roll-out",
            f"{steps} the arm with the best {units.level_name}; arms that tie for best share "
            f"them.{self.known_arm_text(units)}",
            test_items=test,
        )


@dataclass(frozen=True)
class EvenSplit(Elimination):
    """No look, unless the winner is to be rolled out at the end."""

    kind = "even-split"

    def describe(self, units: Units, name: str) -> Rule:
        end = f" Then roll out the arm with the best {units.level_name}." * bool(self.looks.any())
        return Rule(self.bandit.sizes, "an equal split", f"Split every batch evenly among all arms, to the end.{end}")
