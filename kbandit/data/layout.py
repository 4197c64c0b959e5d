"""Which of a table's columns mean what."""

import math
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ..errors import InputError
from ..words import fold
from .parse.numbers import Mark

STUDY_COLUMN = re.compile(r"(experiment|trial|study|metric)([ _]?(id|name))?", re.IGNORECASE)
"""A column whose values are different experiments, which must not be pooled by accident."""
TIME_COLUMN = re.compile("time|date|day|week", re.IGNORECASE)
ERROR_COLUMN = re.compile(r"(?<![a-z])(sem?|(std?|standard)[ ._]?err(or)?)(?![a-z])", re.IGNORECASE)
SD_COLUMN = re.compile(r"(?<![a-z])(s\.?d|std?[ ._]?dev|std|standard[ ._]?deviation)(?![a-z])", re.IGNORECASE)
VARIANCE_COLUMN = re.compile(r"variance|^var\b", re.IGNORECASE)
FIGURES = ("outcome", "count", "mean", "variance", "sd")

Names = str | Sequence[str] | None


@dataclass(frozen=True)
class Layout:
    """With `arm`, each row belongs to one arm and the figures name one column each. Without it, they name a column
    for each arm, or each arm has a file. `outcome` alone is one item's; with `count` it is successes; `count`, `mean`
    and `variance` or `sd` are a summary.
    """

    arm: str | None = None
    outcome: tuple[str, ...] = ()
    count: tuple[str, ...] = ()
    mean: tuple[str, ...] = ()
    variance: tuple[str, ...] = ()
    cumulative: str | None = None
    """The column that orders checkpoints, if each row includes those before it."""
    where: tuple[tuple[str, str], ...] = ()
    """(column, value): rows must match one value of each column named. "*" matches any."""
    decimal: Mark | None = None
    sd: tuple[str, ...] = ()
    id: str | None = None
    """The column of the unit that was randomised, if a unit may have several rows."""
    control: str | None = None
    """The arm to put first."""
    skip: tuple[str, ...] = ()
    """An arm or a figure that holds one of these counts as empty."""
    table: int | Literal["all"] | None = None
    """Which of the tables that one file holds, from 1."""
    cap: float | None = None
    """An item's outcome above this counts as this. With `id`, the item is the unit."""
    totals_only: bool = False
    """No spread is wanted: `outcome` with `count` is the sum of any amounts, and a `mean` needs no variance."""

    @classmethod
    def of(cls, where: Mapping[str, Names] | None = None, **options: Any) -> "Layout":
        """From options in which a name may stand for a list of one, and `where` is by column."""
        options |= {name: _several(options.get(name)) for name in (*FIGURES, "skip")}
        filters = tuple((column, value) for column, values in (where or {}).items() for value in _several(values))
        return cls(**options, where=filters)

    @property
    def options(self) -> dict[str, Any]:
        """Those that an export remembers, as `of` takes them."""
        where: dict[str, list[str]] = {}
        for column, value in self.where:
            where.setdefault(column, []).append(value)
        own = {key: value for key, value in vars(self).items() if key not in ("control", "totals_only")}
        return own | {"where": {column: each if each[1:] else each[0] for column, each in where.items()}}

    def check(self, files: int = 1) -> None:
        """Raise an InputError unless the columns make one of the layouts."""
        is_summary = bool(self.mean or self.variance or self.sd)
        has_spread = self.totals_only or bool(self.variance) != bool(self.sd)
        if is_summary and (self.outcome or not (self.count and self.mean and has_spread)):
            raise InputError("a summary needs the count, the mean and either the variance or the sd, and no outcome")
        if not (is_summary or self.outcome):
            raise InputError("name the outcome column, or the count, mean and variance (or sd) columns")
        lengths = {len(getattr(self, name)) for name in FIGURES} - {0}
        if len(lengths) > 1 or (lengths != {1} if self.arm else lengths == {1} and files == 1):
            raise InputError(
                "name the arm column and one column for each figure, or give a column or a file for each arm"
            )
        if self.cumulative and not self.count:
            raise InputError("cumulative checkpoints need a count column")
        if self.cumulative and files > 1 and (self.arm or self.is_wide):
            raise InputError("running totals cannot be added up across files; give only the latest file")
        if self.id and (is_summary or self.cumulative or self.is_wide):
            raise InputError("--id adds up a unit's rows, so each must hold an outcome or counts of one arm")
        if self.cap is not None and (self.count or not math.isfinite(self.cap)):
            raise InputError("a cap must be a number, and needs a row for each item")
        if not (self.table in (None, "all") or (isinstance(self.table, int) and self.table > 0)):
            raise InputError("--table takes a number from 1, or 'all'")
        names = [fold(name) for name in (self.arm, self.id, *(name for each in self.groups for name in each)) if name]
        if len(set(names)) < len(names):
            raise InputError("the arm, the outcome and the other figures must be different columns")
        self._check_spreads()

    def _check_spreads(self) -> None:
        """Any spread passes for any other, so only its title can show a mix-up."""
        kinds = {"--variance": VARIANCE_COLUMN, "--sd": SD_COLUMN, "": ERROR_COLUMN}
        for option, names in (("--variance", self.variance), ("--sd", self.sd)):
            for name in (name for name in names if not kinds[option].search(name)):
                if (meant := next((each for each, kind in kinds.items() if kind.search(name)), None)) is not None:
                    looks = {"--sd": "a standard deviation", "--variance": "a variance", "": "a standard error"}[meant]
                    mend = f"give it as {meant}" if meant else "give the sd, which is that times √count"
                    raise InputError(
                        f"column {name!r} is given as {option} but looks like {looks}; {mend}, or else rename it"
                    )

    @property
    def groups(self) -> list[tuple[str, ...]]:
        """The columns that together give one arm's figures."""
        return list(zip(*filter(None, (getattr(self, name) for name in FIGURES)), strict=True))

    @property
    def is_wide(self) -> bool:
        """Whether each arm has columns of its own."""
        return len(self.groups) > 1

    @property
    def columns(self) -> list[str]:
        """All that are named, which the header must therefore hold."""
        figures = (name for group in self.groups for name in group)
        return [name for name in (self.arm, *figures, self.cumulative, self.id, *dict(self.where)) if name]

    @property
    def arm_names(self) -> list[str]:
        """Where each arm has columns of its own: what tells them apart, such as c and t in mean_c and mean_t."""
        names = self.mean or self.outcome
        shared = len(os.path.commonprefix(names).rstrip("abcdefghijklmnopqrstuvwxyz0123456789")) if self.count else 0  # noqa: RUF071
        return [name[shared:] or name for name in names]


def _several(names: Names) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names or ())
