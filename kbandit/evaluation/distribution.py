"""What the expected loss leaves out: bad luck, wrong winners, and the bias of the lift that the data seem to show."""

import numpy as np

from ..arrays import Floats
from ..policies.base import Policy
from ..solvers.bandit import gaps_to_best
from ..solvers.peaks import FAR
from ..study.units import Units
from .context import Evaluation
from .figures import Distribution, Measured, Worst
from .simulated import point_share

_PERCENTILES = (50, 90, 95)
_ARM_BATCHES = 1.5e6  # over all the runs: about a fifth of a second
_FEWEST_RUNS, _MOST_RUNS = 200, 20_000
_PLAIN = 2  # times the hard difference: beyond it, even a short test hardly errs
_HARD_DIFFERENCE = 3.6  # where two arms' regret peaks; one arm's does at half that


def _hard_difference(evaluation: Evaluation) -> float:
    return _HARD_DIFFERENCE / evaluation.sizing.own**0.5 / (1 + evaluation.bandit.has_known_arm)


def is_all_at_edge(units: Units, worst: Worst) -> bool:
    """Whether the worst case is at the range's edge, with no arm left close to the leader."""
    gaps = np.sort(gaps_to_best(units.sign * np.array(worst.means)))
    return worst.at_limit and bool(gaps[1] >= FAR * gaps[-1])


def is_far_out(evaluation: Evaluation, worst: Worst) -> bool:
    """Whether the worst case lies where no run goes wrong."""
    lead = evaluation.units.standard_lead(worst.difference)
    is_plain = evaluation.bandit.arms == 2 and abs(lead) > _PLAIN * _hard_difference(evaluation)
    return is_plain or is_all_at_edge(evaluation.units, worst)


def telling_means(evaluation: Evaluation, worst: Worst) -> Floats:
    """The worst case's means or, if those are far out, a difference that is hard to detect."""
    bandit, lead = evaluation.bandit, evaluation.units.standard_lead(worst.difference)
    if is_far_out(evaluation, worst):
        hard = _hard_difference(evaluation) * (-1 if bandit.arms == 2 and lead < 0 else 1)
        return bandit.along_curve(np.clip([hard], *bandit.span))[0]
    if len(worst.means) == 2:  # the difference keeps digits that a large baseline takes from the means
        return np.array([0, lead])
    return np.round(evaluation.units.standard_means(np.array(worst.means)), 6)


def distribution_at(
    evaluation: Evaluation, policy: Policy, means: Floats, variance: float | None = None
) -> Distribution:
    """How single runs end at these true means and, if given, this variance of the last arm in the user's units."""
    units, bandit = evaluation.units, policy.bandit
    policy = policy.in_world(variance_ratio=variance / units.variance) if variance else policy
    runs = min(_ARM_BATCHES / (bandit.arms * len(bandit.sizes)), _MOST_RUNS)
    runs = int(max(runs * point_share(evaluation), _FEWEST_RUNS))
    random = np.random.default_rng([evaluation.seed, 2])
    end = policy.ending_at(means, runs, random, evaluation.workers.flag)
    gaps, observed, seen, given = gaps_to_best(means), end.observed, end.seen, end.given
    bias = (observed[:, -1] - observed[:, 0] - (means[-1] - means[0]))[(seen[:, 0] > 0) & (seen[:, -1] > 0)]
    levels = np.array(_PERCENTILES) / 100
    margins = np.sqrt(levels * (1 - levels) / runs)
    low, middle, high = np.quantile(given @ gaps, [levels - margins, levels, levels + margins]) * units.scale
    return Distribution(
        evaluation.atom(means, 1).difference,
        runs,
        dict(zip(_PERCENTILES, map(Measured, middle.tolist(), ((high - low) / 2).tolist()), strict=True)),
        Measured.of((gaps[end.winners] > 0).astype(float)),
        tuple(map(Measured.of, given.T * bandit.items)),
        Measured.of(bias * units.difference) if len(bias) > 1 else None,
        end.dropped,
    )
