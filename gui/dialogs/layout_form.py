"""The part of a data dialog that says which column is which."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QLabel, QLineEdit, QMenu, QPushButton, QSizePolicy, QWidget

from ...data.layout import FIGURES, OPTIONS, Layout, aliases_in, options_of
from ...data.parse.dates import Order
from ...data.proposal import Proposal
from ...metric_form import ROWS
from ...notes import Note, Option
from ...words import Noun, capital
from ..form import typed
from ..widgets.basic import button, combo, narrow_combo, plain_tip, remove_button
from ..widgets.layouts import form_layout, panel, row
from ..wording import FIELD_LABELS

_SHAPES = {
    "One item": ("outcome", "id", "cap", "events", "event_date", "per", "before"),
    "Successes among some items": ("outcome", "count", "id", "cumulative"),
    "A count, mean and variance": ("count", "mean", "variance", "cumulative"),
    "A count, mean and standard deviation": ("count", "mean", "sd", "cumulative"),
}
_SUMS = "The total of some items"
_MEANS = {"A count and a mean or rate": ("count", "mean", "cumulative")}
_ORDERS: dict[str, Order | None] = {"Automatic": None, "Day first": "dmy", "Month first": "mdy", "Year first": "ymd"}
_MARKS = {"Automatic": None, "Point (1,234.5)": ".", "Comma (1.234,5)": ","}
_BLANKS = {"In doubt": None, "Zero": "zero", "Unknown: skip the row": "skip"}
_BY_SHAPE = {name for used in _SHAPES.values() for name in used}
_FILTERS = 3
_ANY_EVENT, _EVENT_COUNT = "(any event)", "(the number of events)"


class ColumnPicker(QPushButton):
    """One column or, where each arm has its own, several."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.takes_several = False
        self.nothing = ""
        """What it means to choose no column, where that may be done."""
        self.chosen: tuple[str, ...] = ()
        self.setAutoDefault(False)
        self.setMenu(QMenu(self))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)  # long titles must not widen the form
        self.setStyleSheet("text-align: left; padding: 3px 4px")  # like the boxes around it

    def offer(self, titles: list[str], chosen: tuple[str, ...]) -> None:
        """Replace the menu's columns."""
        self.menu().clear()
        if self.nothing:
            self.menu().addAction(self.nothing, lambda: self.toggle_column(""))
        for title in titles:
            action = self.menu().addAction(_shown(title).replace("&", "&&"))
            action.setCheckable(True)
            action.setData(title)
            action.triggered.connect(lambda _=False, title=title: self.toggle_column(title))
        self._choose(chosen)

    def toggle_column(self, title: str) -> None:
        """Choose or drop a column, as a click in the menu does."""
        kept = set(self.chosen) ^ {title} if self.takes_several else {title}
        self._choose(tuple(action.data() for action in self.menu().actions() if action.data() in kept))
        self.changed.emit()

    def _choose(self, chosen: tuple[str, ...]) -> None:
        self.chosen = chosen
        self.setText(", ".join(map(_shown, chosen)).replace("&", "&&") or self.nothing or "Choose…")
        for action in self.menu().actions():
            action.setChecked(action.data() in chosen)


