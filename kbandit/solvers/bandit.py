"""The problem in standard units."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Counts, Floats


@dataclass(frozen=True)
class Rates:
    """0/1 outcomes: a mean d is the success rate base + step·d."""

    base: float
    step: float

    @property
    def variance(self) -> float:
        """Of one item at the base rate."""
        return self.base * (1 - self.base)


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
    lags: tuple[tuple[int, ...], ...] | None = None
    """On a calendar the delay varies: these pair the items out at each possible change with those awaited then."""

    def seen(self, handed: Counts) -> Counts:
        """The items whose outcomes are in when so many are out."""
        lag = np.rint(np.interp(handed, *self._lag_table)).astype(np.int64) if self.lags else self.delay
        return np.maximum(handed - lag, 0)

    @cached_property
    def _lag_table(self) -> Floats:
        return np.array(self.lags, float).T

    @property
    def is_still(self) -> bool:
        return not (self.trend or self.cycle or self.delay) and self.variance_ratio == 1

    @property
    def sliver(self) -> float:
        """Items too few to be cut off a batch by the delay, as when batches differ by an item."""
        return 0 if self.lags else self.delay / 50

    def levels(self, starts: Floats, ends: Floats) -> Floats:
        """The average level between each two times."""
        middles = (starts + ends) / 2
        if not self.cycle:
            return self.trend * middles
        wave = np.sin(2 * np.pi * self.cycles * middles) * np.sinc(self.cycles * (ends - starts))
        return self.trend * middles + self.cycle * wave


@dataclass(frozen=True)
class Bandit:
    """Arms, batches and the range of means. The first arm sits at 0; a known arm is the first and has variance 0."""

    variances: tuple[float, ...]
    sizes: tuple[int, ...]
    largest_gap: float
    """The largest gap between an arm and the best."""
    rates: Rates | None = None
    baseline_variance: float = 0.0
    """The variance of the error in a known arm's mean."""
    world: World = World()
    rollout: int = 0
    """The items at the end of the last batch that the winner serves after the experiment."""
    worthwhile: float = 0.0
    """What a change costs on each item. Every challenger's mean and outcomes, and so all gaps, are net of it."""

    @cached_property
    def items(self) -> int:
        return sum(self.sizes)

    @property
    def arms(self) -> int:
        return len(self.variances)

    @property
    def true_variances(self) -> Floats:
        return np.array([*self.variances[:-1], self.variances[-1] * self.world.variance_ratio], float)

    @property
    def has_known_arm(self) -> bool:
        return self.variances[0] == 0

    @cached_property
    def shares(self) -> Floats:
        return np.array(self.sizes, float) / self.items

    @cached_property
    def costs(self) -> Floats:
        """What has been taken off each arm's mean."""
        return np.minimum(np.arange(self.arms), 1) * self.worthwhile

    @property
    def rate_line(self) -> tuple[float, float, float]:
        """The rates' base and step, and `worthwhile`, as the kernels take them. A step of 0 means Gaussian outcomes."""
        return (self.rates.base, self.rates.step, self.worthwhile) if self.rates else (0.0, 0.0, 0.0)

    @cached_property
    def challenger_rates(self) -> Rates | None:
        """A challenger's mean of 0 is the rate at which a change just pays."""
        return self.rates and Rates(self.rates.base + self.rates.step * self.worthwhile, self.rates.step)

    def rates_at(self, means: Floats) -> Floats:
        """The success rates of [..., arm] means."""
        assert self.rates
        return (self.rates.base + self.rates.step * (means + self.costs)).clip(0, 1)

    def noise_at(self, rate: Floats) -> Floats:
        """An item's variance at the arms' pooled rate, over that at the base rate.

        Two arms between which a change just pays have some events, even if none have been seen yet.
        """
        assert self.rates
        least = self.rates.step * self.worthwhile / 2
        return np.maximum(np.maximum(rate * (1 - rate), least * (1 - least)) / self.rates.variance, 1e-12)

    @cached_property
    def is_binomial(self) -> bool:
        """Whether every arm is told the variance that the base rate has."""
        rates = self.rates
        return rates is not None and all(
            math.isclose(each * rates.step**2 * self.items, rates.variance, rel_tol=1e-4) for each in self.variances
        )

    def signals(self, differences: Floats, first: Floats | float = 0.0) -> Floats:
        """What differences between two arms look like against the noise, if the first's mean is `first`.

        With rates, the noise moves with them.
        """
        if not (self.rates and self.is_binomial):
            return differences
        middle = self.rates.base + self.rates.step * (first + (differences + self.worthwhile) / 2)
        return differences / np.sqrt(self.noise_at(middle))

    @property
    def own(self) -> float:
        """The experiment's share of the items."""
        return 1 - self.rollout / self.items

    @cached_property
    def possible_means(self) -> tuple[float, float]:
        """A challenger's lowest and highest."""
        if (rates := self.challenger_rates) is None:
            return -math.inf, math.inf
        return -rates.base / rates.step, (1 - rates.base) / rates.step

    @cached_property
    def span(self) -> tuple[float, float]:
        """The lowest and highest difference in the range, whose middle is `worthwhile` below 0."""
        low, high = self.possible_means
        return max(low, -self.largest_gap), min(high, self.largest_gap - 2 * self.worthwhile)

    @property
    def opening_batches(self) -> Floats:
        """The shares of a whole first batch for each arm that is not known."""
        known = int(self.has_known_arm)
        return np.concatenate([np.zeros(known), self.shares[: self.arms - known]])

    def along_curve(self, differences: Floats) -> Floats:
        """Rows of means in which the last arm beats all the others by each difference."""
        means = np.zeros((len(differences), self.arms))
        means[:, -1] = differences
        return means


def gaps_to_best(means: Floats) -> Floats:
    return means.max(axis=-1, keepdims=True) - means
