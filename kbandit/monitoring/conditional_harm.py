"""Keeping the harm guardrail through an amendment: given the results so far, harm must not become likelier.

That holds the overall chance too, even for someone who amends only when it suits a challenger.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from ..arrays import Floats
from ..policies.elimination import Elimination
from ..policies.statistics import Decision, Statistics
from ..solvers.fixed_stream import FixedStream
from ..solvers.probits import least_rise, probit
from ..study.units import standard_harm
from .backward_image import Interim, growth, looks_left
from .history import History

_MOST_RUNS, _FEWEST_RUNS = 20_000, 2000  # a chance of 5% to 0.15 and 0.5 points
_USUAL_WORK = 5e5  # runs × arms × looks
_CLOSE = 0.02  # of a probit: about the error of a simulated chance
_CARRIED = ("mean", "seen", "given", "active")


def guarded(history: History, policy: Elimination, taken: int, active: Floats) -> Elimination:
    """The new rule for the `active` arms, with its looks after batch `taken` raised as little as will do."""
    old, harm = Elimination.matching(history.policy), standard_harm(history.study)
    known = replace(history.latest, active=history.steps[-1].active)
    if not (harm and old and old.bandit.arms == len(active) and active[0] and active[1:].any()):
        return policy
    standing = old.standing(known)
    if not np.isfinite(standing.errors[known.active[0] > 0]).all():
        return policy
    leads = standing.gaps[0] - standing.gaps
    if len(active) == 2:
        chance = partial(_exact_chance, known, float(leads[1]), float(standing.errors.max()), harm.gap, taken)
        allowed, search = chance(old), partial(least_rise)
    elif old.leaves_one_arm and policy.leaves_one_arm:
        known = _as_observed(known, leads, standing.doubts_of_first)
        chance = partial(_played_chance, replace(known, active=active[None]), harm.gap, taken)
        allowed, search = _played_chance(known, harm.gap, taken, old), partial(least_rise, tolerance=_CLOSE)
    else:  # the winner is named after the last look, where no head start counts
        return policy
    return policy.raised(search(lambda height: probit(allowed) - probit(chance(policy.raised(height, taken)))), taken)


def _looks_left(known: Statistics, taken: int, rule: Elimination) -> Floats:
    return looks_left(rule, replace(known, items=rule.bandit.items), taken)


def _exact_chance(known: Statistics, lead: float, error: float, gap: float, taken: int, rule: Elimination) -> float:
    """That the second of two arms goes on from this lead to win, if it is worse by `gap`."""
    interim = Interim.of(lead, error**2, float(known.seen.sum() * known.items), _looks_left(known, taken, rule))
    return interim.tail(interim.looks)(-gap)[0]


def _as_observed(known: Statistics, leads: Floats, doubts: Floats) -> Statistics:
    """With plain means and spreads that give each arm's lead over the first, and about its variance, within batches."""
    rivals, own = np.flatnonzero(known.active[0])[1:], known.first_run()[1] ** 2
    ratio = float(np.mean(doubts[rivals] / (own[0] + own[rivals])))
    return replace(known, mean=leads[None] * known.active, spread=known.spread * ratio**0.5)


def _played_chance(known: Statistics, gap: float, taken: int, rule: Elimination) -> float:
    """That any challenger goes on to win, if all are worse by `gap`. Every rule meets the same variates."""
    places = np.flatnonzero(rule.looks & (np.arange(len(rule.looks)) > taken)).tolist()
    so_far, arms = float(known.seen.sum() + known.unneeded), rule.bandit.arms
    added = so_far * np.diff(growth(_looks_left(known, taken, rule)[:, 0], so_far * known.items), prepend=1)
    runs = int(np.clip(_USUAL_WORK / arms / len(added), _FEWEST_RUNS, _MOST_RUNS))
    rule, random = replace(rule, bandit=replace(rule.bandit, rates=None)), FixedStream()
    played = Statistics.start(runs, known.items, known.spread[0])
    played = replace(played, batches=1, **{name: played.mean + getattr(known, name) for name in _CARRIED})
    for place, size in zip(places, added, strict=False):
        shares = played.active * rule.first_shares
        counts = np.rint(size * known.items * shares / shares.sum(axis=1, keepdims=True)).astype(np.int64)
        noise = random.normal(0, 1, (arms, runs)).T * played.spread * np.sqrt(known.items / np.maximum(counts, 1))
        played = played.receiving(counts, noise - gap * (np.arange(arms) > 0), np.nan)
        decision = Decision(played.handed, played.active, played.active)
        played = replace(played, active=rule.split(played, decision, place, rule.timeline.looks[place]).active)
    # Half a run more, as no number of runs can show a chance to be 0.
    return (float((played.active[:, 0] == 0).sum()) + 0.5) / (runs + 1)
