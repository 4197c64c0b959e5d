"""Bather's rule as the later batches shrink to nothing (3.19)-(3.22).

The explicit scheme is stable while no step adds more variance than one cell's width squared, so the cell follows from
the number of steps. Its error is of first order in the step: two grids are extrapolated, and a third gives the error.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...arrays import Floats
from ...kernels import native
from ...workers import Workers
from ..bandit import Bandit, gaps_to_best


@dataclass(frozen=True)
class _Grid:
    """The scheme's final state at equal means."""

    log_mass: Floats
    states: Floats
    information: Floats
    times: Floats
    spacing: float

    def regret(self, difference: float) -> float:
        """Reweighted by the lattice walk's own likelihood ratio, for the tilt that gives it this drift."""
        tilt = math.asinh(difference * self.spacing) / self.spacing
        cost = (math.cosh(tilt * self.spacing) - 1) / self.spacing**2
        logs = self.log_mass + tilt * self.states - cost * self.information
        weights = np.exp(logs - logs.max())
        return abs(difference) * float(weights @ self.times[int(difference < 0)] / weights.sum())


def _solve(bandit: Bandit, bonuses: Floats, farthest: float, steps: int, workers: Workers) -> _Grid:
    opening = bandit.opening_batches
    times = opening[:, None] + (1 - opening.sum()) / steps * np.arange(steps + 1)
    variances = np.array(bandit.variances)[:, None] / times
    widths = bonuses[:, None] / np.sqrt(times)
    # An arm's step adds most when the other arm has had all the remaining steps.
    largest = max(
        (1 / (own[1:] + other[-2::-1]) - 1 / (own[:-1] + other[-2::-1])).max()
        for own, other in (variances, variances[::-1])
    )
    spacing = math.sqrt(max(largest, (times[0, 1] - times[0, 0]) / min(bandit.variances) / 4))
    information, first = 1 / (variances[0, ::-1] + variances[1]), 1 / variances[:, 0].sum()
    most = float(information.max())
    drift = min(farthest * most, (14 + 30 * bonuses.max()) * math.sqrt(most) + farthest * first)
    half = math.ceil((drift + 6 * math.sqrt(most)) / spacing) + 6
    states = spacing * np.arange(-half, half + 1, dtype=float)
    start = np.exp(-(states**2) / (2 * first))
    if (narrow := first / spacing**2) < native.NARROWEST_SPREAD**2:
        start[half - 1 : half + 2] = narrow / 2, 1 - narrow, narrow / 2
    mass = native.diffuse(variances, widths, start / start.sum(), spacing, farthest, workers.flag)
    workers.check()
    counts, places = np.nonzero(mass > 0)
    final_times = np.array([times[0, ::-1], times[1]])
    return _Grid(np.log(mass[counts, places]), states[places], information[counts], final_times[:, counts], spacing)


def limit_curves(
    bandit: Bandit, bonuses: Floats, farthest: float, steps: list[int], workers: Workers
) -> list[Callable[[Floats], Floats]]:
    """An extrapolated regret curve for each neighbouring pair of `steps`, each twice the one before.

    `bonuses` is each arm's a × its stated spread.
    """
    first = sum(np.array(bandit.variances) / bandit.opening_batches)
    settled = (9 + 30 * float(bonuses.max())) * math.sqrt(first)
    extent = min(farthest, settled)
    grids = list(workers.map(lambda count: _solve(bandit, bonuses, extent, count, workers), steps[::-1]))[::-1]

    def extrapolated(coarse: _Grid, fine: _Grid) -> Callable[[Floats], Floats]:
        def curve(differences: Floats) -> Floats:
            regret = gaps_to_best(bandit.along_curve(differences)) @ bandit.opening_batches
            for index in np.flatnonzero(np.abs(differences) <= extent):
                workers.check()
                regret[index] = 2 * fine.regret(differences[index]) - coarse.regret(differences[index])
            return regret

        return curve

    return [extrapolated(*pair) for pair in pairwise(grids)]
