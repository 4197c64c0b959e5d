"""Paper A in plain NumPy. Priors are rows of (mean, variance, weight) in standard units."""

import numpy as np
from scipy import ndimage, stats
from scipy.special import gamma


def literal_risk(prior, batches, points, reduced=True):
    """Equations (23), (24) and (37)-(38), or (30)-(31), as printed, by nested quadrature in the paper's own units."""
    prior = [(mean / batches**0.5, variance, weight) for mean, variance, weight in prior]
    incomes, step = np.linspace(-6.5, 6.5, points, retstep=True)

    def g(sign, x, s, n):
        total = 0
        for mean, variance, weight in prior:
            f = np.exp(-((x - n * mean) ** 2) / (2 * n * variance)) / np.sqrt(2 * np.pi * n * variance) if n else 1
            psi = 1
            if n > 1:
                half = (n - 1) / 2
                psi = (s / variance) ** (half - 1) * np.exp(-s / variance / 2) / (2**half * gamma(half) * variance)
            total = total + weight * max(sign * mean, 0) * f * psi
        return total

    def risk(known, x, s, n):
        if known + n == batches:
            return 0
        first = (batches - n) * g(1, x, s, n) if reduced else g(1, x, s, n) + risk(known + 1, x, s, n)
        second = g(-1, x, s, n)
        if known + n + 1 < batches:
            y, x, s = incomes + step * n / 3.1, np.expand_dims(x, -1), np.expand_dims(s, -1)  # never exactly S = 0
            delta = (x - n * y) ** 2 / (n * (n + 1)) if n else 0 * y
            h = np.sqrt(2 * delta) if n else 1
            if n > 1:
                h = np.sqrt((n + 1) / (np.pi * n)) * gamma(n / 2) / gamma((n - 1) / 2)
                h = h * s ** ((n - 1) / 2 - 1) / (s + delta) ** (n / 2 - 1)
            second = second + step * (risk(known, x + y, s + delta, n + 1) * h).sum(axis=-1)
        return np.minimum(first, second)

    return float(risk(0, 0.0, 0.0, 0)) / batches**0.5


def grid_risk(prior, batches, fineness):
    """The advantage of going on, on a grid of (X/√n, √(S/(n-1))) with cubic splines, vectorised over the grid."""
    means, variances, weights = np.array(prior).T
    means = means / batches**0.5
    scores, spreads = np.linspace(-7, 7, round(56 * fineness) + 1), np.linspace(0, 3, round(12 * fineness) + 1)
    z = np.linspace(-4.5, 4.5, round(12 * fineness))
    z_weights = stats.norm.pdf(z) / stats.norm.pdf(z).sum()
    later = None
    for n in range(batches - 1, -1, -1):
        x = scores[:, None] * n**0.5 if n else np.zeros((1, 1))
        s = spreads**2 * max(n - 1, 0)
        logs = [
            np.log(w) - ((x - n * m) ** 2 / max(n, 1) + s) / (2 * d) - n / 2 * np.log(d)
            for m, d, w in zip(means, variances, weights, strict=True)
        ]
        posterior = np.exp(logs - np.max(logs, axis=0))
        advantage = 0
        for chance, mean, variance in zip(posterior / posterior.sum(axis=0), means, variances, strict=True):
            onward = 0
            if later is not None:
                y = mean + variance**0.5 * z[:, None, None]
                spread = np.sqrt((s + (x - n * y) ** 2 / (n * (n + 1))) / n) if n else 0 * s
                places = np.broadcast_arrays(((x + y) / (n + 1) ** 0.5 + 7) / (scores[1] + 7), spread / spreads[1])
                values = ndimage.map_coordinates(later, places, prefilter=False, mode="nearest")
                onward = np.tensordot(z_weights, np.maximum(values, 0), 1)
            advantage = advantage + chance * (mean + onward)
        later = ndimage.spline_filter(advantage, mode="nearest")
    return (batches * weights @ np.maximum(means, 0) - max(advantage[0, 0], 0)) / batches**0.5
