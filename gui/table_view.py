"""Shows a TextTable, which can be copied."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QLocale, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QApplication, QTableView

from ..analysis.tables import TextTable
from .saving import save_as

_Index = QModelIndex | QPersistentModelIndex
_EMPTY = TextTable((), ())
_MEASURED_ROWS = 50


class _Model(QAbstractTableModel):
    table = _EMPTY

    def rowCount(self, parent: _Index | None = None) -> int:
        return len(self.table.rows)

    def columnCount(self, parent: _Index | None = None) -> int:
        return len(self.table.header)

    def data(self, index: _Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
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


class TableView(QTableView):
    def __init__(self, name: str) -> None:
        super().__init__()
        self._model = _Model(self)
        self.setModel(self._model)
        self.setAccessibleName(name)
        self.setAlternatingRowColors(True)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.horizontalHeader().setHighlightSections(False)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        copy = self.addAction("Copy table")
        copy.setShortcut(QKeySequence.StandardKey.Copy)
        copy.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        copy.triggered.connect(self.copy)
        # The byte-order mark tells Excel that the file is UTF-8.
        self.addAction(
            "Save as CSV…",
            lambda: save_as(
                self, "Save the table", "CSV (*.csv)", lambda _: self.table.delimited().encode("utf-8-sig")
            ),
        )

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
            self.setColumnWidth(index, min(max(map(self.fontMetrics().horizontalAdvance, longest)) + 26, 460))

    def copy(self) -> None:
        QApplication.clipboard().setText(self.table.delimited("\t", QLocale().decimalPoint()))
