"""The part of a data dialog that says which column is which."""

import math
import re
from collections.abc import Sequence
from typing import Literal

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QMenu, QPushButton, QSizePolicy, QWidget

from ...data.layout import FIGURES, Layout
from ...data.parse.dates import Order
from ..form import typed
from ..widgets.basic import narrow_combo
from ..widgets.layouts import row

_SHAPES = {
    "One item": ("outcome", "id", "cap"),
    "Successes among some items": ("outcome", "count", "id", "cumulative"),
    "A count, mean and variance": ("count", "mean", "variance", "cumulative"),
    "A count, mean and standard deviation": ("count", "mean", "sd", "cumulative"),
}
_SUMS = "The total of some items"
_MEANS = {"A count and a mean or rate": ("count", "mean", "cumulative")}
_ORDERS: dict[str, Order | None] = {"Automatic": None, "Day first": "dmy", "Month first": "mdy", "Year first": "ymd"}
_LABELS = {
    "date-order": "Dates are &written",
    "date": "Da&y",
    "test": "Test &name",
    "cap": "Ca&p values at",
    "arm": "&Arm",
    "outcome": "&Outcome",
    "count": "&Items",
    "mean": "&Mean",
    "variance": "&Variance",
    "sd": "&Standard deviation",
    "id": "Add &up rows by",
    "cumulative": "Running &totals by",
    "where": "Only rows where",
    "skip": "S&kip values",
    "table": "Ta&ble",
    "decimal": "&Decimal mark",
    "control": "&Control",
}
"""By the command line's option."""
_OPTION = re.compile(
    rf"""(?<=[ (])--({"|".join(_LABELS)}|encoding)\b
    (?: \ \S+\ or\ --\1\ [^\s)]+ | \ (?:VALUE|COL)  # examples, which the field shows itself
      | \ '?([^'=()]+)=([^')]+)'? )?  # a filter's column and value""",
    re.VERBOSE,
)
_FILTERS = 3


def in_form_words(message: str) -> str:
    """Messages name the command line's options, which here are fields."""

    def field(match: re.Match[str]) -> str:
        label = _LABELS.get(match[1], "Encoding").replace("&", "")
        return f"the field “{label}”" + (f": {match[2]} is {match[3]}" if match[2] else "")

    return _OPTION.sub(field, message)


class ColumnPicker(QPushButton):
    """One column or, where each arm has its own, several."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.takes_several = False
        self.chosen: tuple[str, ...] = ()
        self.setAutoDefault(False)
        self.setMenu(QMenu(self))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)  # long titles must not widen the form
        self.setStyleSheet("text-align: left; padding: 3px 4px")  # like the boxes around it

    def offer(self, titles: list[str], chosen: tuple[str, ...]) -> None:
        """Replace the menu's columns."""
        self.menu().clear()
        for title in titles:
            action = self.menu().addAction(title.replace("&", "&&"))
            action.setCheckable(True)
            action.setData(title)
            action.triggered.connect(lambda _=False, title=title: self.toggle_column(title))
        self._choose(chosen)

    def toggle_column(self, title: str) -> None:
        """As a click in the menu does."""
        kept = set(self.chosen) ^ {title} if self.takes_several else {title}
        self._choose(tuple(action.data() for action in self.menu().actions() if action.data() in kept))
        self.changed.emit()

    def _choose(self, chosen: tuple[str, ...]) -> None:
        self.chosen = chosen
        self.setText(", ".join(chosen).replace("&", "&&") or "Choose…")
        for action in self.menu().actions():
            action.setChecked(action.data() in chosen)


