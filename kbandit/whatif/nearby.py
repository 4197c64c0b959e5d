"""What a study would lose if one setting were another, and which setting matters most."""

from dataclasses import asdict, dataclass, field
from typing import Any

from ..study.model import Study
from ..study.units import Units
from ..words import figure, listed, percent, to_its_error
from .settings import SETTINGS, Nearby

LITTLE = 0.05
"""A share of the loss that is not worth a change."""


@dataclass(frozen=True)
class Alternative:
    """The plan at one value of a setting. Its figures are None until they are in, or if `failure` is set."""

    value: float
    horizon: int
    """The items that the loss covers, with any roll-out."""
    loss: float | None = None
    """At worst or on average, as the study's goal has it."""
    error: float | None = None
    wrong_winner: float | None = None
    """The chance of ending on a worse arm, at the what-if's `difference`."""
    decision_time: float | None = None
    """Expected at that difference: in days of average traffic, or in items where there is no calendar."""
    strategy: str | None = None
    failure: str | None = None
    is_rough: bool = False
    """Whether it stands in for figures that are still being worked out."""

    @property
    def is_pending(self) -> bool:
        return self.loss is None and self.failure is None

    def loss_text(self, unit: float = 1.0) -> str:
        """In so many units of the outcome. It is empty until the loss is in."""
        if self.loss is None:
            return ""
        return "≈" * self.is_rough + to_its_error(self.loss / unit, (self.error or 0) / unit, 3 - self.is_rough)


@dataclass(frozen=True)
class Varied:
    """One setting's alternatives in the order of their values, with today's among them."""

    setting: str
    today: float
    points: tuple[Alternative, ...]

    @property
    def nearby(self) -> Nearby:
        nearby = SETTINGS[self.setting].nearby
        assert nearby
        return nearby

    @property
    def losses(self) -> dict[float, float]:
        """By value, as far as they are known."""
        return {each.value: each.loss for each in self.points if each.loss is not None}

    @property
    def keeps_horizon(self) -> bool:
        """Whether all its losses cover the same items, but for the rounding of a forecast."""
        horizons = [each.horizon for each in self.points]
        return max(horizons) - min(horizons) <= 1

    @property
    def good_values(self) -> list[float]:
        """Those that lose little more than the best of them."""
        least = min(self.losses.values(), default=0)
        return [value for value, loss in self.losses.items() if loss <= least * (1 + LITTLE)]

    def text(self, value: float, units: Units, with_unit: bool = True) -> str:
        """Such as "84 days" or "2.5%"."""
        setting = SETTINGS[self.setting]
        noun = self.nearby.unit and units.item.put_in(self.nearby.unit + "s" * (value != 1))
        unit = setting.percent_sign(units) or (units.points if setting.is_difference else f" {noun}") * with_unit
        return (figure(value * setting.shown_per_unit(units), 4) + unit).strip()


@dataclass(frozen=True)
class WhatIf:
    """The loss against each setting that applies to a study, with the others as they are."""

    study: Study = field(repr=False)
    difference: float
    """The last arm's true lead at which `wrong_winner` and `decision_time` are taken, at every point."""
    is_scaled: bool
    """Whether losses are scaled up to the largest variance, as under the relative criterion."""
    settings: dict[str, Varied]

    @property
    def points(self) -> list[Alternative]:
        return [point for each in self.settings.values() for point in each.points]

    @property
    def has_a_line(self) -> bool:
        """Whether any loss is in beside today's."""
        return any(len(each.losses) > 1 for each in self.settings.values())

    @property
    def fraction(self) -> float:
        """The share of the points that have their final figures."""
        return 1 - sum(each.is_pending or each.is_rough for each in self.points) / max(len(self.points), 1)

    @property
    def answer(self) -> str:
        """A sentence on the choice that would save most. Only losses over the same items are compared."""
        units = Units.of(self.study)
        free = [each for each in self.settings.values() if each.nearby.subject and each.keeps_horizon]
        free = [each for each in free if each.today in each.losses and len(each.losses) > 1]
        if not free:
            return f"No setting that you can choose has losses to compare over the same {units.item.many}."
        top = min(free, key=lambda each: min(each.losses.values()))
        if top.today in top.good_values:
            subjects = " or ".join(listed([each.nearby.subject for each in free]).rsplit(" and ", 1))
            return f"No change tried in {subjects} saves more than {percent(LITTLE)} of the loss."
        value = min(top.good_values, key=lambda each: abs(each - top.today))
        now, then = (next(point for point in top.points if point.value == each) for each in (top.today, value))
        before, after = (each.loss_text(1 / units.worth) for each in (now, then))
        return (
            f"What matters most is {top.nearby.subject}: {top.text(value, units)} in place of "
            f"{top.text(top.today, units, False)} would cut the loss from {before} to {after} {units.loss_unit}."
        )

    def to_json(self) -> dict[str, Any]:
        """What `kbandit what-if --json` prints."""
        return {
            "answer": self.answer,
            "goal": self.study.experiment.goal,
            "is_scaled": self.is_scaled,
            "largest_difference": self.study.largest_difference,
            "difference": self.difference,
            "settings": {
                name: {"today": each.today, "points": list(map(_plain, each.points))}
                for name, each in self.settings.items()
            },
        }


def _plain(point: Alternative) -> dict[str, Any]:
    return {name: value for name, value in asdict(point).items() if name != "is_rough"}
