"""Running totals, differenced into days.

A checkpoint that some arm cannot have reached is passed over for all of them. Its day then merges with the next for
every arm alike, so that a level common to the arms still cancels.
"""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass

from ...words import day_text, figure, listed

_ROUNDING = 1e-6  # relative: what the digits of an exported mean or variance may be off by


@dataclass(frozen=True)
class Figures:
    """Of some items of one arm."""

    items: int = 0
    total: float = 0.0
    squares: float = 0.0
    """The sum of squares about the mean; NaN if it is not known."""

    def __add__(self, other: "Figures") -> "Figures":
        squares = self.squares + other.squares + self._between(other)
        return Figures(self.items + other.items, self.total + other.total, squares)

    def __sub__(self, part: "Figures") -> "Figures":
        rest = Figures(self.items - part.items, self.total - part.total)
        return Figures(rest.items, rest.total, self.squares - part.squares - part._between(rest))

    def _between(self, other: "Figures") -> float:
        if min(self.items, other.items) <= 0:
            return 0.0
        gap = self.total / self.items - other.total / other.items
        return gap**2 * self.items * other.items / (self.items + other.items)


Days = dict[datetime.date, dict[str, Figures]]
"""In order, each by arm."""


def differenced(checkpoints: Days, start: Mapping[str, Figures], is_binary: bool) -> tuple[Days, list[str]]:
    """Each day's own figures, and a note on the days that were merged. `start` is what came before the first."""
    reached, days, merged = dict(start), Days(), {}
    last_seen = {arm: date for date, arms in checkpoints.items() for arm in arms}
    for date, arms in checkpoints.items():
        steps = {arm: figures - reached.get(arm, Figures()) for arm, figures in arms.items()}
        faults = [f"“{arm}” {fault}" for arm, step in steps.items() if (fault := _fault(step, arms[arm], is_binary))]
        faults += [f"“{arm}” has no row" for arm in reached if arm not in arms and last_seen.get(arm, date) > date]
        if faults:
            merged[date] = f"{day_text(date)} ({faults[0]})"
        else:
            days[date] = steps
            reached |= arms
    end = max(days, default=datetime.date.min)
    mends = {"Each is merged with the next day.": False, "That is left out until a later day makes up for it.": True}
    return days, [
        f"The running totals make an impossible step on {listed(named)}. {mend}"
        for mend, is_last in mends.items()
        if (named := [text for date, text in merged.items() if (date > end) == is_last])
    ]


def _fault(step: Figures, whole: Figures, is_binary: bool) -> str | None:
    if step.items < 0:
        return f"loses {-step.items:,} items"
    if is_binary and not 0 <= step.total <= step.items:
        return f"gains {figure(step.total, 9)} successes among {step.items:,} more items"
    if not step.items and abs(step.total) > _ROUNDING * abs(whole.total):
        return f"gains {figure(step.total, 6)} with no more items"
    if not is_binary and step.squares < -_ROUNDING * whole.squares:
        return "would need a negative variance"
    return None
