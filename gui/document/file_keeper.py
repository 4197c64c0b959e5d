"""Keeps the window's study and its file in step, so that neither silently replaces the other."""

import os
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication, QMessageBox, QWidget

from ...errors import InputError
from ...files import read_text, reserved
from ...study import limits
from ...study.file import Document, parse_study, save_study, study_in, to_document
from ..widgets.basic import answer_to
from ..widgets.open_cells import open_cells
from .draft import StudyDraft, fingerprint

_LOOK_EVERY_MS = 1000  # QFileSystemWatcher loses a file that is replaced, and hears nothing from network drives
_WAIT_SECONDS = 5  # for another process's save; the window is frozen meanwhile

KEEP_BOTH = QMessageBox.StandardButton.Save
RELOAD = QMessageBox.StandardButton.Reset
OVERWRITE = QMessageBox.StandardButton.Apply
CANCEL = QMessageBox.StandardButton.Cancel


def stamp_of(path: Path) -> tuple[int, ...]:
    """A cheap mark that changes when the file is written or replaced. Empty if the file is gone."""
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns


@dataclass(frozen=True)
class DiskCopy:
    """A file as it was last read. It holds a `document`, or has a `fault`, or is gone."""

    text: str = ""
    """The file's text when it last held a valid study."""
    document: Document | None = None
    fault: str = ""

    def read_again(self, path: Path) -> "DiskCopy":
        """The file as it is now. Its text is parsed only if it has changed."""
        if not stamp_of(path):
            return DiskCopy(self.text)
        try:
            text = read_text(path, limits.FILE_BYTES)
            return self if self.document and text == self.text else DiskCopy(text, to_document(study_in(text)))
        except InputError as error:
            return DiskCopy(self.text, fault=str(error.at(source=path.name)))

    def differs_from(self, known: str | None) -> bool:
        """Whether replacing the file would lose something that the study with this fingerprint lacks."""
        return bool(self.fault) or (self.document is not None and fingerprint(self.document) != known)


class FileKeeper(QObject):
    """Reloads a changed file while nothing is unsaved."""

    clashed = Signal()
    """Once for each change to the file that meets unsaved work."""
    noticed = Signal(str)
    """With a few words for the status bar."""

    def __init__(self, window: QWidget, draft: StudyDraft) -> None:
        super().__init__(window)
        self._window, self._draft = window, draft
        self._copy = DiskCopy()
        self._stamp: tuple[int, ...] | None = None
        self.timer = QTimer(self, interval=_LOOK_EVERY_MS)
        self.timer.timeout.connect(self.look)
        self.timer.start()
        draft.opened.connect(self._forget)

    def look(self) -> None:
        """Check the file for changes, unless the user is in a dialog or typing in a table."""
        path, draft = self._draft.path, self._draft
        if not path or stamp_of(path) == self._stamp or QApplication.activeModalWidget() or open_cells(self._window):
            return
        if draft.is_modified and not self._window.isActiveWindow():
            return  # a question now would take the keyboard from the editor that made the change
        if not self.has_changed():
            if self._copy.document is None:
                self.noticed.emit(f"{path.name} is no longer on disk. Save writes it again.")
        elif self._copy.fault:
            self.noticed.emit(f"Changed on disk, but not reloaded. {self._copy.fault}")
        elif draft.is_modified:
            self.clashed.emit()
        else:
            self.reload()

    def has_changed(self) -> bool:
        """Reads the file: does it differ from what the window last opened or saved?"""
        if path := self._draft.path:
            self._stamp, self._copy = stamp_of(path), self._copy.read_again(path)
        return self._copy.differs_from(self._draft.file_fingerprint)

    def reload(self) -> bool:
        """Show the study that was last read from the file, if any. Undo brings the window's own back."""
        path, document = self._draft.path, self._copy.document
        if not (path and document):
            return False
        is_amended = len(document.get("amendments", ())) > len(self._draft.get(("amendments",)) or ())
        # Unsaved work must stay within reach of Undo, even past an amendment that was made elsewhere.
        (self._draft.put_on_record if is_amended and not self._draft.is_modified else self._draft.replace)(document)
        self._draft.mark_saved(path, fingerprint(document))
        self._draft.loaded.emit()
        self.noticed.emit(f"{path.name} changed on disk and was reloaded.")
        return True

    def write(self, path: Path, overwrite: bool = False) -> bool:
        """Save the draft, which must be valid, at `path`, with the comments of the file that it came from.

        Returns False, and saves nothing, if that would replace a change made outside the window. To `overwrite`
        allows the change that was last read, but not a later one.
        """
        own, agreed = self._draft.path, (self._stamp, self._copy) if overwrite else None
        is_own = own and os.path.realpath(path) == os.path.realpath(own)
        study = parse_study(self._draft.document_for(path))
        with reserved(path, _WAIT_SECONDS):
            if self.has_changed() and is_own and (self._stamp, self._copy) != agreed:
                return False
            save_study(study, path, like=self._copy.text)
        self._draft.mark_saved(path, fingerprint(to_document(study)))
        self.noticed.emit("")
        return True

    def ask(self) -> int:
        """What to do about a changed file: KEEP_BOTH, RELOAD, OVERWRITE or CANCEL."""
        assert self._draft.path
        name, document = self._draft.path.name, self._copy.document
        text = f"“{name}” has been changed outside this window, and now does not open.\n\n{self._copy.fault}"
        if document:
            text = f"“{name}” has been changed outside this window, and you have unsaved changes here too."
            rows = [len(each.get("log", ())) for each in (document, self._draft.document)]
            text += f"\n\nLog rows: {rows[0]:,} in the file, {rows[1]:,} here." if any(rows) else ""
        box = QMessageBox(QMessageBox.Icon.Warning, "kbandit", text, CANCEL, self._window)
        box.setTextFormat(Qt.TextFormat.PlainText)
        labels = {KEEP_BOTH: "Save mine as…", RELOAD: "Load the file", OVERWRITE: "Overwrite the file"}
        for answer, label in labels.items():
            if document or answer != RELOAD:
                box.addButton(answer).setText(label)
        for each in box.buttons():
            each.setIcon(QIcon())  # a stock tick would recommend overwriting
        box.setDefaultButton(KEEP_BOTH)
        return answer_to(box)

    def _forget(self) -> None:
        self._copy, self._stamp = DiskCopy(), None
