"""A plan's worst case and the least possible one, as their two searches close in on each other."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from itertools import zip_longest

from ..evaluation import bound, method
from ..evaluation.context import Evaluation
from ..solvers.plans.search import Bound
from ..solvers.priors import Prior, merge_neighbours
from ..study.model import Study
from ..workers import Workers
from .strategy_result import StrategyResult

_EFFORT = 1 / 32  # errors of about 1%


@dataclass(frozen=True)
class Closing:
    """In standard units."""

    drafts: tuple[float, ...] = ()
    """Roughly, the worst case of each draft of the plan."""
    bounds: tuple[float, ...] = ()
    """The bound, round by round. There are none where no bound covers the plan."""
    prior: Prior | None = None
    """The latest bound's. With many arms, it is of the lead of one arm, drawn at random, over all the others."""
    is_done: bool = False


def close_in(study: Study, strategy: StrategyResult, workers: Workers) -> Generator[Closing, None, Closing]:
    """Both searches again, a round of each at a time."""
    evaluation, closing = Evaluation(study, workers), Closing()
    for found, draft in zip_longest(_bounds(evaluation, strategy), _drafts(evaluation, strategy)):
        if found:
            closing = replace(closing, bounds=(*closing.bounds, found.value), prior=merge_neighbours(found.prior))
        if draft:
            closing = replace(closing, drafts=(*closing.drafts, draft))
        yield closing
    return replace(closing, is_done=True)


def _bounds(evaluation: Evaluation, strategy: StrategyResult) -> Iterator[Bound]:
    is_steady = strategy.assumes_steady(evaluation.study)
    if is_steady in evaluation.bounded_worlds:
        yield from (
            each for world, each in bound.rounds(evaluation.distrusting, evaluation.workers) if world == is_steady
        )


def _drafts(evaluation: Evaluation, strategy: StrategyResult) -> Iterator[float]:
    """A locked plan is not searched for, and one made for the average does not seek a low worst case."""
    if not (strategy.locked or evaluation.goal_prior):
        yield from (
            method.goal_loss(evaluation, each.policy, _EFFORT) for each in strategy.settings.designs(evaluation)
        )
