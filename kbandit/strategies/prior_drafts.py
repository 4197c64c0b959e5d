"""Priors for the user to adjust, as a study would state them."""

from typing import Any

import numpy as np

from ..solvers.priors import Prior
from ..study.model import Study
from ..study.units import Units, standard_bandit
from ..words import rounded


def starting_prior(family: str, study: Study) -> Any:
    """A prior of this family, or of "points", for the user to adjust."""
    unit, variance = rounded(study.standard_difference, 2), study.variance_range(study.arms[-1])[1]
    if family == "points":
        even, lowest = study.experiment.worthwhile, Units.of(study).lift(standard_bandit(study).span[0])
        worse = max(even - 2 * unit, 0.9 * lowest)
        return [{"difference": even + 2 * unit, "weight": 0.4}, {"difference": worse, "weight": 0.6}]
    shapes: dict[str, Any] = {"uniform": {}, "normal": {"sd": 2 * unit}}
    return {"family": family} | shapes.get(family, {"sd": 2 * unit, "shape": 10.0, "scale": 9 * variance})


def as_points(prior: Prior, study: Study, most: int = 12) -> list[dict[str, float]]:
    """A prior as a study would state it. One of many points is pooled by variance, high or low, and by difference."""
    groups = np.arange(len(prior.means))
    if len(groups) > most:
        order = np.argsort(prior.means)
        groups[order] = np.minimum((np.cumsum(prior.weights[order]) - prior.weights[order] / 2) * 4, 3)
        groups += 4 * (prior.variances > prior.weights @ prior.variances * (1 + 1e-9))
    groups = np.unique(groups, return_inverse=True)[1]
    weights = np.bincount(groups, prior.weights)
    columns = {
        "difference": Units.of(study).lift(np.bincount(groups, prior.weights * prior.means) / weights),
        "weight": weights,
    }
    if np.ptp(prior.variances):
        columns["variance"] = np.bincount(groups, prior.weights * prior.variances) / weights * study.largest_variance
    return [
        {key: rounded(value, 3) for key, value in zip(columns, row, strict=True)}
        for row in zip(*columns.values(), strict=True)
    ]
