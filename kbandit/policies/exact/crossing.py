"""The exact figures of rules that share each batch evenly until one arm is chosen."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import product

import numpy as np

from ...arrays import Counts, Floats
from ...solvers.count_crossing import CountCrossing
from ...solvers.crossing import RunningMean
from .base import ExactEndings, ExactRegret, NearlyGaussian

# Seconds for a pass: where the Gaussian is nearly right, and where the alternative is a simulation.
_QUICK, _WORTH_WAITING = 0.01, 0.1
_MOST_ODD = 8  # stretches with an item left over; each doubles the work


@dataclass(frozen=True)
class CrossingRegret(NearlyGaussian):
    """Two arms, by the chances that their difference crosses the boundary. Each array has an entry for each look."""

    resolutions = (1.5, 2.5, 4.0)
    rough = 1.0

    control_share: float
    times: Floats
    seen: Floats
    bounds: Floats
    shifts: Floats | None

    def exits(self, means: Floats, resolution: float) -> Floats:
        """[arm, look, row] the chance that the arm wins at that look."""
        process = replace(self.process, signals=partial(self.bandit.signals, first=means[:, 0]))
        return process.exits(self.seen, self.bounds, means[:, 1] - means[:, 0], resolution, self.shifts)

    @property
    def process(self) -> RunningMean:
        return RunningMean.of(self.bandit, True, self.control_share)

    @property
    def first_look(self) -> float:
        return float(self.seen[0]) / 2

    def regret(self, means: Floats, resolution: float, variance: float = 1.0) -> Floats:
        return self.process.regret_of(self.times, means[:, 1] - means[:, 0], self.exits(means, resolution))

    def endings(self, means: Floats) -> ExactEndings | None:
        if self.bounds.all():
            return None
        exits = np.clip(self.exits(means, self.searching), 0, 1)
        return ExactEndings.at_looks(exits.sum(axis=1).T, self.times, exits.sum(axis=0), self.bandit.own)


@dataclass(frozen=True)
class CountCrossingRegret(ExactRegret):
    """The same rule on the binomial itself. An odd item goes to either arm, so this averages over the splits."""

    is_gaussian = False
    resolutions = (1, 1)

    gaussian: CrossingRegret
    """The same rule, with its outcomes taken as Gaussian."""
    _passes: dict[float, list[CountCrossing]] = field(default_factory=dict)

    @staticmethod
    def if_quick(gaussian: CrossingRegret) -> ExactRegret:
        """The binomial recursion where the outcomes are plain yes/no and few; otherwise the Gaussian one."""
        bandit = gaussian.bandit
        # The count recursion follows the counts at which the arms are level, and not those at which a change pays.
        if not bandit.is_binomial or bandit.world.trend or bandit.world.cycle or bandit.worthwhile:
            return gaussian
        exact = CountCrossingRegret(gaussian.workers, gaussian)
        if not (exact._splits and all(items[0].all() for items in exact._splits)):
            return gaussian
        return exact if exact.seconds <= (_WORTH_WAITING if gaussian.is_gaussian else _QUICK) else gaussian

    @cached_property
    def _splits(self) -> list[Counts]:
        """All equally likely: [look, arm] the outcomes that each look adds. There are none if they are too many."""
        bandit = self.gaussian.bandit
        seen, ends = np.rint(self.gaussian.seen * bandit.items).astype(np.int64), np.cumsum(bandit.sizes)
        edges = np.union1d(seen, ends[ends < seen[-1]])
        whole, odd = np.divmod(np.diff(edges, prepend=0), 2)
        if np.count_nonzero(odd) > _MOST_ODD:
            return []
        extras = np.array([*product(*((0, 1) if each else (0,) for each in odd.tolist()))])
        first = np.cumsum(whole + extras, axis=1, dtype=np.int64)[:, edges.searchsorted(seen)]
        return list(np.diff(np.stack([first, seen - first], axis=2), axis=1, prepend=0))

    @property
    def smooth(self) -> ExactRegret:
        rule = self.gaussian  # a test's length hangs on its last look, however few events the first has
        return rule if rule.events * rule.seen[-1] / rule.seen[0] >= rule.fewest_events else self

    @cached_property
    def seconds(self) -> float:
        return len(self._splits) * self._crossing(self.gaussian.bandit.rate_line[0], self._splits[0]).seconds

    def _crossing(self, rate: float, items: Counts) -> CountCrossing:
        bounds, shifts = self.gaussian.bounds, 0 if self.gaussian.shifts is None else self.gaussian.shifts
        return CountCrossing(rate, items, shifts - bounds, shifts + bounds)

    def _crossings(self, rate: float) -> list[CountCrossing]:
        if rate not in self._passes:
            self._passes[rate] = [self._crossing(rate, items) for items in self._splits]
        return self._passes[rate]

    def _exits(self, means: Floats) -> Floats:
        """[arm, look, row] the chance that the arm wins at that look."""
        rates, exits = self.gaussian.bandit.rates_at(means), np.zeros((2, len(self.gaussian.seen), len(means)))
        for rate in np.unique(rates[:, 0]).tolist():
            rows = rates[:, 0] == rate
            for crossing in self._crossings(rate):
                self.workers.check()
                exits[..., rows] += crossing.exits(rates[rows, 1]) / len(self._splits)
        return exits

    def regret(self, means: Floats, resolution: float, variance: float = 1.0) -> Floats:
        rule = self.gaussian
        return rule.process.regret_of(rule.times, means[:, 1] - means[:, 0], self._exits(means))

    def endings(self, means: Floats) -> ExactEndings | None:
        rule, bandit = self.gaussian, self.gaussian.bandit
        if rule.bounds.all():
            return None
        exits = self._exits(means)
        # Arms that tie at the last look share what is left, and that decides. It is rare enough to take as Gaussian.
        tied = np.maximum(1 - exits.sum(axis=(0, 1)), 0)
        signals = bandit.signals(means[:, 1] - means[:, 0]) * math.sqrt((1 - rule.seen[-1]) / 8)
        last = np.array([math.erfc(-signal) / 2 for signal in signals])
        winners = exits.sum(axis=1) + tied * np.array([1 - last, last])
        return ExactEndings.at_looks(winners.T, rule.times, exits.sum(axis=0), bandit.own)
