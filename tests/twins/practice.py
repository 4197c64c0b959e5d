"""The usual rules in plain NumPy and the user's own units, for equal batches in a world with drift and delay."""

import numpy as np


def regret(study, means, runs, seed=0):
    random, rule, experiment = np.random.default_rng(seed), study.strategies[0], study.experiment
    means, arms, batches = np.array(means), len(means), len(study.sizes)
    variances = np.array([study.variance_range(arm)[1] for arm in study.arms])
    counts, totals = np.zeros((2, batches, runs, arms))
    for batch, size in enumerate(study.sizes):
        arrived = slice(max(batch - experiment.delay, 0))
        seen, given = counts[arrived].sum(axis=0), counts.sum(axis=0)
        mean, error = totals[arrived].sum(axis=0) / np.maximum(seen, 1), np.sqrt(variances / np.maximum(seen, 1))
        if not seen.all():
            neediest = np.eye(arms)[np.where(seen == 0, given, np.inf).argmin(axis=1)]
            shares = np.full((runs, arms), 1 / arms) if rule.kind == "thompson" else neediest
        elif rule.kind == "thompson":  # each item's own posterior draw, as the rule was first meant
            draws = mean + error * random.standard_normal((200, runs, arms))
            shares = np.maximum(np.eye(arms)[draws.argmax(axis=2)].mean(axis=0) - rule.floor, 0)
            shares = rule.floor + shares / shares.sum(axis=1, keepdims=True) * (1 - arms * rule.floor)
        else:
            boldness = {"greedy": 0, "ucb": 2 * np.log(batch), "ocucb": 3 * np.log(2 * batches / (batch + 1))}
            score = mean + error * boldness[rule.kind] ** 0.5
            shares = np.isclose(score, score.max(axis=1, keepdims=True), rtol=0, atol=1e-12)
            shares = shares / shares.sum(axis=1, keepdims=True)
        counts[batch] = np.diff(np.rint(np.cumsum(shares, axis=1) * size), prepend=0)
        times = (batch + (np.arange(100) + 0.5) / 100) / batches
        level = means + np.mean(
            experiment.trend * times + experiment.cycle * np.sin(2 * np.pi * experiment.weeks * times)
        )
        if experiment.is_binary:
            totals[batch] = random.binomial(counts[batch].astype(int), level)
        else:
            totals[batch] = random.normal(counts[batch] * level, np.sqrt(counts[batch] * variances))
    loss = counts.sum(axis=0) @ (means.max() - means)
    return loss.mean(), loss.std(ddof=1) / np.sqrt(runs)
