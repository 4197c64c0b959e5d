"""Putting an amendment on the draft's record."""

import datetime
from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from ...monitoring.lock import followed
from ...study.file import parse_study, to_document
from ..dialogs.amend_dialog import AmendDialog
from ..jobs.calculation import Calculation
from ..widgets.basic import answer_to, message
from ..widgets.open_cells import finish_typing
from .draft import StudyDraft
from .plan_lock import locked


def can_amend(draft: StudyDraft) -> bool:
    """Before a lock or any results, the form itself changes the plan."""
    return bool(draft.study and (draft.study.plan or draft.study.log))


def amend_draft(
    parent: QWidget, draft: StudyDraft, calculation: Calculation, leave_out: Sequence[datetime.date | int] = ()
) -> bool:
    """Ask for an amendment, and return whether one was made. That locks the rule that was being followed."""
    if not (finish_typing(parent) and (study := draft.study)):
        return False
    if draft.awaited:
        message(parent, f"An amendment needs the latest results. {draft.awaited}")
        return False
    before = draft.document
    if not study.plan:
        if not ((result := calculation.result) and calculation.is_final):
            message(parent, "Amending locks the rule that is being followed. Wait for the calculation to finish.")
            return False
        study = parse_study(locked(before, result, followed(result), calculation.cache))
    dialog = AmendDialog(parent, study, leave_out)
    if not (answer_to(dialog) and dialog.amended):
        return False
    if draft.document != before:
        message(parent, "The study was changed while it was being amended, so nothing was recorded. Amend it again.")
        return False
    draft.put_on_record(to_document(dialog.amended))
    return True
