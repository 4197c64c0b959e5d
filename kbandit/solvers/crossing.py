"""Rules that go on while one running mean stays within bounds, with their exact regret.

A bound is in standard errors of that mean. With two arms the mean is their difference while they share each batch
evenly, and leaving either side commits to the leader. With one arm the trial ends only below.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..kernels import native
from .bandit import Bandit
from .one_armed.mesh import column_spacings

NEVER = 1e9
"""A bound that is never crossed."""


@dataclass(frozen=True)
class RunningMean:
    """The statistic that a rule watches, and whether it can leave on both sides."""

    variance: float
    """Of the running mean, times the time."""
    two_sided: bool
    baseline_variance: float = 0.0
    lag: float = 0.0

    @classmethod
    def of(cls, bandit: Bandit, two_sided: bool) -> "RunningMean":
        variance = 2 * sum(bandit.variances) if two_sided else 1.0
        return cls(variance, two_sided, bandit.baseline_variance, bandit.world.delay / bandit.items)

    def regret(self, times: Floats, bounds: Floats, differences: Floats, resolution: float = 1.0) -> Floats:
        """`times` are those of the looks, each later than the lag."""
        size, worse = np.abs(differences), 0.5 if self.two_sided else differences < 0
        if not len(times):
            return size * worse
        variances = self.variance / (times - self.lag)
        steps, spacings, strides = column_spacings(variances, resolution)
        lower = -bounds * np.sqrt(variances)
        going, leaving = native.crossing_chances(
            np.sqrt(variances + self.baseline_variance),
            steps,
            spacings,
            np.array(strides, np.int64),
            lower,
            -lower if self.two_sided else np.full(len(times), np.inf),
            size if self.two_sided else differences,
        )
        tested, abandoned = times[0] + np.diff(times, append=1) @ going, (1 - times) @ leaving
        return size * (worse * tested + (self.two_sided | (differences > 0)) * abandoned)
