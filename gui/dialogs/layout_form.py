"""The part of the import dialog that says which column is which."""

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QMenu, QPushButton, QWidget

from ...data.layout import Layout
from ..layouts import row

_SHAPES = {
    "One item": ("outcome",),
    "Successes among some items": ("outcome", "count", "cumulative"),
    "A count, mean and variance": ("count", "mean", "variance", "cumulative"),
}
_FILTERS = 3


class ColumnPicker(QPushButton):
    """One column or, where each arm has its own, several."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.takes_several = False
        self.chosen: tuple[str, ...] = ()
        self.setAutoDefault(False)
        self.setMenu(QMenu(self))
        self.setMaximumWidth(280)
        self.setStyleSheet("text-align: left; padding: 3px 4px")  # like the boxes around it

    def offer(self, titles: list[str], chosen: tuple[str, ...]) -> None:
        self.menu().clear()
        for title in titles:
            action = self.menu().addAction(title.replace("&", "&&"))
            action.setCheckable(True)
            action.setData(title)
            action.triggered.connect(lambda _=False, title=title: self.toggle_column(title))
        self._choose(chosen)

    def toggle_column(self, title: str) -> None:
        kept = set(self.chosen) ^ {title} if self.takes_several else {title}
        self._choose(tuple(action.data() for action in self.menu().actions() if action.data() in kept))
        self.changed.emit()

    def _choose(self, chosen: tuple[str, ...]) -> None:
        self.chosen = chosen
        self.setText(", ".join(chosen).replace("&", "&&") or "Choose…")
        for action in self.menu().actions():
            action.setChecked(action.data() in chosen)


class LayoutForm(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.shape, self.arm, self.cumulative, self.decimal = (QComboBox() for _ in range(4))
        self.pickers = {name: ColumnPicker() for name in ("outcome", "count", "mean", "variance")}
        self.filters = [(QComboBox(), QLineEdit(placeholderText="is…")) for _ in range(_FILTERS)]
        self.shape.addItems(list(_SHAPES))
        self.decimal.addItems(["Automatic", "Point (1,234.5)", "Comma (1.234,5)"])
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.setVerticalSpacing(4)
        fields = (self.shape, self.arm, *self.pickers.values(), self.cumulative)
        labels = ("Each &row holds", "&Arm", "&Outcome", "&Items", "&Mean", "&Variance", "Running &totals by")
        for label, field in zip(labels, fields, strict=True):
            self._form.addRow(label, field)
        for place, (box, value) in enumerate(self.filters):
            self._form.addRow("and" if place else "Only rows where", row(box, value))
            box.setAccessibleName(f"Filter {place + 1} column")
            value.setAccessibleName(f"Filter {place + 1} value")
            value.setMaximumWidth(150)
            box.setMinimumWidth(130)
            value.textEdited.connect(self._edited)
        self._form.addRow("&Decimal mark", self.decimal)
        for box in (self.shape, self.arm, self.cumulative, self.decimal, *(box for box, _ in self.filters)):
            box.currentIndexChanged.connect(self._edited)
        for picker in self.pickers.values():
            picker.changed.connect(self._edited)

    def offer(self, titles: list[str], layout: Layout) -> None:
        filters = [*layout.where, *[("", "")] * _FILTERS]
        boxes = [
            (self.arm, "(each has its own columns)", layout.arm),
            (self.cumulative, "(rows stand alone)", layout.cumulative),
        ]
        boxes += [(box, "(no filter)", column) for (box, _), (column, _) in zip(self.filters, filters, strict=False)]
        with QSignalBlocker(self):
            self.shape.setCurrentIndex(2 if layout.mean else 1 if layout.count else 0)
            for box, nothing, chosen in boxes:
                box.clear()
                box.addItems([nothing, *titles])
                box.setCurrentText(chosen or nothing)
            for (_, edit), (_, value) in zip(self.filters, filters, strict=False):
                edit.setText(value)
            for name, picker in self.pickers.items():
                picker.offer(titles, getattr(layout, name))
        self._edited()

    def chosen(self) -> Layout:
        used, mark = _SHAPES[self.shape.currentText()], self.decimal.currentIndex()
        return Layout(
            _title(self.arm),
            **{name: picker.chosen for name, picker in self.pickers.items() if name in used},
            cumulative=_title(self.cumulative) if "cumulative" in used else None,
            where=tuple((box.currentText(), value.text()) for box, value in self.filters if _title(box)),
            decimal="." if mark == 1 else "," if mark else None,
        )

    def _edited(self) -> None:
        used = _SHAPES[self.shape.currentText()]
        for name, field in (*self.pickers.items(), ("cumulative", self.cumulative)):
            self._form.setRowVisible(field, name in used)
        for picker in self.pickers.values():
            picker.takes_several = _title(self.arm) is None
        for place in range(1, _FILTERS):
            self._form.setRowVisible(
                self._form.rowCount() - 1 - _FILTERS + place, any(_title(box) for box, _ in self.filters[place - 1 :])
            )
        self.changed.emit()


def _title(box: QComboBox) -> str | None:
    return box.currentText() if box.currentIndex() > 0 else None
