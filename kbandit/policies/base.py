"""The policy: a rule as plain, frozen data, through which every simulation, table and piece of advice goes."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats
from ..errors import InputError
from ..registry import Registry
from ..solvers.bandit import Bandit, gaps_to_best
from ..solvers.simulation import Simulation, sums_over_pairs
from ..solvers.worst_case import ParameterSpace
from ..study.units import Units
from ..words import listed
from ..workers import Workers, raise_if_set
from . import playing
from .description import Boundary, DecisionMap, Path, Rule
from .exact.base import ExactRegret
from .playing import Ending
from .statistics import Decision, Statistics, Step
from .storage import decoded, encoded
from .traits import Traits, VerdictMethod

_NANOSECONDS_PLAYED = 150  # for each run, arm and batch of an experiment that is played in NumPy
_RUNS_PLAYED = 4096  # at a time, or the calls would cost more than the arithmetic
_OPENING_GROUPS = 5

_KINDS: Registry["Policy"] = Registry("kbandit.policies")


@dataclass(frozen=True)
class Policy(ABC):
    """A new kind needs a `kind`, `decide`, `describe` and `explain`; the other methods are what it may add."""

    kind: ClassVar[str]
    """The kind's name in a locked study."""

    bandit: Bandit

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            _KINDS.add(cls.kind, cls)

    @property
    def traits(self) -> Traits:
        """The facts by which the rule is ranked, checked against guardrails, and searched for its worst case."""
        return Traits()

    @property
    def verdict_methods(self) -> tuple[VerdictMethod, ...]:
        """How a lift's interval allows for this rule, the sharpest way first.

        A verdict takes the first that suits its data. Failing all, it is always-valid and compares within batches.
        """
        return ()

    # Deciding

    @abstractmethod
    def decide(self, known: Statistics, key: int) -> Decision:
        """Each run's next batch: its size, its shares, and the arms still in. `key` seeds any coins."""

    def start(self, runs: int = 1) -> Statistics:
        """What is known before the first batch."""
        return Statistics.start(runs, self.bandit.items, self.spreads)

    def resumed(self, known: Statistics, looked_at: int) -> Statistics:
        """What is known as this rule takes over from another, whose last look came after so many items."""
        return replace(known, looks=0, path=None)

    def chances(self, known: Statistics, decision: Decision) -> Floats:
        """Each arm's expected share before any coin was tossed, in the first run."""
        return decision.shares[0]

    def arrivals(self, known: Statistics, decision: Decision) -> list[int]:
        """The sizes of the parts in which later decisions will see this batch's outcomes, in the first run."""
        return [int(decision.items[0])]

    @property
    def spreads(self) -> Floats:
        """The standard deviation of one item on each arm, as the rule is told."""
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
        """Where the rule drops an arm, for its table and chart. None if it never does."""
        return None

    def path(self, steps: Sequence[Step], units: Units) -> Path | None:
        """The first run against the boundary, if one statistic tells it all."""
        return None

    def decision_map(self, done: int, units: Units) -> DecisionMap:
        """What the rule decides after one of its `mapped_batches`, over all that it may have seen."""
        raise NotImplementedError

    def scores(self, known: Statistics, decision: Decision) -> Floats | None:
        """The first run's upper bounds, in rules that compare those."""
        return None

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

        With `limit`, the recursion is that of ever smaller batches, if the rule has such a limit.
        """
        return None

    def in_world(self, **changes: Any) -> Self:
        """The same rule in a world that it was not made for, such as `trend=5`."""
        world = replace(self.bandit.world, **changes)
        return self if world == self.bandit.world else replace(self, bandit=replace(self.bandit, world=world))

    def ending_at(self, means: Floats, runs: int, random: np.random.Generator, cancelled: NDArray[np.uint8]) -> Ending:
        """How so many whole experiments end, with the model's outcomes at one row of true means."""
        sampler = playing.model_sampler(self, means, random)
        return playing.play_to_end(self, sampler, runs, random, partial(raise_if_set, cancelled))

    def simulation(self, means: Floats, counted: Floats | None = None) -> Simulation:
        """Regret at rows of true means, ready to run; or the chance that the winner is one of those `counted`."""

        def player(row: int, keys: NDArray[np.uint64], first: int, pairs: int, cancelled: NDArray[np.uint8]) -> Floats:
            end = self.ending_at(means[row], 2 * pairs, np.random.default_rng([*keys.tolist(), first]), cancelled)
            values = end.given @ gaps_to_best(means[row]) if counted is None else counted[row][end.winners]
            return sums_over_pairs(values[None])

        cost = _NANOSECONDS_PLAYED * len(self.bandit.sizes) * self.bandit.arms
        return Simulation(len(means), [partial(player, row) for row in range(len(means))], cost, _RUNS_PLAYED)


def search_space(policy: Policy) -> ParameterSpace:
    """Where to look for the policy's worst case."""
    bandit, traits = policy.bandit, policy.traits
    world, last = bandit.world, bandit.arms - 1
    # In a moving world it matters which arm goes first. Unless it swings, arms that open close together are alike.
    groups = 0 if world.is_still or not traits.opens_with_each_arm else last if world.cycle else _OPENING_GROUPS
    places = [math.ceil(arm * groups / last) for arm in range(last)] + [-1 if world.variance_ratio != 1 else groups]
    kinds = list(zip(traits.arm_classes or bandit.variances, places, strict=True))
    return ParameterSpace(bandit, kinds, is_ordered=bool(groups))
