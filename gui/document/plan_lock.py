"""Locking and unlocking the draft's plan."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtWidgets import QWidget

from ...analysis.result import Result
from ...analysis.strategy_result import StrategyResult
from ...monitoring.lock import followed, plan_of
from ...study.file import Document, parse_study
from ...study.locked_plan import unlocked
from ..jobs.result_cache import ResultCache
from ..widgets.basic import confirmed
from .draft import StudyDraft


def locked(document: Document, result: Result, chosen: StrategyResult, cache: ResultCache) -> Document:
    """The document, locked to one of the result's rules."""
    document = document | {"plan": plan_of(result.study, chosen)}
    strategies = [
        replace(chosen, locked=True, colour=each.colour) if each.settings is chosen.settings else each
        for each in result.strategies
    ]
    carry_over(result, document, strategies, cache)
    return document


def may_lock(parent: QWidget, result: Result, chosen: StrategyResult) -> bool:
    """Whether to lock this rule. The user is asked if it breaks a guardrail, or if the log followed another."""
    doubts, running = list(chosen.breaks), followed(result)
    if result.study.log and running.design is not chosen.design:
        doubts.append(f"The log so far follows “{running.name}”, and a stated loss holds only from the start.")
    question = f"{' '.join(doubts)} Lock “{chosen.name}” all the same?"
    return not doubts or confirmed(parent, question)


def carry_over(result: Result, document: Document, strategies: Sequence[StrategyResult], cache: ResultCache) -> None:
    """Neither a lock nor the strategies' order changes a figure, so nothing need be computed again."""
    if result.is_final:
        cache.put(replace(result, study=parse_study(document | {"log": []}), strategies=tuple(strategies)))


def unlock(parent: QWidget, draft: StudyDraft) -> None:
    """Unlock the plan. If the experiment has begun, the user is asked first."""
    question = (
        "Unlock the plan? The log is kept, but the rule will be solved afresh. The stated loss holds only for a rule "
        "that is followed from the start."
    )
    if not draft.get(("log",)) or confirmed(parent, question):
        draft.replace(unlocked(draft.document))
