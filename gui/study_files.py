"""New, open, save, import and the recent files."""

from functools import partial
from pathlib import Path
from typing import cast

from PySide6.QtCore import QObject, QSettings, Signal
from PySide6.QtWidgets import QFileDialog, QMenu, QMessageBox, QWidget

from ..errors import InputError
from ..resources import EXAMPLES
from ..study.file import load_study, save_study, to_document
from .dialogs.import_dialog import ImportDialog, choose_data_file
from .dialogs.new_study import NewStudyGuide
from .draft import StudyDraft
from .saving import choose_target
from .widgets import message

_STUDIES = "kbandit studies (*.toml *.kbandit);;All files (*)"
_MOST_RECENT = 8
_Button = QMessageBox.StandardButton


class StudyFiles(QObject):
    saved = Signal()

    def __init__(self, window: QWidget, draft: StudyDraft) -> None:
        super().__init__(window)
        self._window, self._draft = window, draft

    def new(self) -> None:
        guide = NewStudyGuide(self._window)
        if guide.exec() and self.may_discard():
            self._draft.open(guide.document, saved=False)
        guide.deleteLater()

    def take(self, path: Path) -> None:
        """A study or a table, by its name."""
        (self.open if path.suffix.lower() in (".toml", ".kbandit") else self.import_data)(path)

    def choose_study(self) -> None:
        if name := QFileDialog.getOpenFileName(self._window, "Open a study", self._folder(), _STUDIES)[0]:
            self.open(Path(name))

    def open(self, path: Path, is_example: bool = False) -> None:
        if not self.may_discard():
            return
        try:
            document = to_document(load_study(path))
        except InputError as error:
            message(self._window, str(error))
            return
        self._draft.open(document, None if is_example else path)
        if not is_example:
            self.remember(path)

    def choose_data(self) -> None:
        if path := choose_data_file(self._window, "Import past results", self._folder()):
            self.import_data(path)

    def import_data(self, source: Path | str) -> None:
        """The data give the arms and the baseline; the items and batches stay as they are in the form."""
        dialog = ImportDialog(self._window, source)
        if dialog.exec() and self.may_discard():
            old, experiment = self._draft.document["experiment"], dialog.document["experiment"]
            experiment |= {key: old[key] for key in ("items", "batches") if key in old}
            self._draft.open(dialog.document, notes=dialog.notes, saved=False)
        dialog.deleteLater()

    def save(self) -> bool:
        return self._save_to(self._draft.path)

    def save_as(self) -> bool:
        return self._save_to(None)

    def may_discard(self) -> bool:
        if not self._draft.is_modified:
            return True
        answer = message(
            self._window, "Save the changes to this study?", _Button.Save | _Button.Discard | _Button.Cancel
        )
        return self.save() if answer == _Button.Save else answer == _Button.Discard

    def recent(self) -> list[str]:
        return cast(list[str], QSettings().value("recent", [], list))

    def remember(self, path: Path) -> None:
        QSettings().setValue("recent", list(dict.fromkeys([str(path.resolve()), *self.recent()]))[:_MOST_RECENT])

    def fill_recent(self, menu: QMenu) -> None:
        menu.clear()
        for name in self.recent():
            menu.addAction(name.replace("&", "&&"), partial(self.open, Path(name)))
        if menu.isEmpty():
            menu.addAction("No recent studies").setEnabled(False)

    def fill_examples(self, menu: QMenu, folder: Path = EXAMPLES) -> None:
        if not menu.isEmpty():
            return
        for path in sorted(folder.iterdir(), key=lambda path: (path.is_dir(), path.name)):
            if path.is_dir():
                self.fill_examples(menu.addMenu(path.name.replace("-", " ").capitalize()), path)
            else:
                menu.addAction(load_study(path).title, partial(self.open, path, is_example=True))

    def _folder(self) -> str:
        return next((str(Path(name).parent) for name in self.recent()), "")

    def _save_to(self, path: Path | None) -> bool:
        study = self._draft.study
        if study is None:
            message(self._window, f"The study cannot be saved until this is mended.\n\n{self._draft.error}")
            return False
        path = path or choose_target(
            self._window, "Save the study", "kbandit studies (*.toml *.kbandit)", self._folder()
        )
        if path is None:
            return False
        try:
            save_study(study, path)
        except InputError as error:
            message(self._window, str(error))
            return False
        self._draft.mark_saved(path)
        self.remember(path)
        self.saved.emit()
        return True
