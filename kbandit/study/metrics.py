"""The [[metrics]] of a study: those that are shown or guarded, beside the one that decides."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from ..errors import InputError
from ..metric_form import MetricForm
from .fields import BY_SHAPE, MANY, ONE, Name, Number, Positive, Section, Text

Filters = dict[str, Annotated[Annotated[str, ONE] | Annotated[tuple[str, ...], MANY], BY_SHAPE]]


class Metric(Section):
    """Read from the same export as the metric that decides."""

    name: Text = Field(min_length=1, title="Name")
    outcome: Name | None = Field(
        None, title="Outcome", description="The column to add up. Empty is whether a unit has any event"
    )
    per: Name | None = Field(
        None, title="Per", description="The column whose sum divides the outcome's, such as orders"
    )
    before: Name | None = Field(None, title="Adjust by", description="A column with a value from before the test")
    cap: Number | None = Field(None, title="Cap", description="A unit's outcome above this counts as this")
    where: Filters | None = Field(None, title="Only rows where", description="Other rows add nothing")
    better: Literal["higher", "lower"] = Field("higher", title="Better", description="Which values are good")
    tolerance: Annotated[Number, Field(ge=0)] | None = Field(
        None, title="Tolerance", description="Makes it a guard: a challenger may be worse by at most this"
    )
    variance: Positive | None = Field(
        None, title="Variance", description="Of one unit, from past data. It tells whether the test can settle a guard"
    )

    @property
    def is_guard(self) -> bool:
        return self.tolerance is not None

    @property
    def sign(self) -> int:
        return 1 if self.better == "higher" else -1

    @property
    def form(self) -> MetricForm:
        return MetricForm(self.per, self.before, self.name)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.per and self.per == self.outcome:
            raise InputError("is the outcome's own column, so the ratio would always be 1", ("per",))
        return self


def guards_of(metrics: tuple[Metric, ...]) -> tuple[Metric, ...]:
    """Those that can hold a decision, without what only informs the plan."""
    return tuple(
        Metric(**each.model_dump(exclude={"variance"}, exclude_defaults=True)) for each in metrics if each.is_guard
    )
