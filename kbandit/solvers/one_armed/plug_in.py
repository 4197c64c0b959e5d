"""The simple alternatives to learning the variance throughout: assume the largest, or plug in an early estimate."""

import numpy as np

from ...arrays import Floats
from ...workers import Workers
from ..crossing import RunningMean
from .box import Box
from .rule import StoppingRule

_ESTIMATES = 12


def plug_in_look(box: Box) -> int:
    """The look at which the estimate is made: the first with 4 degrees of freedom, or a tenth of the way."""
    freedom = box.problem.freedom
    earliest = 0 if box.problem.from_items else len(freedom) // 10
    return min(max(int(np.searchsorted(freedom, 4)), earliest), len(freedom) - 1)


def simple_regrets(box: Box, largest: StoppingRule, workers: Workers) -> tuple[Floats, Floats]:
    """Regret over the box of `largest`, the rule for the largest variance, as it is and rescaled to an early estimate.

    The estimate is rounded to one of twelve values in the range. It is independent of the running means, so the
    regret is the mean over those values of a known-variance rule's.
    """
    from scipy.special import gammainc

    problem, look = box.problem, plug_in_look(box)
    scores = np.clip(-largest.bounds() * np.sqrt(problem.times), -50, 50)
    estimates = np.geomspace(problem.lowest_variance, 1, _ESTIMATES)
    freedom, later = problem.freedom[look], np.arange(len(scores)) >= look

    def at_level(level: int) -> tuple[Floats, Floats]:
        variance, means = float(box.levels[level]), box.rows[level]
        process = RunningMean(variance, False, problem.bandit.baseline_variance)
        bounds = scores * np.sqrt(np.where(later, estimates[:, None], 1) / variance)
        tried = process.regret(problem.times, problem.times, bounds, means)
        regrets = largest.start * tried + (1 - largest.start) * np.maximum(means, 0)
        edges = np.sqrt(estimates[:-1] * estimates[1:])
        below = gammainc(freedom / 2, freedom * edges / variance / 2) if freedom else np.zeros(len(edges))
        return regrets[-1], np.diff([0, *below, 1]) @ regrets

    assumed, plugged = zip(*workers.map(at_level, range(len(box.levels))), strict=True)
    return np.concatenate(assumed), np.concatenate(plugged)
