"""What a study records of its experiment: the [[log]] of results, and the [[decisions]] that were acted on."""

import datetime
import math
from collections.abc import Sequence
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from ..errors import InputError
from ..moments import Moments
from . import limits
from .fields import Date, Number, Real, Section, Text, Whole


def _as_text(value: object) -> object:
    return value.isoformat() if isinstance(value, datetime.date) else value


class LogEntry(Section):
    """One arm's part of a batch that has been given out."""

    batch: Annotated[Whole, Field(ge=0, le=limits.BATCH_NUMBER)] | None = None
    """A row of a daily export has only its date."""
    arm: Text
    items: Whole = Field(ge=0, le=limits.ITEMS)
    total: Number | None = None
    """None while the outcomes are awaited."""
    variance: Annotated[Number, Field(ge=0)] | None = None
    """Among these items, with the divisor n - 1."""
    date: Annotated[Text, BeforeValidator(_as_text)] | None = None
    """Rows of one batch and arm add up if their dates differ."""
    part: Annotated[Whole, Field(ge=1, le=limits.BATCHES)] | None = None
    """So do its parts, which a delay can cut it into. They are in the order in which they were given out."""

    @property
    def squares(self) -> float:
        """The sum of squares about the mean; NaN if it was not given."""
        return (math.nan if self.variance is None else self.variance) * (self.items - 1) if self.items > 1 else 0.0

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.batch is None and not self.date:
            raise InputError("is missing; a row needs its batch or its date", ("batch",))
        return self


def moments_of(rows: Sequence[LogEntry]) -> Moments:
    """[row] An awaited total counts as 0."""
    means = [(row.total or 0) / max(row.items, 1) for row in rows]
    return Moments.of([row.items for row in rows], means, [row.squares for row in rows])


class KeptDecision(Section):
    """A decision that was acted on, and that restated results would no longer give."""

    date: Date
    shares: tuple[Annotated[Real, Field(ge=0, le=1)], ...]
    dropped: tuple[Whole, ...] = ()
    """Arms, counted from 0."""
    until: Date | None = None
