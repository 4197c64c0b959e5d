"""A list of which any entries can be ticked."""

from collections.abc import Collection, Mapping

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QApplication, QListWidget, QListWidgetItem, QStyledItemDelegate, QStyleOptionViewItem


class TickBoxes(QStyledItemDelegate):
    """Fills a list's tick boxes like any others, as in the dark an empty one would vanish."""

    def initStyleOption(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> None:
        super().initStyleOption(option, index)
        option.palette.setBrush(QPalette.ColorRole.Base, QApplication.palette("QCheckBox").base())  # type: ignore[call-overload]


class TickList(QListWidget):
    """Each entry has a number as its key."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setItemDelegate(TickBoxes(self))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._entries: dict[int, QListWidgetItem] = {}
        self.setFixedHeight(self.fontMetrics().height())

    def fill(self, texts: Mapping[int, str], most_rows: int) -> None:
        """All unticked, and just high enough for so many rows."""
        self.clear()
        self._entries = {key: QListWidgetItem(text, self) for key, text in texts.items()}
        self.tick(texts, False)
        self.doItemsLayout()
        height = self.visualItemRect(self.item(0)).height() if texts else 0
        self.setFixedHeight(height * min(len(texts), most_rows) + 2 * self.frameWidth() + 2)

    def tick(self, keys: Collection[int], is_ticked: bool = True) -> None:
        """Keys that the list lacks are passed over."""
        for key in self._entries.keys() & keys:
            self._entries[key].setCheckState(Qt.CheckState.Checked if is_ticked else Qt.CheckState.Unchecked)

    def bring_into_sight(self, key: int) -> None:
        """The entry nearest to this key."""
        if self._entries:
            nearest = min(self._entries, key=lambda each: abs(each - key))
            self.scrollToItem(self._entries[nearest], QListWidget.ScrollHint.PositionAtCenter)

    @property
    def ticked(self) -> list[int]:
        return [key for key, item in self._entries.items() if item.checkState() == Qt.CheckState.Checked]
