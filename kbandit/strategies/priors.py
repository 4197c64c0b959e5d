"""Priors as a study states them: weighted points, or a continuous family."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from ..arrays import Floats
from ..errors import InputError
from ..solvers import priors
from ..solvers.priors import Prior, PriorAt
from ..study import limits
from ..study.fields import BY_SHAPE, MANY, ONE, Number, Positive, Real, Section
from ..study.model import Study
from ..study.units import Units, standard_bandit

_NORMAL_HALF_WIDTH = 6


class PriorPoint(Section):
    difference: Number = Field(title="Difference")
    variance: Positive | None = Field(None, title="Variance", description="Empty means the arm's own")
    weight: Number = Field(1.0, ge=0, title="Weight", description="Weights need not add up to 1")


class PriorFamily(Section):
    """The difference and the variance are independent. Unless inverse gamma, the variance is uniform on its range."""

    family: Literal["uniform", "normal", "normal-inverse-gamma"]
    mean: Number = Field(0.0, title="Likeliest difference")
    sd: Positive | None = Field(None, title="Give or take", description="The standard deviation of the difference")
    shape: Annotated[Real, Field(ge=2, le=1e12)] | None = Field(
        None, title="Variance shape", description="Inverse gamma α: about half the items that the variance rests on"
    )
    scale: Positive | None = Field(None, title="Variance scale", description="Inverse gamma β: about α × the variance")

    @model_validator(mode="after")
    def _check(self) -> Self:
        needed = {"uniform": (), "normal": ("sd",), "normal-inverse-gamma": ("sd", "shape", "scale")}[self.family]
        for key in ("mean", "sd", "shape", "scale"):
            if key in needed and getattr(self, key) is None:
                raise InputError(f"is needed for the {self.family} family", (key,))
            if key not in needed and getattr(self, key) and (key != "mean" or not needed):
                raise InputError(f"does not belong to the {self.family} family; remove it", (key,))
        return self


def _named(value: Any) -> Any:
    return {"family": value} if isinstance(value, str) else value


Points = Annotated[tuple[PriorPoint, ...], Field(min_length=1, max_length=limits.PRIOR_POINTS)]
StatedPrior = Annotated[Annotated[PriorFamily, ONE] | Annotated[Points, MANY], BY_SHAPE, BeforeValidator(_named)]


def check_prior(prior: PriorFamily | tuple[PriorPoint, ...], study: Study) -> None:
    own = study.variance_range(study.arms[-1])[1]
    if isinstance(prior, PriorFamily):
        study.check_difference(prior.mean, ("prior", "mean"))
        if prior.sd and not 1e-6 <= prior.sd / study.standard_difference <= limits.STANDARD_DIFFERENCE:
            raise InputError("is too far from the differences that this study can show", ("prior", "sd"))
        variances = [prior.scale / prior.shape] if prior.scale and prior.shape else []
    else:
        if not any(point.weight for point in prior):
            raise InputError("needs a point with a positive weight", ("prior",))
        for index, point in enumerate(prior):
            study.check_difference(point.difference, ("prior", index, "difference"))
        variances = [point.variance for point in prior if point.variance and point.variance != own]
    if variances and (not study.arms[0].is_known or study.experiment.is_binary):
        raise InputError("can vary the variance only for a known first arm and a continuous outcome", ("prior",))
    if any(not 1 / limits.UNKNOWN_VARIANCE_RATIO <= each / own <= limits.UNKNOWN_VARIANCE_RATIO for each in variances):
        raise InputError(f"has a variance over {limits.UNKNOWN_VARIANCE_RATIO:,.0f} times off the arm's", ("prior",))
    if variances and len(study.sizes) > limits.UNKNOWN_VARIANCE_BATCHES:
        raise InputError(f"can vary the variance only up to {limits.UNKNOWN_VARIANCE_BATCHES:,} batches", ("prior",))


def standard_prior(prior: PriorFamily | tuple[PriorPoint, ...], study: Study) -> PriorAt:
    unit, largest, bandit = Units.of(study).difference, study.largest_variance, standard_bandit(study)
    if not isinstance(prior, PriorFamily):
        rows = [(point.difference / unit, (point.variance or largest) / largest, point.weight) for point in prior]
        points = Prior.of(*np.array(rows).T)
        return lambda _: points
    mean, sd = prior.mean / unit, (prior.sd or 0) / unit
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
        return priors.product(span, density, variances, first_share, resolution)

    return at
