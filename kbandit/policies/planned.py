"""Policies whose batch sizes are planned in advance, and whose decision is written once, in the kernel.

A real experiment strays from its plan, so the place in the plan is found from the items really given out. A look that
can drop an arm is taken once, when its batch is complete and its outcomes are in: the stated loss allows for no others.
"""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from ..arrays import Counts, Floats, singles
from ..kernels import native
from ..solvers.bandit import gaps_to_best
from ..solvers.simulation import Simulation
from ..solvers.sobol import SobolSimulation
from ..solvers.timeline import Timeline
from ..study.units import Units
from ..workers import raise_if_set
from .base import Policy
from .playing import Ending, winners_of
from .statistics import Decision, Statistics

COMPLETE = 0.9  # of a batch's items: a look on a tenth fewer loses nothing visible
_SHORT = 0.5  # of a batch's items: enough where the log keeps step with the plan, since the next chance is a batch away
_HOPELESS = 1e4  # standard errors of the whole experiment
ENOUGH_IN = 0.95  # of the outcomes that a look needs: a few that never come must not stall the experiment


@dataclass(frozen=True)
class PlannedPolicy(Policy):
    """A subclass gives its decision as `compiled`."""

    @abstractmethod
    def compiled(self, places: Counts, seen: Floats) -> native.Policy:
        """The kernel's form of the rule, whose updates are these batches of the plan and see so many outcomes.

        In a rule that can drop an arm, an update that sees nothing drops none.
        """

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline.of(self.bandit)

    @property
    def looks(self) -> NDArray[np.bool_]:
        """For each planned batch, whether an arm can be dropped for good just before it."""
        return np.zeros(len(self.bandit.sizes), bool)

    @property
    def decision_cost(self) -> float:
        """Roughly how many nanoseconds the kernel's decision takes for each arm."""
        return 2

    @property
    def worth(self) -> float:
        """As a `Simulation` has it, measured at worst cases. A lone look has few variates, which gain most."""
        return 2.5 if len(self.bandit.sizes) == 2 else 1.6

    @property
    def simulator(self) -> type[native.Experiment]:
        return native.Experiment

    def seen_by(self, known: Statistics) -> float:
        """The share of all items whose outcomes a decision rests on; on a calendar, as forecast."""
        return (float(known.seen[0].sum()) + known.unneeded) / known.pace

    def can_compare(self, known: Statistics) -> bool:
        """Whether the outcomes that are in say anything about the arms."""
        return True

    def resumed(self, known: Statistics, looked_at: int) -> Statistics:
        looks = self._last_looks[int(self._thresholds.searchsorted(looked_at, "right")) - 1]
        # A test that is still open needs its last look, however late that now comes.
        return replace(known, looks=min(looks, max(self._last_looks[-1] - 1, 0)), path=None)

    def decide(self, known: Statistics, key: int) -> Decision:
        place, seen = self._place(known), self.seen_by(known)
        items, due = self._size(place, int(known.handed[0]), known.keeps_dates), self._last_looks[place]
        decision = Decision(
            np.zeros(len(known.handed), np.int64) + items, known.active, known.active, place, "none", key
        )
        if not self._last_looks[-1]:
            return self.split(known, decision, place, seen)
        if decision.is_final.all():
            return decision
        if due <= known.looks:
            return self.split(known, decision, place, 0)
        needed = min(self.timeline.looks[due], seen + known.awaited)
        if seen >= ENOUGH_IN * needed and self.can_compare(known):
            return self.split(known, decision.but(look="taken"), due, seen)
        # Until then the split stands, for no more items than would make up for the missing ones.
        stopgap = min(items, max(round((known.awaited or needed or 1) * self.bandit.items), self.bandit.arms))
        return self.split(known, replace(decision, items=np.full(len(known.handed), stopgap), look="awaited"), place, 0)

    def split(self, known: Statistics, decision: Decision, place: int, seen: float) -> Decision:
        """The decision with its shares and the arms still in, by the rule for this batch of the plan."""
        state = known.believed()
        state[0, :, 0] += self.head_start(known, place) if seen else 0
        if known.strata and not self._last_looks[-1]:  # a rule that only scores arms must find a withdrawn one hopeless
            is_out = known.active[0] == 0
            state[0, 0, is_out], state[1:3, 0, is_out] = state[0].min() - _HOPELESS, 1
        if known.pace != 1:
            state[0], state[1] = state[0] * known.pace**0.5, state[1] / known.pace
        return self.by_kernel(self.compiled(np.full(2, place), np.full(2, seen)), state, known, decision)

    def head_start(self, known: Statistics, place: int) -> float:
        """The first arm's head start as the winner is chosen, which keeps the harm guardrail on less information."""
        is_last = place == len(self.bandit.sizes) - 1 and (self.looks[place] or self.bandit.rollout)
        if not (known.harm and known.strata and is_last):
            return 0.0
        stated, shares = self.spreads**2, np.maximum(known.seen[0], 1e-300)
        observed = stated if self.bandit.rates else known.strata.variances(stated)
        planned, error = (
            float(each[0] + each[1:].max() + self.bandit.baseline_variance) ** 0.5
            for each in (stated * known.pace / shares, observed / shares)
        )
        return known.harm.rise(planned, error) * error if shares[1:].min() > 1e-300 else 0.0

    @staticmethod
    def by_kernel(rule: native.Policy, state: Floats, known: Statistics, decision: Decision) -> Decision:
        """The decision as `rule` makes it. That has two updates, as a kernel treats an experiment's first apart."""
        shares, active = map(np.asfortranarray, native.decide(rule, min(known.batches, 1), state, decision.key))
        return decision.but(shares=shares / shares.sum(axis=1, keepdims=True), active=active)

    def arrivals(self, known: Statistics, decision: Decision) -> list[int]:
        world, start = self.bandit.world, int(known.handed[0])
        cuts, end = [start], start + int(decision.items[0])
        handed = end
        while handed < self.bandit.items and (cut := int(world.seen(np.array(handed)))) < end - world.sliver:
            place = int(self._thresholds.searchsorted(handed, "right")) - 1
            is_decision = self.looks[place] or not self._last_looks[-1]
            if is_decision and cut > cuts[-1] + world.sliver and not decision.is_final[0]:
                cuts.append(cut)
            handed += self._size(place, handed)
        return np.diff([*cuts, end]).tolist()

    def is_rollout(self, places: Counts) -> NDArray[np.bool_]:
        """Which of these batches go whole to the winner, since the roll-out is part of them."""
        return (places == len(self.bandit.sizes) - 1) & (places > 0) & (self.bandit.rollout > 0)

    def no_look_text(self, known: Statistics, decision: Decision, units: Units) -> str:
        """Why nothing is decided now."""
        if decision.look != "awaited":
            return "The plan makes no decision here"
        if missing := round(known.awaited * self.bandit.items):
            return f"This look waits for the outcomes of {units.item.counted(missing)}"
        return "This look waits for a batch in which the arms ran side by side"

    def known_arm_text(self, units: Units) -> str:
        """A sentence to add wherever a known arm's own outcomes are not used."""
        baseline = f"its baseline of {units.level_text(units.baseline)}"
        return f" {units.arms[0]} is known, so it counts at {baseline}." if self.bandit.has_known_arm else ""

    @property
    def leaves_one_arm(self) -> bool:
        """Whether some look drops all but the leader."""
        return False

    def simulation(self, means: Floats, counted: Floats | None = None) -> Simulation:
        # Among its losses, the kernel knows a winner only as the arm that is left.
        if not ((experiment := self._experiment) and (counted is None or self.leaves_one_arm)):
            return super().simulation(means, counted)
        bandit, timeline, losses = self.bandit, self.timeline, experiment.losses
        arm_stages, (base, step, _) = len(timeline.stages) * bandit.arms, bandit.rate_line
        events = bandit.items * min(base, 1 - base) / arm_stages
        cost = arm_stages * (self.decision_cost + (2 if not step else 12 if events > 50 else 32))
        most = max(1, min(48, 4000 // (bandit.arms * timeline.depth)))  # points whose state stays in the cache
        most = max(most, 256) if self.simulator is native.Race else most  # which plays one point at a time
        means, gaps = np.ascontiguousarray(means, float), singles(gaps_to_best(means) if counted is None else counted)
        return SobolSimulation.in_groups(
            len(means),
            most,
            lambda group: partial(losses, means[group], gaps[group], counted is not None),
            cost,
            self.worth,
        )

    def ending_at(self, means: Floats, runs: int, random: np.random.Generator, cancelled: NDArray[np.uint8]) -> Ending:
        if not (experiment := self._experiment):
            return super().ending_at(means, runs, random, cancelled)
        keys, bandit = random.integers(2**64, size=2, dtype=np.uint64), self.bandit
        by_arm, (whole, undecided) = experiment.endings(np.array(means, float), keys, runs, cancelled)
        raise_if_set(cancelled)
        observed, seen, given, shares = by_arm.transpose(0, 2, 1)
        given = given / given.sum(axis=1, keepdims=True)  # which takes out single precision's rounding of even splits
        decided = np.minimum(np.rint(undecided * bandit.items), bandit.items - bandit.rollout).astype(np.int64)
        dropped = np.cumsum(np.bincount(whole.astype(int), minlength=len(bandit.sizes)))[: len(bandit.sizes)] / runs
        return Ending(observed, seen, given, winners_of(shares, observed, random), decided, dropped)

    @cached_property
    def _experiment(self) -> native.Experiment | None:
        """None for a rule that learns a variance, as the kernel keeps no sum of squares."""
        if self.start(0).learning != "nothing":
            return None
        bandit, timeline = self.bandit, self.timeline
        rule = self.compiled(np.arange(len(bandit.sizes)), timeline.looks)
        spreads = singles(bandit.true_variances), singles(self.spreads), bandit.baseline_variance**0.5
        return self.simulator(rule, timeline.stages, timeline.depth, *spreads, bandit.items, *bandit.rate_line)

    @cached_property
    def _starts(self) -> Counts:
        return np.cumsum([0, *self.bandit.sizes[:-1]])

    @cached_property
    def _margins(self) -> Floats:
        """What a shortfall before each batch's start is measured against: the batch before, unless this one is tiny."""
        sizes = np.array(self.bandit.sizes, float)
        return np.minimum(np.append(0, sizes[:-1]), 2 * sizes)

    @cached_property
    def _last_looks(self) -> list[int]:
        """For each planned batch, the latest look up to it, or 0."""
        return np.maximum.accumulate(np.arange(len(self.looks)) * self.looks).tolist()

    @cached_property
    def _thresholds(self) -> Floats:
        return self._starts - (1 - COMPLETE) * self._margins

    def _place(self, known: Statistics) -> int:
        handed, count, batches = int(known.handed[0]), known.batches, len(self.bandit.sizes)
        place = int(self._thresholds.searchsorted(handed, "right")) - 1
        # A lone test decides everything, so it is never cut short.
        if place + 1 == count < batches > 2 and handed >= self._starts[count] - (1 - _SHORT) * self._margins[count]:
            return count
        return max(place, known.looks)

    def _size(self, place: int, handed: int, keeps_dates: bool = False) -> int:
        """A small gap from the plan is spread over the remaining batches; a batch well under way is completed."""
        size, start, left = self.bandit.sizes[place], int(self._starts[place]), self.bandit.items - handed
        if place == 0 or handed > start + size / 4 or keeps_dates:
            return min(max(start + size - handed, 1), left)
        return max(round(left * size / (self.bandit.items - start)), 1)
