"""Choosing a simulated rule's change dates as dates: the day nearest to the best item count need not be the best."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

from ..evaluation.context import Evaluation
from ..evaluation.method import goal_loss
from ..policies.base import Policy
from .design import Design

Planned = TypeVar("Planned", bound=Policy)

_EFFORT = 1 / 24  # of the final curve for each schedule; shared random numbers make that enough to compare them
_MOST_TRIED = 60  # bounds the wait with many looks, where a day more or less matters least


def on_best_dates(
    evaluation: Evaluation, policy: Planned, refit: Callable[[Planned], Planned] = lambda same: same
) -> Iterator[Design]:
    """Moves one date or more to a neighbouring allowed one while that lowers the loss."""
    if not evaluation.study.calendar:
        return
    losses, best = {policy.bandit.sizes: goal_loss(evaluation, policy, _EFFORT)}, policy.bandit.sizes
    while len(losses) < _MOST_TRIED and (
        untried := [each for each in evaluation.sizing.neighbours(best) if each not in losses]
    ):
        tried = refit(replace(policy, bandit=replace(policy.bandit, sizes=untried[0])))
        losses[untried[0]] = goal_loss(evaluation, tried, _EFFORT)
        if losses[untried[0]] < losses[best]:
            best = untried[0]
            yield Design(tried, stage="Choosing the dates")
