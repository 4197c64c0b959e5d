"""New, open, save, import and the recent files."""

import re
from functools import partial
from pathlib import Path
from typing import cast

from PySide6.QtCore import QObject, QSettings, Signal
from PySide6.QtWidgets import QFileDialog, QMenu, QMessageBox, QWidget

from ...data.summary import Summary
from ...errors import InputError
from ...history.study_from_data import with_range
from ...monitoring.amend import unlocked_on_record
from ...monitoring.watch_list import SUFFIXES, change_watched
from ...resources import EXAMPLES
from ...study.file import Document, load_study, parse_study, to_document
from ...study.reshaping import keep_timing
from ...whatif.whole_weeks import as_new, on_whole_weeks
from ..dialogs.data_dialog import choose_data_file, choose_data_folder
from ..dialogs.import_dialog import ImportDialog
from ..dialogs.new_study import NewStudyGuide
from ..jobs.waiting import waited_for
from ..widgets.basic import answer_to, confirmed, message
from ..widgets.open_cells import finish_typing
from ..widgets.saving import choose_target
from .draft import StudyDraft
from .file_keeper import KEEP_BOTH, OVERWRITE, RELOAD, FileKeeper
from .plan_lock import reason_to_unlock

STUDIES = "kbandit studies (*.kbandit *.toml)"
_MOST_RECENT = 8
_Button = QMessageBox.StandardButton


