"""The log of finished batches, as a table that can be corrected."""

from contextlib import suppress
from typing import Any

from pydantic import ValidationError
from PySide6.QtCore import QAbstractTableModel, Qt, Signal
from PySide6.QtWidgets import QAbstractItemDelegate, QApplication, QHeaderView, QWidget

from ...errors import InputError
from ...presentation.tables.text_table import TextTable
from ...presentation.text.advice import log_table
from ...presentation.text.amendments import left_out_rows
from ...study.file import Document
from ...study.log import LogEntry
from ...study.messages import explain
from ...words import Noun
from ..document.draft import StudyDraft
from ..form import typed
from ..widgets.table_view import CopyableTable, ModelIndex

_KEYS = ("batch", "part", "date", "arm", "items", "total", "variance")


class LogModel(QAbstractTableModel):
    refused = Signal(str)

    def __init__(self, draft: StudyDraft) -> None:
        super().__init__(draft)
        self._draft = draft
        self.rows: list[Document] = []
        self.refusal = ""
        """Why the last cell that was typed was not taken, if it was not."""
        self.keys: tuple[str, ...] = ()
        """The columns that this log has any use for."""
        self._is_binary, self._item = False, Noun()
        self._left_out: set[tuple[int | None, str | None]] = set()
        draft.changed.connect(self._follow)

    def rowCount(self, parent: ModelIndex | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: ModelIndex | None = None) -> int:
        return len(self.keys)

    def flags(self, index: ModelIndex) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsEditable

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role != Qt.ItemDataRole.DisplayRole or orientation == Qt.Orientation.Vertical:
            return None
        titles = {"items": self._item.title} | ({"total": "Yes count"} if self._is_binary else {})
        return titles.get(self.keys[section], self.keys[section].capitalize())

    def data(self, index: ModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        entry, key = self.rows[index.row()], self.keys[index.column()]
        is_left_out = (entry.get("batch"), entry.get("date")) in self._left_out
        if role == Qt.ItemDataRole.EditRole:
            return typed.write(entry.get(key))
        if role == Qt.ItemDataRole.DisplayRole:
            text = typed.write(entry.get(key)) or "awaited" * (key == "total")
            return f"Left out: {text}" if is_left_out and key == "arm" else text
        if is_left_out and role == Qt.ItemDataRole.ForegroundRole:
            return QApplication.palette().placeholderText()
        return "An amendment leaves this row out" if is_left_out and role == Qt.ItemDataRole.ToolTipRole else None

    def setData(self, index: ModelIndex, value: Any, role: int = Qt.ItemDataRole.EditRole) -> bool:
        key, text = self.keys[index.column()], str(value).strip()
        if text == self.data(index, Qt.ItemDataRole.EditRole):
            self.refusal = ""
            return True
        # A corrected row no longer has the figures that the export gave it at earlier looks.
        entry = (
            self.rows[index.row()]
            | {"earlier": None, "sum_of_squares": None}
            | {key: text if key == "arm" else (text if key == "date" else typed.read_number(text)) if text else None}
        )
        try:
            checked = LogEntry.model_validate(entry)
        except ValidationError as error:
            self.refusal = f"{key.capitalize()} {explain(error).reason}."
            self.refused.emit(self.refusal)
            return False
        self.refusal = ""
        self._draft.set(("log", index.row()), checked.model_dump(mode="json", exclude_none=True), merge=False)
        return True

    def _follow(self) -> None:
        rows, is_binary = self._draft.get(("log",)) or [], self._draft.get(("experiment", "outcome")) == "binary"
        used = {"arm", "items", "total", "" if is_binary else "variance"}.union(
            *rows or [["date" if self._draft.get(("calendar",)) else "batch"]]
        )
        keys = tuple(key for key in _KEYS if key in used)
        was_left_out = self._left_out
        with suppress(InputError):  # Run says what is wrong with the log
            self._left_out = left_out_rows(self._draft.study) if self._draft.study else was_left_out
        item = self._draft.study.experiment.noun if self._draft.study else self._item
        if (len(rows), keys, is_binary, item) != (len(self.rows), self.keys, self._is_binary, self._item):
            self.beginResetModel()
            self.rows, self.keys, self._is_binary, self._item = rows, keys, is_binary, item
            self.endResetModel()
        elif rows and (rows, self._left_out) != (self.rows, was_left_out):
            self.rows = rows
            self.dataChanged.emit(self.index(0, 0), self.index(len(rows) - 1, self.columnCount() - 1))


class LogTable(CopyableTable):
    def __init__(self, draft: StudyDraft, model: LogModel) -> None:
        super().__init__("The log of batches")
        self._draft, self._model = draft, model
        self.setModel(model)
        self.horizontalHeader().setMinimumSectionSize(self.fontMetrics().horizontalAdvance("000,000") + 8)
        self.horizontalHeader().setResizeContentsPrecision(0)  # only the rows in sight are measured
        model.modelReset.connect(self._share_width)

    def _share_width(self) -> None:
        """The arms' names get all that the numbers leave."""
        header = self.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(self._model.keys.index("arm"), QHeaderView.ResizeMode.Stretch)

    @property
    def table(self) -> TextTable:
        return log_table(self._draft.last_valid.log)

    def closeEditor(self, editor: QWidget, hint: QAbstractItemDelegate.EndEditHint) -> None:
        """Enter moves down, as in a spreadsheet; otherwise the next number typed would overwrite this one."""
        super().closeEditor(editor, hint)
        below = self.currentIndex().siblingAtRow(self.currentIndex().row() + 1)
        if hint == QAbstractItemDelegate.EndEditHint.SubmitModelCache and below.isValid():
            self.setCurrentIndex(below)
