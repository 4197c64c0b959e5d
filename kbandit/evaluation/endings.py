"""Which arm ends as the winner, and when."""

import numpy as np

from ..arrays import Floats
from ..policies.base import Policy, search_space
from ..solvers.simulation import Estimate
from ..study.units import standard_harm
from .context import Evaluation
from .figures import Measured, OperatingCharacteristics
from .method import exact_method
from .simulated import SEARCH_STREAM, default_runs, point_share

_ARM_BATCHES, _FEWEST_RUNS, _MOST_RUNS = 1e5, 400, 4000  # at each point: chances to about 1%, in under a second
_GOOD_LEADS = np.array([0.25, 0.5, 1, 1.5, 2.25, 3.5])  # of a good arm, in the standard errors of an even test
_GRID_ERROR = 0.2  # of a chance, in the tolerance of the regret
ROUGH_HARM = 1 / 4
"""The effort with which a rough rule is held to the guardrail."""


def operating_characteristics(evaluation: Evaluation, policy: Policy) -> OperatingCharacteristics:
    """Which arm wins, and when, at the points of the study's curves."""
    bandit, method = policy.bandit, exact_method(evaluation, policy)
    if found := method and method.endings(evaluation.means):
        return OperatingCharacteristics(evaluation.differences, found.winning, found.time * bandit.items, None)
    runs = int(np.clip(_ARM_BATCHES / (bandit.arms * len(bandit.sizes)), _FEWEST_RUNS, _MOST_RUNS))

    def at(means: Floats) -> Floats:
        random = np.random.default_rng([evaluation.seed, 2])  # the same at every point, for a smooth chart
        end = policy.ending_at(means, runs, random, evaluation.workers.flag)
        return np.append(np.bincount(end.winners, minlength=bandit.arms) / runs, end.decided.mean())

    table = np.array(list(evaluation.workers.map(at, evaluation.means)))
    return OperatingCharacteristics(evaluation.differences, table[:, :-1], table[:, -1], runs)


def harm_chance(evaluation: Evaluation, policy: Policy, stream: int = 0, effort: float = 1) -> Measured | None:
    """The largest chance that any arm worse than the first by the study's `harm` wins; None if it sets none.

    That is when all are just so much worse, unless a good arm can knock out the first and then lose to one of them.
    """
    if (harm := standard_harm(evaluation.study)) is None:
        return None
    bandit = policy.bandit
    means = np.append(0, np.full(bandit.arms - 1, -harm.gap))[None]
    if found := _exact_challenger_wins(evaluation, policy, means):
        return found
    counted = _challengers(policy)
    if bandit.arms > 2:
        means, counted = (np.repeat(each, 1 + len(_GOOD_LEADS), axis=0) for each in (means, counted))
        leads = _GOOD_LEADS * np.sqrt(2 * bandit.arms / bandit.own)
        means[1:, -1], counted[1:, -1] = np.minimum(leads, bandit.span[1]), 0
        rough = policy.simulation(means, counted)
        runs = round(default_runs(evaluation, rough) * effort / 4)
        top = rough.glance(
            runs, evaluation.seed, evaluation.workers, SEARCH_STREAM, Estimate.shows_highest
        ).regret.argmax()
        means, counted = means[[top]], counted[[top]]
    simulation = policy.simulation(means, counted)
    runs = round(default_runs(evaluation, simulation) * effort * (1 if evaluation.study.analysis.runs else 2))
    return _measured(simulation.estimate(runs, evaluation.seed, evaluation.workers, stream))


def false_win_chance(evaluation: Evaluation, policy: Policy) -> Measured:
    """The chance that a challenger ends as the winner while all arms are equal."""
    bandit = policy.bandit
    if len(set(search_space(policy).kinds)) == 1 and not bandit.worthwhile:  # the rule favours no arm
        return Measured(1 - 1 / bandit.arms, 0.0)
    if found := _exact_challenger_wins(evaluation, policy, -bandit.costs[None]):
        return found
    simulation = policy.simulation(-bandit.costs[None], _challengers(policy))
    runs = max(round(default_runs(evaluation, simulation) * point_share(evaluation)), _MOST_RUNS)
    return _measured(simulation.estimate(runs, evaluation.seed, evaluation.workers))


def _challengers(policy: Policy) -> Floats:
    """The row by which a simulation counts the win of any arm but the first."""
    return np.minimum(np.arange(policy.bandit.arms), 1.0)[None]


def _measured(found: Estimate) -> Measured:
    return Measured(float(found.regret[0]), float(found.error[0]))


def _exact_challenger_wins(evaluation: Evaluation, policy: Policy, means: Floats) -> Measured | None:
    if not ((method := exact_method(evaluation, policy)) and (found := method.endings(means))):
        return None
    chance = float(found.winning[0, 1:].sum())
    return Measured(chance, _GRID_ERROR * method.tolerance + method.relative_error * chance)
