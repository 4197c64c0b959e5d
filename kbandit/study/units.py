"""Between the user's units and standard units, where bigger is better and the baseline is 0.

A challenger's standard mean is net of the worthwhile lift, so that the best arm is the one that is best to have.
"""

import math
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from ..arrays import Floats
from ..solvers.bandit import Bandit, Rates, World
from ..solvers.probits import Harm
from ..words import Noun, batch_sizes, counted, figure, listed, percent, to_its_error
from .calendar import Timetable
from .model import Study

LEVEL = 1e-6
"""A lead of fewer standard errors than this is the rounding of a tie."""

Lead = TypeVar("Lead", float, Floats)


@dataclass(frozen=True)
class Units:
    """What it takes to state a figure in the user's units and words."""

    difference: float
    """One standard unit of a mean: √(D/N), where the solvers' N takes in any roll-out."""
    scale: float
    """√(DN): one standard unit of regret."""
    variance: float
    """D: the largest variance of one item on an unknown arm."""
    baseline: float
    sign: int
    is_binary: bool
    lost_unit: str
    """What is lost, before any value is put on it."""
    outcome_unit: str
    """The unit of totals. Unlike a loss, those are not extra to anything."""
    value_per_unit: float | None
    currency: str
    arms: tuple[str, ...]
    """The arms' names, in quotation marks."""
    items: int
    rollout: int
    timetable: Timetable | None
    worthwhile: float
    item: Noun

    @classmethod
    def of(cls, study: Study) -> "Units":
        experiment = study.experiment
        events = "conversions" if experiment.better == "higher" else "events"
        outcome_unit = experiment.money or experiment.unit or (events if experiment.is_binary else "outcome units")
        is_extra = experiment.is_binary and experiment.better == "lower" and not experiment.unit
        return cls(
            difference := math.sqrt(study.largest_variance / (study.items + study.rollout)),
            difference * (study.items + study.rollout),
            study.largest_variance,
            experiment.baseline,
            experiment.sign,
            experiment.is_binary,
            "extra " * is_extra + outcome_unit,
            outcome_unit,
            experiment.value_per_unit,
            experiment.currency,
            tuple(f"“{arm.name}”" for arm in study.arms),
            study.items,
            study.rollout,
            study.schedule.timetable,
            experiment.worthwhile,
            experiment.noun,
        )

    @property
    def own_scale(self) -> float:
        """√(DN) for the experiment's own items, as the papers have it."""
        return math.sqrt(self.variance * self.items)

    @property
    def horizon_text(self) -> str:
        """The items or days that a stated loss covers."""
        if not self.timetable:
            more = f" and a roll-out to {self.rollout:,} more" if self.rollout else ""
            return f"the {self.item.counted(self.items)}{more}"
        calendar = self.timetable.calendar
        more = (
            f"for {calendar.rollout_days:,} more" if calendar.rollout_days else f"to {self.item.counted(self.rollout)}"
        )
        return f"the {counted(calendar.days, 'day')}" + f" and a roll-out {more}" * bool(self.rollout)

    def schedule_text(self, sizes: tuple[int, ...]) -> str:
        """A sentence on when the split can change."""
        if not self.timetable:
            return f"Run {batch_sizes(sizes, self.item)}{', the last with the roll-out' * bool(self.rollout)}."
        start, *changes = map(self.timetable.text, self.timetable.days_of(sizes))
        return f"Start on {start}{f', and look on {listed(changes, 12)}' * bool(changes)}."

    def look_text(self, sizes: tuple[int, ...], batch: int) -> str:
        """When the look after so many batches is."""
        timetable = self.timetable
        return f"on {timetable.text(timetable.days_of(sizes)[batch])}" if timetable else f"at look {batch}"

    @property
    def shown_per_unit(self) -> int:
        """Rates are shown in percent."""
        return 100 if self.is_binary else 1

    def _origins(self, arm: int | None) -> Floats:
        """The level at which a standard mean is 0: one arm's, or each arm's."""
        is_challenger = np.arange(len(self.arms)) > 0
        return self.baseline + self.sign * self.worthwhile * (is_challenger if arm is None else is_challenger[arm])

    def levels(self, means: Floats, arm: int | None = None) -> Floats:
        """Standard means as the user's means or rates. They are [..., arm], or else all of this one `arm`."""
        return self._origins(arm) + self.sign * self.difference * means

    def standard_means(self, levels: Floats, arm: int | None = None) -> Floats:
        """The inverse of `levels`."""
        return self.sign * (levels - self._origins(arm)) / self.difference

    def lift(self, lead: Lead) -> Lead:
        """A challenger's standard lead over the first arm, as how much better it is in the user's units."""
        return lead * self.difference + self.worthwhile

    def standard_lead(self, lift: Lead) -> Lead:
        """The inverse of `lift`."""
        return (lift - self.worthwhile) / self.difference

    @property
    def worth(self) -> float:
        """A loss is shown times this: in money, where the study gives a unit a value."""
        return self.value_per_unit or 1.0

    @property
    def loss_unit(self) -> str:
        return (self.currency or "in money") if self.value_per_unit else self.lost_unit

    def loss_figure(self, loss: float, error: float = 0.0, most: int = 3) -> str:
        """A loss in the outcome's units as it is shown, without its `loss_unit`."""
        return to_its_error(loss * self.worth, error * self.worth, most)

    def loss_text(self, loss: float, error: float = 0.0, shows_error: bool = False) -> str:
        margin = f" (±{self.loss_figure(error, 0, 1)})" * shows_error
        return f"{self.loss_figure(loss, error)}{margin} {self.loss_unit}"

    def difference_text(self, difference: float) -> str:
        return f"{figure(100 * difference)} percentage points" if self.is_binary else figure(difference)

    def signed_figure(self, difference: float) -> str:
        """A difference as it is shown, to two digits and without its unit."""
        return f"{'+' * (difference > 0)}{figure(difference * self.shown_per_unit, 2)}"

    @property
    def worthwhile_text(self) -> str:
        return figure(self.worthwhile * self.shown_per_unit) + self.points

    @property
    def challenger(self) -> str:
        return self.arms[1] if len(self.arms) == 2 else "each challenger"

    @property
    def points(self) -> str:
        """What follows a difference where there is no room for "percentage points". Empty for amounts."""
        return " points" * self.is_binary

    @property
    def level_name(self) -> str:
        return "rate" if self.is_binary else "mean"

    @property
    def difference_unit(self) -> str:
        return "percentage points" if self.is_binary else f"{self.outcome_unit} per {self.item.one}"

    def lead_text(self, leader: int, other: int, lead: float, error: float) -> str:
        """From a lead and its standard error in standard units."""
        if self.worthwhile and 0 in (leader, other):
            return self._lead_over_first(max(leader, other), lead if leader else -lead, error)
        if lead <= LEVEL * error:
            return f"{self.arms[min(leader, other)]} and {self.arms[max(leader, other)]} are level"
        gap, score = self.difference_text(lead * self.difference), figure(round(lead / error, 2))
        return f"{self.arms[leader]} is ahead of {self.arms[other]} by {gap} ({score} standard errors)"

    def _lead_over_first(self, arm: int, lead: float, error: float) -> str:
        lift, name, first = self.lift(lead), self.arms[arm], self.arms[0]
        standing = f"{name} is {'ahead of' if lift > 0 else 'behind'} {first} by {self.difference_text(abs(lift))}"
        if abs(lift) <= LEVEL * error * self.difference:
            standing = f"{first} and {name} are level"
        score, side = figure(round(abs(lead) / error, 2)), "over" if lead > 0 else "short of"
        return f"{standing} ({score} standard errors {side} the worthwhile {self.worthwhile_text})"

    def level_text(self, level: float) -> str:
        """A mean or a rate, with enough digits to tell it from the baseline."""
        digits = 3 + max(0, min(12, int(np.log10(max(abs(level) / self.difference, 1)))))
        return percent(level, digits) if self.is_binary else figure(level, digits)


