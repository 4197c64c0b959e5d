"""Stopping rules that ignore the variance, judged at both ends of its range.

The first looks come too early to tell the variance, so such rules are close to the best, and far quicker to find.
"""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from ..crossing import RunningMean


def regret_at(
    process: RunningMean,
    variance: float,
    times: Floats,
    seen: Floats,
    bounds: Floats,
    means: Floats,
    resolution: float = 1.0,
) -> Floats:
    """Of a one-armed rule whose bounds are in the largest variance's standard errors, when this share of it is true."""
    return RunningMean(variance, False, process.baseline_variance).regret(
        times, seen, bounds / variance**0.5, means, resolution
    )


@dataclass(frozen=True)
class EitherVariance(RunningMean):
    """One arm, with the greater of its regrets at the two ends, around each of some ordered differences."""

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
        regrets, worse = (
            np.zeros((2, *bounds.shape[:-1], len(differences))),
            differences < 0,
        )  # less noise only helps a better arm
        regrets[0] = regret_at(self, 1.0, times, seen, bounds, differences, resolution)
        regrets[1][..., worse] = regret_at(
            self, self.lowest_variance, times, seen, bounds, differences[worse], resolution
        )
        return _cell_tops(regrets, differences).max(axis=0)


def _cell_tops(values: Floats, places: Floats) -> Floats:
    """The highest point within half a step of each place, by a parabola: a wide range has narrow peaks."""
    steps = places[1:] - places[:-1]
    before, here, after = values[..., :-2], values[..., 1:-1], values[..., 2:]
    slope, bend = (after - before) / 2, np.minimum(after + before - 2 * here, -1e-300)
    shift = np.clip(slope, bend / 2, -bend / 2) / -bend
    here += (steps[1:] * steps[:-1] > 0) * (places[2:] * places[:-2] > 0) * shift * (slope + bend * shift / 2)
    return values
