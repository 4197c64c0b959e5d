"""Starting a study: the three ways in, and the few questions that follow."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import (
    QCommandLinkButton,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QSpinBox,
    QWidget,
)

from ...errors import InputError
from ...study import limits
from ...study.file import Document, fresh_seed, parse_study
from ...study.reshaping import USUAL_DAYS, next_monday
from ..form import typed
from ..form.timing_rows import date_edit
from ..widgets.basic import Text, Widget, combo, named
from ..widgets.layouts import column

_Way = Callable[[], object]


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
        self.outcome = ask("What is each item's &outcome?", combo(outcomes))
        self.level = ask("What is &today's rate, in percent?", QLineEdit("5"))
        self.mean = ask("What is &today's mean?", QLineEdit("5"))
        self.spread = ask("What is its standard de&viation?", QLineEdit("1"))
        self.better = ask("&Which is better?", combo(["Higher", "Lower"]))
        self.arms = ask("How many &arms are compared, with today's?", QSpinBox(minimum=2, maximum=limits.ARMS))
        self.timing = ask("What do you &plan by?", combo(["Dates", "A number of items"]))
        self.traffic = ask("How many &items, such as visitors, come a day?", QLineEdit(typed.write(5_000)))
        self.items = ask("How many &items will the test have?", QLineEdit(typed.write(100_000)))
        self.start = ask("When can the test &start?", date_edit(next_monday().isoformat()))
        self.days = ask("For how many &days may it run?", QLineEdit(typed.write(USUAL_DAYS)))
        looks = QSpinBox(minimum=0, maximum=limits.BATCHES - 1, value=4)
        self.looks = ask("How many times can you &look, and change the split?", looks)
        self.rollout_days = ask("For how many days after that will the winner be &used?", QLineEdit("180"))
        self.rollout_items = ask("For how many more items will the winner be &used?", QLineEdit("0"))
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        buttons.addButton("Find the best plan", QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        hint = Text("Rough figures will do, and all can be changed later.", "faint")
        self.setLayout(column(hint, self._form, self.fault, None, buttons, margin=14))
        for choice in (self.outcome, self.timing):
            choice.currentIndexChanged.connect(self._show_what_applies)
        self._show_what_applies()

    def _ask(self, question: str, field: Widget) -> Widget:
        self._form.addRow(question, named(field, question.replace("&", "")))
        return field

    def _show_what_applies(self) -> None:
        is_amount, is_dated = self.outcome.currentIndex(), not self.timing.currentIndex()
        asks_arms = not self._from_data
        for fields, applies in (
            ((self.outcome, self.better, self.arms), asks_arms),
            ((self.level,), asks_arms and not is_amount),
            ((self.mean, self.spread), asks_arms and is_amount),
            ((self.traffic, self.start, self.days, self.rollout_days), is_dated),
            ((self.items, self.rollout_items), not is_dated),
        ):
            for field in fields:
                self._form.setRowVisible(field, bool(applies))

    def _arms(self) -> Document:
        is_rate, spread = self.outcome.currentIndex() == 0, _number(self.spread)
        variance = {} if is_rate else {"variance": spread * abs(spread) if isinstance(spread, float) else spread}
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
        self.document = dict(self._from_data or self._arms())
        timing: Document = {"batches": self.looks.value() + 1}
        if self.timing.currentIndex():
            timing |= {"items": _number(self.items), "rollout_items": _number(self.rollout_items)}
        else:
            self.document["calendar"] = {
                "start": self.start.date().toString(Qt.DateFormat.ISODate),
                "days": _number(self.days),
                "traffic": _number(self.traffic),
                "rollout_days": _number(self.rollout_days),
            }
        self.document["experiment"] = self.document["experiment"] | timing
        try:
            parse_study(self.document)
        except InputError as error:
            self._refuse(error)
        else:
            super().accept()

    def _refuse(self, error: InputError) -> None:
        """Names the question, and puts the cursor in its field."""
        level = self.mean if self.outcome.currentIndex() else self.level
        others = {"baseline": level, "variance": self.spread, "batches": self.looks}
        field = others.get(name := error.field or "") or vars(self).get(name)
        question = field.accessibleName() if field else name.replace("_", " ").capitalize() + ":"
        self.fault.say(f"{question} {error.reason[:1].upper()}{error.reason[1:]}.")
        if field:
            field.setFocus()


def _number(field: QLineEdit, whole: float | None = None) -> float | str:
    return typed.read_number(field.text().strip() or "0", whole)