class StudyFiles(QObject):
    """What the File menu does."""

    started = Signal()
    """When a study has been made afresh."""

    def __init__(self, window: QWidget, draft: StudyDraft) -> None:
        super().__init__(window)
        self._window, self._draft = window, draft
        self.keeper = FileKeeper(window, draft)
        self.keeper.clashed.connect(self._settle_clash)

    def new(
        self, from_data: Document | None = None, notes: tuple[str, ...] = (), source: Summary | None = None
    ) -> None:
        """Start a study, asking for whatever `from_data` does not say."""
        guide = NewStudyGuide(self._window, from_data)
        if answer_to(guide) and self.may_discard():
            document = with_range(guide.document) if from_data else guide.document
            self._draft.open(self._as_new(document), notes=notes, saved=False, source=source)
            self.started.emit()

    def _as_new(self, document: Document) -> Document:
        """The document with its looks on whole weeks, if that is cheap and the user waits to find out."""
        study = parse_study(document)
        if not on_whole_weeks(study):
            return document
        made = waited_for(self._window, "New study", "Weighing looks on whole weeks…", partial(as_new, study))
        return document | {"calendar": to_document(made)["calendar"]} if made else document

    def new_from_data(self) -> None:
        """Unlike an import, this takes nothing from the present study."""
        if path := choose_data_file(self._window, "Open past results", self._folder()):
            dialog = ImportDialog(self._window, path)
            if answer_to(dialog):
                self.new(dialog.document, dialog.notes, dialog.summary)

    def reopen_last(self) -> bool:
        """Open the last study or example. Returns False if there was none, or it no longer opens."""
        last = Path(str(QSettings().value("last", "")))
        try:
            document = to_document(load_study(last))
        except InputError:
            return False
        self._draft.open(document, None if EXAMPLES in last.parents else last)
        self._watch()
        return True

    def take(self, path: Path) -> None:
        """Open a study or import a table, going by the file's extension."""
        (self.open if path.suffix.lower() in SUFFIXES else self.import_data)(path)

    def choose_study(self) -> None:
        kinds = f"{STUDIES};;All files (*)"
        if name := QFileDialog.getOpenFileName(self._window, "Open a study", self._folder(), kinds)[0]:
            self.open(Path(name))

    def open(self, path: Path, is_example: bool = False) -> bool:
        """Open a study. Returns False if it was refused, or opened only without its locked plan."""
        if not self.may_discard():
            return False
        try:
            document = to_document(load_study(path))
        except InputError as error:
            self._open_unlocked(path, error)
            return False
        self._draft.open(document, None if is_example else path)
        if is_example:
            QSettings().setValue("last", str(path))
        else:
            self.remember(path)
        return True

    def _open_unlocked(self, path: Path, refusal: InputError) -> None:
        """Offer to open the study without its locked plan, if its only fault is an edit that the lock forbids."""
        try:
            has_begun = bool(load_study(path, unlock=True).log)
        except InputError:
            message(self._window, str(refusal))
            return
        question, reason = f"{refusal}.\n\nOpen it without its locked plan?", None
        if has_begun:
            reason = reason_to_unlock(self._window, question)
        elif confirmed(self._window, question, _Button.Open):
            reason = ""
        if reason is None:
            return
        try:
            study = load_study(path, unlock=partial(unlocked_on_record, reason=reason))
        except InputError as error:
            message(self._window, str(error))
            return
        self._draft.open(to_document(study), path, saved=False)

    def choose_data(self) -> None:
        if path := choose_data_file(self._window, "Import past results", self._folder()):
            self.import_data(path)

    def choose_folder(self) -> None:
        if path := choose_data_folder(self._window, "Import a folder of past results", self._folder()):
            self.import_data(path)

    def import_data(self, source: Path | str) -> None:
        """The data give the arms and the baseline; the items or the calendar stay as they are in the form."""
        dialog = ImportDialog(self._window, source)
        if answer_to(dialog) and self.may_discard():
            keep_timing(dialog.document, self._draft.document)
            self._draft.open(with_range(dialog.document), notes=dialog.notes, saved=False, source=dialog.summary)
            self.started.emit()

    def save(self) -> bool:
        """Save the study. Returns whether the window and its file now agree."""
        return self._is_ready() and self._save_to(self._draft.path or self._choose_target())

    def save_as(self) -> bool:
        """Like `save`, under a name that is asked for."""
        return self._is_ready() and self._save_to(self._choose_target())

    def may_discard(self) -> bool:
        """Whether the study may be closed. Offers to save any unsaved work first."""
        if not finish_typing(self._window):
            return False
        if not self._draft.is_modified:
            return True
        buttons = _Button.Save | _Button.Discard | _Button.Cancel
        answer = message(self._window, "Save the changes to this study?", buttons)
        return self.save() if answer == _Button.Save else answer == _Button.Discard

    def recent(self) -> list[str]:
        return cast(list[str], QSettings().value("recent", [], list))

    def remember(self, path: Path) -> None:
        QSettings().setValue("last", str(path.resolve()))
        QSettings().setValue("recent", list(dict.fromkeys([str(path.resolve()), *self.recent()]))[:_MOST_RECENT])
        self._watch()

    def _watch(self) -> None:
        """Put the open study on Today, if it is under way."""
        study, path = self._draft.study, self._draft.path
        if study and path and (study.plan or study.log or (study.export and study.export.file)):
            try:
                change_watched([path])
            except InputError as error:
                self.keeper.noticed.emit(f"Not added to Today. {error}")

    def fill_recent(self, menu: QMenu) -> None:
        menu.clear()
        for name in self.recent():
            menu.addAction(name.replace("&", "&&"), partial(self.open, Path(name)))
        if menu.isEmpty():
            menu.addAction("No recent studies").setEnabled(False)

    def _folder(self) -> str:
        return next((str(Path(name).parent) for name in self.recent()), "")

    def _choose_target(self) -> Path | None:
        path, title = self._draft.path, re.sub(r"[^\w -]+", "", self._draft.get(("title",)) or "").strip()
        proposed = path.with_suffix(".kbandit") if path else Path(self._folder(), f"{title or 'study'}.kbandit")
        return choose_target(self._window, "Save the study", STUDIES, str(proposed))

    def _is_ready(self) -> bool:
        if not finish_typing(self._window):
            return False
        if self._draft.error:
            message(self._window, f"The study cannot be saved until this is mended.\n\n{self._draft.error}")
        return not self._draft.error

    def _save_to(self, path: Path | None, overwrite: bool = False) -> bool:
        if path is None:
            return False
        try:
            is_written = self.keeper.write(path, overwrite)
        except InputError as error:
            message(self._window, str(error))
            return False
        if not is_written:
            return (not self._draft.is_modified and self.keeper.reload()) or self._settle_clash()
        self.remember(path)
        return True

    def _settle_clash(self) -> bool:
        answer = self.keeper.ask()
        if answer == KEEP_BOTH:
            return self.save_as()
        if answer == OVERWRITE:
            return self._is_ready() and self._save_to(self._draft.path, overwrite=True)
        return answer == RELOAD and self.keeper.reload()
