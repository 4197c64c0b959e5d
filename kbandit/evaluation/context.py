"""What policies share while they are made and evaluated: the study in standard units, and the way back."""

from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from ..arrays import Floats
from ..policies.base import Policy, search_space
from ..solvers.bandit import Bandit, gaps_to_best
from ..solvers.grids import stretched_grid
from ..solvers.priors import Prior, PriorAt
from ..solvers.schedule import Sizing
from ..solvers.simulation import Estimate
from ..study.model import Study
from ..study.units import Units, standard_bandit
from ..workers import Workers
from .bound import least_possible
from .figures import Atom, Curve, LeastPossible, Worst
from .priors import spread_over_arms, standard_prior

_CURVE_POINTS_A_SIDE = 20
_GOAL_POINTS = 256  # enough to tune by: settings 10% off cost well under 1%


@dataclass(frozen=True)
class Evaluation:
    """A study, the threads to work on it, and how much of its figures is wanted."""

    study: Study
    workers: Workers
    effort: float = 1.0
    """The share of the default runs that measuring gets. Designing gets all, so a rule is the same in any company."""
    brief: bool = False
    """Whether only the worst cases are wanted: no sketch, and nothing beyond the mean."""
    is_watched: bool = False
    """Whether each draft of a rule is to be sketched."""
    is_sketched: bool = True
    """Whether the first draft is, at least. Nobody may be there to see it."""
    is_rough: bool = False
    """Whether a search may skip the slow steps that move its loss by a few per cent. Nobody follows such a rule."""

    @property
    def with_drift(self) -> bool:
        """Whether each worst case is also found under a common trend."""
        return not (self.brief or self.study.experiment.stable)

    @cached_property
    def units(self) -> Units:
        return Units.of(self.study)

    @cached_property
    def bandit(self) -> Bandit:
        return standard_bandit(self.study)

    @cached_property
    def distrusting(self) -> Bandit:
        """The same bandit for a rule that judges a known arm by its outcomes, as it does any other."""
        study, bandit = self.study, self.bandit
        first = (study.variance_range(study.arms[0])[1] or study.largest_variance) / study.largest_variance
        return replace(bandit, variances=(first, *bandit.variances[1:]), baseline_variance=0.0)

    @cached_property
    def prior(self) -> PriorAt | None:
        """The study's own prior for each challenger's lift, if it states one."""
        stated = self.study.experiment.prior
        return cache(standard_prior(stated, self.study, any_sizes=True)) if stated else None

    @property
    def goal_prior(self) -> Prior | None:
        """The prior that rules are tuned for, if the study's goal is the average loss."""
        return self.prior(1) if self.prior and self.study.experiment.goal == "average" else None

    @cached_property
    def goal_points(self) -> tuple[Floats, Floats] | None:
        """The `goal_prior` as weighted rows of means."""
        if (prior := self.goal_prior) is None:
            return None
        if self.bandit.arms == 2:
            return self.bandit.along_curve(prior.means), prior.weights
        rows = spread_over_arms(prior, self.bandit.arms, _GOAL_POINTS, np.random.default_rng([self.seed, 6]))
        return rows, np.full(len(rows), 1 / len(rows))

    @property
    def bounded_worlds(self) -> tuple[bool, ...]:
        """Whether it is steady, for each world that gets a bound. The arms must have the variances that are stated."""
        analysis = self.study.analysis
        if not analysis.worst_case or analysis.true_variance_ratio != 1 or self.brief:
            return ()
        # Under any drift a baseline is of no use. In a steady world it is, and the one-armed rule has its own bound.
        return (False,) * (not self.study.experiment.stable) if self.bandit.has_known_arm else (False, True)

    @cached_property
    def least_possible(self) -> LeastPossible | None:
        """The floor under any plan's worst case."""
        found = least_possible(self.distrusting, self.units.scale, self.workers) if self.bounded_worlds else None
        return replace(found, steady=None) if found and True not in self.bounded_worlds else found

    @cached_property
    def differences(self) -> Floats:
        """Where the curves are evaluated, in the user's units."""
        study = self.study
        if study.analysis.differences:
            return np.array(study.analysis.differences)
        if study.analysis.means:
            leads = study.experiment.sign * np.array(study.analysis.means) - self.bandit.costs * self.units.difference
            return leads[:, -1] - leads[:, :-1].max(axis=1) + self.units.worthwhile
        low, high = np.array(self.bandit.span) * (self.units.difference / study.standard_difference)
        below, above = (stretched_grid(end, _CURVE_POINTS_A_SIDE) for end in (-low, high))
        found = np.concatenate([-below[::-1], [0.0], above]) * study.standard_difference + self.units.worthwhile
        return np.union1d(found, [0.0])  # equal arms are always a point

    @cached_property
    def means(self) -> Floats:
        """The true means at each of the `differences`, in standard units."""
        if not self.study.analysis.means:
            return self.bandit.along_curve(self.units.standard_lead(self.differences))
        means = self.units.standard_means(np.array(self.study.analysis.means))
        return means if self.units.is_binary else means - means[:, :1]

    @property
    def seed(self) -> int:
        return self.study.analysis.seed

    @cached_property
    def sizing(self) -> Sizing:
        return self.study.schedule.sizing

    @cached_property
    def even_sizing(self) -> Sizing:
        """Batches that all arms can share equally, where the user has set no unit and there is room."""
        even = replace(self.sizing, unit=self.bandit.arms)  # which a calendar's dates take no notice of
        return even if self.sizing.unit == 1 and even.most_batches >= 10 * len(self.bandit.sizes) else self.sizing

    @cached_property
    def farthest(self) -> float:
        tail = np.abs(self.prior(2).means).max() if self.prior else 0
        return float(max(self.bandit.largest_gap, np.ptp(self.means, axis=1).max(), tail))

    def means_at(self, difference: float) -> Floats:
        """The point of the curves at this true difference, in the user's units."""
        return self.bandit.along_curve(np.array([self.units.standard_lead(difference)]))[0]

    def curve(self, policy: Policy, estimate: Estimate, variance: float | None = None) -> Curve:
        """The curve in the user's units, from the regret at `means`."""
        regret, scale, later = np.maximum(estimate.regret, 0) + 0.0, self.units.scale, None
        if policy.traits.opens_with_each_arm:
            later = np.maximum(regret - gaps_to_best(self.means) @ policy.bandit.opening_batches, 0) * scale
        return Curve(self.differences, regret * scale, estimate.error * scale, later, variance)

    def atom(self, means: Floats, weight: float, variance: float | None = None) -> Atom:
        lead = self.units.lift(float(means[-1] - means[:-1].max()))
        levels = tuple(self.units.levels(means).tolist())
        return Atom(lead, float(weight), levels, variance and float(variance) * self.units.variance)

    def atoms(self, prior: Prior) -> tuple[Atom, ...]:
        variances = prior.variances if self.bandit.has_known_arm else [None] * len(prior.means)
        return tuple(map(self.atom, self.bandit.along_curve(prior.means), prior.weights, variances))

    def worst(self, policy: Policy, means: Floats, regret: float, error: float, variance: float | None = None) -> Worst:
        """A worst case in the user's units. `variance` is given only where the last arm's is unknown."""
        atom, scale = self.atom(means, 1, variance), self.units.scale
        on_curve = not (means[:-1].any() or self.study.analysis.means) and variance in (None, 1)
        at_limit, loss = search_space(policy).at_limit(means), float(max(regret, 0) * scale)
        return Worst(loss, float(error * scale), atom.difference, at_limit, atom.means, on_curve, atom.variance)