class LayoutForm(QWidget):
    """A Layout as fields. Those that do not apply are hidden.

    `key` adds the column that splits the rows; a "date" may also be a batch, if the form is `undated`.
    With `sums`, an outcome beside a count is a total of amounts.
    """

    changed = Signal()
    events_asked = Signal()
    """When the user wants to choose a file of events."""
    events_changed = Signal()
    """When `events` is another file or none. The form then waits for `offer_events`."""

    def __init__(
        self, key: Literal["date", "batch", "test"], item: Noun, sums: bool = False, undated: bool = False
    ) -> None:
        super().__init__()
        self.item = item
        self._shapes = {
            item.put_in(_SUMS if sums and "Successes" in name else name): used for name, used in _SHAPES.items()
        }
        self._shapes |= _MEANS if key == "date" else {}
        self._has_one_file, self._key, self._is_rate = True, key, key == "date" and not sums
        self._titles: list[str] = []
        self._is_undated, self._numbered = undated, tuple[str, ...]()
        self.events: Path | None = None
        self.choose_events = button("", self.events_asked.emit)
        self.choose_events.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.drop_events = remove_button("the file of events", lambda: self.set_events(None))
        self._offered_aliases: tuple[tuple[str, str], ...] = ()
        self.shape, self.decimal, self.order = combo(self._shapes), combo(_MARKS), combo(_ORDERS)
        self.key, self.blank, self.independent = narrow_combo(20), combo(_BLANKS), QCheckBox()
        self.independent.setAccessibleName(OPTIONS["independent"].label)
        self.independent.toggled.connect(self._edited)
        self.boxes = {name: narrow_combo(20) for name in options_of("column", "name", "arm")}
        self.pickers = {name: ColumnPicker() for name in FIGURES}
        typed_in = options_of("number", "values", "renames", "table")
        self.edits = {name: QLineEdit(placeholderText=OPTIONS[name].empty) for name in typed_in}
        self.filters = [(narrow_combo(12), QLineEdit(placeholderText="is…")) for _ in range(_FILTERS)]
        self._filter_rows = [row(box, value) for box, value in self.filters]
        self._fields: dict[str, QWidget] = {
            **self.boxes,
            **self.pickers,
            **self.edits,
            "events": panel(row(self.choose_events, self.drop_events, grow=self.choose_events)),
            "decimal": self.decimal,
            "date_order": self.order,
            "blank": self.blank,
            "independent": self.independent,
        }
        self._form = form_layout()
        self.setLayout(self._form)
        self._form.addRow("Each &row holds", self.shape)
        self._form.addRow("Da&y or batch" if undated else FIELD_LABELS[key], self.key)
        for name, about in OPTIONS.items():
            if about.kind == "filters":
                self._add_filters(about.label)
            else:
                label = QLabel(item.put_in_label(about.label), textFormat=Qt.TextFormat.PlainText)
                label.setBuddy(self._fields[name])
                self._form.addRow(label, self._fields[name])
                self._fields[name].setToolTip(plain_tip(item.put_in(capital(about.help))))
        for field in (
            self.edits["table"],
            self.order,
            self.blank,
            self.independent,
            *[self.boxes["control"]] * (key == "date"),
        ):
            self._form.setRowVisible(field, False)
        for edit in self.findChildren(QLineEdit):
            edit.textEdited.connect(self._edited)
        self.boxes["arm"].currentIndexChanged.connect(lambda: self.offer_arms(()))
        for box in self.findChildren(QComboBox):
            box.currentIndexChanged.connect(self._edited)
        for picker in self.pickers.values():
            picker.changed.connect(self._edited)
        self._show_events(None)
        self._edited()  # or the dialog would open tall enough for every field

    def _add_filters(self, label: str) -> None:
        for place, (box, value) in enumerate(self.filters):
            self._form.addRow("and" if place else label, self._filter_rows[place])
            box.setAccessibleName(f"Filter {place + 1} column")
            value.setAccessibleName(f"Filter {place + 1} value")
            value.setMaximumWidth(150)

    def offer(self, titles: list[str], proposal: Proposal, files: int = 1) -> None:
        """Fill the fields with a table's columns, set as proposed."""
        layout, key, self._titles = proposal.layout, proposal.key, titles
        self._numbered = proposal.numbered
        filters = [*layout.where, *[("", "")] * _FILTERS]
        empty = {name: about.empty for name, about in OPTIONS.items()}
        empty["arm"] = "(each file is an arm)" if files > 1 else "(none, or each has its columns)"
        boxes = [(self.key, "(none)" if self._key == "batch" else "Choose…", key)]
        boxes += [(self.boxes[name], empty[name], getattr(layout, name)) for name in options_of("column", "name")]
        boxes += [(box, empty["where"], column) for (box, _), (column, _) in zip(self.filters, filters, strict=False)]
        with QSignalBlocker(self):
            named = {name for name in FIGURES if getattr(layout, name)}
            shapes = [name for name, used in self._shapes.items() if named == set(used) & set(FIGURES)]
            self.shape.setCurrentText(shapes[0] if shapes else self.shape.itemText(0))
            for name in options_of("number"):
                self.edits[name].setText(typed.write(getattr(layout, name)))
            for name in options_of("values"):
                self.edits[name].setText("; ".join(getattr(layout, name)) or self.edits[name].text())
            self.blank.setCurrentIndex(list(_BLANKS.values()).index(layout.blank))
            self.independent.setChecked(layout.independent)
            self._form.setRowVisible(self.blank, bool(layout.blank) or proposal.has_many_blanks)
            self._form.setRowVisible(self.independent, layout.independent)
            if layout.alias:
                self._offered_aliases = layout.alias
                self.edits["alias"].setText(_aliases_text(layout.alias))
            for box, nothing, chosen in boxes:
                _fill(box, nothing, titles, chosen)
            for (_, edit), (_, value) in zip(self.filters, filters, strict=False):
                edit.setText(value)
            for name, picker in self.pickers.items():
                picker.nothing = ""
                picker.offer(titles, getattr(layout, name))
            self._show_events(Path(layout.events) if layout.events else None)
            self._has_one_file = files == 1
            self.offer_arms(())
        self._edited()

    def set_events(self, path: Path | None) -> None:
        """Take the outcomes from this file, or from the main one."""
        self._show_events(path)
        self.events_changed.emit()

    def _show_events(self, path: Path | None) -> None:
        self.events = path
        self.choose_events.setText(path.name.replace("&", "&&") if path else "Choose a file of events…")
        self.drop_events.setVisible(bool(path))

    def offer_events(self, titles: list[str], guess: Layout | None = None) -> None:
        """List the events' columns, or without events the main file's again. A `guess` replaces what is chosen."""
        outcome, own = self.pickers["outcome"], [*titles, ROWS] if self.events else self._titles
        both = list(dict.fromkeys([*self._titles, *titles]))
        chosen = guess.outcome if guess else outcome.chosen
        with QSignalBlocker(self):
            outcome.nothing = _ANY_EVENT * bool(self.events)
            outcome.offer(own, tuple(title for title in chosen if title in own))
            # A denominator, an earlier value or a filter may be in either file.
            lists = [(self.boxes["event_date"], titles), (self.boxes["per"], list(dict.fromkeys([*own, *both])))]
            for box, offered in (*lists, (self.boxes["before"], both), *((box, both) for box, _ in self.filters)):
                _fill(box, box.itemText(0), offered, _title(box) if _title(box) in offered else None)
            if guess and self.events:
                self.shape.setCurrentIndex(0)
                self.boxes["id"].setCurrentText(guess.id or self.boxes["id"].currentText())
                self.boxes["event_date"].setCurrentText(guess.event_date or self.boxes["event_date"].itemText(0))
        self._edited()

    def offer_arms(self, names: Sequence[str]) -> None:
        """List the arms from which the control is chosen."""
        box = self.boxes["control"]
        with QSignalBlocker(box):
            _fill(box, OPTIONS["control"].empty, names, _title(box) if _title(box) in names else None)

    def ask_for(self, message: str) -> None:
        """Few files need these fields, so they stay hidden until a note names them."""
        hidden = {
            "table": self.edits["table"],
            "date-order": self.order,
            "blank": self.blank,
            "independent": self.independent,
        }
        for value in message.values.values() if isinstance(message, Note) else ():
            if isinstance(value, Note):  # a refusal wraps its reason
                self.ask_for(value)
            elif (name := value.name if isinstance(value, Option) else getattr(value, "field", None)) in hidden:
                self._form.setRowVisible(hidden[name], True)

    def set_cap(self, value: float) -> None:
        """Fill in the cap, as if it were typed."""
        self.edits["cap"].setText(typed.write(value))
        self._edited()

    def chosen_key(self) -> str | None:
        """The column of the date, the batch or the test."""
        return _title(self.key)

    def chosen(self) -> Layout:
        """What the visible fields say."""
        unused = self._unused()
        return Layout(
            **{name: self._value(name) for name in OPTIONS if name not in unused}, batch=self._batch(), item=self.item
        )

    def _batch(self) -> str | None:
        if self._key == "batch":
            return self.chosen_key() if self.events else None
        return self.chosen_key() if self._is_undated and self.chosen_key() in self._numbered else None

    def _unused(self) -> set[str]:
        unused = _BY_SHAPE - set(self._shapes[self.shape.currentText()])
        if self._batch() or not (self.events and self._key == "date"):
            unused.add("event_date")
        if self._key == "test":
            unused.add("events")
        if self._is_rate:  # either would make it an amount
            unused |= {name for name in ("per", "before") if not _title(self.boxes[name])}
        return unused

    def _value(self, name: str) -> Any:
        text = self.edits[name].text().strip() if name in self.edits else ""
        parts = tuple(filter(None, map(str.strip, text.split(";"))))
        match OPTIONS[name].kind:
            case "column" | "name" | "arm":
                return _title(self.boxes[name])
            case "columns":
                return self.pickers[name].chosen
            case "number":
                number = typed.read_number(text) if text else None
                return math.nan if isinstance(number, str) else number  # the layout's check refuses NaN
            case "filters":
                return tuple((_title(box), value.text()) for box, value in self.filters if _title(box))
            case "file":
                return self.events and str(self.events)
            case "values":
                return parts
            case "renames":  # untouched, they stand as offered, as a name may itself hold ; or =
                return self._offered_aliases if text == _aliases_text(self._offered_aliases) else aliases_in(parts)
            case "table":
                return int(text) if text.isdecimal() else "all" if text == "all" else None
            case "order":
                return _ORDERS[self.order.currentText()]
            case "blank":
                return _BLANKS[self.blank.currentText()]
            case "flag":
                return self.independent.isChecked()
            case "mark":
                return _MARKS[self.decimal.currentText()]

    def _edited(self) -> None:
        for name in _BY_SHAPE:
            self._form.setRowVisible(self._fields[name], name not in self._unused())
        self._form.setRowVisible(self.key, self._key != "batch" or bool(self.events))
        for picker in self.pickers.values():
            picker.takes_several = _title(self.boxes["arm"]) is None and self._has_one_file and not self.events
        for place in range(1, _FILTERS):
            is_needed = any(_title(box) for box, _ in self.filters[place - 1 :])
            self._form.setRowVisible(self._filter_rows[place], is_needed)
        self.changed.emit()


def _aliases_text(aliases: Sequence[tuple[str, str]]) -> str:
    return "; ".join(f"{old}={new}" for old, new in aliases)


def _title(box: QComboBox) -> str | None:
    return box.currentData() if box.currentIndex() > 0 else None


def _shown(title: str) -> str:
    return _EVENT_COUNT if title == ROWS else title


def _fill(box: QComboBox, nothing: str, titles: Sequence[str], chosen: str | None) -> None:
    """A chosen column that is not among the titles is kept, as it may be the events'."""
    box.clear()
    box.addItem(nothing)
    for title in dict.fromkeys(filter(None, [*titles, chosen])):
        box.addItem(_shown(title), title)
    box.setCurrentIndex(box.findData(chosen) if chosen else 0)
