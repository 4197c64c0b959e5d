"""Which strategy is recommended, and the order of the others."""

from collections.abc import Sequence

from ..study.model import Study
from .strategy_result import StrategyResult

_NEAR = 0.05
"""A simpler plan is preferred while it loses no more than this share over the best."""
_TIED = 0.015  # of the least loss: what a plan may give up for the other side, and the error of a simulation
_NEAR_WHEN_WORSE = 0.25
"""It must also lose no more than this share over the best where the challengers are worse."""


def ranked(study: Study, strategies: Sequence[StrategyResult]) -> tuple[StrategyResult, ...]:
    """The strategy to follow first, then the others by their loss, with those that break a guardrail last.

    A locked one leads, as it is the plan. Unless the world is stable, any drift-proof plan comes before all others.
    On a calendar, a plan that daily counts can follow comes before that, unless outcomes are dated by exposure.
    A tool that updates daily is recommended only to those who use it, or if no other strategy looks at all.
    """
    goal, stable = study.experiment.goal, study.experiment.stable
    order = sorted(strategies, key=lambda each: (not each.locked, bool(each.followable.breaks), each.loss_by(goal)))
    allowed = [each for each in order if not each.followable.breaks]
    if not allowed or order[0].locked:
        return tuple(order)
    allowed = [each for each in allowed if each.suits(study)] or allowed
    by_hand = [
        each for each in allowed if not each.policy.traits.updates_itself or each.kind == study.experiment.practice
    ]
    allowed = by_hand if any(each.policy.traits.complexity for each in by_hand) else allowed
    order.sort(key=lambda each: each is not allowed[0])
    if stable and study.arms[0].is_known:
        return tuple(order)
    if safe := [each for each in allowed if stable or each.drift_proof]:
        simplest = _simplest(safe, goal)
        order.sort(key=lambda each: each is not simplest)
    return tuple(order)


def _simplest(plans: Sequence[StrategyResult], goal: str) -> StrategyResult:
    """The simplest that is about as good as the first. An average weighs every lift; a worst case, only one."""

    def within(share: float) -> list[StrategyResult]:
        return [each for each in plans if each.loss_by(goal) <= plans[0].loss_by(goal) * (1 + share)]

    near = within(_NEAR)
    if goal != "average" and (
        least := min(filter(None, (each.followable.when_worse for each in within(_TIED))), default=0)
    ):
        near = [each for each in near if (each.followable.when_worse or 0) <= least * (1 + _NEAR_WHEN_WORSE)]
    return min(near, key=lambda each: each.policy.traits.complexity)
