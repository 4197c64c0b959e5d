"""What strategies share while they are evaluated: the points, the effort to spend, and the way back to units."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Floats
from ..solvers import outlook
from ..solvers.bandit import Bandit, dense_grid, gaps_to_best
from ..solvers.corridor import NEVER, Elimination
from ..solvers.policy import Policy
from ..solvers.priors import Prior
from ..solvers.refinement import refine
from ..solvers.schedule import Sizing
from ..solvers.simulation import Estimate, Simulation
from ..solvers.tuning import Gauge
from ..solvers.worst_case import summit
from ..study.model import Study
from ..study.units import Units, curve_differences, curve_means, standard_bandit
from ..workers import Workers
from .result import Atom, Curve, Figures, Measured, Outlook, Worst

RegretCurve = Callable[[Floats], Floats]
"""Two arms' regret at each standard difference."""

_USUAL_RUNS, _FEWEST_DEFAULT_RUNS = 400_000, 1_000
_USUAL_POINTS = 40
_CURVE_NANOSECONDS = 2e9  # costlier rules get fewer runs by default, so that they take about as long
_SKETCH_NANOSECONDS = 5e6
_SEARCH_STREAM = 1
_GAUSSIAN_MODEL_ERROR = 1e-3
_LARGEST_STRESS = 1000.0
_HARD_DIFFERENCE = 3.6  # where two arms' regret peaks; one arm's does at half that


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
    def sizing(self) -> Sizing:
        experiment = self.study.experiment
        return Sizing(experiment.items, experiment.smallest_batch, experiment.batch_unit)

    @property
    def even_sizing(self) -> Sizing:
        """Batches that all arms can share equally, where the user has set no unit and there is room."""
        even = replace(self.sizing, unit=self.bandit.arms)
        return even if self.sizing.unit == 1 and even.most_batches >= 10 * len(self.bandit.sizes) else self.sizing

    @property
    def farthest(self) -> float:
        return max(self.bandit.reach, float(np.ptp(self.means, axis=1).max()))

    def trusts_gaussian(self, bandit: Bandit) -> bool:
        """Whether figures from the Gaussian model should be reported, where a strategy has them."""
        method, rates = self.study.analysis.method, bandit.rates
        if method != "auto" or rates is None:
            return method != "simulate"
        spread = rates.base * (1 - rates.base)
        stated = self.units.variance * np.array(bandit.variances)[int(bandit.has_known_arm) :]
        # The variance must barely change across the peak, and the smallest batch must hold many events.
        steady = bandit.items * spread >= 1e6 * (1 - 2 * rates.base) ** 2 + 1e4
        return steady and min(bandit.sizes) * spread >= 1000 and bool(np.allclose(stated, spread, rtol=1e-4, atol=0))

    def runs(self, simulation: Simulation) -> int:
        affordable = round(_CURVE_NANOSECONDS / _USUAL_POINTS / simulation.cost, -3)
        return self.study.analysis.runs or int(min(max(affordable, _FEWEST_DEFAULT_RUNS), _USUAL_RUNS))

    @property
    def _measuring_share(self) -> float:
        """Many strategies share the default effort. Designing never does, so a rule is the same in any company."""
        return 1.0 if self.study.analysis.runs else min(1.0, 3 / self.company)

    def _final_runs(self, simulation: Simulation) -> int:
        runs = self.runs(simulation)
        return (
            runs
            if self._measuring_share == 1
            else int(max(round(runs * self._measuring_share, -3), _FEWEST_DEFAULT_RUNS))
        )

    def probe(self, policy: Policy, means: Floats, effort: float) -> Estimate:
        return self.probe_all([policy], means, effort)[0]

    def probe_all(self, policies: Sequence[Policy], means: Floats, effort: float) -> list[Estimate]:
        """A search's look at some points, on runs of its own, for at most `effort` of the cost of the final curve."""
        simulations = [policy.simulation(means) for policy in policies]
        runs = max(round(self.runs(simulations[0]) * effort * min(1, _USUAL_POINTS / len(means) / len(policies))), 128)
        return [each.estimate(runs, self.study.analysis.seed, self.workers, _SEARCH_STREAM) for each in simulations]

    def gauge(self, build: Callable[[Floats], Policy]) -> Gauge:
        return lambda trials, means, effort: self.probe_all([build(each) for each in trials], means, effort)

    def sketch(self, policy: Policy, detail: float = 1) -> Figures:
        """The curve from as many runs as take about `detail` × 5 ms."""
        simulation, spread = self._simulation(policy, None)
        runs = min(
            max(round(detail * _SKETCH_NANOSECONDS / simulation.points / simulation.cost), 64), self.runs(simulation)
        )
        return self.figures(policy, spread(simulation.estimate(runs, self.study.analysis.seed, self.workers)), None)

    def simulate(self, policy: Policy) -> Iterator[tuple[Figures, float]]:
        """Search for the worst means, then measure them and the curve ever better, on runs that no search has seen."""
        worst = None
        if self.study.analysis.worst_case:
            worst = self._search(policy, 1 / 4, 0.15)
        simulation, spread = self._simulation(policy, worst)
        runs = self._final_runs(simulation)
        for estimate in simulation.sharpen(runs, self.study.analysis.seed, self.workers):
            if estimate.runs >= min(runs / 16, 20_000):  # anything rougher would be a step back from the sketches
                yield self.figures(policy, spread(estimate), worst), estimate.runs / runs

    def worst_with_drift(self, policy: Policy, still: Worst) -> Worst | None:
        """The worse of a common trend up and down, of 10% of the baseline but at least 5 standard units."""
        bandit = policy.bandit
        if not self.with_drift:
            return None
        if isinstance(policy, Elimination) and (
            policy.bounds.min() >= NEVER or not (bandit.rates or bandit.has_known_arm)
        ):
            return still  # arms that share every batch share every drift
        found = []
        for sign in (1, -1):
            moved = policy.in_world(replace(bandit.world, trend=bandit.world.trend + sign * self.stress))
            means = self._search(moved, 1 / 16, 0.25)
            simulation = moved.simulation(means[None])
            estimate = simulation.estimate(self.runs(simulation), self.study.analysis.seed, self.workers)
            found.append(self._worst(moved, means, float(estimate.regret[0]), float(estimate.error[0])))
        return max(found, key=lambda worst: worst.regret)

    @property
    def stress(self) -> float:
        size = max(0.1 * abs(self.units.baseline) / self.units.difference, 5)
        return min(size, max(_LARGEST_STRESS, min(10 * self.bandit.reach, 10 * _LARGEST_STRESS)))

    def exact(
        self,
        policy: Policy,
        curves: Callable[[float], RegretCurve],
        resolutions: Sequence[float],
        tolerance: float = 1e-5,
    ) -> Figures:
        """Two arms' figures, from ever finer curves until two agree."""
        made = dict(zip(resolutions, self.workers.map(curves, resolutions[:2]), strict=False))
        worst = self.summit(policy.bandit, made[resolutions[1]]) if self.study.analysis.worst_case else None
        points = np.append(self.means[:, 1] - self.means[:, 0], [] if worst is None else worst[1])
        *_, (regret, error) = refine(
            lambda resolution: (made.get(resolution) or curves(resolution))(points), lambda x: x, resolutions, tolerance
        )
        return self.figures(policy, Estimate(regret, error), worst)

    def preview(self, policy: Policy, curve: RegretCurve) -> Figures:
        regret = curve(self.means[:, 1] - self.means[:, 0])
        return self.figures(policy, Estimate(regret, np.zeros(len(regret))), None)

    @staticmethod
    def summit(bandit: Bandit, curve: RegretCurve) -> Floats:
        grid = dense_grid(bandit.span, 2.0)
        regret = curve(grid) * (1 + 1e-7 * np.sign(grid))  # of two equal peaks, the one on the right
        return np.array([0, summit(grid, regret)[0]])

    def figures(self, policy: Policy, estimate: Estimate, worst_means: Floats | None, gaussian: bool = True) -> Figures:
        """`estimate` covers the curve's points and then, if given, `worst_means`."""
        count, regret, error = len(self.differences), np.maximum(estimate.regret, 0) + 0.0, estimate.error
        if gaussian and policy.bandit.rates and not estimate.runs and self.study.analysis.method == "auto":
            error = error + _GAUSSIAN_MODEL_ERROR * regret
        later = None
        if policy.opening_shares.any():
            later = np.maximum(regret[:count] - gaps_to_best(self.means) @ policy.opening_shares, 0) * self.units.scale
        curve = Curve(self.differences, regret[:count] * self.units.scale, error[:count] * self.units.scale, later)
        worst = None if worst_means is None else self._worst(policy, worst_means, float(regret[-1]), float(error[-1]))
        return Figures("simulate" if estimate.runs else "exact", curve, worst, estimate.runs or None)

    def telling_means(self, worst: Worst) -> Floats:
        """The worst case's means. At the range's edge no run goes wrong, so there it is a difference hard to detect."""
        if worst.at_limit:
            return self.bandit.along_curve(
                np.array([min(_HARD_DIFFERENCE * (1 - self.bandit.has_known_arm / 2), self.bandit.span[1])])
            )[0]
        if len(worst.means) == 2:  # the difference keeps digits that a large baseline takes from the means
            return np.array([0, worst.difference / self.units.difference])
        return np.round(self.units.standard_means(np.array(worst.means)), 6)

    def outlook(self, policy: Policy, means: Floats, variance: float | None = None) -> Outlook:
        units, bandit = self.units, policy.bandit
        if variance:
            policy = replace(
                policy, bandit=replace(bandit, world=replace(bandit.world, variance_ratio=variance / units.variance))
            )
        found = outlook.sample(policy, means, self.study.analysis.seed, self.workers)

        def measured(estimate: Estimate, unit: float) -> list[Measured]:
            pairs = zip(np.ravel(estimate.regret), np.ravel(estimate.error), strict=True)
            return [Measured(float(value * unit) + 0.0, float(error * abs(unit))) for value, error in pairs]

        return Outlook(
            self.atom(means, 1).difference,
            found.percentiles.runs,
            dict(zip(outlook.PERCENTILES, measured(found.percentiles, units.scale), strict=True)),
            measured(found.wrong_winner, 1)[0],
            tuple(measured(found.shares, bandit.items)),
            measured(found.lift_bias, units.difference)[0] if found.lift_bias else None,
        )

    def atom(self, means: Floats, weight: float, variance: float | None = None) -> Atom:
        lead = float(means[-1] - means[:-1].max()) * self.units.difference
        levels = tuple(self.units.levels(means).tolist())
        return Atom(lead, float(weight), levels, variance and float(variance) * self.units.variance)

    def atoms(self, prior: Prior) -> tuple[Atom, ...]:
        variances = prior.variances if self.bandit.has_known_arm else [None] * len(prior.means)
        return tuple(map(self.atom, self.bandit.along_curve(prior.means), prior.weights, variances))

    def _search(self, policy: Policy, effort: float, spacing: float) -> Floats:
        effort *= self._measuring_share
        return policy.terrain.worst_means(
            lambda means: self.probe(policy, means, effort),
            lambda means: self.probe(policy, means, effort * _USUAL_POINTS / max(len(means), 4)),
            spacing,
        )

    def _worst(self, policy: Policy, means: Floats, regret: float, error: float) -> Worst:
        atom, scale = self.atom(means, 1), self.units.scale
        on_curve = not (means[:-1].any() or self.study.analysis.means)
        return Worst(
            regret * scale, error * scale, atom.difference, policy.terrain.at_limit(means), atom.means, on_curve
        )

    def _simulation(self, policy: Policy, worst: Floats | None) -> tuple[Simulation, Callable[[Estimate], Estimate]]:
        """The simulation of the distinct points, and how to spread its estimate over all that were asked for."""
        means = np.vstack([self.means, *([] if worst is None else [worst])])
        if policy.terrain.is_symmetric:
            means = policy.bandit.along_curve(np.abs(means[:, 1] - means[:, 0]))
        points, place = np.unique(means, axis=0, return_inverse=True)
        return policy.simulation(points), lambda found: Estimate(found.regret[place], found.error[place], found.runs)
