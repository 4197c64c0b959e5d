"""One experiment under a policy, batch by batch, whether real or played."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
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
from .clock import SAME_SHARE, Clock, DayClock, Look
from .rule import coin_key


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
        return _decision_at(self.steps, self.times, time)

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
    def daily(self) -> tuple[Statistics, ...]:
        """On a calendar: what is known from the days before each day, as far as they count by today."""
        assert self.dates
        accrual, delay = self.accrual(), self.dates.delay
        days = range(
            delay,
            max(min(self.dates.today, min(self.dates.complete, self.dates.timetable.calendar.days) + delay), delay) + 1,
        )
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
        named = [(place, _chosen(step)) for place, step in enumerate(self.steps) if step.decision]
        if (winner := named[-1][1]) is None:
            return None
        return 1 + max((place for place, arm in named if arm != winner), default=-1)

    def as_compared(self, arm: int) -> "History":
        """Up to the look at which this arm and the first parted, or the winner was named. Later data cannot move it."""
        parted = (place for place, step in enumerate(self.steps) if not step.active[0, [0, arm]].all())
        place = next(parted, self.deciding)
        known = self.steps[place or 0].known
        # A plan that only opens each arm in turn names its last batch before it has seen anything to decide by.
        if place is None or not (known.seen[0, arm] or self.steps[place].active.sum() == 1):
            return self
        return replace(self, steps=self.steps[: place + 1], looks=self.looks[: place + 1], latest=known)

    @property
    def winner(self) -> int | None:
        """The arm that was chosen for good or for the last batch; at the end, the best of those favoured last."""
        if self.deciding is not None:
            return _chosen(self.steps[self.deciding])
        if not self.is_finished:
            return None
        shares = next(step.decision for step in self.steps[::-1] if step.decision).shares[0]
        assert self.latest.strata
        effects = self.latest.strata.effects(np.maximum(self.policy.spreads**2, 1e-12))[0]
        return int(np.where(shares >= shares.max() - 1e-6, effects, -np.inf).argmax())

    @cached_property
    def units(self) -> Units:
        return Units.of(self.study)

    @property
    def shares(self) -> Floats:
        """[batch, arm] the split that each batch really had."""
        given = np.diff([step.known.given[0] for step in self.steps], axis=0)
        return given / given.sum(axis=1, keepdims=True)

    def reason(self, index: int = -1) -> str:
        """Why that batch goes where it does."""
        step = self.steps[index]
        if step.decision is None:
            return "All the items have been given out."
        return self.policy.explain(step.known, step.decision, self.units)


def _chosen(step: Step) -> int | None:
    if not (step.decision and step.names_winner[0]):
        return None
    return int((step.decision.active if step.decision.is_final[0] else step.decision.shares)[0].argmax())


def _decision_at(steps: Sequence[Step], times: Sequence[int], time: int) -> Decision | None:
    return steps[max(bisect_right(times, time) - 1, 0)].decision


def follow(study: Study, policy: Policy, clock: Clock) -> History:
    """Every decision that is due. It starts from the first, so that a correction anywhere is taken into account."""
    steps, looks, times = list[Step](), list[Look](), list[int]()
    accrual = Accrual(study, policy, clock, partial(_decision_at, steps, times))

    def taken(look: Look, allocated: Statistics) -> Step:
        known = accrual.at(look, allocated)
        if look.forecast is None and known.handed[0] >= known.items:
            return Step(known)
        return Step(known, clock.as_acted_on(look, policy.decide(known, coin_key(study.coin_seed, len(steps)))))

    look, allocated, before = clock.first(), policy.start(), None
    while True:
        step = taken(look, allocated)
        if before and step.decision and (later := clock.if_missed(look, before, step.decision)):
            look, step = later, taken(later, allocated)
        steps.append(step)
        looks.append(look)
        times.append(look.time)
        following = clock.after(look, step, policy.bandit)
        if following is None or following.given is None or not following.is_due:
            latest, upcoming = accrual.at(clock.now(look), step.known), following.time if following else None
            return History(study, policy, tuple(steps), latest, clock, tuple(looks), upcoming)
        look, allocated, before = following, step.known.after(step.decision, following.given[None]), step.decision


def play(
    study: Study, policy: Policy, difference: float, variance: float | None, draw: int, workers: Workers
) -> History:
    """The `draw`-th simulated experiment at a truth in the user's units."""
    units, usual = Units.of(study), policy.bandit.variances[-1]
    mean, ratio = difference / units.difference, variance / units.variance / usual if variance else 1.0
    random, steps = np.random.default_rng([study.analysis.seed, 3, draw]), []
    sampler = playing.model_sampler(
        policy.in_world(variance_ratio=ratio), policy.bandit.along_curve(np.array([mean]))[0], random
    )
    for step in playing.play(policy, sampler, 1, random):
        workers.check()
        steps.append(step)
    return History(study, policy, tuple(steps), steps[-1].known, truth=(mean, ratio * usual))
