"""All the arms on one scale, for what no single pair can tell: the runner-up, the chance of being best, and luck."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats
from ..policies.statistics import Statistics
from ..policies.traits import Pooled
from ..solvers.many_arms import chances_of_best, shrunken
from .history import History
from .lifts import observed_variances, when_equal


@dataclass(frozen=True)
class Standings:
    """In standard units, by arm. NaN for an arm that cannot be compared."""

    effects: Floats
    corrected: Floats
    """The effects less their luck, once a winner has been picked from three or more."""
    chances: Floats
    """Of being best. All are NaN while an arm that is still in cannot be compared."""


def standings_of(history: History) -> Standings:
    """As at the deciding look."""
    history, study = history.as_decided(), history.study
    known, arms = history.latest, len(study.arms)
    variances = observed_variances(history, known)
    effects, covariance = _linked(history, variances)
    effects -= when_equal(history)
    is_placed, (corrected, chances) = ~np.isnan(effects), np.full((2, arms), np.nan)
    if is_placed.sum() > 1 and set(np.flatnonzero(~is_placed)) <= set(study.withdrawn):
        chances[is_placed] = chances_of_best(effects[is_placed], covariance[np.ix_(is_placed, is_placed)])
    if is_placed.sum() > 2 and history.winner is not None:
        items, planned_arms = study.first_plan
        error = (variances.mean() * planned_arms * known.items / items) ** 0.5
        doubts = _own_doubts(history, known, variances)[is_placed]
        corrected[is_placed] = shrunken(effects[is_placed], doubts, error)
    return Standings(effects, corrected, chances)


def runner_up(history: History, standings: Standings) -> int | None:
    """The best of the arms that neither won nor were withdrawn."""
    out = {history.winner, *history.study.withdrawn}
    rivals = [arm for arm in np.flatnonzero(~np.isnan(standings.effects)).tolist() if arm not in out]
    return max(rivals, key=lambda arm: standings.effects[arm], default=None)


def _linked(history: History, variances: Floats) -> tuple[Floats, Floats]:
    """The effects and their covariance. From the last look back, each arm is placed by how it stood when it left.

    That is against the mean of the arms that stayed, whose error is independent of the differences among those.
    """
    arms, steps = len(variances), history.steps
    effects, covariance = np.full(arms, np.nan), np.zeros((arms, arms))
    for known, active in [(history.latest, steps[-1].active), *((at.known, at.known.active) for at in steps[::-1])]:
        own = _own_doubts(history, known, variances)
        is_in = (active[0] > 0) & np.isfinite(own)
        if is_in.any() and np.isnan(effects).all():
            effects[np.where(is_in, own, np.inf).argmin()] = 0
        stayed, left = is_in & ~np.isnan(effects), is_in & np.isnan(effects)
        if not (stayed.any() and left.any()):
            continue
        found, doubts = _fitted(history, known, variances, is_in)
        is_linked = np.isfinite(doubts[np.where(stayed, own, np.inf).argmin()])
        weights, left = stayed * is_linked / np.maximum(own, 1e-100), left & is_linked
        weights /= weights.sum()
        contrasts, carried = np.eye(arms)[left] - weights, np.where(left[:, None], weights, np.eye(arms))
        effects[left] = contrasts @ found + weights @ np.nan_to_num(effects)
        covariance = carried @ covariance @ carried.T
        covariance[np.ix_(left, left)] -= contrasts @ np.where(np.isfinite(doubts), doubts, 0) @ contrasts.T / 2
    return effects, covariance


def _own_doubts(history: History, known: Statistics, variances: Floats) -> Floats:
    """The variance of each arm's plain mean."""
    doubts = np.divide(variances, known.seen[0], out=np.full(len(variances), np.inf), where=known.seen[0] > 0)
    return np.append(history.study.baseline_variance, doubts[1:]) if history.trusts_baseline else doubts


def _fitted(history: History, known: Statistics, variances: Floats, is_in: NDArray[np.bool_]) -> tuple[Floats, Floats]:
    """As `Strata.effects`, or from the plain means where the lifts are."""
    is_pooled = history.study.experiment.stable and Pooled() in history.policy.verdict_methods
    if not (is_pooled or history.trusts_baseline):
        assert known.strata
        return known.strata.of_arms(is_in).effects(variances * known.items)
    own, means = _own_doubts(history, known, variances), known.mean[0].copy()
    means[0] *= not history.trusts_baseline
    return means, np.where(np.eye(len(own)), 0, np.add.outer(own, own))
