"""Stopping rules that ignore the variance, judged at both ends of its range.

The first looks come too early to tell the variance, so such rules are close to the best, and far quicker to find.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from ..crossing import RunningMean, Sloped

# Less noise only helps a better arm. A worse one loses most just above each look's bound, by about so many standard
# errors: in peaks that are too narrow for any fixed grid.
_ABOVE_BOUND = np.arange(-0.4, 3.7, 0.4)
_STEP = 2e-4  # of the finite differences: above the grid's noise


def regret_at(
    process: RunningMean,
    variance: float,
    times: Floats,
    seen: Floats,
    bounds: Floats,
    means: Floats,
    resolution: float = 1.0,
) -> Floats:
    """The regret when this share of the largest variance is true. `bounds` are in the largest's standard errors."""
    return RunningMean(variance, False, process.baseline_variance).regret(
        times, seen, bounds / variance**0.5, means, resolution
    )


@dataclass(frozen=True)
class EitherVariance(RunningMean):
    """One arm. Its `regret` is the highest around each difference, and then near each peak at the lowest variance."""

    lowest_variance: float = 1.0

    def regret(
        self,
        times: Floats,
        seen: Floats,
        bounds: Floats,
        differences: Floats,
        resolution: float = 1.0,
        shifts: Floats | None = None,
    ) -> Floats:
        lowest, errors = self.lowest_variance, np.sqrt(self.lowest_variance / seen + self.baseline_variance)
        near = (-bounds / np.sqrt(seen))[..., None] + errors[..., None] * _ABOVE_BOUND
        means = np.clip(near, differences.min(), 0).reshape(*bounds.shape[:-1], -1)
        quiet = regret_at(self, lowest, times, seen, bounds, means, resolution).reshape(near.shape)
        noisy = regret_at(self, 1.0, times, seen, bounds, differences, resolution)
        noisy[..., 1:-1] += _rises(noisy) * (differences[2:] * differences[:-2] > 0)
        quiet = quiet[..., 1:-1] + _rises(quiet) * (near[..., :-2] > differences.min())
        return np.append(noisy, quiet.reshape(*bounds.shape[:-1], -1), axis=-1)

    def with_slopes(self, differences: Floats, harm: float) -> Callable[[Floats], Sloped]:
        """By finite differences, as the peaks move with the bounds."""

        def at(lines: Floats) -> Sloped:
            regret = self.regret(lines[0], lines[1], lines[2], differences, 1.2)

            def along(moves: Floats) -> tuple[Floats, Floats]:
                shifted = moves.T.reshape(-1, *lines.shape)
                steps = _STEP / np.abs(shifted[:, :2] / lines[1]).max(axis=(1, 2), initial=1)
                times, seen, bounds, _ = (lines + shifted * steps[:, None, None]).swapaxes(0, 1)
                return (self.regret(times, seen, bounds, differences, 1.2) - regret).T / steps, 0 * steps

            return Sloped(regret, 0.0, along)

        return at


def _rises(values: Floats) -> Floats:
    """By how much a parabola rises above each inner value, within half a step of it."""
    before, here, after = values[..., :-2], values[..., 1:-1], values[..., 2:]
    slope, bend = (after - before) / 2, np.minimum(after + before - 2 * here, -1e-300)
    shift = np.clip(slope, bend / 2, -bend / 2) / -bend
    return shift * (slope + bend * shift / 2)
