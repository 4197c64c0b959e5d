"""One arm's priced problem by plain recursion, and three arms' Bayes risk by induction on two log-odds."""

from functools import cache
from itertools import product

import numpy as np
from scipy import stats


def least_cost(times, prices, actions, looks):
    """Under the good arm's own law, with no ladder and no symmetric form, on a fine grid of log L."""
    x, steps = np.linspace(-14, 14, 561), stats.norm.ppf((np.arange(300) + 0.5) / 300)
    steps /= steps.std()

    @cache
    def value(now, left):
        best = np.minimum(1 - times[now], prices[now] * np.exp(-x))
        for later, (*fractions, rate) in product(range(now + 1, len(times)), actions) if left else ():
            size, price = times[later] - times[now], (prices[now] - prices[later]) * np.exp(-x)
            moved = x[:, None] + size * rate / 2 + np.sqrt(size * rate) * steps
            ahead = np.interp(moved, x, value(later, left - 1)).mean(axis=1)
            best = np.min([best, *(size * (1 - p) + price * p + ahead for p in fractions)], axis=0)
        return best

    return value(0, looks)[len(x) // 2]


def three_arms_risk(gap, times, looks):
    """Under any drift, if one of three arms is better by `gap`. The state is the first two arms' log-odds on the third.

    No prices enter: all three shares are chosen together, in sixths.
    """
    axis = np.linspace(-9, 9, 49)
    odds = np.array([*np.meshgrid(axis, axis, indexing="ij"), np.zeros((49, 49))])
    chances, padded = np.exp(odds) / np.exp(odds).sum(axis=0), 128
    waves = np.array(np.meshgrid(*[2 * np.pi * np.fft.fftfreq(padded, axis[1] - axis[0])] * 2, indexing="ij"))[..., :65]
    splits = [np.array([a, b, 6 - a - b]) / 6 for a in range(6) for b in range(6) if 0 < a + b <= 6]
    contrast = np.array([[1, 0, -1], [0, 1, -1]])

    def moves(split, size):
        """For each good arm, the characteristic function of the step in the log-odds."""
        information = gap**2 * size * (np.diag(split) - np.outer(split, split))
        spread, means = (
            contrast @ information @ contrast.T,
            contrast @ (information.T - np.diag(information)[:, None] / 2),
        )
        blur = np.exp(-0.5 * np.einsum("iab,ij,jab->ab", waves, spread, waves))
        return blur * np.exp(1j * np.tensordot(means.T, waves, 1))

    @cache
    def value(now, left):
        best = (1 - times[now]) * (1 - chances.max(axis=0))
        for later, split in product(range(now + 1, len(times)), splits) if left else ():
            size = times[later] - times[now]
            ahead = np.fft.irfft2(spectrum(later, left - 1) * moves(split, size))[:, 39:88, 39:88]
            best = np.minimum(best, size * (1 - np.tensordot(split, chances, 1)) + (chances * ahead).sum(axis=0))
        return best

    @cache
    def spectrum(now, left):
        return np.fft.rfft2(np.pad(value(now, left), (39, 40), "edge"))

    return gap * value(0, looks)[24, 24]
