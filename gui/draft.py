"""The study being edited, which may be invalid for a while."""

import copy
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from ..errors import InputError, Key
from ..study.file import Document, parse_study
from ..study.model import Study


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
        self._saved: Document | None = {}

    @property
    def is_modified(self) -> bool:
        return self.document != self._saved

    def open(
        self, document: Document, path: Path | None = None, notes: tuple[str, ...] = (), saved: bool = True
    ) -> None:
        self.path, self.notes, self._saved = path, notes, document if saved else None
        self.replace(document)

    def mark_saved(self, path: Path) -> None:
        self.path, self._saved = path, self.document

    def get(self, key: Key) -> Any:
        value: Any = self.document
        for part in key:
            value = value[part] if isinstance(part, int) else (value or {}).get(part)
        return value

    def set(self, key: Key, value: Any) -> None:
        """None removes the key."""
        if value == self.get(key):
            return
        document = self.copy()
        table: Any = document
        for part in key[:-1]:
            table = table[part] if isinstance(part, int) else table.setdefault(part, {})
        if value is None:
            del table[key[-1]]
        else:
            table[key[-1]] = value
        self.replace(document, reshape=False)

    def copy(self) -> Document:
        return copy.deepcopy(self.document)

    def replace(self, document: Document, reshape: bool = True) -> None:
        self.document = document
        try:
            self.study, self.error = parse_study(document), None
        except InputError as error:
            self.study, self.error = None, error
        if reshape:
            self.reshaped.emit()
        self.changed.emit()
