"""The worst case under a common trend."""

import numpy as np

from ..policies.base import Policy
from .context import Evaluation
from .figures import Worst
from .simulated import worst_at, worst_means

_SHARE_OF_BASELINE, _SMALLEST = 0.1, 5.0  # a usual seasonal swing, and in standard units one that can mislead a rule
_LARGEST = 1000.0  # beyond this, or ten times the range, a trend confuses no rule further


def stress_trend(evaluation: Evaluation) -> float:
    """Over the experiment's own items, in standard units."""
    units = evaluation.units
    size = (
        max(_SHARE_OF_BASELINE * abs(units.baseline), _SMALLEST * evaluation.study.standard_difference)
        / units.difference
    )
    return min(size, max(_LARGEST, 10 * min(evaluation.bandit.largest_gap, _LARGEST)))


def worst_with_drift(evaluation: Evaluation, policy: Policy, still: Worst) -> Worst:
    """The worse of that trend up and down."""
    if policy.traits.ignores_drift:
        return still
    found, rates = [], policy.bandit.rates
    # All that a drift can do to a drift-proof rule is to move a rate toward a half, and so make it noisier.
    for sign in (1 if rates.base < 0.5 else -1,) if rates and policy.traits.is_drift_proof else (1, -1):
        moved = policy.in_world(
            trend=policy.bandit.world.trend + sign * stress_trend(evaluation) / evaluation.sizing.own
        )
        means = evaluation.units.standard_means(np.array(still.means))
        means = means if policy.traits.is_drift_proof else worst_means(evaluation, moved, 1 / 32, 0.25)
        found.append(worst_at(evaluation, moved, means))
    return max(found, key=lambda worst: worst.regret)
