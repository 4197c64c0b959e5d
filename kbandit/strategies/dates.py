"""Choosing a simulated rule's change dates as dates: the day nearest to the best item count need not be the best."""

from collections.abc import Iterator
from dataclasses import replace

from ..evaluation.context import Evaluation
from ..evaluation.simulated import probe
from ..policies.base import Policy
from .design import Design

_EFFORT = 1 / 24  # of the final curve for each schedule; shared random numbers make that enough to compare them
_MOST_TRIED = 60  # bounds the wait with many looks, where a day more or less matters least


def on_best_dates(evaluation: Evaluation, policy: Policy) -> Iterator[Design]:
    """Moves one date or more to a neighbouring allowed one while that lowers the worst case."""
    if not evaluation.study.calendar:
        return

    def worst(tried: Policy) -> float:
        ridges = tried.space.scan(probe(evaluation, tried, _EFFORT), 0.25)
        return max(tried.space.summits(ridge)[0].regret for ridge in ridges)

    losses, best = {policy.bandit.sizes: worst(policy)}, policy.bandit.sizes
    while len(losses) < _MOST_TRIED and (
        untried := [each for each in evaluation.sizing.neighbours(best) if each not in losses]
    ):
        losses[untried[0]] = worst(tried := replace(policy, bandit=replace(policy.bandit, sizes=untried[0])))
        if losses[untried[0]] < losses[best]:
            best = untried[0]
            yield Design(tried, stage="Choosing the dates")
