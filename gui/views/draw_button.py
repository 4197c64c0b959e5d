"""The way from Run to a drawn batch. It remembers each study's list, which the study's file does not name."""

import hashlib
import os
from pathlib import Path
from typing import cast

from PySide6.QtCore import QSettings, Signal
from PySide6.QtWidgets import QPushButton

from ...data.export_files import paths_of
from ...monitoring.advice import Advice
from ...monitoring.rule import FollowedRule
from ..dialogs.assign_dialog import AssignDialog, Mailing
from ..dialogs.data_dialog import choose_data_file
from ..document.draft import StudyDraft
from ..widgets.basic import answer_to


class DrawButton(QPushButton):
    drawn = Signal(object)
    """With the Assignment, once it is written."""
    results_asked = Signal(object)
    """With the mailer's file, to be opened as the export."""

    def __init__(self, draft: StudyDraft) -> None:
        super().__init__("Draw from a list…")
        self._draft = draft
        self._rule: FollowedRule | None = None
        self._last: list[str] = []
        self.setToolTip("Draw the next batch at random from a list of people, and add it to a file for the mailer")
        self.clicked.connect(self._ask)
        draft.opened.connect(self._last.clear)

    @property
    def has_drawn(self) -> bool:
        """Whether it has been used since the study was opened."""
        return bool(self._last)

    def follow(self, advice: Advice | None) -> None:
        """Take the rule that the view shows."""
        self._rule = FollowedRule(advice.rule, advice.history.policy) if advice else None
        self.setEnabled(bool(advice and not advice.finished))

    def _ask(self) -> None:
        if not ((rule := self._rule) and (mailing := self._mailing())):
            return
        dialog = AssignDialog(self, mailing, self._draft.last_valid, self._draft.folder, rule)
        if answer_to(dialog) and dialog.draw:
            self._last[:] = map(str, dialog.mailing)
            if key := self._key():
                QSettings().setValue(key, self._last)
            if dialog.wants_results:
                self.results_asked.emit(dialog.mailing.output)
            else:
                self.drawn.emit(dialog.draw.assignment)

    def _key(self) -> str | None:
        path = self._draft.path
        return f"lists/{hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:16]}" if path else None

    def _mailing(self) -> Mailing | None:
        """As it was the last time, or else with a list that the user chooses."""
        path, folder, export = self._draft.path, self._draft.folder, self._draft.last_valid.export
        stored = cast(list[str], QSettings().value(key, [], list)) if (key := self._key()) else []
        last, column, output = self._last or stored or ("", "", "")
        people = (
            Path(last) if last and Path(last).exists() else choose_data_file(self, "Open the list", str(folder or ""))
        )
        if not people:
            return None
        if export and export.file and export.is_mailing:
            return Mailing(people, export.id or "", paths_of(export, folder)[0])
        proposed = (path or people).with_name(f"{(path or people).stem}-mailing.csv")
        return Mailing(people, column, Path(output or proposed))
