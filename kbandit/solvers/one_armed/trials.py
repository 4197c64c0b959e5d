"""Simulated trials of a rule that learns the variance, with Gaussian outcomes that arrive at once.

The true mean only shifts the running mean and leaves the sum of squares alone, so one path serves every mean.
"""

import numpy as np
from numpy.typing import NDArray

from ...arrays import Counts, Floats
from ..simulation import sums_over_pairs
from .rule import StoppingRule


def trials(
    rule: StoppingRule, means: Floats, runs: int, random: np.random.Generator, cancelled: NDArray[np.uint8]
) -> tuple[Counts, Floats, Floats]:
    """[mean, run] the batches that the new arm gets and its mean at the end, and [run] the baseline's error.

    The rule always stops where its table says to.
    """
    problem, bandit = rule.problem, rule.problem.bandit
    variance, ends = bandit.true_variances[1], np.cumsum(bandit.shares)
    levels = bandit.world.levels(ends - bandit.shares, ends)
    error, total, squares = random.normal(0, bandit.baseline_variance**0.5, runs), np.zeros(runs), np.zeros(runs)
    batches, observed = np.zeros((len(means), runs), np.int64), np.zeros((len(means), runs))
    points, going = np.nonzero(batches + (random.random(runs) < rule.start))
    for index, (share, time) in enumerate(zip(bandit.shares, ends, strict=True)):
        if cancelled[0]:
            break
        batch = levels[index] + (variance / share) ** 0.5 * random.standard_normal(runs)
        if index:
            squares += (time - share) * share / time * (batch - total / (time - share)) ** 2  # (12)
        if problem.from_items:
            squares += 2 * variance * random.standard_gamma((bandit.sizes[index] - 1) / 2, runs)
        total += share * batch
        leads, on = means.take(points) + (total / time - error).take(going), np.zeros(len(going), bool)
        if index < len(rule.looks):
            on = rule.looks[index].goes_on(leads, (squares / (problem.freedom[index] or 1)).take(going))
        if len(stopped := np.flatnonzero(~on)):
            cells = points[stopped], going[stopped]
            batches[cells], observed[cells] = index + 1, leads[stopped] + error[cells[1]]
            points, going = points[on], going[on]
    return batches, observed, error


def play_trials(
    rule: StoppingRule, means: Floats, keys: NDArray[np.uint64], first: int, pairs: int, cancelled: NDArray[np.uint8]
) -> Floats:
    """A `Player` at these means."""
    batches = trials(rule, means, 2 * pairs, np.random.default_rng([*keys.tolist(), first]), cancelled)[0]
    tried = np.array([0, *rule.problem.times, 1])[batches]
    return sums_over_pairs(means[:, None] * ((means[:, None] > 0) - tried))
