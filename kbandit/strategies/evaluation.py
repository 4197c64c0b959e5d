"""What strategies share while they are evaluated: the points, the effort to spend, and the way back to units."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats
from ..solvers.simulation import Estimate, Simulation
from ..solvers.worst_case import Terrain
from ..study.model import Study
from ..study.units import Units, curve_differences
from ..workers import Workers
from .result import Atom, Curve, Worst

Simulator = Callable[[Floats], Simulation]
"""Rows of means → the rule's simulation there."""

_USUAL_RUNS = 400_000
_USUAL_ARM_BATCHES = 400  # larger studies get fewer runs by default, so that they take about as long
_FEWEST_DEFAULT_RUNS = 1_000
_USUAL_POINTS = 40
_SKETCH_ARM_BATCHES = 3e6
_SEARCH_STREAM = 1


@dataclass(frozen=True)
class Figures:
    curve: Curve
    worst: Worst | None
    runs: int | None


@dataclass(frozen=True)
class Evaluation:
    study: Study
    workers: Workers

    @cached_property
    def units(self) -> Units:
        return Units.of(self.study)

    @cached_property
    def differences(self) -> Floats:
        return curve_differences(self.study)

    @cached_property
    def runs(self) -> int:
        size = len(self.study.arms) * len(self.study.experiment.sizes)
        usual = round(_USUAL_RUNS * min(1, _USUAL_ARM_BATCHES / size), -3)
        return self.study.analysis.runs or max(int(usual), _FEWEST_DEFAULT_RUNS)

    def probe(self, simulation: Simulation, effort: float) -> Estimate:
        """A search's look at some points, on runs of its own, for at most `effort` of the cost of the final curve."""
        runs = max(round(self.runs * effort * min(1, _USUAL_POINTS / simulation.points)), 64)
        return simulation.estimate(runs, self.study.analysis.seed, self.workers, _SEARCH_STREAM)

    def sketch(self, terrain: Terrain, simulator: Simulator, detail: float = 1) -> Figures:
        """The curve from as many runs as take about `detail` × 10 ms."""
        points, spread = self._points(terrain, None)
        runs = detail * _SKETCH_ARM_BATCHES / (len(points) * terrain.bandit.arms * len(terrain.bandit.sizes))
        runs = min(max(round(runs), 64), self.runs)
        estimate = simulator(points).estimate(runs, self.study.analysis.seed, self.workers)
        return self.figures(terrain, spread(estimate), None)

    def simulate(self, terrain: Terrain, simulator: Simulator) -> Iterator[Figures]:
        """Search for the worst means, then measure them and the curve ever better, on runs that no search has seen."""
        worst = None
        if self.study.analysis.worst_case:
            worst = terrain.worst_means(lambda means: self.probe(simulator(means), 1 / 4))
        points, spread = self._points(terrain, worst)
        for estimate in simulator(points).sharpen(self.runs, self.study.analysis.seed, self.workers):
            yield self.figures(terrain, spread(estimate), worst)

    def curve_means(self, terrain: Terrain) -> Floats:
        return terrain.bandit.along_curve(self.differences / self.units.difference)

    def figures(self, terrain: Terrain, estimate: Estimate, worst_means: Floats | None) -> Figures:
        """`estimate` covers the curve's points and then, if given, `worst_means`."""
        count, scale = len(self.differences), self.units.scale
        regret, error = np.maximum(estimate.regret, 0) * scale + 0.0, estimate.error * scale
        curve, worst = Curve(self.differences, regret[:count], error[:count]), None
        if worst_means is not None:
            atom = self.atom(worst_means, 1)
            on_curve = not worst_means[:-1].any()
            worst = Worst(
                float(regret[-1]),
                float(error[-1]),
                atom.difference,
                terrain.at_limit(worst_means),
                atom.means,
                on_curve,
            )
        return Figures(curve, worst, estimate.runs or None)

    def atom(self, means: Floats, weight: float) -> Atom:
        lead = float(means[-1] - means[:-1].max()) * self.units.difference
        return Atom(lead, float(weight), tuple(self.units.levels(means).tolist()))

    def _points(self, terrain: Terrain, worst: Floats | None) -> tuple[Floats, Callable[[Estimate], Estimate]]:
        """The distinct points to simulate, and how to spread their estimate over all that were asked for."""
        means = np.vstack([self.curve_means(terrain), *([] if worst is None else [worst])])
        if terrain.is_symmetric:
            means = terrain.bandit.along_curve(np.abs(means[:, 1] - means[:, 0]))
        points, place = np.unique(means, axis=0, return_inverse=True)
        return points, lambda estimate: Estimate(estimate.regret[place], estimate.error[place], estimate.runs)
