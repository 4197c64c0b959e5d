"""The study being edited, which may be invalid for a while, and its history."""

import copy
import time
from collections import deque
from collections.abc import MutableSequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from ..errors import InputError, Key
from ..study.file import Document, parse_study
from ..study.model import Study

_MOST_UNDONE = 500
_MERGE_SECONDS = 1.5


class StudyDraft(QObject):
    changed = Signal()
    """After any change; `study` or `error` is then set."""
    reshaped = Signal()
    """Before `changed`, when the form must be rebuilt."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.document: Document = {}
        self.study: Study | None = None
        self.error: InputError | None = None
        self.path: Path | None = None
        self.notes: tuple[str, ...] = ()
        self.last_valid: Study
        self._saved: Document | None = {}
        self._past: deque[Document] = deque(maxlen=_MOST_UNDONE)
        self._future: list[Document] = []
        self._last_edit: tuple[Key | None, float] = (None, 0.0)

    @property
    def is_modified(self) -> bool:
        return self.document != self._saved

    def open(
        self, document: Document, path: Path | None = None, notes: tuple[str, ...] = (), saved: bool = True
    ) -> None:
        self.path, self.notes, self._saved = path, notes, document if saved else None
        self._past.clear()
        self._future.clear()
        self._last_edit = (None, 0.0)
        self._adopt(document, reshape=True)

    def mark_saved(self, path: Path) -> None:
        self.path, self._saved = path, self.document

    def get(self, key: Key) -> Any:
        value: Any = self.document
        for part in key:
            value = value[part] if isinstance(part, int) else (value or {}).get(part)
        return value

    def set(self, key: Key, value: Any, reshape: bool = False, merge: bool = True) -> None:
        """None removes the key. With `merge`, quick edits of one key, as in typing or dragging, undo as one."""
        if value != self.get(key):
            self.replace(_with(self.document, key, value), reshape, key if merge and not reshape else None)

    def copy(self) -> Document:
        return copy.deepcopy(self.document)

    def replace(self, document: Document, reshape: bool = True, key: Key | None = None) -> None:
        if not (key and key == self._last_edit[0] and time.monotonic() - self._last_edit[1] < _MERGE_SECONDS):
            self._past.append(self.document)
        self._future.clear()
        self._last_edit = (key, time.monotonic())
        self._adopt(document, reshape)

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    def undo(self) -> None:
        self._travel(self._past, self._future)

    def redo(self) -> None:
        self._travel(self._future, self._past)

    def _travel(self, source: MutableSequence[Document], target: MutableSequence[Document]) -> None:
        if source:
            target.append(self.document)
            self._last_edit = (None, 0.0)
            self._adopt(source.pop(), reshape=True)

    def _adopt(self, document: Document, reshape: bool) -> None:
        self.document = document
        try:
            self.last_valid = self.study = parse_study(document)
            self.error = None
        except InputError as error:
            self.study, self.error = None, error
        if reshape:
            self.reshaped.emit()
        self.changed.emit()


def _with(table: Any, key: Key, value: Any) -> Any:
    """A copy that shares all that is unchanged, which keeps the history small."""
    changed = copy.copy(table)
    if len(key) > 1:
        changed[key[0]] = _with(table[key[0]] if isinstance(key[0], int) else table.get(key[0], {}), key[1:], value)
    elif value is None:
        del changed[key[0]]
    else:
        changed[key[0]] = value
    return changed
