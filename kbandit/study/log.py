"""What a study records of its experiment: the [[log]] of results, and the [[decisions]] that were acted on."""

import datetime
import math
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from ..errors import InputError
from ..moments import Moments
from ..words import aliased
from . import limits
from .fields import Date, Number, Real, Section, Text, Whole

LOG_COLUMNS = ("batch", "arm", "items", "total", "variance", "date", "part")
"""Those of a log file, in the order in which they are copied and pasted."""

STOOD = {"items", "total", "variance", "metrics"}
"""The keys of a row that a look may have seen otherwise."""

Packed = Annotated[dict[Text, Annotated[tuple[Real, ...], Field(max_length=14)]], Field(max_length=limits.METRICS)]
"""By a metric's name: its columns' totals, and then their cross-products if those are known."""


def _as_text(value: object) -> object:
    return value.isoformat() if isinstance(value, datetime.date) else value


class Earlier(Section):
    """A row's figures as they stood at a look, before its units came back or its late outcomes came in."""

    on: Date | None = None
    batch: Annotated[Whole, Field(ge=0, le=limits.BATCH_NUMBER)] | None = None
    """In place of a date, the batch that the look decided."""
    items: Whole = Field(ge=0, le=limits.ITEMS)
    total: Number | None = None
    variance: Annotated[Number, Field(ge=0)] | None = None
    metrics: Packed | None = None

    def serves(self, look: datetime.date | int) -> bool:
        """Whether it is of the look on that date or for that batch, or of a later one."""
        if isinstance(look, int):
            return self.batch is not None and self.batch >= look
        return self.on is not None and self.on >= look

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.on is None) == (self.batch is None):
            raise InputError("is needed, or else batch, but not both", ("on",))
        return self


class LogEntry(Section):
    """One arm's part of a batch that has been given out.

    >>> import kbandit
    >>> arms = [{"name": name, "variance": 1.0} for name in "AB"]
    >>> study = kbandit.parse_study(
    ...     {"experiment": {"items": 400, "batches": 2}, "arms": arms, "strategies": [{"kind": "split-then-commit"}]}
    ... )
    >>> log = [kbandit.LogEntry(batch=1, arm=arm, items=100, total=total) for arm, total in [("A", 3), ("B", 21)]]
    >>> kbandit.advise(study, log).next
    {'A': 0, 'B': 200}
    """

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
    sum_of_squares: Real | None = None
    """What the row adds to the sum of the squared outcomes, where late outcomes leave it no variance of its own."""
    metrics: Packed | None = None
    earlier: Annotated[tuple[Earlier, ...], Field(max_length=limits.DAYS)] | None = None
    """In order of date or batch. Each also serves the looks before it that have no entry."""

    def __hash__(self) -> int:
        return hash((self.batch, self.arm, self.items, self.total, self.date))

    @property
    def day(self) -> datetime.date:
        """The date of a row that has one."""
        try:
            return datetime.date.fromisoformat(self.date or "")
        except ValueError:
            raise InputError(f"the log's date {self.date!r} is not written like 2027-01-31") from None

    @property
    def stored_keys(self) -> dict[str, Any]:
        """The keys that were given, as a study file holds them."""
        return {key: getattr(self, key) for key in LogEntry.model_fields if key in self.model_fields_set}

    def renamed(self, aliases: Iterable[tuple[str, str]]) -> "LogEntry":
        """With the name that its arm's stands for, by (old, new) pairs."""
        return self.model_copy(update={"arm": aliased(self.arm, aliases)})

    def as_of(self, look: datetime.date | int | None) -> "LogEntry":
        """The row as the look on that date, or for that batch, saw it."""
        then = next((each for each in self.earlier or () if look is not None and each.serves(look)), None)
        return self.model_copy(update={key: getattr(then, key) for key in STOOD}) if then else self

    def squares(self, is_binary: bool) -> float:
        """The sum of squares about the mean, or about 0 without items; NaN if it was not given."""
        raw = self.total if is_binary else self.sum_of_squares
        if raw is not None:
            return raw - ((self.total or 0) ** 2 / self.items if self.items else 0)
        return (math.nan if self.variance is None else self.variance) * (self.items - 1) if self.items > 1 else 0.0

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.batch is None and not self.date:
            raise InputError("is missing; a row needs its batch or its date", ("batch",))
        return self


class ExportedDay(LogEntry):
    """A row as an export gave it. Once it is stored, the study's [export] says whether it `is_late`."""

    is_late: bool
    """Whether its total is of the outcomes that happened on its date, whichever day's items they belong to."""


def moments_of(rows: Sequence[LogEntry], is_binary: bool) -> Moments:
    """[row] An awaited total counts as 0."""
    means = [(row.total or 0) / max(row.items, 1) for row in rows]
    return Moments.of([row.items for row in rows], means, [row.squares(is_binary) for row in rows])


class KeptDecision(Section):
    """What the log alone would not tell of a look: that it was taken late, or the decision that was acted on."""

    date: Date
    """When the look was due."""
    taken_on: Date | None = None
    """When it was taken, if it was missed on its date."""
    shares: tuple[Annotated[Real, Field(ge=0, le=1)], ...] | None = None
    """Where restated results would no longer give that decision."""
    dropped: tuple[Whole, ...] = ()
    """Arms, counted from 0."""
    until: Date | None = None
