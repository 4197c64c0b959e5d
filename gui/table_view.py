"""Shows a TextTable, which can be copied."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QLocale, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QApplication, QTableView

from ..presentation.text_table import TextTable
from .saving import save_as
from .widgets import add_action

ModelIndex = QModelIndex | QPersistentModelIndex
_EMPTY = TextTable((), ())
_MEASURED_ROWS = 50


class _Model(QAbstractTableModel):
    table = _EMPTY

    def rowCount(self, parent: ModelIndex | None = None) -> int:
        return len(self.table.rows)

    def columnCount(self, parent: ModelIndex | None = None) -> int:
        return len(self.table.header)

    def data(self, index: ModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.DisplayRole:
            return f" {self.table.rows[index.row()][index.column()]} "
        return self._alignment(index.column()) if role == Qt.ItemDataRole.TextAlignmentRole else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return None
        if role == Qt.ItemDataRole.DisplayRole:
            return f" {self.table.header[section]} "
        return self._alignment(section) if role == Qt.ItemDataRole.TextAlignmentRole else None

    def _alignment(self, column: int) -> Qt.AlignmentFlag:
        side = Qt.AlignmentFlag.AlignLeft if column in self.table.text_columns else Qt.AlignmentFlag.AlignRight
        return side | Qt.AlignmentFlag.AlignVCenter


class CopyableTable(QTableView):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        add_action(self, "Copy table", self.copy, QKeySequence.StandardKey.Copy)
        add_action(self, "Save as CSV…", self._save)

    @property
    def table(self) -> TextTable:
        raise NotImplementedError

    def copy(self) -> None:
        QApplication.clipboard().setText(self.table.delimited("\t", QLocale().decimalPoint()))

    def _save(self) -> None:
        # The byte-order mark tells Excel that the file is UTF-8.
        save_as(self, "Save the table", "CSV (*.csv)", lambda _: self.table.delimited().encode("utf-8-sig"))


class TableView(CopyableTable):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._model = _Model(self)
        self.setModel(self._model)
        self.setAlternatingRowColors(True)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.horizontalHeader().setHighlightSections(False)

    @property
    def table(self) -> TextTable:
        return self._model.table

    def fill(self, table: TextTable | None) -> None:
        table, old = table or _EMPTY, self.table
        if table == old:
            return
        if table.header == old.header and len(table.rows) == len(old.rows):
            self._model.table = table
            self.viewport().update()
        else:
            self._model.beginResetModel()
            self._model.table = table
            self._model.endResetModel()
        # Measuring the text here is far quicker than letting Qt ask the model for every role of every cell.
        for index, cells in enumerate(zip(table.header, *table.rows[:_MEASURED_ROWS], *table.rows[-1:], strict=True)):
            longest = sorted(cells, key=len)[-2:]
            self.setColumnWidth(index, min(max(map(self.fontMetrics().horizontalAdvance, longest)) + 20, 460))
