"""The figures beyond the mean, in the user's units."""

from dataclasses import replace

import numpy as np

from ..arrays import Floats
from ..solvers.outlook import PERCENTILES, sample
from ..solvers.policy import Policy
from ..solvers.simulation import Estimate
from .evaluation import Evaluation
from .result import Measured, Outlook, Worst

_HARD_DIFFERENCE = 3.6  # where two arms' regret peaks; one arm's does at half that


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
        policy = policy.in_world(replace(bandit.world, variance_ratio=variance / units.variance))
    found = sample(policy, means, evaluation.seed, evaluation.workers)

    def measured(estimate: Estimate, unit: float) -> list[Measured]:
        pairs = zip(np.ravel(estimate.regret), np.ravel(estimate.error), strict=True)
        return [Measured(float(value * unit) + 0.0, float(error * abs(unit))) for value, error in pairs]

    return Outlook(
        evaluation.atom(means, 1).difference,
        found.percentiles.runs,
        dict(zip(PERCENTILES, measured(found.percentiles, units.scale), strict=True)),
        measured(found.wrong_winner, 1)[0],
        tuple(measured(found.shares, bandit.items)),
        measured(found.lift_bias, units.difference)[0] if found.lift_bias else None,
    )
