"""What the form's parts are built with: labelled rows, their units, their faults, and sections that fold."""

from collections.abc import Callable, Iterable
from dataclasses import astuple
from functools import partial
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QCheckBox, QFormLayout, QLabel, QLayout, QWidget

from ...errors import InputError, Key
from ...notes import Amount, worded
from ...presentation.text.holds import without_commands
from ...study.fields import Section
from ...study.file import Document
from ...words import Noun, capital, rounded
from ..document.draft import StudyDraft
from ..widgets.basic import Text, disclosure
from ..widgets.layouts import column, form_layout, panel, row
from . import typed
from .fields import LogSlider, ValueEdit, choice_box, editor

_DIFFERENCES = {
    "largest_difference",
    "worthwhile",
    "differences",
    "trend",
    "cycle",
    "harm",
    "smallest_effect",
    "mean",
    "sd",
    "difference",
}
_SHARES = {"control_share", "harm_chance", "level", "power", "floor"}
_LONGEST_NOUN = 12
Label = TypeVar("Label", bound=QLabel)
_SLIDERS = {"items": (100, 10**8), "batches": (1, 500)}


class Rows:
    """Made afresh for each build of the form. `opened` names the sections that start unfolded."""

    def __init__(self, draft: StudyDraft, relative: QAction, opened: set[str]) -> None:
        self.draft, self._relative, self._opened = draft, relative, opened
        self.faults: dict[Key, tuple[Text, QWidget | None]] = {}
        self.bodies: dict[str, QWidget] = {}
        self.unit_boxes: list[QWidget] = []
        self._item_labels: list[tuple[QLabel, str]] = []

    @property
    def is_binary(self) -> bool:
        return bool(self.draft.get(("experiment", "outcome")) == "binary")

    @property
    def is_locked(self) -> bool:
        return "plan" in self.draft.document

    @property
    def has_known_arm(self) -> bool:
        return bool(self.draft.get(("arms", 0, "known")) or self.draft.get(("arms", 0, "known_from")))

    def whole(self, name: object) -> float | None:
        """What a typed 100 stands for in fields of this name."""
        baseline = self.draft.get(("experiment", "baseline"))
        if name in _DIFFERENCES and self._relative.isChecked() and baseline and not isinstance(baseline, str):
            return abs(baseline)
        return 1 if name in _SHARES or (self.is_binary and name in {*_DIFFERENCES, "baseline"}) else None

    def reshape(self, change: Callable[[Document], object]) -> None:
        """Make a change to a copy of the document, as one step of the history."""
        document = self.draft.settled()
        change(document)
        self.draft.replace(document)

    def form(self, table: Key = (), model: type[Section] = Section, names: Iterable[str] = ()) -> QFormLayout:
        form = form_layout()
        form.setHorizontalSpacing(4)
        self.add_fields(form, table, model, names)
        return form

    def editor(self, key: Key, model: type[Section]) -> QWidget:
        return editor(self.draft, key, model.model_fields[str(key[-1])], partial(self.whole, key[-1]))

    def add_fields(self, form: QFormLayout, table: Key, model: type[Section], names: Iterable[str]) -> None:
        for name in names:
            widget = self.editor(key := (*table, name), model)
            title = "Baseline rate" if self.is_binary and name == "baseline" else widget.accessibleName()
            self.add(form, title, key, widget, *self._beside(name, widget))

    def add(self, form: QFormLayout, title: str, key: Key, widget: QWidget, *beside: QWidget) -> None:
        """A labelled row, with room for its key's fault."""
        label = self.naming_items(QLabel(title))
        label.setToolTip(widget.toolTip())
        label.setBuddy(widget)
        form.addRow(label, column(row(widget, *beside, grow=None if beside else widget), self.fault(key, widget)))

    def naming_items(self, label: Label) -> Label:
        """A label whose "items" follow the user's word for them."""
        if Noun("", "").put_in(label.text()) != label.text():
            label.setTextFormat(Qt.TextFormat.PlainText)
            self._item_labels.append((label, label.text()))
        return label

    def name_items(self, item: Noun) -> None:
        """A word too long for a label would push the fields out of the form, so it is cut short there."""
        short = Noun(*(each[: _LONGEST_NOUN - 1] + "…" if each[_LONGEST_NOUN:] else each for each in astuple(item)))
        for label, title in self._item_labels:
            label.setText(short.put_in(title.replace(" (", "\n(")).replace("&", "&&" if label.buddy() else "&"))
            label.setMinimumHeight(label.sizeHint().height())  # or a second line is clipped

    def add_wide_tick(self, form: QFormLayout, key: Key, model: type[Section]) -> None:
        """A tick with its title beside it. As a label, a long title would push every field out of the form."""
        tick = self.editor(key, model)
        assert isinstance(tick, QCheckBox)
        tick.setText(tick.accessibleName())
        form.addRow(column(tick, self.fault(key, tick)))

    def _beside(self, name: str, widget: QWidget) -> list[QWidget]:
        if name in _SLIDERS and isinstance(widget, ValueEdit):
            widget.setFixedWidth(widget.fontMetrics().horizontalAdvance("100,000,000") + 14)
            return [LogSlider(widget, *_SLIDERS[name])]
        if name in _DIFFERENCES:
            return [self._unit_box(widget)]
        return [QLabel("%")] if self.whole(name) else []

    def _unit_box(self, field: QWidget) -> QWidget:
        """The switch between absolute differences and relative lifts, which holds for the whole window."""
        units = {"points" if self.is_binary else "units": False, "% lift": True}
        box = choice_box(units, self._relative.isChecked(), self._relative.setChecked)
        box.setMinimumContentsLength(4)
        box.setObjectName(f"unit of {field.objectName()}")
        box.setAccessibleName(f"Unit of {field.accessibleName()}")
        box.setToolTip("Absolute differences, or lifts in percent of the baseline")
        self.unit_boxes.append(box)
        return box

    def given(self, table: Key, names: Iterable[str]) -> list[str]:
        """Of keys that do not apply, those that are set all the same, and so must be within reach."""
        return [name for name in names if self.draft.get((*table, name)) is not None]

    def fault(self, key: Key, field: QWidget | None = None) -> Text:
        self.faults[key] = Text(tone="fault"), field
        return self.faults[key][0]

    def fault_text(self, error: InputError, field: QWidget | None) -> str:
        """The error as a sentence, with its amounts in the units in which the field is typed."""
        name = error.field or ""
        whole = self.whole(name)

        def as_typed(each: object) -> object:
            if isinstance(each, Amount) and isinstance(field, ValueEdit) and error.key[-1:] == ("batches",):
                return typed.write(each.value - field.offset)
            return (
                typed.write(rounded(each.value, each.digits), whole, 6) if whole and isinstance(each, Amount) else each
            )

        reason = worded(without_commands(error.reason), as_typed)
        text = reason if field else f"{name.replace('_', ' ')} {reason}".strip()
        return f"{capital(text)}{'' if text.endswith('?') else '.'}"

    def folded(self, title: str, *parts: QWidget | QLayout, name: str = "") -> tuple[QWidget, QWidget]:
        """A heading, and the body that it shows and hides."""
        body = self.bodies[name or title] = panel(column(*parts))
        heading = disclosure(title, body, (name or title) in self._opened)
        heading.setObjectName(f"section {name or title}")
        return heading, body
