"""The [guardrails] table of a study: limits that any recommended plan must keep."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from ..errors import InputError
from . import limits
from .calendar import Calendar
from .fields import Number, Real, Section, Whole

LEAST_HARM_CHANCE = 0.001


class Guardrails(Section):
    """The first arm is the control."""

    least_days: Whole = Field(
        0, ge=0, le=limits.DAYS, title="No change for (days)", description="The first split stays at least this long"
    )
    control_share: Real = Field(
        0.0,
        ge=0,
        le=0.5,
        title="First arm keeps",
        description="The share that the first arm keeps at least until the experiment ends",
    )
    harm: Annotated[Number, Field(ge=0)] | None = Field(
        None, title="Harmful if worse by", description="An arm that is worse than the first by this much or more"
    )
    harm_chance: Real = Field(
        0.05,
        ge=LEAST_HARM_CHANCE,
        le=0.5,
        title="…may win with chance",
        description="The largest chance that any such arm ends as the winner",
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.harm is None and self.harm_chance != Guardrails.model_fields["harm_chance"].default:
            raise InputError("is needed with harm_chance; 0 covers every arm that is no better", ("harm",))
        return self

    @property
    def given(self) -> list[str]:
        """The keys of the guardrails that are set."""
        keys = ("least_days", "control_share", "harm")
        return [key for key in keys if getattr(self, key) != Guardrails.model_fields[key].default]

    @property
    def favours_the_first(self) -> bool:
        """Whether a guardrail protects the first arm, and so shapes the rule itself and not only its dates."""
        return self.harm is not None or self.control_share > 0

    def check_dates(self, calendar: Calendar | None) -> None:
        """Refuse a `least_days` that no plan could keep."""
        key = ("guardrails", "least_days")
        if self.least_days and not calendar:
            raise InputError("needs a calendar; without one, set the smallest batch", key)
        if calendar and self.least_days > calendar.days:
            raise InputError(f"is longer than the experiment's {calendar.days} days; loosen it", key)
        if calendar and calendar.changes and (calendar.changes[0] - calendar.start).days < self.least_days:
            raise InputError(f"rules out the change on {calendar.changes[0].isoformat()}; loosen it, or move that", key)
