"""The problem in standard units."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats


@dataclass(frozen=True)
class Rates:
    """0/1 outcomes: a mean d is the success rate base + step·d."""

    base: float
    step: float


@dataclass(frozen=True)
class Bandit:
    """Arms, batches and the range of means. The first arm sits at 0; a known arm is the first and has variance 0."""

    variances: tuple[float, ...]
    sizes: tuple[int, ...]
    reach: float
    """The largest gap between an arm and the best."""
    rates: Rates | None = None
    baseline_variance: float = 0.0
    """Of the error in a known arm's mean."""

    @property
    def arms(self) -> int:
        return len(self.variances)

    @property
    def has_known_arm(self) -> bool:
        return self.variances[0] == 0

    @cached_property
    def shares(self) -> Floats:
        return np.array(self.sizes, float) / sum(self.sizes)

    @property
    def possible_means(self) -> tuple[float, float]:
        if self.rates is None:
            return -math.inf, math.inf
        return -self.rates.base / self.rates.step, (1 - self.rates.base) / self.rates.step

    @property
    def span(self) -> tuple[float, float]:
        """The lowest and highest difference in the range."""
        low, high = self.possible_means
        return max(low, -self.reach), min(high, self.reach)

    def along_curve(self, differences: Floats) -> Floats:
        """Rows of means in which the last arm beats all the others by each difference."""
        means = np.zeros((len(differences), self.arms))
        means[:, -1] = differences
        return means


def gaps_to_best(means: Floats) -> Floats:
    return means.max(axis=-1, keepdims=True) - means


def stretched_grid(end: float, points: int, core: float = 3.0) -> Floats:
    """`points` values after 0 and up to `end`: evenly spaced within about `core`, where peaks lie, then geometric."""
    grid = core * np.sinh(np.linspace(0, math.asinh(end / core), points + 1)[1:])
    grid[-1] = end
    return grid
