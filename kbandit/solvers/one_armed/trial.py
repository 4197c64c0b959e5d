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

    @property
    def can_stop(self) -> bool:
        return True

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
        going = shares[0, 1] if update else self.rule.start
        if update and self.rule.resolve < 1 and ledger.given[0, 0] == 0 < ledger.seen[0, 1]:
            above = ledger.mean[0, 1] - ledger.known_mean[0] > self.bounds_at(ledger.seen[0, 1:])[0]
            going = 1.0 if above else 1 - self.rule.resolve
        return np.array([1 - going, going])

    def compiled(self, looks: Floats) -> native.Policy:
        return native.StoppingPolicy(singles(self.bounds_at(looks)), self.rule.start, self.rule.resolve)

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
            spared = np.random.default_rng(key).random(len(lead)) >= self.rule.resolve
            ledger.active[:, 1] *= spared | self.rule.looks[nearest].goes_on(lead, ledger.estimate[:, 1])
            return np.column_stack([1 - ledger.active[:, 1], ledger.active[:, 1]])

        return by_table if self.rule.looks else by_bounds
