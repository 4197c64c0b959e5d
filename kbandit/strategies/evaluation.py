"""What strategies share while they are evaluated: the study in standard units, and the way back."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Floats
from ..solvers.bandit import Bandit, gaps_to_best
from ..solvers.policy import Policy
from ..solvers.priors import Prior
from ..solvers.schedule import Sizing
from ..solvers.simulation import Estimate
from ..study.model import Study
from ..study.units import Units, curve_differences, curve_means, standard_bandit
from ..workers import Workers
from .result import Atom, Curve, Figures, Worst

_GAUSSIAN_MODEL_ERROR = 1e-3


@dataclass(frozen=True)
class Evaluation:
    study: Study
    workers: Workers
    company: int = 1
    """How many strategies are being compared."""
    brief: bool = False
    """Whether only the worst cases are wanted: no sketches, and no outlook."""

    @property
    def with_drift(self) -> bool:
        """Whether each worst case is also found under a common trend, to rank by."""
        return self.company > 1 and not self.study.experiment.stable

    @cached_property
    def units(self) -> Units:
        return Units.of(self.study)

    @cached_property
    def bandit(self) -> Bandit:
        return standard_bandit(self.study)

    @cached_property
    def differences(self) -> Floats:
        return curve_differences(self.study)

    @cached_property
    def means(self) -> Floats:
        return curve_means(self.study)

    @property
    def leads(self) -> Floats:
        """With two arms: the second's true lead at each point of the curve."""
        return self.means[:, 1] - self.means[:, 0]

    @property
    def seed(self) -> int:
        return self.study.analysis.seed

    @property
    def sizing(self) -> Sizing:
        return self.study.experiment.sizing

    @property
    def even_sizing(self) -> Sizing:
        """Batches that all arms can share equally, where the user has set no unit and there is room."""
        even = replace(self.sizing, unit=self.bandit.arms)
        return even if self.sizing.unit == 1 and even.most_batches >= 10 * len(self.bandit.sizes) else self.sizing

    @property
    def farthest(self) -> float:
        return max(self.bandit.reach, float(np.ptp(self.means, axis=1).max()))

    def figures(self, policy: Policy, estimate: Estimate, worst_means: Floats | None, gaussian: bool = True) -> Figures:
        """`estimate` covers the curve's points and then, if given, `worst_means`."""
        count, regret, error = len(self.differences), np.maximum(estimate.regret, 0) + 0.0, estimate.error
        if gaussian and policy.bandit.rates and not estimate.runs and self.study.analysis.method == "auto":
            error = error + _GAUSSIAN_MODEL_ERROR * regret
        later = None
        if policy.opening_shares.any():
            later = np.maximum(regret[:count] - gaps_to_best(self.means) @ policy.opening_shares, 0) * self.units.scale
        curve = Curve(self.differences, regret[:count] * self.units.scale, error[:count] * self.units.scale, later)
        worst = None if worst_means is None else self.worst(policy, worst_means, float(regret[-1]), float(error[-1]))
        return Figures("simulate" if estimate.runs else "exact", curve, worst, estimate.runs or None)

    def atom(self, means: Floats, weight: float, variance: float | None = None) -> Atom:
        lead = float(means[-1] - means[:-1].max()) * self.units.difference
        levels = tuple(self.units.levels(means).tolist())
        return Atom(lead, float(weight), levels, variance and float(variance) * self.units.variance)

    def atoms(self, prior: Prior) -> tuple[Atom, ...]:
        variances = prior.variances if self.bandit.has_known_arm else [None] * len(prior.means)
        return tuple(map(self.atom, self.bandit.along_curve(prior.means), prior.weights, variances))

    def worst(self, policy: Policy, means: Floats, regret: float, error: float) -> Worst:
        atom, scale = self.atom(means, 1), self.units.scale
        on_curve = not (means[:-1].any() or self.study.analysis.means)
        return Worst(
            regret * scale, error * scale, atom.difference, policy.terrain.at_limit(means), atom.means, on_curve
        )
