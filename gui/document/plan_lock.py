"""Locking and unlocking the draft's plan."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QLineEdit, QWidget

from ...analysis.result import Result
from ...analysis.strategy_result import StrategyResult
from ...errors import InputError
from ...monitoring.amend import unlocked_on_record
from ...monitoring.lock import followed, plan_of
from ...study import limits
from ...study.file import Document, parse_study
from ..jobs.result_cache import ResultCache
from ..jobs.waiting import waited_for
from ..widgets.basic import Text, answer_to, confirmed, message, named
from ..widgets.layouts import column
from .draft import StudyDraft

_ON_RECORD = (
    "The test has begun, so this goes on the record and cannot be undone: the result and the report will say that the "
    "plan was changed. The log and the looks so far are kept, and the rule is solved afresh.\n\n"
    "To change only the length or the arms, or to leave out days, use “Amend…” instead."
)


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
    """Unlock the plan. Once the experiment has begun that is an amendment, and the user is asked for its reason."""
    if not draft.get(("log",)):
        draft.replace(unlocked_on_record(draft.document))
        return
    if (reason := reason_to_unlock(parent)) is None:
        return
    document = draft.document
    try:
        freed = waited_for(
            parent, "Unlock", "Recording the looks so far…", lambda _: unlocked_on_record(document, reason)
        )
    except InputError as error:
        message(parent, f"The plan cannot be unlocked until this is mended.\n\n{error}")
        return
    if freed and draft.document is document:
        draft.put_on_record(freed)


def reason_to_unlock(parent: QWidget, opening: str = "Unlock the plan?") -> str | None:
    """It may be empty. None if the user cancels."""
    dialog, reason = QDialog(parent), named(QLineEdit(placeholderText="The reason (optional)"), "Reason")
    dialog.setWindowTitle("Unlock the plan")
    reason.setMaxLength(limits.SENTENCE_LENGTH)
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
    buttons.addButton("Unlock", QDialogButtonBox.ButtonRole.AcceptRole)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    dialog.setLayout(column(Text(opening, "heading"), Text(_ON_RECORD), reason, buttons, margin=12))
    dialog.resize(520, dialog.heightForWidth(520))
    return reason.text() if answer_to(dialog) else None
