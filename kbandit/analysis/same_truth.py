"""Every strategy at one and the same truth, so that their figures can be set side by side."""

from dataclasses import dataclass

from ..evaluation.context import Evaluation
from ..evaluation.distribution import distribution_at, is_far_out, telling_means
from ..evaluation.endings import operating_characteristics
from ..evaluation.figures import Distribution, Measured, OperatingCharacteristics
from ..evaluation.method import rough_measure
from ..solvers.bandit import gaps_to_best
from ..workers import Workers
from .result import Result
from .strategy_result import StrategyResult

_EFFORT = 0.5  # of the runs that a point of a curve gets


@dataclass(frozen=True)
class AtTruth:
    """One strategy's expected loss at the common truth, and its single runs."""

    strategy: StrategyResult
    loss: Measured
    runs: Distribution


def at_truth_of(
    result: Result, plan: StrategyResult, workers: Workers, difference: float | None = None
) -> tuple[AtTruth, ...]:
    """Every strategy's figures at a true `difference` in the user's units.

    By default at the truth of the plan's `outlook`: its worst case, or a hard difference if that is far out.
    """
    evaluation, worst = Evaluation(result.study, workers), plan.worst if difference is None else None
    scale, ratio = evaluation.units.scale, result.study.analysis.true_variance_ratio
    if difference is not None:
        means = evaluation.means_at(difference)
    elif worst:
        means = telling_means(evaluation, worst)
        ratio = worst.variance / evaluation.units.variance if worst.variance else ratio
    else:
        return ()

    def figures(strategy: StrategyResult) -> AtTruth:
        policy = strategy.policy.in_world(variance_ratio=ratio)
        is_own = strategy.design is plan.design and plan.criterion != "relative"
        runs = plan.outlook if worst and is_own and not plan.settings.is_rival else None  # a rival's has few runs
        if not (runs and runs.difference == evaluation.atom(means, 1).difference):
            runs = distribution_at(evaluation, policy, means)
        if worst and is_own and not is_far_out(evaluation, worst):
            return AtTruth(strategy, Measured(worst.regret, worst.error), runs)
        found = rough_measure(evaluation, policy, _EFFORT)(means[None])
        return AtTruth(strategy, Measured(max(float(found.regret[0]), 0) * scale, float(found.error[0]) * scale), runs)

    return tuple(map(figures, result.with_alternatives))


def in_a_close_race(
    result: Result, plan: StrategyResult, workers: Workers, endings: OperatingCharacteristics | None = None
) -> Distribution:
    """The plan's single runs at the point of its curve where wrong winners cost most.

    A good plan's curve is nearly flat, so its worst case can lie at a difference where it hardly ever errs.
    `endings` are the plan's own, if they are at hand.
    """
    evaluation = Evaluation(result.study, workers)
    policy = plan.policy.in_world(variance_ratio=result.study.analysis.true_variance_ratio)
    if not (endings and policy is plan.policy):
        endings = operating_characteristics(evaluation, policy)
    costs = (endings.winning * gaps_to_best(evaluation.means)).sum(axis=1)
    return distribution_at(evaluation, policy, evaluation.means[costs.argmax()])
