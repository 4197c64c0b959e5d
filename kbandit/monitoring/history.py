"""One experiment under a policy, batch by batch, whether real or played."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats
from ..policies import playing
from ..policies.base import Policy
from ..policies.statistics import Statistics, Step
from ..study.model import Study
from ..study.units import Units
from ..workers import Workers
from .accrual import Accrual
from .clock import Clock, DayClock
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
    times: tuple[int, ...] = ()
    """Of each step, by the clock."""
    upcoming: int | None = None
    """The day of the next decision. If that is not after today, it waits for results."""
    truth: tuple[float, float] | None = None
    """The last arm's true lead and variance, in a played experiment."""

    @property
    def dates(self) -> DayClock | None:
        """The clock, if the experiment is followed by dates."""
        return self.clock if isinstance(self.clock, DayClock) else None

    def step_at(self, time: int) -> Step:
        """The step whose decision was in force on that day, or for that batch."""
        return self.steps[max(bisect_right(self.times, time) - 1, 0)]

    @cached_property
    def daily(self) -> tuple[Statistics, ...]:
        """On a calendar: what is known from the days before each day, as far as they count by today."""
        assert self.dates
        accrual, delay = Accrual(self.dates, self.policy, self.units), self.dates.delay
        days = range(delay, max(min(self.dates.today, self.dates.complete + delay), delay) + 1)
        later = [*self.steps, self.steps[-1]]
        return tuple(accrual.at(self.dates.on(day), later[bisect_left(self.times, day)].known) for day in days)

    @property
    def is_finished(self) -> bool:
        """Whether all the items, the roll-out's too, have been given out."""
        if not (self.dates and (calendar := self.study.calendar)):
            return self.steps[-1].decision is None
        end = max(calendar.days + calendar.rollout_days, self.times[-1] + 1)
        return self.upcoming is None and self.dates.today >= end

    @property
    def winner(self) -> int | None:
        """The arm that was chosen for good or for the last batch; at the end, the best of those favoured last."""
        step = next(step for step in self.steps[::-1] if step.decision)
        assert step.decision
        shares, is_last = step.decision.shares[0], step.known.handed[0] + step.decision.items[0] >= self.latest.items
        if step.decision.is_final[0]:
            return int(step.active[0].argmax())
        if not (self.is_finished or (is_last and shares.max() == 1 and step.decision.look != "awaited")):
            return None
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


def follow(study: Study, policy: Policy, clock: Clock) -> History:
    """Every decision that is due. It starts from the first, so that a correction anywhere is taken into account."""
    accrual, known, look = Accrual(clock, policy, Units.of(study)), policy.start(), clock.first()
    steps: list[Step] = []
    times: list[int] = []
    while True:
        known = accrual.at(look, known)
        has_items = look.forecast is not None or known.handed[0] < known.items
        decision = policy.decide(known, coin_key(study.coin_seed, len(steps))) if has_items else None
        steps.append(Step(known, decision and clock.as_acted_on(look, decision)))
        times.append(look.time)
        following = clock.after(look, steps[-1], policy.bandit)
        if following is None or not following.is_due:
            latest = accrual.at(clock.now(look), known)
            return History(
                study, policy, tuple(steps), latest, clock, tuple(times), following.time if following else None
            )
        assert following.given is not None
        look, known = following, known.after(steps[-1].decision, following.given[None])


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
