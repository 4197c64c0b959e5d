"""The smaller tables of a study."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from ..errors import InputError
from . import limits
from .fields import BY_SHAPE, MANY, ONE, Date, Flag, Name, Number, Positive, Real, Section, Size, Text, Whole
from .metrics import Filters, Metric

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
    true_variance_ratio: Real = Field(
        1.0,
        ge=0.001,
        le=1000,
        title="True ÷ stated variance",
        description="What if the last arm's variance is really this many times the one that the plans were made for",
    )
    worst_case: Flag = Field(True, title="Find the worst case", description="Otherwise only the curves are computed")


Names = Annotated[Annotated[Name, ONE] | Annotated[tuple[Name, ...], MANY], BY_SHAPE]


class Export(Section):
    """Where the results come from. The keys are the options of `kbandit advise`."""

    file: Names | None = None
    """From the study file's folder."""
    date: Name | None = None
    """Without it or `batch`, the file is a log."""
    batch: Name | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    arm: Name | None = None
    outcome: Names | None = None
    count: Names | None = None
    mean: Names | None = None
    variance: Names | None = None
    sd: Names | None = None
    id: Name | None = None
    events: Name | None = None
    """A second file, with the outcomes; from the study file's folder."""
    event_date: Name | None = None
    per: Name | None = None
    before: Name | None = None
    cumulative: Name | None = None
    blank: Literal["zero", "skip"] | None = None
    independent: Flag | None = None
    where: Filters | None = None
    skip: Names | None = None
    alias: dict[Name, Name] | None = None
    """The study's name for an arm, by a name that the file has for it."""
    cap: Number | None = None
    """It may stand alone, from the past data that the plan was made with."""
    table: Annotated[Whole, Field(ge=1)] | Literal["all"] | None = None
    sheet: Name | None = None
    encoding: Name | None = None
    decimal: Literal[".", ","] | None = None
    by_exposure: Flag | None = None
    """As the calendar's, for a study without one."""
    guards: tuple[Metric, ...] | None = None
    """As they were when the first results were saved, or at the last amendment."""
    read_on: Date | None = None
    """When the log was last taken from it."""

    @property
    def is_mailing(self) -> bool:
        """Whether its file lists who was in each batch, as `kbandit assign` writes it."""
        return bool(self.batch and self.events)

    @property
    def has_late_outcomes(self) -> bool:
        """Whether its rows date an outcome by the day that it happened, unless the calendar says otherwise."""
        return bool(self.date and self.count and not (self.id or self.by_exposure))
