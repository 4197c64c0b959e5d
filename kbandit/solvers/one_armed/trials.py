"""Simulated trials of a rule that learns the variance, with Gaussian outcomes that arrive at once.

The true mean only shifts the running mean and leaves the sum of squares alone, so one path serves every mean.
"""

import numpy as np
from numpy.typing import NDArray

from ...arrays import Floats
from ..simulation import sums_over_pairs
from .rule import StoppingRule


def play_trials(
    rule: StoppingRule, means: Floats, keys: NDArray[np.uint64], first: int, pairs: int, cancelled: NDArray[np.uint8]
) -> Floats:
    """A `Player` at these means. The rule always stops where its table says to."""
    problem, bandit, random = rule.problem, rule.problem.bandit, np.random.default_rng([*keys.tolist(), first])
    variance, ends, runs = bandit.true_variances[1], np.cumsum(bandit.shares), 2 * pairs
    levels = bandit.world.levels(ends - bandit.shares, ends)
    error, total, squares = random.normal(0, bandit.baseline_variance**0.5, runs), np.zeros(runs), np.zeros(runs)
    tried = np.zeros((len(means), runs))
    points, going = np.nonzero(tried + (random.random(runs) < rule.start))
    for index, look in enumerate(rule.looks):
        if cancelled[0]:
            break
        share, time = bandit.shares[index], ends[index]
        batch = levels[index] + (variance / share) ** 0.5 * random.standard_normal(runs)
        if index:
            squares += (time - share) * share / time * (batch - total / (time - share)) ** 2  # (12)
        if problem.from_items:
            squares += 2 * variance * random.standard_gamma((bandit.sizes[index] - 1) / 2, runs)
        total += share * batch
        estimates = squares / problem.freedom[index] if problem.freedom[index] else np.ones(runs)
        on = look.goes_on(means[points] + (total / time - error)[going], estimates[going])
        tried[points[~on], going[~on]] = time
        points, going = points[on], going[on]
    tried[points, going] = 1
    return sums_over_pairs(means[:, None] * ((means[:, None] > 0) - tried))
