"""Between the user's units and standard units, where bigger is better and the baseline is 0."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..solvers.bandit import Bandit, Rates, World
from ..solvers.grids import stretched_grid
from ..words import figure, percent
from .model import Study

_CURVE_POINTS_A_SIDE = 20


@dataclass(frozen=True)
class Units:
    """What it takes to state a figure in the user's units and words."""

    difference: float
    """√(D/N): one standard unit of a mean."""
    scale: float
    """√(DN): one standard unit of regret."""
    variance: float
    """D."""
    baseline: float
    sign: int
    is_binary: bool
    loss_unit: str
    value_per_unit: float | None
    currency: str
    arms: tuple[str, ...]
    """The arms' names, in quotation marks."""

    @classmethod
    def of(cls, study: Study) -> "Units":
        experiment = study.experiment
        higher = experiment.better == "higher"
        default_unit = ("conversions" if higher else "extra events") if experiment.is_binary else "outcome units"
        return cls(
            study.standard_difference,
            study.standard_difference * experiment.items,
            study.largest_variance,
            experiment.baseline,
            experiment.sign,
            experiment.is_binary,
            experiment.unit or default_unit,
            experiment.value_per_unit,
            experiment.currency,
            tuple(f"“{arm.name}”" for arm in study.arms),
        )

    @property
    def outcome_unit(self) -> str:
        """For totals, which are not extra to anything."""
        return self.loss_unit.removeprefix("extra ")

    @property
    def shown_per_unit(self) -> int:
        """Rates are shown in percent."""
        return 100 if self.is_binary else 1

    def levels(self, means: Floats) -> Floats:
        """Standard means as the user's means or rates."""
        return self.baseline + self.sign * self.difference * means

    def loss_text(self, loss: float) -> str:
        worth = f", worth {self.money_text(loss)}" if self.value_per_unit else ""
        return f"{figure(loss)} {self.loss_unit}{worth}"

    def money_text(self, loss: float) -> str:
        return f"{figure(loss * (self.value_per_unit or 0))} {self.currency}".strip()

    def standard_means(self, levels: Floats) -> Floats:
        return self.sign * (levels - self.baseline) / self.difference

    def difference_text(self, difference: float) -> str:
        return f"{figure(100 * difference)} percentage points" if self.is_binary else figure(difference)

    @property
    def level_name(self) -> str:
        return "rate" if self.is_binary else "mean"

    @property
    def difference_unit(self) -> str:
        return "percentage points" if self.is_binary else f"{self.loss_unit} per item"

    def level_text(self, level: float) -> str:
        """With enough digits to tell it from the baseline."""
        digits = 3 + max(0, min(12, int(np.log10(max(abs(level) / self.difference, 1)))))
        return percent(level, digits) if self.is_binary else figure(level, digits)


def standard_bandit(study: Study, sizes: tuple[int, ...] | None = None) -> Bandit:
    """Where an arm's variance is a range, this takes its top."""
    units, first, experiment = Units.of(study), study.arms[0], study.experiment
    rate = units.baseline if units.sign > 0 else 1 - units.baseline
    past_variance = (study.variance_range(first)[1] or units.variance) / units.variance
    return Bandit(
        variances=tuple(0.0 if arm.is_known else study.variance_range(arm)[1] / units.variance for arm in study.arms),
        sizes=sizes or study.experiment.sizes,
        largest_gap=study.largest_difference / units.difference,
        rates=Rates(rate, units.difference) if units.is_binary else None,
        baseline_variance=past_variance * study.experiment.items / first.known_from if first.known_from else 0.0,
        world=World(
            units.sign * experiment.trend / units.difference,
            units.sign * experiment.cycle / units.difference,
            experiment.weeks,
            round(experiment.delay * experiment.items / len(experiment.sizes)),
        ),
    )


def curve_differences(study: Study) -> Floats:
    """Where the curves are evaluated, in the user's units."""
    if study.analysis.differences:
        return np.array(study.analysis.differences)
    if study.analysis.means:
        leads = study.experiment.sign * np.array(study.analysis.means)
        return leads[:, -1] - leads[:, :-1].max(axis=1)
    low, high = standard_bandit(study).span
    below, above = (stretched_grid(end, _CURVE_POINTS_A_SIDE) for end in (-low, high))
    return np.concatenate([-below[::-1], [0.0], above]) * study.standard_difference


def curve_means(study: Study) -> Floats:
    """The true means at each of those points, in standard units."""
    if not study.analysis.means:
        return standard_bandit(study).along_curve(curve_differences(study) / study.standard_difference)
    means = Units.of(study).standard_means(np.array(study.analysis.means))
    return means if study.experiment.is_binary else means - means[:, :1]
