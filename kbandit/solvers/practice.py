"""The rules in common use, to compare against."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..arrays import Floats, singles
from ..kernels import native
from .ledger import Ledger
from .policy import Policy


@dataclass(frozen=True)
class Index(Policy):
    """Whole batches to the best mean + boldness·√(variance / time), after a batch for each arm if there are enough.

    Boldness is 0 for "greedy", √(2·log k) after k batches for "ucb" (Auer, Cesa-Bianchi and Fischer, 2002), and
    √(3·log(2 / t)) at time t for "ocucb" (Lattimore, 2015).
    """

    index: Literal["greedy", "ucb", "ocucb"]

    @property
    def _opens_whole(self) -> bool:
        return len(self.bandit.sizes) > self.bandit.arms - self.bandit.has_known_arm

    @property
    def opening_shares(self) -> Floats:
        return self.bandit.opening_batches if self._opens_whole else np.zeros(self.bandit.arms)

    def boldness(self) -> Floats:
        if self.index == "ocucb":
            return np.sqrt(3 * np.log(2 / np.cumsum(self.bandit.shares)))
        return np.sqrt(2 * np.log(np.maximum(np.arange(len(self.bandit.sizes)), 1))) * (self.index == "ucb")

    def scores(self, update: int, ledger: Ledger) -> Floats | None:
        mean, seen, _, spread, _ = ledger.for_kernel()[:, 0]
        return mean + self.boldness()[update] * spread / np.sqrt(seen) if seen.all() else None

    def compiled(self, looks: Floats) -> native.Policy:
        table = np.broadcast_to(singles(self.boldness())[:, None], (len(looks), self.bandit.arms))
        return native.IndexPolicy(table, "fixed", False, self._opens_whole)


@dataclass(frozen=True)
class Thompson(Policy):
    """Each batch is split by the arms' chances of being best under a flat prior, each getting at least `floor`."""

    floor: float = 0.0

    @property
    def decision_cost(self) -> float:
        return 80 if self.bandit.arms > 2 else 4

    def compiled(self, looks: Floats) -> native.Policy:
        table = np.broadcast_to(singles(1), (len(looks), self.bandit.arms))
        return native.IndexPolicy(table, "normal", True, False, 0, self.floor)
