"""Between the user's units and standard units, where bigger is better and the baseline is 0."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..solvers.bandit import Bandit, Rates, stretched_grid
from ..words import figure, percent
from .model import Study

_CURVE_POINTS_A_SIDE = 20


@dataclass(frozen=True)
class Units:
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
            1 if higher else -1,
            experiment.is_binary,
            experiment.unit or default_unit,
        )

    def levels(self, means: Floats) -> Floats:
        """Standard means as the user's means or rates."""
        return self.baseline + self.sign * self.difference * means

    def loss_text(self, loss: float) -> str:
        return f"{figure(loss)} {self.loss_unit}"

    def difference_text(self, difference: float) -> str:
        return f"{figure(100 * difference)} percentage points" if self.is_binary else figure(difference)

    def level_text(self, level: float) -> str:
        """With enough digits to tell it from the baseline."""
        digits = 3 + max(0, min(12, int(np.log10(max(abs(level) / self.difference, 1)))))
        return percent(level, digits) if self.is_binary else figure(level, digits)


def standard_bandit(study: Study, sizes: tuple[int, ...] | None = None) -> Bandit:
    """Where an arm's variance is a range, this takes its top."""
    units, first = Units.of(study), study.arms[0]
    rate = units.baseline if units.sign > 0 else 1 - units.baseline
    past_variance = (study.variance_range(first)[1] or units.variance) / units.variance
    return Bandit(
        variances=tuple(0.0 if arm.is_known else study.variance_range(arm)[1] / units.variance for arm in study.arms),
        sizes=sizes or study.experiment.sizes,
        reach=study.largest_difference / units.difference,
        rates=Rates(rate, units.difference) if units.is_binary else None,
        baseline_variance=past_variance * study.experiment.items / first.known_from if first.known_from else 0.0,
    )


def curve_differences(study: Study) -> Floats:
    """Where the curves are evaluated, in the user's units."""
    if study.analysis.differences:
        return np.array(study.analysis.differences)
    low, high = standard_bandit(study).span
    below, above = (stretched_grid(end, _CURVE_POINTS_A_SIDE) for end in (-low, high))
    return np.concatenate([-below[::-1], [0.0], above]) * study.standard_difference
