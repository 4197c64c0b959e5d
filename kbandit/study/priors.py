"""Priors as a study states them: weighted points, or a continuous family."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from ..errors import InputError
from . import limits
from .fields import BY_SHAPE, MANY, ONE, Number, Positive, Real, Section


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
