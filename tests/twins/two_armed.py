"""Paper B's recursion in plain NumPy, on its statistic u rescaled to a unit Brownian motion, by direct convolution."""

from collections import defaultdict

import numpy as np


def _information(times, variances):
    return 1 / (variances[0] / times[0] + variances[1] / times[1])


def _blur(values, variance, step):
    extent = min(int((7 * variance**0.5 + 15 * variance) / step) + 1, len(values) // 2)
    kernel = np.exp(-((step * np.arange(-extent, extent + 1)) ** 2) / (2 * variance))
    return np.convolve(values, kernel / kernel.sum(), "same")


def bather_regret(sizes, variances, a, differences, step=0.004, stated=None, extent=6.0):
    """One forward pass at equal means, reweighted by the likelihood ratio g. Any batch sizes."""
    items, u = sum(sizes), step * np.arange(-round(extent / step), round(extent / step) + 1)
    first = _information(np.array(sizes[:2]) / items, variances)
    nodes = {tuple(sizes[:2]): np.exp(-(u**2) / (2 * first)) * step / np.sqrt(2 * np.pi * first)}
    for size in sizes[2:]:
        following = defaultdict(float)
        for counts, mass in nodes.items():
            times = np.array(counts) / items
            information, widths = _information(times, variances), np.array(a) * np.sqrt((stated or variances) / times)
            x = u / information + 2 * (widths[1] - widths[0])
            tail = np.where(x < 0, widths[1] * np.exp(-abs(x) / widths[1]), widths[0] * np.exp(-abs(x) / widths[0]))
            second = np.where(x < 0, tail / widths.sum(), 1 - tail / widths.sum())
            for child, chance in (((counts[0] + size, counts[1]), 1 - second), ((counts[0], counts[1] + size), second)):
                gained = _information(np.array(child) / items, variances) - information
                following[child] = following[child] + _blur(mass * chance, gained, step)
        nodes = following
    d = np.array(differences)
    ratios, regret = np.exp(np.outer(d, u)), 0
    for counts, mass in nodes.items():
        chance = ratios @ mass * np.exp(-(d**2) * _information(np.array(counts) / items, variances) / 2)
        regret = regret + abs(d) * chance * np.where(d > 0, *counts) / items
    return regret


def bayes_risk(batches, variances, prior, step=0.004):
    """(3.15)-(3.17) backwards with the pointwise minimum over arms. `prior` has rows of (difference, weight)."""
    u, share, later = step * np.arange(-round(6 / step), round(6 / step) + 1), 1 / batches, defaultdict(float)
    for done in range(batches - 1, 1, -1):
        for second in range(1, done):
            counts = np.array([done - second, second])
            information, options = _information(counts * share, variances), []
            for arm, sign in enumerate((1, -1)):
                child = counts + np.eye(2, dtype=int)[arm]
                gained = _information(child * share, variances) - information
                g = sum(w * max(sign * d, 0) * np.exp(d * u - d * d * information / 2) for d, w in prior)
                options.append(share * g + _blur(later[tuple(child)] + 0 * u, gained, step))
            later[tuple(counts)] = np.minimum(*options)
    density = np.exp(-(u**2) / (2 * information))
    return share * sum(abs(d) * w for d, w in prior) + later[1, 1] @ density / density.sum()
