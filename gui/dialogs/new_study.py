"""Starting a study: the three ways in, and the few questions that follow."""

import datetime
from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import (
    QCommandLinkButton,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLabel,
    QLineEdit,
    QSpinBox,
    QWidget,
)

from ...errors import InputError
from ...history.study_from_data import with_range
from ...notes import Option, worded
from ...study import limits
from ...study.file import Document, fresh_seed, parse_study
from ...study.reshaping import USUAL_DAYS, next_monday
from ...words import Noun, capital, counted, rounded
from ..form import typed
from ..form.timing_rows import BY_ITEMS
from ..widgets.basic import Text, Widget, combo, named
from ..widgets.date_field import DateField, typed_date
from ..widgets.layouts import column, row

_Way = Callable[[], object]
_USUAL_WINDOW = 7


class Welcome(QDialog):
    """Shown at the first start. It stays until one of its three ways has led to a study, or the user closes it."""

    def __init__(self, parent: QWidget, type_in: _Way, open_data: _Way, see_example: _Way) -> None:
        super().__init__(parent)
        self.setWindowTitle("Welcome to kbandit")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.ways = []
        for text, description, action in (
            ("&Type a rate and traffic", "Answer a few questions about your test.", type_in),
            ("&Open a data file", "Take the arms and their outcomes from past results.", open_data),
            ("&See an example", "A shop tests a new checkout page for six weeks.", see_example),
        ):
            self.ways.append(way := QCommandLinkButton(text, description))
            way.setIcon(QIcon())
            way.clicked.connect(lambda _=False, action=action: action())
        heading = Text("Plan a test that loses little, run it, and get a verdict.", "answer")
        self.setLayout(column(heading, *self.ways, margin=18))
        self.setMinimumWidth(self.fontMetrics().averageCharWidth() * 72)


