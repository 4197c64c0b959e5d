"""The units in which a result is shown."""

from dataclasses import dataclass

from ..analysis.result import Result
from ..study.units import Units


@dataclass(frozen=True)
class Display:
    """Divide a difference or a loss in the user's units by `difference` or `loss` to show it."""

    units: Units
    difference: float
    difference_unit: str
    loss: float
    loss_unit: str

    @classmethod
    def of(cls, result: Result, standard: bool = False) -> "Display":
        units = result.units
        if standard:
            return cls(units, result.study.standard_difference, "√(D/N)", units.own_scale, "√(DN)")
        return cls(units, 1 / units.shown_per_unit, units.difference_unit, 1.0, units.loss_unit)

    @property
    def standard_difference(self) -> float:
        """What a solver's difference of 1 is shown as."""
        return self.units.difference / self.difference

    @property
    def standard_loss(self) -> float:
        return self.units.scale / self.loss

    @property
    def loss_label(self) -> str:
        return f"Expected loss ({self.loss_unit})"
