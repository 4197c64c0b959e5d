"""The plans that drop arms, under the names that they are stored by."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays import Floats
from ..kernels import native
from ..study.units import Units
from ..words import percent
from .description import Boundary, Rule
from .eliminating import Eliminating
from .elimination_words import Wording
from .statistics import Decision, Statistics, by_periods, period_sums
from .traits import Traits


@dataclass(frozen=True)
class Elimination(Eliminating):
    """Split, then commit."""

    kind = "elimination"

    def explain(self, known: Statistics, decision: Decision, units: Units) -> str:
        return Wording(self, units).explain(known, decision)

    def progress(self, known: Statistics, decision: Decision, units: Units) -> str:
        return Wording(self, units).progress(known, decision)

    def describe(self, units: Units, name: str) -> Rule:
        return Wording(self, units).rule(name)

    def boundary(self, units: Units) -> Boundary | None:
        return Wording(self, units).boundary() if self.looks.any() else None


@dataclass(frozen=True)
class TestThenRoll(Elimination):
    """One look, which decides."""

    kind = "test-then-roll"

    def describe(self, units: Units, name: str) -> Rule:
        return Wording(self, units).lone_test(name)


@dataclass(frozen=True)
class EvenSplit(Elimination):
    """No look, unless the winner is to be rolled out at the end."""

    kind = "even-split"

    def describe(self, units: Units, name: str) -> Rule:
        end = f" Then roll out the arm with the best {units.level_name}." * bool(self.looks.any())
        split = Wording(self, units).split("evenly among all arms")
        return Rule(self.bandit.sizes, "an equal split", f"Split every batch {split}, to the end.{end}")


@dataclass(frozen=True)
class Leaning(Elimination):
    """Among the arms still in, one that trails by z standard errors gets exp(-lean·z) of the leader's share.

    Simulations weigh each batch alike for all arms. A real log gets the least-squares fit, which is no less precise.
    """

    kind = "leaning"

    lean: float = 0.9
    """The best for 3 arms and for 5 lie within 0.1 of this, and the loss barely feels that."""

    @property
    def traits(self) -> Traits:
        return replace(super().traits, keeps_proportions=False, splits_unevenly=True, complexity=3)

    @property
    def decision_cost(self) -> float:
        return 5

    def kernel(self, *settings: Any) -> native.Policy:
        return native.LeaningPolicy(self.lean, *settings)

    def start(self, runs: int = 1) -> Statistics:
        return replace(super().start(runs), summand=_harmonic_sums)

    def split(self, known: Statistics, decision: Decision, place: int, seen: float) -> Decision:
        return super().split(known if seen and known.strata else by_periods(known), decision, place, seen)

    def describe(self, units: Units, name: str) -> Rule:
        rule = super().describe(units, name)
        less = percent(1 - math.exp(-self.lean), 2)
        more = (
            f" After a look, though, an arm gets {less} less than the leader for each standard error that it trails by."
        )
        return replace(rule, instructions=rule.instructions + more)


def _harmonic_sums(items: Floats, means: Floats) -> Floats:
    inverses = np.divide(1, items, out=np.zeros_like(items), where=items > 0).sum(axis=1, keepdims=True)
    return period_sums((items > 0).sum(axis=1, keepdims=True) / np.maximum(inverses, 1e-300), items, means)
