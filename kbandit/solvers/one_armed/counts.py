"""Stopping rules for 0/1 outcomes, on the binomial itself: stop once the successes so far are at most a threshold.

The chance of each count is carried from look to look at the baseline rate, and a likelihood ratio turns it into that at
any other. Only counts within reach of the baseline's are followed. That is enough: a better arm loses only by stopping,
which takes a low count, and a worse arm only by going on, which takes a high one.
"""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce

import numpy as np

from ...arrays import Floats
from ..bandit import Bandit, Rates
from ..binomial import REACH, Binomial
from ..timeline import Timeline

_MOST_SECONDS = 0.05  # of a pass with its tables; with more events than that allows, the Gaussian is close
_MOST_BASELINE_VARIANCE = 1.0  # of the last look's own: a greater error blurs whole numbers anyway
_FARTHEST = 15.0  # standard errors of a threshold from the baseline, beyond which likelihood ratios overflow
_USUAL_MEANS, _SPARE_TABLES = 130, 150
_LEAST_LOG = -200.0  # smaller ratios are nothing, and slow to multiply


@dataclass(frozen=True)
class Looks:
    """After each batch but the last: the items given out, and those whose outcomes are in."""

    handed: tuple[int, ...]
    seen: tuple[int, ...]

    @classmethod
    def of(cls, bandit: Bandit) -> "Looks":
        handed = tuple(np.cumsum(bandit.sizes[:-1], dtype=int).tolist())
        if not bandit.world.delay:
            return cls(handed, handed)
        return cls(handed, tuple(np.rint(Timeline.of(bandit).looks[1:] * bandit.items).astype(int).tolist()))


@dataclass(frozen=True)
class CountRule:
    looks: Looks
    thresholds: tuple[int, ...]
    """The most successes that end the trial at each look; -1 where nothing does."""

    @classmethod
    def above(cls, rates: Rates, looks: Looks, bounds: Floats) -> "CountRule":
        """The rule that goes on while the running mean is above each bound."""
        seen = np.array(looks.seen)
        counts = np.clip(np.floor(seen * (rates.base + rates.step * bounds)), -1, seen)
        return cls(looks, tuple(np.where(seen > 0, counts, -1).astype(int).tolist()))

    def bounds(self, rates: Rates) -> Floats:
        """The inverse of `above`: half a success over each threshold, where no rounding can reach it."""
        seen, counts = np.array(self.looks.seen), np.array(self.thresholds)
        bounds = ((counts + 0.5) / np.maximum(seen, 1) - rates.base) / rates.step
        return np.where(seen > 0, bounds, -np.inf)

    def farthest(self, rate: float) -> float:
        """Of a threshold from the baseline's count, in standard errors as the likelihood ratio measures them."""
        deviances = [
            2 * sum(count * math.log(count / mean) for count, mean in pairs if count)
            for seen, most in zip(self.looks.seen, self.thresholds, strict=True)
            if 0 <= most < seen
            for pairs in [((most, seen * rate), (seen - most, seen * (1 - rate)))]
        ]
        return math.sqrt(max([0.0, *deviances]))


