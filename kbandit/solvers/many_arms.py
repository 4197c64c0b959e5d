"""Several arms at once: how far the worst of their errors goes, which arm is best, and how much of a lead is luck."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from ..arrays import Floats
from .fixed_stream import FixedStream
from .inference import ALPHA

_SCORES = np.linspace(0, 7, 141)
_RAREST_COUNTED = 0.01  # a rarer error is met in too few runs
_DRAWS = 20_000  # a chance to a third of a point
# The prior of `shrunken`, in standard errors of an even test. benchmarks/many_arms.py measures what it does.
_ALIKE, _LEAST_SPREAD, _MOST_SPREAD, _SHARES_APART = 0.5, 4, 128, (0.5, 1.0)


@dataclass(frozen=True)
class LargestError:
    """The law of the largest of several estimates' errors, each in its own standard errors and of either sign."""

    chances: Floats
    """That it exceeds each of `_SCORES`."""

    @classmethod
    def dunnett(cls, shared: Floats) -> Self:
        """For samples of fixed sizes. `shared` is the part of each estimate's variance that is the first arm's."""
        nodes, shared = np.linspace(-9, 9, 181), np.minimum(shared, 0.99)
        logs = np.zeros((len(_SCORES), len(nodes)))
        for part, count in zip(*np.unique(shared.round(3), return_counts=True), strict=True):
            above = _normal_tail((_SCORES[:, None] - part**0.5 * nodes) / (1 - part) ** 0.5)
            logs += count * np.log1p(-np.minimum(above + above[:, ::-1], 1 - 1e-16))
        weights = np.exp(-(nodes**2) / 2)
        return cls(-np.expm1(logs) @ weights / weights.sum())

    @classmethod
    def worst_of(cls, largest: Floats) -> Self:
        """From [truth, run] simulated errors. The far tail falls as z·φ(z), as if the arms were watched throughout."""
        counted = np.max([1 - np.sort(each).searchsorted(_SCORES) / len(each) for each in largest], axis=0)
        last, shape = np.flatnonzero(counted >= _RAREST_COUNTED)[-1], _SCORES * np.exp(-(_SCORES**2) / 2)
        return cls(np.append(counted[:last], counted[last] * shape[last:] / shape[last]))

    @property
    def edge(self) -> float:
        """The standard errors within which all the estimates lie, 19 times in 20."""
        return float(np.interp(-math.log(ALPHA), -np.log(self.chances), _SCORES))

    def p_value(self, score: float) -> float:
        """Under 0.05 just where the score is beyond the `edge`."""
        return min(math.exp(np.interp(abs(score), _SCORES, np.log(self.chances))), 1.0)


@cache
def _normal_table() -> tuple[Floats, Floats]:
    scores = np.linspace(-9, 12, 2101)
    return scores, np.log([math.erfc(score / math.sqrt(2)) / 2 for score in scores])


def _normal_tail(scores: Floats) -> Floats:
    """To five digits, without the slow import of scipy."""
    return np.exp(np.interp(scores, *_normal_table()))


def chances_of_best(effects: Floats, covariance: Floats) -> Floats:
    """Under a flat prior. Only the differences between the effects matter."""
    arms = len(effects)
    root = np.linalg.cholesky(covariance + 1e-9 * covariance.diagonal().max() * np.eye(arms))
    noise = FixedStream().normal(0, 1, (_DRAWS // 2, arms)) @ root.T
    return np.bincount(np.append(*((effects + side * noise).argmax(axis=1) for side in (1, -1))), None, arms) / _DRAWS


def shrunken(effects: Floats, variances: Floats, error: float) -> Floats:
    """Posterior means, which no stopping or picking can bias on average over the prior.

    Half of the arms, or all, scatter about a common level with an unknown spread, and the rest lie close to it. So
    arms that may well be alike are drawn together, and one that stands clear is hardly moved. `error` sets the scale.
    """
    places, doubts = (effects - effects.mean()) / error, variances / error**2
    steps = np.linspace(-4, 4, max(200 // len(places), 3))
    levels = np.sort(np.ravel(places + np.outer(steps, np.sqrt(doubts + _ALIKE**2))))
    gaps, widths = places - levels[:, None], np.maximum(np.gradient(levels), 1e-300)

    def part(spread: float) -> tuple[Floats, Floats]:
        """[level, arm] the log density of each effect, and how far that is drawn towards the level."""
        whole = doubts + spread**2
        return -(gaps**2 / whole + np.log(whole)) / 2, gaps * doubts / whole

    (near, near_pull), logs, pulls = part(_ALIKE), [], []
    for spread in np.geomspace(_LEAST_SPREAD, max(_MOST_SPREAD, np.ptp(places)), 6):
        far, far_pull = part(spread)
        for share in _SHARES_APART:
            either = np.logaddexp(far + math.log(share), near + math.log(1 - share or 1e-300))
            logs.append(either.sum(axis=1) + np.log(spread * widths))
            pulls.append(near_pull + np.exp(far + math.log(share) - either) * (far_pull - near_pull))
    weights = np.exp(np.array(logs) - np.max(logs))
    return effects - error * np.tensordot(weights / weights.sum(), np.array(pulls))
