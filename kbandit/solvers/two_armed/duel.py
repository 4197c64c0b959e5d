"""A two-armed Bayes or minimax strategy as a policy, for simulation, playback and advice."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, singles
from ...kernels import native
from ..policy import Policy
from .lattice import LatticeRule


@dataclass(frozen=True)
class Duel(Policy):
    rule: LatticeRule

    @property
    def kinds(self) -> range:
        return range(2)  # the prior may favour an arm

    @property
    def opening_shares(self) -> Floats:
        return self.bandit.opening_batches

    @property
    def decision_cost(self) -> float:
        return 10

    def compiled(self, looks: Floats) -> native.Policy:
        """Each update uses the layer that was planned for about as many outcomes as it has."""
        lattice = self.rule.lattice
        totals = lattice.times.sum(axis=1)
        planned = totals[lattice.layers[:-1]]
        layers = np.searchsorted((planned[:-1] + planned[1:]) / 2, looks)
        spans = np.column_stack([lattice.layers[layers], lattice.layers[layers + 1]]).astype(np.int32)
        return native.LatticePolicy(spans, singles(lattice.times[:, 1] / totals), singles(self.rule.bounds))
