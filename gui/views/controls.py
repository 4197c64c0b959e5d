"""Fields and sliders that steer a view, not the study."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QSlider

from ...analysis.result import Result
from ...presentation.display import Display
from ...words import rounded
from ..form import typed


class NumberBox(QLineEdit):
    """A number that steers a view. Empty or unreadable, it is None."""

    def __init__(self, name: str, edited: Callable[[], None] | None = None) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setFixedWidth(self.fontMetrics().horizontalAdvance("-0.000000") + 14)
        if edited:
            self.textEdited.connect(edited)

    def value(self) -> float | None:
        number = typed.read_number(self.text().strip())
        return number if isinstance(number, float) else None

    def value_or(self, default: float) -> float:
        self.setPlaceholderText(typed.write(rounded(default, 3)))
        value = self.value()
        return default if value is None else value


def slider(name: str, moved: Callable[[], None]) -> QSlider:
    widget = QSlider(Qt.Orientation.Horizontal)
    widget.setAccessibleName(name)
    widget.valueChanged.connect(moved)
    return widget


def true_difference(box: NumberBox, result: Result, display: Display, default: float) -> float:
    """The box's difference in the user's units, kept possible."""
    return result.possible_difference(box.value_or(default / display.difference) * display.difference)
