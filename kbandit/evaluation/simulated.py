"""A policy's figures by simulation, and how much effort each part gets."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

import numpy as np

from ..arrays import Counts, Floats
from ..kernels.native import RUNS_PER_BLOCK
from ..policies.base import Policy, search_space
from ..solvers.peaks import contenders, highest
from ..solvers.simulation import Enough, Estimate, Simulation
from ..solvers.tuning import Gauge
from ..solvers.worst_case import Measure
from .context import Evaluation
from .figures import Figures, Worst

_USUAL_RUNS, _FEWEST_DEFAULT_RUNS = 400_000, 1_000  # errors of about 0.2% and 4%
_POINT_RUNS, _ROUGH = 5000, 0.005  # so many runs give a worst case to about 1%; a share of it that is rough
_USUAL_POINTS = 40  # of a curve
_WORSE_POINTS = 8
_SHARING = 32  # of a prior's draws, on the same variates
_LEAST_SEARCH = 1 / 64  # of the default runs: with fewer, noise hides whole peaks
_JUDGING, _ROUGH_JUDGING = 8, 3  # times a search's runs, to choose among its peaks
_PLAY_OFF = 1 / 2  # of the default runs, for distant peaks that are too close to call
_CURVE_NANOSECONDS = 2e9  # costlier rules get fewer runs by default, so that they take about as long
_SKETCH_NANOSECONDS = 5e6
SEARCH_STREAM = 1
"""Searches use runs that no reported figure does."""


def default_runs(evaluation: Evaluation, simulation: Simulation) -> int:
    """The study's own number, or as many as can be afforded."""
    affordable = round(_CURVE_NANOSECONDS / _USUAL_POINTS / simulation.cost, -3)
    usual = min(affordable, _USUAL_RUNS) / simulation.worth
    return evaluation.study.analysis.runs or int(max(usual, _FEWEST_DEFAULT_RUNS))


def _measuring_share(evaluation: Evaluation) -> float:
    return 1.0 if evaluation.study.analysis.runs else evaluation.effort


def point_share(evaluation: Evaluation) -> float:
    """The share of the default runs for a figure at one point, which is cheap beside a curve."""
    return min(3 * _measuring_share(evaluation), 1.0)


def worst_at(evaluation: Evaluation, policy: Policy, means: Floats) -> Worst:
    """The worst case as measured at this one point, with more runs than a curve can afford."""
    simulation = policy.simulation(means[None])
    usual = default_runs(evaluation, simulation)
    runs = max(usual * point_share(evaluation), min(usual / 3, _POINT_RUNS / simulation.worth))
    runs = min(round(simulation.made_up(runs)), usual)
    found = simulation.estimate(runs, evaluation.seed, evaluation.workers)
    return evaluation.worst(policy, means, found.regret[0], found.error[0])


def _probe_all(
    evaluation: Evaluation, policies: Sequence[Policy], means: Floats, effort: float, is_enough: Enough | None = None
) -> list[Estimate]:
    simulations = [policy.simulation(means) for policy in policies]
    if evaluation.goal_points and means is evaluation.goal_points[0] and evaluation.bandit.arms > 2:
        simulations = [each.apart(_SHARING) for each in simulations]
    effort *= min(1, _USUAL_POINTS / len(means) / len(policies))
    runs = default_runs(evaluation, simulations[0]) * effort
    runs = max(round(runs / RUNS_PER_BLOCK), 1) * RUNS_PER_BLOCK
    drawn = runs, evaluation.seed, evaluation.workers, SEARCH_STREAM
    return [each.glance(*drawn, is_enough) if is_enough else each.estimate(*drawn) for each in simulations]


def probe(evaluation: Evaluation, policy: Policy, effort: float, is_enough: Enough | None = None) -> Measure:
    """A search's look at some points, on runs of its own, for at most `effort` of the cost of the final curve."""
    return lambda means: _probe_all(evaluation, [policy], means, effort, is_enough)[0]


