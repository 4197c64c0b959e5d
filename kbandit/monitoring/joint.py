"""How far the worst of several lifts strays under a rule, by playing it at the truths that suit it least."""

import json
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ..arrays import Counts, Floats
from ..policies.base import Policy
from ..policies.playing import play
from ..policies.traits import Joint
from ..solvers.fixed_stream import FixedStream
from ..solvers.many_arms import LargestError

_MOST_RUNS, _FEWEST_RUNS = 5000, 800  # at each truth: the coverage to 0.3 and 0.8 points
_USUAL_WORK, _MOST_WORK = 2e5, 1.2e6  # runs × arms × batches at each truth
_SAME_VARIANCE = 1.4  # such a ratio moves the edge by about 0.02, so near variances can share one simulation


def simulated_law(policy: Policy, method: Joint, variances: Floats) -> LargestError | None:
    """With the arms' `variances` as observed. None if the plan is too large to play."""
    planned = np.array(policy.bandit.variances)
    size = len(planned) * len(policy.bandit.sizes) * method.cost
    runs = int(np.clip(_USUAL_WORK / size, _FEWEST_RUNS, _MOST_RUNS))
    if runs * size > _MOST_WORK:
        return None
    ratios = np.divide(variances, planned, out=np.ones(len(planned)), where=planned > 0)
    real = planned * _SAME_VARIANCE ** np.round(np.log(ratios) / np.log(_SAME_VARIANCE))
    told = real if method.follows_variances else planned
    rule = replace(policy, bandit=replace(policy.bandit, rates=None, variances=tuple(told.tolist())))
    return _played(json.dumps(rule.to_dict()), tuple(real), method.seen, runs)


def _leads(variances: Floats, seen: tuple[float, ...]) -> Floats:
    """Of the first arm over all the others, which are equal. The worst is one that just keeps lucky rivals in."""
    first, last = np.sqrt((variances[0] + variances[1:].mean()) * len(variances) / np.array([seen[0], seen[-1]]))
    return np.array([-first, -last, 0, *np.geomspace(1.2 * last, 1.8 * first, 5)])


@lru_cache(64)
def _played(rule: str, real: tuple[float, ...], seen: tuple[float, ...], runs: int) -> LargestError:
    policy, variances, random = Policy.from_dict(json.loads(rule)), np.array(real), FixedStream()
    bandit, leads = policy.bandit, np.repeat(_leads(variances, seen), runs)
    truths = np.asfortranarray(np.outer(-leads, np.arange(bandit.arms) > 0))
    informations, scores, is_compared = (np.zeros((len(leads), bandit.arms - 1), order="F") for _ in range(3))

    def sample(counts: Counts, level: Floats) -> tuple[Floats, Floats]:
        doubts = variances * bandit.items / np.maximum(counts, 1)
        noise = np.sqrt(doubts) * random.normal(0, 1, truths.T.shape).T
        has_both = (counts[:, 1:] > 0) & ((counts[:, :1] > 0) | bandit.has_known_arm)
        added = is_compared * has_both / (doubts[:, 1:] + doubts[:, :1])
        informations[:] += added
        scores[:] += added * (noise[:, 1:] - noise[:, :1])
        return truths + noise, variances * np.maximum(counts - 1, 0)

    for step in play(policy, sample, len(leads), random):
        is_compared[:] = step.active[:, 1:] * (step.active[:, :1] * ~step.names_winner[:, None])
        if not is_compared.any():
            break
    errors = scores - informations * step.known.known_mean[:, None]
    spreads = np.sqrt(informations * (1 + informations * bandit.baseline_variance))
    return LargestError.worst_of((np.abs(errors) / np.maximum(spreads, 1e-300)).max(axis=1).reshape(-1, runs))
