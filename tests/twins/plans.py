"""The best two-armed plan by plain recursion over posteriors, and a boundary rule played item count by item count."""

from functools import cache

import numpy as np
from scipy import stats


def bayes_risk(differences, weights, variances, times, informations, looks, is_steady):
    """Over plans whose batches end at one of `times` with one of `informations`. No bridge, and a fine grid."""
    (first, second), z = variances, np.linspace(-9, 9, 721)

    def splits(rate):
        roots = np.roots([1, rate * (first - second) - 1, rate * second * (1 - 1e-12)])
        return [root.real for root in roots if not root.imag and 0 <= root.real <= 1]

    @cache
    def value(time, information, on_second, left):
        logs = np.outer(z * information**0.5, differences) - differences**2 * information / 2
        posterior = weights * np.exp(logs - logs.max(axis=1, keepdims=True))
        posterior /= posterior.sum(axis=1, keepdims=True)
        of_first, of_second = posterior @ np.maximum(differences, 0), posterior @ np.maximum(-differences, 0)
        best = (1 - time) * np.minimum(of_first, of_second)
        for later, more in [(t, i) for t in times for i in informations if left and t > time and i > information]:
            size, gain = later - time, more - information
            shares = splits(gain / size)
            if is_steady:
                shares = [
                    p for p in ((each * later - on_second) / size for each in splits(more / later)) if 0 <= p <= 1
                ]
            for share in shares:
                ahead = value(later, more, round(on_second + size * share, 9) * is_steady, left - 1)
                steps = stats.norm.ppf((np.arange(200) + 0.5) / 200)
                steps /= steps.std()
                scores = z[:, None, None] * information**0.5 + differences[:, None] * gain + steps * gain**0.5
                expected = (np.interp(scores / more**0.5, z, ahead).mean(axis=2) * posterior).sum(axis=1)
                best = np.minimum(best, size * ((1 - share) * of_first + share * of_second) + expected)
        return best

    return value(0.0, 0.0, 0.0, looks)[len(z) // 2]


def guarded_experiments(study, result, means, runs):
    """Each run's loss and winner under a rule that drops arms, read from its JSON alone. Equal variances of 1."""
    random, means, rule = np.random.default_rng(0), np.array(means), result.to_json()
    share, arms = study.guardrails.control_share, len(means)
    uppers = np.array(rule["boundary"])
    lowers = np.array(rule.get("lower_boundary", -uppers))
    weights = np.append(max(share * (arms - 1) / (1 - share), 1), np.ones(arms - 1))
    active, (counts, totals), loss, handed = np.ones((runs, arms), bool), np.zeros((2, runs, arms)), 0, 0
    for batch, size in enumerate(rule["batch_sizes"]):
        if batch:
            scores, doubts = np.where(active, totals / counts, -np.inf), 1 / counts
            rival = 1 + scores[:, 1:].argmax(axis=1)
            head_start = (uppers + lowers)[batch - 1] / 2
            scores[:, 0] += head_start * np.sqrt(doubts[:, 0] + doubts[np.arange(runs), rival])
            leader = np.arange(runs), scores.argmax(axis=1)
            errors = np.sqrt(doubts + doubts[leader][:, None])
            active &= scores[leader][:, None] - scores <= (uppers - lowers)[batch - 1] / 2 * errors
        held = share * min(size, study.items - handed) * ~active[:, 0]
        given = (size - held)[:, None] * (active * weights) / (active @ weights)[:, None]
        given[:, 0] += held
        counts, totals = counts + given, totals + random.normal(given * means, np.sqrt(given))
        loss, handed = loss + given @ (means.max() - means), handed + size
    return loss, active.argmax(axis=1)
