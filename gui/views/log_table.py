"""The log of finished batches, as a table that can be corrected."""

from typing import Any

from pydantic import ValidationError
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal

from ...study.file import Document
from ...study.messages import explain
from ...study.model import LogEntry
from ..draft import StudyDraft
from ..form import typed

_Index = QModelIndex | QPersistentModelIndex
_KEYS = ("batch", "arm", "items", "total", "variance")


class LogModel(QAbstractTableModel):
    refused = Signal(str)

    def __init__(self, draft: StudyDraft) -> None:
        super().__init__(draft)
        self._draft = draft
        self.rows: list[Document] = []
        self._is_binary = False
        draft.changed.connect(self._follow)

    def rowCount(self, parent: _Index | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: _Index | None = None) -> int:
        return len(_KEYS) - self._is_binary

    def flags(self, index: _Index) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsEditable

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role != Qt.ItemDataRole.DisplayRole or orientation == Qt.Orientation.Vertical:
            return None
        return "Yes count" if self._is_binary and _KEYS[section] == "total" else _KEYS[section].capitalize()

    def data(self, index: _Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.EditRole):
            return None
        key = _KEYS[index.column()]
        return typed.write(self.rows[index.row()].get(key)) or "awaited" * (
            key == "total" and role == Qt.ItemDataRole.DisplayRole
        )

    def setData(self, index: _Index, value: Any, role: int = Qt.ItemDataRole.EditRole) -> bool:
        key, text = _KEYS[index.column()], str(value).strip()
        entry = self.rows[index.row()] | {key: text if key == "arm" else typed.read_number(text) if text else None}
        try:
            checked = LogEntry.model_validate(entry)
        except ValidationError as error:
            self.refused.emit(f"{key.capitalize()} {explain(error).reason}.")
            return False
        self._draft.set(("log", index.row()), checked.model_dump(exclude_none=True), merge=False)
        return True

    def _follow(self) -> None:
        rows, is_binary = self._draft.get(("log",)) or [], self._draft.get(("experiment", "outcome")) == "binary"
        if (len(rows), is_binary) != (len(self.rows), self._is_binary):
            self.beginResetModel()
            self.rows, self._is_binary = rows, is_binary
            self.endResetModel()
        elif rows != self.rows:
            self.rows = rows
            self.dataChanged.emit(self.index(0, 0), self.index(len(rows) - 1, self.columnCount() - 1))
