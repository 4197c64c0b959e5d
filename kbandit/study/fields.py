"""The types that a study's keys are made of."""

import datetime
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Discriminator, Field, Strict, Tag

from ..errors import InputError
from . import limits


class Section(BaseModel):
    """A table of the study file. A field's `title` and `description` are its label and tooltip in the window."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def _whole(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _date(value: Any) -> Any:
    try:
        date = datetime.date.fromisoformat(value) if isinstance(value, str) else value
    except ValueError:
        date = None
    if type(date) is not datetime.date or not 1900 <= date.year <= 9000:
        raise InputError(f"must be a date written like 2027-01-31, not {str(value)[:60]!r}")
    return date


Date = Annotated[datetime.date, BeforeValidator(_date)]
Real = Annotated[float, Strict()]
Whole = Annotated[int, Strict(), BeforeValidator(_whole)]
Size = Annotated[Whole, Field(ge=1, le=limits.ITEMS)]
Number = Annotated[Real, Field(ge=-limits.MAGNITUDE, le=limits.MAGNITUDE)]
Positive = Annotated[Real, Field(gt=0, le=limits.MAGNITUDE)]
Flag = Annotated[bool, Strict()]
Text = Annotated[str, Field(max_length=limits.NAME_LENGTH)]
Name = Annotated[str, Field(min_length=1, max_length=4096)]
"""Of a file, a sheet or a column."""

# A key that takes one value or a list is `Annotated[Annotated[T, ONE] | Annotated[tuple[T, ...], MANY], BY_SHAPE]`.
ONE, MANY = Tag("<one>"), Tag("<many>")
BY_SHAPE = Discriminator(lambda value: MANY.tag if isinstance(value, list | tuple) else ONE.tag)
