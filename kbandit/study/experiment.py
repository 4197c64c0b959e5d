"""The [experiment] table of a study."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from ..errors import InputError
from ..words import Noun, figure, percent
from . import limits
from .fields import BY_SHAPE, MANY, ONE, Flag, Number, Positive, Real, Section, Size, Text, Whole
from .priors import StatedPrior

BatchCount = Annotated[Whole, Field(ge=1, le=limits.BATCHES)]
Word = Annotated[str, Field(max_length=limits.NOUN_LENGTH)]
BatchSizes = Annotated[tuple[Size, ...], Field(min_length=1, max_length=limits.BATCHES)]


def split_evenly(items: int, parts: int) -> tuple[int, ...]:
    """Whole sizes that sum to `items`. The larger come last, so that opening batches match."""
    size, extra = divmod(items, parts)
    return (size,) * (parts - extra) + (size + 1,) * extra


class Experiment(Section):
    """`items` and `batches` may be left to a calendar, so read the sizes from the study."""

    items: Size | None = Field(
        None, title="Items", description="How many visitors, records or patients there are in all (N)"
    )
    batches: Annotated[Annotated[BatchCount, ONE] | Annotated[BatchSizes, MANY], BY_SHAPE] | None = Field(
        None,
        title="Looks",
        description="How many times you can look and change the split. Or list the batches' sizes, as in 500; 1,500",
    )
    item: Word = Field("item", title="Split by", description="What one is called, such as visitor or patient")
    item_plural: Word = Field("", title="Plural", description="Where adding an s is wrong, such as people")
    outcome: Literal["continuous", "binary"] = Field(
        "continuous", title="Outcome", description="An amount for each item, or a yes or no"
    )
    baseline: Number = Field(0.0, title="Baseline", description="Today's mean outcome or rate, for one item")
    better: Literal["higher", "lower"] = Field("higher", title="Better is", description="Which way is good")
    largest_difference: Positive | None = Field(
        None, title="Largest difference", description="The worst case covers true differences up to this, either way"
    )
    worthwhile: Annotated[Number, Field(ge=0)] = Field(
        0.0, title="Worthwhile lift", description="The least lift over the first arm that pays for a change"
    )
    smallest_batch: Size = Field(1, title="Smallest batch", description="No batch that kbandit sizes is smaller")
    batch_unit: Size = Field(
        1, title="Batch unit", description="Batches that kbandit sizes are multiples of this, such as a day's traffic"
    )
    rollout_items: Whole = Field(
        0,
        ge=0,
        le=limits.ITEMS,
        title="Winner kept for (items)",
        description="How many more items the winner serves after the experiment. Their loss counts too",
    )
    goal: Literal["worst", "average"] = Field(
        "worst", title="Keep low", description="The loss at its worst difference, or its average over the prior"
    )
    prior: StatedPrior | None = Field(
        None, title="Usual lifts", description="How a challenger's lift over the first arm is spread, as in past tests"
    )
    practice: Literal["fixed-test", "group-sequential", "growthbook", "thompson", "equal-split"] = Field(
        "fixed-test", title="You usually run", description="The strategy that the savings are counted against"
    )
    stable: Flag = Field(
        False,
        title="Conditions are stable",
        description="Otherwise only a plan that no common drift can mislead is recommended",
    )
    trend: Number = Field(
        0.0, title="Trend", description="How far all arms' means rise from the first item to the last"
    )
    cycle: Number = Field(0.0, ge=0, title="Weekly swing", description="How far all means swing either way each week")
    weeks: Real = Field(
        2.0, gt=0, le=10_000, title="Weeks", description="How long the experiment runs, for the weekly swing"
    )
    delay: Whole = Field(
        0,
        ge=0,
        le=limits.DELAY,
        title="Delay, in looks",
        description="How many evenly spaced looks late outcomes arrive",
    )
    unit: Text | None = Field(None, title="Unit", description="What a loss is counted in, such as dollars or sign-ups")
    value_per_unit: Positive | None = Field(
        None, title="Value of one unit", description="What one conversion or unit is worth. Losses are then in money"
    )
    currency: Text = Field("", title="Currency", description="Shown after amounts of money")

    @property
    def is_binary(self) -> bool:
        return self.outcome == "binary"

    @property
    def money(self) -> str:
        """The currency of an outcome that is itself money, and otherwise empty."""
        is_money = self.value_per_unit == 1 or not (self.value_per_unit or self.unit)
        return self.currency * (is_money and not self.is_binary)

    @property
    def noun(self) -> Noun:
        return Noun.of(self.item, self.item_plural)

    @property
    def sign(self) -> int:
        return 1 if self.better == "higher" else -1

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.goal == "average" and not self.prior:
            raise InputError('is needed when the goal is "average"', ("prior",))
        if self.is_binary:
            if not 0 < self.baseline < 1:
                rate = f"{figure(self.baseline)}, or {percent(self.baseline)}"
                raise InputError(f"a rate must lie between 0 and 1, or 0% and 100%, but this is {rate}", ("baseline",))
            if not 0 < self.baseline + self.sign * self.worthwhile < 1:
                raise InputError("would take the rate outside 0 to 1", ("worthwhile",))
            if min(self.trend, 0) - self.cycle < -self.baseline or max(self.trend, 0) + self.cycle > 1 - self.baseline:
                raise InputError("would take the rate outside 0 to 1", ("trend" if self.trend else "cycle",))
        return self
