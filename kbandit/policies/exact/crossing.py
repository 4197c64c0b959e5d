"""The exact figures of rules that share each batch evenly until one arm is chosen."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...arrays import Floats
from ...solvers.crossing import RunningMean
from .base import Endings, NearlyGaussian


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
        process = replace(self._process, signals=partial(self.bandit.signals, first=means[:, 0]))
        return process.exits(self.seen, self.bounds, means[:, 1] - means[:, 0], resolution, self.shifts)

    @property
    def _process(self) -> RunningMean:
        return RunningMean.of(self.bandit, True, self.control_share)

    @property
    def first_look(self) -> float:
        return float(self.seen[0]) / 2

    def regret(self, means: Floats, resolution: float, variance: float = 1.0) -> Floats:
        return self._process.regret_of(self.times, means[:, 1] - means[:, 0], self.exits(means, resolution))

    def endings(self, means: Floats) -> Endings | None:
        if self.bounds.all():
            return None
        exits = np.clip(self.exits(means, self.searching), 0, 1)
        return Endings.at_looks(exits.sum(axis=1).T, self.times, exits.sum(axis=0), self.bandit.own)
