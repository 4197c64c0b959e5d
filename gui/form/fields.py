"""Editors for a study's keys, made from the model's own types, titles and descriptions."""

import datetime
import math
from collections.abc import Callable, Iterator
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo
from PySide6.QtCore import QEvent, QSignalBlocker, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QSlider, QWidget

from ...errors import Key
from ...strategies import kinds
from ...words import rounded, shortened
from ..document.draft import StudyDraft
from ..widgets.basic import Widget, named, narrow_combo
from . import typed

Whole = Callable[[], float | None]
"""What a typed 100 stands for at present; see `typed`."""

_CHOICE_LABELS = {
    "auto": "Automatic",
    "given": "As given",
    "optimal": "The best",
    "batches": "Batch totals",
    "worst": "The worst loss",
    "average": "The average loss",
}
_HINTS: dict[Key, str] = {("hypothesis",): "What you expect, and why"}
_BATCHES = ("experiment", "batches")
_HISTORY_KEYS = (QKeySequence.StandardKey.Undo, QKeySequence.StandardKey.Redo)


def _leaves(annotation: Any) -> Iterator[Any]:
    """The types and literal values that an annotation is made of."""
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        yield from parts
    elif origin is None:
        yield annotation
    else:
        yield origin
        for part in parts[:1] if origin is Annotated else parts:
            yield from _leaves(part)


def options(field: FieldInfo) -> list[Any]:
    """Every value of a choice or a tick box. Other fields have none."""
    leaves = list(_leaves(field.annotation))
    return [False, True] if bool in leaves else [leaf for leaf in leaves if isinstance(leaf, str)]


def editor(draft: StudyDraft, key: Key, field: FieldInfo, whole: Whole = lambda: None) -> QWidget:
    """The widget that edits a key. Ticks and choices rebuild the form, since they decide what else applies."""
    leaves, value = list(_leaves(field.annotation)), draft.get(key)
    default = None if field.is_required() else field.default

    def store(new: Any) -> None:
        draft.set(key, None if new == default else new, reshape=True)

    widget: QWidget
    if bool in leaves:
        widget = QCheckBox()
        widget.setChecked(bool(default if value is None else value))
        widget.toggled.connect(store)
    elif choices := options(field):
        labels = _CHOICE_LABELS | {kind: model.label for kind, model in kinds().items()}
        labelled = {labels.get(each, each.capitalize()): each for each in choices}
        widget = choice_box(labelled, value or default, store)
    else:
        widget = ValueEdit(draft, key, leaves, whole)
        widget.setPlaceholderText(_HINTS.get(key) or typed.write(default, whole()))
    widget.setToolTip(field.description or "")
    return keyed(widget, key, field.title or "")


def keyed(widget: Widget, key: Key, title: str) -> Widget:
    """Name the widget by its key. The form finds it by that name, to restore the focus or to freeze it."""
    widget.setObjectName(".".join(map(str, key)))
    return named(widget, title)


def choice_box(choices: dict[str, Any], chosen: Any, action: Callable[[Any], object]) -> QComboBox:
    box, values = narrow_combo(8), list(choices.values())
    box.addItems(list(choices))
    box.setCurrentIndex(values.index(chosen) if chosen in values else -1)
    box.currentIndexChanged.connect(lambda index: action(values[index]))
    return box


class ValueEdit(QLineEdit):
    """Text, a number, or numbers or dates separated by semicolons."""

    def __init__(self, draft: StudyDraft, key: Key, leaves: list[Any], whole: Whole = lambda: None) -> None:
        super().__init__()
        self._draft, self._key, self.whole = draft, key, whole
        self.offset = int(key == _BATCHES)
        """How far a lone number is stored above what is typed: there is one batch more than there are looks."""
        self._is_text = str in leaves
        self._takes_dates = datetime.date in leaves
        self._takes_list = tuple in leaves
        self._takes_one = not self._takes_list or leaves.count(int) + leaves.count(float) > 1
        self._written_for: object = self
        self.rescale()
        self.textEdited.connect(self._store)

    def rescale(self) -> None:
        """A relative lift reads differently once the baseline has changed."""
        if (whole := self.whole()) != self._written_for:
            self._written_for = whole
            value = _moved(self._draft.get(self._key), -self.offset)
            self.setText(typed.write(_shortened(value), whole, digits=6 if whole else 10))
            self.setCursorPosition(0)

    def event(self, event: QEvent) -> bool:
        if (
            event.type() == QEvent.Type.ShortcutOverride
            and isinstance(event, QKeyEvent)
            and any(map(event.matches, _HISTORY_KEYS))
        ):
            event.ignore()  # the study's history, not the field's own
            return True
        return super().event(event)

    def enter(self, text: str) -> None:
        self.setText(text)
        self._store(text)

    def _store(self, text: str) -> None:
        value: Any = text.strip()
        if self._takes_dates:
            value = typed.parts_of(value)
        elif value and not self._is_text:
            numbers = [typed.read_number(part, self.whole()) for part in typed.parts_of(value)]
            if len(numbers) == 1 and self._takes_one:
                value = _moved(numbers[0], self.offset)
            elif self._takes_list:
                value = numbers
        # An emptied entry of a list must keep its place.
        self._draft.set(self._key, None if value == "" and isinstance(self._key[-1], str) else value)


def _moved(value: Any, offset: int) -> Any:
    return value + offset if offset and isinstance(value, int | float) else value


def _shortened(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_shortened, value))
    return shortened(value) if isinstance(value, float) else value


class LogSlider(QSlider):
    """Drives a ValueEdit through round numbers between two ends."""

    def __init__(self, edit: ValueEdit, low: float, high: float) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._edit = edit
        self._stops = sorted({round(rounded(low * (high / low) ** (step / 240), 2)) for step in range(241)})
        self.setRange(0, len(self._stops) - 1)
        self.setAccessibleName(f"{edit.accessibleName()} slider")
        self.setObjectName(f"{edit.objectName()}.slider")
        self._follow()
        edit.textEdited.connect(self._follow)
        self.valueChanged.connect(lambda stop: edit.enter(typed.write(self._stops[stop])))

    def _follow(self) -> None:
        value = typed.read_number(self._edit.text())
        if isinstance(value, float) and value > 0:
            with QSignalBlocker(self):
                self.setValue(min(range(len(self._stops)), key=lambda stop: abs(math.log(self._stops[stop] / value))))
