"""A stated prior as the solvers take it."""

import numpy as np

from ..arrays import Floats
from ..solvers import priors
from ..solvers.priors import Prior, PriorAt
from ..study.model import Study
from ..study.priors import PriorFamily, PriorPoint
from ..study.units import Units, standard_bandit

_NORMAL_HALF_WIDTH = 6


def standard_prior(prior: PriorFamily | tuple[PriorPoint, ...], study: Study, any_sizes: bool = False) -> PriorAt:
    """Far tails are lumped for the study's own batches, unless it is to serve `any_sizes`."""
    units, largest, bandit = Units.of(study), study.largest_variance, standard_bandit(study)
    if not isinstance(prior, PriorFamily):
        rows = [
            (units.standard_lead(point.difference), (point.variance or largest) / largest, point.weight)
            for point in prior
        ]
        points = Prior.of(*np.array(rows).T)
        return lambda _: points
    mean, sd = units.standard_lead(prior.mean), (prior.sd or 0) / units.difference
    low, high = bandit.possible_means
    span = (max(mean - _NORMAL_HALF_WIDTH * sd, low), min(mean + _NORMAL_HALF_WIDTH * sd, high)) if sd else bandit.span
    lowest = study.lowest_variance_share if bandit.has_known_arm else 1.0
    # Two arms' first comparison is noisier than one arm's first batch.
    first_share = float(bandit.shares[:2].min()) / (1 if bandit.has_known_arm else 2) / (1 + bandit.baseline_variance)

    def density(means: Floats) -> Floats:
        return np.exp(-(((means - mean) / sd) ** 2) / 2) if sd else np.ones(len(means))

    def at(resolution: float) -> Prior:
        resolution = min(resolution, 2.25)
        if prior.shape and prior.scale:
            variances = priors.inverse_gamma_variances(prior.shape, prior.scale / largest, resolution)
        else:
            variances = priors.uniform_variances(lowest, 1.0, resolution)
        return priors.product(span, density, variances, 1e-300 if any_sizes else first_share, resolution)

    return at


def spread_over_arms(prior: Prior, arms: int, count: int, random: np.random.Generator) -> Floats:
    """Rows of means in which each challenger's lift is its own draw from the prior: a Latin hypercube."""
    levels = (random.random((count, arms - 1)).argsort(axis=0) + random.random((count, arms - 1))) / count
    order = prior.means.argsort()
    places = np.minimum(np.cumsum(prior.weights[order]).searchsorted(levels), len(order) - 1)
    return np.column_stack([np.zeros(count), prior.means[order][places]])
