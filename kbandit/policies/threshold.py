"""A two-armed Bayes or minimax rule: whole batches, by a threshold on the lead for each pair of sample sizes."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..arrays import Counts, Floats, singles
from ..kernels import native
from ..solvers.two_armed.lattice import LatticeRule, has_lattice, lattice_of
from ..solvers.two_armed.optimal import RESOLUTIONS
from ..study.units import Units
from ..workers import Workers
from .description import Rule
from .exact.base import AverageGap, ExactRegret
from .exact.lattice import LatticeRegret
from .scoring import ScoringPolicy
from .traits import Traits


@dataclass(frozen=True)
class Threshold(ScoringPolicy):
    """The second arm gets a batch if its lead is above the bound. `bounds` are in the order of the lattice's nodes."""

    kind = "threshold"
    decision_cost = 10

    bounds: Floats

    @property
    def traits(self) -> Traits:
        return replace(super().traits, opens_with_each_arm=True, arm_classes=(0, 1))  # the prior may favour an arm

    @cached_property
    def _tables(self) -> tuple[Floats, NDArray[np.int32], NDArray[np.float32], NDArray[np.float32]]:
        if not len(self.bounds):  # both batches are openings, and never read the table
            return np.zeros(0), np.array([[0, 1]], np.int32), singles([0.5]), singles([0])
        lattice = lattice_of(self.bandit)
        totals = lattice.times.sum(axis=1)
        planned, spans = totals[lattice.layers[:-1]], np.column_stack([lattice.layers[:-1], lattice.layers[1:]])
        parts = singles(lattice.times[:, 1] / totals)
        return (planned[:-1] + planned[1:]) / 2, spans.astype(np.int32), parts, singles(self.bounds)

    def compiled(self, places: Counts, seen: Floats) -> native.Policy:
        """Each update uses the layer that was planned for about as many outcomes as it has."""
        between, spans, parts, bounds = self._tables
        return native.LatticePolicy(spans[between.searchsorted(seen)], parts, bounds)

    def exact(self, workers: Workers, farthest: float, limit: bool = False) -> ExactRegret | None:
        if not len(self.bounds):
            return AverageGap(workers, self.bandit.opening_batches)
        if not (self.bandit.world.is_still and has_lattice(self.bandit.sizes)):
            return None
        rule = LatticeRule(lattice_of(self.bandit), self.bounds, np.zeros((len(self.bounds), 2)))
        return LatticeRegret(workers, rule, farthest, RESOLUTIONS)

    def describe(self, units: Units, name: str) -> Rule:
        first, second = units.arms
        opening = f"No batch is split: give the first to {first} and the second to {second}."
        later = (
            f" Then give each whole batch to {second} if its lead in the means is above the line in the decision map, "
            f"which depends on each arm's {units.item.many} so far, and otherwise to {first}. "
            "The Run tab and kbandit advise look it up for you."
        )
        instructions = f"{units.schedule_text(self.bandit.sizes)} {opening}{later * bool(len(self.bounds))}"
        return Rule(
            self.bandit.sizes, f"the whole-batch {name}", instructions, includes_worthwhile=True
        )  # as the map does
