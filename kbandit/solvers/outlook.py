"""What the expected loss leaves out: bad luck, wrong winners, and the bias of the lift that the data seem to show."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..workers import Workers
from .bandit import gaps_to_best
from .policy import Policy
from .simulation import Estimate

PERCENTILES = (50, 90, 95)
_ARM_STAGES = 1.5e6


@dataclass(frozen=True)
class Sample:
    """Each Estimate holds a figure and its standard error."""

    percentiles: Estimate
    wrong_winner: Estimate
    shares: Estimate
    lift_bias: Estimate | None
    """Of the last arm's observed mean less the first's, in the runs that tried both."""
    dropped: Floats
    """[batch] the chance that an arm has been dropped by then."""


def sample(policy: Policy, means: Floats, seed: int, workers: Workers) -> Sample:
    bandit = policy.bandit
    runs = int(np.clip(_ARM_STAGES / (bandit.arms * len(policy.timeline.stages)), 200, 20_000))
    random, ledger, dropped = np.random.default_rng([seed, 2]), policy.ledger(runs), []
    for shares in policy.play(policy.sampler(means, random), ledger, random):  # noqa: B007 (the last is wanted)
        workers.check()
        dropped.append(1 - ledger.active.min(axis=1).mean())
    gaps, seen = gaps_to_best(means), ledger.for_kernel()
    # The winner is the arm favoured in the last batch; among equals, the one that looks best at the end.
    favoured = shares >= shares.max(axis=1, keepdims=True) - 1e-6
    winner = np.where(favoured, seen[0] + 1e-9 * random.random(shares.shape), -np.inf).argmax(axis=1)
    both = (seen[1, :, 0] > 0) & (seen[1, :, -1] > 0)
    lift = (seen[0, :, -1] - seen[0, :, 0] - (means[-1] - means[0]))[both]
    levels = np.array(PERCENTILES) / 100
    margins = np.sqrt(levels * (1 - levels) / runs)
    low, middle, high = np.quantile(ledger.given @ gaps, [levels - margins, levels, levels + margins])
    return Sample(
        Estimate(middle, (high - low) / 2, runs),
        _mean((gaps[winner] > 0).astype(float)),
        _mean(ledger.given),
        _mean(lift) if len(lift) > 1 else None,
        np.array(dropped),
    )


def _mean(values: Floats) -> Estimate:
    return Estimate(values.mean(axis=0), values.std(axis=0, ddof=1) / len(values) ** 0.5, len(values))