class LayoutForm(QWidget):
    """A Layout as fields. Those that do not apply are hidden.

    `key` adds the column that splits the rows. With `sums`, an outcome beside a count is a total of amounts.
    """

    changed = Signal()

    def __init__(self, key: Literal["date", "test"] | None = None, sums: bool = False) -> None:
        super().__init__()
        self.shape, self.decimal, self.order = QComboBox(), QComboBox(), QComboBox()
        self.key, self.arm, self.id, self.cumulative, self.control = (narrow_combo(20) for _ in range(5))
        self.cap = QLineEdit(placeholderText="no cap")
        self.cap.setToolTip("An item's outcome above this counts as this, here and in the exports of the experiment")
        self.order.addItems(list(_ORDERS))
        self._shapes = {_SUMS if sums and "Successes" in name else name: used for name, used in _SHAPES.items()}
        self._shapes |= _MEANS if key == "date" else {}
        self.pickers = {name: ColumnPicker() for name in FIGURES}
        self.filters = [(narrow_combo(12), QLineEdit(placeholderText="is…")) for _ in range(_FILTERS)]
        self.skip = QLineEdit(placeholderText="such as -999; All")
        self.table = QLineEdit(placeholderText="1, 2, … or all")
        self._has_one_file = True
        self.shape.addItems(list(self._shapes))
        self.decimal.addItems(["Automatic", "Point (1,234.5)", "Comma (1.234,5)"])
        self.id.setToolTip("The column of the person or other unit that was randomised, if one may have several rows")
        self.skip.setToolTip("An arm or a figure that holds one of these counts as empty. Separate them by semicolons")
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.setVerticalSpacing(4)
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self._form.addRow("Each &row holds", self.shape)
        if key:
            self._form.addRow(_LABELS[key], self.key)
        self._form.addRow(_LABELS["date-order"], self.order)
        self._by_shape: dict[str, QWidget] = {
            **self.pickers,
            "id": self.id,
            "cumulative": self.cumulative,
            "cap": self.cap,
        }
        for name, field in {"arm": self.arm, **self._by_shape}.items():
            self._form.addRow(_LABELS[name], field)
        self._filter_rows = [row(box, value) for box, value in self.filters]
        for place, (box, value) in enumerate(self.filters):
            self._form.addRow("and" if place else _LABELS["where"], self._filter_rows[place])
            box.setAccessibleName(f"Filter {place + 1} column")
            value.setAccessibleName(f"Filter {place + 1} value")
            value.setMaximumWidth(150)
        for name in ("skip", "table", "decimal", "control"):
            self._form.addRow(_LABELS[name], getattr(self, name))
        for field in (self.table, self.order, *[self.control] * (key == "date")):
            self._form.setRowVisible(field, False)
        for edit in (self.cap, self.skip, self.table, *(value for _, value in self.filters)):
            edit.textEdited.connect(self._edited)
        self.arm.currentIndexChanged.connect(lambda: self.offer_arms(()))
        for box in self.findChildren(QComboBox):
            box.currentIndexChanged.connect(self._edited)
        for picker in self.pickers.values():
            picker.changed.connect(self._edited)

    def offer(self, titles: list[str], layout: Layout, files: int = 1, key: str | None = None) -> None:
        """Fill the fields with a table's columns, set as in `layout`."""
        filters = [*layout.where, *[("", "")] * _FILTERS]
        boxes = [
            (self.key, "Choose…", key),
            (self.arm, "(each file is an arm)" if files > 1 else "(each has its own columns)", layout.arm),
            (self.id, "(each row is its own unit)", layout.id),
            (self.cumulative, "(rows stand alone)", layout.cumulative),
        ]
        boxes += [(box, "(no filter)", column) for (box, _), (column, _) in zip(self.filters, filters, strict=False)]
        with QSignalBlocker(self):
            named = {name for name in FIGURES if getattr(layout, name)}
            shapes = [name for name, used in self._shapes.items() if named == set(used) & set(FIGURES)]
            self.shape.setCurrentText(shapes[0] if shapes else self.shape.itemText(0))
            self.cap.setText(typed.write(layout.cap))
            self.skip.setText("; ".join(layout.skip) or self.skip.text())
            for box, nothing, chosen in boxes:
                box.clear()
                box.addItems([nothing, *titles])
                box.setCurrentText(chosen or nothing)
            for (_, edit), (_, value) in zip(self.filters, filters, strict=False):
                edit.setText(value)
            for name, picker in self.pickers.items():
                picker.offer(titles, getattr(layout, name))
            self._has_one_file = files == 1
            self.offer_arms(())
        self._edited()

    def offer_arms(self, names: Sequence[str]) -> None:
        """For the choice of the control."""
        with QSignalBlocker(self.control):
            chosen = _title(self.control)
            self.control.clear()
            self.control.addItems(["(by its name, or the first)", *names])
            self.control.setCurrentIndex(names.index(chosen) + 1 if chosen and chosen in names else 0)

    def ask_for(self, message: str) -> None:
        """Few files hold several tables or doubtful dates, so those fields wait until a message names them."""
        for option, field in (("--table", self.table), ("--date-order", self.order)):
            if option in message:
                self._form.setRowVisible(field, True)

    def set_cap(self, value: float) -> None:
        """As if it were typed."""
        self.cap.setText(typed.write(value))
        self._edited()

    def chosen_key(self) -> str | None:
        """The column of the date or the test."""
        return _title(self.key)

    def chosen_order(self) -> Order | None:
        """Of a date's day, month and year."""
        return _ORDERS[self.order.currentText()]

    def chosen(self) -> Layout:
        """What the visible fields say."""
        used, mark, table = (
            self._shapes[self.shape.currentText()],
            self.decimal.currentIndex(),
            self.table.text().strip(),
        )
        outcome, count, mean, variance, sd = (self.pickers[name].chosen if name in used else () for name in FIGURES)
        cap = typed.read_number(self.cap.text()) if "cap" in used and self.cap.text().strip() else None
        return Layout(
            _title(self.arm),
            outcome,
            count,
            mean,
            variance,
            sd=sd,
            id=_title(self.id) if "id" in used else None,
            cumulative=_title(self.cumulative) if "cumulative" in used else None,
            where=tuple((box.currentText(), value.text()) for box, value in self.filters if _title(box)),
            skip=tuple(filter(None, map(str.strip, self.skip.text().split(";")))),
            table=int(table) if table.isdecimal() else "all" if table == "all" else None,
            decimal="." if mark == 1 else "," if mark else None,
            control=_title(self.control),
            cap=cap if cap is None or isinstance(cap, int | float) else math.nan,  # which is refused
        )

    def _edited(self) -> None:
        used = self._shapes[self.shape.currentText()]
        for name, field in self._by_shape.items():
            self._form.setRowVisible(field, name in used)
        for picker in self.pickers.values():
            picker.takes_several = _title(self.arm) is None and self._has_one_file
        for place in range(1, _FILTERS):
            is_needed = any(_title(box) for box, _ in self.filters[place - 1 :])
            self._form.setRowVisible(self._filter_rows[place], is_needed)
        self.changed.emit()


def _title(box: QComboBox) -> str | None:
    return box.currentText() if box.currentIndex() > 0 else None
