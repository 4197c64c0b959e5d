"""The study that the window, the command line and Python share. All validation happens here and in `check`."""

import math
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, SerializeAsAny, model_validator

from ..errors import InputError, Key
from ..words import figure, listed
from . import limits
from .fields import BY_SHAPE, MANY, ONE, Flag, Number, Positive, Section, Size, Text, Whole

FORMAT = 1

BatchCount = Annotated[Whole, Field(ge=1, le=limits.BATCHES)]
BatchSizes = Annotated[tuple[Size, ...], Field(min_length=1, max_length=limits.BATCHES)]
VarianceRange = Annotated[tuple[Positive, ...], Field(min_length=2, max_length=2)]


def split_evenly(items: int, parts: int) -> tuple[int, ...]:
    """Whole sizes that sum to `items`. The larger come last, so that opening batches match."""
    size, extra = divmod(items, parts)
    return (size,) * (parts - extra) + (size + 1,) * extra


class Experiment(Section):
    items: Size = Field(title="Items", description="How many visitors, records or patients there are in all (N)")
    batches: Annotated[Annotated[BatchCount, ONE] | Annotated[BatchSizes, MANY], BY_SHAPE] = Field(
        title="Batches", description="How many times you can choose the allocation (K), or each batch's size"
    )
    outcome: Literal["continuous", "binary"] = Field(
        "continuous", title="Outcome", description="An amount for each item, or a yes or no"
    )
    baseline: Number = Field(0.0, title="Baseline", description="Today's mean outcome or rate, for one item")
    better: Literal["higher", "lower"] = Field("higher", title="Better is", description="Which way is good")
    largest_difference: Positive | None = Field(
        None, title="Largest difference", description="The worst case covers true differences up to this, either way"
    )
    unit: Text | None = Field(None, title="Unit", description="What a loss is counted in, such as dollars or sign-ups")

    @property
    def sizes(self) -> tuple[int, ...]:
        return self.batches if isinstance(self.batches, tuple) else split_evenly(self.items, self.batches)

    @property
    def is_binary(self) -> bool:
        return self.outcome == "binary"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if isinstance(self.batches, tuple):
            if sum(self.batches) != self.items:
                raise InputError(
                    f"the sizes add up to {sum(self.batches):,}, not to {self.items:,} items", ("batches",)
                )
        elif self.batches > self.items:
            raise InputError(
                f"{self.batches:,} batches are more than the {self.items:,} items; use fewer", ("batches",)
            )
        if self.is_binary and not 0 < self.baseline < 1:
            raise InputError(
                f"a rate must lie between 0 and 1 (3% is 0.03), but this is {figure(self.baseline)}", ("baseline",)
            )
        return self


class Arm(Section):
    name: Text = Field(min_length=1, title="Name")
    variance: Annotated[Annotated[Positive, ONE] | Annotated[VarianceRange, MANY], BY_SHAPE] | None = Field(
        None, title="Variance", description="Of one item's outcome (D): one number, or the lowest and highest it may be"
    )
    known: Flag = Field(
        False, title="First arm is known", description="This arm's mean is the baseline, so it need not be tried"
    )
    known_from: Size | None = Field(
        None, title="…from past items", description="How many past items the baseline rests on; empty means it is exact"
    )

    @property
    def is_known(self) -> bool:
        return self.known or self.known_from is not None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if isinstance(self.variance, tuple) and self.variance[0] > self.variance[1]:
            raise InputError("give the lower end of the range first", ("variance",))
        return self


class StrategySettings(Section):
    """The keys that all strategies have. Subclassing with a `kind` makes that kind known to study files."""

    kinds: ClassVar[dict[str, type["StrategySettings"]]] = {}

    kind: str
    name: Text | None = Field(None, title="Name", description="How this strategy is labelled")

    @classmethod
    def __pydantic_init_subclass__(cls, **_: Any) -> None:
        if isinstance(kind := cls.model_fields["kind"].default, str):
            cls.kinds[kind] = cls

    def check(self, study: "Study") -> None:
        """Raise an InputError if these settings do not fit the study. Its key is relative to this strategy."""


