"""The boundaries and sizes of classic tests."""

import math
from functools import lru_cache
from statistics import NormalDist

import numpy as np

from ..arrays import Floats
from .crossing import RunningMean, crossing_chances
from .probits import least_rise, probit

_UNIT = RunningMean(1.0, True)
_NEGLIGIBLE = 1e-10  # of a chance: no later look's bound can feel so little
_FARTHEST = 30.0


@lru_cache(maxsize=64)
def obrien_fleming(fractions: tuple[float, ...], level: float) -> Floats:
    """Two-sided bounds on z at these fractions of the information, by the spending of Lan and DeMets (1983)."""
    seen, edge = np.array(fractions), -probit(level / 4)
    spent = np.array([math.erfc(edge / math.sqrt(2 * each)) for each in fractions])
    bounds = np.array([-NormalDist().inv_cdf(each) if each > 1e-190 else _FARTHEST for each in spent.tolist()])
    for look in np.flatnonzero(spent[:-1] > _NEGLIGIBLE).tolist():
        so_far, raised = slice(look + 2), np.eye(look + 2)[-1]

        def room(height: float, so_far: slice = so_far, raised: Floats = raised) -> float:
            margins = (bounds[so_far] + raised * height) / np.sqrt(seen[so_far])
            crossed = crossing_chances(1 / seen[so_far], -margins, margins, np.zeros(1), 0, 2.5)[1, :, 0]
            return probit(spent[so_far][-1] - crossed[:-1].sum()) - probit(crossed[-1])

        bounds[look + 1] += least_rise(room, 1e-7)
    return bounds


def signal_for_power(fractions: Floats, bounds: Floats, power: float) -> float:
    """The difference, in the last look's standard errors, at which the upper bound is crossed with that chance."""
    return least_rise(
        lambda signal: probit(_UNIT.exits(fractions, bounds, np.array([signal]), 1.5)[1].sum()) - probit(power), 1e-6
    )
