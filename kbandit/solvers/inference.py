"""Estimates and intervals for a difference, once a rule has chosen how much to see.

A `Tail` is P(δ): the chance, at the true difference δ, of an outcome at least as high as the one seen. The estimate
solves P = ½ and the interval's ends P = α/2 and 1 - α/2, which is exact under any ordering of the outcomes. Where no
such chance is known, a confidence sequence holds under every rule, at the price of being about half as wide again.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from statistics import NormalDist

import numpy as np

from ..arrays import Floats
from .crossing import crossing_chances

Tail = Callable[[float], tuple[float, float]]
"""P(δ) and 1 - P(δ), each accurate where it is small."""

ALPHA = 0.05
"""The chance that an interval misses, or any of a verdict's lifts' intervals."""
MOST_LOOKS = 120
"""The repeated edge for these is 1.6 times the plain one, and has room to spare for a year of days."""
SMALLEST_P = 1e-9
"""The recursion follows no path that is less likely."""

_RESOLUTION = 2.5  # good to 1e-6 in a chance
_FARTHEST = 1e7  # standard errors, beyond any that an earlier look can have


@dataclass(frozen=True)
class Inference:
    """`p_value` is two-sided, for the difference that the functions below take as `null`."""

    estimate: float
    low: float
    high: float
    p_value: float


def stagewise_tail(
    variances: Floats, lower: Floats, upper: Floats, estimate: float, shared_variance: float = 0
) -> Tail:
    """A running mean with these falling `variances` went on between `lower` and `upper`, and then ended at `estimate`.

    An earlier exit upwards counts as higher than a later one. `shared_variance` is of an error common to all looks.
    """
    lower, upper = np.append(lower, estimate), np.append(upper, estimate)

    def below(lower: Floats, upper: Floats) -> float:
        return float(crossing_chances(variances, lower, upper, np.zeros(1), shared_variance, _RESOLUTION)[1].sum())

    return lambda delta: (below(delta - upper, delta - lower), below(lower - delta, upper - delta))


def from_tail(tail: Tail, start: float, error: float, null: float) -> Inference | None:
    """`start` and `error` are the plain estimate's. None if the tail does not die out, as a simulated one may not."""
    probit = NormalDist().inv_cdf

    def score(delta: float) -> float:
        above, below = (min(max(chance, 1e-15), 1 - 1e-15) for chance in tail(delta))
        return probit(above) if above < below else -probit(below)

    def solve(wanted: float) -> float:
        """The score rises with δ, nearly in a straight line, so false position within a bracket is quick."""
        low, high, step = start + (wanted - 1) * error, start + (wanted + 1) * error, error
        while (under := score(low) - wanted) > 0 and step < _FARTHEST * error:
            low, high, step = low - step, low, 2 * step
        while (over := score(high) - wanted) < 0 and step < _FARTHEST * error:
            low, under, high, step = high, over, high + step, 2 * step
        if under > 0 or over < 0:
            return math.nan
        for _ in range(60):
            middle = low - under * (high - low) / (over - under or 1)
            if abs(miss := score(middle) - wanted) < 1e-6:
                break
            low, under, high, over = (middle, miss, high, over / 2) if miss < 0 else (low, under / 2, middle, miss)
        return middle

    edge = probit(1 - ALPHA / 2)
    estimate, low, high = map(solve, (0, -edge, edge))
    p_value = min(max(2 * min(tail(null)), SMALLEST_P), 1)
    return Inference(estimate, low, high, p_value) if low <= estimate <= high else None


def from_normal(estimate: float, error: float, null: float) -> Inference:
    """For a sample whose size no rule chose."""
    half, score = NormalDist().inv_cdf(1 - ALPHA / 2) * error, abs(estimate - null) / error
    return Inference(estimate, estimate - half, estimate + half, max(math.erfc(score / math.sqrt(2)), SMALLEST_P))


@cache
def repeated_edge(chance: float, looks: int, earliness: float = 1.0) -> float:
    """The standard score that a running mean rises above, at any of so many looks, with at most this chance.

    It is the less of Bonferroni's and that for watching all the time from the first look (Siegmund, 1985). That
    comes `earliness` times sooner than the first of equal looks.
    """
    normal = NormalDist()
    low, high = 1.0, -normal.inv_cdf(chance / looks)
    for _ in range(40):
        edge = (low + high) / 2
        is_rare = normal.cdf(-edge) + edge * normal.pdf(edge) * math.log(looks * earliness) / 2 <= chance
        low, high = (low, edge) if is_rare else (edge, high)
    return high


def interval_edge(looks: int, earliness: float = 1.0) -> float:
    """In standard errors, for a 95% interval that holds at so many looks at once."""
    return repeated_edge(ALPHA / 2, min(looks, MOST_LOOKS), earliness)


def ratio_ends(
    difference: tuple[float, float, float], variance: float, level: float, level_variance: float
) -> tuple[float, float] | None:
    """Fieller's interval for a difference over the size of the `level` that it is taken from. None if it is unbounded.

    `difference` is the estimate and its ends. Each end keeps its distance in the errors of the plain estimate, whose
    `variance` is given, so any allowance for stopping carries over.
    """
    estimate, size, shared, ends = difference[0], abs(level), math.copysign(level_variance, level), []
    for side, end in zip((-1, 1), difference[1:], strict=True):
        reach = (end - estimate) ** 2 / variance
        if (square := size**2 - reach * level_variance) <= 0:
            return None
        middle = estimate * size + reach * shared
        ends.append((middle + side * math.sqrt(max(middle**2 - square * (estimate**2 - reach * variance), 0))) / square)
    return ends[0], ends[1]


def from_mixture(
    estimate: float, informations: Floats, tuning: float, null: float, tests: int, shared_variance: float = 0
) -> Inference:
    """Robbins' normal mixture, for a sum of independent means with these informations, each seen for as long as any
    rule liked. It is narrowest at about ten times the information `tuning`.
    """
    spread = float(((informations + tuning) / informations**2).sum())
    price = float(np.log1p(informations / tuning).sum())
    if shared_variance:  # one more mean, of fixed information, in its narrowest mixture
        spread, price = spread + 1.1 * shared_variance, price + math.log(11)
    half = math.sqrt(spread * (price + 2 * math.log(tests / ALPHA)))
    p_value = tests * math.exp(min((price - (estimate - null) ** 2 / spread) / 2, 0))
    return Inference(estimate, estimate - half, estimate + half, min(max(p_value, SMALLEST_P), 1))
