"""One experiment under a policy, batch by batch, whether real or played."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from ..arrays import Floats
from ..policies import playing
from ..policies.base import Policy
from ..policies.statistics import Decision, Statistics, Step
from ..study.model import Study
from ..study.units import Units
from ..workers import Workers
from .accrual import Accrual
from .clock import SAME_SHARE, Clock, Look
from .day_clock import DayClock
from .holds import Hold, Inspections
from .metrics import daily_edge, planned_edge
from .phases import Phases


@dataclass(frozen=True)
class History:
    """A step before each batch and, unless it is followed by dates, one after them all."""

    study: Study
    policy: Policy
    steps: tuple[Step, ...]
    latest: Statistics
    """From all the outcomes that count by now."""
    clock: Clock | None = None
    """None in a played experiment."""
    looks: tuple[Look, ...] = ()
    """The clock's, one for each step."""
    upcoming: int | None = None
    """The day of the next decision. If that is not after today, it waits for results."""
    truth: tuple[float, float] | None = None
    """The last arm's true lead and variance, in a played experiment."""
    holds: tuple[Hold, ...] = ()
    """Why the decision that is due has not been taken."""

    @property
    def dates(self) -> DayClock | None:
        """The clock, if the experiment is followed by dates."""
        return self.clock if isinstance(self.clock, DayClock) else None

    @cached_property
    def times(self) -> list[int]:
        """Of each step, by the clock."""
        return [look.time for look in self.looks]

    def decision_at(self, time: int) -> Decision | None:
        """The decision that was in force on that day, or for that batch."""
        return self.steps[max(bisect_right(self.times, time) - 1, 0)].decision

    @property
    def change_days(self) -> list[int]:
        """The ordinals of the dates on which the advised split changed."""
        dated = zip(self.looks, self.steps, strict=True)
        splits = [(look.date, step.decision.shares) for look, step in dated if step.decision]
        return [
            date.toordinal()
            for (_, old), (date, new) in pairwise(splits)
            if date and np.abs(new - old).max() > SAME_SHARE
        ]

    def accrual(self) -> Accrual:
        """For what a real experiment's rule would know at other moments than its looks."""
        assert self.clock
        return Accrual(self.study, self.policy, self.clock, self.decision_at)

    @cached_property
    def phases(self) -> Phases:
        """For a log whose outcomes come late."""
        return self.accrual().phases

    @cached_property
    def inspections(self) -> Inspections:
        """Those made of it so far, since the notes, the verdict and the charts ask for the same ones."""
        assert self.clock
        return Inspections(self.study, self.clock, self.decision_at)

    def with_findings(self, phases: Phases, inspections: Inspections) -> "History":
        """Itself, spared what was found while its own steps were taken. A copy with changes finds them afresh."""
        vars(self).update(phases=phases, inspections=inspections)
        return self

    @cached_property
    def daily(self) -> tuple[Statistics, ...]:
        """On a calendar: what is known from the days before each day, as far as they count by today."""
        assert self.dates
        accrual, delay = self.accrual(), self.dates.delay
        last = min(self.dates.today, min(self.dates.complete, self.dates.timetable.calendar.days) + delay)
        days = range(delay, max(last, delay) + 1)
        later = [*self.steps, self.steps[-1]]
        return tuple(accrual.at(self.dates.on(day), later[bisect_left(self.times, day)].known) for day in days)

    @property
    def is_finished(self) -> bool:
        """Whether all the items, the roll-out's too, have been given out."""
        if not (self.dates and (calendar := self.study.calendar)):
            return self.steps[-1].decision is None
        end = max(calendar.days + calendar.rollout_days, self.times[-1] + 1)
        return self.upcoming is None and self.dates.today >= end

    @cached_property
    def deciding(self) -> int | None:
        """The place of the step that named the winner, if one has. Later steps only repeat its choice."""
        named = ((place, step.chosen) for place, step in reversed(list(enumerate(self.steps))) if step.decision)
        if (winner := next(named)[1]) is None or self.holds:
            return None
        return 1 + next((place for place, arm in named if arm != winner), -1)

    def as_compared(self, arm: int, other: int = 0) -> "History":
        """Up to the look at which these two arms parted, or the winner was named. Later data cannot move it."""
        places = range(len(self.steps), 0, -1)
        parted = next((at for at in places if self.steps[at - 1].active[0, [other, arm]].all()), 0)
        place = parted if parted < len(self.steps) else self.deciding
        known = self.steps[place or 0].known
        # A plan that only opens each arm in turn names its last batch before it has seen anything to decide by.
        if place is None or not (known.seen[0, arm] or self.steps[place].active.sum() == 1):
            return self
        return self._until(place)

    def as_decided(self) -> "History":
        """Up to the look that named the winner, if one has."""
        return self if self.deciding is None else self._until(self.deciding)

    def _until(self, place: int) -> "History":
        return replace(
            self, steps=self.steps[: place + 1], looks=self.looks[: place + 1], latest=self.steps[place].known
        )

    @property
    def winner(self) -> int | None:
        """The arm that was chosen for good or for the last batch; at the end, the best of those favoured last."""
        if self.deciding is not None:
            return self.steps[self.deciding].chosen
        return best_arm(self) if self.is_finished and not self.holds else None

    @property
    def trusts_baseline(self) -> bool:
        """Whether the first arm is known, and counts at its baseline in the verdict."""
        return self.study.experiment.stable and self.study.arms[0].is_known

    @cached_property
    def units(self) -> Units:
        return Units.of(self.study)

    @property
    def shares(self) -> Floats:
        """[batch, arm] the split that each batch really had."""
        given = np.diff([step.known.given[0] for step in self.steps], axis=0)
        return given / np.maximum(given.sum(axis=1, keepdims=True), 1e-300)

    @property
    def is_look_held(self) -> bool:
        """Whether the last step is a look that was held. A guard can also hold the advice between two looks."""
        decision = self.steps[-1].decision
        return bool(self.holds) and (decision is None or decision.look == "awaited")

    @property
    def held_text(self) -> str:
        return " ".join(hold.note for hold in self.holds)

    @property
    def metric_edge(self) -> float:
        """In standard errors, for the metrics that do not decide: it allows for every moment of a possible verdict."""
        return daily_edge(self.study) if self.winner is None else planned_edge(self.study, self.policy)

    def reason(self, index: int = -1) -> str:
        """Why that batch goes where it does."""
        step, look = self.steps[index], self.looks[index] if self.looks else None
        if self.is_look_held and step is self.steps[-1]:
            return self.held_text
        if look and look.reason:
            return look.reason
        if step.decision is None:
            return f"All the {self.units.item.many} have been given out."
        why = self.policy.explain(step.known, step.decision, self.units)
        return f"{self.study.amendments[look.resumes].change} {why}" if look and look.resumes is not None else why


def best_arm(history: History) -> int:
    """Of those that the last decision favoured, by all the outcomes."""
    shares = next(step.decision for step in history.steps[::-1] if step.decision).shares[0]
    assert history.latest.strata
    effects = history.latest.strata.effects(np.maximum(history.policy.spreads**2, 1e-12))[0]
    return int(np.where(shares >= shares.max() - 1e-6, effects, -np.inf).argmax())


def play(
    study: Study, policy: Policy, difference: float, variance: float | None, draw: int, workers: Workers
) -> History:
    """The `draw`-th simulated experiment at a truth in the user's units."""
    units, usual = Units.of(study), policy.bandit.variances[-1]
    mean, ratio = units.standard_lead(difference), variance / units.variance / usual if variance else 1.0
    random, steps = np.random.default_rng([study.analysis.seed, 3, draw]), []
    sampler = playing.model_sampler(
        policy.in_world(variance_ratio=ratio), policy.bandit.along_curve(np.array([mean]))[0], random
    )
    for step in playing.play(policy, sampler, 1, random):
        workers.check()
        steps.append(step)
    return History(study, policy, tuple(steps), steps[-1].known, truth=(mean, ratio * usual))
