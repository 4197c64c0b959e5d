"""The posterior over (mean, variance), paper A's (10)."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from ..priors import Prior
from .mesh import OneArmed


@dataclass(frozen=True)
class Evidence:
    """The new arm's lead after some time, and the estimate of its variance."""

    lead: float
    time: float
    estimate: float
    freedom: float
    problem: OneArmed

    def log_likelihood(self, means: Floats, variances: Floats) -> Floats:
        logs = -self.freedom / 2 * (self.estimate / variances + np.log(variances)) + np.zeros_like(means)
        if not self.time:
            return logs
        noise = variances / self.time + self.problem.bandit.baseline_variance
        return logs - ((self.lead - means) ** 2 / noise + np.log(noise)) / 2


def _normalised(logs: Floats) -> Floats:
    weights = np.exp(logs - logs.max())
    return weights / weights.sum()


def point_posterior(prior: Prior, evidence: Evidence) -> Floats:
    return _normalised(np.log(prior.weights) + evidence.log_likelihood(prior.means, prior.variances))


def grid_posterior(means: Floats, variances: Floats, prior: Prior | None, evidence: Evidence) -> Floats:
    """[mean, variance] under a flat prior, or under a continuous one given by its quadrature points."""
    logs = evidence.log_likelihood(means[:, None], variances[None, :])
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
