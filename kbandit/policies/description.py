"""What a policy says about itself, as plain data in the user's units."""

import datetime
from dataclasses import dataclass, replace

from ..arrays import Floats

MOST_LISTED = 7
"""Instructions spell out the boundary for so many looks. Beyond that, a table reads better."""


@dataclass(frozen=True)
class Rule:
    """A policy in words, with the settings that someone could copy."""

    batch_sizes: tuple[int, ...]
    headline: str
    """A few words, to follow "Use"."""
    instructions: str
    a: tuple[float, ...] | None = None
    test_items: int | None = None
    boundary: tuple[float | None, ...] | None = None
    """After each batch but the last: the total that a new arm must beat, or the standard errors that drop an arm."""
    lower_boundary: tuple[float | None, ...] | None = None
    """Where the first arm has a head start: the last arm's lead below which it is dropped. `boundary` is the upper."""
    start_probability: float | None = None
    """The chance that a one-armed rule tries the new arm at all."""
    change_dates: tuple[datetime.date, ...] | None = None
    includes_worthwhile: bool = False
    """Whether the instructions' figures hold for the outcomes as they are, with any worthwhile lift added in."""
    beside_table: str | None = None
    """What the instructions say that the plan's table does not, if they repeat any of that."""

    def with_more(self, more: str) -> "Rule":
        """With sentences, each after a space, that no table holds."""
        brief = None if self.beside_table is None else (self.beside_table + more).strip()
        return replace(self, instructions=self.instructions + more, beside_table=brief)


@dataclass(frozen=True)
class Boundary:
    """Where a rule drops an arm, after each batch but the last."""

    title: str
    label: str
    """The statistic's name, with its unit."""
    lines: dict[str, Floats]
    """Each line's heights by its name, and NaN where there is no look."""
    columns: dict[str, list[str]]
    """The boundary as a table's cells, by column title."""
    neutral: float = 0.0
    """The statistic's value when the arms are equal."""


@dataclass(frozen=True)
class Path:
    """One experiment's statistic after each batch, and the boundary through the batches still to come."""

    label: str
    name: str
    values: Floats
    boundary_name: str
    boundary: tuple[Floats, ...]
    """One side or two; NaN where there is no look."""


@dataclass(frozen=True)
class DecisionMap:
    """The last arm's share of the next batch, over its lead (in standard units) and one more statistic."""

    title: str
    x_label: str
    x: Floats
    lead_label: str
    leads: Floats
    shares: Floats
    """[x, lead]"""
