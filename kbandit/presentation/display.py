"""The units in which a result is shown."""

from dataclasses import dataclass
from typing import Literal

from ..analysis.result import Result
from ..study.units import Lead, Units
from ..words import figure, to_its_error

Scale = Literal["own", "relative", "standard"]
"""Differences in the outcome's own units, as lifts over the baseline, or with losses in the papers' units."""


@dataclass(frozen=True)
class Display:
    """Divide a difference or a loss in the user's units by `difference` or `loss` to show it."""

    units: Units
    scale: Scale
    difference: float
    difference_unit: str
    loss: float
    loss_unit: str

    @classmethod
    def of(cls, result: Result, scale: Scale = "own") -> "Display":
        """A baseline of zero has no relative lifts, and keeps its own units."""
        units, loss = result.units, 1 / result.units.worth
        if scale == "standard":
            return cls(units, scale, result.study.standard_difference, "√(D/N)", units.own_scale, "√(DN)")
        if scale == "relative" and units.baseline:
            return cls(units, scale, abs(units.baseline) / 100, "% lift", loss, units.loss_unit)
        return cls(units, "own", 1 / units.shown_per_unit, units.difference_unit, loss, units.loss_unit)

    @property
    def is_relative(self) -> bool:
        return self.scale == "relative"

    @property
    def short_difference_unit(self) -> str:
        return "points" if self.scale == "own" and self.units.is_binary else self.difference_unit

    def lifts(self, leads: Lead) -> Lead:
        """What the solvers' leads of the last arm are shown as."""
        return self.units.lift(leads) / self.difference

    @property
    def standard_loss(self) -> float:
        return self.units.scale / self.loss

    @property
    def loss_label(self) -> str:
        return f"Expected loss ({self.loss_unit})"

    def difference_text(self, difference: float) -> str:
        """Short, such as "0.28 points" or "9.3%"."""
        number = figure(difference / self.difference)
        return number + {"own": self.units.points, "relative": "%", "standard": f" {self.difference_unit}"}[self.scale]

    def truth_text(self, difference: float) -> str:
        """A true difference, such as "“new” is 0.2 points better"."""
        if not difference:
            return "the arms are equal"
        side = "better" if difference > 0 else "worse"
        return f"{self.units.arms[-1]} is {self.difference_text(abs(difference))} {side}"

    def loss_figure(self, loss: float, error: float = 0.0, most: int = 3) -> str:
        """A loss as it is shown, without its unit."""
        return to_its_error(loss / self.loss, error / self.loss, most)

    def loss_text(self, loss: float, error: float) -> str:
        return f"{self.loss_figure(loss, error)} {self.loss_unit}"


def chance_text(chance: float) -> str:
    """In whole percent, as simulated chances allow, but only a certainty reads as one."""
    if 1e-9 < chance < 0.005 or 0.995 <= chance < 1 - 1e-9:
        return "< 1%" if chance < 0.5 else "> 99%"
    return f"{round(100 * chance)}%"
