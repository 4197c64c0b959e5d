"""The form on the left of the window."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from itertools import pairwise

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QIcon, QPixmap
from PySide6.QtWidgets import (
    QComboBox,
    QFormLayout,
    QFrame,
    QLabel,
    QLayout,
    QLineEdit,
    QMenu,
    QPushButton,
    QScrollArea,
    QSlider,
    QWidget,
)

from ...errors import Key
from ...strategies import kinds, strategies_of
from ...strategies.base import Strategy
from ...study import limits, reshaping
from ...study.experiment import Experiment
from ...study.fields import Section
from ...study.file import Document, strategy_document
from ...study.locked_plan import is_fixed
from ...study.model import Study
from ...study.sections import Analysis, Arm
from .. import theme
from ..draft import StudyDraft
from ..layouts import column, panel, row
from ..locking import unlock
from ..widgets import Text, button, disclosure, remove_button
from . import typed
from .fields import LogSlider, ValueEdit, choice_box, editor
from .prior_editor import prior_editor

_RATE_KEYS = {"baseline", "largest_difference", "differences", "trend", "cycle"}
_SLIDERS = {"items": (100, 10**8), "batches": (2, 500)}


class StudyForm(QScrollArea):
    """Rebuilt from the draft whenever its shape changes. The first fault is shown under its own field."""

    def __init__(self, draft: StudyDraft) -> None:
        super().__init__()
        self._draft = draft
        self._faults: dict[Key, tuple[Text, QWidget | None]] = {}
        self._bodies: dict[str, QWidget] = {}
        self._opened: set[str] = set()
        self._told = ""
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumWidth(self.fontMetrics().averageCharWidth() * 47)
        draft.reshaped.connect(self.rebuild)
        draft.changed.connect(self._show_state)

    @property
    def _is_binary(self) -> bool:
        return bool(self._draft.get(("experiment", "outcome")) == "binary")

    @property
    def _is_locked(self) -> bool:
        return "plan" in self._draft.document

    def _lock(self) -> Iterable[QLayout]:
        if self._is_locked:
            note = Text("The plan is locked, and so is what it was made for.", "faint")
            yield row(note, button("Unlock…", partial(unlock, self, self._draft)), grow=note)

    def rebuild(self) -> None:
        self._opened = {name for name, body in self._bodies.items() if not body.isHidden()}
        self._faults, self._bodies = {}, {}
        position = self.verticalScrollBar().value()
        focused = self.focusWidget().objectName() if self.focusWidget() else ""
        if old := self.takeWidget():
            old.deleteLater()  # not at once: its button may be the caller
        moving = self._form(("experiment",), Experiment, ["stable", "trend", "cycle", "weeks", "delay"])
        limited = self._form(
            ("experiment",), Experiment, ["smallest_batch", "batch_unit", "unit", "value_per_unit", "currency"]
        )
        advanced = self._form(
            ("analysis",), Analysis, [name for name, field in Analysis.model_fields.items() if field.title]
        )
        self._add_fields(advanced, (), Study, ["notes"])
        self.setWidget(
            panel(
                column(
                    *self._lock(),
                    self._experiment(),
                    *self._arms(),
                    *self._strategies(),
                    *self._folded("moving", "Drift and delay", moving),
                    *self._folded("limited", "Batch limits and money", limited),
                    *self._folded("advanced", "Advanced", advanced),
                    self._fault(()),
                    None,
                    margin=10,
                )
            )
        )
        for widget in (*self.findChildren(QComboBox), *self.findChildren(QSlider)):
            widget.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
            widget.installEventFilter(self)
        for widget in self.findChildren(QWidget) if self._is_locked else ():
            if (name := widget.objectName()) and is_fixed(tuple(name.split("."))):
                widget.setEnabled(False)
        self._order_tabbing()
        self._show_state()
        self.verticalScrollBar().setValue(position)
        if focused and (again := self.findChild(QWidget, focused)):
            again.setFocus()

    def _order_tabbing(self) -> None:
        """Top to bottom as laid out, straight after the form itself, whenever it was built."""

        def walk(layout: QLayout | None) -> Iterable[QWidget]:
            for item in map(layout.itemAt, range(layout.count())) if layout else ():
                widget = item.widget() if item else None
                if widget and widget.focusPolicy() & Qt.FocusPolicy.TabFocus:
                    yield widget
                yield from walk(widget.layout() if widget else item.layout() if item else None)

        for first, second in pairwise([self, *walk(self.widget().layout())]):  # type: ignore[union-attr]
            QWidget.setTabOrder(first, second)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Wheel and isinstance(watched, QComboBox | QSlider) and not watched.hasFocus():
            event.ignore()  # scrolling the form must not edit the study
            return True
        return super().eventFilter(watched, event)

    def _reshape(self, change: Callable[[Document], object]) -> None:
        document = self._draft.settled()
        change(document)
        self._draft.replace(document)

    def _experiment(self) -> QLayout:
        form = self._form((), Study, ["title"])
        self._add_fields(form, ("experiment",), Experiment, ["items", "batches"])
        outcome = choice_box(
            {"Yes or no (a rate)": "binary", "An amount": "continuous"},
            "binary" if self._is_binary else "continuous",
            lambda chosen: self._reshape(partial(reshaping.set_outcome, outcome=chosen)),
        )
        outcome.setObjectName("experiment.outcome")
        outcome.setAccessibleName("Outcome")
        form.addRow("Outcome", outcome)
        self._add_fields(form, ("experiment",), Experiment, ["baseline", "better", "largest_difference"])
        return form

    def _arms(self) -> Iterable[QWidget | QLayout]:
        arms = self._draft.document["arms"]
        add = button("Add arm", partial(self._reshape, reshaping.add_arm))
        add.setEnabled(len(arms) < limits.ARMS and not self._is_locked)
        yield row(Text("Arms", "heading"), None, add)
        keys = ["name"] if self._is_binary and not any("variance" in arm for arm in arms) else ["name", "variance"]
        if len(keys) > 1:
            yield row(Text("Name", "faint"), Text("Variance of one item", "faint", wrap=False))
        for index in range(len(arms)):
            remove = remove_button("this arm", partial(self._reshape, partial(reshaping.remove_arm, index=index)))
            remove.setEnabled(len(arms) > 2 and not self._is_locked)
            yield row(*(editor(self._draft, ("arms", index, key), Arm.model_fields[key]) for key in keys), remove)
            yield self._fault(("arms", index))
        yield self._form(("arms", 0), Arm, ["known", "known_from"])

    def _strategies(self) -> Iterable[QWidget | QLayout]:
        strategies = self._draft.get(("strategies",)) or []
        add = QPushButton("Add" if strategies else "Choose")
        add.setAccessibleName("Add a strategy")
        add.setMenu(menu := QMenu(add))
        add.setEnabled(len(strategies) < limits.STRATEGIES)
        for kind, model in kinds().items():
            menu.addAction(model.label, partial(self._reshape, partial(reshaping.add_strategy, kind=kind)))
        menu.addSeparator()
        if strategies:
            menu.addAction("Compare all that apply", partial(self._draft.set, ("strategies",), None, True))
        else:
            menu.addAction("List all that apply, to edit them", self._list_suggested)
        yield row(Text("Strategies", "heading"), None, add)
        if not strategies:
            yield Text("All that apply are compared.", "faint")
        for index, strategy in enumerate(strategies):
            yield from self._strategy(index, kinds()[strategy["kind"]])

    def _list_suggested(self) -> None:
        self._draft.set(("strategies",), [*map(strategy_document, strategies_of(self._draft.last_valid))], reshape=True)

    def _strategy(self, index: int, model: type[Strategy]) -> Iterable[QWidget | QLayout]:
        key = ("strategies", index)
        names = [name for name, field in model.model_fields.items() if field.title and name not in ("prior", "name")]
        settings = column(self._form(key, model, [*names, "name"]))
        if "prior" in model.model_fields:
            settings.insertLayout(0, prior_editor(self, self._draft, (*key, "prior"), self._is_binary, self._fault))
        heading, body = self._folded(f"strategy {index}", model.label, settings)
        swatch, chip = QPixmap(14, 14), QLabel()
        swatch.fill(theme.current().colour(index))
        chip.setPixmap(QIcon(swatch).pixmap(14, 14))
        remove = remove_button("this strategy", partial(self._reshape, lambda study: study["strategies"].pop(index)))
        yield row(chip, heading, None, remove)
        yield body
        yield self._fault(key)

    def _folded(self, name: str, title: str, layout: QLayout) -> tuple[QWidget, QWidget]:
        body = self._bodies[name] = panel(layout)
        return disclosure(title, body, name in self._opened), body

    def _form(self, table: Key, model: type[Section], names: Iterable[str]) -> QFormLayout:
        form = QFormLayout()
        form.setContentsMargins(0, 0, 0, 0)
        form.setVerticalSpacing(4)
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self._add_fields(form, table, model, names)
        return form

    def _add_fields(self, form: QFormLayout, table: Key, model: type[Section], names: Iterable[str]) -> None:
        for name in names:
            key, field = (*table, name), model.model_fields[name]
            percent = self._is_binary and name in _RATE_KEYS
            widget = editor(self._draft, key, field, percent)
            label = QLabel("Baseline rate" if percent and name == "baseline" else field.title or name)
            label.setToolTip(widget.toolTip())
            label.setBuddy(widget)
            parts = [widget, QLabel("%" if name == "baseline" else "% points")] if percent else [widget]
            if name in _SLIDERS and isinstance(widget, ValueEdit):
                widget.setFixedWidth(self.fontMetrics().horizontalAdvance("100,000,000") + 14)
                parts.append(LogSlider(widget, *_SLIDERS[name]))
            form.addRow(label, column(row(*parts), self._fault(key, widget)))

    def _fault(self, key: Key, field: QWidget | None = None) -> Text:
        self._faults[key] = Text(tone="fault"), field
        return self._faults[key][0]

    def _show_state(self) -> None:
        error, study = self._draft.error, self._draft.study
        place = max((key for key in self._faults if error and error.key[: len(key)] == key), key=len, default=None)
        for key, (label, field) in self._faults.items():
            if error is None or key != place:
                label.say("")
                continue
            name = "" if field or not error.key else f"{error.key[-1]} ".replace("_", " ")
            # A rate is typed in percent, so the stored number would not be the one in the field.
            in_percent = self._is_binary and error.key and error.key[-1] in {*_RATE_KEYS, "sd", "mean", "difference"}
            label.say(_sentence(name + (re.sub(r", not [-\d.e]+$", "", error.reason) if in_percent else error.reason)))
            if not label.isVisibleTo(self):
                for body in self._bodies.values():
                    body.setVisible(body.isVisibleTo(self) or body.isAncestorOf(label))
            if error.reason != self._told:
                QTimer.singleShot(0, label, partial(self.ensureWidgetVisible, label, 0, 10))
        self._told = error.reason if error else ""
        if study and isinstance(edit := self._faults["experiment", "largest_difference"][1], QLineEdit):
            edit.setPlaceholderText(typed.write(study.largest_difference, self._is_binary, digits=3))


def _sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}{'' if text.endswith('?') else '.'}"