def _as_its_kind(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    kind, kinds = value.get("kind"), StrategySettings.kinds
    if not isinstance(kind, str) or kind not in kinds:
        problem = "is missing" if kind is None else f"{kind!r} is not a kind of strategy"
        raise InputError(f"{problem}; the kinds are {listed(list(kinds), len(kinds))}", ("kind",))
    return kinds[kind].model_validate(value)


class Analysis(Section):
    method: Literal["auto", "simulate"] = Field("auto", title="Method", description="How regret is computed")
    runs: Annotated[Whole, Field(ge=100, le=limits.RUNS)] | None = Field(
        None, title="Simulated runs", description="Four times the runs halve a simulation's error"
    )
    seed: Whole = Field(1, ge=0, lt=2**63, title="Seed", description="The same seed gives the same figures")
    differences: Annotated[tuple[Number, ...], Field(min_length=1, max_length=limits.CURVE_POINTS)] | None = Field(
        None, title="Differences", description="Where to evaluate the curves"
    )
    worst_case: Flag = Field(True, title="Find the worst case", description="Otherwise only the curves are computed")


class Study(Section):
    format: Literal[1] = 1
    title: Text = Field("", title="Title")
    experiment: Experiment
    arms: tuple[Arm, ...] = Field(min_length=2, max_length=limits.ARMS)
    strategies: tuple[Annotated[SerializeAsAny[StrategySettings], BeforeValidator(_as_its_kind)], ...] = Field(
        min_length=1, max_length=limits.STRATEGIES
    )
    analysis: Analysis = Analysis.model_construct()

    def variance_range(self, arm: Arm) -> tuple[float, float]:
        """The lowest and highest variance of one item. Only a known arm may have none, and then this is (0, 0)."""
        baseline = self.experiment.baseline
        variance = arm.variance or (baseline * (1 - baseline) if self.experiment.is_binary else 0.0)
        return (variance[0], variance[1]) if isinstance(variance, tuple) else (variance, variance)

    @property
    def unknown_arms(self) -> tuple[Arm, ...]:
        return tuple(arm for arm in self.arms if not arm.is_known)

    @property
    def largest_variance(self) -> float:
        return max(self.variance_range(arm)[1] for arm in self.unknown_arms)

    @property
    def standard_difference(self) -> float:
        """√(D/N): the unit of the papers' d."""
        return math.sqrt(self.largest_variance / self.experiment.items)

    @property
    def largest_difference(self) -> float:
        hoped_for = min(0.2 * abs(self.experiment.baseline), 0.2 * math.sqrt(self.largest_variance))
        return self.experiment.largest_difference or max(10 * self.standard_difference, hoped_for)

    def check_difference(self, difference: float, key: Key) -> None:
        """Refuse a true difference that no arm could have."""
        experiment = self.experiment
        rate = experiment.baseline + (difference if experiment.better == "higher" else -difference)
        if experiment.is_binary and not -1e-12 <= rate <= 1 + 1e-12:
            raise InputError(f"{figure(difference)} would make a rate of {figure(rate)}, outside 0 to 1", key)
        if abs(difference) > (most := limits.STANDARD_DIFFERENCE * self.standard_difference):
            raise InputError(f"must be within ±{figure(most)} for these items and variances", key)

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._check_arms()
        low, high = (self.standard_difference * limits.STANDARD_DIFFERENCE**power for power in (-1, 1))
        if not low <= self.largest_difference <= high:
            raise InputError(
                f"must be between {figure(low)} and {figure(high)} for these items and variances",
                ("experiment", "largest_difference"),
            )
        for difference in self.analysis.differences or ():
            self.check_difference(difference, ("analysis", "differences"))
        for index, strategy in enumerate(self.strategies):
            try:
                strategy.check(self)
            except InputError as error:
                inside = not error.key or error.key[0] not in Study.model_fields
                raise InputError(error.reason, ("strategies", index, *error.key) if inside else error.key) from None
        return self

    def _check_arms(self) -> None:
        for index, arm in enumerate(self.arms):
            if any(arm.name == other.name for other in self.arms[:index]):
                raise InputError(f"two arms are called {arm.name!r}; rename one", ("arms", index, "name"))
            if arm.is_known and index:
                raise InputError("only the first arm can be known; put this one first", ("arms", index, "known"))
            if not arm.is_known and not self.variance_range(arm)[1]:
                raise InputError("is needed when the outcome is continuous", ("arms", index, "variance"))
        smallest = max(self.largest_variance / limits.VARIANCE_RATIO, 1 / limits.MAGNITUDE)
        for index, arm in enumerate(self.arms):
            if 0 < self.variance_range(arm)[0] < smallest:
                raise InputError(f"must be at least {figure(smallest)}", ("arms", index, "variance"))