def loss_when_worse(evaluation: Evaluation, policy: Policy, effort: float) -> float:
    """Roughly the mean regret while every challenger is worse than the first arm, by any amount within the range."""
    bandit = policy.bandit
    lifts = bandit.span[0] * (np.arange(_WORSE_POINTS) + 0.5) / _WORSE_POINTS
    return float(probe(evaluation, policy, effort)(np.outer(lifts, np.arange(bandit.arms) > 0)).regret.mean())


def gauge(evaluation: Evaluation, build: Callable[[Floats], Policy]) -> Gauge:
    """A `probe` for a tuner, which `build`s a policy from each row of settings."""
    built = lru_cache(maxsize=4)(lambda settings: build(np.array(settings)))  # a round asks for its own many times

    def measure(trials: Floats, means: Floats, effort: float) -> list[Estimate]:
        is_enough = Estimate.shows_height if len(trials) == 1 else None  # rules are compared on the same runs
        return _probe_all(evaluation, [built(tuple(each)) for each in trials.tolist()], means, effort, is_enough)

    return measure


def worst_means(evaluation: Evaluation, policy: Policy, effort: float, spacing: float) -> Floats:
    """The true means at which the policy loses most. An unknown variance is taken at its top."""
    effort, space = effort * _measuring_share(evaluation), search_space(policy)
    least = max(effort, _LEAST_SEARCH)
    judging = least * (_ROUGH_JUDGING if evaluation.is_rough else _JUDGING)
    screen, judge = (probe(evaluation, policy, each, Estimate.shows_height) for each in (least, judging))
    choose, play_off = (probe(evaluation, policy, each, Estimate.shows_highest) for each in (judging, _PLAY_OFF))
    peaks = highest(space.peaks(lambda _: screen, spacing))
    for measure in (choose, play_off):
        peaks = contenders(peaks, measure(space.means_of(peaks))) if peaks[1:] else peaks
    top = space.summit(screen, judge, peaks[0]) if policy.bandit.arms > 2 else peaks[0]
    return space.means(top.gaps)


def sketch(evaluation: Evaluation, policy: Policy, detail: float) -> Figures:
    """The curve from as many runs as take about `detail` × 5 ms."""
    simulation, place = _distinct(policy, evaluation.means)
    affordable = round(detail * _SKETCH_NANOSECONDS / simulation.points / simulation.cost)
    runs = min(max(affordable, 64), default_runs(evaluation, simulation))
    found = simulation.estimate(runs, evaluation.seed, evaluation.workers)
    return Figures("simulate", evaluation.curve(policy, found.at(place)), runs=runs)


def figures(evaluation: Evaluation, policy: Policy) -> Iterator[tuple[Figures, float]]:
    """Search for the worst means, then measure them and the curve ever better, on runs that no search has seen."""
    worst = [worst_means(evaluation, policy, 1 / 16, 0.2)] if evaluation.study.analysis.worst_case else []
    simulation, place = _distinct(policy, np.vstack([evaluation.means, *worst]))
    runs, share = default_runs(evaluation, simulation), _measuring_share(evaluation)
    if share != 1:
        runs = int(max(round(simulation.made_up(runs * share), -2), _FEWEST_DEFAULT_RUNS * min(8 * share, 1)))
    latest = None
    for found in simulation.sharpen(runs, evaluation.seed, evaluation.workers):
        if found.runs < min(runs / 16, 20_000):  # anything rougher would be a step back from the sketches
            continue
        if evaluation.is_watched or not latest or found.runs == runs:
            curve = evaluation.curve(policy, found.at(place[: len(evaluation.means)]))
            top = evaluation.worst(policy, worst[0], found.regret[place[-1]], found.error[place[-1]]) if worst else None
            latest = Figures("simulate", curve, top, found.runs)
        yield latest, found.runs / runs
    if top and share < 1 and top.error > _ROUGH * top.regret:
        yield Figures("simulate", curve, worst_at(evaluation, policy, worst[0]), runs), 1.0


def _distinct(policy: Policy, means: Floats) -> tuple[Simulation, Counts]:
    """The simulation of the points that differ, and each row's place among them."""
    if search_space(policy).is_symmetric:
        means = policy.bandit.along_curve(np.abs(means[:, 1] - means[:, 0]))
    points, place = np.unique(means, axis=0, return_inverse=True)
    return policy.simulation(points), place
