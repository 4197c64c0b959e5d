"""Giving up a little of the worst case to lose less where the challenger is worse.

A guardrail puts the worst case on the side where the challenger is better, and minimax is blind to the other.
"""

from collections.abc import Mapping
from typing import TypeVar

import numpy as np

from ..arrays import Floats

SLACK = 0.005
"""The share of the least worst case that may be given up."""
PRICE = 0.004
"""The power of the other side's loss in a score: so small that no gain there pays for passing the ceiling."""
_SPARE = 0.0005  # of the slack is left for rounding, and for the error of a search's grid
_LEAST_GAIN = 0.02  # for less, a plain rule stays as it is
Key = TypeVar("Key")


def weights_below_zero(differences: Floats) -> Floats:
    """Of these rising differences, in the mean regret from the lowest up to zero, by trapezoids."""
    steps = np.diff(np.minimum(differences, 0), append=0)
    return (differences < 0) * (steps + np.append(0, steps[:-1])) / (2 * steps.sum() or 1)


def ceiling_over(regret: Floats) -> float:
    """What a search may let the worst case come to, given the minimax plan's regret."""
    return float(regret.max()) * (1 + SLACK - _SPARE)


def preferred(losses: Mapping[Key, tuple[float, float]]) -> Key:
    """Of plans given by their worst case and their mean loss where the challenger is worse, the one to take."""
    minimax = min(losses, key=losses.__getitem__)
    worst, when_worse = losses[minimax]
    best = min(
        (each for each in losses if losses[each][0] <= worst * (1 + SLACK)),
        key=lambda each: losses[each][1],
        default=minimax,
    )
    return best if losses[best][1] < when_worse * (1 - _LEAST_GAIN) else minimax
