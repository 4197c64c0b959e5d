"""Outcomes ordered by their plain estimate, for two-armed rules whose looks have no order of their own.

The rule is played once, each run at a true difference of its own, and the runs are reweighted to any other by their
likelihood. That depends on a run's information and score alone.
"""

from dataclasses import replace

import numpy as np

from ..arrays import Counts, Floats
from ..policies.base import Policy
from ..policies.playing import play
from ..policies.statistics import pair_sums
from ..policies.traits import Simulated
from ..solvers.fixed_stream import FixedStream
from ..solvers.inference import Tail

_RUNS = 20_000  # an interval's ends to about 2% of its width
_SPREAD = 3.0  # standard errors of the true differences: an earlier stop can be as far off


def simulated_tail(policy: Policy, method: Simulated, items: int, estimate: float, error: float, noise: float) -> Tail:
    """The chances of a higher and a lower estimate at the deciding look, or after so many `items` if that is sooner.

    The outcomes are `noise` times as noisy as planned.
    """
    bandit, random = replace(policy.bandit, rates=None), FixedStream()
    variances, spread = np.array(bandit.variances), _SPREAD * error / noise
    truths = np.outer(estimate / noise + random.normal(0, spread, _RUNS), [0, 1])
    (seen, totals, sums), is_open = np.zeros((3, _RUNS, 2)), np.ones(_RUNS, bool)

    def sample(counts: Counts, level: Floats) -> tuple[Floats, float]:
        shares = counts / bandit.items
        room = (items / bandit.items - seen.sum(axis=1)) / np.maximum(shares.sum(axis=1), 1e-300)
        # Outcomes after the deciding look count for nothing, so their means need not be right.
        shares *= (np.clip(room, 0, 1) * is_open)[:, None]
        means = truths + np.sqrt(variances / np.where(shares > 0, shares, np.inf)) * random.normal(0, 1, shares.shape)
        seen[:] += shares
        totals[:] += shares * means
        sums[:] += pair_sums(variances, shares, means).T
        return means, np.nan

    for step in play(replace(policy, bandit=bandit), sample, _RUNS, random):
        is_open &= ~step.names_winner
        if not is_open.any():
            break
    pooled = pair_sums(variances, seen, totals / np.maximum(seen, 1e-300))
    found = pooled if method.is_pooled else sums.T
    informations, scores = found[:, found[0] > 0]  # a run that never compared the arms has no estimate to order it by
    is_higher, precisions = scores * noise >= estimate * informations, informations + spread**-2
    middles, heights = (scores + estimate / noise / spread**2) / precisions, np.log(precisions) / 2

    def tail(delta: float) -> tuple[float, float]:
        logs = heights - precisions * (delta / noise - middles) ** 2 / 2
        below, above = np.bincount(is_higher, weights := np.exp(logs - logs.max()), 2) / weights.sum()
        return float(above), float(below)

    return tail
