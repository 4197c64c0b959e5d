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
class World:
    """What moves: a level common to all arms, and outcomes that arrive late."""

    trend: float = 0.0
    """The level's rise from the first item to the last."""
    cycle: float = 0.0
    cycles: float = 1.0
    delay: int = 0
    """Items handled between an item and its outcome."""
    variance_ratio: float = 1.0
    """The last arm's true variance over the one that the rule is told."""

    @property
    def is_still(self) -> bool:
        return not (self.trend or self.cycle or self.delay) and self.variance_ratio == 1

    def levels(self, edges: Floats) -> Floats:
        """The average level between each two times."""
        middles = (edges[:-1] + edges[1:]) / 2
        wave = np.sin(2 * np.pi * self.cycles * middles) * np.sinc(self.cycles * np.diff(edges))
        return self.trend * middles + self.cycle * wave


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
    world: World = World()

    @cached_property
    def items(self) -> int:
        return sum(self.sizes)

    @property
    def arms(self) -> int:
        return len(self.variances)

    @property
    def true_variances(self) -> Floats:
        return np.append(self.variances[:-1], self.variances[-1] * self.world.variance_ratio)

    @property
    def has_known_arm(self) -> bool:
        return self.variances[0] == 0

    @cached_property
    def shares(self) -> Floats:
        return np.array(self.sizes, float) / self.items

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


def dense_grid(span: tuple[float, float], core: float, fineness: float = 1.0) -> Floats:
    """Means across the span, close enough near 0 for a prior on them to be as bad as any, and sparse far out."""

    def side(end: float) -> Floats:
        top = math.asinh(end / core)
        near = np.linspace(0, min(top, 2.2), max(math.ceil(min(top, 2.2) / 0.04 * fineness), 12) + 1)
        far = np.linspace(near[-1], top, math.ceil(min((top - near[-1]) / 0.12, 24) * fineness) + 1)
        return np.append(core * np.sinh(np.append(near[1:], far[1:])[:-1]), end)

    return np.concatenate([-side(-span[0])[::-1], side(span[1])])
