"""Rules that go on while one running mean stays within bounds, with their exact regret.

A bound is in standard errors of that mean. With two arms the mean is their difference while they share each batch
evenly, and leaving either side commits to the leader. With one arm the trial ends only below.
Wherever there is an entry for each look, a further axis in front of it holds many rules at once. With one arm each
may then have differences of its own.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..kernels import native
from .bandit import Bandit

NEVER = 1e9
"""A bound that is never crossed."""


class Sloped(NamedTuple):
    """What a search needs to know of one boundary."""

    regret: Floats
    harm_chance: float
    along: Callable[[Floats], tuple[Floats, Floats]]
    """The slopes of both along each column of moves in the flattened lines."""


def crossing_chances(
    variances: Floats, lower: Floats, upper: Floats, means: Floats, shared_variance: float, resolution: float
) -> Floats:
    """[0, look, i] is the chance at means[i] of going on after that look, and [1, look, i] of leaving it below.

    The running mean has these falling `variances`, and an error common to all looks with `shared_variance`. [1] holds
    for means from 0 up, and [0] for means up to 0 or wherever `upper` is finite.
    """
    lines = np.empty((3, *lower.shape))
    lines[0], lines[1], lines[2] = variances, lower, upper
    rules = lines.reshape(3, -1, lower.shape[-1])
    rows = np.empty((rules.shape[1], means.shape[-1]))
    rows[:] = means
    found = native.crossing_chances(rules[0], rules[1], rules[2], rows, shared_variance, resolution)
    return found.reshape(2, *lower.shape, rows.shape[1])


@dataclass(frozen=True)
class RunningMean:
    """The statistic that a rule watches, and whether it can leave on both sides."""

    variance: float
    """The running mean's variance, times the time."""
    two_sided: bool
    baseline_variance: float = 0.0
    control_share: float = 0.0
    """What the first of two arms keeps after it has lost, until the time `own`."""
    own: float = 1.0
    signals: Callable[[Floats], Floats] = np.asarray

    @classmethod
    def of(cls, bandit: Bandit, two_sided: bool, control_share: float = 0.0) -> "RunningMean":
        if not two_sided:
            return cls(1.0, False, bandit.baseline_variance)
        return cls(2 * sum(bandit.variances), True, bandit.baseline_variance, control_share, bandit.own, bandit.signals)

    def regret(
        self,
        times: Floats,
        seen: Floats,
        bounds: Floats,
        differences: Floats,
        resolution: float = 1.0,
        shifts: Floats | None = None,
    ) -> Floats:
        """The looks come at `times`, and see the outcomes up to `seen`. `shifts` raise both sides of the boundary."""
        if not times.size:
            return np.abs(differences) * (0.5 if self.two_sided else differences < 0)
        if self.two_sided:
            return self.regret_of(times, differences, self.exits(seen, bounds, differences, resolution, shifts))
        variances = self.variance / seen
        lower, upper = -bounds * np.sqrt(variances), np.array(np.inf)
        going, leaving = crossing_chances(variances, lower, upper, differences, self.baseline_variance, resolution)
        tested, abandoned = (
            times[..., :1] + _over_looks(np.diff(times, append=1), going),
            _over_looks(1 - times, leaving),
        )
        return np.abs(differences) * np.where(differences < 0, tested, abandoned)

    def with_slopes(self, differences: Floats, harm: float) -> Callable[[Floats], Sloped]:
        """A function of [line, look] the times, what is seen, the bounds and the shifts. It is good to about 1e-5."""
        means, sizes = self.signals(np.append(differences, -harm)), np.abs(differences)
        model = self.variance, self.baseline_variance, self.two_sided, self.control_share, self.own

        def at(lines: Floats) -> Sloped:
            shares, slopes = native.worse_shares(lines, means, *model)

            def along(moves: Floats) -> tuple[Floats, Floats]:
                found = slopes.T @ moves
                return sizes[:, None] * found[:-1], found[-1]

            return Sloped(sizes * shares[:-1], float(shares[-1]), along)

        return at

    def exits(
        self, seen: Floats, bounds: Floats, differences: Floats, resolution: float, shifts: Floats | None = None
    ) -> Floats:
        """[0, look, i] is the chance at differences[i] that the first of two arms wins at that look; [1] the last."""
        variances, means = self.variance / seen, np.abs(self.signals(differences))
        errors, ahead = np.sqrt(variances), differences >= 0
        margins, shared = bounds * errors, self.baseline_variance
        if shifts is None:
            going, wrong = crossing_chances(variances, -margins, margins, means, shared, resolution)
        else:
            going, wrong = chances = np.empty((2, *margins.shape, len(means)))
            for side, middle in ((ahead, shifts * errors), (~ahead, -shifts * errors)):  # the second is a mirror image
                lower, upper = middle - margins, middle + margins
                if side.any():
                    chances[..., side] = crossing_chances(variances, lower, upper, means[side], shared, resolution)
        right = -going - wrong
        right[..., 0, :] += 1
        right[..., 1:, :] += going[..., :-1, :]
        return np.where(ahead, [wrong, right], [right, wrong])

    def regret_of(self, times: Floats, differences: Floats, exits: Floats) -> Floats:
        """The regret, from the chances that each arm wins at each look."""
        left, held = 1 - times, self.control_share * np.maximum(self.own - times, 0)
        first, last = _over_looks(left, exits[0]) + _over_looks(held, exits[1]), _over_looks(left - held, exits[1])
        tested = 1 - first - last
        return np.abs(differences) * (tested / 2 + np.where(differences < 0, last, first))


def _over_looks(weights: Floats, chances: Floats) -> Floats:
    return (weights[..., None, :] @ chances)[..., 0, :]
