"""The study that the window, the command line and Python share. All validation happens here and in `check`."""

import math
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, SerializeAsAny, Strict, model_validator

from ..errors import InputError, Key
from ..words import figure, listed
from . import limits
from .experiment import Experiment
from .fields import BY_SHAPE, MANY, ONE, Flag, Number, Positive, Section, Size, Text, Whole

FORMAT = 1
BOOKKEEPING = ("title", "notes", "log", "scenarios")
"""The keys that no figure depends on."""

VarianceRange = Annotated[tuple[Positive, ...], Field(min_length=2, max_length=2)]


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
    published: Positive | None = None
    """A worst regret from the literature, in √(DN), to show beside ours."""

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
    method: Literal["auto", "exact", "simulate", "limit"] = Field(
        "auto",
        title="Method",
        description="Automatic is exact wherever that is right and quick, and simulates elsewhere",
    )
    runs: Annotated[Whole, Field(ge=100, le=limits.RUNS)] | None = Field(
        None, title="Simulated runs", description="Four times the runs halve a simulation's error"
    )
    seed: Whole = Field(1, ge=0, lt=2**63, title="Seed", description="The same seed gives the same figures")
    differences: Annotated[tuple[Number, ...], Field(min_length=1, max_length=limits.CURVE_POINTS)] | None = Field(
        None, title="Differences", description="Where to evaluate the curves"
    )
    means: Annotated[tuple[tuple[Number, ...], ...], Field(min_length=1, max_length=limits.CURVE_POINTS)] | None = None
    """The true mean of every arm at each point of the curves, in place of the usual line."""
    true_variance_ratio: Annotated[float, Strict()] = Field(
        1.0,
        ge=0.001,
        le=1000,
        title="True ÷ stated variance",
        description="What if the last arm's variance is really this many times the one that the plans were made for",
    )
    worst_case: Flag = Field(True, title="Find the worst case", description="Otherwise only the curves are computed")


class LogEntry(Section):
    """One arm's part of a batch that has been given out."""

    batch: Whole = Field(ge=0, le=10**9)
    arm: Text
    items: Whole = Field(ge=0, le=limits.ITEMS)
    total: Number | None = None
    """None while the outcomes are awaited."""
    variance: Annotated[Number, Field(ge=0)] | None = None
    """Among these items, with the divisor n - 1."""


class Scenario(Section):
    name: Text = Field(min_length=1)
    hidden: Flag = False
    study: "Study"


class Study(Section):
    format: Literal[1] = 1
    title: Text = Field("", title="Title")
    notes: str = Field("", max_length=2000, title="Notes", description="Shown under the answer and in the report")
    experiment: Experiment
    arms: tuple[Arm, ...] = Field(min_length=2, max_length=limits.ARMS)
    strategies: tuple[Annotated[SerializeAsAny[StrategySettings], BeforeValidator(_as_its_kind)], ...] = Field(
        (), max_length=limits.STRATEGIES
    )
    """If there are none, all that apply are compared."""
    analysis: Analysis = Analysis.model_construct()
    log: tuple[LogEntry, ...] = Field((), max_length=limits.LOG_ROWS)
    scenarios: tuple[Scenario, ...] = Field((), max_length=limits.SCENARIOS)

    @property
    def inputs(self) -> str:
        """Equal for studies whose figures are equal."""
        return self.model_dump_json(exclude=set(BOOKKEEPING))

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
        rate = experiment.baseline + experiment.sign * difference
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
        self._check_means()
        for key in ("trend", "cycle"):
            if abs(getattr(self.experiment, key)) > (most := limits.STANDARD_DRIFT * self.standard_difference):
                raise InputError(f"must be within ±{figure(most)} for these items and variances", ("experiment", key))
        if self.analysis.method in ("exact", "limit") and not self.experiment.is_still:
            raise InputError("a trend, cycle or delay needs simulation; use auto", ("analysis", "method"))
        if self.analysis.true_variance_ratio != 1 and (
            self.experiment.is_binary or self.analysis.method in ("exact", "limit")
        ):
            reason = (
                "a rate fixes its own variance, so vary the baseline instead"
                if self.experiment.is_binary
                else "needs simulation; use auto"
            )
            raise InputError(reason, ("analysis", "true_variance_ratio"))
        for index, strategy in enumerate(self.strategies):
            try:
                strategy.check(self)
            except InputError as error:
                inside = not error.key or error.key[0] not in Study.model_fields
                raise InputError(error.reason, ("strategies", index, *error.key) if inside else error.key) from None
        return self

    def _check_means(self) -> None:
        key, rows, experiment = ("analysis", "means"), self.analysis.means or (), self.experiment
        if rows and len(self.analysis.differences or rows) != len(rows):
            raise InputError("needs a row for each of the differences, which place the rows on the curve", key)
        for row in rows:
            if len(row) != len(self.arms):
                raise InputError(f"has a row of {len(row)} means for {len(self.arms)} arms; give one for each", key)
            if self.arms[0].is_known and row[0] != experiment.baseline:
                raise InputError("the known arm's mean must be the baseline", key)
            for mean in row:
                self.check_difference(
                    experiment.sign * (mean - (experiment.baseline if experiment.is_binary else row[0])), key
                )

    def _check_arms(self) -> None:
        for index, arm in enumerate(self.arms):
            if any(arm.name == other.name for other in self.arms[:index]):
                raise InputError(f"two arms are called {arm.name!r}; rename one", ("arms", index, "name"))
            if arm.is_known and index:
                raise InputError("only the first arm can be known; put this one first", ("arms", index, "known"))
            if not arm.is_known and not self.variance_range(arm)[1]:
                raise InputError("is needed when the outcome is continuous", ("arms", index, "variance"))
            if self.experiment.is_binary and isinstance(arm.variance, tuple):
                raise InputError(
                    "follows from the rate when the outcome is binary; remove it", ("arms", index, "variance")
                )
        first, lowest = self.arms[0], min(self.variance_range(arm)[0] for arm in self.unknown_arms)
        ratio = (self.variance_range(first)[1] or self.largest_variance) / lowest
        if first.known_from and first.known_from < (least := self.experiment.items * ratio / limits.BASELINE_ERROR):
            reason = (
                f"is too few to call the arm known in this experiment; it takes {math.ceil(least):,}, so run both arms"
            )
            raise InputError(reason, ("arms", 0, "known_from"))
        smallest = max(self.largest_variance / limits.VARIANCE_RATIO, 1 / limits.MAGNITUDE)
        for index, arm in enumerate(self.arms):
            if 0 < self.variance_range(arm)[0] < smallest:
                raise InputError(f"must be at least {figure(smallest)}", ("arms", index, "variance"))
