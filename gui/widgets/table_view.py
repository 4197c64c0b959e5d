"""Shows a TextTable, which can be copied."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QLocale, QModelIndex, QPersistentModelIndex, QRectF, Qt
from PySide6.QtGui import QKeySequence, QPainter, QResizeEvent
from PySide6.QtWidgets import QApplication, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from ...presentation.tables.meanings import MEANINGS
from ...presentation.tables.text_table import TextTable
from .. import theme
from . import whiskers
from .basic import add_action, halved, plain_tip
from .saving import save_as

ModelIndex = QModelIndex | QPersistentModelIndex
_EMPTY = TextTable((), ())
_MEASURED_ROWS = 50
_LONG = 40  # characters: a cell with more may be cut short


class _Model(QAbstractTableModel):
    table = _EMPTY
    titles: tuple[tuple[str, ...], ...] = ()
    """The header's, line by line."""

    def rowCount(self, parent: ModelIndex | None = None) -> int:
        return len(self.table.rows)

    def columnCount(self, parent: ModelIndex | None = None) -> int:
        return len(self.table.header)

    def data(self, index: ModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.DisplayRole:
            return f" {self.table.rows[index.row()][index.column()]} "
        if role == Qt.ItemDataRole.ToolTipRole and len(text := self.table.rows[index.row()][index.column()]) > _LONG:
            return plain_tip(text)
        return self._alignment(index.column()) if role == Qt.ItemDataRole.TextAlignmentRole else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return None
        if role == Qt.ItemDataRole.DisplayRole:
            return "\n".join(f" {line} " for line in self.titles[section])
        if role == Qt.ItemDataRole.ToolTipRole and (meaning := MEANINGS.get(self.table.header[section])):
            return plain_tip(meaning)
        return self._alignment(section) if role == Qt.ItemDataRole.TextAlignmentRole else None

    def _alignment(self, column: int) -> Qt.AlignmentFlag:
        side = Qt.AlignmentFlag.AlignLeft if column in self.table.text_columns else Qt.AlignmentFlag.AlignRight
        return side | Qt.AlignmentFlag.AlignVCenter


class _WhiskerCells(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        model, plain = index.model(), QStyleOptionViewItem(option)
        assert isinstance(model, _Model)
        plain.state &= ~QStyle.StateFlag.State_Selected  # the highlight would hide the whisker
        super().paint(painter, plain, index)
        if whisker := model.table.whiskers[index.row()]:
            whiskers.draw_whisker(painter, QRectF(option.rect), whisker, theme.current())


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
        self._most_rows: int | None = None
        self._whisker_cells = _WhiskerCells(self)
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
        # Measuring the text here is far quicker than letting Qt ask the model for every role of every cell.
        columns = zip(table.header, *table.rows[:_MEASURED_ROWS], *table.rows[-1:], strict=True)
        longest = [sorted(dict.fromkeys(cells[1:]), key=len)[-8:] for cells in columns]
        header = ("" if at == table.whisker_column else title for at, title in enumerate(table.header))
        titles = tuple(map(_lines, header, longest))
        for column, cells_of in ((old.whisker_column, None), (table.whisker_column, self._whisker_cells)):
            if column is not None:
                self.setItemDelegateForColumn(column, cells_of)  # type: ignore[arg-type]
        if titles == self._model.titles and len(table.rows) == len(old.rows):
            self._model.table = table
            self.viewport().update()
        else:
            self._model.beginResetModel()
            self._model.table, self._model.titles = table, titles
            self._model.endResetModel()
        for index, (lines, cells) in enumerate(zip(titles, longest, strict=True)):
            self.setColumnWidth(index, min(max(map(self.fontMetrics().horizontalAdvance, (*lines, *cells))) + 16, 460))
        if table.whisker_column is not None:
            self.setColumnWidth(table.whisker_column, whiskers.WIDTH)

    @property
    def needed_width(self) -> int:
        """For the columns and a scroll bar."""
        return self.horizontalHeader().length() + self.verticalScrollBar().sizeHint().width() + 4

    def fit_height(self, most_rows: int) -> None:
        """Just high enough for so many rows, and for a scroll bar if the columns do not fit."""
        self._most_rows = most_rows
        rows = min(len(self.table.rows), most_rows) * self.verticalHeader().defaultSectionSize()
        is_wider = self.horizontalHeader().length() > self.viewport().width()
        bar = self.horizontalScrollBar().sizeHint().height() * is_wider
        self.setFixedHeight(self.horizontalHeader().sizeHint().height() + rows + bar + 4)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._most_rows is not None:
            self.fit_height(self._most_rows)


def _lines(title: str, cells: list[str]) -> tuple[str, ...]:
    """A title that is much longer than its cells takes two lines."""
    return halved(title) if len(title) > max([8, *map(len, cells)]) + 2 else (title,)
