"""One experiment under a policy, batch by batch, whether real or played."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..policies import playing
from ..policies.base import Policy
from ..policies.statistics import Statistics, Step
from ..study.model import Study
from ..study.units import Units
from ..workers import Workers
from .batches import Batch, Outcomes

_COINS, _ROUNDING = 4, 5  # streams of a plan's seed
_NEARLY_ALL = 0.9  # of the outcomes that a delay lets a look see: short of this, a longer row is taken in whole


@dataclass(frozen=True)
class Dates:
    """Where a history lies on its calendar, in days from the start."""

    days: tuple[int, ...]
    """Of each step."""
    upcoming: int | None
    """The next decision's. If that is not after today, it waits for results."""
    today: int
    daily: tuple[Statistics, ...]
    """What is known from the days before each day, as far as they count by today."""
    latest: Statistics


@dataclass(frozen=True)
class History:
    """A step before each batch and, unless it is followed by dates, one after them all."""

    study: Study
    policy: Policy
    steps: tuple[Step, ...]
    truth: tuple[float, float] | None = None
    """The last arm's true lead and variance, in a played experiment."""
    dates: Dates | None = None

    @property
    def latest(self) -> Statistics:
        """From all the outcomes that count by now."""
        return self.dates.latest if self.dates else self.steps[-1].known

    @property
    def is_finished(self) -> bool:
        """Whether all the items, the roll-out's too, have been given out."""
        if not (self.dates and (calendar := self.study.calendar)):
            return self.steps[-1].decision is None
        end = max(calendar.days + calendar.rollout_days, self.dates.days[-1] + 1)
        return self.dates.upcoming is None and self.dates.today >= end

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


def _bits(seed: int, stream: int, batches: int) -> int:
    """From PCG64 itself: NumPy promises to keep its stream, but not those of `Generator`'s methods."""
    return int(np.random.PCG64([seed, stream, batches]).random_raw())


def coin_key(seed: int, batches: int) -> int:
    """For the decision after so many batches."""
    return _bits(seed, _COINS, batches) >> 1


def rounding_offset(seed: int, batches: int) -> float:
    """Uniform on [0, 1), so that an odd item favours no arm."""
    return (_bits(seed, _ROUNDING, batches) >> 11) * 2.0**-53


def follow(study: Study, policy: Policy, batches: Sequence[Batch]) -> History:
    """Goes through the log from its start, so that a correction anywhere is taken into account.

    Each decision sees only the outcomes that the plan's delay lets it, so totals typed in later never rewrite it.
    """
    units, bandit, known = Units.of(study), policy.bandit, policy.start()
    pending: deque[tuple[int, Outcomes]] = deque()
    steps: list[Step] = []
    passed = missing = 0
    for batch in [*batches, None]:
        handed = int(known.handed[0])
        until, arrived = int(bandit.world.seen(known.handed)[0]) if handed < bandit.items else handed, []
        while pending and (passed + pending[0][1].items.sum() / 2 <= until or passed < _NEARLY_ALL * until):
            arrived.append(pending.popleft())
            passed += int(arrived[-1][1].items.sum())
        for number, parts in groupby(arrived, key=lambda pair: pair[0]):
            outcomes = Outcomes.pooled([part for _, part in parts])
            known = receiving(known, f"batch {number}", outcomes, units)
            missing += int((outcomes.items - outcomes.observed)[int(bandit.has_known_arm) :].sum())
        known = replace(known, awaited=max(min(missing, until - passed + missing), 0) / bandit.items)
        decision = policy.decide(known, coin_key(study.coin_seed, len(steps))) if handed < bandit.items else None
        steps.append(Step(known, decision))
        if batch:
            known = known.after(decision, batch.whole.items[None])
            pending += [(batch.number, part) for part in batch.parts]
    return History(study, policy, tuple(steps))


def receiving(known: Statistics, when: str, outcomes: Outcomes, units: Units) -> Statistics:
    """With outcomes in the user's units. A known arm's are never needed, so its items count as seen at once."""
    counts = outcomes.observed[None]
    if known.learning != "nothing" and np.isnan(outcomes.squares[known.needs_squares(counts)[0]]).any():
        raise InputError(f"{when}: this rule learns the variance from single items, so it needs a variance column")
    known = known.receiving(counts, units.standard_means(outcomes.means)[None], outcomes.squares[None] / units.variance)
    return replace(
        known,
        unneeded=known.unneeded + (known.spread[0, 0] == 0) * (outcomes.items - outcomes.observed)[0] / known.items,
    )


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
    return History(study, policy, tuple(steps), (mean, ratio * usual))
