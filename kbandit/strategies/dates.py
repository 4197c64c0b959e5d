"""Choosing a simulated rule's change dates as dates: the day nearest to the best item count need not be the best."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

from ..evaluation.context import Evaluation
from ..evaluation.method import goal_loss
from ..policies.base import Policy
from ..solvers.schedule import most_moves
from .design import Design

Planned = TypeVar("Planned", bound=Policy)


def on_best_dates(
    evaluation: Evaluation,
    policy: Planned,
    refit: Callable[[Planned], Planned] = lambda same: same,
    effort: float = 1 / 24,
) -> Iterator[Design]:
    """Moves one date or more to a neighbouring allowed one while that lowers the loss.

    Each schedule gets that `effort` of the final curve's; shared random numbers make it enough to compare them.
    """
    if not evaluation.study.calendar:
        return
    losses, best = {policy.bandit.sizes: goal_loss(evaluation, policy, effort)}, policy.bandit.sizes
    while len(losses) < most_moves(best) and (
        untried := [each for each in evaluation.sizing.neighbours(best) if each not in losses]
    ):
        tried = refit(replace(policy, bandit=replace(policy.bandit, sizes=untried[0])))
        losses[untried[0]] = goal_loss(evaluation, tried, effort)
        if losses[untried[0]] < losses[best]:
            best = untried[0]
            yield Design(tried, stage="Choosing the dates")