class CountRecursion:
    """At these true means. The tables for each number of items are kept, as searches come back to them."""

    def __init__(self, bandit: Bandit, means: Floats, farthest: float = 3.0, kept: int = 0) -> None:
        """`farthest` bounds the thresholds that matter, as `CountRule.farthest` does, and `kept` the tables."""
        assert bandit.challenger_rates
        self.bandit, self.rates, self.means = bandit, bandit.challenger_rates, means
        self._blur = math.sqrt(bandit.baseline_variance * sum(bandit.sizes[:-1]) / bandit.items) / self._spread
        self._reach = math.hypot(REACH * math.hypot(1, self._blur), farthest)
        self._law = lru_cache(2 * kept)(lambda items: Binomial.within(items, self.rates.base, self._reach))
        self._ratios = lru_cache(kept)(self._likelihood_ratios)

    @classmethod
    def for_search(cls, bandit: Bandit, means: Floats) -> "CountRecursion":
        """With room for the tables of every look, and of those that moves with few events lead to."""
        return cls(bandit, means, kept=len(bandit.sizes) + _SPARE_TABLES)

    @classmethod
    def serves(cls, bandit: Bandit, rule: CountRule | None = None) -> bool:
        """Whether these batches have few enough events for a search or, given a rule, for finding its regret."""
        if not (rates := bandit.challenger_rates) or (farthest := rule.farthest(rates.base) if rule else 3) > _FARTHEST:
            return False
        recursion, slack = cls(bandit, np.zeros(_USUAL_MEANS), farthest), 4 if rule else 1
        seconds = sum(recursion.seconds(Looks.of(bandit)))
        return recursion._blur**2 <= _MOST_BASELINE_VARIANCE * slack**0.5 and seconds <= _MOST_SECONDS * slack

    @property
    def _spread(self) -> float:
        """Of one item at the baseline, in standard units: 1 unless the study states another variance."""
        return math.sqrt(self.rates.base * (1 - self.rates.base) / self.bandit.items) / self.rates.step

    def seconds(self, looks: Looks) -> tuple[float, float]:
        """Roughly what a pass takes, and what its tables take. It is a count of work, never read from a clock."""
        widths, steps = (
            2 * self._reach * np.sqrt(np.multiply(items, self.rates.base * (1 - self.rates.base))) + 5
            for items in (looks.seen, np.diff(looks.seen, prepend=0))
        )
        cells = float(widths.sum()) * len(self.means)
        each = 1.5e-5 * (len(widths) + 2) + 1e-10 * float(widths @ steps) + 3e-10 * cells
        return each, 5e-5 * len(widths) + 4e-9 * cells * len(self._errors[0])

    @cached_property
    def _errors(self) -> tuple[Floats, Floats]:
        """Gauss-Hermite nodes of the baseline's error. The thresholds are fixed, so it moves the new arm's rate."""
        count = math.ceil(3 + 11 * min(self._blur, 2)) if self._blur else 1
        nodes, weights = np.polynomial.hermite_e.hermegauss(count)
        return nodes * math.sqrt(self.bandit.baseline_variance), weights / weights.sum()

    def _likelihood_ratios(self, items: int) -> Floats:
        def given(error: float, weight: float) -> Floats:
            logs = self._law(items).log_ratios(self.rates.step * (self.means + error))
            return np.multiply(np.exp(np.maximum(logs, _LEAST_LOG, out=logs), out=logs), weight, out=logs)

        return reduce(np.add, map(given, *self._errors))

    def still_on(self, rule: CountRule) -> Floats:
        """[k, i] is the chance that batch k goes to the new arm at means[i]."""
        on, is_better = np.ones((len(rule.thresholds) + 1, len(self.means))), self.means > 0
        chances, first, before = np.ones(1), 0, 0
        for look, (seen, most) in enumerate(zip(rule.looks.seen, rule.thresholds, strict=True), 1):
            if most >= seen:
                on[look:] = 0
                break
            if most < 0 or not len(chances):
                on[look] = on[look - 1]
                continue
            law, step = self._law(seen), self._law(seen - before)
            chances = _window(np.convolve(chances, step.chances), law.first - first - step.first, len(law.logs))
            cut, ratios = max(most + 1 - law.first, 0), self._ratios(seen)
            on[look] = np.where(is_better, on[look - 1] - chances[:cut] @ ratios[:cut], chances[cut:] @ ratios[cut:])
            chances, first, before = chances[cut:], law.first + cut, seen
        return np.clip(on, 0, 1)

    def regret(self, rule: CountRule) -> Floats:
        """The regret at each mean, if the trial is run."""
        ends = np.array([0, *rule.looks.handed, self.bandit.items]) / self.bandit.items
        return self.means * ((self.means > 0) - (ends[1:] - ends[:-1]) @ self.still_on(rule))

    def bayes(self, looks: Looks, weights: Floats) -> CountRule:
        """The best rule that runs the trial, by (38). The likelihood ratio is monotone, so it has thresholds."""
        stakes = np.column_stack([np.maximum(self.means, 0), np.maximum(-self.means, 0)]) * weights[:, None]
        items, thresholds = self.bandit.items, []
        risks, later, until = np.zeros(1), None, items
        for handed, seen in zip(looks.handed[::-1], looks.seen[::-1], strict=True):
            law, (missed, wasted) = self._law(seen), (self._ratios(seen) @ stakes).T
            stopping, going = missed * (1 - handed / items), wasted * (until - handed) / items
            if later:
                step = self._law(later.items - seen)
                reached = _window(risks, law.first + step.first - later.first, len(law.logs) + len(step.logs) - 1)
                going += np.correlate(reached, step.chances)
            # The highest counts have lost part of their future to the window, so the first crossing is the one.
            cut = int(np.append(going <= stopping, True).argmax()) if seen else 0
            thresholds.append(law.first + cut - 1)
            risks, later, until = np.append(stopping[:cut], going[cut:]), law, handed
        return CountRule(looks, tuple(thresholds[::-1]))


def _window(values: Floats, start: int, count: int) -> Floats:
    """values[start : start + count], with zeros beyond either end."""
    found, low = np.zeros(count), max(start, 0)
    part = values[low : max(start + count, 0)]
    found[low - start : low - start + len(part)] = part
    return found
