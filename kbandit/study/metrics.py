"""The [[metrics]] of a study, and how each comes down to one number for a unit.

A metric's moments have a column for the outcome y, then one for any denominator n, then two for any earlier value: x,
taken as 0 where it is missing, and m, which is 1 where it is not.
"""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from ..errors import InputError
from ..moments import Moments
from .fields import BY_SHAPE, MANY, ONE, Number, Positive, Section, Text

ROWS = "*"
"""In place of a column: 1 for every row, so that it adds up to a unit's number of events."""
Column = Annotated[str, Field(min_length=1, max_length=4096)]
Filters = dict[str, Annotated[Annotated[str, ONE] | Annotated[tuple[str, ...], MANY], BY_SHAPE]]


class Metric(Section):
    """Read from the same export as the metric that decides."""

    name: Text = Field(min_length=1, title="Name")
    outcome: Column | None = Field(
        None, title="Outcome", description="The column to add up. Empty is whether a unit has any event"
    )
    per: Column | None = Field(
        None, title="Per", description="The column whose sum divides the outcome's, such as orders"
    )
    before: Column | None = Field(None, title="Adjust by", description="A column with a value from before the test")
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
    def width(self) -> int:
        """The columns of its moments."""
        return 1 + bool(self.per) + 2 * bool(self.before)

    def reduced(self, moments: Moments, basis: Moments) -> Moments:
        """[…, arm] of one number for a unit. The coefficients are those of the [arm] `basis`.

        A ratio R behaves as the mean of R + (y − R·n)/n̄, at each arm's own R. Adjusting takes off θ(x − x̄), with θ and
        x̄ over all the arms together.
        """
        weights, constants, means = np.zeros(basis.sums.shape), np.zeros(basis.count.shape), basis.means
        weights[:, 0] = 1
        if self.per:
            whole = basis.sum().means  # for an arm whose denominator is still 0
            means = np.where(means[:, 1:2] == 0, whole, means)
            sizes = np.where(means[:, 1] == 0, np.inf, means[:, 1])
            constants = means[:, 0] / sizes
            weights[:, 0], weights[:, 1] = 1 / sizes, -constants / sizes
        if self.before:
            *_, filled, share = basis.sum().means
            centred = np.zeros_like(weights)
            centred[:, -2:] = 1, -filled / (share or 1)
            pair = basis.mapped(np.stack([weights, centred], -1), np.stack([constants, 0 * constants], -1)).sum()
            covariance, variance = pair.cross_products[1]
            is_varied = variance > 1e-12 * pair.count * (filled / (share or 1)) ** 2
            weights = weights - (covariance / variance if is_varied else 0) * centred
        return moments.mapped(weights[..., None], constants[..., None])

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