def standard_bandit(study: Study, sizes: tuple[int, ...] | None = None) -> Bandit:
    """The study as the solvers take it. Where an arm's variance is a range, this takes its top."""
    units, experiment, timetable = Units.of(study), study.experiment, study.schedule.timetable
    rate, stretch = units.baseline if units.sign > 0 else 1 - units.baseline, 1 + study.rollout / study.items
    delay, lags = round(experiment.delay * study.items / len(study.sizes)), None
    if timetable and study.is_delayed:
        lags = tuple(
            (timetable.starts[day], timetable.starts[day] - timetable.seen(day)) for day in timetable.change_days
        )
        delay = max(round(study.items * timetable.calendar.delay_days / timetable.calendar.days), 1)
    return Bandit(
        variances=tuple(0.0 if arm.is_known else study.variance_range(arm)[1] / units.variance for arm in study.arms),
        sizes=sizes or study.sizes,
        largest_gap=-units.standard_lead(-study.largest_difference),
        rates=Rates(rate, units.difference) if units.is_binary else None,
        baseline_variance=study.baseline_variance,
        world=World(
            units.sign * experiment.trend / units.difference * stretch,
            units.sign * experiment.cycle / units.difference,
            (timetable.calendar.days / 7 if timetable else experiment.weeks) * stretch,
            delay,
            lags=lags or None,
        ),
        rollout=study.rollout,
        worthwhile=experiment.worthwhile / units.difference,
    )


def standard_harm(study: Study) -> Harm | None:
    """The study's cap on the chance of harm, if it has one."""
    rails = study.guardrails
    return None if rails.harm is None else Harm(-Units.of(study).standard_lead(-rails.harm) + 0.0, rails.harm_chance)
