"""Further figures of a result's strategies, at a true difference that the user picks."""

import numpy as np

from ..arrays import Floats
from ..solvers.one_armed.regret import Regrets
from ..solvers.one_armed.trial import Trial
from ..solvers.outlook import sample
from ..strategies.evaluation import Evaluation
from ..strategies.outlook import outlook_at
from ..strategies.result import Outlook, StrategyResult
from ..workers import Workers
from .result import Result


def outlooks_at(result: Result, difference: float, workers: Workers) -> list[tuple[str, Outlook]]:
    evaluation = Evaluation(result.study, workers)
    means = evaluation.bandit.along_curve(np.array([difference / result.units.difference]))[0]
    return [(each.name, outlook_at(evaluation, each.design.policy, means)) for each in result.with_alternatives]


def stopping_chances(
    result: Result, strategy: StrategyResult, difference: float, workers: Workers
) -> tuple[Floats, float]:
    """The chance that an arm is first dropped after each number of batches, and that of ending on a worse arm."""
    policy, mean = strategy.design.policy, np.array([difference / result.units.difference])
    if isinstance(policy, Trial) and strategy.method == "exact":
        dropped = 1 - Regrets(policy.rule, workers, 1.5).still_on(mean, 1.0)[:, 0]
        wrong = dropped[-1] if difference > 0 else (1 - dropped[-1]) * (difference < 0)
    else:
        found = sample(policy, policy.bandit.along_curve(mean)[0], result.study.analysis.seed, workers)
        dropped, wrong = found.dropped, found.wrong_winner.regret
    return np.maximum(np.diff(dropped, prepend=0), 0), float(wrong)
