"""Meeting a chance by raising a boundary: in probits, the one moves about as the other does."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from ..arrays import Floats
from .crossing import RunningMean

_SPARE = 2e-4  # of a harm chance's probit: room for the error of the search's grid


@dataclass(frozen=True)
class Harm:
    """The last of two arms may win with at most this chance while it is worse by `gap`."""

    gap: float
    chance: float

    def room(self, process: RunningMean, seen: Floats, bounds: Floats, shifts: Floats | None) -> float:
        """By how many probits the boundary keeps this guardrail."""
        return self.room_at(process.exits(seen, bounds, np.array([-self.gap]), 1.2, shifts)[1].sum())

    def room_at(self, chance: float) -> float:
        return probit(self.chance) - probit(chance) - _SPARE

    def rules_out_symmetry(self, process: RunningMean) -> bool:
        """Whether even one look at the very end would, without a head start, let the harmful arm win too often."""
        signal = float(process.signals(np.array([-self.gap]))[0])
        return signal * (process.own / process.variance) ** 0.5 > probit(self.chance)

    def rise(self, planned: float, observed: float, needed: float | None = None) -> float:
        """The standard errors to raise a look's bounds by, where its error is `observed` and was `planned`.

        The guardrail is a test of the lift −gap. A rule with room to spare keeps it while that lift is `needed` errors
        below zero; by default, as many as a lone look needs whose bound is at most one error below zero.
        """
        needed = 1 - probit(self.chance) if needed is None else needed
        return max(min(needed, self.gap / planned) - self.gap / observed, 0.0)


def probit(chance: float) -> float:
    """Finite even at 0 and 1."""
    return NormalDist().inv_cdf(min(max(chance, 1e-14), 1 - 1e-14))


def probit_slope(chance: float) -> float:
    return 1 / NormalDist().pdf(probit(chance))


def least_rise(room: Callable[[float], float], tolerance: float = _SPARE / 2) -> float:
    """The least height, from 0 up, at which a `room` that rises about as fast is no longer negative."""
    height, here, slope = 0.0, float(room(0.0)), 1.0
    for _ in range(12 if here < 0 else 0):
        step = (tolerance / 2 - here) / slope
        height, before, here = height + step, here, float(room(height + step))
        if here >= 0 and (here <= tolerance or (before < 0 and step <= tolerance)):  # a room can rise in steps
            break
        slope = min(max((here - before) / step, 0.25), 4)
    return height + max(-here, 0) * 2
