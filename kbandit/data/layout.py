"""Which of a table's columns mean what."""

import os
import re
from dataclasses import dataclass

from ..errors import InputError
from .numbers import Mark


@dataclass(frozen=True)
class Layout:
    """With `arm`, each row belongs to one arm and the other fields name one column each. Without it, they name a
    column for each arm. `outcome` alone is one item's; with `count` it is successes; `count`, `mean` and `variance`
    are a summary.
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

    @property
    def groups(self) -> list[tuple[str, ...]]:
        """The columns that together give one arm's figures."""
        given = [names for names in (self.outcome, self.count, self.mean, self.variance) if names]
        is_summary = bool(self.mean or self.variance)
        if is_summary and (self.outcome or not (self.count and self.mean and self.variance)):
            raise InputError("a summary needs the count, mean and variance columns, and no outcome column")
        if not given or not (is_summary or self.outcome):
            raise InputError("name the outcome column, or the count, mean and variance columns")
        lengths = set(map(len, given))
        if len(lengths) > 1 or (lengths == {1}) != bool(self.arm):
            raise InputError(
                "name the arm column and one column for each figure, or no arm column and a column for each arm"
            )
        if self.cumulative and not self.count:
            raise InputError("cumulative checkpoints need a count column")
        groups = list(zip(*given, strict=True))
        names = [name.casefold() for name in (self.arm, *(name for group in groups for name in group)) if name]
        if len(set(names)) < len(names):
            raise InputError("the arm, the outcome and the other figures must be different columns")
        return groups

    @property
    def arm_names(self) -> list[str]:
        """Where each arm has columns of its own: what tells them apart, such as c and t in mean_c and mean_t."""
        names = self.mean or self.outcome
        shared = len(os.path.commonprefix(names).rstrip("abcdefghijklmnopqrstuvwxyz0123456789")) if self.count else 0  # noqa: RUF071
        return [name[shared:] or name for name in names]


STUDY_COLUMN = re.compile(r"(experiment|trial|study|metric)([ _]?(id|name))?", re.IGNORECASE)
"""A column whose values are different experiments, which must not be pooled by accident."""
FOOTERS = {"total", "totals", "grand total", "sum", "mean", "average"}
