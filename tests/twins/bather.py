"""Bather's rule in plain NumPy and the user's own units, with NumPy's generator."""

import numpy as np


def regret(study, means, runs, seed=0):
    """The mean loss and its standard error under the study's first strategy. Bigger outcomes are better."""
    random, rule, arms = np.random.default_rng(seed), study.strategies[0], study.arms
    means, binary = np.array(means), study.experiment.is_binary
    true = np.array([study.variance_range(arm)[1] for arm in arms])
    variances = np.tile(rule.assumed_variances or true, (runs, 1))
    totals, counts, every = np.zeros((runs, len(arms))), np.zeros((runs, len(arms))), np.arange(runs)
    known = arms[0].is_known
    error = (
        np.sqrt((true[0] or true.max()) / arms[0].known_from) * random.standard_normal(runs)
        if arms[0].known_from
        else 0
    )

    for batch, size in enumerate(rule.sizes(study)):
        opening = batch + known < len(arms)
        if opening:
            chosen = np.full(runs, batch + known)
        else:
            n = np.maximum(counts, 1)
            bonus = (4 + np.sqrt(n)) / (15 * n) if rule.original else np.array(rule.a) * np.sqrt(variances / n)
            score = totals / n + bonus * (2 + random.exponential(size=totals.shape))
            if known:
                score[:, 0] = means[0] + error
            chosen = score.argmax(axis=1)
        if binary:
            total = random.binomial(size, means[chosen])
        else:
            total = random.normal(size * means[chosen], np.sqrt(size * true[chosen]))
        if opening and rule.estimate_variances:
            arm = batch + known
            squares = total * (1 - total / size) if binary else true[arm] * random.chisquare(size - 1, runs)
            variances[:, arm] = np.maximum(squares / (size - 1), rule.variance_floor * variances[:, arm])
        totals[every, chosen] += total
        counts[every, chosen] += size
    loss = counts @ (means.max() - means)
    return loss.mean(), loss.std(ddof=1) / np.sqrt(runs)