class NewStudyGuide(QDialog):
    """Once accepted, `document` is a valid study. Given what a file says of the arms, it asks only about the timing."""

    def __init__(self, parent: QWidget, from_data: Document | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle("New study")
        self.document: Document = {}
        self._from_data = from_data
        self.fault, self._form = Text(tone="fault"), QFormLayout()
        ask, outcomes = self._ask, ("A yes or no, such as a sale", "An amount, such as revenue")
        self._questions: list[tuple[QLabel, str]] = []
        self.item_plural = named(QLineEdit(), "Its plural")
        self.item = ask("What do you split b&y?", QLineEdit(), self.item_plural)
        self.item.setPlaceholderText("Such as visitor")
        for field in (self.item, self.item_plural):
            field.setMaxLength(limits.NOUN_LENGTH)
        self.outcome = ask("What is each item's &outcome?", combo(outcomes))
        self.level = ask("What is &today's rate, in percent?", QLineEdit("5"))
        self.mean = ask("What is &today's mean?", QLineEdit("5"))
        self.spread = ask("What is its standard de&viation?", QLineEdit("1"))
        self.better = ask("&Which is better?", combo(["Higher", "Lower"]))
        self.arms = ask("How many &arms are compared, with today's?", QSpinBox(minimum=2, maximum=limits.ARMS))
        self.timing = ask("What do you &plan by?", combo(["Dates", BY_ITEMS]))
        self.traffic = ask("How &many items come a day?", QLineEdit(typed.write(5_000)))
        self.items = ask("How &many items will the test have?", QLineEdit(typed.write(100_000)))
        self.start = ask("When can the test &start?", DateField(next_monday().isoformat()))
        self.days = ask("For how many &days may it run?", QLineEdit(typed.write(USUAL_DAYS)))
        looks = QSpinBox(minimum=0, maximum=limits.BATCHES - 1, value=4)
        self.looks = ask("How many times can you &look, and change the split?", looks)
        self.rollout_days = ask("For how many days after that will the winner be &used?", QLineEdit("180"))
        self.rollout_items = ask("For how many more items will the winner be &used?", QLineEdit("0"))
        self.window_days = ask("How many days can an outcome ta&ke?", QSpinBox(maximum=limits.DAYS))
        self.window_days.setSpecialValueText("It comes at once")
        self.returning = ask("Do people come &back on other days?", combo(["No", "Yes"]))
        self.paid_in = named(combo(["as a lift, in percent", "as a cost, in money"]), "Unit of what a change costs")
        self.worthwhile = ask("What must a change &gain to be worth making?", QLineEdit("0"), self.paid_in)
        self.value_per_unit = ask("What is one success, or one unit, worth &in money?", QLineEdit())
        self.export, self.past = Text(tone="faint"), Text(tone="caution")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        buttons.addButton("Find the best plan", QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        hint = Text("Rough figures will do, and all can be changed later.", "faint")
        self.setLayout(column(hint, self._form, self.export, self.past, self.fault, None, buttons, margin=14))
        self.returning.currentIndexChanged.connect(self._suggest_window)
        for choice in (self.outcome, self.timing, self.returning, self.paid_in):
            choice.currentIndexChanged.connect(self._show_what_applies)
        for signal in (
            self.window_days.valueChanged,
            self.start.edited,
            self.item.textChanged,
            self.item_plural.textChanged,
        ):
            signal.connect(self._show_what_applies)
        self._show_what_applies()

    def _ask(self, question: str, field: Widget, beside: QWidget | None = None) -> Widget:
        (label := QLabel(question, textFormat=Qt.TextFormat.PlainText)).setBuddy(field)
        self._questions.append((label, question))
        named(field, question.replace("&", ""))
        if beside:
            self._form.addRow(label, row(field, beside))
        else:
            self._form.addRow(label, field)
        return field

    def _show_what_applies(self) -> None:
        is_amount, is_dated = self.outcome.currentIndex(), not self.timing.currentIndex()
        asks_arms = not self._from_data
        for fields, applies in (
            ((self.outcome, self.better, self.arms), asks_arms),
            ((self.level,), asks_arms and not is_amount),
            ((self.mean, self.spread), asks_arms and is_amount),
            ((self.traffic, self.start, self.days, self.rollout_days, self.window_days), is_dated),
            ((self.value_per_unit,), self.paid_in.currentIndex()),
            ((self.items, self.rollout_items), not is_dated),
        ):
            for field in fields:
                self._form.setRowVisible(field, bool(applies))
        item = Noun.of(self.item.text(), self.item_plural.text())
        self.item_plural.setPlaceholderText(Noun.of(self.item.text()).many if self.item.text() else "Its plural")
        self.timing.setItemText(1, item.put_in(BY_ITEMS))
        for label, question in self._questions:
            label.setText(item.put_in_label(question))
        self.export.say(
            item.put_in(_export_text(is_dated, self.window_days.value(), bool(self.returning.currentIndex())))
        )
        ago = (datetime.date.today() - start).days if is_dated and (start := self.start.date) else 0
        self.past.say(f"That start was {counted(ago, 'day')} ago. Keep it only if the test is running." * (ago > 0))

    def _suggest_window(self, is_returning: int) -> None:
        """People who come back go on adding outcomes, so without a window the lift would depend on when it is read."""
        if is_returning and not self.window_days.value():
            self.window_days.setValue(_USUAL_WINDOW)

    def _arms(self) -> Document:
        is_rate, spread = self.outcome.currentIndex() == 0, _number(self.spread)
        variance = (
            {} if is_rate else {"variance": rounded(spread * abs(spread), 6) if isinstance(spread, float) else spread}
        )
        new = ["new"] if self.arms.value() == 2 else [f"new {number}" for number in range(1, self.arms.value())]
        return {
            "title": "New study",
            "experiment": {
                "outcome": "binary" if is_rate else "continuous",
                "baseline": _number(self.level, 1) if is_rate else _number(self.mean),
                "better": self.better.currentText().lower(),
            },
            "arms": [{"name": name} | variance for name in ("current", *new)],
            "analysis": {"seed": fresh_seed()},
        }

    def accept(self) -> None:
        try:
            self.document = self._with_timing(dict(self._from_data or self._arms()))
            self.document["experiment"] |= self._cost_of_a_change()
            parse_study(with_range(self.document) if self._from_data else self.document)
        except InputError as error:
            self._refuse(error)
        else:
            super().accept()

    def _with_timing(self, document: Document) -> Document:
        timing: Document = {"batches": self.looks.value() + 1}
        timing |= {key: word for key in ("item", "item_plural") if (word := getattr(self, key).text().strip())}
        if self.timing.currentIndex():
            timing |= {"items": _number(self.items), "rollout_items": _number(self.rollout_items)}
            return document | {"experiment": document["experiment"] | timing}
        try:
            calendar: Document = {"start": typed_date(self.start.text()).isoformat()}
        except InputError as error:
            raise InputError(worded(error.reason, _as_a_date), ("start",)) from None
        calendar |= {key: _number(getattr(self, key)) for key in ("days", "traffic", "rollout_days")}
        calendar |= {"window_days": days} if (days := self.window_days.value()) else {}
        return document | {"experiment": document["experiment"] | timing, "calendar": calendar}

    def _cost_of_a_change(self) -> Document:
        """The experiment's keys for it. A cost in money is spread over every item that the plan answers for."""
        if not isinstance(cost := _number(self.worthwhile), float) or cost <= 0:
            return {"worthwhile": cost} if cost else {}
        study = parse_study(self.document)
        if not self.paid_in.currentIndex():
            if not study.experiment.baseline:
                raise InputError("cannot be a percentage of a mean of 0; give it as a cost", ("worthwhile",))
            return {"worthwhile": rounded(cost / 100 * abs(study.experiment.baseline), 12)}
        if not isinstance(value := _number(self.value_per_unit), float) or value <= 0:
            raise InputError("must be a number above 0", ("value_per_unit",))
        return {"worthwhile": rounded(cost / value / (study.items + study.rollout), 3), "value_per_unit": value}

    def _refuse(self, error: InputError) -> None:
        """Names the question, and puts the cursor in its field."""
        level = self.mean if self.outcome.currentIndex() else self.level
        others = {"baseline": level, "variance": self.spread, "batches": self.looks}
        field = others.get(name := error.field or "") or vars(self).get(name)
        question = field.accessibleName() if field else name.replace("_", " ").capitalize() + ":"
        self.fault.say(f"{question} {capital(error.reason)}.")
        if field:
            field.setFocus()


def _number(field: QLineEdit, whole: float | None = None) -> float | str:
    return typed.read_number(field.text().strip() or "0", whole)


def _as_a_date(value: object) -> object:
    return "name the month" if isinstance(value, Option) else value


def _export_text(is_dated: bool, window: int, is_returning: bool) -> str:
    """Two lines on the results that this test will need."""
    when, window = "date" if is_dated else "batch", window * is_dated
    if not (window or is_returning):
        return f"Bring an export of counts: {when}, arm, items and their outcomes.\nA row for each item will do too."
    counts = (
        f"Outcomes count for {counted(window, 'day')} after a person's first." if window else "A person counts once."
    )
    return f"Bring an export with ids: a row for each visit, or a file of exposures and one of events.\n{counts}"
