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


def crossing_chances(
    variances: Floats, lower: Floats, upper: Floats, means: Floats, shared_variance: float, resolution: float
) -> Floats:
    """[0, look, i] is the chance at means[i] of going on after that look, and [1, look, i] of leaving it below.

    The running mean has these falling `variances`, and an error common to all looks with `shared_variance`. [1] holds
    for means from 0 up, and [0] for means up to 0 or wherever `upper` is finite.
    """
    steps, spacings, strides = column_spacings(variances, resolution)
    spreads = np.sqrt(variances + shared_variance)
    return native.crossing_chances(spreads, steps, spacings, np.array(strides, np.int64), lower, upper, means)


@dataclass(frozen=True)
class RunningMean:
    """The statistic that a rule watches, and whether it can leave on both sides."""

    variance: float
    """Of the running mean, times the time."""
    two_sided: bool
    baseline_variance: float = 0.0

    @classmethod
    def of(cls, bandit: Bandit, two_sided: bool) -> "RunningMean":
        return cls(2 * sum(bandit.variances) if two_sided else 1.0, two_sided, bandit.baseline_variance)

    def regret(
        self, times: Floats, seen: Floats, bounds: Floats, differences: Floats, resolution: float = 1.0
    ) -> Floats:
        """The looks come at `times`, and see the outcomes up to `seen`."""
        size, worse = np.abs(differences), 0.5 if self.two_sided else differences < 0
        if not len(times):
            return size * worse
        variances = self.variance / seen
        lower = -bounds * np.sqrt(variances)
        upper, means = (-lower, size) if self.two_sided else (np.full(len(times), np.inf), differences)
        going, leaving = crossing_chances(variances, lower, upper, means, self.baseline_variance, resolution)
        tested, abandoned = times[0] + np.diff(times, append=1) @ going, (1 - times) @ leaving
        return size * (worse * tested + (self.two_sided | (differences > 0)) * abandoned)
