"""Priors on (mean, variance) as weighted points. Continuous families become points by Gauss-Legendre quadrature."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats

_TAIL = 1e-7
_NODES_PER_PANEL = 5


@dataclass(frozen=True)
class Prior:
    means: Floats
    variances: Floats
    weights: Floats

    @classmethod
    def of(cls, means: Floats, variances: Floats | float, weights: Floats) -> "Prior":
        """Drops weightless points and scales the weights to sum to 1."""
        kept = weights > weights.max() * 1e-250
        return cls(means[kept], np.broadcast_to(variances, means.shape)[kept], weights[kept] / weights[kept].sum())

    @property
    def is_symmetric(self) -> bool:
        """About a difference of 0, as far as its odd moments tell."""
        sizes, signed = np.abs(self.means), self.weights * np.sign(self.means)
        return all(abs(signed @ sizes**power) <= 1e-3 * (self.weights @ sizes**power) for power in (0, 1, 2))


PriorAt = Callable[[float], Prior]
"""A prior whose quadrature, if it has one, follows the solver's resolution."""


@cache
def _legendre(nodes: int) -> tuple[Floats, Floats]:
    return np.polynomial.legendre.leggauss(nodes)


def gauss_legendre(edges: Floats, nodes: int) -> tuple[Floats, Floats]:
    points, weights = _legendre(nodes)
    halves = np.diff(edges)[:, None] / 2
    return (edges[:-1, None] + halves * (points + 1)).ravel(), (halves * weights).ravel()


def uniform_variances(low: float, high: float, resolution: float) -> tuple[Floats, Floats]:
    return _variance_nodes(low, high, resolution, 6, np.log)


def inverse_gamma_variances(shape: float, scale: float, resolution: float) -> tuple[Floats, Floats]:
    from scipy.special import gammainccinv, gammaincinv

    low, high = scale / gammainccinv(shape, _TAIL), scale / gammaincinv(shape, _TAIL)
    return _variance_nodes(low, high, resolution, 12, lambda variance: -shape * np.log(variance) - scale / variance)


def _variance_nodes(
    low: float, high: float, resolution: float, fewest: int, log_density: Callable[[Floats], Floats]
) -> tuple[Floats, Floats]:
    """`log_density` is that of the log variance."""
    if low == high:
        return np.array([high]), np.ones(1)
    logs, weights = gauss_legendre(np.log([low, high]), round((fewest + 1.3 * math.log(high / low)) * resolution**0.5))
    density = log_density(np.exp(logs))
    weights = weights * np.exp(density - density.max())
    return np.exp(logs), weights / weights.sum()


def product(
    span: tuple[float, float],
    density: Callable[[Floats], Floats],
    variances: tuple[Floats, Floats],
    first_share: float,
    resolution: float,
) -> Prior:
    """A density of the mean on `span`, independent of the variance.

    Nodes are dense near 0, where regret has its kink and its peaks. Means so far out that the first batch always
    tells their sign are lumped into one point a side, as regret is linear there.
    """
    far = 16 * math.sqrt(variances[0].max() / first_share)
    parts: list[list[ArrayLike]] = []
    for variance, share in zip(*variances, strict=True):
        core = 2 * math.sqrt(variance)
        low, high = np.arcsinh(np.array(span) / core)
        stretched = np.linspace(low, high, math.ceil(resolution * (high - low) / 0.8) + 1)
        edges = np.concatenate([core * np.sinh(stretched[1:-1]), np.linspace(*span, math.ceil(4 * resolution) + 1)])
        means, weights = gauss_legendre(np.unique(np.append(edges, np.clip(0, *span))), _NODES_PER_PANEL)
        weights = weights * density(means)
        weights *= share / weights.sum()
        for beyond in (means < -far, means > far):
            if (mass := weights[beyond].sum()) > 0:
                parts.append([[weights[beyond] @ means[beyond] / mass], [variance], [mass]])
        near = np.abs(means) <= far
        parts.append([means[near], np.full(near.sum(), variance), weights[near]])
    return Prior.of(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def merge_neighbours(prior: Prior) -> Prior:
    """A search on a grid spreads one point of a prior over several. This puts them together again."""
    points: list[list[float]] = []
    for variance, mean, weight in sorted(zip(prior.variances, prior.means, prior.weights, strict=True)):
        if points and points[-1][1] == variance and abs(mean - points[-1][0]) < 0.1 * abs(mean):
            points[-1][2] += weight
            points[-1][0] += (mean - points[-1][0]) * weight / points[-1][2]
        else:
            points.append([mean, variance, weight])
    means, variances, weights = np.array(points).T
    return Prior.of(means, variances, weights * (weights > 2e-4))
