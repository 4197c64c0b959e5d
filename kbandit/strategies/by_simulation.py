"""A policy's figures by simulation, and how much effort each part gets."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ..arrays import Floats
from ..solvers.policy import Policy
from ..solvers.simulation import Estimate, Simulation
from ..solvers.tuning import Gauge
from .evaluation import Evaluation
from .result import Figures

_USUAL_RUNS, _FEWEST_DEFAULT_RUNS = 400_000, 1_000
_USUAL_POINTS = 40
_CURVE_NANOSECONDS = 2e9  # costlier rules get fewer runs by default, so that they take about as long
_SKETCH_NANOSECONDS = 5e6
_SEARCH_STREAM = 1


def default_runs(evaluation: Evaluation, simulation: Simulation) -> int:
    affordable = round(_CURVE_NANOSECONDS / _USUAL_POINTS / simulation.cost, -3)
    return evaluation.study.analysis.runs or int(min(max(affordable, _FEWEST_DEFAULT_RUNS), _USUAL_RUNS))


def _measuring_share(evaluation: Evaluation) -> float:
    """Many strategies share the default effort. Designing never does, so a rule is the same in any company."""
    return 1.0 if evaluation.study.analysis.runs else min(1.0, 3 / evaluation.company)


def _final_runs(evaluation: Evaluation, simulation: Simulation) -> int:
    runs, share = default_runs(evaluation, simulation), _measuring_share(evaluation)
    return runs if share == 1 else int(max(round(runs * share, -3), _FEWEST_DEFAULT_RUNS))


def probe(evaluation: Evaluation, policy: Policy, means: Floats, effort: float) -> Estimate:
    return probe_all(evaluation, [policy], means, effort)[0]


def probe_all(evaluation: Evaluation, policies: Sequence[Policy], means: Floats, effort: float) -> list[Estimate]:
    """A search's look at some points, on runs of its own, for at most `effort` of the cost of the final curve."""
    simulations = [policy.simulation(means) for policy in policies]
    effort *= min(1, _USUAL_POINTS / len(means) / len(policies))
    runs = max(round(default_runs(evaluation, simulations[0]) * effort), 128)
    return [each.estimate(runs, evaluation.seed, evaluation.workers, _SEARCH_STREAM) for each in simulations]


def gauge(evaluation: Evaluation, build: Callable[[Floats], Policy]) -> Gauge:
    return lambda trials, means, effort: probe_all(evaluation, [build(each) for each in trials], means, effort)


def sketch(evaluation: Evaluation, policy: Policy, detail: float = 1) -> Figures:
    """The curve from as many runs as take about `detail` × 5 ms."""
    simulation, spread = _simulation(evaluation, policy, None)
    affordable = round(detail * _SKETCH_NANOSECONDS / simulation.points / simulation.cost)
    runs = min(max(affordable, 64), default_runs(evaluation, simulation))
    return evaluation.figures(policy, spread(simulation.estimate(runs, evaluation.seed, evaluation.workers)), None)


def simulate(evaluation: Evaluation, policy: Policy) -> Iterator[tuple[Figures, float]]:
    """Search for the worst means, then measure them and the curve ever better, on runs that no search has seen."""
    worst = None
    if evaluation.study.analysis.worst_case:
        worst = find_worst_means(evaluation, policy, 1 / 4, 0.15)
    simulation, spread = _simulation(evaluation, policy, worst)
    runs = _final_runs(evaluation, simulation)
    for estimate in simulation.sharpen(runs, evaluation.seed, evaluation.workers):
        if estimate.runs >= min(runs / 16, 20_000):  # anything rougher would be a step back from the sketches
            yield evaluation.figures(policy, spread(estimate), worst), estimate.runs / runs


def find_worst_means(evaluation: Evaluation, policy: Policy, effort: float, spacing: float) -> Floats:
    effort *= _measuring_share(evaluation)
    return policy.terrain.worst_means(
        lambda means: probe(evaluation, policy, means, effort),
        lambda means: probe(evaluation, policy, means, effort * _USUAL_POINTS / max(len(means), 4)),
        spacing,
    )


def _simulation(
    evaluation: Evaluation, policy: Policy, worst: Floats | None
) -> tuple[Simulation, Callable[[Estimate], Estimate]]:
    """The simulation of the distinct points, and how to spread its estimate over all that were asked for."""
    means = np.vstack([evaluation.means, *([] if worst is None else [worst])])
    if policy.terrain.is_symmetric:
        means = policy.bandit.along_curve(np.abs(means[:, 1] - means[:, 0]))
    points, place = np.unique(means, axis=0, return_inverse=True)
    return policy.simulation(points), lambda found: Estimate(found.regret[place], found.error[place], found.runs)
