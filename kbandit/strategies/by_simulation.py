"""A policy's figures by simulation, and how much effort each part gets."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Floats
from ..solvers import outlook
from ..solvers.corridor import NEVER, Elimination
from ..solvers.policy import Policy
from ..solvers.simulation import Estimate, Simulation
from ..solvers.tuning import Gauge
from .evaluation import Evaluation
from .result import Figures, Measured, Outlook, Worst

_USUAL_RUNS, _FEWEST_DEFAULT_RUNS = 400_000, 1_000
_USUAL_POINTS = 40
_CURVE_NANOSECONDS = 2e9  # costlier rules get fewer runs by default, so that they take about as long
_SKETCH_NANOSECONDS = 5e6
_SEARCH_STREAM = 1
_LARGEST_STRESS = 1000.0
_HARD_DIFFERENCE = 3.6  # where two arms' regret peaks; one arm's does at half that


def default_runs(evaluation: Evaluation, simulation: Simulation) -> int:
    affordable = round(_CURVE_NANOSECONDS / _USUAL_POINTS / simulation.cost, -3)
    return evaluation.study.analysis.runs or int(min(max(affordable, _FEWEST_DEFAULT_RUNS), _USUAL_RUNS))


def _measuring_share(evaluation: Evaluation) -> float:
    """Many strategies share the default effort. Designing never does, so a rule is the same in any company."""
    return 1.0 if evaluation.study.analysis.runs else min(1.0, 3 / evaluation.company)


def _final_runs(evaluation: Evaluation, simulation: Simulation) -> int:
    runs = default_runs(evaluation, simulation)
    return (
        runs
        if _measuring_share(evaluation) == 1
        else int(max(round(runs * _measuring_share(evaluation), -3), _FEWEST_DEFAULT_RUNS))
    )


def probe(evaluation: Evaluation, policy: Policy, means: Floats, effort: float) -> Estimate:
    return probe_all(evaluation, [policy], means, effort)[0]


def probe_all(evaluation: Evaluation, policies: Sequence[Policy], means: Floats, effort: float) -> list[Estimate]:
    """A search's look at some points, on runs of its own, for at most `effort` of the cost of the final curve."""
    simulations = [policy.simulation(means) for policy in policies]
    runs = max(
        round(default_runs(evaluation, simulations[0]) * effort * min(1, _USUAL_POINTS / len(means) / len(policies))),
        128,
    )
    return [
        each.estimate(runs, evaluation.study.analysis.seed, evaluation.workers, _SEARCH_STREAM) for each in simulations
    ]


def gauge(evaluation: Evaluation, build: Callable[[Floats], Policy]) -> Gauge:
    return lambda trials, means, effort: probe_all(evaluation, [build(each) for each in trials], means, effort)


def sketch(evaluation: Evaluation, policy: Policy, detail: float = 1) -> Figures:
    """The curve from as many runs as take about `detail` × 5 ms."""
    simulation, spread = _simulation(evaluation, policy, None)
    runs = min(
        max(round(detail * _SKETCH_NANOSECONDS / simulation.points / simulation.cost), 64),
        default_runs(evaluation, simulation),
    )
    return evaluation.figures(
        policy, spread(simulation.estimate(runs, evaluation.study.analysis.seed, evaluation.workers)), None
    )


def simulate(evaluation: Evaluation, policy: Policy) -> Iterator[tuple[Figures, float]]:
    """Search for the worst means, then measure them and the curve ever better, on runs that no search has seen."""
    worst = None
    if evaluation.study.analysis.worst_case:
        worst = _search(evaluation, policy, 1 / 4, 0.15)
    simulation, spread = _simulation(evaluation, policy, worst)
    runs = _final_runs(evaluation, simulation)
    for estimate in simulation.sharpen(runs, evaluation.study.analysis.seed, evaluation.workers):
        if estimate.runs >= min(runs / 16, 20_000):  # anything rougher would be a step back from the sketches
            yield evaluation.figures(policy, spread(estimate), worst), estimate.runs / runs


def worst_with_drift(evaluation: Evaluation, policy: Policy, still: Worst) -> Worst | None:
    """The worse of a common trend up and down, of 10% of the baseline but at least 5 standard units."""
    bandit = policy.bandit
    if not evaluation.with_drift:
        return None
    if isinstance(policy, Elimination) and (policy.bounds.min() >= NEVER or not (bandit.rates or bandit.has_known_arm)):
        return still  # arms that share every batch share every drift
    found = []
    for sign in (1, -1):
        moved = policy.in_world(replace(bandit.world, trend=bandit.world.trend + sign * stress(evaluation)))
        means = _search(evaluation, moved, 1 / 16, 0.25)
        simulation = moved.simulation(means[None])
        estimate = simulation.estimate(
            default_runs(evaluation, simulation), evaluation.study.analysis.seed, evaluation.workers
        )
        found.append(evaluation.worst(moved, means, float(estimate.regret[0]), float(estimate.error[0])))
    return max(found, key=lambda worst: worst.regret)


def stress(evaluation: Evaluation) -> float:
    size = max(0.1 * abs(evaluation.units.baseline) / evaluation.units.difference, 5)
    return min(size, max(_LARGEST_STRESS, min(10 * evaluation.bandit.reach, 10 * _LARGEST_STRESS)))


def telling_means(evaluation: Evaluation, worst: Worst) -> Floats:
    """The worst case's means. At the range's edge no run goes wrong, so there it is a difference hard to detect."""
    bandit = evaluation.bandit
    if worst.at_limit:
        hard = _HARD_DIFFERENCE / (1 + bandit.has_known_arm) * (-1 if bandit.arms == 2 and worst.difference < 0 else 1)
        return bandit.along_curve(np.clip([hard], *bandit.span))[0]
    if len(worst.means) == 2:  # the difference keeps digits that a large baseline takes from the means
        return np.array([0, worst.difference / evaluation.units.difference])
    return np.round(evaluation.units.standard_means(np.array(worst.means)), 6)


def outlook_at(evaluation: Evaluation, policy: Policy, means: Floats, variance: float | None = None) -> Outlook:
    units, bandit = evaluation.units, policy.bandit
    if variance:
        policy = replace(
            policy, bandit=replace(bandit, world=replace(bandit.world, variance_ratio=variance / units.variance))
        )
    found = outlook.sample(policy, means, evaluation.study.analysis.seed, evaluation.workers)

    def measured(estimate: Estimate, unit: float) -> list[Measured]:
        pairs = zip(np.ravel(estimate.regret), np.ravel(estimate.error), strict=True)
        return [Measured(float(value * unit) + 0.0, float(error * abs(unit))) for value, error in pairs]

    return Outlook(
        evaluation.atom(means, 1).difference,
        found.percentiles.runs,
        dict(zip(outlook.PERCENTILES, measured(found.percentiles, units.scale), strict=True)),
        measured(found.wrong_winner, 1)[0],
        tuple(measured(found.shares, bandit.items)),
        measured(found.lift_bias, units.difference)[0] if found.lift_bias else None,
    )


def _search(evaluation: Evaluation, policy: Policy, effort: float, spacing: float) -> Floats:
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
