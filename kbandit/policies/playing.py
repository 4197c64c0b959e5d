"""Playing whole experiments in NumPy, with outcomes that are held back while they are delayed."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from ..arrays import Counts, Floats
from ..solvers.bandit import Bandit
from ..solvers.schedule import whole_items
from .statistics import Decision, Statistics, Step

Sampler = Callable[[Counts, Floats], tuple[Floats, Floats | float]]
"""([run, arm] items, [run, 1] the common level) → their mean outcomes, and their sums of squares about those or NaN."""
_TIE = 3e-6  # relative; in single precision, equal counts can round differently on their way to a mean


class Playable(Protocol):
    """All that playing needs of a policy."""

    @property
    def bandit(self) -> Bandit: ...
    def start(self, runs: int = 1) -> Statistics: ...
    def decide(self, known: Statistics, key: int) -> Decision: ...


class Chance(Protocol):
    """The variates that playing draws itself."""

    def random(self, size: tuple[int, ...]) -> Floats: ...
    def normal(self, loc: float, scale: float, size: int) -> Floats: ...
    def integers(self, high: int, /) -> Any: ...


@dataclass(frozen=True)
class Ending:
    """How whole experiments ended."""

    observed: Floats
    """Each arm's plain mean, or a known arm's baseline."""
    seen: Floats
    given: Floats
    winners: Counts
    decided: Counts
    """[run] the items given out before one arm was chosen for good, or all the experiment's."""
    dropped: Floats
    """[batch] the chance that an arm has been dropped by then."""


def model_sampler(policy: Playable, means: Floats, random: np.random.Generator) -> Sampler:
    """The model's outcomes at one row of true means."""
    bandit, with_squares = policy.bandit, policy.start().learning in ("items", "opening")
    variances = bandit.true_variances

    def sample(counts: Counts, level: Floats) -> tuple[Floats, Floats | float]:
        some = np.maximum(counts, 1)
        if rates := bandit.rates:
            successes = random.binomial(counts, bandit.rates_at(means + level))
            within = successes * (1 - successes / some) / (rates.step**2 * bandit.items)
            return (successes / some - rates.base) / rates.step - bandit.costs, within
        noise = np.sqrt(variances * bandit.items / some) * random.standard_normal(counts.shape)
        return means + level + noise, 2 * variances * random.standard_gamma((some - 1) / 2) if with_squares else np.nan

    return sample


@dataclass
class _Pending:
    """The items of a batch whose outcomes have not arrived yet, in each run."""

    start: Counts
    """The place of the first such item in the whole experiment."""
    end: Counts
    counts: Counts
    offsets: Floats

    def arrive(self, until: Counts, bandit: Bandit) -> tuple[Counts, Floats] | None:
        """Take out the items before `until`, if there are any, and give them with the level that they met."""
        sliver, start, reached, counts = bandit.world.sliver, self.start, self.end, self.counts
        if not (is_whole := until >= self.end - sliver).all():
            reached = np.where(is_whole, self.end, np.where(until > start + sliver, until, start))
            counts = whole_items(counts.astype(float), (reached - start)[:, None], self.offsets)
        if not (reached > start).any():
            return None
        self.start, self.counts = reached, self.counts - counts
        return counts, bandit.world.levels(start / bandit.items, reached / bandit.items)[:, None]


def play(policy: Playable, sampler: Sampler, runs: int, random: Chance) -> Iterator[Step]:
    """Whole experiments side by side, a step for each batch. The last step holds every outcome."""
    bandit, pending = policy.bandit, deque[_Pending]()
    known = replace(policy.start(runs), known_mean=random.normal(0, bandit.baseline_variance**0.5, runs))
    while (known.handed < bandit.items).any():
        decision = policy.decide(known, int(random.integers(2**63)))
        yield Step(known, decision)
        offsets, start = random.random((runs, 1)), known.handed
        counts = whole_items(decision.shares, decision.items[:, None], offsets)
        known = known.after(decision, counts)
        pending.append(_Pending(start, known.handed, counts, offsets))
        until = np.where(known.handed < bandit.items, bandit.world.seen(known.handed), bandit.items)
        for batch in pending:
            if arrived := batch.arrive(until, bandit):
                known = known.receiving(arrived[0], *sampler(*arrived))
        while pending and (pending[0].start == pending[0].end).all():
            pending.popleft()
    yield Step(known)


def play_to_end(
    policy: Playable, sampler: Sampler, runs: int, random: np.random.Generator, check: Callable[[], None]
) -> Ending:
    """Play whole experiments, calling `check` between their batches."""
    own, dropped = policy.bandit.items - policy.bandit.rollout, []
    shares, decided = np.ones((runs, policy.bandit.arms)), np.full(runs, own)
    for step in play(policy, sampler, runs, random):
        check()
        if decision := step.decision:
            shares = np.where(decision.items[:, None] > 0, decision.shares * decision.active, shares)
            decided = np.where(decision.is_final, np.minimum(decided, step.known.handed), decided)
            dropped.append(1 - step.active.min(axis=1).mean())
    by_batch = np.array(dropped)[np.minimum(np.arange(len(policy.bandit.sizes)), len(dropped) - 1)]
    observed, seen, given, _, _ = step.known.believed()
    return Ending(observed, seen, given, winners_of(shares, observed, random), decided, by_batch)


def winners_of(shares: Floats, observed: Floats, random: np.random.Generator) -> Counts:
    """[run] the arm favoured by the last batch's `shares`; among equals, the one that looks best at the end."""
    favoured = shares >= shares.max(axis=1, keepdims=True) - 1e-6
    winners, tied = favoured @ np.arange(shares.shape[1], dtype=np.float32), np.flatnonzero(favoured.sum(axis=1) > 1)
    jittered = observed[tied] + _TIE * (1 + np.abs(observed[tied])) * random.random((len(tied), shares.shape[1]))
    winners[tied] = np.where(favoured[tied], jittered, -np.inf).argmax(axis=1)
    return winners.astype(np.int64)
