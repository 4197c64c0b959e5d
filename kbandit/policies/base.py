"""The policy: a rule as plain, frozen data, through which every simulation, table and piece of advice goes."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats
from ..errors import InputError
from ..registry import Registry
from ..solvers.bandit import Bandit, gaps_to_best
from ..solvers.schedule import whole_items
from ..solvers.simulation import Simulation, sums_over_pairs
from ..solvers.worst_case import ParameterSpace
from ..study.units import Units
from ..words import listed
from ..workers import Workers, raise_if_set
from .description import Boundary, DecisionMap, Path, Rule
from .exact import ExactRegret
from .sampling import Pending, Sampler, model_sampler
from .statistics import Decision, Ending, Statistics, Step, winners_of
from .storage import decoded, encoded

if TYPE_CHECKING:
    from ..solvers.one_armed.posterior import Evidence

_NANOSECONDS_PLAYED = 150  # for each run, arm and batch of an experiment that is played in NumPy
_RUNS_PLAYED = 4096  # at a time, or the calls would cost more than the arithmetic
_OPENING_GROUPS = 5

_KINDS: Registry["Policy"] = Registry("kbandit.policies")


@dataclass(frozen=True)
class Policy(ABC):
    """A new kind needs a `kind`, `decide`, `describe` and `explain`; the other methods are what it may add."""

    kind: ClassVar[str]
    """Its name in a locked study."""

    bandit: Bandit

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            _KINDS.add(cls.kind, cls)

    # Deciding

    @abstractmethod
    def decide(self, known: Statistics, key: int) -> Decision:
        """Each run's next batch: its size, its shares, and the arms still in. `key` seeds any coins."""

    def start(self, runs: int = 1) -> Statistics:
        """What is known before the first batch."""
        return Statistics.start(runs, self.bandit.items, self.spreads)

    def chances(self, known: Statistics, decision: Decision) -> Floats:
        """Each arm's expected share before any coin was tossed, in the first run."""
        return decision.shares[0]

    def arrivals(self, known: Statistics, decision: Decision) -> list[int]:
        """The sizes of the parts in which later decisions will see this batch's outcomes, in the first run."""
        return [int(decision.items[0])]

    @property
    def spreads(self) -> Floats:
        """Of one item on each arm, as the rule is told."""
        return np.sqrt(self.bandit.variances)

    # Explaining

    @abstractmethod
    def describe(self, units: Units, name: str) -> Rule:
        """The whole rule in words. `name` is what its strategy calls it, such as "minimax rule"."""

    @abstractmethod
    def explain(self, known: Statistics, decision: Decision, units: Units) -> str:
        """Why the first run's batch goes where it does."""

    def progress(self, known: Statistics, decision: Decision, units: Units) -> str:
        """How things stand between two decisions, the last of which was this one."""
        means, errors = known.first_run()
        levels = [
            f"{units.level_text(level)} for {arm}"
            for arm, level, error in zip(units.arms, units.levels(means), errors, strict=True)
            if np.isfinite(error)
        ]
        return f"So far the {units.level_name} is {listed(levels)}." if known.seen.any() else "No outcomes count yet."

    def boundary(self, units: Units) -> Boundary | None:
        """None unless the rule can drop an arm."""
        return None

    def path(self, steps: Sequence[Step], units: Units) -> Path | None:
        """The first run against the boundary, if one statistic tells it all."""
        return None

    @property
    def mapped_batches(self) -> range:
        """The numbers of finished batches after which there is a `decision_map`."""
        return range(0)

    def decision_map(self, done: int, units: Units) -> DecisionMap:
        """What the rule decides after so many batches, over all that it may have seen."""
        raise NotImplementedError

    def scores(self, known: Statistics, decision: Decision) -> Floats | None:
        """In rules that compare upper bounds: those of the first run."""
        return None

    def evidence(self, known: Statistics) -> "Evidence | None":
        """In rules that judge one arm's mean and variance against a known arm: what the first run says of them."""
        return None

    def continuation(self, known: Statistics, decision: Decision) -> tuple[float, float] | None:
        """The last arm's leads between which this decision would have let the test go on, if it is that simple.

        Infinite where there was no look. With it, a verdict can order the outcomes stage-wise.
        """
        return None

    @property
    def splits_unevenly(self) -> bool:
        """Whether the arms go on side by side in shares that follow the data. A verdict then simulates the rule."""
        return False

    # Storing

    def to_dict(self) -> dict[str, Any]:
        """All of the rule, in values that TOML and JSON hold exactly."""
        return {"kind": self.kind} | encoded(self)

    @staticmethod
    def from_dict(stored: Mapping[str, Any]) -> "Policy":
        """The policy that gave this `to_dict`."""
        if (kind := _KINDS.find(stored["kind"])) is None:
            raise InputError(
                f"{stored['kind']!r} is no rule that this kbandit knows; upgrade kbandit", ("plan", "rule")
            )
        return decoded(kind, {key: value for key, value in stored.items() if key != "kind"})

    # Evaluating

    def exact(self, workers: Workers, farthest: float, limit: bool = False) -> ExactRegret | None:
        """A recursion for differences up to `farthest`, if one describes this rule in its world.

        With `limit`, that for ever smaller batches, where there is one.
        """
        return None

    @property
    def is_drift_proof(self) -> bool:
        """Whether it compares arms only within batches, so that no common drift can mislead it."""
        return False

    @property
    def ignores_drift(self) -> bool:
        """Whether a drift leaves the regret exactly as it is. One that moves a rate also moves its variance."""
        return self.is_drift_proof and not self.bandit.rates

    @property
    def least_first_share(self) -> float:
        """What the first arm is sure to keep until the experiment ends."""
        return 0.0

    @property
    def complexity(self) -> int:
        """How hard it is to run, from 0 to 4: no look, one look, a boundary, moving splits, or moving dates too."""
        return 3

    @property
    def arm_classes(self) -> Sequence[Hashable]:
        """Equal for arms that the rule treats alike."""
        return self.bandit.variances

    @property
    def opening_shares(self) -> Floats:
        """What each arm gets before any decision, in rules that open with a whole batch for each."""
        return np.zeros(self.bandit.arms)

    @property
    def space(self) -> ParameterSpace:
        """Where to look for the worst case."""
        world, arms = self.bandit.world, np.arange(self.bandit.arms)
        # In a moving world it matters which arm goes first. Unless it swings, arms that open close together are alike.
        groups = 0 if world.is_still or not self.opening_shares.any() else arms[-1] if world.cycle else _OPENING_GROUPS
        places = np.where((arms == arms[-1]) & (world.variance_ratio != 1), -1, np.ceil(arms * groups / arms[-1]))
        return ParameterSpace(self.bandit, list(zip(self.arm_classes, places.tolist(), strict=True)))

    def in_world(self, **changes: Any) -> Self:
        """The same rule in a world that it was not made for, such as `trend=5`."""
        world = replace(self.bandit.world, **changes)
        return self if world == self.bandit.world else replace(self, bandit=replace(self.bandit, world=world))

    def with_exploration(self, a: float) -> Self:
        """In rules with an exploration weight: the last arm's set to `a`, and the others in proportion."""
        return self

    def sampler(self, means: Floats, random: np.random.Generator) -> Sampler:
        """The model's outcomes at one row of true means."""
        return model_sampler(self.bandit, means, random, self.start().learning in ("items", "opening"))

    def play(self, sampler: Sampler, runs: int, random: np.random.Generator) -> Iterator[Step]:
        """Whole experiments side by side, a step for each batch. The last step holds every outcome."""
        bandit, pending = self.bandit, deque[Pending]()
        known = replace(self.start(runs), known_mean=random.normal(0, bandit.baseline_variance**0.5, runs))
        while (known.handed < bandit.items).any():
            decision = self.decide(known, int(random.integers(2**63)))
            yield Step(known, decision)
            offsets, start = random.random((runs, 1)), known.handed
            counts = whole_items(decision.shares, decision.items[:, None], offsets)
            known = known.after(decision, counts)
            pending.append(Pending(start, known.handed, counts, offsets))
            until = np.where(known.handed < bandit.items, bandit.world.seen(known.handed), bandit.items)
            for batch in pending:
                if arrived := batch.arrive(until, bandit):
                    known = known.receiving(arrived[0], *sampler(*arrived))
            while pending and (pending[0].start == pending[0].end).all():
                pending.popleft()
        yield Step(known)

    def ending(self, sampler: Sampler, runs: int, random: np.random.Generator, check: Callable[[], None]) -> Ending:
        """Play whole experiments, calling `check` between their batches."""
        own, dropped = self.bandit.items - self.bandit.rollout, []
        shares, decided = np.ones((runs, self.bandit.arms)), np.full(runs, own)
        for step in self.play(sampler, runs, random):
            check()
            if decision := step.decision:
                shares = np.where(decision.items[:, None] > 0, decision.shares * decision.active, shares)
                decided = np.where(decision.is_final, np.minimum(decided, step.known.handed), decided)
                dropped.append(1 - step.active.min(axis=1).mean())
        by_batch = np.array(dropped)[np.minimum(np.arange(len(self.bandit.sizes)), len(dropped) - 1)]
        observed, seen, given, _, _ = step.known.believed()
        return Ending(observed, seen, given, winners_of(shares, observed, random), decided, by_batch)

    def ending_at(self, means: Floats, runs: int, random: np.random.Generator, cancelled: NDArray[np.uint8]) -> Ending:
        """The same with the model's outcomes at one row of true means."""
        return self.ending(self.sampler(means, random), runs, random, partial(raise_if_set, cancelled))

    def simulation(self, means: Floats, counted: Floats | None = None) -> Simulation:
        """Regret at rows of true means, ready to run; or the chance that the winner is one of those `counted`."""
        cost = _NANOSECONDS_PLAYED * len(self.bandit.sizes) * self.bandit.arms
        rows = zip(means, [None] * len(means) if counted is None else counted, strict=True)
        return Simulation(len(means), [partial(self._play_through, *row) for row in rows], cost, _RUNS_PLAYED)

    def _play_through(
        self,
        means: Floats,
        counted: Floats | None,
        keys: NDArray[np.uint64],
        first: int,
        pairs: int,
        cancelled: NDArray[np.uint8],
    ) -> Floats:
        end = self.ending_at(means, 2 * pairs, np.random.default_rng([*keys.tolist(), first]), cancelled)
        return sums_over_pairs((end.given @ gaps_to_best(means) if counted is None else counted[end.winners])[None])
