"""Keeps unsaved work on disk, so that a crash loses at most a second of it."""

import json
import logging
import secrets
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QStandardPaths, QTimer
from PySide6.QtWidgets import QMessageBox, QWidget

from ...errors import InputError
from ...files import write_atomically
from ..widgets.basic import message
from .draft import StudyDraft

_EVERY_MS = 1000


def recovery_folder() -> Path:
    return Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.AppLocalDataLocation)) / "recovery"


class Recovery(QObject):
    """Each window has a file and holds its lock. A file whose lock is free belongs to a window that died."""

    def __init__(self, window: QWidget, draft: StudyDraft) -> None:
        super().__init__(window)
        self._window, self._draft = window, draft
        self._path = recovery_folder() / f"{secrets.token_hex(6)}.json"
        self._lock = _lock_of(self._path)
        self._timer = QTimer(self, singleShot=True, interval=_EVERY_MS)
        self._timer.timeout.connect(self.store)
        draft.changed.connect(lambda: self._timer.isActive() or self._timer.start())
        draft.saved.connect(self.store)

    def store(self) -> None:
        """Write the copy now, or delete it if nothing is unsaved."""
        try:
            if not self._draft.is_modified:
                self._path.unlink(missing_ok=True)
                return
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self._lock.isLocked():
                self._lock.tryLock(0)
            draft = self._draft
            kept = {"path": draft.path and str(draft.path), "file": draft.file_fingerprint, "document": draft.settled()}
            write_atomically(self._path, json.dumps(kept).encode())
        except (OSError, InputError) as error:
            logging.getLogger("kbandit").warning("No recovery copy could be kept: %s", error)

    def end(self) -> None:
        """Delete the copy, as the window is closing in good order."""
        self._timer.stop()
        self._path.unlink(missing_ok=True)
        self._lock.unlock()

    def offer(self) -> None:
        """Offer to open one study that a crash left behind. Any others wait for the next start."""
        for path in sorted(self._path.parent.glob("*.json")):
            if path == self._path or not (lock := _lock_of(path)).tryLock(0):
                continue
            kept, buttons = json.loads(path.read_bytes()), QMessageBox.StandardButton
            # kbandit 0.1 kept a path as it was typed, and from another folder that would name another file.
            file = Path(kept["path"]) if kept["path"] and Path(kept["path"]).is_absolute() else None
            title = kept["document"].get("title") or "Untitled"
            question = f"kbandit closed with unsaved changes to “{title}”. Open them?" + (f"\n\n{file}" if file else "")
            answer = message(self._window, question, buttons.Open | buttons.Discard | buttons.Cancel)
            if answer == buttons.Open:
                self._draft.open(kept["document"], file, saved=False)
                self._draft.file_fingerprint = kept.get("file")
                self.store()
            if answer != buttons.Cancel:
                path.unlink()
            lock.unlock()
            return


def _lock_of(path: Path) -> QLockFile:
    lock = QLockFile(str(path.with_suffix(".lock")))
    lock.setStaleLockTime(0)  # stale only once its process is gone, however old
    return lock
