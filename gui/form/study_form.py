"""The form on the left of the window."""

from collections.abc import Iterable
from functools import partial
from itertools import pairwise

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QCheckBox, QComboBox, QFrame, QLayout, QLineEdit, QScrollArea, QSlider, QWidget

from ...errors import InputError
from ...study import limits, reshaping
from ...study.amendments import check_amendments
from ...study.experiment import Experiment
from ...study.file import Document
from ...study.guardrails import Guardrails
from ...study.locked_plan import is_fixed
from ...study.model import Study
from ...study.sections import Analysis, Arm
from ...words import Noun
from ..document.draft import StudyDraft
from ..document.plan_lock import unlock
from ..document.renaming import arm_names
from ..widgets.basic import Text, button, message, remove_button
from ..widgets.layouts import column, panel, row
from . import typed
from .fields import ValueEdit, choice_box, keyed
from .metric_rows import metric_rows
from .prior_editor import prior_editor
from .rows import Rows
from .strategy_rows import strategy_rows
from .timing_rows import BY_ITEMS, add_timing, looks_text

_WHEELED = (QComboBox, QSlider)
_EXPERIMENT = ("experiment",)


class StudyForm(QScrollArea):
    """Rebuilt from the draft whenever its shape changes, with only what applies.

    The first fault is shown under its own field. `relative` is whether differences are typed as relative lifts.
    """

    def __init__(self, draft: StudyDraft, relative: QAction) -> None:
        super().__init__()
        self._draft, self._relative = draft, relative
        self._rows = Rows(draft, relative, set())
        self._told = ""
        self._is_new = True
        self.setAccessibleName("The study")
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumWidth(self.fontMetrics().averageCharWidth() * 47)
        draft.opened.connect(lambda: setattr(self, "_is_new", True))
        draft.reshaped.connect(self.rebuild)
        draft.changed.connect(self._show_state)
        relative.toggled.connect(self.rebuild)

    def rebuild(self) -> None:
        opened = {name for name, body in self._rows.bodies.items() if not body.isHidden()}
        position = self.verticalScrollBar().value()
        if self._is_new:  # limits that shape the plan are never out of sight
            opened, position, self._is_new = {"Guardrails"} if self._draft.get(("guardrails",)) else set(), 0, False
        focused = self.focusWidget().objectName() if self.focusWidget() else ""
        if old := self.takeWidget():
            old.deleteLater()  # not at once: its button may be the caller
        self._rows, self._looks = Rows(self._draft, self._relative, opened), Text(tone="faint")
        parts = (
            *self._lock(),
            self._experiment(),
            *self._arms(),
            *metric_rows(self._rows, self),
            *strategy_rows(self._rows),
            *self._folds(),
        )
        layout = column(*parts, self._rows.fault(()), None, margin=10)
        layout.setSpacing(4)
        self.setWidget(panel(layout))
        for widget in self.findChildren(QWidget):
            if isinstance(widget, _WHEELED):
                widget.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
                widget.installEventFilter(self)
            if self._rows.is_locked and (name := widget.objectName()) and is_fixed(tuple(name.split("."))):
                widget.setEnabled(False)
        self._order_tabbing()
        self._show_state()
        self.verticalScrollBar().setValue(position)
        if focused and (again := self.findChild(QWidget, focused)):
            again.setFocus()

    def _order_tabbing(self) -> None:
        """Make Tab go down the form. Qt would put rebuilt fields after every other widget in the window."""

        def walk(layout: QLayout | None) -> Iterable[QWidget]:
            for item in map(layout.itemAt, range(layout.count())) if layout else ():
                widget = item.widget() if item else None
                if widget and widget.focusPolicy() & Qt.FocusPolicy.TabFocus:
                    yield widget
                yield from walk(widget.layout() if widget else item.layout() if item else None)

        for first, second in pairwise([self, *walk(self.widget().layout())]):  # type: ignore[union-attr]
            QWidget.setTabOrder(first, second)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Wheel and isinstance(watched, _WHEELED) and not watched.hasFocus():
            event.ignore()  # scrolling the form must not edit the study
            return True
        return super().eventFilter(watched, event)

    def _lock(self) -> Iterable[QLayout]:
        if self._rows.is_locked:
            note = Text("The plan is locked, and so is what it was made for.", "faint")
            yield row(note, button("Unlock…", partial(unlock, self, self._draft)), grow=note)

    def _experiment(self) -> QLayout:
        rows, key = self._rows, (*_EXPERIMENT, "outcome")
        form = rows.form((), Study, ["title", "hypothesis"])
        outcome = choice_box(
            {"Yes or no (a rate)": "binary", "An amount": "continuous"},
            "binary" if rows.is_binary else "continuous",
            lambda chosen: rows.reshape(partial(reshaping.set_outcome, outcome=chosen)),
        )
        rows.add(form, "Outcome", key, keyed(outcome, key, "Outcome"))
        rows.add_fields(form, _EXPERIMENT, Experiment, ["baseline", "better", "worthwhile", "largest_difference"])
        one, many = (rows.editor((*_EXPERIMENT, name), Experiment) for name in ("item", "item_plural"))
        rows.add(form, one.accessibleName(), (*_EXPERIMENT, "item"), one, many)
        add_timing(rows, form, self._looks)
        return form

    def _arms(self) -> Iterable[QWidget | QLayout]:
        rows, arms = self._rows, self._draft.document["arms"]
        add = keyed(button("Add arm", partial(rows.reshape, reshaping.add_arm)), ("arms", "add"), "Add arm")
        add.setEnabled(len(arms) < limits.ARMS)
        yield row(Text("Arms", "heading", wrap=False), Text("today's comes first", "faint", wrap=False), None, add)
        keys = ["name"] if rows.is_binary and not any("variance" in arm for arm in arms) else ["name", "variance"]
        if len(keys) > 1:
            yield row(Text("Name", "faint"), rows.naming_items(Text("Variance of one item", "faint", wrap=False)))
        for index in range(len(arms)):
            remove = remove_button(f"arm {index + 1}", partial(self._remove_arm, index))
            remove.setEnabled(len(arms) > 2 and not rows.is_locked)
            fields = [rows.editor(("arms", index, key), Arm) for key in keys]
            for field in fields:
                field.setAccessibleName(f"{field.accessibleName()} of arm {index + 1}")
            yield row(*fields, remove)
            yield rows.fault(("arms", index))
        yield rows.fault(("arms",))
        yield self._known()

    def _remove_arm(self, index: int) -> None:
        names = arm_names(self._draft.document)
        try:
            check_amendments(self._draft.last_valid.amendments, names[:index] + names[index + 1 :])
        except InputError:
            message(self, f"“{names[index]}” is on the test's record, so it must stay. Withdraw it with “Amend…”.")
        else:
            self._rows.reshape(partial(reshaping.remove_arm, index=index))

    def _known(self) -> QLayout:
        """One tick stands for both keys, as a count of past items makes the arm known too."""
        rows = self._rows

        def set_known(is_known: bool, document: Document) -> None:
            first = {key: value for key, value in document["arms"][0].items() if not key.startswith("known")}
            needs_variance = not (is_known or rows.is_binary or "variance" in first)
            document["arms"][0] = first | ({"known": True} if is_known else {})
            if needs_variance:
                document["arms"][0]["variance"] = self._draft.last_valid.largest_variance

        field, form, key = Arm.model_fields["known"], rows.form(), ("arms", 0, "known")
        tick = keyed(QCheckBox(), key, field.title or "")
        tick.setToolTip(field.description or "")
        tick.setChecked(rows.has_known_arm)
        tick.toggled.connect(lambda is_known: rows.reshape(partial(set_known, is_known)))
        rows.add(form, tick.accessibleName(), key, tick)
        rows.add_fields(form, ("arms", 0), Arm, ["known_from"] * rows.has_known_arm)
        return form

    def _folds(self) -> Iterable[QWidget]:
        rows, is_dated = self._rows, "calendar" in self._draft.document

        def by_items(*names: str) -> list[str]:
            return rows.given(_EXPERIMENT, names) if is_dated else list(names)

        least = ["least_days"] if is_dated else rows.given(("guardrails",), ["least_days"])
        guardrails = rows.form(("guardrails",), Guardrails, ["harm", "harm_chance", "control_share", *least])
        yield from rows.folded("Guardrails", guardrails)
        goal = rows.form(_EXPERIMENT, Experiment, ["goal"] * bool(rows.given(_EXPERIMENT, ["prior", "goal"])))
        yield from rows.folded("Past tests", prior_editor(rows, (*_EXPERIMENT, "prior")), goal)
        yield from rows.folded("Money", rows.form(_EXPERIMENT, Experiment, ["value_per_unit", "currency", "unit"]))
        moving = rows.form(_EXPERIMENT, Experiment, ["stable", "trend", "cycle", *by_items("weeks", "delay")])
        yield from rows.folded("Drift" if is_dated else "Drift and delay", moving)
        advanced = rows.form(_EXPERIMENT, Experiment, by_items("smallest_batch", "batch_unit"))
        titled = [name for name, field in Analysis.model_fields.items() if field.title]
        for_amounts = ["true_variance_ratio"] * rows.is_binary
        unsuited = set(for_amounts) - set(rows.given(("analysis",), for_amounts))
        rows.add_fields(advanced, ("analysis",), Analysis, [name for name in titled if name not in unsuited])
        rows.add_fields(advanced, (), Study, ["notes"])
        yield from rows.folded("Advanced", advanced)

    def _show_state(self) -> None:
        error, study, rows = self._draft.error, self._draft.study, self._rows
        place = max((key for key in rows.faults if error and error.key[: len(key)] == key), key=len, default=None)
        for key, (label, field) in rows.faults.items():
            if error is None or key != place:
                label.say("")
                continue
            label.say(rows.fault_text(error, field))
            if not label.isVisibleTo(self):
                for body in rows.bodies.values():
                    body.setVisible(body.isVisibleTo(self) or body.isAncestorOf(label))
            if error.reason != self._told:
                QTimer.singleShot(0, label, partial(self.ensureWidgetVisible, label, 0, 10))
        self._told = error.reason if error else ""
        for edit in self.findChildren(ValueEdit):
            edit.rescale()
        for key, (_, field) in rows.faults.items():  # typing a range sets this, and must not rebuild the form
            if isinstance(field, QComboBox) and key[-1] == "variance_from" and (source := self._draft.get(key)):
                with QSignalBlocker(field):
                    field.setCurrentText(source.capitalize())
        for box in rows.unit_boxes:  # a baseline of zero has no relative lifts
            box.setHidden(not self._draft.get((*_EXPERIMENT, "baseline")))
        if study and isinstance(largest := rows.faults["experiment", "largest_difference"][1], QLineEdit):
            largest.setPlaceholderText(typed.write(study.largest_difference, rows.whole("largest_difference"), 3))
            self._looks.say(looks_text(study))
        if study:
            rows.name_items(study.experiment.noun)
            if timing := self.findChild(QComboBox, "calendar"):
                timing.setItemText(1, study.experiment.noun.put_in(BY_ITEMS))
            if isinstance(plural := self.findChild(QWidget, "experiment.item_plural"), QLineEdit):
                plural.setPlaceholderText(Noun.of(study.experiment.item).many)
