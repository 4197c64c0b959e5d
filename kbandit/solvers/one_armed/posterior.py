"""The posterior over (mean, variance), paper A's (10)."""

import numpy as np

from ...arrays import Floats
from ..priors import Prior


def _log_likelihood(
    means: Floats,
    variances: Floats,
    lead: float,
    time: float,
    estimate: float,
    freedom: float,
    baseline_variance: float,
) -> Floats:
    logs = -freedom / 2 * (estimate / variances + np.log(variances)) + 0 * means
    if time:
        noise = variances / time + baseline_variance
        logs = logs - ((lead - means) ** 2 / noise + np.log(noise)) / 2
    return logs


def _normalised(logs: Floats) -> Floats:
    weights = np.exp(logs - logs.max())
    return weights / weights.sum()


def point_posterior(prior: Prior, *data: float) -> Floats:
    """`data` are the lead, the time, the variance estimate, its freedom, and the baseline's variance."""
    return _normalised(np.log(prior.weights) + _log_likelihood(prior.means, prior.variances, *data))


def grid_posterior(means: Floats, variances: Floats, prior: Prior | None, *data: float) -> Floats:
    """[mean, variance] under a flat prior, or under a continuous one given by its quadrature points."""
    logs = _log_likelihood(means[:, None], variances[None, :], *data)
    if prior:
        # Its two margins are independent, so their distribution functions give its density.
        top = prior.variances == prior.variances.max()
        logs = logs + _log_density(means, prior.means[top], prior.weights[top])[:, None]
        logs = logs + _log_density(variances, prior.variances, prior.weights)
    return _normalised(logs)


def _log_density(grid: Floats, points: Floats, weights: Floats) -> Floats:
    from scipy.interpolate import PchipInterpolator

    distinct, place = np.unique(points, return_inverse=True)
    if len(distinct) < 3 or len(grid) < 2:
        return np.zeros(len(grid))
    mass = np.bincount(place, weights)
    slope = PchipInterpolator(distinct, np.cumsum(mass) - mass / 2)(np.clip(grid, distinct[0], distinct[-1]), nu=1)
    inside = np.abs(grid - np.clip(grid, distinct[0], distinct[-1])) < 0.03 * np.ptp(distinct)
    return np.log(np.maximum(slope * inside, 1e-200))
