"""One experiment under a policy, batch by batch, whether real or played."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..policies.base import Policy
from ..policies.statistics import Statistics, Step
from ..study.model import Study
from ..study.units import Units
from ..workers import Workers
from .batches import Batch, Outcomes

_COINS, _ROUNDING = 4, 5  # streams of a plan's seed
_NEARLY_ALL = 0.9  # of the outcomes that a delay lets a look see: short of this, a longer row is taken in whole


@dataclass(frozen=True)
class History:
    """A step before each batch, and one after them all."""

    study: Study
    policy: Policy
    steps: tuple[Step, ...]
    truth: tuple[float, float] | None = None
    """The last arm's true lead and variance, in a played experiment."""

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


def rounding_offset(seed: int, batches: int) -> float:
    """Uniform on [0, 1), so that an odd item favours no arm."""
    return (_bits(seed, _ROUNDING, batches) >> 11) * 2.0**-53


def follow(study: Study, policy: Policy, seed: int, batches: Sequence[Batch]) -> History:
    """Goes through the log from its start, so that a correction anywhere is taken into account.

    Each decision sees only the outcomes that the plan's delay lets it, so totals typed in later never rewrite it.
    """
    units, bandit, known = Units.of(study), policy.bandit, policy.start()
    pending: deque[tuple[int, Outcomes]] = deque()
    steps: list[Step] = []
    passed = missing = 0
    for batch in [*batches, None]:
        handed = int(known.handed[0])
        until, arrived = handed - bandit.world.delay * (handed < bandit.items), []
        while pending and (passed + pending[0][1].items.sum() / 2 <= until or passed < _NEARLY_ALL * until):
            arrived.append(pending.popleft())
            passed += int(arrived[-1][1].items.sum())
        for number, parts in groupby(arrived, key=lambda pair: pair[0]):
            outcomes = Outcomes.pooled([part for _, part in parts])
            known = _receiving(known, number, outcomes, units)
            missing += int((outcomes.items - outcomes.observed)[int(bandit.has_known_arm) :].sum())
        known = replace(known, awaited=max(min(missing, until - passed + missing), 0) / bandit.items)
        decision = policy.decide(known, _bits(seed, _COINS, len(steps)) >> 1) if handed < bandit.items else None
        steps.append(Step(known, decision))
        if batch:
            known = known.after(decision, batch.whole.items[None])
            pending += [(batch.number, part) for part in batch.parts]
    return History(study, policy, tuple(steps))


def _receiving(known: Statistics, number: int, outcomes: Outcomes, units: Units) -> Statistics:
    counts = outcomes.observed[None]
    if known.learning != "nothing" and np.isnan(outcomes.squares[known.needs_squares(counts)[0]]).any():
        raise InputError(
            f"batch {number}: this rule learns the variance from single items, so it needs a variance column"
        )
    return known.receiving(counts, units.standard_means(outcomes.means)[None], outcomes.squares[None] / units.variance)


def play(
    study: Study, policy: Policy, difference: float, variance: float | None, draw: int, workers: Workers
) -> History:
    """The `draw`-th simulated experiment at a truth in the user's units."""
    units, usual = Units.of(study), policy.bandit.variances[-1]
    mean, ratio = difference / units.difference, variance / units.variance / usual if variance else 1.0
    random, steps = np.random.default_rng([study.analysis.seed, 3, draw]), []
    sampler = policy.in_world(variance_ratio=ratio).sampler(policy.bandit.along_curve(np.array([mean]))[0], random)
    for step in policy.play(sampler, 1, random):
        workers.check()
        steps.append(step)
    return History(study, policy, tuple(steps), (mean, ratio * usual))
