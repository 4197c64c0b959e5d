"""A rule that can be followed: simulated in the kernel, or stepped through a ledger."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, singles
from ..kernels import native
from .bandit import Bandit, World, gaps_to_best
from .ledger import Ledger
from .schedule import whole_items
from .simulation import Simulation
from .timeline import Timeline
from .worst_case import Terrain

Decider = Callable[[int, Ledger, int], Floats]
"""(update, ledger, key for any coins) → [run, arm] shares of the next batch. Dropped arms are noted in the ledger."""
Sampler = Callable[[NDArray[np.int64], float], tuple[Floats, Floats | float]]
"""([run, arm] items, the common level) → their mean outcomes and their sums of squares about those."""


@dataclass(frozen=True)
class Policy(ABC):
    bandit: Bandit

    @abstractmethod
    def compiled(self, looks: Floats) -> native.Policy:
        """The kernel's form of the rule, when each update sees these shares of the items."""

    @property
    def spreads(self) -> Floats:
        """Of one item on each arm, as the rule is told."""
        return np.sqrt(self.bandit.variances)

    @property
    def kinds(self) -> Sequence[Hashable]:
        """Equal for arms that the rule treats alike."""
        return self.bandit.variances

    @property
    def opening_shares(self) -> Floats:
        """What each arm gets before any decision, in rules that open with a whole batch for each."""
        return np.zeros(self.bandit.arms)

    @property
    def can_stop(self) -> bool:
        """Whether the rule ever drops an arm for good."""
        return False

    @property
    def decision_cost(self) -> float:
        """Rough nanoseconds for each arm."""
        return 2

    def scores(self, update: int, ledger: Ledger) -> Floats | None:
        """In rules that compare upper bounds: those of the ledger's first run at its latest decision."""
        return None

    def chances(self, update: int, ledger: Ledger, shares: Floats) -> Floats:
        """Each arm's expected share before any coin was tossed, for the ledger's first run."""
        return shares[0]

    def ledger(self, runs: int) -> Ledger:
        return Ledger(runs, self.bandit.items, self.spreads)

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline.of(self.bandit)

    @property
    def terrain(self) -> Terrain:
        # In a moving world it matters which arm goes first.
        world = self.bandit.world
        by_order = (self.opening_shares.any() and not world.is_still) or world.variance_ratio != 1
        return Terrain(self.bandit, range(self.bandit.arms) if by_order else self.kinds)

    def in_world(self, world: World) -> Self:
        return replace(self, bandit=replace(self.bandit, world=world))

    def decider(self, looks: Floats) -> Decider:
        compiled = self.compiled(looks)

        def decide(update: int, ledger: Ledger, key: int) -> Floats:
            ledger.key = key
            shares, ledger.active = map(np.asfortranarray, native.decide(compiled, update, ledger.for_kernel(), key))
            return shares / shares.sum(axis=1, keepdims=True)

        return decide

    def play(self, sampler: Sampler, ledger: Ledger, random: np.random.Generator) -> Iterator[Floats]:
        """Yields each batch's shares when they are decided. Afterwards the ledger holds every outcome."""
        timeline, decide, total = self.timeline, self.decider(self.timeline.looks), self.bandit.items
        ledger.known_mean = random.normal(0, self.bandit.baseline_variance**0.5, len(ledger.mean))
        waiting: list[tuple[Floats, Floats, Floats | float]] = []
        for index, (items, stage) in enumerate(zip(timeline.items, timeline.stages, strict=True)):
            while index - len(waiting) < stage["visible"]:
                ledger.receive(*waiting.pop(0))
            if stage["update"] >= 0:
                shares = decide(int(stage["update"]), ledger, int(random.integers(2**63)))
                yield shares
            counts = whole_items(shares, items, random.random((len(shares), 1)))
            ledger.given = ledger.given + counts / total
            waiting.append((counts / total, *sampler(counts, float(stage["level"]))))
        for outcomes in waiting:
            ledger.receive(*outcomes)

    def sampler(self, means: Floats, random: np.random.Generator) -> Sampler:
        """Outcomes from the model, at one row of true means."""
        bandit, variances = self.bandit, self.bandit.true_variances
        learns = self.ledger(1).learning in ("items", "opening")

        def sample(counts: NDArray[np.int64], level: float) -> tuple[Floats, Floats | float]:
            some = np.maximum(counts, 1)
            if rates := bandit.rates:
                successes = random.binomial(counts, np.clip(rates.base + rates.step * (means + level), 0, 1))
                within = successes * (1 - successes / some) / (rates.step**2 * bandit.items)
                return (successes / some - rates.base) / rates.step, within
            noise = np.sqrt(variances * bandit.items / some) * random.standard_normal(counts.shape)
            return means + level + noise, 2 * variances * random.standard_gamma((some - 1) / 2) if learns else 0.0

        return sample

    def simulation(self, means: Floats) -> Simulation:
        bandit, timeline = self.bandit, self.timeline
        arm_stages = len(timeline.stages) * bandit.arms
        if self.ledger(1).learning != "nothing":  # the kernel keeps no scatter
            return Simulation.in_groups(means, 1, lambda point: partial(self._play_through, point[0]), 150 * arm_stages)
        base, step = bandit.rate_line
        events = bandit.items * min(base, 1 - base) / arm_stages
        cost = arm_stages * (self.decision_cost + (2 if not step else 12 if events > 50 else 32))
        world = (
            singles(bandit.true_variances),
            singles(self.spreads),
            bandit.baseline_variance**0.5,
            bandit.items,
            base,
            step,
        )
        start = partial(native.simulate_splits, self.compiled(timeline.looks), timeline.stages, timeline.depth)
        most = max(1, min(16, 4000 // (bandit.arms * timeline.depth)))
        return Simulation.in_groups(means, most, lambda group: partial(start, group, gaps_to_best(group), *world), cost)

    def _play_through(
        self, means: Floats, keys: NDArray[np.uint64], first: int, runs: int, flag: NDArray[np.uint8]
    ) -> Floats:
        random, ledger = np.random.default_rng([*keys.tolist(), first]), self.ledger(runs)
        for _ in self.play(self.sampler(means, random), ledger, random):
            if flag[0]:
                break
        loss = ledger.given @ gaps_to_best(means)
        return np.array([[loss.sum(), loss @ loss]])
