"""A like-for-like comparison with the usual test: a plan that ships a useless change no more often than it does."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..evaluation.context import Evaluation
from ..generators import last
from ..strategies.split_then_commit import SplitThenCommit
from ..study.guardrails import LEAST_HARM_CHANCE, Guardrails
from ..words import rounded
from .assess import Solved, assess
from .strategy_result import StrategyResult

_LOOSER = 1.25  # times the usual test's chance of a useless change: a plan within this is as well protected
# Of the loss, with two arms and with more: what the search's last refinements, which are left out here, move it by.
_ROUGH = 0.01, 0.02


@dataclass(frozen=True)
class Protected:
    """Split-then-commit, held to the usual test's chance of shipping an arm that is no better."""

    chance: float
    """The `harm_chance` that does so, at a `harm` of 0."""
    loss: float
    """Under the study's goal."""
    error: float


def plan_under(
    evaluation: Evaluation, guardrails: Guardrails, solved: Solved | None = None, held: Sequence[StrategyResult] = ()
) -> StrategyResult | None:
    """Split-then-commit's losses if the study had these guardrails. None where it has no look.

    If it is among the results `held` for those guardrails, its rule is only measured.
    """
    study = evaluation.study
    analysis = study.analysis.model_copy(update={"worst_case": True, "differences": (0.0,), "means": None})
    changed = study.model_copy(update={"guardrails": guardrails, "analysis": analysis, "plan": None})
    brief = replace(evaluation, study=changed, brief=True, is_watched=False)
    strategy = SplitThenCommit.suggested(changed)
    kept = next((each.design for each in held if each.settings == strategy and not each.locked), None)
    return last(assess(strategy, brief, solved=solved, kept=kept)).result if strategy else None


def protected(
    evaluation: Evaluation, plan: StrategyResult, practice: StrategyResult, solved: Solved | None = None
) -> Protected | None:
    """None where the plan is about as well protected as the `practice` already."""
    rails, ours, theirs = evaluation.study.guardrails, plan.false_win_chance, practice.false_win_chance
    if ours is None or theirs is None:
        return None
    chance = max(rounded(theirs, 2), LEAST_HARM_CHANCE)
    if ours - 3 * (plan.false_win_error or 0) <= _LOOSER * chance or chance > 0.5 / _LOOSER:
        return None
    chance = chance if rails.harm is None else min(chance, rails.harm_chance)  # a cap that is set is never eased
    guardrails = rails.model_copy(update={"harm": 0.0, "harm_chance": chance})
    found = plan_under(replace(evaluation, is_rough=True), guardrails, solved)
    if not (found and (loss := found.figure_for(evaluation.study.experiment.goal))) or found.breaks:
        return None
    return Protected(chance, loss.regret, math.hypot(loss.error, _ROUGH[evaluation.bandit.arms > 2] * loss.regret))
