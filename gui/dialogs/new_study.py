"""The few questions that start a study."""

from PySide6.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QFormLayout, QLineEdit, QSpinBox, QWidget

from ...errors import InputError
from ...study import limits
from ...study.file import Document, fresh_seed, parse_study
from ..form import typed
from ..layouts import column
from ..widgets import Text


class NewStudyGuide(QDialog):
    """Once accepted, `document` is a valid study."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("New study")
        self.document: Document = {}
        self.items, self.level, self.spread = QLineEdit(typed.write(100_000)), QLineEdit("5"), QLineEdit("1")
        self.batches, self.arms = (
            QSpinBox(minimum=1, maximum=limits.BATCHES, value=7),
            QSpinBox(minimum=2, maximum=limits.ARMS),
        )
        self.outcome, self.better = QComboBox(), QComboBox()
        self.outcome.addItems(["A yes or no, such as a sale", "An amount, such as revenue"])
        self.better.addItems(["Higher", "Lower"])
        self.fault, self._form = Text(tone="fault"), QFormLayout()
        for question, field in (
            ("How many &items will there be in all?", self.items),
            ("In how many &batches can you hand them out?", self.batches),
            ("How many &methods are compared, with today's?", self.arms),
            ("What is each item's &outcome?", self.outcome),
            ("What is &today's rate, in percent?", self.level),
            ("What is its standard &deviation?", self.spread),
            ("&Which is better?", self.better),
        ):
            self._form.addRow(question, field)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        buttons.addButton("Find the best plan", QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        hint = Text(
            "Rough figures will do, and all can be changed later. To take them from a file, use File → Import.", "faint"
        )
        self.setLayout(column(hint, self._form, self.fault, buttons, margin=14))
        self.outcome.currentIndexChanged.connect(self._follow_outcome)
        self._follow_outcome(0)

    def _follow_outcome(self, is_amount: int) -> None:
        self._form.setRowVisible(self.spread, bool(is_amount))
        label = self._form.labelForField(self.level)
        label.setProperty("text", "What is &today's mean?" if is_amount else "What is &today's rate, in percent?")

    def accept(self) -> None:
        is_rate, spread = self.outcome.currentIndex() == 0, typed.read_number(self.spread.text())
        variance = {} if is_rate else {"variance": spread * abs(spread) if isinstance(spread, float) else spread}
        names = (
            ["current", "new"]
            if self.arms.value() == 2
            else ["current", *(f"new {n}" for n in range(1, self.arms.value()))]
        )
        self.document = {
            "title": "New study",
            "experiment": {
                "items": typed.read_number(self.items.text()),
                "batches": self.batches.value(),
                "outcome": "binary" if is_rate else "continuous",
                "baseline": typed.read_number(self.level.text(), percent=is_rate),
                "better": self.better.currentText().lower(),
            },
            "arms": [{"name": name} | variance for name in names],
            "analysis": {"seed": fresh_seed()},
        }
        try:
            parse_study(self.document)
        except InputError as error:
            self.fault.say(f"{str(error.key[-1]).capitalize()}: {error.reason}.")
        else:
            super().accept()
