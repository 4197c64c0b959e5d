"""A stopping rule as a policy, for simulation, playback and advice."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, singles
from ...kernels import native
from ..corridor import NEVER
from ..ledger import Ledger
from ..policy import Decider, Policy
from .rule import StoppingRule


@dataclass(frozen=True)
class Trial(Policy):
    rule: StoppingRule

    def ledger(self, runs: int) -> Ledger:
        if not self.rule.uses_scatter:
            return super().ledger(runs)
        return Ledger(runs, self.bandit.items, self.spreads, "items" if self.rule.problem.from_items else "batches")

    def bounds_at(self, looks: Floats, estimate: float = 1.0) -> Floats:
        """The least mean that goes on. Between the planned looks, the bound on the total is taken as linear."""
        times = self.rule.problem.times
        if not len(times):
            return np.full(len(looks), -NEVER)
        totals = np.clip(self.rule.bounds(estimate), -NEVER, NEVER) * times
        return np.divide(np.interp(looks, times, totals), looks, out=np.full(len(looks), -NEVER), where=looks > 0)

    def chances(self, update: int, ledger: Ledger, shares: Floats) -> Floats:
        return shares[0] if update else np.array([1 - self.rule.start, self.rule.start])

    def compiled(self, looks: Floats) -> native.Policy:
        return native.StoppingPolicy(singles(self.bounds_at(looks)), self.rule.start)

    def decider(self, looks: Floats) -> Decider:
        by_bounds = super().decider(looks)
        if not self.rule.uses_scatter:
            return by_bounds

        def by_table(update: int, ledger: Ledger, key: int) -> Floats:
            if not looks[update]:
                return by_bounds(update, ledger, key)
            nearest = int(np.abs(self.rule.problem.times - looks[update]).argmin())
            # Rescaled to the planned look, so that a mean keeps its standard score.
            lead = (ledger.mean[:, 1] - ledger.known_mean) * np.sqrt(looks[update] / self.rule.problem.times[nearest])
            ledger.active[:, 1] *= self.rule.looks[nearest].goes_on(lead, ledger.estimate[:, 1])
            return np.column_stack([1 - ledger.active[:, 1], ledger.active[:, 1]])

        return by_table if self.rule.looks else by_bounds
