"""The plans that drop arms, under the names that they are stored by."""

from dataclasses import dataclass

from ..study.units import Units
from .description import Boundary, Rule
from .eliminating import Eliminating
from .elimination_words import Wording
from .statistics import Decision, Statistics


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
        split = Wording(self, units).split.replace("evenly", "evenly among all arms")
        return Rule(self.bandit.sizes, "an equal split", f"Split every batch {split}, to the end.{end}")
